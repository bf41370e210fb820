"""BLAS has one thread while fewdim's own threads work, and its limit back afterwards."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import fewdim
from fewdim.core import threads
from fewdim.evaluation.tasks import run_tasks

X = np.zeros((1, 1))


def limits():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


@pytest.fixture(autouse=True)
def two_threads():
    """As in a new process, no thread has a claim on OpenBLAS during the test."""
    if not limits():
        pytest.skip("needs a BLAS whose threads can be limited")
    limiter = threadpool_limits(2, "blas")
    with threadpool_limits():  # gives up the claim
        pass
    yield
    with limiter:
        pass


@pytest.mark.parametrize("claimed", [False, True])
def test_the_first_thread_in_need_not_be_the_last_one_out(claimed):
    first_in, second_in, first_out = threading.Event(), threading.Event(), threading.Event()

    def first():
        with threads.own_threads():
            first_in.set()
            assert second_in.wait(30)
        first_out.set()

    def second():
        assert first_in.wait(30)
        with threads.own_threads():
            second_in.set()
            assert first_out.wait(30)
            return limits()

    with threadpool_limits(2, "blas") if claimed else nullcontext(), ThreadPoolExecutor(2) as pool:
        jobs = pool.submit(first), pool.submit(second)
        assert [job.result() for job in jobs] == [None, {1}]
        assert limits() == {2}
        with threadpool_limits(3, "blas"):  # the living threads have left no claim behind
            assert limits() == {3}


@pytest.mark.parametrize("n_callers", [1, 3])
def test_compare_restores_the_limit(n_callers):
    data = fewdim.datasets.wide(30, 10, n_informative=2)

    def compare(_):
        return fewdim.compare(data.X, data.y, methods=["plsda", "lda"], cv=3, n_jobs=2).to_dict()

    with ThreadPoolExecutor(n_callers) as pool:
        results = list(pool.map(compare, range(3)))
        assert limits() == {2}
    assert results == [results[0]] * 3


@pytest.mark.filterwarnings("ignore:.*tasks")  # joblib's, of the tasks that it cancels
@pytest.mark.parametrize("failing", ["task", "progress"])
def test_an_error_ends_the_tasks_and_restores_the_limit(failing):
    workers, started, both, failed = set(), [], threading.Barrier(2), threading.Event()

    def work(_, task):
        workers.add(threading.current_thread())
        started.append(task)
        if task < 2:
            both.wait(30)
        if task > 0:
            failed.wait(30)
        elif failing == "task":
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        run_tasks(work, X, range(100), 2, lambda done, total: done / 0)
    failed.set()
    for worker in list(workers):
        worker.join(5)
    assert len(started) < 10
    assert limits() == {2}


class PerThreadBlas(threading.local):
    """As OpenBLAS is when built with OpenMP."""

    internal_api, threading_layer, num_threads = "openblas", "openmp", 2

    def set_num_threads(self, num_threads):
        self.num_threads = num_threads


def test_a_limit_for_each_thread_is_set_and_restored_in_each(monkeypatch):
    library, both = PerThreadBlas(), threading.Barrier(2)
    monkeypatch.setattr(threads, "_blas", lambda: [library])

    def seen(*_):
        both.wait(30)
        return library.num_threads, threads.thread_budget()

    assert run_tasks(seen, X, range(4), 2, None) == [(1, 1)] * 4
    assert threads.in_threads(seen, range(4)) == [(1, 1)] * 4
    assert library.num_threads == 2

    def around(limit):
        library.num_threads = limit
        with threads.own_threads():
            inside, _ = seen()
        return inside, library.num_threads

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(around, [3, 4])) == [(1, 3), (1, 4)]


def test_the_blas_of_scipy_is_limited_though_it_is_loaded_later():
    script = """if True:
        import sys, threadpoolctl
        from fewdim.core.threads import own_threads
        with own_threads():
            assert "scipy" not in sys.modules
        import scipy.linalg
        with threadpoolctl.threadpool_limits(2), own_threads():
            print({library["num_threads"] for library in threadpoolctl.threadpool_info()})"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "{1}"


def test_a_thread_that_cannot_start_is_a_lack_of_memory(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    with pytest.raises(RuntimeError):  # an error of the work itself stays what it is
        threads.in_threads(refuse, range(2))
    threads._pool.cache_clear()
    monkeypatch.setattr(threading.Thread, "start", refuse)
    with pytest.raises(MemoryError):
        threads.in_threads(abs, range(2))
    assert limits() == {2}
