"""The simulated log-likelihood of the mixed logit: a logit averaged over each unit's draws."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from catreg.arrays import Array, Integers
from catreg.data.numeric.choice_block import SimulationBlock, find_unchosen_indices
from catreg.data.numeric.products import normalize_utilities
from catreg.families.base import NOT_COMPUTED, Derivatives
from catreg.families.integration import split_batches
from catreg.families.mixed_logit import Mixing
from catreg.objectives.simulation import SimulationObjective
from catreg.parallel import run_parallel, sum_over

MAX_UTILITY_DIFFERENCE = 200.0
"""Large enough to determine a choice, and small enough that its exponential can be squared."""
MAX_PRODUCT_LENGTH = 16
"""The number of probabilities that are multiplied before a logarithm is taken."""


@dataclass(frozen=True, eq=False, kw_only=True)
class MixedLogitBlock(SimulationBlock):
    random_directions: Array
    """(random coefficients, coefficients): each row is the `theta` whose utilities are its column.

    Deriving the columns from the designs keeps both consistent under `transform_designs`.
    """


class _UnitBatch(NamedTuple):
    """Units with equally many choice sets. Values are differences from the chosen alternative."""

    unit_indices: Integers
    case_indices: Integers
    """(units, sets)"""
    columns: Array
    """(units, sets times unchosen alternatives, coefficients and then random coefficients)"""
    offset: Array
    weights: Array


class _BatchSimulation(NamedTuple):
    loglik: Array
    """(units,)"""
    posterior: Array
    """(units, draws): each draw's fraction of the unit's likelihood."""
    p: Array
    """(units, sets, unchosen alternatives, draws)"""
    variates: Array
    random_parts: Array


@dataclass(frozen=True, eq=False)
class MixedLogitObjective(SimulationObjective[MixedLogitBlock]):
    """`theta` holds the coefficients of the utilities, then the parameters of `mixing`.

    A unit's weight is the mean weight of its choice sets.
    """

    mixing: Mixing

    @property
    def blocks(self) -> list[Self]:
        # A unit's cases need not be consecutive, so the work is divided into batches instead.
        return [self]

    def evaluate(self, theta: Array, order: int) -> Derivatives:
        return sum_over(lambda batch: self._evaluate_batch(batch, theta, order), self._batches)

    def compute_scores(self, theta: Array) -> Array:
        """The scores of a unit's cases sum to the unit's gradient."""
        scores = np.empty((self.case_count, len(theta)))

        def fill_batch(batch: _UnitBatch) -> None:
            simulation = self._simulate_batch(batch, theta)
            multipliers = self._compute_multipliers(simulation)
            scores[batch.case_indices] = self._compute_set_scores(batch, simulation, multipliers)

        run_parallel(fill_batch, self._batches)
        return scores.T

    def compute_posterior_means(self, theta: Array) -> Array:
        """Return (units, coefficients): the expected random parts, given each unit's choices."""
        means = np.empty(self.draws.shape[:2])

        def fill_batch(batch: _UnitBatch) -> None:
            simulation = self._simulate_batch(batch, theta)
            parts, posterior = simulation.random_parts, simulation.posterior
            means[batch.unit_indices] = np.einsum("ngr,nr->ng", parts, posterior)

        run_parallel(fill_batch, self._batches)
        return means

    def negate_draws(self, dimensions: Integers) -> Self:
        draws = replace(self.draws, negated_dimensions=tuple(dimensions.tolist()))
        return replace(self, draws=draws)

    @cached_property
    def _batches(self) -> list[_UnitBatch]:
        # A unit's cases may lie in several partitions.
        cases = self.dataset.collect_cases()
        set_counts = np.bincount(cases.unit_indices)[cases.unit_indices]
        order = np.lexsort([cases.unit_indices, set_counts])
        groups = (order[set_counts[order] == n].reshape(-1, n) for n in np.unique(set_counts))
        cells_per_set = max(cases.alternative_count, len(self.mixing.codes)) * self.draws.draw_count
        return [
            _build_batch(cases, group[units])
            for group in groups
            for units in split_batches(len(group), group.shape[1] * cells_per_set)
        ]

    @cached_property
    def _derivative_indices(self) -> tuple[Integers, Integers]:
        """Each parameter's column and multiplier, whose product is the utilities' derivative."""
        fixed_count = self.coefficient_count
        return (
            np.append(np.arange(fixed_count), fixed_count + self.mixing.coefficient_indices),
            np.append(np.zeros(fixed_count, np.intp), self.mixing.multipliers[1]),
        )

    def _evaluate_batch(self, batch: _UnitBatch, theta: Array, order: int) -> Derivatives:
        simulation = self._simulate_batch(batch, theta)
        value = float(batch.weights @ simulation.loglik)
        if not order:
            return Derivatives(value, NOT_COMPUTED, NOT_COMPUTED)
        multipliers = self._compute_multipliers(simulation)
        gradient = self._compute_set_scores(batch, simulation, multipliers).sum(axis=(0, 1))
        if order == 1:
            return Derivatives(value, gradient, NOT_COMPUTED)
        information = self._compute_information(batch, simulation, multipliers)
        return Derivatives(value, gradient, information)

    def _simulate_batch(self, batch: _UnitBatch, theta: Array) -> _BatchSimulation:
        fixed_count, draw_count = self.coefficient_count, self.draws.draw_count
        variates = np.ones((len(batch.unit_indices), len(self.mixing.codes) + 1, draw_count))
        variates[:, 1:] = self.draws.select_units(batch.unit_indices)
        random_parts = self.mixing.compute_random_parts(theta[fixed_count:], variates)
        p: Array = batch.columns[:, :, fixed_count:] @ random_parts
        p += (batch.columns[:, :, :fixed_count] @ theta[:fixed_count] + batch.offset)[:, :, None]
        if p.max() > MAX_UTILITY_DIFFERENCE:
            np.minimum(p, MAX_UTILITY_DIFFERENCE, out=p)
        p = np.exp(p, out=p).reshape(*batch.case_indices.shape, -1, draw_count)
        chosen_p = p.sum(axis=2)
        chosen_p += 1
        p *= np.reciprocal(chosen_p, out=chosen_p)[:, :, None]
        # Logarithms are expensive, so they are taken of products too short to underflow.
        log_products = [
            np.log(chosen_p[:, start : start + MAX_PRODUCT_LENGTH].prod(axis=1))
            for start in range(0, chosen_p.shape[1], MAX_PRODUCT_LENGTH)
        ]
        posterior = np.sum(log_products, axis=0)
        loglik = normalize_utilities(posterior.T, implicit_zero=False) - np.log(draw_count)
        return _BatchSimulation(loglik, posterior, p, variates, random_parts)

    def _compute_multipliers(self, simulation: _BatchSimulation) -> Array:
        """Return (units, multipliers, draws): the values of `mixing.multipliers`."""
        if not self.mixing.is_log_normal.any():
            return simulation.variates
        coefficient_indices, variate_indices = self.mixing.multipliers[0]
        multipliers, is_log = simulation.variates[:, variate_indices], coefficient_indices >= 0
        multipliers[:, is_log] *= simulation.random_parts[:, coefficient_indices[is_log]]
        return multipliers

    def _compute_set_scores(
        self, batch: _UnitBatch, simulation: _BatchSimulation, multipliers: Array
    ) -> Array:
        """Return (units, sets, parameters)."""
        column_indices, multiplier_indices = self._derivative_indices
        draw_weights = simulation.posterior * batch.weights[:, None]
        p = simulation.p.reshape(len(draw_weights), -1, self.draws.draw_count)
        moments: Array = p @ (multipliers * draw_weights[:, None]).transpose(0, 2, 1)
        terms: Array = batch.columns[:, :, column_indices] * moments[:, :, multiplier_indices]
        terms = terms.reshape(*batch.case_indices.shape, -1, len(column_indices))
        return np.asarray(-terms.sum(axis=2))

    def _compute_information(
        self, batch: _UnitBatch, simulation: _BatchSimulation, multipliers: Array
    ) -> Array:
        """Return the posterior mean of the logit's information minus its gradient's variance."""
        (column_indices, indices), p = self._derivative_indices, simulation.p
        unit_count, set_count, _, draw_count = p.shape
        columns = batch.columns[:, :, column_indices]
        sqrt_weights: Array = np.sqrt(simulation.posterior * batch.weights[:, None])
        multipliers = multipliers * sqrt_weights[:, None]

        products: Array = multipliers[:, :, None] * multipliers[:, None]
        products = products.reshape(unit_count, -1, draw_count)
        moments: Array = p.reshape(unit_count, -1, draw_count) @ products.transpose(0, 2, 1)
        moments = moments[:, :, indices[:, None] * multipliers.shape[1] + indices]
        information: Array = np.einsum("nja,njb,njab->ab", columns, columns, moments)

        # Each set's mean column under each draw; their sum over the sets is minus the gradient.
        set_columns = columns.reshape(unit_count, set_count, -1, len(indices))
        means: Array = set_columns.transpose(0, 1, 3, 2) @ p
        means *= multipliers[:, None, indices]
        totals: Array = means.sum(axis=1)
        information -= (means @ means.transpose(0, 1, 3, 2)).sum(axis=(0, 1))
        information -= (totals @ totals.transpose(0, 2, 1)).sum(axis=0)
        gradients: Array = np.einsum("nar,nr->na", totals, np.sqrt(simulation.posterior))
        information += gradients.T @ gradients

        # A log-normal coefficient is nonlinear in its parameters.
        rows, start = self.mixing.coefficient_indices, self.coefficient_count
        if (is_nonlinear := (rows[:, None] == rows) & self.mixing.is_log_normal[rows]).any():
            variates = simulation.variates[:, self.mixing.variate_indices] * sqrt_weights[:, None]
            curvatures: Array = (totals[:, start:] @ variates.transpose(0, 2, 1)).sum(axis=0)
            information[start:, start:] += curvatures * is_nonlinear
        return information


def _build_batch(cases: MixedLogitBlock, case_indices: Integers) -> _UnitBatch:
    block = cases.select_cases(case_indices.ravel())
    chosen = block.response.values
    offset = np.zeros(chosen.shape) if block.offset is None else block.offset
    random_columns = [block.multiply_columns(x) for x in block.random_directions]
    columns = np.concatenate([block.build_jacobian(), random_columns, offset[None]]).T
    rows, chosen_indices = np.arange(block.case_count), chosen.argmax(axis=0)
    differences = columns[rows[:, None], find_unchosen_indices(chosen_indices, len(chosen)).T]
    differences -= columns[rows, chosen_indices][:, None]
    differences = differences.reshape(len(case_indices), -1, differences.shape[2])
    is_unoffered = np.isneginf(differences[:, :, -1])
    differences[is_unoffered] = 0
    return _UnitBatch(
        cases.unit_indices[case_indices[:, 0]],
        case_indices,
        np.ascontiguousarray(differences[:, :, :-1]),
        differences[:, :, -1] - MAX_UTILITY_DIFFERENCE * is_unoffered,
        cases.response.weights[case_indices].mean(axis=1),
    )
