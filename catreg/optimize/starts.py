"""Newton's method with its start points: warm starts on large data, and multistart searches."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from catreg.arrays import Array
from catreg.errors import CatregError, format_list
from catreg.families.base import Derivatives
from catreg.objectives.base import Objective
from catreg.optimize.continuation import maximize_relaxations
from catreg.optimize.newton import (
    ConvergenceCriteria,
    ObjectiveFunction,
    OptimizeResult,
    has_finite_derivatives,
    maximize_newton,
)
from catreg.optimize.problem import Problem, Subspace

SAMPLING_INTERVAL = 16
"""A subsample has at least one case in this many."""
SAMPLE_RUN_LENGTH = 32
MIN_SAMPLE_SIZE = 4096
MIN_CASES_PER_PARAMETER = 12


def maximize_from_starts(
    problem: Problem, space: Subspace, criteria: ConvergenceCriteria
) -> OptimizeResult:
    """Return the best local maximum that Newton's method reaches from the start points."""
    objective, function = problem.objective, problem.build_function(space)
    default_start = space.to_point(problem.start)
    result = _maximize_from_warm_start(problem, space, function, criteria, default_start)
    if not has_finite_derivatives(result.derivatives):
        result = maximize_newton(function, default_start, criteria)
    if not has_finite_derivatives(result.derivatives):
        raise CatregError(
            "The log-likelihood is not finite at the default start values. Check offset and "
            "weights for extreme values, or pass start."
        )
    needs_multistart = problem.uses_multistart and not objective.is_concave
    if needs_multistart and result.converged and len(default_start):
        for start in _generate_multistart_points(objective, space, default_start, result.theta):
            candidate, best_value = (
                maximize_newton(function, start, criteria),
                result.derivatives.value,
            )
            is_better = candidate.derivatives.value > best_value + 1e-9 * abs(best_value)
            if is_better and has_finite_derivatives(candidate.derivatives):
                result = candidate
    return result


def sample_cases(objective: Objective, parameter_count: int) -> Objective:
    """Return a subsample that approximates the maximum, or `objective` if that saves little."""
    case_count = objective.case_count
    sample_size = max(
        case_count // SAMPLING_INTERVAL, MIN_SAMPLE_SIZE, MIN_CASES_PER_PARAMETER * parameter_count
    )
    if 3 * sample_size > case_count or not parameter_count:
        return objective
    # Short, evenly spaced runs of rows are fast to copy, and representative of sorted data.
    run_count = sample_size // SAMPLE_RUN_LENGTH
    run_starts = np.linspace(0, case_count - SAMPLE_RUN_LENGTH, run_count).astype(np.intp)
    return objective.select_cases((run_starts[:, None] + np.arange(SAMPLE_RUN_LENGTH)).ravel())


def _maximize_from_warm_start(
    problem: Problem,
    space: Subspace,
    function: ObjectiveFunction,
    criteria: ConvergenceCriteria,
    start: Array,
) -> OptimizeResult:
    """Replace `start` by the user's values, a subsample's maximum or another optimizer's result."""
    if problem.objective.relaxations:
        start, iteration_count = maximize_relaxations(problem, space, start)
        result = maximize_newton(function, start, criteria)
        return replace(result, iterations=iteration_count + result.iterations)
    if (information := problem.initial_information) is not None:
        information = space.project_information(information)
    if problem.user_start is not None:
        start = space.to_point(problem.coefficient_transform @ problem.user_start)
        if not has_finite_derivatives(function(start, 0)):
            raise CatregError(
                f"The log-likelihood is not finite at start=[{format_list(problem.user_start)}]. "
                "Pass increasing thresholds and means within their range, or omit start."
            )
    elif information is None and not (problem.penalty or problem.warm_start_optimizer):
        start, information = _maximize_on_sample(problem.objective, space, start)
    if problem.warm_start_optimizer is None:
        return maximize_newton(function, start, criteria, information)
    warm_start = problem.warm_start_optimizer(problem, space)
    result = maximize_newton(function, space.to_point(warm_start.theta), criteria, information)
    return replace(result, iterations=warm_start.iterations + result.iterations)


def _maximize_on_sample(
    objective: Objective, space: Subspace, start: Array
) -> tuple[Array, Array | None]:
    """Return a subsample's maximum and its information scaled to all cases, or (start, None)."""
    if (sample := sample_cases(objective, len(start))) is objective:
        return start, None
    # The sampling error is about one unit of decrement per parameter, hence the loose tolerance.
    criteria = ConvergenceCriteria(
        max_newton_decrement=0.1 * len(start) * sample.weights.mean(),
        max_step=np.inf,
        max_iterations=20,
    )
    warm_start, information = _maximize_on_sample(sample, space, start)
    function = _add_ridge_penalty(sample, space, start)
    result = maximize_newton(function, warm_start, criteria, information)
    if not result.converged:
        return start, None
    weight_ratio = objective.weights.sum() / sample.weights.sum()
    return result.theta, result.derivatives.information * weight_ratio


def _generate_multistart_points(
    objective: Objective, space: Subspace, start: Array, optimum: Array
) -> Iterator[Array]:
    """On large data, yield only the points that do not converge to `optimum` on a subsample."""
    if (sample := sample_cases(objective, len(optimum))) is objective:
        yield from _generate_candidate_points(objective, space, start, optimum)
        return
    function, mean_weight = _add_ridge_penalty(sample, space, optimum), sample.weights.mean()
    criteria = ConvergenceCriteria(
        max_newton_decrement=1e-3 * mean_weight,
        max_step=np.inf,
        max_iterations=30,
        needs_information=False,
    )
    reference = maximize_newton(function, optimum, criteria)
    information, subsample = reference.derivatives.information, sample_cases(sample, len(optimum))
    for point in _generate_candidate_points(subsample, space, start, optimum):
        candidate = maximize_newton(function, point, criteria, information)
        difference = candidate.theta - reference.theta
        if not candidate.converged or difference @ information @ difference > mean_weight:
            yield candidate.theta


def _generate_candidate_points(
    objective: Objective, space: Subspace, start: Array, optimum: Array
) -> Iterator[Array]:
    """Under a heavy-tailed link, local maxima differ in whether they fit the outlying cases."""
    yield 3 * optimum
    theta = space.to_theta(start)
    with np.errstate(all="ignore"):
        score_norms: Array = np.concatenate(
            [np.abs(x.compute_scores(theta)).max(axis=0) / x.weights for x in objective.blocks]
        )
    for retained_fraction in 0.98, 0.85:
        is_retained = score_norms <= np.quantile(score_norms, retained_fraction)
        trimmed = objective.select_cases(np.flatnonzero(is_retained))
        criteria = ConvergenceCriteria(
            max_newton_decrement=1e-6 * trimmed.weights.sum(), max_step=np.inf, max_iterations=10
        )
        yield maximize_newton(space.restrict_function(trimmed.evaluate), start, criteria).theta


def _add_ridge_penalty(sample: Objective, space: Subspace, center: Array) -> ObjectiveFunction:
    """Penalize the distance from `center`, so that coefficients of unsampled levels stay finite."""
    function, strength = space.restrict_function(sample.evaluate), 0.05 * sample.weights.mean()

    def evaluate_penalized(point: Array, order: int) -> Derivatives:
        result, difference = function(point, order), point - center
        result.value -= strength * (difference @ difference) / 2
        if order:
            result.gradient -= strength * difference
        if order == 2:
            result.information[np.diag_indices(len(point))] += strength
        return result

    return evaluate_penalized
