"""Fits of scale models that are solved with the scale columns centred.

With a column far from zero, such as a year, the other coefficients change by orders of magnitude
along a curved ridge of the likelihood, on which Newton's method converges slowly or not at all.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from catreg.arrays import Array
from catreg.optimize.centred_scale import centre_scale, collect_scaled_cases, shift_scale
from catreg.optimize.maximization import maximize_problem
from catreg.optimize.problem import Problem
from catreg.optimize.solution import PointEstimate, SingleSolution, Solution

MAX_LOG_FACTOR = 300
"""Beyond it, the variances of the coefficients overflow."""


def warm_start_from_centred_scale(problem: Problem) -> Problem:
    """Start at the maximum of the centred model, in coordinates that keep theta near 1."""
    if problem.user_start is not None or not (centred := centre_scale(problem.objective)):
        return problem
    transform, scale_count = problem.coefficient_transform, len(centred.means)
    start = centred.convert_theta(problem.start, to_centred=True)
    solution = maximize_problem(Problem(centred.objective, transform, problem.aliased, start))
    log_factor = centred.compute_log_factor(solution.theta)
    if not solution.converged or abs(log_factor) > MAX_LOG_FACTOR:
        return problem
    factors = np.append(np.full(len(start) - scale_count, np.exp(-log_factor)), [1] * scale_count)
    is_scale = transform[-scale_count:].any(axis=0)
    coefficients = solution.coefficients * np.where(is_scale, 1, np.exp(log_factor))
    return replace(
        problem,
        objective=shift_scale(problem.objective, np.zeros(scale_count), -log_factor),
        coefficient_transform=factors[:, None] * transform,
        start=factors * problem.start,
        user_start=np.nan_to_num(coefficients),
    )


def build_reweighted_refit(solution: Solution) -> Callable[[Array], PointEstimate]:
    """Return the equivalent of `solution.refit_reweighted` that centres any scale columns."""
    if not isinstance(solution, SingleSolution):
        return solution.refit_reweighted
    problem, space = solution.problem, solution.space
    if (cases := collect_scaled_cases(problem.objective)) is None or cases.offset is not None:
        return solution.refit_reweighted
    means = cases.scale.mean(axis=1)
    zeta = solution.theta[-len(means) :]
    centred = shift_scale(problem.objective, means, float(means @ zeta))
    derivatives = space.restrict_function(centred.evaluate)(space.to_point(solution.theta), 2)
    centred_solution = replace(
        solution, problem=replace(problem, objective=centred), derivatives=derivatives
    )
    scale_transform = problem.coefficient_transform[-len(means) :]
    is_rescaled = ~scale_transform.any(axis=0)

    def refit_centred(multipliers: Array) -> PointEstimate:
        estimate = centred_solution.refit_reweighted(multipliers)
        log_factor = means @ (scale_transform @ np.nan_to_num(estimate.coefficients) - zeta)
        coefficients = estimate.coefficients * np.exp(log_factor * is_rescaled)
        return replace(estimate, coefficients=coefficients)

    return refit_centred
