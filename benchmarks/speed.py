"""Each job beside its fastest peer, in one run, with a check that both give the same answer.

python benchmarks/speed.py [WORD ...]      only the jobs whose names hold one of the words
"""

import io
import os
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import partial

import numpy as np
import peers

import fewdim
from fewdim.core.folds import deal_folds

CORES = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None


@dataclass
class Race:
    ours: Callable
    theirs: dict[str, Callable]
    agreement: Callable | None  # from our result and the peer's: the share of answers that are the same
    peer_share: float = 1.0  # of the job, if the peer is too slow to do it all


def table(n, p, n_classes=2, factors=0):
    """Standardised noise in which the first variables differ by class, perhaps with shared factors."""
    rng = np.random.default_rng(n + p)
    y = rng.integers(n_classes, size=n)
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, factors)) @ rng.normal(size=(factors, p)) / 3
    X[:, :10] += rng.normal(size=(n_classes, 10))[y, :p] * 0.7
    return (X - X.mean(axis=0)) / X.std(axis=0, ddof=1), y


def plsda(n, p, n_components, scale="none", n_classes=2, group_size=None, duplicate=False):
    X, y = table(n, p, n_classes, factors=20)
    if duplicate:
        X[:, -1] = X[:, 0]
    groups = group_size and np.arange(n) // group_size
    fold_of = deal_folds(y, 10, groups).fold_of
    return Race(
        lambda: fewdim.PLSDACV(max_components=n_components, scale=scale).fit(X, y, groups),
        peers.ikpls_cross_validation(X, y, fold_of, n_components, scale),
        lambda ours, _: np.mean(ours.cv_correct_ == peers.ikpls_correct(X, y, fold_of, n_components, scale)),
    )


def elimination(n, p):
    X, y = table(n, p, factors=20)
    return Race(
        lambda: fewdim.VIPEliminator(rule="mcnemar").fit(X, y),
        {"the same steps on ikpls": lambda: peers.ikpls_elimination(X, y)},
        lambda ours, sizes: ours.path_.n_features.tolist() == sizes,
    )


def permutations(n, p):
    X, y = table(n, p, factors=20)
    return Race(
        lambda: fewdim.permutation_test(fewdim.PLSDACV(), X, y),
        peers.ikpls_permutations(X, y, 20),
        lambda ours, scores: np.mean(np.isclose([ours.score, *ours.null_scores[:19]], scores)),
        peer_share=20 / 1000,
    )


def stepwise(n, p, n_steps, n_classes=4):
    X, y = table(n, p, n_classes)
    return Race(
        lambda: fewdim.StepwiseLDA(direction="forward", min_improvement=0, max_features=n_steps).fit(X, y),
        peers.sequential_selector(X, y, n_steps),
        lambda ours, support: np.sum(ours.support_ & support) / n_steps,
    )


def tuned_knn(n, p, max_k, n_classes=4):
    X, y = table(n, p, n_classes)
    return Race(
        lambda: fewdim.KNNCV(max_neighbors=max_k, ties="first").fit(X, y),
        peers.leave_one_out(X, y, max_k),
        # faiss ranks in float32, which swaps a few neighbours
        lambda ours, errors: np.mean(np.abs(ours.loo_error_[:, 0] - errors) < 2e-4),
    )


def knn_predict(n, p, n_queries, k=5):
    X, y = table(n + n_queries, p, 4)
    model = fewdim.KNN(n_neighbors=k, scale="none", ties="first").fit(X[:n], y[:n])
    return Race(
        lambda: model.predict(X[n:]), peers.vote(X[:n], y[:n], X[n:], k), lambda a, b: np.mean(a == b)
    )


def dann(X, y, queries):
    return Race(
        lambda: fewdim.DANN(scale="none", ties="first").fit(X, y).predict(queries),
        {"a NumPy loop": lambda: peers.dann_loop(X, y, queries)},
        lambda a, b: np.mean(a == b),
    )


def dann_on_table(n, p, n_queries, n_classes=4):
    X, y = table(n + n_queries, p, n_classes)
    return dann(X[:n], y[:n], X[n:])


def whole_comparison(n, p, n_classes=2):
    """Five shared factors and ten informative variables."""
    rng, y = np.random.default_rng(n + p), np.arange(n) % n_classes
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, 5)) @ rng.normal(size=(5, p)) / 2
    X[:, :10] += 0.8 * y[:, None] if n_classes == 2 else 0.6 * rng.normal(size=(n_classes, 10))[y]
    n_fits = 16 if n <= 2000 else 6
    return Race(
        lambda: fewdim.compare(X, y), peers.elastic_net(X, y), None, peer_share=os.cpu_count() / n_fits
    )


def dann_on_gaussians():
    train, test = fewdim.datasets.four_gaussians(100), fewdim.datasets.four_gaussians(250, random_state=1)
    return dann(np.ascontiguousarray(train.X), np.asarray(train.y), np.ascontiguousarray(test.X))


