"""The negative binomial distribution, whose variance is mean + mean^2 / theta."""

from dataclasses import dataclass

import numpy as np
import scipy

from catreg.arrays import Array
from catreg.families.variances import VarianceFunction

MIN_THETA, MAX_THETA = 1e-10, 1e6


@dataclass(frozen=True)
class NegativeBinomialVariance(VarianceFunction):
    theta: float

    name = "mu+mu^2/theta"
    concave_links = ("log",)
    has_boundary_mass = True

    def compute_variance(self, mean: Array) -> Array:
        return np.asarray(mean + mean * mean / self.theta)

    def compute_variance_gradient(self, mean: Array) -> Array:
        return np.asarray(1 + 2 * mean / self.theta)

    def compute_kernel(self, y: Array, mean: Array) -> Array:
        return np.asarray(
            y * np.log(mean + (y == 0)) - (y + self.theta) * np.log1p(mean / self.theta)
        )

    def compute_loglik_constant(self, y: Array, weights: Array) -> float:
        log_binomials = -scipy.special.betaln(self.theta, y + 1) - np.log(self.theta + y)
        return float(weights @ (log_binomials - y * np.log(self.theta)))

    def compute_initial_mean(self, y: Array) -> Array:
        return np.asarray(y + (y == 0) / 6)


def estimate_theta(y: Array, mean: Array, weights: Array) -> float:
    """Maximize the likelihood for a fixed `mean`; `MAX_THETA` if there is no overdispersion."""
    counts, indices = np.unique(y, return_inverse=True)
    count_weights = np.bincount(indices, weights)

    def compute_score(log_theta: float) -> float:
        theta = np.exp(log_theta)
        digammas = scipy.special.digamma(counts + theta) - scipy.special.digamma(theta)
        mean_terms = (mean - y) / (mean + theta) - np.log1p(mean / theta)
        return float(count_weights @ digammas + weights @ mean_terms)

    lower, upper = np.log([MIN_THETA, MAX_THETA])
    if compute_score(upper) >= 0:
        return MAX_THETA
    if compute_score(lower) <= 0:
        return MIN_THETA
    return float(np.exp(scipy.optimize.brentq(compute_score, lower, upper, xtol=1e-13)))


def compute_theta_standard_error(theta: float, y: Array, mean: Array, weights: Array) -> float:
    """Return the standard error from the observed information about `theta`, for a fixed `mean`."""
    trigammas = scipy.special.polygamma(1, theta) - scipy.special.polygamma(1, y + theta)
    mean_terms = (mean - y) / (mean + theta) ** 2 - mean / (theta * (mean + theta))
    information = float(weights @ (trigammas + mean_terms))
    return float(information**-0.5) if information > 0 and theta < MAX_THETA else np.nan
