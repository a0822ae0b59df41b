"""The results of maximization, and the evaluations and refits that tools request from them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from catreg.arrays import Array, Mask
from catreg.families.base import Derivatives
from catreg.optimize.identification import Singularity
from catreg.optimize.newton import OptimizeResult, has_finite_derivatives
from catreg.optimize.problem import Problem, ROptimizerResult, Subspace
from catreg.optimize.refit import refit_from_starts, refit_in_subspace
from catreg.optimize.separation import Separation, is_unbounded


@dataclass(frozen=True, eq=False)
class PointEstimate:
    """A maximum of the log-likelihood, possibly under constraints."""

    coefficients: Array
    """Of the full model: NaN where aliased, and the fixed value where constrained."""
    loglik: float
    rank: int
    converged: bool

    def to_point_estimate(self) -> PointEstimate:
        """Return only these four fields, without the rows that a subclass may hold."""
        return PointEstimate(self.coefficients, self.loglik, self.rank, self.converged)

    @staticmethod
    def from_parts(parts: Sequence[PointEstimate]) -> PointEstimate:
        """Concatenate the estimates of independent models."""
        return PointEstimate(
            np.concatenate([part.coefficients for part in parts]),
            sum(part.loglik for part in parts),
            sum(part.rank for part in parts),
            all(part.converged for part in parts),
        )


@dataclass(frozen=True, eq=False)
class Solution(PointEstimate, ABC):
    """A fit's estimates, and its log-likelihood as a function of the reported coefficients.

    Only cases of positive weight are included. Aliased coefficients are evaluated as zero.
    """

    finite_covariance_factor: Array
    """(coefficients, rank): a factor of the inverse information, or of a generalized inverse."""
    unidentified: Mask
    """The coefficients that a singular information matrix leaves undetermined."""
    infinite: Mask
    """The coefficients that diverge because of separation."""
    iterations: int

    @cached_property
    def covariance_factor(self) -> Array:
        """F with F F' the covariance; rows are zero where aliased and NaN where unidentified."""
        if not self.unidentified.any():
            return self.finite_covariance_factor
        return np.where(self.unidentified[:, None], np.nan, self.finite_covariance_factor)

    @property
    @abstractmethod
    def gradient(self) -> Array:
        """With respect to the coefficients, at the last point that the optimizer evaluated."""

    @property
    @abstractmethod
    def is_penalized(self) -> bool: ...

    @abstractmethod
    def evaluate(self, coefficients: Array, order: int = 0, reported: bool = False) -> Derivatives:
        """With `reported`, return the type of information whose inverse is the covariance."""

    @abstractmethod
    def compute_scores(self, coefficients: Array | None = None) -> Array:
        """Return (cases, coefficients): the weighted scores, by default at the estimates."""

    @abstractmethod
    def refit_constrained(
        self, keep: Mask, fixed_values: Array | None = None, warm_start: Array | None = None
    ) -> PointEstimate:
        """Refit the coefficients in `keep`, with the others at `fixed_values` or their null values.

        `warm_start` holds coefficients near the result, such as the previous point of a profile.
        """

    @abstractmethod
    def refit_reweighted(self, multipliers: Array) -> PointEstimate:
        """Refit with each case's weight multiplied, as a bootstrap does."""

    @abstractmethod
    def compute_null_space(self) -> Array:
        """Return (coefficients, aliased): the directions that change no fitted value."""

    @property
    def information_coefficients(self) -> Array:
        """The point whose information gives the covariance: in R's IRLS, the penultimate one."""
        return self.coefficients

    def evaluate_penalized(self, coefficients: Array) -> Derivatives:
        """Return the value and gradient of the maximized function, including any penalty."""
        return self.evaluate(coefficients, 1)

    def evaluate_subspace(self, coefficients: Array, free: Mask) -> tuple[Array, Array]:
        """Return the gradient and reported information in some basis of the `free` coefficients."""
        derivatives = self.evaluate(coefficients, 2, reported=True)
        return derivatives.gradient[free], derivatives.information[np.ix_(free, free)]

    def is_profile_unbounded(self, index: int, sign: int) -> bool:
        """Return whether separation is known to allow coefficient `index` to be `sign * inf`."""
        return False


