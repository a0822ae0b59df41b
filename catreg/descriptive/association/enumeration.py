"""The exact p-value of an r x c table, by dynamic programming over its columns.

A state is the sorted row totals that the remaining columns must fill. It holds the distinct log
probabilities of the partial tables that lead to it, and the total probability of each.
"""

from collections import defaultdict

import numpy as np
import scipy

from catreg.arrays import Array
from catreg.errors import CatregError

MAX_OPERATIONS = 200_000_000
MAX_ARRAY_SIZE = 20_000_000
TRANSITION_COST = 100
"""The interpreter's overhead for one transition, in array elements."""
TIE_TOLERANCE = 1e-7
MERGE_DECIMALS = 9

type States = dict[tuple[int, ...], list[tuple[Array, Array]]]


def compute_exact_p(counts: Array) -> float:
    """Sum the probabilities of the tables with these margins that are at most as probable."""
    counts = counts.T if counts.shape[0] > counts.shape[1] else counts
    rows, columns = np.sort(counts.sum(axis=1)), np.sort(counts.sum(axis=0))
    _require_size(int(rows.sum()), MAX_ARRAY_SIZE)
    log_factorials = scipy.special.gammaln(np.arange(rows.sum() + 1) + 1)
    threshold = log_factorials[rows].sum() + log_factorials[columns].sum() + TIE_TOLERANCE
    threshold -= log_factorials[-1] + log_factorials[counts].sum()
    states: States = {tuple(rows.tolist()): [(np.zeros(1), np.ones(1))]}
    p_value, operation_count = 0.0, 0
    # The last column is determined by the others.
    for index, column_total in enumerate(columns[:-1]):
        successors: States = defaultdict(list)
        for state, paths in states.items():
            log_p, masses = _merge_paths(paths)
            # Every completion of a partial table that is below the threshold is also below it.
            is_extreme = log_p <= threshold
            p_value += masses[is_extreme].sum()
            log_p, masses = log_p[~is_extreme], masses[~is_extreme]
            if not len(log_p):
                continue
            remainders, log_steps = _enumerate_columns(state, column_total, log_factorials)
            operation_count += remainders.size
            if index == len(columns) - 2:
                _require_size(operation_count, MAX_OPERATIONS)
                cumulative_masses = np.append(0, masses.cumsum())
                path_counts = np.searchsorted(log_p, threshold - log_steps, side="right")
                p_value += np.exp(log_steps) @ cumulative_masses[path_counts]
                continue
            operation_count += len(log_steps) * (4 * len(log_p) + TRANSITION_COST)
            _require_size(operation_count, MAX_OPERATIONS)
            for remainder, log_step in zip(np.sort(remainders).tolist(), log_steps, strict=True):
                successors[tuple(remainder)].append((log_p + log_step, masses * np.exp(log_step)))
        states = successors
    return min(1.0, float(p_value))


def _merge_paths(paths: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """Return the distinct log probabilities in increasing order, and their total masses."""
    log_p, masses = (np.concatenate(arrays) for arrays in zip(*paths, strict=True))
    distinct, indices = np.unique(log_p.round(MERGE_DECIMALS), return_inverse=True)
    return distinct, np.bincount(indices, masses)


def _enumerate_columns(
    row_totals: tuple[int, ...], column_total: int, log_factorials: Array
) -> tuple[Array, Array]:
    """Return, for each possible column, the remaining row totals and its log probability."""
    cells, unassigned = np.zeros((1, 0), dtype=int), np.array([column_total])
    total = capacity = sum(row_totals)
    for row_total in row_totals:
        capacity -= row_total
        minimums = np.maximum(0, unassigned - capacity)
        sizes = np.minimum(row_total, unassigned) - minimums + 1
        _require_size(int(sizes.sum()) * len(row_totals), MAX_ARRAY_SIZE)
        parents = np.repeat(np.arange(len(sizes)), sizes)
        values = np.arange(len(parents)) + (minimums - sizes.cumsum() + sizes)[parents]
        cells, unassigned = np.column_stack([cells[parents], values]), unassigned[parents] - values
    remainders = np.array(row_totals) - cells
    constant = log_factorials[[*row_totals, column_total, total - column_total]].sum()
    log_denominators = (log_factorials[cells] + log_factorials[remainders]).sum(axis=1)
    return remainders, constant - log_factorials[total] - log_denominators


def _require_size(size: int, maximum: int) -> None:
    if size > maximum:
        raise CatregError(
            "x has too many tables with the same margins to enumerate. Pass "
            "simulate_p_value=True, or use chisq_test()."
        )
