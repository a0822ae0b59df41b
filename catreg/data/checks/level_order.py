"""Check that the levels of an ordinal response are in a meaningful order."""

import functools
import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from catreg.data.checks.numerals import contradicts_numerals
from catreg.data.checks.rating_scales import contradicts_rating_scale
from catreg.data.frame import ModelFrame
from catreg.errors import CatregError, format_list
from catreg.formula.deparse import deparse_expression
from catreg.formula.inputs.dataframes import has_storage_order
from catreg.formula.syntax import (
    Apply,
    Expression,
    Name,
    Parenthesized,
    list_variable_names,
    strip_namespace,
)
from catreg.formula.values import Factor, Matrix, make_collation_key

SORT_KEYS: tuple[Callable[[str], Any], ...] = (
    str,  # Python, pandas and polars
    str.casefold,
    make_collation_key,  # R with ICU
    lambda level: re.sub(r"[\W_]", "", level.casefold()),  # locales that ignore punctuation
)
FACTOR_FUNCTIONS = {"factor", "ordered"}
ORDER_PRESERVING_FUNCTIONS = FACTOR_FUNCTIONS | {
    *("as.factor", "as.ordered", "droplevels", "fct_rev", "I", "as.integer", "as.numeric")
}
LEVEL_CODE = re.compile(r"[(\[]?(\d+|[a-zA-Z])(?:[\W_]|$)")


def require_ordinal_response(frame: ModelFrame, label: str) -> None:
    """Raise if the order of the response's levels is undefined or an artefact of sorting."""
    value = frame.values[label]
    if isinstance(value, Factor) and value.kind == "text" and len(value.levels) > 1:
        raise CatregError(
            f"The response {label} is text, whose order would be a guess. "
            + _format_order_hint(frame.variables[label])
        )
    require_meaningful_order(frame, label)


def require_meaningful_order(frame: ModelFrame, label: str) -> None:
    """Check the response and each factor that it inherits its order from."""
    response = frame.variables[label]
    sources = _list_order_sources(response)
    if not sources:
        return
    hint = _format_order_hint(sources[-1])
    if is_dictionary_encoded(frame, label):
        raise CatregError(
            f"The response {label} is an unordered Arrow dictionary, whose levels are in storage "
            f"order, usually that of first appearance. {hint}"
        )
    for parent, source in pairwise([response, *sources]):
        value = (
            frame.values[label]
            if source is response
            else frame.environment.evaluate_expression(source)
        )
        if isinstance(value, Matrix) and isinstance(source, Name):
            hint = "List the columns from lowest to highest in cbind()."
            require_level_order(value.names, f"the response {label}", hint)
        elif isinstance(value, Factor) and is_missorted(value.levels):
            if value.kind == "text" and source is not response and not _is_relabelled(parent):
                continue  # The enclosing factor() or as.numeric() defines the order.
            used_levels = value[frame.cases.indices].list_used_levels(frame.weights)
            require_level_order(value.levels, f"the response {label}", hint, used_levels)


def require_level_order(
    levels: Sequence[str], subject: str, hint: str, used_levels: Sequence[str] | None = None
) -> None:
    """Raise if ``levels`` are sorted as text and that misorders ``used_levels`` (default: all)."""
    used_levels = levels if used_levels is None else used_levels
    if conflict := _find_sorting_conflict(tuple(levels), tuple(used_levels)):
        raise CatregError(
            f"The levels of {subject} are sorted alphabetically, and that order contradicts "
            f"{conflict}: {format_list(used_levels)}. {hint}"
        )


def is_missorted(levels: tuple[str, ...]) -> bool:
    return _find_sorting_conflict(levels, levels) is not None


def find_order_conflict(levels: Sequence[str], *, allow_decreasing: bool = True) -> str | None:
    """Describe what the order of ``levels`` contradicts, or return None."""
    if _has_consecutive_codes(levels):
        return None
    if contradicts_numerals(levels, allow_decreasing=allow_decreasing):
        return "their numeric values"
    is_numbered = all(level.lstrip("+-")[:1].isdigit() for level in levels)
    if not is_numbered and contradicts_rating_scale(levels, allow_decreasing=allow_decreasing):
        return "their rating scale"
    return None


def is_dictionary_encoded(frame: ModelFrame, label: str) -> bool:
    """Whether the variable inherits its level order from an unordered Arrow dictionary."""
    data = frame.environment.data
    return any(
        isinstance(x, Name) and x.name in data.columns and has_storage_order(data[x.name])
        for x in _list_order_sources(frame.variables[label])
    )


def has_implicit_levels(frame: ModelFrame, label: str) -> bool:
    """Whether the levels come from sorting text or from a dictionary's storage order."""
    value = frame.values[label]
    return isinstance(value, Factor) and (
        value.kind == "text" or is_dictionary_encoded(frame, label)
    )


def has_explicit_levels(expression: Expression) -> bool:
    """Whether it is ``factor(x, levels = ...)`` with levels that are not computed from ``x``."""
    if not isinstance(expression, Apply) or _get_function_name(expression) not in FACTOR_FUNCTIONS:
        return False
    arguments = _bind_arguments(expression)
    return "levels" in arguments and set(list_variable_names(arguments["levels"])).isdisjoint(
        list_variable_names(arguments["x"])
    )


@functools.lru_cache(maxsize=64)
def _find_sorting_conflict(levels: tuple[str, ...], used_levels: tuple[str, ...]) -> str | None:
    keys = [list(map(key, levels)) for key in SORT_KEYS]
    if any(x == sorted(x) for x in keys[:-1]):
        return find_order_conflict(used_levels, allow_decreasing=False)
    if any(x in (sorted(x), sorted(x, reverse=True)) for x in keys):
        return find_order_conflict(used_levels)
    return None


def _has_consecutive_codes(levels: Sequence[str]) -> bool:
    """Prefixes such as "1. ", "2. " or "a) ", "b) " state the order, whatever follows them."""
    codes = [match[1] for level in levels if (match := LEVEL_CODE.match(level))]
    ranks = [int(code) if code.isdigit() else ord(code) for code in codes]
    return len(codes) == len(levels) and {b - a for a, b in pairwise(ranks)} == {1}


def _list_order_sources(expression: Expression) -> list[Expression]:
    """List `expression` and the arguments whose order it inherits; none if levels are explicit."""
    sources = [expression]
    while not has_explicit_levels(current := sources[-1]):
        if isinstance(current, Parenthesized):
            sources.append(current.inner)
        elif (
            isinstance(current, Apply) and _get_function_name(current) in ORDER_PRESERVING_FUNCTIONS
        ):
            sources.append(_bind_arguments(current)["x"])
        else:
            return sources
    return []


def _is_relabelled(expression: Expression) -> bool:
    return isinstance(expression, Apply) and "labels" in _bind_arguments(expression)


def _get_function_name(call: Apply) -> str:
    return deparse_expression(strip_namespace(call.function)) if call.bracket == "(" else ""


def _bind_arguments(call: Apply) -> dict[str, Expression]:
    """Match arguments to ``x``, ``levels`` and ``labels``: by partial name, then by position."""
    parameters = ("x", "levels", "labels")
    bound = {
        parameter: argument
        for name, argument in call.arguments
        for parameter in parameters
        if name and parameter.startswith("x" if name == "f" else name)
    }
    positional = (argument for name, argument in call.arguments if not name)
    return bound | dict(zip([x for x in parameters if x not in bound], positional, strict=False))


def _format_order_hint(source: Expression) -> str:
    return (
        "State the order in the formula, as in "
        f"factor({deparse_expression(source)}, levels = c(<lowest>, ..., <highest>))."
    )
