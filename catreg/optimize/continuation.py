"""Start points from a sequence of smoother objectives, as in an interior-point method."""

from dataclasses import replace

from catreg.arrays import Array
from catreg.optimize.newton import maximize_newton
from catreg.optimize.problem import Problem, Subspace


def maximize_relaxations(problem: Problem, space: Subspace, start: Array) -> tuple[Array, int]:
    """Return the maximum of the last relaxation, or else `start`, and the iteration count."""
    iteration_count = 0
    for objective in problem.objective.relaxations:
        criteria = replace(problem.build_criteria(space), needs_information=False)
        result = maximize_newton(space.restrict_function(objective.evaluate), start, criteria)
        start, iteration_count = result.theta, iteration_count + result.iterations
    return start, iteration_count
