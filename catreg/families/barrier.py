"""An interior-point form of a likelihood whose maximum can be at a limit of the mean."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from catreg.arrays import Array
from catreg.data.numeric.blocks import EquationBlock, Response
from catreg.families.base import CaseDerivatives, Family
from catreg.families.exponential import ExponentialDispersion

BARRIER_WEIGHTS = (1e-1, 1e-3, 1e-5, 1e-7, 1e-9)
EXTRAPOLATION_FRACTION = 1e-3
"""Times `barrier_weight`: the relative distance in the predictor at which extrapolation starts."""
MIN_RELATIVE_GAP = 1e-14


@dataclass(frozen=True, eq=False)
class BarrierFamily(Family[EquationBlock]):
    """Adds a logarithmic barrier at each limit of the mean that a finite predictor attains.

    Moving a response at the limit slightly towards `centre` is equivalent to the barrier. Beyond
    the limit the log-likelihood is extrapolated quadratically, so that any start point is valid.
    """

    base: ExponentialDispersion
    centre: float
    """A mean in the interior of the range."""
    barrier_weight: float = BARRIER_WEIGHTS[-1]

    @property
    def is_concave(self) -> bool:
        return self.base.is_concave

    @property
    def covariance_family(self) -> Self:
        return replace(self, base=self.base.covariance_family)

    @property
    def relaxations(self) -> list[Self]:
        return [replace(self, barrier_weight=weight) for weight in BARRIER_WEIGHTS[:-1]]

    def compute_mean(self, linear_predictors: Array) -> Array:
        return self.base.compute_mean(linear_predictors)

    def compute_margins(self, change: Array, response: Response) -> Array:
        return self.base.compute_margins(change, response)

    @np.errstate(all="ignore")
    def evaluate_cases(
        self, linear_predictors: Array, response: Response, order: int
    ) -> CaseDerivatives:
        y, eta = response.values, linear_predictors
        for limit in list_attainable_limits(self.base):
            y = np.where(y == limit, limit + self.barrier_weight * (self.centre - limit), y)
            edge, interior = self.base.mean_link.compute_predictor(np.array([limit, self.centre]))
            gap = EXTRAPOLATION_FRACTION * self.barrier_weight * abs(interior - edge)
            gap = max(gap, MIN_RELATIVE_GAP * limit)
            eta = np.maximum(eta, edge + gap) if interior > edge else np.minimum(eta, edge - gap)
        shifted, excess = Response(y, response.weights), (linear_predictors - eta)[0]
        if not excess.any():
            return self.base.evaluate_cases(eta, shifted, order)
        loglik, score, information = self.base.evaluate_cases(eta, shifted, 2)
        decrease = information.values[0] * excess
        loglik = loglik + excess * (score[0] - decrease / 2)
        return CaseDerivatives(loglik, score - decrease, information)


def list_attainable_limits(family: ExponentialDispersion) -> list[float]:
    """Return the limits of the mean at which both predictor and likelihood can be finite."""
    if not family.variance.has_boundary_mass:
        return []
    limits = zip(family.variance.mean_range, family.predictor_limits, strict=True)
    return [limit for limit, eta in limits if np.isfinite(limit) and np.isfinite(eta)]
