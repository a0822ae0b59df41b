"""Lattice rules and batching, for choice probabilities that are integrals."""

from collections.abc import Callable
from functools import cache

import numpy as np

from catreg.arrays import Array
from catreg.parallel import run_parallel

BATCH_CELLS = 2**17
LATTICE_SIZES = (1, 127, 251, 509, 1021)
"""Primes, indexed by the number of dimensions."""


@cache
def build_lattice(dimension_count: int) -> Array:
    """Return (dimensions, points) in the unit cube; predictions use them for every case.

    This is the Korobov lattice of minimal discrepancy, after the tent transform that suits
    nonperiodic integrands. Each margin consists of the midpoints of equal intervals.
    """
    size = LATTICE_SIZES[min(dimension_count, len(LATTICE_SIZES) - 1)]

    def generate_points(generator: int) -> Array:
        steps = np.array([pow(generator, k, size) for k in range(dimension_count)], np.intp)
        return np.asarray((np.outer(steps, np.arange(size)) % size + 0.25) / size)

    def compute_discrepancy(points: Array) -> float:
        terms: Array = 4 / 3 + 2 * points * (points - 1)
        return round(float(terms.prod(axis=0).mean()), 10)

    best = min(map(generate_points, range(1, size // 2 + 2)), key=compute_discrepancy)
    return np.asarray(1 - np.abs(2 * best - 1))


def split_batches(unit_count: int, cells_per_unit: int) -> list[slice]:
    """Return ranges of units whose working arrays fit in the CPU cache."""
    size = max(1, BATCH_CELLS // cells_per_unit)
    return [slice(start, start + size) for start in range(0, unit_count, size)]


def map_batches(
    function: Callable[[Array], Array], values: Array, row_count: int, cells_per_case: int
) -> Array:
    """Apply `function` to batches of (any, cases) `values`, and return (`row_count`, cases)."""
    result = np.empty((row_count, values.shape[1]))

    def fill_batch(cases: slice) -> None:
        result[:, cases] = function(values[:, cases])

    run_parallel(fill_batch, split_batches(values.shape[1], cells_per_case) or [slice(0)])
    return result
