"""Newton's method with step halving. On large data most iterations reuse an earlier Hessian."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy

from catreg.arrays import Array
from catreg.families.base import Derivatives
from catreg.progress import track_progress

type ObjectiveFunction = Callable[[Array, int], Derivatives]
"""Maps a point and a derivative order to the derivatives up to that order."""

MAX_ITERATIONS = 200
MAX_HALVINGS = 40


@dataclass(frozen=True)
class ConvergenceCriteria:
    max_newton_decrement: float
    """The tolerance for the Newton decrement, which is twice the predicted increase."""
    divergence_decrement: float = 0.0
    """A long step with a smaller decrement suggests divergence, as under separation."""
    detect_divergence: Callable[[Array, Array], bool] = lambda theta, information: False
    """Confirms or rejects a suspected divergence."""
    max_iterations: int = MAX_ITERATIONS
    max_step: float = 1e-5
    """The tolerance for the maximum norm of the last step."""
    needs_information: bool = True
    """Whether the result must include the exact information matrix."""
    is_step_negligible: Callable[[Array, Array], bool] = lambda theta, step: True
    """An additional condition on the last step."""
    max_halvings: int = MAX_HALVINGS
    can_overshoot: bool = False
    """Whether the information understates the curvature, so that full steps may oscillate."""
    parameter_scale: float = 1.0
    """The unit in which the norm of a step is measured."""


@dataclass(frozen=True, eq=False)
class OptimizeResult:
    theta: Array
    derivatives: Derivatives
    iterations: int
    converged: bool
    diverged: bool = False
    """Whether the value converged to its supremum while `theta` diverged."""


class QuasiNewtonSolver:
    """Solves for steps with a factorized information matrix and L-BFGS updates of it."""

    def __init__(self, information: Array) -> None:
        self.factor, error_code = scipy.linalg.lapack.dpotrf(information)
        self.is_definite = not error_code
        self.secant_pairs: list[tuple[Array, Array]] = []
        if error_code:
            # Reflecting the negative eigenvalues makes every step an ascent direction.
            scales = compute_equilibration_scales(information)
            eigenvalues, eigenvectors = np.linalg.eigh(information * scales * scales[:, None])
            magnitudes: Array = np.abs(eigenvalues)
            magnitudes = np.maximum(magnitudes, max(1e-10 * magnitudes.max(), 1e-300))
            reflected: Array = (eigenvectors * magnitudes) @ eigenvectors.T
            self.factor = scipy.linalg.lapack.dpotrf(reflected)[0] / scales

    def add_secant_pair(self, step: Array, gradient_decrease: Array) -> None:
        """Store the pair if it satisfies the curvature condition."""
        if step @ gradient_decrease > 0:
            self.secant_pairs.append((step, gradient_decrease))

    def solve_step(self, gradient: Array) -> Array:
        """Run the two-loop recursion (Nocedal and Wright, 2006, algorithm 7.4)."""
        alphas = []
        for s, y in reversed(self.secant_pairs):
            alphas.append(s @ gradient / (s @ y))
            gradient = gradient - alphas[-1] * y
        step = scipy.linalg.lapack.dpotrs(self.factor, gradient)[0]
        for (s, y), alpha in zip(self.secant_pairs, reversed(alphas), strict=True):
            step = step + (alpha - y @ step / (s @ y)) * s
        return np.asarray(step)


def compute_equilibration_scales(information: Array) -> Array:
    """Return factors, 1 for most parameters, that keep outliers from dominating the eigenvalues."""
    diagonal: Array = np.abs(np.diag(information))
    positive: Array = np.sort(diagonal[diagonal > 1e-8])
    quartile = positive[len(positive) // 4] if len(positive) else np.inf
    ratios: Array = np.ones(len(diagonal))
    np.divide(quartile, diagonal, out=ratios, where=diagonal > 1e7 * quartile)
    return np.sqrt(ratios)


def factorize_inverse(information: Array) -> Array:
    """Return F with F F' the inverse of `information`; all NaN if `information` is not finite."""
    if not information.size or not np.isfinite(information).all():
        return np.full(information.shape, np.nan)
    return np.asarray(scipy.linalg.lapack.dtrtri(QuasiNewtonSolver(information).factor)[0])


def has_finite_derivatives(derivatives: Derivatives) -> bool:
    """Return whether the value and all computed derivatives are finite."""
    total = derivatives.value + derivatives.gradient.sum() + derivatives.information.sum()
    return bool(np.isfinite(total))


