"""Multithreaded loops over cache-sized blocks of rows, during which BLAS uses one thread."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

import numpy as np
import scipy
lazy from threadpoolctl import ThreadpoolController

BLOCK_CELLS = 2**19
MIN_BLOCK_ROWS = 2048
MAX_BLOCK_ROWS = 32_768
MAX_THREADS = 8

_blas_lock = threading.Lock()
_blas_user_count = 0
_blas_limiter: Any = None


def split_rows(row_count: int, cells_per_row: int) -> list[slice]:
    """Return equal blocks of rows, each with about `BLOCK_CELLS` values."""
    block_size = min(max(BLOCK_CELLS // max(cells_per_row, 1), MIN_BLOCK_ROWS), MAX_BLOCK_ROWS)
    block_count = max(1, -(-row_count // block_size))
    return [
        slice(row_count * i // block_count, row_count * (i + 1) // block_count)
        for i in range(block_count)
    ]


def sum_over[T, R](function: Callable[[T], R], items: Sequence[T]) -> R:
    """Sum `function(item)` in an order that does not depend on thread scheduling."""
    thread_count = min(len(items), _count_worker_threads()) if len(items) > 1 else 1
    cancelled = threading.Event() if thread_count > 1 else None

    def sum_stride(first: int) -> Any:
        with np.errstate(all="ignore"):
            total: Any = function(items[first])
            for item in items[first + thread_count :: thread_count]:
                if cancelled and cancelled.is_set():
                    break
                total = total + function(item)
        return total

    if cancelled is None:
        return sum_stride(0)  # type: ignore[no-any-return]
    with _restrict_blas_to_one_thread(), ThreadPoolExecutor(thread_count - 1) as pool:
        try:
            futures = [pool.submit(sum_stride, first) for first in range(1, thread_count)]
            results = (future.result() for future in futures)
            return sum(results, sum_stride(0))  # type: ignore[no-any-return]
        finally:
            # After Ctrl-C the other threads stop at the end of their block.
            cancelled.set()


def run_parallel[T](function: Callable[[T], object], items: Sequence[T]) -> None:
    def run_item(item: T) -> int:
        function(item)
        return 1

    sum_over(run_item, items)


def limit_blas_threads(row_count: int) -> AbstractContextManager[None]:
    """Wrap an entire large job, because BLAS's threads busy-wait after a multithreaded product."""
    return _restrict_blas_to_one_thread() if row_count > MAX_BLOCK_ROWS else nullcontext()


@contextmanager
def _restrict_blas_to_one_thread() -> Iterator[None]:
    """The limit is process-wide, so it is reference counted and the last user restores it."""
    global _blas_user_count, _blas_limiter
    with _blas_lock:
        if not _blas_user_count:
            _blas_limiter = _get_blas_controller().limit(limits=1, user_api="blas")
        _blas_user_count += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_user_count -= 1
            if not _blas_user_count:
                _blas_limiter.restore_original_limits()


@cache
def _get_blas_controller() -> Any:
    # scipy.linalg bundles a second BLAS, which the controller finds only if it is loaded.
    _ = scipy.linalg
    return ThreadpoolController()


def _count_worker_threads() -> int:
    return min(os.process_cpu_count() or 1, MAX_THREADS)
