"""Threads at one level only.

The BLAS thread limit is the budget for every pool here. So OMP_NUM_THREADS, threadpoolctl and joblib's
workers restrain fewdim as they do NumPy, and a pool that starts inside another runs serially.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache, cached_property, reduce
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import LibController, ThreadpoolController

from .arrays import Floats, ceil_div

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORTH_SHARING = 1 << 19  # cells


class lazy(cached_property[Result]):
    """A cached property without Python 3.11's lock, which all instances share and a fork can leave held."""

    def __init__(self, compute: Callable[[Any], Result]) -> None:
        super().__init__(compute)
        self.lock = nullcontext()


def _blas() -> list[LibController]:
    """The BLAS libraries that are loaded. Listing them is slow, so only SciPy's arrival repeats it."""
    return _list_blas(with_scipy="scipy.linalg.lapack" in sys.modules)


@cache
def _list_blas(with_scipy: bool) -> list[LibController]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


def _is_per_thread(library: LibController) -> bool:
    """Whether each thread has a limit of its own, where other libraries have one for the process."""
    kind = library.internal_api
    return kind == "mkl" or (kind == "openblas" and library.threading_layer == "openmp")


def _set_limit(library: LibController, n_threads: int) -> None:
    """From 3.8, threadpoolctl ignores all threads but the first to set OpenBLAS, until that is cleared."""
    clear_owner = getattr(library, "clear_controlling_thread", lambda force: None)
    clear_owner(force=True)
    library.set_num_threads(n_threads)
    clear_owner(force=True)


class _SerialBlas:
    """Holds BLAS at one thread. A thread restores its own limits, and the last one out the process's."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.users = 0
        self.process_limits: dict[LibController, int] = {}

    @contextmanager
    def __call__(self) -> Iterator[None]:
        to_restore: dict[LibController, int] = {}
        with self.lock:
            for library in _blas():
                if (limit := library.num_threads) != 1:
                    saved = to_restore if _is_per_thread(library) else self.process_limits
                    saved[library] = limit
                    _set_limit(library, 1)
            self.users += 1
        try:
            yield
        finally:
            with self.lock:
                self.users -= 1
                if self.users == 0:
                    to_restore |= self.process_limits
                    self.process_limits.clear()
                for library, limit in to_restore.items():
                    if library.num_threads == 1:  # or else someone has set another meanwhile
                        _set_limit(library, limit)


_serial_blas = _SerialBlas()
if hasattr(os, "register_at_fork"):  # a thread that held the lock does not exist in the child
    os.register_at_fork(after_in_child=lambda: setattr(_serial_blas, "lock", threading.Lock()))
_granted: ContextVar[int] = ContextVar("threads granted to this thread", default=0)


@contextmanager
def own_threads(most: int | None = None) -> Iterator[None]:
    """Spend the budget on `in_threads` alone.

    After each product, BLAS's idle threads spin for a tenth of a second, which takes the cores from ours.
    """
    budget = thread_budget()
    token = _granted.set(min(budget, most or budget))
    try:
        with _serial_blas():
            yield
    finally:
        _granted.reset(token)


def thread_budget() -> int:
    """How many threads a computation that starts now may use."""
    return _granted.get() or min((library.num_threads for library in _blas()), default=os.cpu_count() or 1)


def in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], *, worthwhile: bool = True
) -> list[Result]:
    """Map `work` over `items` in order. Keep each item under a second, so that Ctrl-C is prompt."""
    n_threads = thread_budget() if worthwhile and len(items) > 1 else 1
    if n_threads == 1:
        return [work(item) for item in items]
    with _serial_blas():
        try:
            results = _pool(os.getpid(), n_threads).map(own_threads(1)(work), items)
        except RuntimeError as error:  # not from `work`, whose errors come with the results
            raise MemoryError(str(error)) from error
        return list(results)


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
    n_parts = 1 if cells < _WORTH_SHARING else 2 * ceil_div(cells, 1 << 22)
    return blocks(count, ceil_div(count, n_parts))


def product(few: Floats, large: Floats) -> Floats:
    """`few @ large`, shared between threads along the longer side of `large`."""
    if large.size < _WORTH_SHARING:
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


def row_products(rows: Floats) -> Floats:
    """`rows @ rows.T`. Each share makes a square array of its own, so there are few where that is large."""
    p = rows.shape[1]
    parts = shares(p, min(rows.size, max(p * p // 20, 1 << 20)))
    return reduce(np.add, in_threads(lambda part: rows[:, part] @ rows[:, part].T, parts))
