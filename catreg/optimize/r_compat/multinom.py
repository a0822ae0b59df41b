"""The optimizer of `nnet::multinom`: BFGS from zero, in the reported coefficients."""

import numpy as np

from catreg.optimize.problem import Problem, ROptimizerResult, Subspace
from catreg.optimize.r_compat.bfgs import minimize_bfgs
from catreg.optimize.r_compat.control import ROptimizerControl


def run_multinom_optimizer(
    control: ROptimizerControl, problem: Problem, space: Subspace
) -> ROptimizerResult:
    objective, transform = problem.objective, problem.coefficient_transform[:, space.free]
    start = np.zeros(len(space.free)) if problem.user_start is None else problem.user_start
    coefficients, value, iterations, converged = minimize_bfgs(
        lambda x: -objective.evaluate(transform @ x, 0).value,
        lambda x: -objective.evaluate(transform @ x, 1).gradient @ transform,
        start[space.free],
        control,
    )
    return ROptimizerResult(transform @ coefficients, -value, iterations, converged)
