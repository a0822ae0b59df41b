"""Exact conditional inference on the common odds ratio of 2 x 2 tables."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy

from catreg.arrays import Array
from catreg.descriptive.association.root_search import EPSILON, find_coarse_root
from catreg.errors import CatregError
from catreg.settings import resolve_optimizer

TIE_TOLERANCE = 1e-7
MAX_SUPPORT_SIZE = 5_000_000
MAX_CONVOLUTION_SIZE = 500_000_000


@dataclass(frozen=True, eq=False)
class ConditionalDistribution:
    """The distribution of the sum of the tables' first cells, given all of their margins."""

    support: Array
    log_weights: Array
    """The log probabilities at an odds ratio of 1, up to a constant."""
    observed: int

    @classmethod
    def from_tables(cls, tables: Array) -> ConditionalDistribution:
        """Build the distribution from integer `tables` of shape (2, 2, strata)."""
        minimum, log_weights, operation_count = 0, np.zeros(1), 0
        for (a, b), (c, d) in np.moveaxis(tables, 2, 0):
            size = min(a, d) + min(b, c) + 1
            operation_count += size * len(log_weights)
            if size > MAX_SUPPORT_SIZE or operation_count > MAX_CONVOLUTION_SIZE:
                raise CatregError(
                    "The counts in x are too large for an exact test. Use chisq_test(), or "
                    "mantelhaen_test() with exact=False."
                )
            shifts = np.arange(-min(a, d), min(b, c) + 1)
            cells = np.array([a + shifts, b - shifts, c - shifts, d + shifts])
            log_weights = _convolve_logs(log_weights, -scipy.special.gammaln(cells + 1).sum(axis=0))
            log_weights -= log_weights.max()
            minimum += a - min(a, d)
        return cls(minimum + np.arange(len(log_weights)), log_weights, int(tables[0, 0].sum()))

    def compute_probabilities(self, odds_ratio: float) -> Array:
        if odds_ratio == 0:
            return np.asarray(self.support == self.support[0], dtype=float)
        log_weights = self.log_weights + np.log(odds_ratio) * (self.support - self.observed)
        return np.asarray(scipy.special.softmax(log_weights))

    def compute_p_value(self, odds_ratio: float, alternative: str) -> float:
        probabilities = self.compute_probabilities(odds_ratio)
        if alternative == "two.sided":
            observed_probability = probabilities[self.observed - self.support[0]]
            is_extreme = probabilities <= observed_probability * (1 + TIE_TOLERANCE)
        elif alternative == "less":
            is_extreme = self.support <= self.observed
        else:
            is_extreme = self.support >= self.observed
        return min(1.0, float(probabilities[is_extreme].sum()))

    def estimate_odds_ratio(self) -> float:
        """Return the conditional maximum likelihood estimate; NaN if the margins fix the cells."""
        if len(self.support) == 1:
            return np.nan
        if self.observed in (self.support[0], self.support[-1]):
            return 0.0 if self.observed == self.support[0] else np.inf
        deviations = self.support - self.observed
        return _find_odds_ratio(lambda x: float(deviations @ self.compute_probabilities(x)))

    def compute_interval(self, level: float, alternative: str) -> tuple[float, float]:
        alpha = (1 - level) / (2 if alternative == "two.sided" else 1)
        lower, upper = 0.0, np.inf
        if alternative != "less" and self.observed > self.support[0]:
            lower = _find_odds_ratio(lambda x: self.compute_p_value(x, "greater") - alpha)
        if alternative != "greater" and self.observed < self.support[-1]:
            upper = _find_odds_ratio(lambda x: alpha - self.compute_p_value(x, "less"))
        return lower, upper


def _convolve_logs(first: Array, second: Array) -> Array:
    """Convolve two sequences on the log scale, so that the tails do not underflow."""
    shorter, longer = sorted((first, second), key=len)
    result = np.full(len(shorter) + len(longer) - 1, -np.inf)
    for index, value in enumerate(shorter):
        window = result[index : index + len(longer)]
        np.logaddexp(window, value + longer, out=window)
    return result


def _find_odds_ratio(function: Callable[[float], float]) -> float:
    """Return the root of an increasing `function` of the odds ratio."""
    if resolve_optimizer(None) != "R":
        log_root = scipy.optimize.brentq(lambda x: function(np.exp(x)), -100, 100, xtol=1e-13)
        return float(np.exp(log_root))
    # R's digits result from a coarse search for the odds ratio, or its reciprocal, in [0, 1].
    if function(1) >= 0:
        return find_coarse_root(function, 0, 1)
    return 1 / find_coarse_root(lambda x: function(1 / x), EPSILON, 1)