@dataclass(frozen=True, eq=False)
class SingleSolution(Solution):
    """The solution of one `Problem`."""

    problem: Problem
    space: Subspace
    theta: Array
    derivatives: Derivatives
    """In the subspace, at the last point that the optimizer evaluated."""
    separation: Separation | None
    loglik_deficit: float = 0.0
    """The maximum log-likelihood minus the value at which R's optimizer stopped."""
    r_result: ROptimizerResult | None = None
    singularity: Singularity | None = None

    @property
    def gradient(self) -> Array:
        gradient, axes = self.derivatives.gradient, self.space.axes
        theta_gradient = gradient if axes is None else axes @ gradient
        return np.where(self.space.free, theta_gradient @ self.problem.coefficient_transform, 0.0)

    @property
    def is_penalized(self) -> bool:
        return self.problem.penalty is not None

    @property
    def information_coefficients(self) -> Array:
        if self.r_result is None or self.r_result.previous_theta is None:
            return self.coefficients
        return self.space.to_coefficients(self.space.to_point(self.r_result.previous_theta))

    def evaluate(self, coefficients: Array, order: int = 0, reported: bool = False) -> Derivatives:
        objective, transform = self.problem.objective, self.problem.coefficient_transform
        theta = self._to_theta(coefficients)
        derivatives = objective.evaluate(theta, order)
        gradient, information = derivatives.gradient, derivatives.information
        if reported:
            information = objective.compute_reported_information(theta, information)
        return Derivatives(
            derivatives.value,
            gradient @ transform if order else gradient,
            transform.T @ information @ transform if order == 2 else information,
        )

    @np.errstate(all="ignore")
    def compute_scores(self, coefficients: Array | None = None) -> Array:
        blocks, transform = self.problem.objective.blocks, self.problem.coefficient_transform
        theta = self.theta if coefficients is None else self._to_theta(coefficients)
        return np.vstack([block.compute_scores(theta).T @ transform for block in blocks])

    def refit_constrained(
        self, keep: Mask, fixed_values: Array | None = None, warm_start: Array | None = None
    ) -> PointEstimate:
        problem = self.problem
        if fixed_values is None and (fixed_values := problem.null_values) is not None:
            warm_start = self.coefficients if warm_start is None else warm_start
            warm_start = np.where(keep, warm_start, fixed_values)
        space = problem.build_subspace(keep, fixed_values)
        if problem.r_optimizer and not space.fixed_values.any():
            r_result = problem.r_optimizer(replace(problem, user_start=None), space)
            point = space.to_point(r_result.theta)
            coefficients = space.to_coefficients(point)
            return PointEstimate(coefficients, r_result.loglik, len(point), r_result.converged)
        theta = self.theta if warm_start is None else self._to_theta(warm_start)
        is_separated = self.separation is not None
        result = refit_in_subspace(problem, space, theta, self._theta_information, is_separated)
        return _build_point_estimate(space, result)

    def refit_reweighted(self, multipliers: Array) -> PointEstimate:
        objective, space = self.problem.objective.multiply_weights(multipliers), self.space
        problem, starts = replace(self.problem, objective=objective), [space.to_point(self.theta)]
        result = refit_from_starts(problem, space, starts, self.derivatives.information)
        return _build_point_estimate(space, result)

    def compute_null_space(self) -> Array:
        if not (space := self.space).aliased.any():
            return np.empty((len(space.free), 0))
        columns = self.problem.coefficient_transform[:, space.aliased]
        directions = np.zeros((len(space.free), columns.shape[1]))
        directions[space.aliased] = np.eye(columns.shape[1])
        directions[space.free] = -space.to_free @ space.to_point(columns.T).T
        norms: Array = np.linalg.norm(columns, axis=0)
        return np.asarray(directions / np.where(norms > 1e-12, norms, 1))

    def evaluate_penalized(self, coefficients: Array) -> Derivatives:
        derivatives, problem = self.evaluate(coefficients, 1), self.problem
        if problem.penalty is None:
            return derivatives
        penalty = problem.penalty(problem.objective, self._to_theta(coefficients), 1)
        gradient = derivatives.gradient + penalty.gradient @ problem.coefficient_transform
        return Derivatives(derivatives.value + penalty.value, gradient, derivatives.information)

    def evaluate_subspace(self, coefficients: Array, free: Mask) -> tuple[Array, Array]:
        # In conditioned coordinates: the information of uncentred columns is numerically singular.
        objective, space = self.problem.objective, self.problem.build_subspace(free)
        theta = self._to_theta(coefficients)
        derivatives = objective.evaluate(theta, 2)
        gradient = derivatives.gradient if space.axes is None else derivatives.gradient @ space.axes
        information = objective.compute_reported_information(theta, derivatives.information)
        return gradient, space.project_information(information)

    def is_profile_unbounded(self, index: int, sign: int) -> bool:
        return bool(self.infinite[index]) and is_unbounded(
            self.problem.objective, self.space, self.infinite, index, sign
        )

    @cached_property
    def _theta_information(self) -> Array:
        information, axes = self.derivatives.information, self.space.axes
        return information if axes is None else axes @ information @ axes.T

    def _to_theta(self, coefficients: Array) -> Array:
        return np.asarray(self.problem.coefficient_transform @ np.nan_to_num(coefficients))


def _build_point_estimate(space: Subspace, result: OptimizeResult) -> PointEstimate:
    loglik = (
        float(result.derivatives.value) if has_finite_derivatives(result.derivatives) else -np.inf
    )
    coefficients = space.to_coefficients(result.theta)
    return PointEstimate(coefficients, loglik, len(result.theta), result.converged)
