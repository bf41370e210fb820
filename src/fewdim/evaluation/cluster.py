"""Running tasks on a Dask cluster. Dask is an extra, so it is imported only here, and only when used."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from multiprocessing.pool import ThreadPool
from typing import Any

import numpy as np
from joblib import parallel_config

from ..core.arrays import Floats
from ..errors import InputError

_CONNECT_SECONDS = 5
_WORKER_SECONDS = 10


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """Make the scheduler at this address joblib's backend."""
    with _connect(address) as client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError as error:
            raise InputError(
                f"The Dask scheduler at {address} has no workers. Start some with: dask worker {address}"
            ) from error
        with parallel_config(backend="dask", client=client):
            yield


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            'A scheduler needs Dask. Install it from the fewdim folder: pip install ".[dask]"'
        ) from error
    remedy = "Give the address that 'dask scheduler' prints, as tcp://HOST:PORT."
    if not address.strip():  # Dask would start a cluster of its own
        raise InputError(f"The scheduler's address is empty. {remedy}")
    options = {"timeout": _CONNECT_SECONDS, "set_as_default": False}
    try:
        # Dask's own timeout does not cover a port that accepts and then says nothing, like the dashboard's.
        with ThreadPool(1) as pool:
            return pool.apply_async(Client, [address], options).get(2 * _CONNECT_SECONDS)
    except Exception as error:  # a wrong host, port and protocol each raise their own
        raise InputError(f"No Dask scheduler answers at {address}. {remedy}") from error


def as_finished(
    client: Any, work: Callable[[Floats, Any], Any], X: Floats, tasks: Sequence[Any]
) -> Iterator[Any]:
    """`work(X, task)` for each task, in the order in which they end."""
    from dask import config
    from distributed import KilledWorker, as_completed

    # joblib would scatter X, and scattered data dies with its workers. The result of a task is also fetched
    # once by each worker, but the scheduler can always make it again.
    with config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
        data = client.submit(np.asarray, X, pure=False)
        futures = client.map(work, [data] * len(tasks), tasks, pure=False)
    try:
        for future in as_completed(futures, loop=client.loop):
            yield future.result()
    except (CancelledError, KilledWorker, ImportError, OSError) as error:
        raise InputError(
            f"The Dask cluster could not finish ({type(error).__name__}: {str(error).strip()[:200]}). "
            "Check that the scheduler is running, and that the workers have fewdim and enough memory."
        ) from error
    finally:
        for future in [*futures, data]:
            future.release()
