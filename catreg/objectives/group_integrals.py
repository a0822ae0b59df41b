"""Gauss-Hermite integration over each group's random intercept in a cumulative link model.

With u standard normal, a group's integrand is exp(h(u)), h(u) = sum(w log p(sd u)) - u^2 / 2.
Adaptive nodes are centered at its mode and scaled by its curvature; one node is Laplace's
approximation. The gradient is that of the approximation, so it includes the nodes' derivatives.
A name `x_gradient` is the derivative of the log-likelihood with respect to x.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from catreg.arrays import Array, Integers
from catreg.families.base import NOT_COMPUTED, Derivatives
from catreg.families.cumulative import CumulativeBlock
from catreg.families.links import INFINITE_THRESHOLD, Link
from catreg.parallel import BLOCK_CELLS

HESSIAN_STEP = 3e-5
MAX_MODE_ITERATIONS = 200
MAX_INTERCEPT_STEP = 3.0
MAX_UNBRACKETED_STEP = 1e-2
NONADAPTIVE_CURVATURE = np.array([2.0])
"""As in R, non-adaptive nodes are those of the weight function exp(-u^2)."""


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupedBlock(CumulativeBlock):
    """It has no nominal or scale effects."""

    groups: Integers

    case_fields = (*CumulativeBlock.case_fields, "groups")  # type: ignore[assignment]


class ParameterBatch(NamedTuple):
    """Several values of theta. Every array that is derived from them has a `thetas` axis."""

    limits: Array
    """(upper and lower, thetas, cases), at an intercept of zero."""
    sd: Array
    """(thetas, 1)"""


class ConditionalMode(NamedTuple):
    """The mode of each group's integrand, and each case's derivatives there."""

    mode: Array
    curvature: Array
    limits: Array
    log_p: Array
    limit_scores: Array
    """The derivatives of `log_p` with respect to `limits`."""
    log_pdf_gradient: Array


class Integral(NamedTuple):
    """The log-likelihood, with its derivatives by case in the limits and by group in the sd."""

    value: Array
    limit_gradient: Array = NOT_COMPUTED
    sd_gradient: Array = NOT_COMPUTED


@dataclass(frozen=True, eq=False)
class GroupIntegrator:
    """The marginal log-likelihood of a block of whole groups, which is sorted by group."""

    block: GroupedBlock
    case_indices: Integers
    """The indices of the block's cases in the dataset."""
    link: Link
    node_count: int
    is_adaptive: bool

    def evaluate(self, theta: Array, order: int) -> Derivatives:
        batch = self._build_batch(theta[None])
        modes = self._find_batch_modes(batch)
        integral = self._integrate_groups(batch, modes, order)
        return Derivatives(
            float(integral.value[0]),
            self._compute_gradients(integral)[0] if order else NOT_COMPUTED,
            self._compute_information(theta, modes) if order == 2 else NOT_COMPUTED,
        )

    def compute_scores(self, theta: Array) -> Array:
        batch, weights = self._build_batch(theta[None]), self._weights
        integral = self._integrate_groups(batch, self._find_batch_modes(batch), 1)
        sd_scores = self._repeat_by_case(integral.sd_gradient / self._sum_by_group(weights))
        fixed_scores = self.block.compute_case_gradients(integral.limit_gradient[:, 0])
        return np.vstack([fixed_scores, sd_scores * weights])

    def find_modes(self, theta: Array) -> ConditionalMode:
        return self._find_batch_modes(self._build_batch(theta[None]))

    def approximate_information(self, theta: Array) -> Array:
        """Treat each group's likelihood as normal in its intercept.

        Outer products of the cases' scores replace the second derivatives.
        """
        limit_scores, sd = self.find_modes(theta).limit_scores[:, 0], theta[-1]
        scores, weights = self.block.compute_case_gradients(limit_scores), self._weights
        intercept_scores = limit_scores[0] + limit_scores[1]
        precision = self._sum_by_group(weights * intercept_scores**2)
        variance = sd * sd / (1 + sd * sd * precision)
        cross = self._sum_by_group(scores * (weights * intercept_scores))
        information = np.zeros((len(theta), len(theta)))
        information[:-1, :-1] = (scores * weights) @ scores.T - (cross * variance) @ cross.T
        information[-1, -1] = 2 * np.sum((precision * variance / sd) ** 2)
        return information

    @cached_property
    def _weights(self) -> Array:
        return self.block.response.weights

    @cached_property
    def _group_starts(self) -> Integers:
        return np.flatnonzero(np.diff(self.block.groups, prepend=-1))

    @cached_property
    def _group_sizes(self) -> Integers:
        return np.diff(self._group_starts, append=self.block.case_count)

    @cached_property
    def _previous_mode(self) -> Array:
        """The warm start of the next search, because successive thetas are close."""
        return np.zeros(len(self._group_starts))

    @cached_property
    def _threshold_indices(self) -> Integers:
        return np.array([self.block.response.values + 1, self.block.response.values])

    def _sum_by_group(self, case_values: Array) -> Array:
        return np.add.reduceat(case_values, self._group_starts, axis=-1)

    def _repeat_by_case(self, group_values: Array) -> Array:
        return group_values.repeat(self._group_sizes, axis=-1)

    def _build_batch(self, thetas: Array) -> ParameterBatch:
        block, first_slope = self.block, self.block.threshold_parameter_count
        thresholds = np.full((len(thetas), len(block.structure) + 2), INFINITE_THRESHOLD)
        thresholds[:, 0] = -INFINITE_THRESHOLD
        thresholds[:, 1:-1] = thetas[:, :first_slope] @ block.structure.T
        location = thetas[:, first_slope:-1] @ block.location
        limits = thresholds.take(self._threshold_indices, axis=1).swapaxes(0, 1) - location
        if block.offset is not None:
            limits = limits - block.offset
        return ParameterBatch(limits, thetas[:, -1:])

    def _compute_gradients(self, integral: Integral) -> Array:
        """Return (thetas, parameters)."""
        u, v = integral.limit_gradient
        thresholds = [self.block.sum_by_threshold(*pair) for pair in zip(u, v, strict=True)]
        slopes = -(self.block.location @ (u + v).T).T
        return np.hstack([thresholds, slopes, integral.sd_gradient.sum(axis=1, keepdims=True)])

    def _compute_information(self, theta: Array, modes: ConditionalMode) -> Array:
        """Take central differences of the gradient, in cache-sized batches of thetas."""
        step_sizes = self._compute_difference_steps(theta, modes)
        steps = np.diag(step_sizes)
        thetas = np.vstack([theta - steps, theta + steps])
        batch_size = max(1, BLOCK_CELLS // (8 * self.node_count * self.block.case_count))
        gradients = []
        for start in range(0, len(thetas), batch_size):
            batch = self._build_batch(thetas[start : start + batch_size])
            # The error of one Newton step is equal on both sides, so it cancels.
            batch_modes = self._run_newton_iterations(batch, modes.mode, tolerance=np.inf)
            gradients.append(self._compute_gradients(self._integrate_groups(batch, batch_modes, 1)))
        backward, forward = np.split(np.vstack(gradients), 2)
        differences = (backward - forward) / (2 * step_sizes[:, None])
        # Of each symmetric pair, the entry from the longer step has the smaller rounding error.
        squares = step_sizes**2
        weighted: Array = differences * (squares[:, None] / (squares[:, None] + squares))
        return weighted + weighted.T

    def _compute_difference_steps(self, theta: Array, modes: ConditionalMode) -> Array:
        """Shorten a slope's step where a full one would saturate an outlier with nonzero score."""
        step_sizes = np.full(len(theta), HESSIAN_STEP)
        if self.block.has_outliers:
            distances = np.abs(modes.limits).min(axis=0).ravel()
            magnitudes: Array = np.abs(np.asarray(self.block.location))
            sensitivity = (magnitudes / np.maximum(distances / 100, 1)).max(axis=1)
            step_sizes[-1 - len(sensitivity) : -1] /= np.maximum(sensitivity, 1)
        return step_sizes

    def _find_batch_modes(self, batch: ParameterBatch) -> ConditionalMode:
        # Convergence is quadratic, so the error after a step of 1e-6 is rounding error.
        modes = self._run_newton_iterations(batch, self._previous_mode[None], tolerance=1e-6)
        # If the integrand can be multimodal, the result must not depend on earlier calls.
        if self.link.is_log_concave and np.isfinite(modes.mode).all():
            self._previous_mode[:] = modes.mode[0]
        return modes

    def _run_newton_iterations(
        self, batch: ParameterBatch, mode: Array, tolerance: float
    ) -> ConditionalMode:
        """Maximize all groups' integrands at once, bisecting where a step leaves its bracket."""
        sd, variance, converged = batch.sd, batch.sd * batch.sd, False
        lower: Array | float = -np.inf
        upper: Array | float = np.inf
        max_step = MAX_INTERCEPT_STEP / np.maximum(np.abs(sd), 1e-3)
        for _ in range(MAX_MODE_ITERATIONS):
            limits = batch.limits - self._repeat_by_case(sd * mode)
            log_p, *score_pair = self.link.evaluate_interval(*limits)
            scores = np.array(score_pair)
            log_pdf_gradient = self.link.compute_log_pdf_gradient(limits)
            first, products = scores[0] + scores[1], scores * log_pdf_gradient
            second = products[0] + products[1] - first * first
            curvature = 1 - variance * self._sum_by_group(self._weights * second)
            if converged:
                break
            slope = -sd * self._sum_by_group(self._weights * first) - mode
            step = slope / np.maximum(curvature, 1e-2)
            if (step_size := np.abs(step).max()) > MAX_UNBRACKETED_STEP:
                lower, upper = np.where(slope > 0, mode, lower), np.where(slope < 0, mode, upper)
                step = step.clip(-max_step, max_step)
                to_bound = np.where(slope > 0, upper, lower) - mode
                step = np.where(np.abs(step) > 0.9 * np.abs(to_bound) + 1e-7, to_bound / 2, step)
            mode, converged = mode + step, not step_size > tolerance
        return ConditionalMode(mode, curvature, limits, log_p, scores, log_pdf_gradient)

    def _integrate_groups(
        self, batch: ParameterBatch, modes: ConditionalMode, order: int
    ) -> Integral:
        if self.node_count == 1 and self.is_adaptive:
            return self._apply_laplace(batch.sd, modes, order)
        return self._apply_quadrature(batch, modes, order)

    def _apply_laplace(self, sd: Array, modes: ConditionalMode, order: int) -> Integral:
        """The only node is the mode, where the integrand is already evaluated and stationary."""
        corrections: Array = modes.mode**2 + np.log(modes.curvature)
        value = modes.log_p @ self._weights - corrections.sum(axis=1) / 2
        if not order:
            return Integral(value)
        limit_gradient = self._weights * modes.limit_scores
        sd_gradient = -modes.mode * self._sum_by_group(limit_gradient[0] + limit_gradient[1])
        indirect = self._apply_node_chain_rule(sd, modes, 0.0, -0.5 / modes.curvature)
        return Integral(value, limit_gradient + indirect[0], sd_gradient + indirect[1])

    def _apply_quadrature(
        self, batch: ParameterBatch, modes: ConditionalMode, order: int
    ) -> Integral:
        """Arrays have an additional leading axis for the nodes."""
        (z, log_weights), sd, weights = (
            _build_hermite_rule(self.node_count),
            batch.sd,
            self._weights,
        )
        node_scale = (modes.curvature if self.is_adaptive else NONADAPTIVE_CURVATURE) ** -0.5
        nodes = self.is_adaptive * modes.mode + z * node_scale
        limits = batch.limits[:, None] - self._repeat_by_case(sd * nodes)
        log_p, *score_pair = self.link.evaluate_interval(*limits)
        log_terms = log_weights + self._sum_by_group(weights * log_p) - nodes * nodes / 2
        max_log_term = log_terms.max(axis=0)
        posterior = np.exp(log_terms - max_log_term)
        normalizer = posterior.sum(axis=0)
        value = (max_log_term + np.log(normalizer * node_scale)).sum(axis=1)
        if not order:
            return Integral(value)
        posterior /= normalizer
        scores = np.array(score_pair)
        first = self._sum_by_group(weights * (scores[0] + scores[1]))
        limit_gradient = weights * (self._repeat_by_case(posterior) * scores).sum(axis=1)
        sd_gradient = -(posterior * nodes * first).sum(axis=0)
        if not self.is_adaptive:
            return Integral(value, limit_gradient, sd_gradient)
        node_gradient = posterior * (-sd * first - nodes)
        log_scale_gradient = 1 + (node_gradient * z).sum(axis=0) * node_scale
        indirect = self._apply_node_chain_rule(
            sd, modes, node_gradient.sum(axis=0), -log_scale_gradient / (2 * modes.curvature)
        )
        return Integral(value, limit_gradient + indirect[0], sd_gradient + indirect[1])

    def _apply_node_chain_rule(
        self,
        sd: Array,
        modes: ConditionalMode,
        mode_gradient: Array | float,
        curvature_gradient: Array,
    ) -> tuple[Array, Array]:
        """Map derivatives in the mode and the curvature to those in the limits and the sd."""
        weights, scores = self._weights, modes.limit_scores
        # first, second and third are derivatives of log p for an equal change in both limits.
        first, products = scores[0] + scores[1], scores * modes.log_pdf_gradient
        first_by_limit = products - scores * first
        log_pdf_hessian = self.link.compute_log_pdf_hessian(modes.limits)
        second_by_limit = (
            products * modes.log_pdf_gradient
            + scores * (log_pdf_hessian - (products[0] + products[1]))
            - 2 * first * first_by_limit
        )
        first, second, third = (
            self._sum_by_group(weights * (x[0] + x[1]))
            for x in (scores, first_by_limit, second_by_limit)
        )
        # The mode changes by the change in the integrand's slope, divided by its curvature.
        slope_gradient = (mode_gradient + curvature_gradient * sd**3 * third) / modes.curvature
        limit_gradient = -weights * (
            self._repeat_by_case(sd * slope_gradient) * first_by_limit
            + self._repeat_by_case(sd * sd * curvature_gradient) * second_by_limit
        )
        sd_gradient = slope_gradient * (sd * modes.mode * second - first)
        sd_gradient += curvature_gradient * sd * (sd * modes.mode * third - 2 * second)
        return limit_gradient, sd_gradient


@cache
def _build_hermite_rule(node_count: int) -> tuple[Array, Array]:
    """Return the nodes, and the logs of their weights divided by the normal density."""
    z, weights = np.polynomial.hermite_e.hermegauss(node_count)
    log_weights: Array = np.log(weights / weights.sum()) + z * z / 2
    return z[:, None, None], log_weights[:, None, None]
