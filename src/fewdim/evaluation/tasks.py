"""Independent tasks on one data matrix, run through joblib: threads by default, or any active backend."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from numbers import Integral
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend
from sklearn import config_context, get_config

from ..core.arrays import Floats
from ..core.threads import own_threads
from ..errors import InputError
from . import cluster

Result = TypeVar("Result")
Progress = Callable[[int, int], None]

# Each task holds a few copies of its rows. Past this size they take turns, and thread inside instead.
_LARGE_BYTES = 50_000_000
_MANY_ROWS = 100_000


def run_tasks(
    work: Callable[[Floats, Any], Result],
    X: Floats,
    tasks: Sequence[Any],
    n_jobs: int | None,
    progress: Progress | None,
) -> list[Result]:
    """`work(X, task)` for each task, in order. With one BLAS thread each, all workers agree exactly."""
    results: dict[int, Result] = {}
    for index, result in _as_finished(work, X, list(enumerate(tasks)), n_jobs):
        results[index] = result
        if progress:
            progress(len(results), len(tasks))
    return [results[index] for index in range(len(tasks))]


def remote_workers(n_jobs: int | None) -> int:
    """How many processes would take tasks; 0 if threads do."""
    backend = get_active_backend(prefer="threads")[0]
    is_remote = isinstance(n_jobs, Integral) and n_jobs != 0 and not getattr(backend, "uses_threads", False)
    return effective_n_jobs(n_jobs) if is_remote else 0


def n_threads_for(n_jobs: int | None) -> int:
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs={n_jobs!r} is not possible. Give a number of workers, or -1 for all cores.")
    return effective_n_jobs(n_jobs)


def under_config(work: Callable[..., Result]) -> Callable[..., Result]:
    """With the caller's configuration of scikit-learn, which no other thread or process has."""
    return partial(_configured, get_config(), work)


def _configured(config: dict, work: Callable[..., Result], *arguments: Any) -> Result:
    with config_context(**config):
        return work(*arguments)


def _as_finished(
    work: Callable[[Floats, Any], Result], X: Floats, numbered: list[tuple[int, Any]], n_jobs: int | None
) -> Iterator[tuple[int, Result]]:
    backend, run = get_active_backend()[0], partial(_run, under_config(work))
    if hasattr(backend, "client"):  # Dask's
        with backend.retrieval_context():  # frees this thread's place, if it is itself a worker's
            yield from cluster.as_finished(backend.client, partial(run, 1), X, numbered)
        return
    n_workers = n_threads_for(n_jobs)
    # Tasks that take turns have all the threads. So have the last few, if they would leave most workers idle.
    n_last = (
        0
        if remote_workers(n_jobs) or 2 * (len(numbered) % n_workers) > n_workers
        else len(numbered) % n_workers
    )
    n_together = 0 if X.nbytes > _LARGE_BYTES or len(X) > _MANY_ROWS else len(numbered) - n_last
    if n_together:
        return_as = "generator_unordered" if backend.supports_return_generator else "list"
        parallel = Parallel(n_jobs, prefer="threads", return_as=return_as, batch_size=1)
        yield from parallel(delayed(run)(1, X, task) for task in numbered[:n_together])
    yield from (run(n_workers, X, task) for task in numbered[n_together:])


def _run(
    work: Callable[[Floats, Any], Result], n_threads: int, X: Floats, numbered: tuple[int, Any]
) -> tuple[int, Result]:
    index, task = numbered
    with own_threads(n_threads):
        return index, work(X, task)
