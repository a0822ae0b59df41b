"""Defaults that users set as in R, for the process or for a `with` block."""

import opcode
import sys
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from types import FrameType
from typing import Any, Self, TypedDict, Unpack

from catreg.errors import CatregError, format_suggestion, match_argument

OPTIMIZERS = ("newton", "R")
NA_ACTIONS = ("omit", "exclude", "fail")
INTEGER_RANGES = {"digits": (1, 22), "width": (10, 10_000), "scipen": (-9, 9999)}
WITH_PROLOGUE = [opcode.opmap["COPY"], opcode.opmap["LOAD_SPECIAL"]]

_process_options: dict[str, Any] = {
    "optimizer": "newton",
    "digits": 7,
    "width": 80,
    "scipen": 0,
    "show_signif_stars": True,
    "contrasts": ("contr.treatment", "contr.poly"),
    "na_action": "omit",
}
_block_options: ContextVar[tuple[dict[str, Any], ...]] = ContextVar("catreg_options", default=())


class OptionValues(TypedDict, total=False):
    optimizer: str
    digits: int
    width: int
    scipen: int
    show_signif_stars: bool
    contrasts: Sequence[str] | Mapping[str, str]
    na_action: str


class options:
    """Set defaults for the process, like R's ``options``, or for a ``with`` block and its thread.

    Parameters
    ----------
    previous
        The result of an earlier call. As in R, this restores the values that it replaced.
    **changes
        ``optimizer`` ("newton" or "R"), ``digits``, ``width``, ``scipen``, ``show_signif_stars``,
        ``na_action``, and ``contrasts`` (for unordered, then ordered factors).

    Examples
    --------
    >>> with options(digits=3):
    ...     rprint(3.14159)
    [1] 3.14
    >>> op = options(digits=4)
    >>> options(op)["digits"]
    7
    """

    def __init__(self, previous: options | None = None, /, **changes: Unpack[OptionValues]) -> None:
        self._changes = {name: _validate_option(name, value) for name, value in changes.items()}
        if previous is not None:
            self._changes = previous._replaced | self._changes
        self._replaced: dict[str, Any] = {}
        if self._changes and not _is_with_statement(sys._getframe(1)):
            self._replaced = {name: _process_options[name] for name in self._changes}
            _process_options.update(self._changes)

    def __enter__(self) -> Self:
        # After op = options(...), `with op:` converts the change into one for the block.
        _process_options.update(self._replaced)
        self._replaced = {}
        _block_options.set((*_block_options.get(), self._changes))
        return self

    def __exit__(self, *exception_info: object) -> None:
        _block_options.set(_block_options.get()[:-1])

    def __getitem__(self, name: str) -> Any:
        return get_option(match_argument("option", name, _process_options))

    def __repr__(self) -> str:
        values = self._changes or {name: get_option(name) for name in _process_options}
        return f"options({', '.join(f'{name}={value!r}' for name, value in values.items())})"


def get_option(name: str) -> Any:
    for changes in reversed(_block_options.get()):
        if name in changes:
            return changes[name]
    return _process_options[name]


def resolve_optimizer(name: str | None) -> str:
    return match_argument("optimizer", name or get_option("optimizer"), OPTIMIZERS)


def parse_na_action(name: object) -> str:
    suffix = name.removeprefix("na.").removeprefix("na_") if isinstance(name, str) else name
    return match_argument("na_action", suffix, NA_ACTIONS)


def _is_with_statement(frame: FrameType) -> bool:
    """Whether the call in progress heads a `with`, whose values no other thread may ever see."""
    following = frame.f_code.co_code[frame.f_lasti + 2 : frame.f_lasti + 40 : 2]
    return [x for x in following if x != opcode.opmap["CACHE"]][:2] == WITH_PROLOGUE


def _validate_option(name: str, value: Any) -> Any:
    if name not in _process_options:
        suggestion = format_suggestion(name, _process_options)
        raise CatregError(f"There is no option {name!r}. {suggestion}")
    if name == "optimizer":
        return match_argument(name, value, OPTIMIZERS)
    if name == "na_action":
        return parse_na_action(value)
    if name == "contrasts":
        pair = list(value.values()) if isinstance(value, Mapping) else value
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise CatregError('contrasts takes two names, such as ["contr.sum", "contr.poly"].')
        return tuple(pair)
    if name in INTEGER_RANGES:
        minimum, maximum = INTEGER_RANGES[name]
        if not isinstance(value, int) or not minimum <= value <= maximum:
            raise CatregError(f"{name}={value!r} must be an integer from {minimum} to {maximum}.")
    return value
