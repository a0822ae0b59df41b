"""Linear programs over an objective's margins, solved by constraint generation."""

import numpy as np
lazy from scipy.optimize import linprog

from catreg.arrays import Array, Integers, Mask
from catreg.objectives.base import Objective
from catreg.parallel import sum_over

FEASIBILITY_TOLERANCE = 1e-7
CONSTRAINT_BATCH_SIZE = 300
MAX_GENERATION_ROUNDS = 50
MAX_PRUNED_AXES = 30


class MarginProgram:
    """The variable is a `direction`, which changes theta by `axes @ direction`."""

    def __init__(self, objective: Objective, axes: Array) -> None:
        self.objective, self.axes, self.dimension = objective, axes, axes.shape[1]
        self._margin_shape = objective.compute_margins(np.zeros(len(axes))).shape
        self._margin_scales = _compute_margin_scales(objective, len(axes), self._margin_shape)
        self._constraints = np.empty((0, self.dimension))
        stops = np.cumsum([block.case_count for block in objective.blocks])
        self._blocks = [
            (block, slice(stop - block.case_count, stop))
            for block, stop in zip(objective.blocks, stops, strict=True)
        ]

    def compute_margins(self, direction: Array) -> Array:
        return self.objective.compute_margins(self.axes @ direction) * self._margin_scales

    def sum_margin_gradients(self, mask: Mask) -> Array:
        """Return the gradient of the sum of the margins in `mask`."""

        def sum_block(item: tuple[Objective, slice]) -> Array:
            block, cases = item
            weights = mask[:, cases] * self._margin_scales[:, cases]
            return np.array([np.vdot(block.compute_margins(axis), weights) for axis in self.axes.T])

        return sum_over(sum_block, self._blocks)

    def decompose_margin_gram(self, mask: Mask) -> tuple[Array, Array]:
        """Return the eigenvalues and eigenvectors of the sum of squared margins in `mask`."""
        random_direction = self.axes @ np.random.default_rng(0).normal(size=(self.dimension,))

        def compute_block_gram(item: tuple[Objective, slice]) -> Array:
            block, cases = item
            # Many margins of a binary model are identically zero, so they are skipped.
            is_nonzero = block.compute_margins(random_direction) != 0
            indices = np.flatnonzero(mask[:, cases] & is_nonzero)
            gradients = np.array(
                [block.compute_margins(axis).take(indices) for axis in self.axes.T]
            )
            gradients *= self._margin_scales[:, cases].take(indices)
            return np.asarray(gradients @ gradients.T)

        return np.linalg.eigh(sum_over(compute_block_gram, self._blocks))

    def maximize_linear(self, coefficients: Array) -> Array:
        """Maximize `coefficients @ direction` in [-1, 1]^n, subject to nonnegative margins."""
        cost = -coefficients / (np.abs(coefficients).max() or 1)
        while True:
            constraint_count = len(self._constraints)
            result = linprog(cost, -self._constraints, np.zeros(constraint_count), bounds=(-1, 1))
            if (direction := result.x) is None:
                return np.zeros(self.dimension)
            violations = _select_violations(self.compute_margins(direction) + FEASIBILITY_TOLERANCE)
            if not len(violations):
                return np.asarray(direction)
            stacked = np.vstack([self._constraints, self._build_constraints(violations)])
            self._constraints = np.unique(stacked, axis=0)
            if len(self._constraints) == constraint_count:
                return np.zeros(self.dimension)

    def find_sparse_direction(self, separated: Mask) -> Array | None:
        """Return a sparse direction with positive `separated` margins, and no negative ones."""
        min_margins = separated.ravel().astype(float)
        constraints, bounds = np.empty((0, self.dimension)), np.empty(0)

        def minimize_l1_norm(support: Mask) -> Array | None:
            nonlocal constraints, bounds
            for _ in range(MAX_GENERATION_ROUNDS):
                # The variables are the positive and negative parts of the direction.
                matrix = np.hstack([-constraints[:, support], constraints[:, support]])
                if (signed_parts := linprog(np.ones(matrix.shape[1]), matrix, -bounds).x) is None:
                    break
                direction = np.zeros(self.dimension)
                direction[support] = np.subtract(*signed_parts.reshape(2, -1))
                slack = self.compute_margins(direction).ravel() - min_margins + 1e-5
                if not len(violations := _select_violations(slack)):
                    return direction
                constraints = np.vstack([constraints, self._build_constraints(violations)])
                bounds = np.append(bounds, min_margins[violations])
            return None

        if (best := minimize_l1_norm(np.ones(self.dimension, bool))) is None:
            return None
        # The L1 solution can include axes that separation does not require; remove them in turn.
        nonzero_axes = np.flatnonzero(best)
        for axis in nonzero_axes[np.argsort(np.abs(best[nonzero_axes]))][:MAX_PRUNED_AXES]:
            support = (best != 0) & (np.arange(self.dimension) != axis)
            if best[axis] and support.any() and (pruned := minimize_l1_norm(support)) is not None:
                best = pruned
        return best

    def _build_constraints(self, flat_indices: Integers) -> Array:
        """Return (margins, dimension): the gradients of the margins at `flat_indices`."""
        rows, cases = np.unravel_index(flat_indices, self._margin_shape)
        subset, columns = self.objective.select_cases(cases), np.arange(len(cases))
        gradients = np.array([subset.compute_margins(axis)[rows, columns] for axis in self.axes.T])
        return np.asarray(gradients * self._margin_scales[rows, cases]).T


def _compute_margin_scales(
    objective: Objective, parameter_count: int, shape: tuple[int, ...]
) -> Array:
    """Return positive factors, so that one tolerance also suits the margins of outlying cases."""
    if not objective.has_outliers:
        return np.broadcast_to(1.0, shape)
    directions = np.random.default_rng(0).normal(size=(4, parameter_count))
    magnitudes: Array = np.max([np.abs(objective.compute_margins(x)) for x in directions], axis=0)
    return np.asarray(1 / np.maximum(magnitudes / 10, 1))


def _select_violations(slack: Array) -> Integers:
    """Return flat indices of the most negative distinct values, and of a sample of all negative."""
    violations = np.flatnonzero(slack < 0)
    first_occurrences = np.unique(slack.ravel()[violations], return_index=True)[1]
    largest = violations[first_occurrences[:CONSTRAINT_BATCH_SIZE]]
    return np.union1d(largest, violations[:: max(1, len(violations) // CONSTRAINT_BATCH_SIZE)])
