"""Functions that build, convert and select from vectors."""

from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from catreg.arrays import Array
from catreg.errors import CatregError, format_list
from catreg.formula.functions.operators import (
    apply_binary_operator,
    make_sequence,
    validate_lengths,
    validate_vector_size,
)
from catreg.formula.functions.registry import read_flag, read_number, register_function
from catreg.formula.values import (
    LOGICAL_LEVELS,
    Factor,
    Matrix,
    Value,
    as_factor,
    as_logical,
    as_numbers,
    is_missing,
    list_element_strings,
    make_character_vector,
    make_logical_vector,
    parse_number,
    respell_levels,
)


@register_function("I", "offset", "identity", "as.matrix", "drop")
def apply_identity(x: Value) -> Value:
    return x


@register_function("as.vector")
def as_vector(x: Value) -> Value:
    if isinstance(x, Factor):
        return x if x.kind == "logical" else make_character_vector(x.codes, x.levels)
    return as_numbers(x)


@register_function("c", labels_arguments=True)
def concatenate_vectors(arguments: list[tuple[str, Value]]) -> Value:
    values = [value for _, value in arguments]
    validate_vector_size(sum(map(len, values)))
    return _concatenate_values(values)


@register_function("cbind", labels_arguments=True)
def bind_columns(arguments: list[tuple[str, Value]]) -> Matrix:
    row_count = validate_lengths(*(value for _, value in arguments))
    parts = [
        x
        if isinstance(x, Matrix)
        else Matrix(np.broadcast_to(as_numeric(x), (1, row_count)), (name,))
        for name, x in arguments
    ]
    names = tuple(name for part in parts for name in part.names)
    return Matrix(np.concatenate([part.columns for part in parts]), names)


@register_function("matrix")
def build_matrix(
    data: Value, nrow: Value | None = None, ncol: Value | None = None, byrow: Value | None = None
) -> Matrix:
    row_count = int(read_number(nrow, len(data) / read_number(ncol, 1)))
    values = as_numbers(data).reshape((row_count, -1), order="C" if read_flag(byrow) else "F")
    return Matrix(values.T, ("",) * values.shape[1])


@register_function("t")
def transpose_matrix(x: Value) -> Matrix:
    if not isinstance(x, Matrix):
        raise CatregError("it needs a matrix. Pass a DataFrame or a two-dimensional array.")
    return Matrix(x.columns.T, tuple(str(j + 1) for j in range(len(x))))


@register_function("ifelse")
def select_by_condition(test: Value, yes: Value, no: Value) -> Value:
    """A factor yields its labels, whereas in R it yields its codes."""
    row_count = validate_lengths(test, yes, no)
    condition_codes = np.broadcast_to(as_logical(test).codes, row_count)
    choices = _concatenate_values([yes, no, np.array([np.nan])])
    row = np.arange(row_count)
    return choices[
        np.select(
            [condition_codes > 0, condition_codes == 0],
            [row % len(yes), len(yes) + row % len(no)],
            -1,
        )
    ]


@register_function("if_else")
def select_by_condition_or_missing(
    condition: Value, true: Value, false: Value, missing: Value | None = None
) -> Value:
    result = select_by_condition(condition, true, false)
    return result if missing is None else select_by_condition(is_na(condition), missing, result)


@register_function("coalesce")
def fill_missing(x: Value, *others: Value) -> Value:
    return reduce(
        lambda result, other: select_by_condition(is_na(result), other, result), others, x
    )


@register_function("na_if")
def mask_equal_values(x: Value, y: Value) -> Value:
    return replace_values(x, apply_binary_operator("==", x, y), np.array([np.nan]))


@register_function("replace")
def replace_values(x: Value, list: Value, values: Value) -> Value:
    if len(values) != 1 or not (isinstance(list, Factor) and list.kind == "logical"):
        raise CatregError("it takes a condition and one value, as in replace(x, x == 99, NA).")
    result = select_by_condition(make_logical_vector(list.codes > 0), values, x)
    if isinstance(x, Factor) and x.kind in ("factor", "ordered"):
        return replace(as_factor(result).set_levels(x.levels), kind=x.kind)
    return result


@register_function("between")
def is_between(x: Value, left: Value, right: Value) -> Any:
    return apply_binary_operator(
        "&", apply_binary_operator(">=", x, left), apply_binary_operator("<=", x, right)
    )


@register_function("is.element", lookup_parameters=("table",))
def is_element(el: Value, table: Value) -> Any:
    return apply_binary_operator("%in%", el, table)


@register_function("match", lookup_parameters=("table",))
def match_values(x: Value, table: Value, nomatch: Value | None = None) -> Array:
    table_labels = list_element_strings(table)
    source = respell_levels(as_factor(x), table_labels)
    first_matches = {level: i + 1.0 for i, level in reversed(list(enumerate(table_labels)))}
    no_match_value = read_number(nomatch)
    return source.map_levels(
        [first_matches.get(level, no_match_value) for level in source.levels], no_match_value
    )


@register_function("findInterval", lookup_parameters=("vec",))
def find_interval(x: Value, vec: Value, *, left_open: Value | None = None) -> Array:
    values, edges = as_numbers(x), as_numbers(vec)
    if not np.all(np.diff(edges) >= 0):
        raise CatregError("its breaks must be in increasing order.")
    interval_numbers = np.searchsorted(edges, values, "left" if read_flag(left_open) else "right")
    return np.where(np.isnan(values), np.nan, interval_numbers)


