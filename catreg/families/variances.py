"""Variance functions, each with the deviance and the likelihood that it determines."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import scipy

from catreg.arrays import Array

MAX_TABULATED_COUNT = 100_000


@dataclass(frozen=True)
class VarianceFunction(ABC):
    """Var(y) = dispersion * V(mean) / weight. A subclass defines a family of `glm`."""

    name: ClassVar[str]
    mean_range: ClassVar[tuple[float, float]] = (0.0, np.inf)
    canonical_link: ClassVar[str | None] = None
    concave_links: ClassVar[tuple[str, ...]] = ()
    """The links under which the log-likelihood is concave in the linear predictor."""
    has_boundary_mass: ClassVar[bool] = False
    """Whether the likelihood is finite where both response and mean are at a limit of the range."""

    @abstractmethod
    def compute_variance(self, mean: Array) -> Array: ...

    @abstractmethod
    def compute_variance_gradient(self, mean: Array) -> Array: ...

    @abstractmethod
    def compute_kernel(self, y: Array, mean: Array) -> Array:
        """Return the log-likelihood for a dispersion of 1, up to terms without `mean`."""

    def compute_saturated_kernel(self, y: Array) -> Array:
        return self.compute_kernel(y, y)

    def compute_loglik_constant(self, y: Array, weights: Array) -> float:
        """Return the terms of the log-likelihood that depend on neither mean nor dispersion."""
        return 0.0

    def compute_profile_loglik(self, deviance: float, case_count: int, weight_sum: float) -> float:
        """Return the other terms, at R's estimate of a dispersion parameter from `deviance`."""
        return np.nan

    def compute_initial_mean(self, y: Array) -> Array:
        """Return the means from which R's optimizer starts."""
        return y


@dataclass(frozen=True)
class ConstantVariance(VarianceFunction):
    name = "constant"
    mean_range = (-np.inf, np.inf)
    canonical_link = "identity"
    concave_links = ("identity",)

    def compute_variance(self, mean: Array) -> Array:
        return np.ones_like(mean)

    def compute_variance_gradient(self, mean: Array) -> Array:
        return np.zeros_like(mean)

    def compute_kernel(self, y: Array, mean: Array) -> Array:
        return np.asarray(-0.5 * (y - mean) ** 2)

    def compute_loglik_constant(self, y: Array, weights: Array) -> float:
        return float(np.log(weights).sum() / 2)

    def compute_profile_loglik(self, deviance: float, case_count: int, weight_sum: float) -> float:
        return _compute_normal_loglik(deviance, case_count)


@dataclass(frozen=True)
class PoissonVariance(VarianceFunction):
    name = "mu"
    canonical_link = "log"
    concave_links = ("log", "identity", "sqrt")
    has_boundary_mass = True

    def compute_variance(self, mean: Array) -> Array:
        return mean

    def compute_variance_gradient(self, mean: Array) -> Array:
        return np.ones_like(mean)

    def compute_kernel(self, y: Array, mean: Array) -> Array:
        return np.asarray(y * np.log(mean + (y == 0)) - mean)

    def compute_loglik_constant(self, y: Array, weights: Array) -> float:
        if y.max() <= MAX_TABULATED_COUNT and np.array_equal(counts := y.astype(np.intp), y):
            weights = np.bincount(counts, weights).astype(float, copy=False)
            y = np.arange(len(weights), dtype=float)
        elif has_fractions(y):
            return -np.inf
        return -float(weights @ scipy.special.gammaln(y + 1))

    def compute_initial_mean(self, y: Array) -> Array:
        return y + 0.1


@dataclass(frozen=True)
class BinomialVariance(VarianceFunction):
    name = "mu(1-mu)"
    mean_range = (0.0, 1.0)
    canonical_link = "logit"
    concave_links = ("logit", "probit", "cloglog", "log", "identity")
    has_boundary_mass = True

    def compute_variance(self, mean: Array) -> Array:
        return np.asarray(mean * (1 - mean))

    def compute_variance_gradient(self, mean: Array) -> Array:
        return 1 - 2 * mean

    def compute_kernel(self, y: Array, mean: Array) -> Array:
        return np.asarray(scipy.special.xlogy(y, mean) + scipy.special.xlog1py(1 - y, -mean))

    def compute_initial_mean(self, y: Array) -> Array:
        return np.clip(y, 0.001, 0.999)


@dataclass(frozen=True)
class GammaVariance(VarianceFunction):
    name = "mu^2"
    canonical_link = "inverse"
    concave_links = ("inverse", "log")

    def compute_variance(self, mean: Array) -> Array:
        return mean * mean

    def compute_variance_gradient(self, mean: Array) -> Array:
        return 2 * mean

    def compute_kernel(self, y: Array, mean: Array) -> Array:
        # A quasi-likelihood allows y = 0, whose infinite constant log(y) is omitted.
        return np.asarray(np.log((y + (y == 0)) / mean) - (y - mean) / mean)

    def compute_saturated_kernel(self, y: Array) -> Array:
        return np.zeros_like(y)

    def compute_loglik_constant(self, y: Array, weights: Array) -> float:
        return -float(weights @ np.log(y))

    def compute_profile_loglik(self, deviance: float, case_count: int, weight_sum: float) -> float:
        if not deviance:
            return np.inf
        shape = weight_sum / deviance
        return float(
            weight_sum * (shape * (np.log(shape) - 1) - scipy.special.gammaln(shape) - 0.5)
        )

    def compute_initial_mean(self, y: Array) -> Array:
        return np.asarray(y + 0.1 * (y == 0))


@dataclass(frozen=True)
class InverseGaussianVariance(VarianceFunction):
    name = "mu^3"
    canonical_link = "1/mu^2"
    concave_links = ("1/mu^2", "inverse")

    def compute_variance(self, mean: Array) -> Array:
        return mean**3

    def compute_variance_gradient(self, mean: Array) -> Array:
        return 3 * mean**2

    def compute_kernel(self, y: Array, mean: Array) -> Array:
        return np.asarray(-0.5 * (y / mean - 1) ** 2 / y)

    def compute_loglik_constant(self, y: Array, weights: Array) -> float:
        return -1.5 * float(weights @ np.log(y))

    def compute_profile_loglik(self, deviance: float, case_count: int, weight_sum: float) -> float:
        return _compute_normal_loglik(deviance, weight_sum)


VARIANCE_FUNCTIONS: dict[str, VarianceFunction] = {
    variance.name: variance
    for variance in (
        ConstantVariance(),
        BinomialVariance(),
        PoissonVariance(),
        GammaVariance(),
        InverseGaussianVariance(),
    )
}


def has_fractions(y: Array) -> bool:
    """Return whether some element of `y` differs from an integer by more than rounding error."""
    rounded: Array = np.rint(y)
    return not np.array_equal(y, rounded) and not np.allclose(y, rounded, rtol=1e-9, atol=1e-9)


def _compute_normal_loglik(deviance: float, sample_size: float) -> float:
    if not deviance:
        return np.inf
    return float(-sample_size / 2 * (np.log(2 * np.pi * deviance / sample_size) + 1))
