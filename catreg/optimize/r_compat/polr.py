"""The optimizer of R's `polr`: BFGS from a binary fit, with a finite-difference Hessian."""

from dataclasses import replace

import numpy as np
import scipy

from catreg.arrays import Array
from catreg.data.numeric.blocks import EquationBlock, Response
from catreg.data.numeric.dataset import Dataset
from catreg.differentiation import compute_central_differences
from catreg.families.binomial import Binomial
from catreg.families.cumulative import Cumulative, CumulativeBlock
from catreg.families.links import LINKS
from catreg.objectives.block_sum import BlockSum
from catreg.optimize.newton import QuasiNewtonSolver
from catreg.optimize.problem import Problem, ROptimizerResult, Subspace
from catreg.optimize.r_compat.bfgs import minimize_bfgs
from catreg.optimize.r_compat.control import ROptimizerControl
from catreg.optimize.r_compat.glm import run_glm_optimizer

CLIP_BOUND = 100.0
HESSIAN_STEP = 1e-3


def run_polr_optimizer(
    control: ROptimizerControl, problem: Problem, space: Subspace
) -> ROptimizerResult:
    """R's parameters `x` are the slopes, the first threshold and the logs of the spacings."""
    assert isinstance(problem.objective, BlockSum)
    dataset, family = problem.objective.dataset, problem.objective.family
    assert isinstance(family, Cumulative)
    objective = BlockSum(dataset, replace(family, clip_bound=CLIP_BOUND))
    transform = problem.coefficient_transform[:, space.free]
    slope_count = transform.shape[1] - len(family.thresholds.structure)

    def convert_to_theta(x: Array) -> Array:
        thresholds = np.cumsum([x[slope_count], *np.exp(x[slope_count + 1 :])])
        return np.asarray(transform @ np.concatenate([x[:slope_count], thresholds]))

    def compute_jacobian(x: Array) -> Array:
        jacobian, derivatives = np.eye(len(x)), [1, *np.exp(x[slope_count + 1 :])]
        jacobian[slope_count:, slope_count:] = np.tril(np.ones(len(derivatives)) * derivatives)
        return jacobian

    def compute_loss(x: Array) -> float:
        return -objective.evaluate(convert_to_theta(x), 0).value

    def compute_gradient(x: Array) -> Array:
        gradient = objective.evaluate(convert_to_theta(x), 1).gradient
        return np.asarray(-gradient @ transform @ compute_jacobian(x))

    if problem.user_start is None:
        start = _compute_start(dataset.collect_cases(), family.link.name, problem, space)
    else:
        start = problem.user_start[space.free]
    start = np.concatenate([start[: slope_count + 1], np.log(np.diff(start[slope_count:]))])
    x, loss, iterations, converged = minimize_bfgs(compute_loss, compute_gradient, start, control)
    with np.errstate(all="ignore"):
        steps = HESSIAN_STEP * np.eye(len(x))
        hessian = compute_central_differences(compute_gradient, x, steps) / HESSIAN_STEP
        to_x: Array = np.linalg.pinv(compute_jacobian(x)) @ space.to_free
        information: Array = to_x.T @ (hessian + hessian.T) / 2 @ to_x
    is_valid = np.isfinite(information).all() and QuasiNewtonSolver(information).is_definite
    return ROptimizerResult(
        convert_to_theta(x), -loss, iterations, converged, information if is_valid else None
    )


def _compute_start(
    cases: CumulativeBlock, link_name: str, problem: Problem, space: Subspace
) -> Array:
    """Return the free coefficients from a binary fit at the middle threshold."""
    threshold_count = len(cases.structure)
    middle, slope_count = (threshold_count + 1) // 2, len(space.free) - threshold_count
    block = EquationBlock(
        response=Response((cases.response.values >= middle).astype(float), cases.response.weights),
        X=np.vstack([np.ones(cases.case_count), cases.location]),
        offset=None if cases.offset is None else cases.offset[None],
    )
    family = Binomial(LINKS[link_name if link_name in ("logit", "cauchit") else "probit"])
    columns = problem.coefficient_transform[threshold_count - 1 :, :slope_count]
    columns = columns[:, space.free[:slope_count]]
    transform = np.hstack([np.eye(len(columns), 1), np.vstack([-columns[:1], columns[1:]])])
    aliased, start = np.zeros(transform.shape[1], bool), np.zeros(len(transform))
    binary_problem = Problem(BlockSum(Dataset((block,)), family), transform, aliased, start)
    binary_space = binary_problem.build_subspace()
    theta = run_glm_optimizer(ROptimizerControl(25, 1e-8), binary_problem, binary_space).theta
    intercept, *slopes = binary_space.to_coefficients(binary_space.to_point(theta))
    quantiles = scipy.special.logit(np.arange(1, threshold_count + 1) / (threshold_count + 1))
    quantiles /= 1 if link_name == "logit" else 1.7
    return np.concatenate([slopes, quantiles - quantiles[middle - 1] - intercept])
