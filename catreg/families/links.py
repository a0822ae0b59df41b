"""The latent distributions that define the link functions, accurate in both extreme tails."""

from abc import ABC, abstractmethod

import numpy as np
import scipy

from catreg.arrays import Array

INFINITE_THRESHOLD = 1e100
"""Represents an infinite threshold. It is finite so that its product with a zero density is 0."""
LOG_SQRT_TWO_PI = 0.5 * np.log(2 * np.pi)
MIN_SIZE_FOR_UFUNCS = 1000
"""For smaller arrays, call overhead dominates, so one scipy call is faster than several ufuncs."""


class Link(ABC):
    name: str
    variance: float
    is_log_concave = True

    @abstractmethod
    def cdf(self, x: Array) -> Array: ...

    @abstractmethod
    def log_cdf(self, x: Array) -> Array: ...

    @abstractmethod
    def log_pdf(self, x: Array) -> Array: ...

    @abstractmethod
    def compute_log_pdf_gradient(self, x: Array) -> Array:
        """Return the derivative of `log_pdf`."""

    @abstractmethod
    def compute_log_pdf_hessian(self, x: Array) -> Array:
        """Return the second derivative of `log_pdf`."""

    @abstractmethod
    def quantile(self, p: Array) -> Array: ...

    @property
    def mirror(self) -> Link:
        """The distribution of the negated variable."""
        return self

    def compute_cdf_and_pdf(self, x: Array) -> tuple[Array, Array]:
        return self.cdf(x), np.exp(self.log_pdf(x))

    def evaluate_lower_tail(self, x: Array) -> tuple[Array, Array]:
        """Return log F(x) and its derivative."""
        log_p = self.log_cdf(x)
        return log_p, np.exp(self.log_pdf(x) - log_p)

    def evaluate_interval(self, upper: Array, lower: Array) -> tuple[Array, Array, Array]:
        """Return log(F(upper) - F(lower)) and its two partial derivatives; NaN if lower > upper."""
        (p, upper_pdf), (p_lower, lower_pdf) = (
            self.compute_cdf_and_pdf(upper),
            self.compute_cdf_and_pdf(lower),
        )
        p -= p_lower
        log_p, upper_score, lower_score = np.log(p), upper_pdf / p, -lower_pdf / p
        # Small differences suffer from cancellation, so they are recomputed on the log scale.
        if (indices := np.nonzero(p < 1e-4))[0].size:
            a, b = upper[indices], lower[indices]
            accurate_log_p = np.where(
                a + b < 0,
                self._compute_log_difference(a, b),
                self.mirror._compute_log_difference(-b, -a),
            )
            log_p[indices] = accurate_log_p
            upper_score[indices] = np.exp(self.log_pdf(a) - accurate_log_p)
            lower_score[indices] = -np.exp(self.log_pdf(b) - accurate_log_p)
        return log_p, upper_score, lower_score

    def _compute_log_difference(self, upper: Array, lower: Array) -> Array:
        upper_log_cdf = self.log_cdf(upper)
        return np.asarray(upper_log_cdf + np.log(-np.expm1(self.log_cdf(lower) - upper_log_cdf)))

    def __reduce__(self) -> tuple[object, ...]:
        # Links are compared by identity, so unpickling must return the shared instance.
        return _get_link_by_name, (self.name,)


class LogitLink(Link):
    name, variance = "logit", np.pi**2 / 3

    def cdf(self, x: Array) -> Array:
        if np.size(x) < MIN_SIZE_FOR_UFUNCS:
            return np.asarray(scipy.special.expit(np.maximum(x, -700.0)))
        return np.asarray(1 / (1 + np.exp(np.clip(-x, -700, 700))))

    def log_cdf(self, x: Array) -> Array:
        return np.asarray(scipy.special.log_expit(x))

    def log_pdf(self, x: Array) -> Array:
        return np.asarray(2 * scipy.special.log_expit(np.abs(x)) - np.abs(x))

    def compute_log_pdf_gradient(self, x: Array) -> Array:
        return np.asarray(1 - 2 * self.cdf(x))

    def compute_log_pdf_hessian(self, x: Array) -> Array:
        return -2 * self.compute_cdf_and_pdf(x)[1]

    def quantile(self, p: Array) -> Array:
        return np.asarray(scipy.special.logit(p))

    def compute_cdf_and_pdf(self, x: Array) -> tuple[Array, Array]:
        # p (1 - p) would cancel in the upper tail, and an outlier would amplify the error.
        odds_against = np.exp(np.minimum(-x, 700.0))
        p = 1 / (1 + odds_against)
        odds_against *= p
        odds_against *= p
        return p, odds_against

    def evaluate_lower_tail(self, x: Array) -> tuple[Array, Array]:
        odds_against = np.exp(np.minimum(-x, 700))
        total = 1 + odds_against
        # Where the exponent is clipped, log F(x) equals x.
        return np.minimum(-np.log(total), x), odds_against / total


