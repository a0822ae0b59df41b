"""The BFGS minimizer that R's `multinom` and `polr` use."""

from collections.abc import Callable

import numpy as np

from catreg.arrays import Array
from catreg.optimize.r_compat.control import ROptimizerControl

ARMIJO_CONSTANT = 1e-4
BACKTRACKING_FACTOR = 0.2


@np.errstate(all="ignore")
def minimize_bfgs(
    compute_value: Callable[[Array], float],
    compute_gradient: Callable[[Array], Array],
    x: Array,
    control: ROptimizerControl,
) -> tuple[Array, float, int, bool]:
    """Minimize by Nash's (1990) algorithm 21. Return x, its value, iterations and convergence."""
    value, gradient = compute_value(x), compute_gradient(x)
    inverse_hessian, update_count, iteration = np.eye(len(x)), 0, 1
    if control.trace:
        print(f"initial  value {value:f} ")
    while True:
        if control.trace and iteration % 10 == 0:
            print(f"iter{iteration:4d} value {value:f}")
        step = -inverse_hessian @ gradient
        has_progressed = is_updated = False
        if step @ gradient < 0:
            step, trial_value = _run_backtracking(compute_value, x, step, value, gradient)
            x = x + step
            if trial_value is not None:
                tolerance = control.reltol * (abs(value) + control.reltol)
                has_progressed = (
                    trial_value > control.abstol and abs(trial_value - value) > tolerance
                )
                value = trial_value
        if has_progressed:
            previous_gradient, gradient = gradient, compute_gradient(x)
            gradient_change, iteration = gradient - previous_gradient, iteration + 1
            if is_updated := step @ gradient_change > 0:
                inverse_hessian += _compute_bfgs_update(inverse_hessian, step, gradient_change)
        if iteration >= control.maxit or not (has_progressed or update_count):
            break
        update_count += 1
        if not is_updated or update_count > 2 * len(x):
            inverse_hessian, update_count = np.eye(len(x)), 0
    converged = iteration < control.maxit
    if control.trace:
        print(f"final  value {value:f} ")
        print("converged" if converged else f"stopped after {iteration} iterations")
    return x, value, iteration, converged


def _run_backtracking(
    compute_value: Callable[[Array], float], x: Array, step: Array, value: float, gradient: Array
) -> tuple[Array, float | None]:
    """Shorten `step` until the Armijo condition holds; the value is None if `step` underflows."""
    # Adding 10 makes the test absolute for elements of `x` near zero.
    while np.any(10 + x != 10 + (x + step)):
        trial_value = compute_value(x + step)
        if trial_value <= value + ARMIJO_CONSTANT * (step @ gradient) and np.isfinite(trial_value):
            return step, trial_value
        step = BACKTRACKING_FACTOR * step
    return step, None


def _compute_bfgs_update(inverse_hessian: Array, step: Array, gradient_change: Array) -> Array:
    curvature = step @ gradient_change
    product: Array = inverse_hessian @ gradient_change
    cross_term: Array = np.outer(product, step)
    step_term: Array = (1 + gradient_change @ product / curvature) * np.outer(step, step)
    return np.asarray((step_term - cross_term - cross_term.T) / curvature)
