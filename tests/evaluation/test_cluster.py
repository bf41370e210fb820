"""Other backends give the local result. The Dask tests use a real scheduler and two worker processes."""

import os
import signal
import socket
import sys
import time
from collections import Counter

import numpy as np
import pytest
from joblib import parallel_config
from simulated import spectra
from sklearn import config_context
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import GroupKFold
from typer.testing import CliRunner

import fewdim as fd
from fewdim.cli.app import app
from fewdim.evaluation import cluster as routes
from fewdim.evaluation.tasks import run_tasks

DATA = fd.datasets.wide(36, 12, n_informative=3, shift=2, n_classes=3)


def compared(**options):
    methods = ["plsda", "knn"]
    result = fd.compare(DATA.X, DATA.y, methods=methods, cv=3, repeats=2, n_permutations=5, **options)
    probabilities = [result[name].model.predict_proba(DATA.X).tolist() for name in methods]
    return result.to_dict(), result.permutation.null_scores.tolist(), probabilities


@pytest.fixture(scope="module")
def local():
    return compared(n_jobs=1)


@pytest.fixture(scope="module")
def distributed():
    return pytest.importorskip("distributed", reason='needs pip install ".[dask]"')


def start(distributed, n_workers):
    return distributed.LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )


@pytest.fixture(scope="module")
def client(distributed):
    with start(distributed, 2) as cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


@pytest.mark.parametrize("backend", ["loky", "multiprocessing"])
def test_worker_processes_give_the_local_result(local, backend):
    with parallel_config(backend=backend, max_nbytes=0):  # so that the data is mapped, as large data is
        assert compared(n_jobs=2) == local


def test_a_race_with_bands_and_a_cut_off_gives_the_local_result_on_dask(client):
    (X, y), new = spectra(40), spectra(5, 1)[0]

    def outputs():
        result = fd.compare(X, y, transform="baseline", band_width=15, specificity=0.9, cv=3, repeats=2)
        assert any(outcome.reason for outcome in result.methods.values())
        return result.to_dict(), result.model.outlier_scores(new).to_dict(), result.model.formula().to_dict()

    local = outputs()
    with parallel_config(backend="dask", client=client):
        assert outputs() == local


@pytest.mark.filterwarnings("ignore::FutureWarning")  # of defaults that scikit-learn will change
@pytest.mark.parametrize("backend", ["threading", "loky", "multiprocessing", "dask"])
def test_the_configuration_of_scikit_learn_reaches_the_workers(backend, request):
    methods = {
        "rfe": RFECV(LogisticRegression(), step=6, cv=GroupKFold(2)),
        "logistic": LogisticRegressionCV(Cs=2, cv=GroupKFold(2)),
    }

    def routed(n_jobs):
        with config_context(enable_metadata_routing=True):
            result = fd.compare(DATA.X, DATA.y, np.arange(36) // 2, methods, cv=2, repeats=1, n_jobs=n_jobs)
            return [result[name].model.predict_proba(DATA.X).tolist() for name in methods], result.to_dict()

    expected = routed(1)
    options = {"client": request.getfixturevalue("client")} if backend == "dask" else {}
    with parallel_config(backend=backend, **options):
        assert routed(2) == expected


def test_dask_gives_the_local_result(client, local):
    with parallel_config(backend="dask", client=client):
        assert compared() == local
    assert min(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0


def test_the_data_reaches_each_worker_once(client, distributed):
    def copy_in_use(X, task):
        vars(distributed.get_worker()).setdefault("seen", []).append(X)  # so that no id is reused
        time.sleep(0.05)
        return os.getpid(), id(X)

    X = np.random.default_rng(0).normal(size=(100, 1000))
    with parallel_config(backend="dask", client=client):
        copies = Counter(run_tasks(copy_in_use, X, range(30), -1, None))
    assert len(copies) == len({process for process, _ in copies}) == 2


def test_the_scheduler_option_gives_the_local_result(client, tmp_path):
    DATA.X.assign(label=DATA.y).to_csv(tmp_path / "data.csv", index=False)
    line = ["compare", str(tmp_path / "data.csv"), "--methods", "plsda", "--repeats", "1", "--json"]

    def executed():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    before, there = executed(), CliRunner().invoke(app, [*line, "--scheduler", client.scheduler.address])
    assert (there.exit_code, there.stdout) == (0, CliRunner().invoke(app, line).stdout)
    assert executed() >= before + 6


def test_killing_the_worker_that_holds_the_data_changes_nothing(client, local):
    processes = client.run(os.getpid)
    killed = []

    def kill_one(done, total):
        if not killed:
            holders = next(found for key, found in client.who_has().items() if key.startswith("asarray"))
            killed.append(processes[holders[0]])
            os.kill(killed[0], signal.SIGKILL)

    with parallel_config(backend="dask", client=client):
        assert compared(progress=kill_one) == local
    assert killed[0] not in client.run(os.getpid).values()


def refusal(address):
    with pytest.raises(fd.InputError) as caught, routes.on_cluster(address):
        pass
    return str(caught.value)


def test_an_unreachable_or_idle_scheduler_is_named(distributed, monkeypatch):
    monkeypatch.setattr(routes, "_WORKER_SECONDS", 0.2)
    with start(distributed, 0) as cluster:
        assert "has no workers" in refusal(cluster.scheduler_address)
    monkeypatch.setattr(routes, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert f"No Dask scheduler answers at {address}" in refusal(address)
        ours.listen()  # now it accepts, and says nothing
        assert "No Dask scheduler answers" in refusal(address)
        assert "No Dask scheduler answers" in refusal(address.replace("tcp", "unknown"))
    assert "empty" in refusal("")


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert 'pip install ".[dask]"' in refusal("")
