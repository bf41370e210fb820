"""Threads at one level only.

The BLAS thread limit is the budget for every pool here. So OMP_NUM_THREADS, threadpoolctl and joblib's
workers restrain fewdim as they do NumPy, and a pool that starts inside another runs serially.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

import scipy.linalg  # noqa: F401 (loads SciPy's BLAS before the libraries are listed)
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


class _SerialBlas:
    """The limit is global to the process, so the first thread in sets it and the last one out lifts it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.users = 0
        self.limit = ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self.lock:
            if self.users == 0:
                self.limit.enter_context(_blas().limit(limits=1))
            self.users += 1
        try:
            yield
        finally:
            with self.lock:
                self.users -= 1
                if self.users == 0:
                    self.limit.close()


serial_blas = _SerialBlas()


def thread_budget() -> int:
    """How many threads a computation that starts now may use."""
    limits = [library.num_threads for library in _blas().lib_controllers]
    return min(limits, default=1 if serial_blas.users else os.cpu_count() or 1)


def in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], *, worthwhile: bool = True
) -> list[Result]:
    """Map `work` over `items` in order. Keep each item under a second, so that Ctrl-C is prompt."""
    n_threads = thread_budget() if worthwhile and len(items) > 1 else 1
    if n_threads == 1:
        return [work(item) for item in items]
    with serial_blas():
        return list(_pool(os.getpid(), n_threads).map(work, items))


@cache
def _pool(process: int, n_threads: int) -> ThreadPoolExecutor:
    """One for each process, because threads do not survive a fork."""
    return ThreadPoolExecutor(n_threads, thread_name_prefix="fewdim")


def blocks(count: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `count` items."""
    size = max(1, size)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
