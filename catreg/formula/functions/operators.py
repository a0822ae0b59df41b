"""R's operators, with its three-valued logic."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from catreg.arrays import Array
from catreg.errors import CatregError, format_list
from catreg.formula.functions.registry import read_number
from catreg.formula.values import (
    SECONDS_PER_DAY,
    Dates,
    Factor,
    Matrix,
    Value,
    as_dates,
    as_factor,
    as_logical,
    as_numbers,
    find_non_numbers,
    is_missing,
    make_collation_key,
    make_logical_vector,
    respell_levels,
    validate_level_count,
)

MAX_VECTOR_SIZE = 10_000_000
ARITHMETIC: dict[str, np.ufunc] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "%%": np.mod,
    "%/%": np.floor_divide,
}
COMPARISONS: dict[str, np.ufunc] = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    ">": np.greater,
    "<=": np.less_equal,
    ">=": np.greater_equal,
}


def apply_elementwise(operation: Callable[..., Array], *operands: Value) -> Value:
    """Apply arithmetic; a matrix keeps its shape and column names."""
    validate_lengths(*operands)
    result = operation(*(x.columns if isinstance(x, Matrix) else as_numbers(x) for x in operands))
    names = [x.names for x in operands if isinstance(x, Matrix) and len(x.names) == len(result)]
    return Matrix(result, names[0]) if names else result


def validate_lengths(*operands: Value | Dates) -> int:
    lengths = {len(x) for x in operands} - {1}
    if len(lengths) > 1:
        raise CatregError(
            f"it combines vectors of lengths {' and '.join(map(str, sorted(lengths)))}. "
            "To test against several values, use %in%."
        )
    return max(lengths, default=1)


def apply_unary_operator(operator: str, operand: Value) -> Value:
    if operator == "!":
        condition = as_logical(operand)
        return make_logical_vector(condition.codes == 0, condition.codes < 0)
    if operator == "~":
        raise CatregError("a formula cannot be a value. R negates a condition with !.")
    return apply_elementwise(np.negative if operator == "-" else np.positive, operand)


def apply_binary_operator(operator: str, left: Any, right: Any) -> Any:
    if isinstance(left, Dates) or isinstance(right, Dates):
        return _apply_date_operator(operator, left, right)
    if operator in ARITHMETIC:
        return apply_elementwise(ARITHMETIC[operator], left, right)
    if operator in COMPARISONS:
        return _compare_values(operator, left, right)
    if operator in ("&", "&&", "|", "||"):
        validate_lengths(left, right)
        a, b = as_logical(left).codes, as_logical(right).codes
        # FALSE determines an "and", and TRUE an "or", even if the other operand is NA.
        absorbing_value = operator[0] == "|"
        is_determined = (a == absorbing_value) | (b == absorbing_value)
        return make_logical_vector(
            is_determined == absorbing_value, ~is_determined & ((a < 0) | (b < 0))
        )
    if operator == "%in%":
        return _test_membership(left, right)
    if operator == ":" and _has_labels(left) and _has_labels(right):
        return cross_factors([left, right], ":")
    if operator == ":":
        start, stop = read_number(left), read_number(right)
        return make_sequence(start, 1 if stop >= start else -1, abs(stop - start) + 1)
    raise CatregError(f"formulas have no operator {operator}.")


def cross_factors(
    factors: Sequence[Factor], separator: str, is_first_fastest: bool = False
) -> Factor:
    """Return a factor with a level for each combination of levels."""
    validate_lengths(*factors)
    step = -1 if is_first_fastest else 1
    sizes = [len(factor.levels) for factor in factors[::step]]
    validate_level_count(math.prod(sizes))
    codes = np.broadcast_arrays(*(factor.codes for factor in factors[::step]))
    cells = np.ravel_multi_index(codes, [max(size, 1) for size in sizes], mode="clip")
    names = [separator.join(x[::step]) for x in product(*(f.levels for f in factors[::step]))]
    result = Factor(np.where(np.min(codes, axis=0) < 0, -1, cells), tuple(names))
    return result.set_levels(dict.fromkeys(names))


def validate_vector_size(length: float) -> None:
    if not 0 <= length <= MAX_VECTOR_SIZE:
        raise CatregError(
            f"a vector created in a formula may have from 0 to {MAX_VECTOR_SIZE:,} elements."
        )


def make_sequence(start: float, step: float, length: float) -> Array:
    validate_vector_size(length)
    return start + step * np.arange(int(length + 1e-10), dtype=float)


def select_elements(source: Value, rows: Value | None, column: Value | None = None) -> Value:
    """``x[i]``, ``x[-i]``, ``x[condition]`` and ``m[, j]``."""
    if isinstance(source, Matrix) and column is not None:
        column_indices = _resolve_indices(column, len(source.names))
        source = Matrix(
            source.columns[column_indices], tuple(source.names[j] for j in column_indices)
        )
        source = source.columns[0] if len(column_indices) == 1 else source
    if isinstance(rows, Factor) and rows.kind in ("factor", "ordered"):
        # As in as.numeric(levels(f))[f], a factor indexes by its codes.
        if isinstance(source, Factor):
            return replace(source, codes=rows.map_levels(source.codes[: len(rows.levels)], -1))
        return rows.map_levels(as_numbers(source)[: len(rows.levels)], np.nan)
    return source if rows is None else source[_resolve_indices(rows, len(source))]


def _resolve_indices(index: Value, length: int) -> Array:
    if isinstance(index, Factor) and index.kind == "logical":
        return np.flatnonzero(index.codes > 0)
    numbers = as_numbers(index).astype(int)
    if np.any(np.abs(as_numbers(index)) > length) or is_missing(index).any():
        raise CatregError(f"its index must be from 1 to {length}, and not missing.")
    all_indices = np.arange(length)
    if (numbers < 0).all():
        return np.delete(all_indices, -numbers - 1)
    return np.asarray(all_indices.take(numbers[numbers > 0] - 1))


def _apply_date_operator(operator: str, left: Any, right: Any) -> Any:
    """Combine dates with dates or date strings; with a number, they are converted to numbers."""
    if all(isinstance(x, Dates) or _has_labels(x) for x in (left, right)):
        a, b = as_dates(left), as_dates(right)
        if operator in (*COMPARISONS, "%in%"):
            return apply_binary_operator(operator, a.to_seconds(b), b.to_seconds(a))
        if operator != "-" or not (a.in_days and b.in_days):
            raise CatregError('compute their difference with difftime(a, b, units = "days").')
        return apply_binary_operator("-", a.to_seconds(), b.to_seconds()) / SECONDS_PER_DAY
    result = apply_binary_operator(operator, as_numbers(left), as_numbers(right))
    if operator in ("+", "-") and isinstance(left, Dates) and left.in_days:
        # A fraction of a day is inexact, which would move a full hour into the preceding hour.
        return Dates(as_dates(result).timestamps.round("us"), in_days=True)
    return result


def _has_labels(value: Value) -> bool:
    return isinstance(value, Factor) and value.kind != "logical"


def _compare_values(operator: str, left: Value, right: Value) -> Factor:
    validate_lengths(left, right)
    missing = is_missing(left) | is_missing(right)
    if not (_has_labels(left) or _has_labels(right)):
        return make_logical_vector(
            COMPARISONS[operator](as_numbers(left), as_numbers(right)), missing
        )
    a, b = as_factor(left), as_factor(right)
    is_ordering = operator not in ("==", "!=")
    order = next((x.levels for x in (a, b) if x.kind == "ordered"), None)
    if is_ordering and order is None and not a.kind == b.kind == "text":
        non_numbers = find_non_numbers((a if _has_labels(left) else b).levels)
        detail = f" An operand contains {format_list(non_numbers)}." * bool(non_numbers)
        raise CatregError(f"{operator} needs numbers on both sides, or an ordered factor.{detail}")
    # Format a number as the levels do: 100000 may be stored as 1e+05.
    b = b if _has_labels(right) else respell_levels(b, a.levels)
    levels = [*dict.fromkeys(a.levels + b.levels)]
    if is_ordering:
        levels = list(order or sorted(levels, key=make_collation_key))
    ranks = a.set_levels(levels).codes, b.set_levels(levels).codes
    return make_logical_vector(COMPARISONS[operator](*ranks), (ranks[0] < 0) | (ranks[1] < 0))


def _test_membership(left: Value, right: Value) -> Factor:
    has_missing = bool(is_missing(right).any())
    if _has_labels(left) or _has_labels(right):
        factor = as_factor(left)
        table = as_factor(right)
        if not _has_labels(right):
            table = respell_levels(table, factor.levels)
        labels = set(table.list_used_levels())
        return make_logical_vector(
            factor.map_levels([level in labels for level in factor.levels], has_missing)
        )
    numbers = as_numbers(left)
    return make_logical_vector(
        np.isin(numbers, as_numbers(right)) | (has_missing & np.isnan(numbers))
    )
