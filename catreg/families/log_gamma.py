"""The cumulative link model with a log-gamma link, whose shape is estimated.

See Genter and Farewell (1985). The shapes -1, 0 and 1 give the loglog, probit and cloglog links.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from catreg.arrays import Array
from catreg.data.numeric.blocks import CaseInformation, Response
from catreg.families.base import CaseDerivatives
from catreg.families.cumulative import ENTRY_COLUMNS, ENTRY_ROWS, Cumulative, CumulativeBlock
from catreg.families.interval import evaluate_intervals
from catreg.families.links import LOG_SQRT_TWO_PI, Link

LOG_GAMMA = "log-gamma"
MAX_NEAR_NORMAL_SHAPE = 2e-3
"""Below this magnitude, an expansion about the normal distribution is more accurate."""
MAX_NORMAL_DEVIATE = 40.0
MAX_EXPONENT = 200.0
SHAPE_STEP = 4e-3
SHAPE_OFFSETS = np.arange(-2, 3) * SHAPE_STEP
FIRST_DIFFERENCE = np.array([1, -8, 0, 8, -1]) / (12 * SHAPE_STEP)
SECOND_DIFFERENCE = np.array([-1, 16, -30, 16, -1]) / (12 * SHAPE_STEP**2)


class LogGammaLink(Link):
    """The distribution of log(G / k) / shape, where G is gamma with parameter k = shape^-2."""

    name = LOG_GAMMA

    def __init__(self, shape: float | Array) -> None:
        """`shape` is a scalar; for `cdf` it may also have a value for each case."""
        self.shape = shape
        self._is_near_normal = np.abs(shape) < MAX_NEAR_NORMAL_SHAPE
        self._nonzero_shape = np.where(self._is_near_normal, 1.0, shape)
        self._k = self._nonzero_shape**-2

    def __reduce__(self) -> tuple[object, ...]:
        return LogGammaLink, (self.shape,)

    @property
    def mirror(self) -> LogGammaLink:
        return LogGammaLink(-self.shape)

    def cdf(self, x: Array) -> Array:
        k, is_increasing = self._k, self._nonzero_shape > 0
        log_gamma = np.log(k) + np.minimum(self._nonzero_shape * x, MAX_EXPONENT)
        # The leading term of the series stays accurate where the gamma variate underflows.
        is_small = log_gamma < -40
        log_leading = k * np.minimum(log_gamma, -40) - scipy.special.gammaln(k + 1)
        lower = np.where(
            is_small, np.exp(log_leading), scipy.special.gammainc(k, np.exp(log_gamma))
        )
        if np.all(is_increasing):
            p = lower
        else:
            upper = scipy.special.gammaincc(k, np.exp(log_gamma))
            p = np.where(is_increasing, lower, np.where(is_small, -np.expm1(log_leading), upper))
        if not np.any(self._is_near_normal):
            return np.asarray(p)
        # Barndorff-Nielsen's modified signed root, whose error is of the order of shape^3.
        x, t, ratio = self._expand_near_normal(x)
        deviate = (x * ratio + self.shape * (1 / 3 + t / 36 + t**2 / 1620)) / np.sqrt(ratio)
        return np.asarray(np.where(self._is_near_normal, scipy.special.ndtr(deviate), p))

    @np.errstate(divide="ignore")
    def log_cdf(self, x: Array) -> Array:
        return np.log(self.cdf(x))

    def log_pdf(self, x: Array) -> Array:
        if self._is_near_normal:
            x, _, ratio = self._expand_near_normal(x)
            kernel = x**2 * ratio / 2
        else:
            t = np.minimum(self.shape * x, MAX_EXPONENT)
            kernel = self._k * (np.expm1(t) - t)
        if np.abs(self.shape) < 0.1:
            stirling_error = self.shape**2 / 12 - self.shape**6 / 360 + self.shape**10 / 1260
        else:
            k = self._k
            stirling_error = scipy.special.gammaln(k) - (k - 0.5) * np.log(k) + k - LOG_SQRT_TWO_PI
        return np.asarray(-kernel - stirling_error - LOG_SQRT_TWO_PI)

    def compute_log_pdf_gradient(self, x: Array) -> Array:
        return np.asarray(-x * scipy.special.exprel(np.minimum(self.shape * x, MAX_EXPONENT)))

    def compute_log_pdf_hessian(self, x: Array) -> Array:
        return np.asarray(-np.exp(np.minimum(self.shape * x, MAX_EXPONENT)))

    def quantile(self, p: Array) -> Array:
        if np.abs(self.shape) < 1e-8:
            return np.asarray(scipy.special.ndtri(p))
        k = self.shape**-2
        invert = scipy.special.gammaincinv if self.shape > 0 else scipy.special.gammainccinv
        return np.asarray(np.log(invert(k, p) / k) / self.shape)

    def _expand_near_normal(self, x: Array) -> tuple[Array, Array, Array]:
        """Return the clipped `x`, t = shape x, and the series of 2 (exp(t) - 1 - t) / t^2."""
        x = np.clip(x, -MAX_NORMAL_DEVIATE, MAX_NORMAL_DEVIATE)
        t = np.where(self._is_near_normal, self.shape, 0) * x
        return x, t, 1 + t / 3 + t**2 / 12 + t**3 / 60 + t**4 / 360 + t**5 / 2520


@dataclass(frozen=True, eq=False, kw_only=True)
class LogGammaBlock(CumulativeBlock):
    """It has no scale effects. The shape is the last parameter and the third linear predictor."""

    def multiply_design(self, theta: Array) -> Array:
        return np.vstack([super().multiply_design(theta[:-1]), np.full(self.case_count, theta[-1])])

    def compute_linear_predictors(self, theta: Array) -> Array:
        limits = super().compute_linear_predictors(theta[:-1])
        return np.vstack([limits, np.full(self.case_count, theta[-1])])

    def compute_case_gradients(self, score: Array) -> Array:
        return np.vstack([super().compute_case_gradients(score[:2]), score[2]])

    def compute_gradient(self, score: Array) -> Array:
        return np.append(super().compute_gradient(score[:2]), score[2].sum())

    def compute_information(self, information: CaseInformation, predictor_count: int) -> Array:
        last_row = self.compute_gradient(information.values[3:])
        others = super().compute_information(information, 2)
        return np.vstack([np.column_stack([others, last_row[:-1]]), last_row])


@dataclass(frozen=True, eq=False)
class LogGammaCumulative(Cumulative):
    """The linear predictors of the mean are the shape, followed by those of `Cumulative`.

    The field `link` has the starting shape; `build_link` gives the link at other values.
    """

    @property
    def is_concave(self) -> bool:
        return False

    def build_link(self, linear_predictors: Array) -> Link:
        return LogGammaLink(linear_predictors[0])

    def compute_limits(self, linear_predictors: Array) -> Array:
        return super().compute_limits(linear_predictors[1:])

    @np.errstate(all="ignore")
    def evaluate_cases(
        self, linear_predictors: Array, response: Response, order: int
    ) -> CaseDerivatives:
        """The derivatives in the shape have no closed form, so they are five-point differences."""
        upper, lower, shape = *linear_predictors[:2], linear_predictors[2, 0]
        stencil = [
            evaluate_intervals(LogGammaLink(shape + offset), response.weights, upper, lower, order)
            for offset in (SHAPE_OFFSETS if order else [0.0])
        ]
        if not order:
            return CaseDerivatives(stencil[0].loglik)
        centre, logliks = stencil[2], np.array([x.loglik for x in stencil])
        score = np.array([centre.u, centre.v, FIRST_DIFFERENCE @ logliks])
        if order == 1:
            return CaseDerivatives(centre.loglik, score)
        shape_entries = (
            -FIRST_DIFFERENCE @ np.array([x.u for x in stencil]),
            -FIRST_DIFFERENCE @ np.array([x.v for x in stencil]),
            -SECOND_DIFFERENCE @ logliks,
        )
        values = np.array([centre.uu, centre.uv, centre.vv, *shape_entries])
        information = CaseInformation(ENTRY_ROWS, ENTRY_COLUMNS, values)
        return CaseDerivatives(centre.loglik, score, information)
