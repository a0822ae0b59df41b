"""Functions that create factors and change their levels."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from catreg.arrays import Array
from catreg.errors import CatregError, emit_warning, format_list, format_suggestion
from catreg.formula.functions.operators import cross_factors, make_sequence
from catreg.formula.functions.registry import read_flag, read_number, read_string, register_function
from catreg.formula.functions.states import (
    CutState,
    FactorKind,
    FactorState,
    InteractionState,
    LevelState,
)
from catreg.formula.values import (
    Factor,
    Value,
    as_factor,
    as_numbers,
    conform_levels,
    find_non_numbers,
    format_close_match,
    is_missing,
    list_element_strings,
    make_character_vector,
    make_logical_vector,
    respell_levels,
    validate_level_count,
)

MAX_CHECKED_NAMES = 10


def apply_factor(state: FactorState, x: Value) -> Factor:
    source = _add_missing_level(as_factor(x)) if state.has_missing_level else as_factor(x)
    return _recode_factor(state, source, is_numeric=not isinstance(x, Factor))


@register_function("factor", apply_step=apply_factor, null_as_empty_parameters=("exclude",))
def learn_factor(
    x: Value,
    levels: Value | None = None,
    labels: Value | None = None,
    exclude: Value | None = None,
    ordered: Value | None = None,
) -> tuple[FactorState, Factor]:
    source = as_factor(x)
    validate_level_count(len(source.levels) if levels is None else len(levels))
    # An exclude that does not list NA makes NA a level.
    has_missing_level = levels is None and exclude is not None and not is_missing(exclude).any()
    if has_missing_level:
        source = _add_missing_level(source)
    if levels is None:
        input_levels = source.list_used_levels()
    else:
        input_levels = list_element_strings(levels[np.flatnonzero(~is_missing(levels))])
        if len(set(input_levels)) < len(input_levels):
            raise CatregError(f"its levels {format_list(input_levels)} are not all different.")
        if isinstance(x, Factor):
            _warn_if_misspelled(input_levels, source)
    excluded = set() if exclude is None else set(list_element_strings(exclude))
    included = tuple(level for level in input_levels if level not in excluded)
    state = FactorState(
        input_levels=tuple(input_levels),
        rejects_new_levels=levels is None,
        has_missing_level=has_missing_level,
        levels=included,
        labels=included
        if labels is None
        else _expand_labels(list_element_strings(labels), len(included)),
        kind="ordered" if read_flag(ordered, default=source.kind == "ordered") else "factor",
    )
    return state, _recode_factor(state, source, is_numeric=not isinstance(x, Factor))


@register_function("ordered", "as.ordered", apply_step=apply_factor)
def learn_ordered(
    x: Value, levels: Value | None = None, labels: Value | None = None
) -> tuple[FactorState, Factor]:
    return learn_factor(x, levels, labels, ordered=make_logical_vector(np.array([True])))


@register_function("droplevels", apply_step=apply_factor)
def learn_used_levels(x: Value) -> tuple[FactorState, Factor]:
    return learn_factor(x)


def apply_levels(state: LevelState, x: Value) -> Factor:
    return replace(conform_levels(x, state.levels, "it"), kind=state.kind, stored_codes=None)


@register_function("as.factor", apply_step=apply_levels)
def learn_levels(x: Value) -> tuple[LevelState, Factor]:
    """A factor retains its unused levels and its contrasts."""
    if isinstance(x, Factor) and x.kind in ("factor", "ordered"):
        factor = replace(x, stored_codes=None)
    else:
        _, factor = learn_factor(x)
    return learn_level_order(factor, factor.levels)


def learn_level_order(factor: Factor, levels: Iterable[str]) -> tuple[LevelState, Factor]:
    """Order the levels of `factor` by their first occurrence in `levels`."""
    state = LevelState(
        tuple(dict.fromkeys(levels)), "ordered" if factor.kind == "ordered" else "factor"
    )
    return state, factor.set_levels(state.levels)


@register_function("relevel", apply_step=apply_levels)
def learn_reference_level(x: Value, ref: Value) -> tuple[LevelState, Factor]:
    _, factor = learn_levels(x)
    if factor.kind == "ordered":
        raise CatregError("an ordered factor has no reference. Use factor(x, ordered = FALSE).")
    reference = list_element_strings(ref)[0]
    if isinstance(ref, np.ndarray):
        if not 1 <= read_number(ref) <= len(factor.levels):
            raise CatregError(
                f"a numeric ref is a level position from 1 to {len(factor.levels)}, not "
                f'{reference}. Try "{reference}".'
            )
        reference = factor.levels[int(read_number(ref)) - 1]
    return learn_level_order(factor, [_require_level(reference, factor), *factor.levels])


def apply_forcats_levels(state: LevelState, f: Value) -> Factor:
    """`apply_levels` for the functions of forcats, whose first parameter is `f`."""
    return apply_levels(state, f)


@register_function("fct_rev", apply_step=apply_forcats_levels)
def learn_reversed_levels(f: Value) -> tuple[LevelState, Factor]:
    _, factor = learn_levels(f)
    return learn_level_order(factor, reversed(factor.levels))


@register_function("fct_relevel", apply_step=apply_forcats_levels)
def learn_leading_levels(f: Value, *levels: Value) -> tuple[LevelState, Factor]:
    _, factor = learn_levels(f)
    leading = [_require_level(name, factor) for x in levels for name in list_element_strings(x)]
    return learn_level_order(factor, [*leading, *factor.levels])


def apply_missing_level(state: LevelState, x: Value) -> Factor:
    return _add_missing_level(apply_levels(state, x))


@register_function("addNA", apply_step=apply_missing_level)
def learn_missing_level(x: Value, ifany: Value | None = None) -> tuple[LevelState, Factor]:
    """`ifany` has no effect, because the model frame drops the level if no row has it."""
    state, factor = learn_levels(x)
    return state, _add_missing_level(factor)


@register_function("levels", is_statistic=True)
def list_levels(x: Value) -> Factor:
    levels = as_factor(x).levels
    return make_character_vector(np.arange(len(levels)), levels)


@register_function("nlevels", is_statistic=True)
def count_levels(x: Value) -> Array:
    return np.array([len(as_factor(x).levels)])


@register_function("gl", is_positional=True)
def generate_levels(
    n: Value, k: Value, length: Value | None = None, labels: Value | None = None
) -> Factor:
    level_count, run_length = int(read_number(n)), int(read_number(k))
    validate_level_count(level_count)
    indices = make_sequence(0, 1, read_number(length, level_count * run_length))
    codes = (indices // run_length % level_count).astype(np.intp)
    names = _expand_labels([""] if labels is None else list_element_strings(labels), level_count)
    return Factor(codes, names).set_levels(dict.fromkeys(names))


def apply_interaction(state: InteractionState, *values: Value) -> Factor:
    factors = [
        conform_levels(x, levels, "it") for x, levels in zip(values, state.levels, strict=True)
    ]
    return cross_factors(factors, state.separator, state.is_first_fastest)


@register_function("interaction", apply_step=apply_interaction)
def learn_interaction(
    *values: Value,
    sep: Value | None = None,
    drop: Value | None = None,
    lex_order: Value | None = None,
) -> tuple[InteractionState, Factor]:
    """`drop` has no effect, because the model frame drops unused levels."""
    factors = [as_factor(x) for x in values]
    levels = tuple(factor.levels for factor in factors)
    state = InteractionState(levels, read_string(sep, "."), not read_flag(lex_order))
    return state, apply_interaction(state, *factors)


def apply_cut(state: CutState, x: Value) -> Value:
    values, breaks = as_numbers(x), state.breaks
    codes = np.searchsorted(breaks, values, side="left" if state.is_right_closed else "right") - 1
    if state.includes_endpoints:
        codes[values == breaks[0]], codes[values == breaks[-1]] = 0, len(breaks) - 2
    codes[codes == len(breaks) - 1] = -1
    if state.labels is None:
        return np.where(codes < 0, np.nan, codes + 1)
    return Factor(codes, state.labels, state.kind).set_levels(dict.fromkeys(state.labels))


@register_function("cut", apply_step=apply_cut)
def learn_cut(
    x: Value,
    breaks: Value,
    labels: Value | None = None,
    include_lowest: Value | None = None,
    right: Value | None = None,
    dig_lab: Value | None = None,
    ordered_result: Value | None = None,
) -> tuple[CutState, Value]:
    values = as_numbers(x)
    edges = _learn_breaks(values, as_numbers(breaks))
    is_right_closed, includes_endpoints = read_flag(right, default=True), read_flag(include_lowest)
    names: tuple[str, ...] | None
    if labels is None:
        digits = int(read_number(dig_lab, 3))
        names = _format_intervals(edges, digits, is_right_closed, includes_endpoints)
    elif isinstance(labels, Factor) and labels.kind == "logical":
        names = None
    else:
        names = _expand_labels(list_element_strings(labels), len(edges) - 1)
    kind: FactorKind = "ordered" if read_flag(ordered_result) else "factor"
    state = CutState(edges, is_right_closed, includes_endpoints, names, kind)
    return state, apply_cut(state, values)


def validate_compared_literal(operator: str, column: object, literal: object) -> None:
    """Report a misspelled level, which would compare as FALSE in every row."""
    if not (isinstance(column, Factor) and isinstance(literal, Factor) and literal.kind == "text"):
        return
    if column.kind == "logical" or len(literal) >= len(column) or not literal.levels:
        return
    if operator != "%in%" and column.kind != "text":
        _require_level(literal.levels[0], column)
    elif operator in ("==", "!=", "%in%"):
        _warn_if_misspelled(literal.levels, column)


def _require_level(name: str, factor: Factor) -> str:
    if name not in factor.levels:
        raise CatregError(f"{name!r} is not a level. {format_suggestion(name, factor.levels)}")
    return name


def _warn_if_misspelled(names: Sequence[str], factor: Factor) -> None:
    """Warn if a name resembles a level, or if none is a level. Other absent names are harmless."""
    absent = set(names).difference(factor.levels)
    for name in [name for name in names if name in absent and name.strip()][:MAX_CHECKED_NAMES]:
        unlisted_levels = sorted(set(factor.levels).difference(names))
        suggestion = (
            format_close_match(name, unlisted_levels).strip() if find_non_numbers([name]) else ""
        )
        if suggestion or absent.issuperset(names):
            hint = suggestion or f"The values are {format_list(factor.levels)}."
            emit_warning(f"No row has the value {name!r}. {hint}")
            return


def _recode_factor(state: FactorState, source: Factor, *, is_numeric: bool) -> Factor:
    if state.rejects_new_levels:
        source = conform_levels(source, state.input_levels, "it")
    elif is_numeric:
        source = respell_levels(source, state.input_levels)
    codes = source.set_levels(state.levels).codes
    return Factor(codes, state.labels, state.kind).set_levels(dict.fromkeys(state.labels))


def _add_missing_level(factor: Factor) -> Factor:
    codes = np.where(factor.codes < 0, len(factor.levels), factor.codes.astype(np.int32))
    levels = (*factor.levels, "NA")
    return replace(factor, codes=codes, levels=levels).set_levels(dict.fromkeys(levels))


def _learn_breaks(values: Array, breaks: Array) -> Array:
    if len(breaks) > 1:
        validate_level_count(len(breaks))
        if len(np.unique(breaks)) < len(breaks) or np.isnan(breaks).any():
            raise CatregError(
                f"its breaks {format_list(breaks.tolist())} must be distinct numbers."
            )
        return np.sort(breaks)
    if not breaks[0] >= 2 or np.isnan(values).all():
        raise CatregError("it needs a non-missing value and at least two intervals.")
    validate_level_count(breaks[0])
    lower, upper = np.nanmin(values), np.nanmax(values)
    # The outer limits are extended by a thousandth of the range, to include the extremes.
    margin = ((upper - lower) or abs(lower) or 1) / 1000
    if lower == upper:
        return np.linspace(lower - margin, upper + margin, int(breaks[0]) + 1)
    edges = np.linspace(lower, upper, int(breaks[0]) + 1)
    edges[[0, -1]] = lower - margin, upper + margin
    return edges


def _format_intervals(
    edges: Array, min_digits: int, is_right_closed: bool, includes_endpoints: bool
) -> tuple[str, ...]:
    for digits in range(min(max(min_digits, 1), 17), 18):
        limits = [f"{edge + 0:.{digits}g}".replace("inf", "Inf") for edge in edges]
        if len(set(limits)) == len(limits):
            break
    if limits[0] == "-Inf" and limits[-1] == "Inf":
        limits[-1] = " Inf"  # R pads the two infinities to one width
    names = [f"({a},{b}]" if is_right_closed else f"[{a},{b})" for a, b in pairwise(limits)]
    if includes_endpoints:
        index = 0 if is_right_closed else -1
        names[index] = f"[{names[index][1:-1]}]"
    return tuple(names)


def _expand_labels(labels: list[str], level_count: int) -> tuple[str, ...]:
    """Return a label for each level; a single label is a prefix for the level numbers."""
    if len(labels) == level_count:
        return tuple(labels)
    if len(labels) != 1:
        raise CatregError(f"it has {len(labels)} labels for {level_count} levels.")
    return tuple(f"{labels[0]}{i + 1}" for i in range(level_count))
