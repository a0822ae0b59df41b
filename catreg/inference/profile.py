"""The limits of profile-likelihood intervals."""

from collections.abc import Sequence
from functools import cache, partial
from itertools import compress

import numpy as np
lazy from scipy.optimize import brentq

from catreg.arrays import Array, Mask
from catreg.core.capabilities import get_components
from catreg.core.model import FittedModel
from catreg.errors import emit_warning, format_list
from catreg.inference.distributions import compute_critical_value
from catreg.inference.penalized import get_refit_cache
from catreg.inference.score_tests import compute_score_statistic
from catreg.optimize.newton import QuasiNewtonSolver, has_finite_derivatives
from catreg.optimize.solution import Solution
from catreg.progress import map_with_progress

MAX_ITERATIONS = 30
LIMIT_TOLERANCE = 1e-7
"""In standard errors."""
MAX_BRACKET_WIDTH = 1e4
"""In Wald half-widths. A limit that is farther from the estimate is reported as infinite."""


def compute_profile_limits(
    fit: FittedModel, indices: Sequence[int], level: float, test: str = "LRT"
) -> Array:
    """Return (indices, 2): the values at which `test` starts to reject; NaN where aliased."""
    if components := get_components(fit):
        locations = [(x, j) for x in components.values() for j in range(len(x.spec.labels))]
        rows = [
            compute_profile_limits(component, [j], level, test)
            for component, j in (locations[i] for i in indices)
        ]
        return np.reshape(rows, (-1, 2))
    solution = fit.solution
    z, dispersion = float(compute_critical_value(level)), fit.statistics.dispersion
    is_undefined: Mask = np.isnan(fit.estimates) | solution.unidentified
    max_value = _estimate_max_value(solution, dispersion) if test == "LRT" else None
    refit_cache = get_refit_cache(solution)

    def find_limit(index: int, sign: int) -> float:
        if is_undefined[index] or np.isnan(dispersion):
            return np.nan
        if not dispersion:
            return float(fit.estimates[index])
        if solution.is_profile_unbounded(index, sign):
            return sign * np.inf
        limit = None
        if max_value is not None:
            limit = _solve_limit(solution, index, sign * z, max_value, dispersion)
        return _search_limit(fit, index, sign * z, test) if limit is None else limit

    def find_interval(index: int) -> list[float]:
        for sign in -1, 1:
            if (key := (test, z, dispersion, index, sign)) not in refit_cache:
                refit_cache[key] = find_limit(index, sign)
        return [refit_cache[test, z, dispersion, index, sign] for sign in (-1, 1)]

    limits: Array = np.reshape(map_with_progress(find_interval, indices, "Profiling"), (-1, 2))
    has_failed: Mask = np.isnan(limits).any(axis=1) & ~is_undefined[list(indices)]
    if has_failed.any():
        labels = format_list(fit.spec.labels[i] for i in compress(indices, has_failed))
        emit_warning(f'The profile of {labels} could not be computed. Try method="Wald".')
    return limits


def _estimate_max_value(solution: Solution, dispersion: float) -> float | None:
    """Return the maximum of the objective, or None unless the estimates are close to it."""
    if solution.infinite.any() or not solution.converged:
        return None
    derivatives = solution.evaluate_penalized(solution.coefficients)
    whitened_gradient: Array = derivatives.gradient @ solution.covariance_factor
    predicted_increase = float((whitened_gradient**2).sum()) / 2
    return (
        derivatives.value + predicted_increase if predicted_increase < 0.01 * dispersion else None
    )


