"""Maximization with outlying predictor values.

An outlier's curvature dominates the information until its probability is 1 to many digits, so
Newton's method can terminate early or converge slowly.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from catreg.arrays import Array
from catreg.data.numeric.blocks import OUTLIER_RATIO
from catreg.optimize.identification import compute_max_inflation
from catreg.optimize.newton import (
    MAX_ITERATIONS,
    OptimizeResult,
    factorize_inverse,
    has_finite_derivatives,
    maximize_newton,
)
from catreg.optimize.outliers import shrink_outliers
from catreg.optimize.problem import Problem, Subspace
from catreg.optimize.starts import maximize_from_starts

MAX_TYPICAL_ITERATIONS = 12
MAX_ITERATIONS_WITH_OUTLIERS = 500
WARM_START_OUTLIER_LIMIT = 3.0
MAX_RESOLVABLE_OUTLIER = 1e9
"""The largest outlier that double precision resolves when it constrains several parameters."""


def needs_outlier_handling(problem: Problem, result: OptimizeResult) -> bool:
    """Finding outliers takes a pass over the data, so do it only if `result` is atypical."""
    is_atypical = not result.converged
    if result.converged and not problem.has_outliers:
        max_curvature = result.derivatives.information.diagonal().max(initial=0)
        is_atypical = (
            result.iterations > MAX_TYPICAL_ITERATIONS
            or max_curvature > OUTLIER_RATIO * problem.objective.weights.sum()
        )
    return bool(is_atypical) and problem.objective.has_outliers


def maximize_with_outliers(
    problem: Problem,
    space: Subspace,
    detect_divergence: Callable[[Array, Array], bool],
    first_result: OptimizeResult,
) -> tuple[Problem, OptimizeResult]:
    """Restart from the maximum with shrunken outliers. Return the problem that was solved."""
    shrunken = _shrink_problem(problem, WARM_START_OUTLIER_LIMIT)
    warm_start = maximize_from_starts(shrunken, space, shrunken.build_criteria(space)).theta
    max_iterations = problem.max_iterations
    if max_iterations >= MAX_ITERATIONS // 2:
        max_iterations = max(max_iterations, MAX_ITERATIONS_WITH_OUTLIERS)
    problem = replace(problem, has_outliers=True, max_iterations=max_iterations)

    def run_restarts(problem: Problem) -> OptimizeResult:
        function = problem.build_function(space)
        criteria = problem.build_criteria(space, detect_divergence)
        starts = [space.to_point(problem.start), warm_start]
        if problem.is_concave:
            with np.errstate(all="ignore"):
                starts = [max(starts, key=lambda start: function(start, 0).value)]
        else:
            starts.append(first_result.theta)
        results = [maximize_newton(function, start, criteria) for start in starts]
        return max(
            (result for result in results if has_finite_derivatives(result.derivatives)),
            key=lambda result: result.derivatives.value + 1e-6 * result.converged,
            default=first_result,
        )

    result = run_restarts(problem)
    information = result.derivatives.information
    inflation = compute_max_inflation(information, factorize_inverse(information))
    if result.diverged or (result.converged and inflation < 10 * MAX_RESOLVABLE_OUTLIER):
        return problem, result
    # The outlier acts as a linear constraint, so its size changes the estimates only by 1 / size.
    bounded = _shrink_problem(problem, MAX_RESOLVABLE_OUTLIER)
    retry = run_restarts(bounded)
    return (bounded, retry) if retry.converged or retry.diverged else (problem, result)


def _shrink_problem(problem: Problem, limit: float) -> Problem:
    return replace(problem, objective=shrink_outliers(problem.objective, limit))