class ProbitLink(Link):
    name, variance = "probit", 1.0

    def cdf(self, x: Array) -> Array:
        return np.asarray(scipy.special.ndtr(x))

    def log_cdf(self, x: Array) -> Array:
        return np.asarray(scipy.special.log_ndtr(x))

    def log_pdf(self, x: Array) -> Array:
        return np.asarray(-0.5 * x * x - LOG_SQRT_TWO_PI)

    def compute_log_pdf_gradient(self, x: Array) -> Array:
        return -x

    def compute_log_pdf_hessian(self, x: Array) -> Array:
        return np.full_like(x, -1.0)

    def quantile(self, p: Array) -> Array:
        return np.asarray(scipy.special.ndtri(p))

    def evaluate_lower_tail(self, x: Array) -> tuple[Array, Array]:
        log_p = self.log_cdf(x)
        # Below -1e9 the difference is rounding error, which must not overflow.
        return log_p, np.exp(np.minimum(self.log_pdf(x) - log_p, 100.0))


class CloglogLink(Link):
    name, variance = "cloglog", np.pi**2 / 6

    def cdf(self, x: Array) -> Array:
        return np.asarray(-np.expm1(-_compute_clipped_exp(x)))

    def log_cdf(self, x: Array) -> Array:
        return np.where(x < -40, x, np.log(self.cdf(np.maximum(x, -40))))

    def log_pdf(self, x: Array) -> Array:
        return np.asarray(x - _compute_clipped_exp(x))

    def compute_log_pdf_gradient(self, x: Array) -> Array:
        return 1 - _compute_clipped_exp(x)

    def compute_log_pdf_hessian(self, x: Array) -> Array:
        return -_compute_clipped_exp(x)

    def quantile(self, p: Array) -> Array:
        return np.asarray(np.log(-np.log1p(-p)))

    @property
    def mirror(self) -> Link:
        return LINKS["loglog"]


class LoglogLink(Link):
    name, variance = "loglog", np.pi**2 / 6

    def cdf(self, x: Array) -> Array:
        return np.asarray(np.exp(self.log_cdf(x)))

    def log_cdf(self, x: Array) -> Array:
        return -_compute_clipped_exp(-x)

    def log_pdf(self, x: Array) -> Array:
        return self.mirror.log_pdf(-x)

    def compute_log_pdf_gradient(self, x: Array) -> Array:
        return -self.mirror.compute_log_pdf_gradient(-x)

    def compute_log_pdf_hessian(self, x: Array) -> Array:
        return self.mirror.compute_log_pdf_hessian(-x)

    def quantile(self, p: Array) -> Array:
        return np.asarray(-np.log(-np.log(p)))

    def evaluate_lower_tail(self, x: Array) -> tuple[Array, Array]:
        log_p = self.log_cdf(x)
        return log_p, -log_p

    @property
    def mirror(self) -> Link:
        return LINKS["cloglog"]


class CauchitLink(Link):
    name, variance = "cauchit", float("nan")
    is_log_concave = False

    def cdf(self, x: Array) -> Array:
        return np.asarray(np.arctan2(1, -x) / np.pi)

    def log_cdf(self, x: Array) -> Array:
        return np.asarray(np.log(self.cdf(x)))

    def log_pdf(self, x: Array) -> Array:
        return np.asarray(-np.log(np.pi * (1 + x * x)))

    def compute_log_pdf_gradient(self, x: Array) -> Array:
        return np.asarray(-2 * x / (1 + x * x))

    def compute_log_pdf_hessian(self, x: Array) -> Array:
        reciprocal = 1 / (1 + x * x)
        return np.asarray(2 * reciprocal * (1 - 2 * reciprocal))

    def quantile(self, p: Array) -> Array:
        return np.asarray(np.tan(np.pi * (p - 0.5)))


LINKS: dict[str, Link] = {
    x.name: x for x in (LogitLink(), ProbitLink(), CloglogLink(), LoglogLink(), CauchitLink())
}


def _get_link_by_name(name: str) -> Link:
    return LINKS[name]


def _compute_clipped_exp(x: Array) -> Array:
    return np.asarray(np.exp(np.minimum(x, 700)))