@register_function("seq", is_positional=True)
def generate_sequence(
    from_: Value | None = None,
    to: Value | None = None,
    by: Value | None = None,
    length_out: Value | None = None,
) -> Array:
    start, stop = read_number(from_, 1), read_number(to, 1)
    if length_out is not None:
        length = np.ceil(read_number(length_out))
        step = read_number(
            by, 1 if to is None or from_ is None else (stop - start) / max(length - 1, 1)
        )
        is_anchored_at_end = from_ is None and to is not None
        return make_sequence(
            stop - step * (length - 1) if is_anchored_at_end else start, step, length
        )
    if to is None:
        start, stop = 1, start
    step = read_number(by, 1 if stop >= start else -1)
    return make_sequence(start, step, np.divide(stop - start, step) + 1)


@register_function("seq_len", is_positional=True)
def generate_indices(length_out: Value) -> Array:
    return make_sequence(1, 1, read_number(length_out))


@register_function("seq_along", is_positional=True)
def enumerate_elements(x: Value) -> Array:
    return np.arange(1, len(x) + 1)


@register_function("rep", is_positional=True)
def repeat_elements(
    x: Value, times: Value | None = None, length_out: Value | None = None, each: Value | None = None
) -> Value:
    if times is not None and len(times) > 1:
        validate_vector_size(as_numbers(times).sum())
        return x[np.repeat(np.arange(len(x)), as_numbers(times).astype(int))]
    run_length = int(read_number(each, 1))
    indices = make_sequence(
        0, 1, read_number(length_out, len(x) * run_length * int(read_number(times, 1)))
    )
    return x[(indices // run_length % len(x)).astype(np.intp)]


@register_function("rev", is_positional=True)
def reverse_elements(x: Value) -> Value:
    return x[::-1]


@register_function("sort", is_positional=True)
def sort_elements(x: Value, decreasing: Value | None = None) -> Value:
    keys = x.codes if isinstance(x, Factor) else as_numbers(x)
    order = np.argsort(keys, kind="stable")
    return x[order[~is_missing(x)[order]][:: -1 if read_flag(decreasing) else 1]]


@register_function("unique", is_statistic=True)
def select_unique_elements(x: Value) -> Value:
    keys = x.codes if isinstance(x, Factor) else as_numbers(x)
    return x[np.sort(np.unique(keys, return_index=True)[1])]


@register_function("length", is_statistic=True)
def count_elements(x: Value) -> Array:
    return np.array([len(x)])


@register_function("is.na")
def is_na(x: Value) -> Factor:
    return make_logical_vector(is_missing(x))


@register_function("is.finite")
def is_finite(x: Value) -> Factor:
    return make_logical_vector(np.isfinite(as_numbers(x)))


@register_function("is.nan")
def is_nan(x: Value) -> Factor:
    return make_logical_vector(np.isnan(as_numbers(x)))


@register_function("is.infinite")
def is_infinite(x: Value) -> Factor:
    return make_logical_vector(np.isinf(as_numbers(x)))


@register_function("complete.cases")
def is_complete_case(x: Value, *others: Value) -> Factor:
    return make_logical_vector(~reduce(np.logical_or, map(is_missing, others), is_missing(x)))


@register_function("xor")
def apply_exclusive_or(x: Value, y: Value) -> Factor:
    a, b = as_logical(x).codes, as_logical(y).codes
    return make_logical_vector(a != b, (a < 0) | (b < 0))


@register_function("as.numeric", "as.double", "unclass")
def as_numeric(x: Value) -> Array:
    if isinstance(x, Factor) and x.kind == "text":
        return x.map_levels([parse_number(level) for level in x.levels], np.nan)
    if isinstance(x, Factor) and x.stored_codes is not None:
        if uncoded := [level for level in x.list_used_levels() if level not in x.stored_codes]:
            raise CatregError(
                f"the column's categories have changed since it was read, and "
                f"{format_list(uncoded)} has no code in attrs['value_labels']. For the level "
                "indices 1, 2, ..., write as.numeric(factor(x)); for other scores, create a "
                "numeric column."
            )
        return x.map_levels([x.stored_codes.get(level, np.nan) for level in x.levels], np.nan)
    if isinstance(x, Factor) and x.kind != "logical":
        return x.map_levels(np.arange(1.0, len(x.levels) + 1), np.nan)
    return as_numbers(x)


@register_function("as.integer")
def as_integer(x: Value) -> Array:
    return np.asarray(np.trunc(as_numeric(x)))


@register_function("as.logical")
def convert_to_logical(x: Value) -> Factor:
    if isinstance(x, Factor) and x.kind != "logical":
        normalized_levels = tuple(
            {"T": "TRUE", "F": "FALSE"}.get(level, level.upper()) for level in x.levels
        )
        return Factor(x.codes, normalized_levels, "logical").set_levels(LOGICAL_LEVELS)
    return as_logical(x)


def _concatenate_values(values: list[Value]) -> Value:
    """Return one vector of the widest type among them: logical, then number, then text."""
    if not values:
        raise CatregError("it needs at least one value.")
    # A literal NA is a number here but a logical in R, so it must not widen the type.
    typed = [x for x in values if len(x) > 1 or not is_missing(x).all()] or values
    kinds = {x.kind if isinstance(x, Factor) else "number" for x in typed}
    if kinds == {"logical"}:
        codes = np.concatenate([as_logical(x).codes for x in values])
        return Factor(codes, LOGICAL_LEVELS, "logical")
    if kinds <= {"logical", "number"}:
        return np.concatenate([as_numbers(x) for x in values])
    factors = [as_factor(x) for x in values]
    levels = list(dict.fromkeys(level for factor in factors for level in factor.levels))
    return make_character_vector(
        np.concatenate([factor.set_levels(levels).codes for factor in factors]), levels
    )
