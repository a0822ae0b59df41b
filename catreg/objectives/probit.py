"""The simulated log-likelihood of the multinomial probit."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from catreg.arrays import Array
from catreg.data.numeric.choice_block import SimulationBlock, find_unchosen_indices
from catreg.data.numeric.dataset import Dataset
from catreg.differentiation import compute_central_differences
from catreg.families.base import NOT_COMPUTED, Derivatives
from catreg.families.integration import split_batches
from catreg.families.multinomial_probit import (
    MultinomialProbit,
    differentiate_ghk,
    factorize_cholesky,
    simulate_ghk,
)
from catreg.objectives.simulation import SimulationObjective
from catreg.parallel import sum_over

HESSIAN_STEP = 1e-5
COMPLEX_STEP = 1e-30


@dataclass(frozen=True, eq=False)
class ProbitObjective(SimulationObjective[SimulationBlock]):
    """`theta` holds the coefficients of the utilities, then the parameters of `family`."""

    family: MultinomialProbit

    @property
    def blocks(self) -> list[Self]:
        return [replace(self, dataset=Dataset((batch,))) for batch in self._batches]

    def evaluate(self, theta: Array, order: int) -> Derivatives:
        return sum_over(lambda batch: self._evaluate_batch(batch, theta, order), self._batches)

    def compute_scores(self, theta: Array) -> Array:
        def compute_batch_scores(batch: SimulationBlock) -> Array:
            utilities, parameters = batch.compute_utilities(theta), theta[self.coefficient_count :]
            _, score = self._simulate_batch(batch, utilities, parameters, self._get_uniforms(batch))
            return batch.compute_case_gradients(score)

        return np.concatenate([compute_batch_scores(batch) for batch in self._batches], axis=1)

    @cached_property
    def _batches(self) -> list[SimulationBlock]:
        cells_per_case = self.family.alternative_count * self.draws.draw_count
        return [
            partition.select_cases(cases)
            for partition in self.dataset.partitions
            for cases in split_batches(partition.case_count, cells_per_case)
        ]

    def _get_uniforms(self, batch: SimulationBlock) -> Array:
        return self.draws.select_units(batch.unit_indices).transpose(1, 0, 2)

    def _evaluate_batch(self, batch: SimulationBlock, theta: Array, order: int) -> Derivatives:
        utilities, parameters = batch.compute_utilities(theta), theta[self.coefficient_count :]
        uniforms = self._get_uniforms(batch)
        value, score = self._simulate_batch(batch, utilities, parameters, uniforms, order > 0)
        return Derivatives(
            value,
            batch.compute_gradient(score) if order else NOT_COMPUTED,
            self._compute_information(batch, utilities, parameters, uniforms)
            if order == 2
            else NOT_COMPUTED,
        )

    def _simulate_batch(
        self,
        batch: SimulationBlock,
        utilities: Array,
        parameters: Array,
        uniforms: Array,
        needs_score: bool = True,
    ) -> tuple[float, Array]:
        """Return the value, and each case's weighted score in `utilities` and `parameters`."""
        chosen, weights = batch.response.values, batch.response.weights
        cases, chosen_indices = np.arange(batch.case_count), chosen.argmax(axis=0)
        unchosen_indices = find_unchosen_indices(chosen_indices, len(chosen))
        factors, factor_jacobians = self.factorize_covariances(parameters)
        factor = factors[:, :, chosen_indices]
        margins = utilities[chosen_indices, cases] - utilities[unchosen_indices, cases]
        trace = simulate_ghk(margins, factor, uniforms)
        p = trace.product.mean(axis=1)
        value = float(weights @ np.log(p))
        if not needs_score:
            return value, NOT_COMPUTED
        margin_score, factor_score = differentiate_ghk(trace, factor, uniforms, weights / p)
        utility_score = chosen * margin_score.sum(axis=0)
        utility_score[unchosen_indices, cases] = -margin_score
        parameter_scores = np.tensordot(factor_jacobians, factor_score, ((1, 2), (0, 1)))
        return value, np.vstack([utility_score, parameter_scores[chosen_indices, :, cases].T])

    def _compute_information(
        self, batch: SimulationBlock, utilities: Array, parameters: Array, uniforms: Array
    ) -> Array:
        """Take central differences of the score along each utility and each parameter."""
        utility_count, coefficient_count = len(utilities), self.coefficient_count

        def compute_score(shift: Array) -> Array:
            shifted = utilities + shift[:utility_count, None], parameters + shift[utility_count:]
            return self._simulate_batch(batch, *shifted, uniforms)[1]

        # Only differences of utilities matter, so the first utility needs no step.
        steps = HESSIAN_STEP * np.eye(utility_count + len(parameters))[1:]
        origin = np.zeros(steps.shape[1])
        curvatures = compute_central_differences(compute_score, origin, steps) / -HESSIAN_STEP
        information = np.zeros((coefficient_count + len(parameters),) * 2)
        jacobian = batch.build_jacobian()
        for j, curvature in enumerate(curvatures[: utility_count - 1], 1):
            columns = jacobian[:, j] - jacobian[:, 0]
            information[:coefficient_count] += columns @ batch.compute_case_gradients(curvature).T
        for k, curvature in enumerate(curvatures[utility_count - 1 :], coefficient_count):
            information[k] = batch.compute_gradient(curvature)
        return (information + information.T) / 2

    def factorize_covariances(self, parameters: Array) -> tuple[Array, Array]:
        """Return each choice's Cholesky factor, and its Jacobian by complex-step differentiation.

        Shapes: (others, others, alternatives) and (alternatives, others, others, parameters).
        """
        alternatives = range(self.family.alternative_count)
        steps = 1j * COMPLEX_STEP * np.eye(len(parameters), len(parameters) + 1, 1)
        points = parameters[:, None] + steps
        covariances = [self.family.compute_difference_covariance(points, j) for j in alternatives]
        stacked = factorize_cholesky(np.concatenate(covariances, axis=2))
        factors = np.array(np.split(stacked, len(alternatives), axis=2))
        return np.moveaxis(factors[..., 0].real, 0, 2), factors[..., 1:].imag / COMPLEX_STEP
