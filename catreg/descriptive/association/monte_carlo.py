"""Monte Carlo p-values from random tables."""

from collections.abc import Callable

import scipy

from catreg.arguments import make_random_generator, require_count
from catreg.arrays import Array
from catreg.errors import CatregError

MAX_REPLICATES = 10_000_000
MAX_SIMULATED_CELLS = 1_000_000_000
BATCH_CELL_COUNT = 1_000_000
TIE_TOLERANCE = 1e-12


def simulate_p(
    counts: Array,
    compute_statistics: Callable[[Array], Array],
    replicate_count: int,
    seed: int | None,
    probabilities: Array | None = None,
) -> float:
    """Return the proportion of tables, `counts` included, with at least its statistic.

    The tables have the margins of `counts`, or are multinomial with `probabilities`.
    `compute_statistics` maps an array of shape (tables, cells) to one value for each table.
    """
    replicate_count = require_count("B", replicate_count, 1, MAX_REPLICATES)
    if replicate_count * counts.size > MAX_SIMULATED_CELLS:
        raise CatregError(f"B times the cell count exceeds {MAX_SIMULATED_CELLS:,}. Reduce B.")
    generator = make_random_generator(seed)
    observed = compute_statistics(counts.reshape(1, -1))[0]
    threshold = observed - TIE_TOLERANCE * abs(observed)
    batch_size, extreme_count = max(1, BATCH_CELL_COUNT // counts.size), 0
    for start in range(0, replicate_count, batch_size):
        size = min(batch_size, replicate_count - start)
        if probabilities is None:
            distribution = scipy.stats.random_table(counts.sum(axis=1), counts.sum(axis=0))
            tables = distribution.rvs(size, random_state=generator)
        else:
            tables = generator.multinomial(counts.sum(), probabilities, size)
        extreme_count += int((compute_statistics(tables.reshape(size, -1)) >= threshold).sum())
    return (extreme_count + 1) / (replicate_count + 1)


def describe_simulation(replicate_count: int) -> str:
    return f" with simulated p-value (based on {int(replicate_count)} replicates)"
