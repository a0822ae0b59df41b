"""Test, on the training rows, that a row's value of a term does not depend on the other rows."""

from collections.abc import Callable, Iterable

import numpy as np

from catreg.arrays import Array, Integers
from catreg.formula.values import Dates, Factor, Matrix, Value, as_numbers

MAX_SAMPLE_ROWS = 200
MAX_PROBED_LEVELS = 10
VALUE_RTOL = 1e-9


def select_sample_rows(row_count: int) -> Integers:
    """Return evenly spaced indices, or all if ``row_count`` is at most MAX_SAMPLE_ROWS."""
    return np.arange(0, row_count, row_count // (MAX_SAMPLE_ROWS + 1) + 1)


def is_row_wise(
    evaluate_rows: Callable[[Integers], Value], expected: Value, inputs: Iterable[Value | Dates]
) -> bool:
    """Whether ``evaluate_rows(rows)`` is ``expected[rows]``, for a shuffled sample and single rows.

    ``inputs`` are the columns that the term reads.
    """
    extremes = np.unique(np.concatenate([_find_extreme_rows(x) for x in (expected, *inputs)]))
    generator = np.random.default_rng(0)
    sample_size = min(len(expected) // 2, MAX_SAMPLE_ROWS)
    sample = np.union1d(generator.choice(len(expected), sample_size, replace=False), extremes)
    sample = generator.permutation(sample)[: max(len(expected) - 1, 1)]
    for rows in (sample, *extremes[:, None]):
        try:
            actual = evaluate_rows(rows)
        except Exception:
            # A row-wise function may still reject a single row; that prediction then raises.
            if rows is sample:
                return False
        else:
            if not are_equal(actual, expected[rows]):
                return False
    return True


def are_equal(actual: Value | Dates, expected: Value | Dates, rtol: float = VALUE_RTOL) -> bool:
    """Factors are compared by label; missing values are equal."""
    if len(actual) != len(expected):
        return False
    if isinstance(actual, Factor) and isinstance(expected, Factor):
        # Codes alone would equate an unknown level with a missing value.
        has_same_missing = np.array_equal(actual.codes < 0, expected.codes < 0)
        codes = actual.set_levels(expected.levels).codes
        return has_same_missing and np.array_equal(codes, expected.codes)
    if isinstance(actual, Factor) or isinstance(expected, Factor):
        # A vector of missing values has no definite type.
        return _is_all_missing(actual) and _is_all_missing(expected)
    left, right = _get_columns(actual), _get_columns(expected)
    atol = rtol * 1e-3 * np.abs(right[np.isfinite(right)]).max(initial=0)
    return left.shape == right.shape and np.allclose(left, right, rtol, atol, equal_nan=True)


def _is_all_missing(value: Value | Dates) -> bool:
    missing = value.codes < 0 if isinstance(value, Factor) else np.isnan(_get_columns(value))
    return bool(missing.all())


def _get_columns(value: Value | Dates) -> Array:
    return value.columns if isinstance(value, Matrix) else as_numbers(value)[None]


def _find_extreme_rows(value: Value | Dates) -> Integers:
    """Find where clipping, imputation and pooling act: extremes, missing values and rare levels."""
    if isinstance(value, Factor):
        _, first_rows, counts = np.unique(value.codes, return_index=True, return_counts=True)
        by_count = first_rows[np.argsort(counts, kind="stable")]
        return np.concatenate([first_rows[:1], by_count[:MAX_PROBED_LEVELS], by_count[-1:]])
    numbers = _get_columns(value)[0]
    missing = np.isnan(numbers)
    lowest = np.where(missing, np.inf, numbers).argmin()
    highest = np.where(missing, -np.inf, numbers).argmax()
    return np.array([lowest, highest, missing.argmax(), len(numbers) - 1])
