"""The signed root of a test statistic, on a grid of values of one coefficient."""

from typing import NamedTuple

import numpy as np

from catreg.arrays import Array, Mask
from catreg.core.capabilities import get_components
from catreg.core.model import FittedModel
from catreg.errors import emit_warning
from catreg.inference.score_tests import compute_score_statistic


class ProfileGrid(NamedTuple):
    step: float
    """In standard errors."""
    max_root: float
    """Each direction ends at the first point whose root exceeds this."""
    max_step_count: int


class ProfileTrace(NamedTuple):
    roots: Array
    """Increasing with the profiled coefficient."""
    coefficients: Array
    """(points, parameters): the constrained maxima."""


def compute_profile_trace(
    fit: FittedModel, index: int, grid: ProfileGrid, test: str
) -> ProfileTrace:
    """Refit with coefficient `index` fixed at each point of `grid`."""
    start = 0
    for component in get_components(fit).values():
        stop = start + len(component.spec.labels)
        if index < stop:
            trace = compute_profile_trace(component, index - start, grid, test)
            coefficients = np.tile(fit.estimates, (len(trace.roots), 1))
            coefficients[:, start:stop] = trace.coefficients
            return ProfileTrace(trace.roots, coefficients)
        start = stop
    lower, upper = (_trace_direction(fit, index, sign, grid, test) for sign in (-1, 1))
    roots, points = zip(*reversed(lower), (0.0, fit.estimates), *upper, strict=True)
    return ProfileTrace(np.array(roots), np.array(points))


def _trace_direction(
    fit: FittedModel, index: int, sign: int, grid: ProfileGrid, test: str
) -> list[tuple[float, Array]]:
    solution, parameters, point = fit.solution, fit.spec.parameters, fit.estimates
    is_estimated: Mask = ~np.isnan(point)
    is_fixed: Mask = np.arange(len(point)) == index
    is_shifted = is_fixed
    if parameters[index].block == "threshold":
        # Shifting all the thresholds preserves their order.
        is_shifted = np.array([parameter.block == "threshold" for parameter in parameters])
    dispersion = fit.statistics.dispersion
    standard_error = np.linalg.norm(solution.covariance_factor[index]) * np.sqrt(dispersion)
    points: list[tuple[float, Array]] = []
    for _ in range(grid.max_step_count):
        initial_point: Array = point + is_shifted * sign * grid.step * standard_error
        value = initial_point[index]
        refit = solution.refit_constrained(
            is_estimated & ~is_fixed, is_fixed * value, initial_point
        )
        point = np.where(is_fixed, value, np.where(is_estimated, refit.coefficients, np.nan))
        statistic = 2 * (solution.loglik - refit.loglik)
        if test == "Rao" and np.isfinite(statistic):
            statistic = compute_score_statistic(fit, refit.coefficients, is_estimated)
        # Under separation, a refit approaches its supremum without converging.
        has_maximum = refit.converged or solution.infinite.any()
        if not (has_maximum and np.isfinite(statistic)) or statistic < -1e-2 * dispersion:
            emit_warning(
                f"The profile of {fit.spec.labels[index]!r} ends before {value:.4g}, where the "
                "refit did not converge or exceeded the maximum of the fit."
            )
            break
        root = float(np.sqrt(max(statistic, 0) / dispersion))
        points.append((sign * root, point))
        if root >= grid.max_root:
            break
    return points
