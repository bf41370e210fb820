"""Threads at one level only.

The BLAS thread limit is the budget for every pool here. So OMP_NUM_THREADS, threadpoolctl and joblib's
workers restrain fewdim as they do NumPy, and a pool that starts inside another runs serially.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache, cached_property, reduce
from typing import Any, TypeVar

import numpy as np
import scipy.linalg  # noqa: F401 (loads SciPy's BLAS before the libraries are listed)
from threadpoolctl import ThreadpoolController

from .arrays import Floats

Item = TypeVar("Item")
Result = TypeVar("Result")


class lazy(cached_property[Result]):
    """A cached property without Python 3.11's lock, which all instances share and a fork can leave held."""

    def __init__(self, compute: Callable[[Any], Result]) -> None:
        super().__init__(compute)
        self.lock = nullcontext()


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


_serial_blas = _SerialBlas()
if hasattr(os, "register_at_fork"):  # a thread that held the lock does not exist in the child
    os.register_at_fork(after_in_child=lambda: setattr(_serial_blas, "lock", threading.Lock()))
_granted: ContextVar[int] = ContextVar("threads granted to this thread", default=0)


@contextmanager
def own_threads(most: int | None = None) -> Iterator[None]:
    """Spend the budget on `in_threads` alone.

    After each product, BLAS's idle threads spin for a tenth of a second, which takes the cores from ours.
    """
    token = _granted.set(min(thread_budget(), most or thread_budget()))
    try:
        with _serial_blas():
            yield
    finally:
        _granted.reset(token)


def thread_budget() -> int:
    """How many threads a computation that starts now may use."""
    if granted := _granted.get():
        return granted
    limits = [library.num_threads for library in _blas().lib_controllers]
    return min(limits, default=1 if _serial_blas.users else os.cpu_count() or 1)


def in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], *, worthwhile: bool = True
) -> list[Result]:
    """Map `work` over `items` in order. Keep each item under a second, so that Ctrl-C is prompt."""
    n_threads = thread_budget() if worthwhile and len(items) > 1 else 1
    if n_threads == 1:
        return [work(item) for item in items]
    with _serial_blas():
        return list(_pool(os.getpid(), n_threads).map(work, items))


@cache
def _pool(process: int, n_threads: int) -> ThreadPoolExecutor:
    """One for each process, because threads do not survive a fork."""
    return ThreadPoolExecutor(n_threads, thread_name_prefix="fewdim")


def blocks(count: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `count` items."""
    size = max(1, size)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def shares(count: int, cells: int) -> list[slice]:
    """Slices of `count` items that hold `cells` in all, for threads. They never depend on the budget."""
    n_parts = 1 if cells < 1 << 19 else 2 * -(-cells // (1 << 22))
    return blocks(count, -(-count // n_parts))


def product(few: Floats, large: Floats) -> Floats:
    """`few @ large`, shared between threads along the longer side of `large`."""
    if large.size < 1 << 19:
        return few @ large
    if len(large) > large.shape[1]:
        return reduce(
            np.add, in_threads(lambda part: few[:, part] @ large[part], shares(len(large), large.size))
        )
    result = np.empty((len(few), large.shape[1]))
    in_threads(
        lambda part: np.matmul(few, large[:, part], out=result[:, part]), shares(large.shape[1], large.size)
    )
    return result
