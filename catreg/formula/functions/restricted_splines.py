"""`rcs`: Harrell's restricted cubic splines, in the truncated power basis."""

import numpy as np

from catreg.arrays import Array
from catreg.errors import CatregError, emit_warning
from catreg.formula.functions.registry import register_function
from catreg.formula.functions.states import RestrictedSplineState
from catreg.formula.values import Factor, Matrix, Value, as_numbers

DEFAULT_KNOT_COUNT = 5
MAX_KNOT_COUNT = 100
MIN_TIED_FRACTION = 0.05
SMALL_SAMPLE_SIZE = 100
"""With fewer values, the outer knots are the fifth smallest and the fifth largest."""


def apply_restricted_spline(state: RestrictedSplineState, x: Value) -> Matrix:
    values, knots = as_numbers(x), state.knots
    cubes = np.maximum((values - knots[:, None]) / (knots[-1] - knots[0]) ** (2 / 3), 0) ** 3
    # The last two cubes cancel the cubic and quadratic terms beyond the last knot.
    ratios = ((knots[-1] - knots[:-2]) / (knots[-1] - knots[-2]))[:, None]
    columns = np.vstack([values, cubes[:-2] - ratios * cubes[-2] + (ratios - 1) * cubes[-1]])
    return Matrix(columns, tuple(state.variable_name + "'" * j for j in range(len(columns))))


@register_function("rcs", apply_step=apply_restricted_spline, name_parameter="name")
def learn_restricted_spline(
    x: Value, parms: Value | None = None, *, name: str
) -> tuple[RestrictedSplineState, Matrix]:
    """`parms` is the number of knots, or their locations."""
    if isinstance(x, Factor):
        raise CatregError("a spline needs a numeric variable, not a factor.")
    values = as_numbers(x)
    knots = np.array([DEFAULT_KNOT_COUNT]) if parms is None else as_numbers(parms)
    if len(knots) == 1 and knots[0] in range(3, MAX_KNOT_COUNT + 1):
        knots = _select_knots(np.sort(values[np.isfinite(values)]), int(knots[0]))
    knots = np.unique(knots)
    if not (3 <= len(knots) <= MAX_KNOT_COUNT and np.isfinite(knots).all()):
        raise CatregError(f"it needs from 3 to {MAX_KNOT_COUNT} distinct, finite knots.")
    state = RestrictedSplineState(knots, name)
    return state, apply_restricted_spline(state, values)


def _select_knots(values: Array, knot_count: int) -> Array:
    """Place the knots at quantiles of the sorted `values`, as `rcspline.eval` documents."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < 5:
        raise CatregError(
            "default knots need at least 5 distinct values. Pass their locations, as in "
            "rcs(x, c(1, 2, 3)), or use factor(x)."
        )
    if len(distinct) - 2 <= knot_count:
        emit_warning(
            f"rcs() has {knot_count} knots for {len(distinct)} distinct values, so it uses the "
            f"{len(distinct) - 2} interior values as knots."
        )
        return np.asarray(distinct[1:-1])
    is_tied = counts / len(values) >= MIN_TIED_FRACTION
    has_lower_tie, has_upper_tie = is_tied[[0, -1]] & ~is_tied[1:-1].any()
    # A heavily tied extreme is excluded, and the adjacent distinct value is a knot.
    fixed_knots = distinct[[1, -2]][[has_lower_tie, has_upper_tie]]
    values = values[values > distinct[1]] if has_lower_tie else values
    values = values[values < distinct[-2]] if has_upper_tie else values
    outer = 0.1 if knot_count == 3 else 0.05 if knot_count <= 6 else 0.025
    free_count = knot_count - len(fixed_knots)
    probabilities = np.linspace(outer if free_count > 2 else 0.5, 1 - outer, free_count)
    knots = np.quantile(values, probabilities)
    if 5 <= len(values) < SMALL_SAMPLE_SIZE:
        knots[0] = knots[0] if has_lower_tie else values[4]
        knots[-1] = knots[-1] if has_upper_tie else values[-5]
    knots = np.union1d(knots, fixed_knots)
    if len(knots) < knot_count:
        raise CatregError(
            f"ties leave {len(knots)} distinct knots of {knot_count}. Request fewer, or pass "
            "their locations, as in rcs(x, c(1, 2, 3))."
        )
    return knots
