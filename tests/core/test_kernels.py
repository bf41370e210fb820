"""Neither Numba's cache nor its internals can change a result: their faults cost time and nothing else."""

import os
import shutil
import subprocess
import sys

import numba
import numpy as np
import pytest
from estimators.catalogue import make, outputs
from estimators.tables import table
from numpy.testing import assert_array_equal

from fewdim.core.compiled import kernel
from fewdim.core.neighbours import search
from fewdim.core.neighbours.fast import screen, tree


def double(x):
    return 2 * x


def run(value=21):
    """The answer of a kernel that is new, as in another process, and whether it came from the cache."""
    compiled = kernel(double)
    return compiled(value), bool(compiled.stats.cache_hits)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return lambda pattern="*.nb?": set(tmp_path.rglob(pattern))


DAMAGE = {
    "emptied": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "zeroed": lambda data: bytes(len(data)),
    "one bit flipped": lambda data: data[:1000] + bytes([data[1000] ^ 1]) + data[1001:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_is_compiled_again_and_mended(cache, damage):
    assert [run(), run()] == [(42, False), (42, True)]
    for path in cache():
        path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert [run(), run()] == [(42, False), (42, True)]


def test_the_code_of_another_entry_is_not_loaded(cache):
    run(21)
    (for_integers,) = cache("*.nbc")
    run(0.25)
    (for_floats,) = cache("*.nbc") - {for_integers}
    shutil.copy(for_integers, for_floats)
    assert run(0.25) == (0.5, False)


def test_code_from_before_a_change_of_the_source_is_not_loaded(cache, tmp_path):
    source = tmp_path / "changing.py"
    for factor in (2, 30):
        source.write_text(f"def scaled(x): return {factor} * x")
        names = {"__name__": __name__}
        exec(compile(source.read_text(), str(source), "exec"), names)
        assert kernel(names["scaled"])(1) == factor
    assert len(cache("*.nbc")) == 1


def test_a_full_disk_costs_only_the_cache(cache):
    resource = pytest.importorskip("resource")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, usual[1]))
    try:
        while_full = run()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert [while_full, run(), run()] == [(42, False), (42, False), (42, True)]


def test_kernels_work_without_the_internals_of_the_cache(cache, monkeypatch):
    monkeypatch.setitem(sys.modules, "fewdim.core.kernel_cache", None)
    assert [run(), run()] == [(42, False), (42, False)]


@pytest.mark.parametrize(
    ("target", "width"),
    [({"NUMBA_CPU_NAME": "generic"}, 8), ({"NUMBA_CPU_FEATURES": "+avx512f"}, 16)],
    ids=str,
)
def test_the_vector_width_follows_the_target_in_the_key_and_not_the_host(target, width):
    script = "from fewdim.core.neighbours.fast import lanes; print(lanes.WIDTH)"
    assert int(subprocess.check_output([sys.executable, "-c", script], env=os.environ | target)) == width


def answers():
    """Searches that suit the tree, the screen and the adapted screen, with and without ties and groups."""
    found, rng = [], np.random.default_rng(0)
    for shape, power in [((70_000, 2), 2), ((2000, 3), 1), ((600, 12), 2)]:
        for digits in (0, 9):
            rows, groups = rng.normal(size=shape).round(digits), np.arange(shape[0]) // 3
            index = search.NeighbourIndex(rows, power, groups)
            found += index.nearest(search.Queries(rows[:20], groups[:20]), 7)
            found += index.nearest(search.Queries(rows[:20] + 0.1), 7)
    X, y, X_new = table(400, 6, 3)
    return [*found, outputs(make("DANN").fit(X, y), X_new)]


def break_at_import(monkeypatch):
    for module in (screen, tree):
        monkeypatch.setitem(sys.modules, module.__name__, None)


def break_at_compile_time(monkeypatch):
    for module, name in [(screen, "_tighten"), (screen, "_close"), (tree, "_search")]:
        function = getattr(module, name).py_func
        monkeypatch.setattr(module, name, numba.njit(_option_that_is_gone=False)(function))


@pytest.mark.parametrize("breaking", [break_at_import, break_at_compile_time])
def test_the_search_gives_the_same_bits_without_its_fast_routes(breaking, monkeypatch, caplog):
    expected = answers()
    assert not search._broken_routes
    monkeypatch.setattr(search, "_broken_routes", set())
    breaking(monkeypatch)
    for found, wanted in zip(answers(), expected, strict=True):
        assert_array_equal(found, wanted)
    assert search._broken_routes == {"screen", "tree"}
    assert caplog.text.count("more slowly") == 2


def test_the_estimators_load_and_work_where_the_vector_kernels_do_not():
    script = """if True:
        import sys, numpy as np
        sys.modules["fewdim.core.neighbours.fast.lanes"] = None
        import fewdim
        X = np.random.default_rng(0).normal(size=(200, 12))
        print(fewdim.KNN(n_neighbors=1).fit(X, np.arange(200) % 2).score(X, np.arange(200) % 2))"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.strip() == "1.0", done.stderr
    assert "without the screen" in done.stderr


def test_a_lack_of_memory_does_not_retire_a_route(monkeypatch):
    monkeypatch.setattr(screen, "Screen", lambda *_: np.empty(1 << 57))
    rows = np.random.default_rng(0).normal(size=(200, 12))
    with pytest.raises(MemoryError):
        search.NeighbourIndex(rows).nearest(search.Queries(rows), 1)
    assert not search._broken_routes


@pytest.mark.parametrize("group_size", [1, 7])
def test_thousands_of_equal_rows_give_the_lowest_ones(group_size):
    rows = np.random.default_rng(0).poisson(3, (9000, 2)).astype(float)
    groups = np.arange(9000) // group_size
    found = search.NeighbourIndex(rows, groups=groups).nearest(search.Queries(rows[:60], groups[:60]), 12)[0]
    distances = np.square(rows[:60, None] - rows).sum(axis=2) + 1e9 * (groups[:60, None] == groups)
    assert np.array_equal(found, np.argsort(distances, axis=1, kind="stable")[:, :12])
