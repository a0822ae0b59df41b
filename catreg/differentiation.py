"""Finite differences, for functions that have no analytic derivative."""

from collections.abc import Callable

import numpy as np

from catreg.arrays import Array


def compute_central_differences(
    function: Callable[[Array], Array | float], point: Array, steps: Array
) -> Array:
    """Return (steps, ...): the change in `function` per row of `steps`, to second order.

    With `steps = np.diag(sizes)`, dividing row j by `sizes[j]` gives the transposed Jacobian.
    """
    differences: Array = np.array(
        [function(point + step) - function(point - step) for step in steps]
    )
    return differences / 2
