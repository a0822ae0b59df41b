"""Finite-difference steps, chosen per case, for the derivative of a formula's variables."""

from collections.abc import Callable

import numpy as np

from catreg.arrays import Array, Integers, Mask

RELATIVE_STEP = 2.0**-12
STEP_DIVISOR = 16
MAX_REFINEMENTS = 40
RTOL = 2e-7
ROUNDING_ERROR = 8 * np.finfo(float).eps
SCALE_SAMPLE_SIZE = 1000
STEP_MULTIPLES = np.array([[-2], [-1], [1], [2]])

type VariableEvaluator = Callable[[Integers, Array], list[Array]]
"""Maps case indices and (points, cases) values to each variable as (columns, points, cases)."""


def compute_initial_steps(values: Array, training_values: Array) -> Array:
    """Return powers of two, so that adding them is exact. An outlier changes only its step."""
    distinct = np.unique(training_values[:: max(1, len(training_values) // SCALE_SAMPLE_SIZE)])
    lower, median, upper = distinct[(len(distinct) * np.array([0.25, 0.5, 0.75])).astype(int)]
    scale = (upper - lower) / 2 or np.ptp(training_values) or abs(median) or 1.0
    distances: Array = np.fmax(np.abs(values - median), scale)
    return np.asarray(np.ldexp(RELATIVE_STEP / 2, np.frexp(distances)[1]))


@np.errstate(all="ignore")
def find_stencils(
    evaluate: VariableEvaluator, case_indices: Integers, values: Array, steps: Array
) -> tuple[Array, Mask]:
    """Return two offsets from each value that give its derivative, and whether that is zero.

    The offsets, of shape (2, cases), are (-h, h), or (h, 2h) for h of either sign at the boundary
    of a domain or at a discontinuity. They are NaN where no finite derivative exists.
    """
    offsets, is_constant = np.full((2, len(values)), np.nan), np.ones(len(values), bool)
    pending = np.flatnonzero(np.isfinite(values))
    previous_slopes = slope_floor = None
    for _ in range(MAX_REFINEMENTS):
        if not len(pending):
            break
        x, h = values[pending], steps[pending] / 2
        parts = evaluate(case_indices[pending], x + STEP_MULTIPLES * h)
        column_counts = [len(part) for part in parts]
        far_left, left, right, far_right = np.concatenate(parts).swapaxes(0, 1)
        central = (right - left) / (2 * h)
        if slope_floor is None:
            # A relative tolerance alone is never met where the derivative is zero, as for x^3 at 0.
            secants = np.fmax(np.abs(far_left - left), np.abs(far_right - right)) / h
            slope_floor = 1e-3 * np.nan_to_num(secants, posinf=0)
        noise = ROUNDING_ERROR * np.fmax(np.abs(left), np.abs(right)) / h
        rtol = RTOL + ROUNDING_ERROR * np.abs(x) / h
        tolerance = _reduce_by_variable(
            rtol * np.maximum(np.abs(central), slope_floor) + noise, column_counts
        )
        error = np.abs((far_right - far_left) / (4 * h) - central)
        is_done = ((error <= tolerance) & np.isfinite(error)).all(axis=0)
        offsets[:, pending[is_done]] = -h[is_done], h[is_done]
        is_constant[pending[is_done]] = ~central.any(axis=0)[is_done]
        if is_done.all():
            break

        centre = np.concatenate(evaluate(case_indices[pending], x[None]))[:, 0]
        side_slopes = np.array(
            [far_left - left + 3 * (centre - left), right - far_right + 3 * (right - centre)]
        )
        side_slopes /= 2 * h
        is_unresolved = np.isfinite(centre).all(axis=0) & (rtol < 1e-3)
        if previous_slopes is not None:
            tolerances = [
                _reduce_by_variable(rtol * np.abs(s) + noise, column_counts) for s in side_slopes
            ]
            side_tolerances = np.array(tolerances) + RTOL * slope_floor
            converges = (np.abs(side_slopes - previous_slopes) <= side_tolerances).all(axis=1)
            diverges = ~(np.abs(side_slopes) <= 2 * np.abs(previous_slopes) + side_tolerances).all(
                axis=1
            )
            agrees = (np.abs(side_slopes[0] - side_slopes[1]) <= side_tolerances[0]).all(axis=0)
            # At a kink the one-sided slopes differ, and the central difference gives their mean.
            for side, sign in enumerate((-1, 1)):
                is_accepted = ~is_done & converges[side] & (agrees | diverges[1 - side])
                offsets[:, pending[is_accepted]] = sign * h[is_accepted], 2 * sign * h[is_accepted]
                is_constant[pending[is_accepted]] = ~side_slopes[side].any(axis=0)[is_accepted]
                is_done |= is_accepted
            # Stop refining an unbounded slope before rounding error makes it appear convergent.
            is_unbounded = np.abs(side_slopes) > np.maximum(
                2 * np.abs(previous_slopes), 1e6 * slope_floor
            )
            is_unresolved &= ~(is_unbounded & (noise > 1e-3 * np.abs(side_slopes))).any(axis=(0, 1))
        is_unresolved &= ~is_done
        pending, steps = pending[is_unresolved], steps / STEP_DIVISOR
        previous_slopes, slope_floor = (
            side_slopes[..., is_unresolved],
            slope_floor[:, is_unresolved],
        )
    return offsets, is_constant


def _reduce_by_variable(tolerances: Array, column_counts: list[int]) -> Array:
    """Give the columns of one basis their largest tolerance, since each is near zero somewhere."""
    if max(column_counts) == 1:
        return tolerances
    blocks = np.split(tolerances, np.cumsum(column_counts)[:-1])
    return np.repeat([block.max(axis=0) for block in blocks], column_counts, axis=0)
