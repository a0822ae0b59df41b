"""The cumulative log-likelihood with a separate linear predictor for each threshold."""

from dataclasses import dataclass

import numpy as np

from catreg.arrays import Array, Integers
from catreg.data.numeric.blocks import CaseInformation, EquationBlock, Response
from catreg.families.base import CaseDerivatives, Family
from catreg.families.interval import compute_category_probabilities, evaluate_intervals
from catreg.families.links import INFINITE_THRESHOLD, Link


@dataclass(frozen=True, eq=False)
class NonparallelCumulative(Family[EquationBlock]):
    """P(Y <= j) = F(eta_j). A probability is negative where adjacent predictors cross.

    `response.values` has shape (outcomes, cases): proportions, or Booleans for one outcome a case.
    """

    link: Link

    @property
    def is_concave(self) -> bool:
        return self.link.is_log_concave

    def compute_mean(self, linear_predictors: Array) -> Array:
        return compute_category_probabilities(self.link, linear_predictors)

    def invert_mean(self, probabilities: Array) -> Array:
        """Map (outcomes, cases) to (predictors, cases)."""
        return self.link.quantile(np.cumsum(probabilities[:-1], axis=0))

    def evaluate_cases(
        self, linear_predictors: Array, response: Response, order: int
    ) -> CaseDerivatives:
        flat_indices, case_indices, counts = response.compute_once(_find_observed_cells)
        threshold_count, case_count = linear_predictors.shape
        infinite = np.full((1, case_count), INFINITE_THRESHOLD)
        limits = np.vstack([-infinite, linear_predictors, infinite])
        upper, lower = limits.take(flat_indices + case_count), limits.take(flat_indices)
        by_cell = evaluate_intervals(self.link, counts, upper, lower, order)
        loglik = np.bincount(case_indices, by_cell.loglik, case_count)
        if not order:
            return CaseDerivatives(loglik)

        def scatter_cells(values: Array) -> Array:
            by_outcome = np.zeros(response.values.shape)
            by_outcome.put(flat_indices, values)
            return by_outcome

        # Threshold j is the upper limit of outcome j and the lower limit of outcome j + 1.
        score = scatter_cells(by_cell.u)[:-1] + scatter_cells(by_cell.v)[1:]
        if order == 1:
            return CaseDerivatives(loglik, score)
        diagonal = scatter_cells(by_cell.uu)[:-1] + scatter_cells(by_cell.vv)[1:]
        thresholds = np.arange(threshold_count)
        tridiagonal = CaseInformation(
            np.concatenate([thresholds, thresholds[:-1]]),
            np.concatenate([thresholds, thresholds[1:]]),
            np.vstack([diagonal, scatter_cells(by_cell.uv)[1:-1]]),
        )
        return CaseDerivatives(loglik, score, tridiagonal)

    def compute_margins(self, change: Array, response: Response) -> Array:
        is_observed = response.values > 0
        return np.vstack([change * is_observed[:-1], -change * is_observed[1:]])


def _find_observed_cells(response: Response) -> tuple[Integers, Integers, Array]:
    """Return the flat index, the case index and the weighted count of each nonzero value."""
    flat_indices = np.flatnonzero(response.values)
    case_indices = flat_indices % len(response.weights)
    counts = response.weights[case_indices] * response.values.take(flat_indices)
    return flat_indices, case_indices, counts
