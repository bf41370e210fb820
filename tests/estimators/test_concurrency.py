"""Estimators work from several threads at once, and in a forked child."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

from estimators.catalogue import ALL, each, make, outputs
from estimators.forked import assert_passes_in_a_child
from estimators.tables import table
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_info, threadpool_limits

from fewdim.core import threads
from fewdim.core.neighbours.fast import screen as screening

# Enough rows that the neighbour kernels are split over threads of their own.
X, y, X_new = table(400, 6, 3, n_new=1200)


def fit_and_apply(name):
    return outputs(make(name, cv=3, max_neighbors=5).fit(X, y), X_new)


def blas_limits():
    return [library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"]


@each(ALL)
def test_threads_that_fit_or_share_a_model_get_the_serial_result(name):
    with threadpool_limits(1):
        expected = fit_and_apply(name)
    shared = make(name, cv=3, max_neighbors=5).fit(X, y)
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(4) as pool:
        before = blas_limits()
        jobs = [pool.submit(fit_and_apply, name) for _ in range(2)]
        jobs += [pool.submit(outputs, shared, X_new) for _ in range(2)]
        for job in jobs:
            assert_allclose(job.result(), expected, atol=1e-9)
        assert blas_limits() == before


def test_a_child_forked_after_a_fit_gets_the_same_results():
    expected = {name: fit_and_apply(name) for name in ALL}

    def compare():
        for name in ALL:
            assert_allclose(fit_and_apply(name), expected[name], atol=1e-9)

    assert_passes_in_a_child(compare, seconds=60)


def test_a_child_forked_while_another_thread_is_at_work_does_not_wait_for_it(monkeypatch):
    fit_and_apply("PLSDA"), fit_and_apply("KNN")
    at_work, forked, screen = Event(), Event(), screening.Screen

    def slow_screen(*arguments):
        if not at_work.is_set():
            with threads._serial_blas.lock:
                at_work.set()
                forked.wait(30)
        return screen(*arguments)

    monkeypatch.setattr(screening, "Screen", slow_screen)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(make("KNN").fit(X, y).predict, X[:1])
        assert at_work.wait(30)
        try:
            assert_passes_in_a_child(lambda: (fit_and_apply("PLSDA"), fit_and_apply("KNN")), seconds=20)
        finally:
            forked.set()
