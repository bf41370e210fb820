"""The same jobs done with other libraries. Each function gives a peer's configurations, by name."""

import os
from functools import partial
from itertools import product
from math import ceil

import faiss
import numpy as np
from ikpls.fast_cross_validation.numpy import PLS as FastPLS
from ikpls.numpy import PLS
from joblib import Parallel, delayed
from scipy.spatial import KDTree
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import PredefinedSplit
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from fewdim.core.folds import deal_folds
from fewdim.core.mcnemar import Scorer


def elastic_net(X, y):
    """One tuned fit on a fold's training rows, on one core."""
    os.environ["OMP_PROC_BIND"] = "FALSE"  # or importing adelie pins this whole process to one core
    import adelie

    rows = np.arange(len(y)) < 0.8 * len(y)
    settings = {"alpha": 0.5, "tol": 1e-6, "progress_bar": False}

    def run():
        scaled = np.asfortranarray((X[rows] - X[rows].mean(axis=0)) / X[rows].std(axis=0))
        responses = _responses(y[rows])
        model = adelie.glm.binomial(responses[:, 0]) if y.max() == 1 else adelie.glm.multinomial(responses)
        with threadpool_limits(1):
            tuned = adelie.cv_grpnet(
                scaled, model, lmda_path_size=25, min_ratio=0.01, n_folds=5, seed=0, **settings
            )
            return tuned.fit(scaled, model, **settings)

    return {"adelie's elastic net": run}


def _fitted(_, predicted):
    return predicted


def _responses(y):
    return y[:, None].astype(float) if y.max() == 1 else np.eye(y.max() + 1)[y]


def _ikpls(kind=PLS, algorithm=1, scale="none"):
    return kind(algorithm=algorithm, scale_X=scale == "unit", scale_Y=False, ddof=1)


def ikpls_cross_validation(X, y, fold_of, n_components, scale):
    """Held-out regression predictions only: no classifier, no choice of dimension and no refit."""

    def run(kind, algorithm, n_jobs):
        model = _ikpls(kind, algorithm, scale)
        return model.cross_validate(
            X, _responses(y), n_components, fold_of, _fitted, n_jobs=n_jobs, verbose=0
        )

    # All but the plain algorithm 1 form p × p matrices, which on very wide data exhaust the memory.
    routes = [("ikpls", PLS, 1)]
    if X.shape[1] <= 3000:
        routes += [("ikpls", PLS, 2), ("ikpls fast CV", FastPLS, 1), ("ikpls fast CV", FastPLS, 2)]
    return {
        f"{name}, algorithm {algorithm}, n_jobs={n_jobs}": partial(run, kind, algorithm, n_jobs)
        for (name, kind, algorithm), n_jobs in product(routes, (1, 2))
    }


def ikpls_correct(X, y, fold_of, n_components, scale="none"):
    """Which rows LDA on ikpls' scores gets right, (rows, dimensions)."""
    folds = [fold_of == fold for fold in range(fold_of.max() + 1)]
    correct = np.empty((len(y), n_components), dtype=bool)
    for test in folds:
        correct[test] = y[test, None] == _predict(X[~test], y[~test], X[test], n_components, scale)[0].T
    return correct


def _predict(X, y, new, n_components, scale="none"):
    """The class of the new rows for each dimension, and the model."""
    model = _ikpls(scale=scale).fit(X, _responses(y), n_components)
    n, share = len(y), y.mean()
    if y.max() == 1:
        fit = np.cumsum(model.Q[0] ** 2 * (model.T**2).sum(axis=0))[:, None] / (n * share * (1 - share))
        lead = model.predict(new)[..., 0] - share - fit * (1 - 2 * share) / 2
        odds = (n - 2) * lead / (n * share * (1 - share) * np.maximum(1 - fit, 1e-11))
        return odds + np.log(share / (1 - share)) > 0, model
    scores, sizes = model.transform(new), np.bincount(y)
    means = _responses(y).T @ model.T / sizes[:, None]
    within = (model.T - means[y]).T @ (model.T - means[y]) / (n - len(sizes))
    slopes = [np.linalg.solve(within[:a, :a], means[:, :a].T) for a in range(1, n_components + 1)]
    offsets = [np.log(sizes) - np.vecdot(means[:, : len(b)], b.T) / 2 for b in slopes]
    return np.array(
        [(scores[:, : len(b)] @ b + c).argmax(axis=1) for b, c in zip(slopes, offsets, strict=True)]
    ), model


def _dimension(X, y):
    correct = ikpls_correct(X, y, deal_folds(y, 10).fold_of, min(20, X.shape[1]))
    choice, scores, _ = Scorer(np.ones(len(y))).choose(correct, 0.5)
    return choice + 1, scores[choice]


