"""Profile limits interpolated on a grid, which gives the digits of R's printouts."""

import numpy as np
lazy from scipy.interpolate import CubicSpline

from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.errors import suppress_warnings
from catreg.inference.distributions import compute_critical_value
from catreg.inference.profile_traces import ProfileGrid, compute_profile_trace

END_POINT_COUNT = 4
"""The points that determine the cubic at each end of the spline."""


def interpolate_profile_limits(fit: FittedModel, index: int, level: float) -> Array:
    """Return the two limits of coefficient `index`; NaN where the grid does not bracket one."""
    max_root = compute_critical_value(1 - (1 - level) / 4, fit.estimate.test_df)
    with suppress_warnings():
        trace = compute_profile_trace(fit, index, ProfileGrid(max_root / 5, max_root, 9), "LRT")
    values: Array = trace.coefficients[:, index]
    if len(values) < END_POINT_COUNT:
        return np.full(2, np.nan)
    grid = np.linspace(values[0], values[-1], 3 * len(values))
    roots = _interpolate_spline(values, trace.roots, grid)
    cutoffs = np.array([-1.0, 1.0]) * compute_critical_value(level)
    return np.asarray(np.interp(cutoffs, roots, grid, left=np.nan, right=np.nan))


def _interpolate_spline(x: Array, y: Array, points: Array) -> Array:
    """Evaluate the spline of Forsythe, Malcolm and Moler (1977) at `points`.

    At each end, its third derivative is that of the cubic through the last four points.
    """
    x, points = (x - x[0]) / np.ptp(x), (points - x[0]) / np.ptp(x)
    ends = slice(END_POINT_COUNT), slice(-END_POINT_COUNT, None)
    cubic_coefficients = np.array([np.polyfit(x[end], y[end], 3)[0] for end in ends])
    # The spline is the natural one plus a multiple of the response to each end's curvature.
    ordinates = np.column_stack([y, np.zeros((len(y), 2))])
    curvatures = np.eye(3)
    basis = CubicSpline(x, ordinates, bc_type=((2, curvatures[1]), (2, curvatures[2])))
    end_coefficients: Array = basis.c[0, [0, -1]]
    weights = np.linalg.solve(end_coefficients[:, 1:], cubic_coefficients - end_coefficients[:, 0])
    return np.asarray(basis(points) @ np.append(1, weights))
