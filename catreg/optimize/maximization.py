"""`maximize_problem`: find the maximum, diagnose it, and factorize its covariance."""

from dataclasses import replace

import numpy as np

from catreg.arrays import Array
from catreg.optimize.identification import (
    Singularity,
    compute_information_scales,
    compute_max_inflation,
    describe_singularity,
    find_null_directions,
)
from catreg.optimize.newton import OptimizeResult, factorize_inverse
from catreg.optimize.outlier_maximization import maximize_with_outliers, needs_outlier_handling
from catreg.optimize.problem import Problem, Subspace
from catreg.optimize.separation import Separation, find_separation
from catreg.optimize.simulated_identification import (
    find_unidentified_variances,
    is_probit_overparameterized,
)
from catreg.optimize.solution import SingleSolution
from catreg.optimize.starts import maximize_from_starts
from catreg.optimize.unbounded_scale import find_unbounded_scale, find_undetermined_scales

MAX_REGULAR_VARIANCE = 1e4
"""Of a conditioned parameter, per unit weight. A larger one triggers the diagnostic tests."""
MAX_REGULAR_INFLATION = 1e4


def maximize_problem(problem: Problem) -> SingleSolution:
    """Under `optimizer="R"`, diagnose the exact maximum but report the result of R's optimizer."""
    space = problem.build_subspace()
    problem, result, inverse_factor, separation, singularity = _find_maximum(problem, space)
    theta, derivatives = space.to_theta(result.theta), result.derivatives
    loglik, iterations, shortfall = derivatives.value, result.iterations, 0.0
    function = space.restrict_function(problem.objective.evaluate)
    information = r_result = None
    if problem.penalty:
        derivatives = function(result.theta, 2)
        problem = replace(problem, penalty_origin=loglik - derivatives.value)
        loglik = derivatives.value
    elif problem.r_optimizer:
        r_result = problem.r_optimizer(problem, space)
        theta, loglik = r_result.theta, r_result.loglik
        iterations, information = r_result.iterations, r_result.information
        derivatives = function(space.to_point(theta), 2)
        shortfall = result.derivatives.value - derivatives.value

    if information is None:
        information = _compute_reported_information(problem, space, theta, derivatives.information)
    if singularity:
        inverse_factor = _factorize_generalized_inverse(information, singularity)
    elif information is not result.derivatives.information:
        inverse_factor = factorize_inverse(information)
    coefficient_count = len(space.free)
    covariance_factor = np.zeros((coefficient_count, len(inverse_factor)))
    covariance_factor[space.free] = space.to_free @ inverse_factor
    if separation:
        undetermined = find_undetermined_scales(problem, covariance_factor)
        separation = replace(separation, infinite=separation.infinite | undetermined)
    return SingleSolution(
        coefficients=space.to_coefficients(space.to_point(theta)),
        loglik=float(loglik),
        rank=len(inverse_factor),
        converged=result.converged and not singularity,
        finite_covariance_factor=covariance_factor,
        unidentified=singularity.unidentified if singularity else np.zeros(coefficient_count, bool),
        infinite=separation.infinite if separation else np.zeros(coefficient_count, bool),
        iterations=iterations,
        problem=problem,
        space=space,
        theta=theta,
        derivatives=derivatives,
        separation=separation,
        loglik_deficit=shortfall,
        r_result=r_result,
        singularity=singularity,
    )


def _find_maximum(
    problem: Problem, space: Subspace
) -> tuple[Problem, OptimizeResult, Array, Separation | None, Singularity | None]:
    """Return the problem as solved, the result, its inverse information factor and diagnoses."""
    objective, separation = problem.objective, None
    # The linear program runs at most once, and never under a penalty, which prevents divergence.
    needs_separation_test = not problem.penalty

    def detect_separation(point: Array, information: Array | None) -> bool:
        nonlocal separation, needs_separation_test
        if needs_separation_test:
            separation = find_separation(objective, space, point, information)
            needs_separation_test = False
        return separation is not None

    result = maximize_from_starts(problem, space, problem.build_criteria(space, detect_separation))
    if needs_outlier_handling(problem, result):
        problem, result = maximize_with_outliers(problem, space, detect_separation, result)
        objective = problem.objective
    information = result.derivatives.information
    inverse_factor = factorize_inverse(information)
    # Diverging estimates have almost no information, so regular fits skip the linear program.
    variances: Array = (inverse_factor**2).sum(axis=1) * objective.weights.min()
    variances *= problem.value_scale / problem.parameter_scale**2
    is_irregular = not result.converged or bool(np.any(variances > MAX_REGULAR_VARIANCE))
    if is_irregular and detect_separation(result.theta, information if result.converged else None):
        return problem, result, inverse_factor, separation, None
    if problem.penalty:
        return problem, result, inverse_factor, None, None
    singularity = _find_singularity(problem, space, result, inverse_factor, is_irregular)
    return problem, result, inverse_factor, None, singularity


def _find_singularity(
    problem: Problem,
    space: Subspace,
    result: OptimizeResult,
    inverse_factor: Array,
    is_irregular: bool,
) -> Singularity | None:
    objective, information = problem.objective, result.derivatives.information
    if is_probit_overparameterized(objective, len(inverse_factor)):
        return Singularity(space.free, np.empty((len(inverse_factor), 0)))
    if (null_space := find_unidentified_variances(objective, space, result.theta)).size:
        return describe_singularity(
            space, null_space, compute_information_scales(objective, information)
        )
    if result.converged:
        # A concave objective has linear predictors, so the design's rank determines identification.
        if problem.is_concave:
            return None
        # A large variance is uninformative if an outlier determines the parameter's scale.
        if not (
            (is_irregular and not objective.has_outliers)
            or compute_max_inflation(information, inverse_factor) > MAX_REGULAR_INFLATION
        ):
            return None
    if singularity := find_unbounded_scale(problem, space, result.theta):
        return singularity
    if not (null_space := find_null_directions(objective, space, result.theta, information)).size:
        return None
    return describe_singularity(
        space, null_space, compute_information_scales(objective, information)
    )


def _compute_reported_information(
    problem: Problem, space: Subspace, theta: Array, observed: Array
) -> Array:
    """Both `observed` and the result are in the subspace."""
    reported = problem.objective.compute_reported_information(theta, observed)
    return reported if reported is observed else space.project_information(reported)


def _factorize_generalized_inverse(information: Array, singularity: Singularity) -> Array:
    """Invert on the identified directions, and pad the factor to a square with zero columns."""
    axes = singularity.complement
    information = information if singularity.information is None else singularity.information
    factor: Array = axes @ factorize_inverse(axes.T @ information @ axes)
    return np.pad(factor, ((0, 0), (0, len(factor) - factor.shape[1])))
