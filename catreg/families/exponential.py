"""The exponential dispersion family: a variance function and a link for the mean."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from catreg.arrays import Array
from catreg.data.numeric.blocks import CaseInformation, EquationBlock, Response
from catreg.families.base import MIN_VARIANCE, NOT_COMPUTED, CaseDerivatives, Family
from catreg.families.binomial import FIRST_PREDICTOR
from catreg.families.mean_links import MeanLink, QuantileLink
from catreg.families.variances import PoissonVariance, VarianceFunction

MIN_MEAN = 1e-150
"""Keeps a mean that underflows, and its square, positive."""
MAX_PROBABILITY = 1 - np.finfo(float).eps


@dataclass(frozen=True, eq=False)
class ExponentialDispersion(Family[EquationBlock]):
    """The log-likelihood for a dispersion of 1. `response.values` is the numeric response."""

    variance: VarianceFunction
    mean_link: MeanLink
    uses_expected_information: bool = False

    mean_sums_to_one: ClassVar[bool] = False

    @property
    def is_concave(self) -> bool:
        return self.mean_link.name in self.variance.concave_links

    @property
    def covariance_family(self) -> Self:
        return self if self._is_canonical else replace(self, uses_expected_information=True)

    @property
    @np.errstate(all="ignore")
    def predictor_limits(self) -> Array:
        """The linear predictors at the lower and upper limits of the mean; NaN if undefined."""
        return self.mean_link.compute_predictor(np.array(self.variance.mean_range))

    def compute_mean(self, linear_predictors: Array) -> Array:
        return self.mean_link.compute_mean(np.atleast_2d(linear_predictors))

    def compute_log_mean(self, linear_predictors: Array) -> Array:
        """Return the argument of `compute_unit_deviance`; the mean itself if it has any sign."""
        mean = self.compute_mean(linear_predictors)
        return mean if self._is_signed else np.log(self._clip_mean(mean))

    def compute_pearson_residuals(self, observed: Array, mean: Array) -> Array:
        variance = self.variance.compute_variance(mean)
        return np.asarray((observed - mean) / np.sqrt(np.maximum(variance, MIN_VARIANCE)))

    def compute_unit_deviance(self, observed: Array, log_mean: Array) -> Array:
        mean = log_mean if self._is_signed else np.exp(log_mean)
        return self._compute_deviances(observed[:, 0], mean[:, 0])

    @np.errstate(all="ignore")
    def compute_working_weights(self, eta: Array) -> Array:
        """Return the expected information about the linear predictor `eta`, per unit weight."""
        mean = self._clip_mean(self.mean_link.compute_mean(eta))
        return np.asarray(
            self.mean_link.compute_slope(eta) ** 2 / self.variance.compute_variance(mean)
        )

    @np.errstate(all="ignore")
    def compute_residuals(self, eta: Array, y: Array, residual_type: str) -> Array:
        """Return the "response", "working", "pearson" or "deviance" residuals for unit weights."""
        mean = self._clip_mean(self.mean_link.compute_mean(eta))
        residuals: Array = y - mean
        match residual_type:
            case "working":
                residuals /= self.mean_link.compute_slope(eta)
            case "pearson":
                residuals /= np.sqrt(self.variance.compute_variance(mean))
            case "deviance":
                residuals = np.sign(residuals) * np.sqrt(self._compute_deviances(y, mean))
        return residuals

    def compute_saturated_value(self, y: Array, weights: Array) -> float:
        return float(weights @ self.variance.compute_saturated_kernel(y))

    @np.errstate(all="ignore")
    def evaluate_cases(
        self, linear_predictors: Array, response: Response, order: int
    ) -> CaseDerivatives:
        terms = self._evaluate_unit_weight(linear_predictors[0], response.values, order)
        (loglik, score, curvature), weights = terms, response.weights
        if not order:
            return CaseDerivatives(weights * loglik)
        values = (weights * curvature)[None] if order == 2 else NOT_COMPUTED
        information = CaseInformation(FIRST_PREDICTOR, FIRST_PREDICTOR, values)
        return CaseDerivatives(weights * loglik, (weights * score)[None], information)

    def compute_margins(self, change: Array, response: Response) -> Array:
        """A linear predictor can diverge only towards a limit of the mean that equals `y`."""
        can_rise = can_fall = np.zeros(len(response.values), bool)
        if self.variance.has_boundary_mass:
            for limit, eta in zip(self.variance.mean_range, self.predictor_limits, strict=True):
                if eta == np.inf:
                    can_rise = response.values == limit
                elif eta == -np.inf:
                    can_fall = response.values == limit
        return np.vstack([change * ~can_fall, -change * ~can_rise])

    @property
    def _is_canonical(self) -> bool:
        return self.mean_link.name == self.variance.canonical_link

    @property
    def _is_signed(self) -> bool:
        return self.variance.mean_range[0] < 0

    def _clip_mean(self, mean: Array) -> Array:
        if self._is_signed:
            return mean
        return np.clip(mean, MIN_MEAN, MAX_PROBABILITY * self.variance.mean_range[1])

    def _compute_deviances(self, y: Array, mean: Array) -> Array:
        saturated = self.variance.compute_saturated_kernel(y)
        return np.asarray(2 * np.maximum(saturated - self.variance.compute_kernel(y, mean), 0))

    def _evaluate_unit_weight(self, eta: Array, y: Array, order: int) -> tuple[Array, Array, Array]:
        """Return the log-likelihood, score and information; NaN if some mean is out of range."""
        link, variance = self.mean_link, self.variance
        mean = link.compute_mean(eta)
        if self._is_canonical and isinstance(variance, PoissonVariance):
            return y * eta - mean, y - mean, mean
        lower, upper = variance.mean_range
        if not (link.is_valid(eta) and np.all((mean >= lower) & (mean <= upper))):
            undefined = np.full_like(eta, np.nan)
            return undefined, undefined, undefined
        if link.name == "log" or isinstance(link, QuantileLink):
            mean = self._clip_mean(mean)
        loglik = variance.compute_kernel(y, mean)
        if not order:
            return loglik, NOT_COMPUTED, NOT_COMPUTED
        slope = link.compute_slope(eta)
        ratio = slope / variance.compute_variance(mean)
        score, curvature = (y - mean) * ratio, slope * ratio
        if order == 2 and not (self._is_canonical or self.uses_expected_information):
            variance_term = ratio * variance.compute_variance_gradient(mean)
            curvature -= score * (link.compute_log_slope_gradient(eta) - variance_term)
        return loglik, score, curvature


@dataclass(frozen=True, eq=False)
class RiskBinomial(ExponentialDispersion):
    """The binomial under the log or identity link, with the outcomes failure and success."""

    mean_sums_to_one: ClassVar[bool] = True

    def compute_mean(self, linear_predictors: Array) -> Array:
        success = super().compute_mean(linear_predictors)
        return np.vstack([1 - success, success])

    def compute_pearson_residuals(self, observed: Array, mean: Array) -> Array:
        return Family.compute_pearson_residuals(self, observed, mean)

    def compute_unit_deviance(self, observed: Array, log_mean: Array) -> Array:
        return Family.compute_unit_deviance(self, observed, log_mean)
