"""The log-probability of an interval of a latent variable, which cumulative models share."""

from typing import NamedTuple

import numpy as np

from catreg.arrays import Array
from catreg.families.base import NOT_COMPUTED
from catreg.families.links import Link


class IntervalDerivatives(NamedTuple):
    """Each case's weighted log-likelihood and derivatives: u is the upper limit, v the lower."""

    loglik: Array
    u: Array = NOT_COMPUTED
    v: Array = NOT_COMPUTED
    uu: Array = NOT_COMPUTED
    uv: Array = NOT_COMPUTED
    vv: Array = NOT_COMPUTED
    """These three are the negative second derivatives."""

    @property
    def value(self) -> float:
        return float(self.loglik.sum())


def evaluate_intervals(
    link: Link, weights: Array, upper: Array, lower: Array, order: int
) -> IntervalDerivatives:
    log_p, upper_score, lower_score = link.evaluate_interval(upper, lower)
    loglik = weights * log_p
    if not order:
        return IntervalDerivatives(loglik)
    u, v = upper_score * weights, lower_score * weights
    if order == 1:
        return IntervalDerivatives(loglik, u, v)
    uu = u * (upper_score - link.compute_log_pdf_gradient(upper))
    vv = v * (lower_score - link.compute_log_pdf_gradient(lower))
    return IntervalDerivatives(loglik, u, v, uu, u * lower_score, vv)


def compute_category_probabilities(link: Link, limits: Array) -> Array:
    """Map (thresholds, cases) to (categories, cases), from the tail that avoids cancellation."""
    zeros = np.zeros((1, limits.shape[1]))
    from_lower_tail = np.diff(link.cdf(limits), axis=0, prepend=zeros, append=zeros + 1)
    from_upper_tail = -np.diff(link.mirror.cdf(-limits), axis=0, prepend=zeros + 1, append=zeros)
    return np.where(np.vstack([zeros - 1, limits]) > 0, from_upper_tail, from_lower_tail)
