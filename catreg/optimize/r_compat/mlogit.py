"""The optimizer of R's `mlogit`: a line search along Newton, BHHH or BFGS steps."""

import numpy as np

from catreg.arrays import Array
from catreg.families.base import Derivatives
from catreg.optimize.newton import MAX_HALVINGS, QuasiNewtonSolver, has_finite_derivatives
from catreg.optimize.problem import Problem, ROptimizerResult, Subspace
from catreg.optimize.r_compat.control import ROptimizerControl
from catreg.progress import track_progress


@np.errstate(all="ignore")
def run_mlogit_optimizer(
    control: ROptimizerControl,
    problem: Problem,
    space: Subspace,
    method: str = "nr",
    requires_curvature: bool = False,
) -> ROptimizerResult:
    """Halve each step until the value increases; reject a last one that gains under `reltol`.

    The information is exact for "nr". For "bhhh" it is the outer product of the scores, which
    "bfgs" starts from and which both report. Unless `requires_curvature`, "bfgs" also uses secant
    pairs that violate the curvature condition, as R does; it then stops at a descent direction.
    """
    order = 2 if method == "nr" else 1
    evaluate = space.restrict_function(problem.objective.evaluate)

    def compute_information(point: Array, derivatives: Derivatives) -> Array:
        if method == "nr":
            return derivatives.information
        theta = space.to_theta(point)
        scores = (block.compute_scores(theta) for block in problem.objective.blocks)
        return space.project_information(np.asarray(sum(x @ x.T for x in scores)))

    start = problem.start
    if problem.user_start is not None:
        start = problem.coefficient_transform @ problem.user_start
    trial_point = point = space.to_point(start)
    current, iteration, converged = evaluate(point, order), 0, not len(point)
    with track_progress("Fitting") as advance:
        while not converged and iteration < control.maxit and has_finite_derivatives(current):
            if method != "bfgs" or not iteration:
                solver = QuasiNewtonSolver(compute_information(point, current))
            step, iteration = solver.solve_step(current.gradient), iteration + 1
            converged = bool(step @ current.gradient < control.abstol)
            for _ in range(MAX_HALVINGS):
                trial = evaluate(point + step, order)
                if trial.value > current.value - control.reltol and has_finite_derivatives(trial):
                    break
                step = step / 2
            else:
                break
            gradient_decrease = current.gradient - trial.gradient
            if step @ gradient_decrease > 0 or not requires_curvature:
                solver.secant_pairs.append((step, gradient_decrease))
            trial_point, increase, current = point + step, trial.value - current.value, trial
            if increase >= control.reltol:
                point = trial_point
            else:
                converged = True
            advance()
    return ROptimizerResult(
        space.to_theta(point),
        current.value,
        iteration,
        converged,
        compute_information(trial_point, current),
        rejected_theta=space.to_theta(trial_point),
    )
