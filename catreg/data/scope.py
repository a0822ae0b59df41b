"""What a formula may take from its caller: plain values, and the names of the caller's objects."""

import inspect
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from copy import copy
from datetime import date
from numbers import Real
from types import CodeType, FrameType, LazyImportType
from typing import Any

import numpy as np
import pandas as pd

from catreg.errors import CatregError, find_caller_frame
from catreg.formula.inputs.dataframes import as_vector
from catreg.formula.syntax import Expression, list_variable_names

BASIC_TYPES = (Real, str, date, list, tuple, range, np.ndarray, np.generic, pd.Series, pd.Index)
TABULAR_TYPES = (pd.api.extensions.ExtensionArray, pd.DataFrame)


def capture_scope(
    expressions: Iterable[Expression], defined_names: Collection[str]
) -> dict[str, Any]:
    """Copy the caller's data values that `expressions` name, except for `defined_names`.

    Functions are never captured.
    """
    names = {
        name for x in expressions for name in list_variable_names(x) if name not in defined_names
    }
    return {
        name: copy(value)
        for name in names
        if isinstance(value := as_vector(find_variable(name)), BASIC_TYPES + TABULAR_TYPES)
    }


def find_variable(name: str) -> Any:
    """Return the value that ``name`` has in the caller's lexical scope, or None."""
    frame = find_caller_frame()[0]
    for enclosing in _iterate_enclosing_frames(frame):
        if name in (variables := enclosing.f_locals):
            value = variables[name]
            break
    else:
        value = frame.f_globals.get(name)
        if isinstance(value, (*BASIC_TYPES, *TABULAR_TYPES, LazyImportType)):
            _reject_shadowed_global(name, frame)
    return value.resolve() if isinstance(value, LazyImportType) else value


def get_scope_name() -> str:
    """Return the qualified name of the calling function or module."""
    frame = find_caller_frame()[0]
    return f"{frame.f_globals.get('__name__')}:{frame.f_code.co_qualname}"


def find_caller_name(value: object) -> str | None:
    """Return the caller's name for an object, for use as a label only."""
    for names in _iterate_namespaces():
        for name, candidate in list(names.items()):
            if candidate is value and not name.startswith("_"):
                return name
    return None


def _iterate_namespaces() -> Iterator[Mapping[str, Any]]:
    """Yield the caller's namespaces, innermost first."""
    frame = find_caller_frame()[0]
    yield from (enclosing.f_locals for enclosing in _iterate_enclosing_frames(frame))
    yield frame.f_globals


def _iterate_enclosing_frames(frame: FrameType) -> Iterator[FrameType]:
    """Yield ``frame``, then the running frames of the functions whose source encloses it.

    A name that occurs only in a formula's text is not a closure variable, so a lambda, a generator
    expression or a nested function has it only in those frames.
    """
    current: FrameType | None = frame
    while current is not None:
        yield current
        if not current.f_code.co_flags & inspect.CO_NESTED:
            return
        current = _find_enclosing_frame(current, current.f_back) or _search_threads(current)


def _find_enclosing_frame(inner: FrameType, frame: FrameType | None) -> FrameType | None:
    while frame is not None:
        code = frame.f_code
        is_function = code.co_flags & inspect.CO_OPTIMIZED and frame.f_globals is inner.f_globals
        if is_function and _contains_code(code, inner.f_code):
            return frame
        frame = frame.f_back
    return None


def _search_threads(inner: FrameType) -> FrameType | None:
    """Find the function that submitted ``inner`` to a thread pool, if only one thread is in it."""
    stacks = sys._current_frames().values()
    matches = [frame for stack in stacks if (frame := _find_enclosing_frame(inner, stack))]
    return matches[0] if len(matches) == 1 else None


def _contains_code(outer: CodeType, inner: CodeType) -> bool:
    children = (x for x in outer.co_consts if isinstance(x, CodeType))
    return any(child is inner or _contains_code(child, inner) for child in children)


def _reject_shadowed_global(name: str, frame: FrameType) -> None:
    """Raise if ``name`` is local to an enclosing function that has already returned."""
    path, is_nested, _ = frame.f_code.co_qualname.partition(".<locals>.")
    if not is_nested:
        return
    first, *attributes = path.split(".")
    function: Any = frame.f_globals.get(first)
    for attribute in attributes:
        function = getattr(function, attribute, None)
    code = getattr(inspect.unwrap(function), "__code__", None)
    while code is not None and _contains_code(code, frame.f_code):
        if name in code.co_varnames + code.co_cellvars:
            raise CatregError(
                f"{name} is a local variable of {code.co_name}(), and its value is not available "
                f"in {frame.f_code.co_name}. Pass it as context={{{name!r}: {name}}}."
            )
        children = (x for x in code.co_consts if isinstance(x, CodeType))
        code = next((x for x in children if _contains_code(x, frame.f_code)), None)