def ikpls_elimination(X, y):
    """The sizes on the published elimination path."""
    sizes = [X.shape[1]]
    while True:
        model = _ikpls().fit(X, _responses(y), _dimension(X, y)[0])
        explained = model.Q[0] ** 2 * (model.T**2).sum(axis=0)
        vip = np.sqrt(X.shape[1] * model.W**2 @ explained / explained.sum())
        if X.shape[1] == 1 or not (low := np.sum(vip < 1 - 1e-9)):
            return sizes
        X = X[:, np.sort(np.argsort(vip, kind="stable")[ceil(low / 4) :])]
        sizes.append(X.shape[1])


def _nested_score(X, y, number):
    rng = np.random.default_rng([0, number])
    y = rng.permutation(y) if number else y
    predicted = np.empty_like(y)
    for train, test in deal_folds(y, 5, rng=rng).splits():
        predicted[test] = _predict(X[train], y[train], X[test], _dimension(X[train], y[train])[0])[0][-1]
    return np.mean([np.mean(predicted[y == k] == k) for k in (0, 1)])


def ikpls_permutations(X, y, count):
    def run(n_jobs):
        return Parallel(n_jobs)(delayed(_nested_score)(X, y, number) for number in range(count))

    return {f"ikpls, n_jobs={n_jobs}": lambda n_jobs=n_jobs: run(n_jobs) for n_jobs in (1, 2)}


def sequential_selector(X, y, n_steps):
    def run(solver):
        folds = PredefinedSplit(deal_folds(y, 10).fold_of)
        lda = LinearDiscriminantAnalysis(solver=solver)
        return (
            SequentialFeatureSelector(lda, n_features_to_select=n_steps, cv=folds, n_jobs=2)
            .fit(X, y)
            .support_
        )

    return {
        f"SequentialFeatureSelector, {solver}": lambda solver=solver: run(solver)
        for solver in ("svd", "lsqr")
    }


def _searches(X):
    """Exact searches, with their indexes already built."""
    flat = faiss.IndexFlatL2(X.shape[1])
    flat.add(X.astype(np.float32))
    brute = NearestNeighbors(algorithm="brute").fit(X)
    found = {
        "faiss": lambda queries, k: flat.search(queries.astype(np.float32), k)[1],
        "scikit-learn brute": lambda queries, k: brute.kneighbors(queries, k, return_distance=False),
    }
    if X.shape[1] <= 10:
        tree, their_tree = KDTree(X), NearestNeighbors(algorithm="kd_tree", n_jobs=2).fit(X)
        found["SciPy KDTree"] = lambda queries, k: tree.query(queries, k, workers=2)[1]
        found["scikit-learn kd_tree"] = lambda queries, k: their_tree.kneighbors(
            queries, k, return_distance=False
        )
    return found


def leave_one_out(X, y, max_k):
    def errors(search):
        labels = y[search(X, max_k + 1)[:, 1:]]
        votes, rows, wrong = np.zeros((len(y), y.max() + 1), dtype=np.int16), np.arange(len(y)), []
        for k in range(max_k):
            votes[rows, labels[:, k]] += 1
            wrong.append(np.count_nonzero(votes.argmax(axis=1) != y))
        return np.array(wrong) / len(y)

    return {name: lambda search=search: errors(search) for name, search in _searches(X).items()}


def vote(X, y, queries, k):
    def predict(search):
        return np.eye(y.max() + 1, dtype=np.int16)[y[search(queries, k)]].sum(axis=1).argmax(axis=1)

    return {name: lambda search=search: predict(search) for name, search in _searches(X).items()}


def dann_loop(X, y, queries, k=5, size=50, shrinkage=0.5):
    predicted = []
    for query in queries:
        gaps = X - query
        near = np.argpartition(np.vecdot(gaps, gaps), size)[:size]
        local, labels = X[near], y[near]
        counts = np.bincount(labels)
        means = np.eye(len(counts))[labels].T @ local / np.maximum(counts, 1)[:, None]
        residuals = (local - means[labels]) * np.sqrt(counts / np.maximum(counts - 1, 1) / size)[labels, None]
        within = residuals.T @ residuals
        inverse = np.linalg.inv((1 - shrinkage) * within + shrinkage * np.diag(np.diag(within)))
        between = (means - local.mean(axis=0)) * np.sqrt(counts / size)[:, None] @ inverse
        distances = np.vecdot(gaps @ (between.T @ between + inverse), gaps)
        predicted.append(np.bincount(y[np.argpartition(distances, k)[:k]]).argmax())
    return np.array(predicted)
