"""The multinomial logit log-likelihood, with the first outcome as the reference."""

from dataclasses import dataclass

import numpy as np

from catreg.arrays import Array
from catreg.data.numeric.blocks import OUTLIER_RATIO, CaseInformation, EquationBlock, Response
from catreg.data.numeric.compact import get_dense_columns
from catreg.data.numeric.products import normalize_utilities
from catreg.families.base import NOT_COMPUTED, CaseDerivatives, Derivatives, Family
from catreg.families.saturated import SATURATED_LOSS, evaluate_saturated_logit


@dataclass(frozen=True, eq=False)
class Multinomial(Family[EquationBlock]):
    """The linear predictors are the log-odds of the other outcomes against the first.

    `response.values` has shape (outcomes, cases): proportions, or Booleans for one outcome a case.
    """

    def compute_mean(self, linear_predictors: Array) -> Array:
        p = np.vstack([np.zeros(linear_predictors.shape[1]), linear_predictors])
        normalize_utilities(p, implicit_zero=False)
        return p

    def evaluate_cases(
        self, linear_predictors: Array, response: Response, order: int
    ) -> CaseDerivatives:
        observed, weights, p = response.values[1:], response.weights, linear_predictors
        utility = np.einsum("jn,jn->n", linear_predictors, observed)
        loglik = weights * (utility - normalize_utilities(p, implicit_zero=True))
        if order < 2:
            return CaseDerivatives(loglik, (observed - p) * weights)
        return CaseDerivatives(
            loglik, (observed - p) * weights, _compute_covariance(p, p * weights)
        )

    def evaluate_block(self, block: EquationBlock, theta: Array, order: int) -> Derivatives:
        """Use the sufficient statistics, so that an iteration does not read the response."""
        p, weights = block.compute_linear_predictors(theta), block.response.weights
        log_normalizer = normalize_utilities(p, implicit_zero=True)
        if log_normalizer.max(initial=0) > -np.log(SATURATED_LOSS) and block.has_outliers:
            return self._evaluate_with_outliers(block, theta, order)
        totals, offset_total = block.compute_once(_compute_sufficient_statistics)
        value = theta @ totals + offset_total - weights @ log_normalizer
        if not order:
            return Derivatives(value, NOT_COMPUTED, NOT_COMPUTED)
        expected_counts, information = p * weights, NOT_COMPUTED
        if order == 2:
            information = block.compute_information(_compute_covariance(p, expected_counts), len(p))
        return Derivatives(value, totals - block.compute_gradient(expected_counts), information)

    def compute_margins(self, change: Array, response: Response) -> Array:
        utilities = np.vstack([np.zeros(change.shape[1]), change])
        return compute_choice_margins(utilities, response.values)

    def _evaluate_with_outliers(
        self, block: EquationBlock, theta: Array, order: int
    ) -> Derivatives:
        """Sums over all cases would cancel, so the outlying ones are evaluated separately."""
        is_outlier = np.abs(get_dense_columns(block.X)).max(axis=0) > OUTLIER_RATIO
        outliers = block.select_cases(np.flatnonzero(is_outlier))
        utilities = np.pad(outliers.compute_linear_predictors(theta), ((1, 0), (0, 0)))
        columns = np.kron(np.eye(len(utilities))[1:, :, None], np.asarray(outliers.X)[:, None])
        response = outliers.response
        total = evaluate_saturated_logit(
            utilities, columns, response.values, response.weights, order
        )
        if is_outlier.all():
            return total
        others = block.select_cases(np.flatnonzero(~is_outlier))
        return total + self.evaluate_block(others, theta, order)


def compute_choice_margins(utilities: Array, proportions: Array) -> Array:
    """Return one observed outcome's utility minus each outcome's; observed ones must stay equal."""
    observed = np.take_along_axis(utilities, proportions.argmax(axis=0)[None], axis=0)
    margins: Array = observed - utilities
    if proportions.dtype == bool:
        return margins
    return np.vstack([margins, -margins * (proportions > 0)])


def _compute_sufficient_statistics(block: EquationBlock) -> tuple[Array, float]:
    counts = block.response.values[1:] * block.response.weights
    offset_total = 0.0 if block.offset is None else float(np.vdot(counts, block.offset))
    return block.compute_gradient(counts), offset_total


def _compute_covariance(p: Array, expected_counts: Array) -> CaseInformation:
    """Return the covariance of each case's counts, which is its information."""
    indices = np.arange(len(p))
    rows, columns = np.nonzero(indices[:, None] <= indices)
    values, start = np.empty((len(rows), p.shape[1])), 0
    for j, counts in enumerate(expected_counts):
        stop = start + len(p) - j
        np.multiply(p[j:], -counts, out=values[start:stop])
        values[start] += counts
        start = stop
    return CaseInformation(rows, columns, values)
