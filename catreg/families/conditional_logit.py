"""McFadden's conditional logit log-likelihood."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from catreg.arrays import Array
from catreg.data.numeric.blocks import CaseInformation, Response
from catreg.data.numeric.choice_block import ChoiceBlock
from catreg.data.numeric.products import normalize_utilities
from catreg.families.base import NOT_COMPUTED, CaseDerivatives, Derivatives, Family
from catreg.families.multinomial import compute_choice_margins
from catreg.families.saturated import SATURATED_LOSS, evaluate_saturated_logit


@runtime_checkable
class SupportsLogsum(Protocol):
    """A family of choice probabilities whose expected maximum utility has a closed form."""

    def compute_logsum(self, linear_predictors: Array) -> Array:
        """Map (predictors, cases) to (1, cases)."""


@dataclass(frozen=True, eq=False)
class ConditionalLogit(Family[ChoiceBlock]):
    """The linear predictors are the utilities; minus infinity where one is not offered."""

    def compute_mean(self, linear_predictors: Array) -> Array:
        p = linear_predictors.copy()
        normalize_utilities(p, implicit_zero=False)
        return p

    def compute_logsum(self, linear_predictors: Array) -> Array:
        return normalize_utilities(linear_predictors.copy(), implicit_zero=False)[None]

    def evaluate_cases(
        self, linear_predictors: Array, response: Response, order: int
    ) -> CaseDerivatives:
        chosen, weights, p = response.values, response.weights, linear_predictors
        utility = linear_predictors.sum(axis=0, where=chosen)
        loglik = weights * (utility - normalize_utilities(p, implicit_zero=False))
        if order < 2:
            return CaseDerivatives(loglik, (chosen - p) * weights)
        rows, columns = np.triu_indices(len(p))
        covariances = weights * p[rows] * ((rows == columns)[:, None] - p[columns])
        information = CaseInformation(rows, columns, covariances)
        return CaseDerivatives(loglik, (chosen - p) * weights, information)

    def evaluate_block(self, block: ChoiceBlock, theta: Array, order: int) -> Derivatives:
        chosen, weights = block.response.values, block.response.weights
        p = block.multiply_columns(theta)
        utility = np.einsum("jn,jn->n", p, chosen)
        if block.offset is not None:
            utility += block.offset.sum(axis=0, where=chosen)
            p += block.offset
        log_p = utility - normalize_utilities(p, implicit_zero=False)
        if log_p.max(initial=-np.inf) > -SATURATED_LOSS and block.has_outliers:
            utilities, jacobian = block.compute_utilities(theta), block.build_jacobian()
            return evaluate_saturated_logit(utilities, jacobian, chosen, weights, order)
        return Derivatives(
            weights @ log_p,
            block.compute_gradient((chosen - p) * weights) if order else NOT_COMPUTED,
            _compute_information(block, p) if order == 2 else NOT_COMPUTED,
        )

    def compute_margins(self, change: Array, response: Response) -> Array:
        return compute_utility_margins(change, response)


def compute_utility_margins(change: Array, response: Response) -> Array:
    """Return the chosen utility minus each other one; zero for an alternative not offered."""
    margins = compute_choice_margins(change[: len(response.values)], response.values)
    margins[np.isposinf(margins)] = 0
    return margins


def _compute_information(block: ChoiceBlock, p: Array) -> Array:
    generic_count, weights = len(block.generic), block.response.weights
    means = block.compute_case_gradients(p)
    information = np.zeros((len(means), len(means)))
    weighted_means: Array = means[generic_count:] * np.sqrt(weights)
    information[generic_count:, generic_count:] = -(weighted_means @ weighted_means.T)
    start = generic_count
    for j, sqrt_weights in enumerate(np.sqrt(p * weights)):
        # Centering within each case avoids the cancellation in E[xx'] - E[x]E[x]'.
        centered = block.generic[:, j] - means[:generic_count]
        columns = np.concatenate([centered, block.select_alternative_columns(j)])
        columns *= sqrt_weights
        stop = start + len(columns) - generic_count
        indices = np.concatenate([np.arange(generic_count), np.arange(start, stop)])
        information[indices[:, None], indices] += columns @ columns.T
        start = stop
    return information