@np.errstate(all="ignore")
def maximize_newton(
    function: ObjectiveFunction,
    start: Array,
    criteria: ConvergenceCriteria,
    initial_information: Array | None = None,
) -> OptimizeResult:
    """With an approximate `initial_information`, evaluate the exact one only when necessary."""
    with track_progress("Fitting") as advance_progress:
        return _run_newton_iterations(
            function, start, criteria, initial_information, advance_progress
        )


def _run_newton_iterations(
    function: ObjectiveFunction,
    theta: Array,
    criteria: ConvergenceCriteria,
    initial_information: Array | None,
    advance_progress: Callable[[], None],
) -> OptimizeResult:
    current = function(theta, 2 if initial_information is None else 1)
    if not len(theta) or not has_finite_derivatives(current):
        return OptimizeResult(theta, current, 0, converged=not len(theta))
    solver = QuasiNewtonSolver(
        current.information if initial_information is None else initial_information
    )
    tolerance, previous_decrement = criteria.max_newton_decrement, np.inf
    for iteration in range(criteria.max_iterations + 1):
        has_hessian = current.information.size > 0
        if has_hessian and iteration:
            solver = QuasiNewtonSolver(current.information)
        step = solver.solve_step(current.gradient)
        decrement = float(step @ current.gradient)
        step_norm = np.abs(step).max() / criteria.parameter_scale
        is_converged = (
            decrement <= tolerance
            and step_norm <= criteria.max_step
            and criteria.is_step_negligible(theta, step)
        )
        if is_converged and (has_hessian or not criteria.needs_information):
            final = Derivatives(
                current.value + decrement / 2, current.gradient, current.information
            )
            return OptimizeResult(theta + step, final, iteration, solver.is_definite)
        may_diverge = decrement < criteria.divergence_decrement and step_norm > 1e-3
        if may_diverge and has_hessian and criteria.detect_divergence(theta, current.information):
            return OptimizeResult(theta, current, iteration, converged=False, diverged=True)
        if iteration == criteria.max_iterations:
            break

        convergence_rate = decrement / previous_decrement
        # The cost of a Hessian relative to a gradient grows with the number of parameters.
        max_hessian_reuse_count = 0 if has_hessian and len(theta) < 50 else 3 + len(theta) // 10
        is_hessian_stale = (
            convergence_rate > 0.25 and len(solver.secant_pairs) >= max_hessian_reuse_count
        )
        needs_final_hessian = criteria.needs_information and (
            is_converged or 0 < decrement * convergence_rate < tolerance
        )
        needs_hessian = is_hessian_stale or may_diverge or needs_final_hessian
        order = 2 if initial_information is None or needs_hessian else 1

        step *= min(1, max(10, 2 * np.abs(theta).max() / criteria.parameter_scale) / step_norm)
        accepted = _run_line_search(function, theta, step, current, order, criteria.max_halvings)
        if accepted is None:
            if has_hessian:
                break
            accepted = 0 * step, function(theta, 2)
        if criteria.can_overshoot:
            accepted = _correct_overshoot(function, theta, *accepted, current, order) or accepted
        step, trial = accepted
        solver.add_secant_pair(step, current.gradient - trial.gradient)
        theta, current, previous_decrement = theta + step, trial, decrement
        advance_progress()
    final = current if current.information.size else function(theta, 2)
    return OptimizeResult(theta, final, iteration, converged=False)


def _run_line_search(
    function: ObjectiveFunction,
    theta: Array,
    step: Array,
    current: Derivatives,
    order: int,
    max_halvings: int,
) -> tuple[Array, Derivatives] | None:
    """Halve `step` until the value does not decrease. Return None after `max_halvings`."""
    # Near the optimum, the true increase is below the rounding error of `current.value`.
    min_value = current.value - 1e-13 * (abs(current.value) + 1)
    for halving_count in range(max_halvings):
        trial = function(theta + step, 0 if halving_count else order)
        if halving_count and trial.value >= min_value:
            trial = function(theta + step, order)
        if trial.value >= min_value and has_finite_derivatives(trial):
            return step, trial
        step = step / 2
    return None


def _correct_overshoot(
    function: ObjectiveFunction,
    theta: Array,
    step: Array,
    trial: Derivatives,
    current: Derivatives,
    order: int,
) -> tuple[Array, Derivatives] | None:
    """If the directional derivative reversed along `step`, try the secant estimate of its zero."""
    initial_slope, final_slope = step @ current.gradient, step @ trial.gradient
    if not final_slope < -0.5 * initial_slope < 0:
        return None
    secant_step = step * initial_slope / (initial_slope - final_slope)
    return _run_line_search(function, theta, secant_step, current, order, max_halvings=1)
