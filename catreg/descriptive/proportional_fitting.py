"""Expected counts of a hierarchical loglinear model, by iterative proportional fitting."""

from collections.abc import Collection, Sequence

import numpy as np

from catreg.arrays import Array
from catreg.errors import emit_warning

MAX_ITERATIONS = 1000
TOLERANCE = 1e-10


def fit_margins(counts: Array, margins: Sequence[Collection[int]]) -> Array:
    """Return the fitted table that has the totals of `counts` for each set of axes in `margins`."""
    summed_axes = [tuple(i for i in range(counts.ndim) if i not in margin) for margin in margins]
    targets = [counts.sum(axis=axes, keepdims=True) for axes in summed_axes]
    expected = np.full(counts.shape, counts.mean())
    for _ in range(MAX_ITERATIONS):
        deviation = 0.0
        for axes, target in zip(summed_axes, targets, strict=True):
            totals = expected.sum(axis=axes, keepdims=True)
            deviation = max(deviation, np.abs(totals - target).max())
            expected *= target / np.where(totals > 0, totals, 1)
        if deviation <= TOLERANCE * counts.sum():
            return expected
    emit_warning(
        f"Proportional fitting did not converge in {MAX_ITERATIONS} iterations, which zero cells "
        "can cause. Fit fewer margins."
    )
    return expected
