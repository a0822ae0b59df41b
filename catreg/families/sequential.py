"""The stopping-ratio log-likelihood: a binary model at each step from one outcome to the next."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from catreg.arrays import Array, Integers
from catreg.data.numeric.blocks import CaseInformation, EquationBlock, Response
from catreg.families.base import CaseDerivatives, Family
from catreg.families.binomial import Binomial
from catreg.families.links import Link


@dataclass(frozen=True, eq=False)
class StoppingRatio(Family[EquationBlock]):
    """P(Y = j | Y >= j) = F(eta_j), with a linear predictor for each outcome but the last.

    `response.values` has shape (outcomes, cases): proportions, or Booleans for one outcome a case.
    """

    link: Link

    @property
    def is_concave(self) -> bool:
        return self.link.is_log_concave

    def compute_mean(self, linear_predictors: Array) -> Array:
        ones = np.ones((1, linear_predictors.shape[1]))
        continuation: Array = np.vstack([ones, self.link.mirror.cdf(-linear_predictors)])
        hazard: Array = np.vstack([self.link.cdf(linear_predictors), ones])
        return np.asarray(np.cumprod(continuation, axis=0) * hazard)

    def invert_mean(self, probabilities: Array) -> Array:
        """Map (outcomes, cases) to (predictors, cases)."""
        return self.link.quantile(probabilities[:-1] / _compute_at_risk(probabilities)[:-1])

    def evaluate_cases(
        self, linear_predictors: Array, response: Response, order: int
    ) -> CaseDerivatives:
        flat_indices, case_indices, binary_response = response.compute_once(_expand_steps)
        eta = linear_predictors.take(flat_indices)[None]
        by_step = Binomial(self.link).evaluate_cases(eta, binary_response, order)
        loglik = np.bincount(case_indices, by_step.loglik, len(response.weights))
        if not order:
            return CaseDerivatives(loglik)
        score = np.zeros(linear_predictors.shape)
        score.put(flat_indices, by_step.score)
        if order == 1:
            return CaseDerivatives(loglik, score)
        diagonal, steps = np.zeros(score.shape), np.arange(len(score))
        diagonal.put(flat_indices, by_step.information.values)
        return CaseDerivatives(loglik, score, CaseInformation(steps, steps, diagonal))

    def compute_margins(self, change: Array, response: Response) -> Array:
        stops, continues = response.compute_once(_find_transitions)
        return np.vstack([change * stops, -change * continues])


class _BinarySteps(NamedTuple):
    """The pairs of a step and a case that is at risk there."""

    flat_indices: Integers
    """Into an array of shape (steps, cases)."""
    case_indices: Integers
    response: Response
    """The proportion that stops, weighted by the proportion at risk."""


def _compute_at_risk(proportions: Array) -> Array:
    """Return (outcomes, cases): the proportion at or above each outcome."""
    return np.cumsum(proportions[::-1], axis=0, dtype=float)[::-1]


def _expand_steps(response: Response) -> _BinarySteps:
    at_risk = _compute_at_risk(response.values)
    flat_indices = np.flatnonzero(at_risk[:-1])
    case_indices, at_risk = flat_indices % len(response.weights), at_risk.take(flat_indices)
    hazards = response.values.take(flat_indices) / at_risk
    weights = response.weights[case_indices] * at_risk
    return _BinarySteps(flat_indices, case_indices, Response(hazards, weights))


def _find_transitions(response: Response) -> tuple[Array, Array]:
    """Return two (steps, cases) masks: whether the case stops, and whether it continues."""
    return response.values[:-1] > 0, _compute_at_risk(response.values)[1:] > 0
