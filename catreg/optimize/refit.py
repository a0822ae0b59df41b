"""Refits from a warm start. They need only the maximum, so they skip the Hessian and diagnosis."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from catreg.arrays import Array
from catreg.optimize.centred_scale import centre_scale
from catreg.optimize.continuation import maximize_relaxations
from catreg.optimize.newton import (
    OptimizeResult,
    QuasiNewtonSolver,
    has_finite_derivatives,
    maximize_newton,
)
from catreg.optimize.problem import Problem, Subspace

MIN_COST_FOR_HESSIAN_REUSE = 200_000
"""Cases times parameters squared; below this, a Hessian costs no more than a gradient."""


def refit_from_starts(
    problem: Problem, space: Subspace, starts: Sequence[Array], initial_information: Array | None
) -> OptimizeResult:
    """Try each of `starts` in turn, until Newton's method converges or diverges."""
    criteria = problem.build_criteria(space)
    criteria = replace(
        criteria,
        max_newton_decrement=1e3 * criteria.max_newton_decrement,
        max_step=1e-3,
        needs_information=False,
    )
    is_small = problem.objective.case_count * len(space.to_free) ** 2 < MIN_COST_FOR_HESSIAN_REUSE
    if problem.has_outliers or (problem.initial_information is None and is_small):
        initial_information = None
    function = problem.build_function(space)
    if problem.objective.relaxations:
        starts = [maximize_relaxations(problem, space, space.to_point(problem.start))[0]]
        initial_information = None
    for start in starts:
        result = maximize_newton(function, start, criteria, initial_information)
        if has_finite_derivatives(result.derivatives) and (result.converged or result.diverged):
            break
    return result


def refit_in_subspace(
    problem: Problem, space: Subspace, theta: Array, information: Array, is_separated: bool
) -> OptimizeResult:
    """Maximize on `space`, from a nearby `theta` that may lie outside it, with its information."""
    centred = centre_scale(problem.objective)
    # A slope that is fixed at a nonzero value cannot be rescaled.
    if centred and not space.origin[: -len(centred.means)].any():
        # With uncentred scale columns the likelihood has a curved ridge, which slows convergence.
        starts = [
            space.to_point(centred.convert_theta(x, to_centred=True))
            for x in (theta, problem.start)
        ]
        result = refit_from_starts(
            replace(problem, objective=centred.objective), space, starts, None
        )
        theta = centred.convert_theta(space.to_theta(result.theta), to_centred=False)
        return replace(result, theta=space.to_point(theta))
    projection, default_start = space.to_point(theta), space.to_point(problem.start)
    if is_separated or not len(projection):
        # Diverged estimates are a good start only if `space` contains the separating direction.
        function = space.restrict_function(problem.objective.evaluate)
        starts = [default_start, projection]
        starts.sort(key=lambda start: -np.nan_to_num(function(start, 0).value, nan=-np.inf))
        return refit_from_starts(problem, space, starts, None)
    # Start at the constrained maximum of the quadratic approximation, as a Wald test does.
    projected_information = space.project_information(information)
    gradient = space.to_point(space.origin + information @ (theta - space.to_theta(projection)))
    wald_start = projection + QuasiNewtonSolver(projected_information).solve_step(gradient)
    starts = [wald_start, projection, default_start]
    return refit_from_starts(problem, space, starts, projected_information)
