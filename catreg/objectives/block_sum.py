"""The log-likelihood of independent cases: a sum over the blocks of a dataset."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from catreg.arrays import Array, Integers
from catreg.data.numeric.blocks import Block
from catreg.data.numeric.dataset import Dataset
from catreg.families.base import Derivatives, Family
from catreg.objectives.base import Objective


@dataclass(frozen=True, eq=False)
class DatasetObjective[B: Block](Objective):
    """What every objective on one dataset shares: its weights, and subsets of its cases."""

    dataset: Dataset[B]

    @property
    def weights(self) -> Array:
        return self.dataset.weights

    @property
    def blocks(self) -> list[Self]:
        if len(blocks := self.dataset.blocks) == 1:
            return [self]
        return [replace(self, dataset=Dataset((block,))) for block in blocks]

    @property
    def has_outliers(self) -> bool:
        return any(partition.has_outliers for partition in self.dataset.partitions)

    def transform_designs(self, function: Callable[[Array], Array]) -> Self:
        partitions = tuple(x.transform_designs(function) for x in self.dataset.partitions)
        return replace(self, dataset=Dataset(partitions))

    def select_cases(self, indices: Integers) -> Self:
        return replace(self, dataset=self.dataset.select_cases(indices))

    def multiply_weights(self, multipliers: Array) -> Self:
        return replace(self, dataset=self.dataset.multiply_weights(multipliers))


@dataclass(frozen=True, eq=False)
class BlockSum[B: Block](DatasetObjective[B]):
    family: Family[B]

    @property
    def is_concave(self) -> bool:
        return self.family.is_concave

    @property
    def relaxations(self) -> list[Self]:
        return [replace(self, family=family) for family in self.family.relaxations]

    def evaluate(self, theta: Array, order: int) -> Derivatives:
        return self.dataset.map_reduce(lambda x: self.family.evaluate_block(x, theta, order))

    def compute_scores(self, theta: Array) -> Array:
        def compute_block_scores(block: B) -> Array:
            linear_predictors = block.compute_linear_predictors(theta)
            derivatives = self.family.evaluate_cases(linear_predictors, block.response, 1)
            return block.compute_case_gradients(derivatives.score)

        return _join_cases([compute_block_scores(block) for block in self.dataset.partitions])

    def compute_margins(self, direction: Array) -> Array:
        return _join_cases(
            [
                self.family.compute_margins(block.multiply_design(direction), block.response)
                for block in self.dataset.partitions
            ]
        )

    def compute_reported_information(self, theta: Array, observed: Array) -> Array:
        if (family := self.family.covariance_family) is self.family:
            return observed
        return replace(self, family=family).evaluate(theta, 2).information


def _join_cases(arrays: list[Array]) -> Array:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays, axis=-1)
