"""catreg's exception and warning types, and functions that format their messages."""

import difflib
import os
import sys
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType

PACKAGE_DIRECTORY = os.path.dirname(__file__) + os.sep
WARNINGS_SUPPRESSED: ContextVar[bool] = ContextVar("warnings_suppressed", default=False)


class CatregError(ValueError):
    """The type of every deliberate error; R's counterpart is ``stop``.

    Examples
    --------
    >>> issubclass(CatregError, ValueError)
    True
    """


class CatregWarning(UserWarning):
    """The type of every warning, attributed to the caller's line; R's counterpart is ``warning``.

    Examples
    --------
    >>> issubclass(CatregWarning, UserWarning)
    True
    """


def find_caller_frame() -> tuple[FrameType, int]:
    """Return the innermost frame outside catreg, and its distance from the calling frame."""
    frame, depth = sys._getframe(1), 0
    while frame.f_back and frame.f_code.co_filename.startswith(PACKAGE_DIRECTORY):
        frame, depth = frame.f_back, depth + 1
    return frame, depth


def emit_warning(message: str) -> None:
    if not WARNINGS_SUPPRESSED.get():
        warnings.warn(message, CatregWarning, stacklevel=find_caller_frame()[1] + 1)


@contextmanager
def suppress_warnings() -> Iterator[None]:
    """Disable ``emit_warning`` in the current context only.

    ``warnings.catch_warnings`` swaps the process's filters, which corrupts them under threads.
    """
    with WARNINGS_SUPPRESSED.set(True):
        yield


def format_list(items: Iterable[object], max_count: int = 6) -> str:
    """Quote the first `max_count` items, and count the remaining ones."""
    quoted = [repr(str(item)) if isinstance(item, str) else str(item) for item in items]
    remaining_count = len(quoted) - max_count
    return ", ".join(quoted[:max_count]) + (
        f" and {remaining_count} more" if remaining_count > 0 else ""
    )


def format_suggestion(name: object, candidates: Iterable[object]) -> str:
    """Return a sentence that suggests the closest of `candidates`, or else lists them."""
    by_casefold = {str(candidate).casefold(): candidate for candidate in candidates}
    if matches := difflib.get_close_matches(str(name).casefold(), by_casefold, n=1):
        return f"Did you mean {format_list([by_casefold[matches[0]]])}?"
    return f"Choose from {format_list(by_casefold.values(), max_count=12)}." if by_casefold else ""


def match_argument[T](argument: str, value: object, choices: Collection[T]) -> T:
    """Match a value or, as R's ``match.arg`` does, a unique prefix of one."""
    matches = [c for c in choices if isinstance(value, str | int) and c == value]
    if not matches and isinstance(value, str) and value:
        matches = [c for c in choices if isinstance(c, str) and c.startswith(value)]
    if len(matches) != 1:
        raise CatregError(
            f"{argument}={value!r} is not available. {format_suggestion(value, choices)}"
        )
    return matches[0]
