"""An optimization problem, and the affine subspaces in which it is solved."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from catreg.arrays import Array, Mask
from catreg.families.base import Derivatives
from catreg.objectives.base import Objective
from catreg.optimize.conditioning import find_independent_columns
from catreg.optimize.newton import MAX_ITERATIONS, ConvergenceCriteria, ObjectiveFunction
from catreg.optimize.outliers import is_step_negligible

MAX_HALVINGS_WITH_OUTLIERS = 120


@dataclass(frozen=True, eq=False)
class ROptimizerResult:
    """The final state of one of R's optimizers, in the conditioned coordinates."""

    theta: Array
    loglik: float
    iterations: int
    converged: bool
    information: Array | None = None
    """In the subspace; None if R reports the exact information."""
    previous_theta: Array | None = None
    """The penultimate iterate, if R reports quantities that were computed there."""
    rejected_theta: Array | None = None
    """The last trial point, if R reports quantities from it without accepting it."""


type ROptimizer = Callable[[Problem, Subspace], ROptimizerResult]


@dataclass(frozen=True, eq=False)
class Problem:
    """An objective in conditioned coordinates: `theta = coefficient_transform @ coefficients`."""

    objective: Objective
    coefficient_transform: Array
    aliased: Mask
    start: Array
    """A theta at which the objective is finite."""
    user_start: Array | None = None
    """The user's initial coefficients."""
    r_optimizer: ROptimizer | None = None
    """Set under `optimizer="R"`."""
    max_iterations: int = MAX_ITERATIONS
    penalty: Callable[[Any, Array, int], Derivatives] | None = None
    """A function of the objective, theta and the order, which is added to the log-likelihood."""
    penalty_origin: float = 0.0
    """The penalty at the estimates. It is subtracted because it depends on the columns' units."""
    uses_multistart: bool = True
    """Whether to search for other local maxima of an objective that is not concave."""
    initial_information: Array | None = None
    """An approximation, for objectives whose exact information is expensive to evaluate."""
    warm_start_optimizer: ROptimizer | None = None
    """Supplies the start point of Newton's method for a multimodal likelihood."""
    null_values: Array | None = None
    """The coefficient values that remove each effect from the model, if not all zero."""
    has_outliers: bool = False
    """Set by `maximize_with_outliers`, so that refits also use the stricter criteria."""
    value_scale: float = 1.0
    parameter_scale: float = 1.0
    """The magnitudes of one case's objective and of theta, if they have the response's units."""

    @property
    def is_concave(self) -> bool:
        """Parameters with a nonzero null value, such as a nest's elasticity, enter nonlinearly."""
        return self.objective.is_concave and self.null_values is None

    def build_subspace(
        self, keep: Mask | None = None, fixed_values: Array | None = None
    ) -> Subspace:
        """Let the coefficients in `keep` vary, and fix the others at `fixed_values` or zero."""
        transform = self.coefficient_transform
        keep = np.ones(len(self.aliased), bool) if keep is None else keep
        free = keep & ~self.aliased
        if (keep & self.aliased).any() and not keep.all():
            # Dropping a column can make a column that it aliased estimable.
            order = np.concatenate([np.flatnonzero(free), np.flatnonzero(keep & self.aliased)])
            columns = transform[:, order]
            relative_tolerances: Array = np.where(self.aliased[order], 1e-8, 0.0)
            tolerances: Array = relative_tolerances * np.linalg.norm(columns, axis=0)
            free[order] = find_independent_columns(columns, tolerances)
        fixed = np.zeros(len(keep)) if fixed_values is None else np.where(keep, 0.0, fixed_values)
        columns = transform[:, free]
        is_full_space = columns.shape[0] == columns.shape[1] and not fixed.any()
        axes, factor = (None, columns) if is_full_space else np.linalg.qr(columns)
        return Subspace(free, keep & ~free, fixed, transform @ fixed, axes, np.linalg.inv(factor))

    def build_function(self, space: Subspace) -> ObjectiveFunction:
        """Return the function to maximize on `space`: the objective plus any penalty."""
        objective, penalty = self.objective, self.penalty
        if penalty is None:
            return space.restrict_function(objective.evaluate)

        def evaluate_penalized(theta: Array, order: int) -> Derivatives:
            total = objective.evaluate(theta, order) + penalty(objective, theta, order)
            return replace(total, value=total.value - self.penalty_origin)

        return space.restrict_function(evaluate_penalized)

    def build_criteria(
        self, space: Subspace, detect_divergence: Callable[[Array, Array], bool] | None = None
    ) -> ConvergenceCriteria:
        """Without `detect_divergence`, every suspected divergence terminates the iterations."""
        weights = self.objective.weights
        criteria = ConvergenceCriteria(
            max_newton_decrement=1e-16 * weights.sum() * self.value_scale,
            divergence_decrement=1e-9 * weights.min() * self.value_scale,
            parameter_scale=self.parameter_scale,
            detect_divergence=detect_divergence or (lambda theta, information: True),
            max_iterations=self.max_iterations,
            can_overshoot=self.penalty is not None,
        )
        if not self.has_outliers:
            return criteria
        return replace(
            criteria,
            max_halvings=MAX_HALVINGS_WITH_OUTLIERS,
            is_step_negligible=lambda point, step: is_step_negligible(
                self.objective, space.to_theta(point), space.to_theta(point + step)
            ),
        )


@dataclass(frozen=True, eq=False)
class Subspace:
    """The set `theta = origin + axes @ point`. If `axes` is None, `theta = point`."""

    free: Mask
    aliased: Mask
    fixed_values: Array
    """These three have an element for each coefficient."""
    origin: Array
    axes: Array | None
    """Orthonormal columns."""
    to_free: Array
    """The matrix that maps a point to the free coefficients."""

    def to_theta(self, point: Array) -> Array:
        return point if self.axes is None else self.origin + self.axes @ point

    def to_point(self, theta: Array) -> Array:
        return theta if self.axes is None else (theta - self.origin) @ self.axes

    def to_coefficients(self, point: Array) -> Array:
        """Return all the coefficients, with NaN where aliased."""
        coefficients = np.where(self.aliased, np.nan, self.fixed_values)
        coefficients[self.free] = self.to_free @ point
        return coefficients

    def project_information(self, information: Array) -> Array:
        return information if self.axes is None else self.axes.T @ information @ self.axes

    def restrict_function(self, function: ObjectiveFunction) -> ObjectiveFunction:
        """Convert a function of theta to a function of the point."""
        if (axes := self.axes) is None:
            return function

        def evaluate_restricted(point: Array, order: int) -> Derivatives:
            full = function(self.to_theta(point), order)
            return Derivatives(
                full.value,
                full.gradient @ axes if order else full.gradient,
                self.project_information(full.information) if order == 2 else full.information,
            )

        return evaluate_restricted