JOBS = {
    "compare 100 × 2000": (2, partial(whole_comparison, 100, 2000)),
    "compare 200 × 20,000": (2, partial(whole_comparison, 200, 20_000)),
    "compare 1000 × 200": (2, partial(whole_comparison, 1000, 200)),
    "compare 2000 × 5000": (2, partial(whole_comparison, 2000, 5000)),
    "compare 20,000 × 100": (2, partial(whole_comparison, 20_000, 100)),
    "PLSDACV 40 × 1005, 10 components": (4, partial(plsda, 40, 1005, 10)),
    "PLSDACV 200 × 20,000, 15 components": (15, partial(plsda, 200, 20_000, 15)),
    "PLSDACV 200 × 20,000, unit scaling": (5, partial(plsda, 200, 20_000, 15, "unit")),
    "PLSDACV 1000 × 2000, 20 components": (3, partial(plsda, 1000, 2000, 20)),
    "PLSDACV 50,000 × 300, 20 components": (2, partial(plsda, 50_000, 300, 20)),
    "VIPEliminator (mcnemar) 100 × 5000": (8, partial(elimination, 100, 5000)),
    "999 permutations of PLSDACV 100 × 2000": (50, partial(permutations, 100, 2000)),
    "StepwiseLDA 1000 × 100, 5 steps": (300, partial(stepwise, 1000, 100, 5)),
    "KNNCV 400 × 5, k ≤ 150": (2, partial(tuned_knn, 400, 5, 150)),
    "KNNCV 20,000 × 16, k ≤ 50": (2, partial(tuned_knn, 20_000, 16, 50)),
    "KNNCV 10,000 × 200, k ≤ 50": (2, partial(tuned_knn, 10_000, 200, 50)),
    "KNN predict 10,000 on 100,000 × 3": (1, partial(knn_predict, 100_000, 3, 10_000)),
    "KNN predict 10,000 on 100,000 × 50": (2, partial(knn_predict, 100_000, 50, 10_000)),
    "DANN four Gaussians, 1000 queries": (20, dann_on_gaussians),
    "DANN 20,000 × 16, 2000 queries": (6, partial(dann_on_table, 20_000, 16, 2000)),
    # Other shapes, on both sides of the limits between routes. None may be slower than its peer.
    "other: compare 300 × 5000, 3 classes": (2, partial(whole_comparison, 300, 5000, 3)),
    "other: compare 600 × 1000": (2, partial(whole_comparison, 600, 1000)),
    "other: compare 5000 × 400, 5 classes": (2, partial(whole_comparison, 5000, 400, 5)),
    "other: PLSDACV 150 × 3000, 5 classes, triplicates": (1, partial(plsda, 150, 3000, 15, "none", 5, 3)),
    "other: PLSDACV 600 × 250, unit scaling": (1, partial(plsda, 600, 250, 20, "unit")),
    "other: PLSDACV 2500 × 500": (1, partial(plsda, 2500, 500, 20)),
    "other: PLSDACV 3000 × 500, 3 classes": (1, partial(plsda, 3000, 500, 20, "none", 3)),
    "other: PLSDACV 20,000 × 40, 8 classes": (1, partial(plsda, 20_000, 40, 20, "unit", 8)),
    "other: PLSDACV 20,000 × 200, a duplicate column": (1, partial(plsda, 20_000, 200, 20, duplicate=True)),
    "other: KNNCV 3000 × 8, 10 classes": (1, partial(tuned_knn, 3000, 8, 30, 10)),
    "other: KNNCV 30,000 × 2": (1, partial(tuned_knn, 30_000, 2, 25)),
    "other: KNNCV 2000 × 1500": (1, partial(tuned_knn, 2000, 1500, 50)),
    "other: KNN predict 5000 on 50,000 × 7, k = 20": (1, partial(knn_predict, 50_000, 7, 5000, 20)),
    "other: DANN 3000 × 40, 6 classes, 1000 queries": (1, partial(dann_on_table, 3000, 40, 1000, 6)),
}


def timed(work, to_beat=np.inf):
    """The least time of several runs after a warm-up, and the result. A hopeless run is not repeated."""
    start = time.perf_counter()
    result, times = work(), []
    if (first := time.perf_counter() - start) > 3 + 3 * to_beat:
        return first, result
    time.sleep(0.2)  # lets the previous library's threads stop spinning
    while not times or (sum(times) < 0.7 and len(times) < 200):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times), result


def main(words):
    print("| job | fewdim | fastest peer | its time | ratio | target | same answers |\n" + "|---" * 7 + "|")
    agreed = True
    for name, (target, prepare) in JOBS.items():
        if words and not any(word in name for word in words):
            continue
        race, entries = prepare(), {}
        if hasattr(os, "sched_getaffinity") and os.sched_getaffinity(0) != CORES:
            return "A library has pinned this process to fewer cores, so the times would be unfair."
        ours, result = timed(race.ours)
        for peer, work in race.theirs.items():
            with redirect_stdout(io.StringIO()):  # ikpls prints
                entries[peer] = timed(work, min((seconds for seconds, _ in entries.values()), default=np.inf))
        peer = min(entries, key=lambda peer: entries[peer][0])
        theirs = entries[peer][0] / race.peer_share
        agreement = race.agreement and float(race.agreement(result, entries[peer][1]))
        agreed &= agreement is None or agreement >= 0.999
        same = "" if agreement is None else f"{agreement:.2%}"
        cells = name, f"{ours * 1000:,.1f} ms", peer, f"{theirs * 1000:,.1f} ms", f"**{theirs / ours:,.1f}x**"
        print(
            "|",
            " | ".join(cells),
            f"| {target}x{', missed' * (theirs < target * ours)} | {same} |",
            flush=True,
        )
    return 0 if agreed else "Some answers differ from the peer's."


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
