"""Progress bars for long computations, displayed in a terminal or notebook but not in a pipe."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

lazy from tqdm import tqdm

DELAY_SECONDS = 1.0
_is_nested: ContextVar[bool] = ContextVar("catreg_progress", default=False)


@contextmanager
def track_progress(label: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each step. Short or nested loops display no bar."""
    is_outermost, start_time, step_count = not _is_nested.get(), time.monotonic(), 0
    bar: Any = None

    def advance_progress() -> None:
        nonlocal bar, step_count
        step_count += 1
        if bar is not None:
            bar.update()
        elif is_outermost and time.monotonic() - start_time > DELAY_SECONDS:
            # With None, tqdm disables the bar outside a terminal, which would include notebooks.
            disable = False if "ipykernel" in sys.modules else None
            bar = tqdm(desc=label, total=total, initial=step_count, leave=False, disable=disable)

    token = _is_nested.set(True)
    try:
        yield advance_progress
    finally:
        _is_nested.reset(token)
        if bar is not None:
            bar.close()


def map_with_progress[T, R](function: Callable[[T], R], items: Iterable[T], label: str) -> list[R]:
    items, results = list(items), []
    with track_progress(label, len(items)) as advance_progress:
        for item in items:
            results.append(function(item))
            advance_progress()
    return results
