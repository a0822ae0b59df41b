"""The numerical result of a fit. It holds no rows, so another estimate can replace it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from catreg.arrays import Array, Mask
from catreg.optimize.solution import PointEstimate


@dataclass(frozen=True, kw_only=True)
class FitStatistics:
    objective_value: float
    """The log-likelihood without the terms that do not depend on the coefficients."""
    rank: int
    nobs: float
    """As R's `BIC` counts observations."""
    df_residual: float
    omitted_count: int = 0
    """The cases that were dropped for missing values."""
    loglik_constant: float = 0.0
    """Added to `objective_value` to give the log-likelihood; NaN for a quasi-likelihood."""
    saturated_value: float = 0.0
    """The objective value from which the deviance is measured."""
    dispersion: float = 1.0

    @property
    def has_likelihood(self) -> bool:
        return not np.isnan(self.loglik_constant)

    @property
    def estimates_dispersion(self) -> bool:
        """Whether the dispersion is estimated, so that tests use the t and F distributions."""
        return not self.has_likelihood

    @property
    def loglik(self) -> float:
        return self.objective_value + self.loglik_constant

    @property
    def deviance(self) -> float:
        return max(2 * (self.saturated_value - self.objective_value), 0.0)

    def compute_loglik(self, submodel: PointEstimate) -> float:
        """Return the log-likelihood of a refit to the same cases."""
        return submodel.loglik + self.loglik_constant

    def compute_deviance(self, submodel: PointEstimate) -> float:
        return max(2 * (self.saturated_value - submodel.loglik), 0.0)


@dataclass(frozen=True)
class SampleSize:
    row_count: int
    """A choice model has several rows for each case."""
    total_weight: float
    """The sum of the cases' weights, each times its number of trials."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ConvergenceStatus:
    converged: bool
    iterations: int
    gradient: Array
    """At the last point that the optimizer evaluated; zero where aliased."""
    infinite: Mask
    """The coefficients that diverge because of separation."""
    unidentified: Mask
    """The coefficients that a singular information matrix leaves undetermined."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Estimate:
    coefficients: Array
    """NaN where aliased."""
    finite_covariance_factor: Array
    """(coefficients, rank): a factor of the covariance, or of a generalized inverse."""
    null_space: Array
    """(coefficients, aliased): the directions that change no fitted value."""
    test_df: float
    """The denominator degrees of freedom of Wald tests; infinite for z and chi-squared tests."""
    statistics: FitStatistics
    convergence: ConvergenceStatus
    is_penalized: bool = False
    null: PointEstimate | None = None
    p_values: Array | None = None
    """These two need refits, so they are stored only when the training data is dropped."""
    sample_size: SampleSize | None = None
    """Also stored only then."""

    @cached_property
    def covariance_factor(self) -> Array:
        """F with F F' the covariance; rows are zero where aliased and NaN where unidentified.

        Sums of squares through F avoid the cancellation in quadratic forms of the covariance.
        """
        if not (unidentified := self.convergence.unidentified).any():
            return self.finite_covariance_factor
        return np.where(unidentified[:, None], np.nan, self.finite_covariance_factor)

    @property
    def standard_errors(self) -> Array:
        norms = np.hypot.reduce(self.covariance_factor, axis=1, initial=0)
        return np.where(np.isnan(self.coefficients), np.nan, norms)

    @property
    def covariance(self) -> Array:
        """With NaN for the aliased coefficients."""
        factor = np.where(np.isnan(self.coefficients)[:, None], np.nan, self.covariance_factor)
        with np.errstate(over="ignore", invalid="ignore"):
            return np.asarray(factor @ factor.T)