@np.errstate(all="ignore")
def _solve_limit(
    solution: Solution, index: int, z: float, max_value: float, dispersion: float
) -> float | None:
    """Solve for the extreme point of the likelihood contour (Venzon and Moolgavkar 1988).

    In whitened coordinates the information is the identity, so no Hessian is computed. Each
    iteration costs one gradient, and one or two suffice on large data. Return None on failure.
    """
    factor = solution.covariance_factor * np.sqrt(dispersion)
    estimates: Array = np.nan_to_num(solution.coefficients)
    axis: Array = factor[index] / np.linalg.norm(factor[index])
    solver = QuasiNewtonSolver(np.eye(len(axis)))
    point: Array = np.zeros(len(axis))
    gradient: Array = np.zeros(len(axis))
    step: Array = z * axis
    for _ in range(MAX_ITERATIONS):
        trial_point: Array = point + step
        trial = solution.evaluate_penalized(estimates + factor @ trial_point)
        if not has_finite_derivatives(trial) or trial.value < max_value - 4 * z**2 * dispersion:
            step = step / 2
            continue
        trial_gradient: Array = trial.gradient @ factor / dispersion
        solver.add_secant_pair(step, gradient - trial_gradient)
        point, gradient, previous_norm = trial_point, trial_gradient, np.linalg.norm(step)
        newton_step, direction = solver.solve_step(gradient), solver.solve_step(axis)
        slack = 2 * (trial.value - max_value) / dispersion + float(gradient @ newton_step) + z**2
        multiplier = float(np.sign(z) * np.sqrt(max(slack, 0) / (axis @ direction)))
        step = newton_step + multiplier * direction
        # The limit's error is the squared step times the Hessian's relative error, which the
        # ratio of successive steps estimates.
        step_norm = np.linalg.norm(step)
        if slack > 0 and step_norm**3 <= LIMIT_TOLERANCE * previous_norm and step_norm < 0.01:
            return float(estimates[index] + factor[index] @ (point + step))
    return None


def _search_limit(fit: FittedModel, index: int, z: float, test: str) -> float:
    """Bracket the limit with refits. This is slower, but requires no regular maximum."""
    solution, estimate = fit.solution, float(fit.estimates[index])
    compute_excess = cache(partial(_compute_excess, fit, index, abs(z), test))
    half_width = z * float(np.linalg.norm(solution.covariance_factor[index]))
    half_width *= fit.statistics.dispersion**0.5
    distance = half_width
    if solution.infinite[index] and estimate:
        # The standard error of a diverging estimate says nothing about the finite limit.
        distance = np.sign(z) * min(abs(half_width), abs(estimate) / 2)
    if not np.isfinite(distance):
        return np.nan
    inner_bound = estimate
    while compute_excess(estimate + distance) < 0:
        if abs(distance) > MAX_BRACKET_WIDTH * abs(half_width):
            return float(np.sign(z) * np.inf)
        inner_bound, distance = estimate + distance, 2 * distance
    outer_bound = estimate + distance
    if np.isnan(compute_excess(outer_bound)):
        return np.nan
    limit = float(brentq(compute_excess, inner_bound, outer_bound, xtol=1e-10 * abs(distance)))
    return limit if abs(compute_excess(limit)) < 1e-3 else np.nan


def _compute_excess(fit: FittedModel, index: int, z: float, test: str, value: float) -> float:
    """Return the square root of the statistic for coefficient `index` at `value`, minus `z`."""
    estimates = fit.estimate.coefficients
    if value == estimates[index]:
        return -z
    is_estimated: Mask = ~np.isnan(estimates)
    is_fixed: Mask = np.arange(len(estimates)) == index
    is_shifted = is_fixed
    if fit.spec.parameters[index].block == "threshold":
        # Shifting all the thresholds preserves their order.
        is_shifted = np.array([parameter.block == "threshold" for parameter in fit.spec.parameters])
    initial_point: Array = estimates + is_shifted * (value - estimates[index])
    is_free: Mask = is_estimated & ~is_fixed
    refit = fit.solution.refit_constrained(is_free, is_fixed * value, initial_point)
    statistic = 2 * (fit.solution.loglik - refit.loglik)
    if test == "Rao" and np.isfinite(statistic):
        statistic = compute_score_statistic(fit, refit.coefficients, is_estimated)
    return float(np.sqrt(np.clip(statistic / fit.statistics.dispersion, 0, 1e6)) - z)
