"""The binomial log-likelihood, without its binomial coefficients."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy

from catreg.arrays import Array
from catreg.data.numeric.blocks import CaseInformation, EquationBlock, Response
from catreg.families.base import MIN_VARIANCE, NOT_COMPUTED, CaseDerivatives, Family
from catreg.families.links import LINKS, Link
from catreg.families.mean_links import MEAN_LINKS, MeanLink

FIRST_PREDICTOR = np.zeros(1, np.intp)


@dataclass(frozen=True, eq=False)
class Binomial(Family[EquationBlock]):
    """`response.values` is each case's proportion of successes; its weight counts the trials."""

    link: Link
    uses_expected_information: bool = False

    @property
    def is_concave(self) -> bool:
        return self.link.is_log_concave

    @property
    def covariance_family(self) -> Self:
        # The observed and expected information are equal under the canonical link.
        is_canonical = self.link is LINKS["logit"]
        return self if is_canonical else replace(self, uses_expected_information=True)

    @property
    def mean_link(self) -> MeanLink:
        return MEAN_LINKS[self.link.name]

    def compute_saturated_value(self, y: Array, weights: Array) -> float:
        return float(weights @ (scipy.special.xlogy(y, y) + scipy.special.xlogy(1 - y, 1 - y)))

    def compute_mean(self, linear_predictors: Array) -> Array:
        """Return the probabilities of failure and success."""
        eta = linear_predictors
        return np.vstack([self.link.mirror.cdf(-eta), self.link.cdf(eta)])

    def compute_log_mean(self, linear_predictors: Array) -> Array:
        eta = linear_predictors
        return np.vstack([self.link.mirror.log_cdf(-eta), self.link.log_cdf(eta)])

    def compute_working_weights(self, eta: Array) -> Array:
        """Return the expected information about the linear predictor `eta`, per trial."""
        with np.errstate(all="ignore"):
            log_weights = 2 * self.link.log_pdf(eta) - self.compute_log_mean(eta).sum(axis=0)
        return np.asarray(np.nan_to_num(np.exp(log_weights)))

    @np.errstate(all="ignore")
    def compute_residuals(self, eta: Array, y: Array, residual_type: str) -> Array:
        """Return the "response", "working", "pearson" or "deviance" residuals of one trial."""
        q, p = self.compute_mean(eta)
        # This equals y - p, without the cancellation where p is near 1.
        residuals: Array = y * q - (1 - y) * p
        match residual_type:
            case "working":
                residuals /= np.exp(self.link.log_pdf(eta))
            case "pearson":
                residuals /= np.sqrt(np.maximum(p * q, MIN_VARIANCE))
            case "deviance":
                observed, log_mean = np.vstack([1 - y, y]), self.compute_log_mean(eta)
                deviances = self.compute_unit_deviance(observed.T, log_mean.T)
                residuals = np.sign(residuals) * np.sqrt(deviances)
        return residuals

    def evaluate_cases(
        self, linear_predictors: Array, response: Response, order: int
    ) -> CaseDerivatives:
        loglik, score, curvature = self._evaluate_trial(linear_predictors[0], response, order)
        weights = response.weights
        if not order:
            return CaseDerivatives(weights * loglik)
        values = (weights * curvature)[None] if order == 2 else NOT_COMPUTED
        information = CaseInformation(FIRST_PREDICTOR, FIRST_PREDICTOR, values)
        return CaseDerivatives(weights * loglik, (weights * score)[None], information)

    def compute_margins(self, change: Array, response: Response) -> Array:
        return np.vstack([change * (response.values > 0), -change * (response.values < 1)])

    def _evaluate_trial(
        self, eta: Array, response: Response, order: int
    ) -> tuple[Array, Array, Array]:
        """Return the log-likelihood, score and information per trial."""
        link = self.link
        is_symmetric = link.mirror is link and not self.uses_expected_information
        if is_symmetric and (signs := response.compute_once(_encode_signs)) is not None:
            # With one outcome per case, a failure is a success at -eta.
            loglik, score, curvature = _evaluate_success(link, signs * eta, order)
            return loglik, signs * score, curvature
        success = _evaluate_success(link, eta, order)
        failure = _evaluate_success(link.mirror, -eta, order)
        y, not_y = response.values, 1 - response.values
        curvature = NOT_COMPUTED
        if order == 2 and self.uses_expected_information:
            curvature = success[1] * failure[1]
        elif order == 2:
            curvature = y * success[2] + not_y * failure[2]
        return y * success[0] + not_y * failure[0], y * success[1] - not_y * failure[1], curvature


def _evaluate_success(link: Link, eta: Array, order: int) -> tuple[Array, Array, Array]:
    loglik, score = link.evaluate_lower_tail(eta)
    if order < 2:
        return loglik, score, NOT_COMPUTED
    return loglik, score, score * (score - link.compute_log_pdf_gradient(eta))


def _encode_signs(response: Response) -> Array | None:
    """Return 1 for a success and -1 for a failure, or None if some case has both."""
    signs = 2 * response.values - 1
    return signs if np.all(signs * signs == 1) else None
