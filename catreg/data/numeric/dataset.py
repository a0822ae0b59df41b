"""The cases of a fit, in partitions, behind `map_reduce`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from catreg.arrays import Array, Integers
from catreg.data.numeric.blocks import Block
from catreg.parallel import split_rows, sum_over


@dataclass(frozen=True, eq=False)
class Dataset[B: Block]:
    """Cases of positive weight. Each partition is divided further into cache-sized blocks."""

    partitions: tuple[B, ...]

    @cached_property
    def blocks(self) -> list[B]:
        return [block for partition in self.partitions for block in _split_partition(partition)]

    @cached_property
    def weights(self) -> Array:
        weights = [partition.response.weights for partition in self.partitions]
        return weights[0] if len(weights) == 1 else np.concatenate(weights)

    def map_reduce[R](self, function: Callable[[B], R]) -> R:
        """Sum `function(block)` on threads, in an order that does not depend on their timing."""
        return sum_over(function, self.blocks)

    def collect_cases(self) -> B:
        """Return all the cases as one block."""
        return self.partitions[0].concatenate_with(self.partitions[1:])

    def select_cases(self, indices: Integers) -> Self:
        """Return the cases at `indices`; increasing `indices` preserve the partitions."""
        if len(self.partitions) == 1 or np.any(np.diff(indices) < 0):
            return replace(self, partitions=(self.collect_cases().select_cases(indices),))
        partitions = [
            partition.select_cases(indices[(start <= indices) & (indices < stop)] - start)
            for partition, start, stop in self._iter_bounds()
        ]
        return replace(self, partitions=tuple(x for x in partitions if x.case_count))

    def multiply_weights(self, multipliers: Array) -> Self:
        """Multiply each case's weight, and drop the cases whose multiplier is zero."""
        partitions = tuple(
            partition.multiply_weights(multipliers[start:stop])
            for partition, start, stop in self._iter_bounds()
        )
        return replace(self, partitions=partitions).select_cases(np.flatnonzero(multipliers))

    def _iter_bounds(self) -> Iterator[tuple[B, int, int]]:
        bounds = np.cumsum([0, *(partition.case_count for partition in self.partitions)]).tolist()
        for partition, (start, stop) in zip(self.partitions, pairwise(bounds), strict=True):
            yield partition, start, stop

    def __getstate__(self) -> dict[str, Any]:
        # Blocks are views, which a pickle would store as copies.
        return {"partitions": self.partitions}


def _split_partition[B: Block](partition: B) -> list[B]:
    slices = split_rows(partition.case_count, partition.cells_per_case)
    return [partition] if len(slices) == 1 else [partition.select_cases(rows) for rows in slices]
