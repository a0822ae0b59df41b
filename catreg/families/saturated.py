"""Logit derivatives that stay accurate where a probability near 1 meets an outlying predictor."""

import numpy as np
import scipy

from catreg.arrays import Array, Mask
from catreg.families.base import NOT_COMPUTED, Derivatives

SATURATED_LOSS = 1e-4
"""Below this value, computing 1 - p by subtraction loses significant digits."""


def evaluate_saturated_logit(
    utilities: Array, columns: Array, proportions: Array | Mask, weights: Array, order: int
) -> Derivatives:
    """`utilities` and `proportions` are (outcomes, cases); `columns` has parameters first."""
    log_p = scipy.special.log_softmax(utilities, axis=0)
    value = float(weights @ (np.where(proportions > 0, log_p, 0) * proportions).sum(axis=0))
    if not order:
        return Derivatives(value, NOT_COMPUTED, NOT_COMPUTED)
    p = np.exp(log_p)
    # Differencing against the most probable outcome avoids the cancellation in 1 - p.
    centered = columns - np.take_along_axis(columns, p.argmax(axis=0)[None, None], axis=1)
    centered -= np.einsum("kjn,jn->kn", centered, p)[:, None]
    gradient = np.tensordot(centered, proportions * weights, 2)
    if order == 1:
        return Derivatives(value, gradient, NOT_COMPUTED)
    weighted = (centered * np.sqrt(p * weights)).reshape(len(centered), -1)
    return Derivatives(value, gradient, weighted @ weighted.T)
