"""The optimizer of R's `glm`: iteratively reweighted least squares."""

from dataclasses import replace

import numpy as np

from catreg.arrays import Array
from catreg.data.numeric.blocks import EquationBlock
from catreg.families.barrier import BarrierFamily
from catreg.families.base import Derivatives
from catreg.families.binomial import Binomial
from catreg.families.exponential import ExponentialDispersion
from catreg.objectives.block_sum import BlockSum
from catreg.optimize.newton import QuasiNewtonSolver, has_finite_derivatives
from catreg.optimize.problem import Problem, ROptimizerResult, Subspace
from catreg.optimize.r_compat.control import ROptimizerControl
from catreg.optimize.refit import refit_from_starts


@np.errstate(all="ignore")
def run_glm_optimizer(
    control: ROptimizerControl, problem: Problem, space: Subspace, trials: Array | None = None
) -> ROptimizerResult:
    """Run undamped Fisher scoring. As in R, the information is that of the penultimate iterate.

    `trials` holds the row totals of a `cbind` response; by default, the weights count the trials.
    Where R stops with an error for lack of valid start values, return the exact maximum.
    """
    objective = problem.objective
    assert isinstance(objective, BlockSum)
    family = (
        objective.family.base if isinstance(objective.family, BarrierFamily) else objective.family
    )
    assert isinstance(family, Binomial | ExponentialDispersion)
    family = replace(family, uses_expected_information=True)
    evaluate = space.restrict_function(replace(objective, family=family).evaluate)
    if not space.free.any():
        return ROptimizerResult(space.origin, evaluate(np.empty(0), 0).value, 0, True)
    block = objective.dataset.collect_cases()
    saturated_value = family.compute_saturated_value(block.response.values, block.response.weights)
    if problem.user_start is None:
        point = np.zeros(len(space.to_free))
        current = _evaluate_default_start(family, block, space, trials)
    else:
        point = space.to_point(problem.coefficient_transform @ problem.user_start)
        current = evaluate(point, 2)
    for iteration in range(1, control.maxit + 1):
        if not has_finite_derivatives(current) and isinstance(family, ExponentialDispersion):
            return _find_exact_maximum(problem, space)
        trial_point = point + QuasiNewtonSolver(current.information).solve_step(current.gradient)
        trial = evaluate(trial_point, 2)
        if isinstance(family, ExponentialDispersion):
            # R halves a step that leaves the range of the mean, if it has a previous point.
            has_previous_point = iteration > 1 or problem.user_start is not None
            for _ in range(control.maxit * has_previous_point):
                if has_finite_derivatives(trial):
                    break
                trial_point = (point + trial_point) / 2
                trial = evaluate(trial_point, 2)
            if not has_finite_derivatives(trial):
                return _find_exact_maximum(problem, space)
        if not np.isfinite(trial.value + trial.information.sum()):
            value = evaluate(point, 0).value
            return ROptimizerResult(space.to_theta(point), value, iteration, False)
        previous, previous_point = current, point
        current, point = trial, trial_point
        deviance = 2 * abs(saturated_value - current.value)
        relative_change = 2 * abs(current.value - previous.value) / (deviance + 0.1)
        if converged := bool(relative_change < control.reltol):
            break
    previous_theta = space.to_theta(previous_point) if iteration > 1 else None
    theta = space.to_theta(point)
    return ROptimizerResult(
        theta, current.value, iteration, converged, previous.information, previous_theta
    )


def _find_exact_maximum(problem: Problem, space: Subspace) -> ROptimizerResult:
    result = refit_from_starts(problem, space, [space.to_point(problem.start)], None)
    theta, value = space.to_theta(result.theta), result.derivatives.value
    return ROptimizerResult(theta, value, result.iterations, result.converged)


def _evaluate_default_start(
    family: Binomial | ExponentialDispersion,
    block: EquationBlock,
    space: Subspace,
    trials: Array | None,
) -> Derivatives:
    """Return the normal equations of R's first step, whose linear predictor comes from `y`."""
    y = block.response.values
    if isinstance(family, Binomial) or family.mean_sums_to_one:
        trials = block.response.weights if trials is None else trials
        mean = (trials * y + 0.5) / (trials + 1)
    else:
        mean = family.variance.compute_initial_mean(y)
    eta = family.mean_link.compute_predictor(mean)[None]
    loglik, score, information = family.evaluate_cases(eta, block.response, 2)
    displacement = eta - block.compute_linear_predictors(space.origin)
    gradient = block.compute_gradient(score + information.values * displacement)
    return Derivatives(
        float(loglik.sum()),
        gradient if space.axes is None else gradient @ space.axes,
        space.project_information(block.compute_information(information, 1)),
    )
