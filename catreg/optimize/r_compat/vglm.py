"""VGAM's Fisher scoring, reproduced for its iteration count and its standard errors."""

from dataclasses import replace

import numpy as np
import scipy

from catreg.arrays import Array
from catreg.data.numeric.blocks import EquationBlock, Response
from catreg.data.numeric.dataset import Dataset
from catreg.differentiation import compute_central_differences
from catreg.families.base import Derivatives
from catreg.families.vector import VectorDistribution
from catreg.objectives.block_sum import BlockSum
from catreg.optimize.newton import MAX_HALVINGS, QuasiNewtonSolver
from catreg.optimize.problem import Problem, ROptimizerResult, Subspace
from catreg.optimize.r_compat.control import ROptimizerControl

DIFFERENCE_STEP = 1e-5


@np.errstate(all="ignore")
def run_vglm_optimizer(
    distribution: VectorDistribution,
    initial_probabilities: Array,
    control: ROptimizerControl,
    problem: Problem,
    space: Subspace,
) -> ROptimizerResult:
    """As in VGAM, the reported information is that of the penultimate iterate."""
    objective = problem.objective
    assert isinstance(objective, BlockSum)
    block: EquationBlock = objective.dataset.collect_cases()
    function = space.restrict_function(objective.evaluate)

    def compute_loglik(probabilities: Array) -> float:
        terms: Array = scipy.special.xlogy(block.response.values, probabilities)
        return float(block.response.weights @ terms.sum(axis=0))

    def compute_eta(point: Array) -> Array:
        return block.compute_linear_predictors(space.to_theta(point))

    def compute_deviance(point: Array) -> float:
        is_valid = objective.family.compute_mean(compute_eta(point)).min() >= 0
        return float(2 * (saturated_loglik - function(point, 0).value)) if is_valid else np.nan

    saturated_loglik = compute_loglik(block.response.values)
    if problem.user_start is None:
        point = space.to_point(problem.start)
        eta = distribution.invert_base_mean(initial_probabilities)
        previous_deviance = 2 * (saturated_loglik - compute_loglik(initial_probabilities))
    else:
        point = space.to_point(problem.coefficient_transform @ problem.user_start)
        eta, previous_deviance = compute_eta(point), compute_deviance(point)
    if not len(point):
        return ROptimizerResult(space.origin, function(point, 0).value, 0, True)
    for iteration in range(1, max(control.maxit, 1) + 1):
        gradient, information = _build_normal_equations(objective, block, eta, compute_eta(point))
        information = space.project_information(information)
        step = QuasiNewtonSolver(information).solve_step(space.to_point(space.origin + gradient))
        max_deviance = previous_deviance * (1 + 1e-12) if iteration > 1 else np.inf
        for _ in range(MAX_HALVINGS):
            if (deviance := compute_deviance(point + step)) <= max_deviance:
                point = point + step
                break
            step = step / 2
        change = np.sqrt(block.case_count) * abs(previous_deviance - deviance)
        change /= abs(previous_deviance) + control.reltol
        eta, previous_deviance = compute_eta(point), deviance
        if not change > control.reltol:
            break
    converged = bool(change <= control.reltol)
    return ROptimizerResult(
        space.to_theta(point), function(point, 0).value, iteration, converged, information
    )


def compute_initial_probabilities(
    distribution: VectorDistribution, response: Response, trial_counts: Array | None
) -> Array:
    """Return VGAM's start values; `trial_counts` is None unless the response is counts."""
    proportions, weights = response.values, response.weights
    if trial_counts is None and distribution.is_cumulative:
        marginal_proportions: Array = proportions @ weights / weights.sum()
        return np.broadcast_to(marginal_proportions[:, None], proportions.shape)
    divisors = 1 if trial_counts is None else np.maximum(trial_counts, 1)
    return np.asarray(proportions + (1 / len(proportions) - proportions) / divisors)


def _build_normal_equations(
    objective: BlockSum[EquationBlock], block: EquationBlock, eta: Array, current_eta: Array
) -> tuple[Array, Array]:
    """Return both sides of the weighted regression at `eta`, for a step from `current_eta`.

    The observed information at the fitted proportions is the expected information. The score is
    linear in the proportions, so differencing it multiplies that information by a change in `eta`.
    """
    compute_mean = objective.family.compute_mean

    def evaluate_at_eta(proportions: Array, order: int) -> Derivatives:
        response = Response(proportions, block.response.weights)
        dataset = Dataset((replace(block, response=response, offset=eta),))
        return replace(objective, dataset=dataset).evaluate(
            np.zeros(len(eta) * len(block.X)), order
        )

    gradient = evaluate_at_eta(block.response.values, 1).gradient
    if (step := DIFFERENCE_STEP * (eta - current_eta)).any():
        (difference,) = compute_central_differences(
            lambda x: evaluate_at_eta(compute_mean(x), 1).gradient, eta, step[None]
        )
        gradient += difference / DIFFERENCE_STEP
    return gradient, evaluate_at_eta(compute_mean(eta), 2).information
