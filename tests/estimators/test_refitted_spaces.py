"""The neighbour methods that learn their space from the labels, against refitting it in each fold."""

import numpy as np
import pytest
from estimators.tables import every_scale, every_validation, over, table, validation, with_huge_column
from naive import f_weighting, folds, mcnemar, neighbors, projection, scaling
from numpy.testing import assert_allclose, assert_array_equal

import fewdim

MAX_K = 5
TABLES = {
    "small": table(48, 5, 3),
    "wide": table(32, 70, 3),
    "tall": table(400, 3, 3),
    "rank-deficient": table(48, 9, 3, rank=3),
}
every_weighing = over(
    "options",
    {"plain": {}, "balanced": {"priors": [1, 5, 2], "ties": "first", "scoring": "balanced_accuracy"}},
)


def votes_in(learn_space, **options):
    """A `predict(X, y, X_new)` that learns the space and gives the predictions for each k."""

    def predict(X, y, X_new):
        space = learn_space(X, y)
        rows = space(X), y, space(X_new)
        return [neighbors.classify(*rows, k, scale="none", **options)[0] for k in range(1, MAX_K + 1)]

    return predict


def assert_weighted_equals_twin(data, kind="dealt", scoring="accuracy", **options):
    X, y, X_new = data
    cv, splits, groups = validation(kind, y)
    model = fewdim.WeightedKNNCV(max_neighbors=MAX_K, cv=cv, scoring=scoring, **options).fit(X, y, groups)
    predict = votes_in(f_weighting.learn, **options)
    scores = mcnemar.scores(folds.held_out_correct(predict, X, y, splits), y, scoring)
    assert_allclose(model.path_["tuning_score"], scores)
    assert model.n_neighbors_ == 1 + mcnemar.first_best(scores)
    assert_array_equal(model.predict(X_new), predict(*data)[model.n_neighbors_ - 1])


@over("data", TABLES | {"huge column": with_huge_column(TABLES["small"])})
def test_weighted_knn_equals_refitting(data):
    assert_weighted_equals_twin(data)


@every_validation
@every_weighing
def test_folds_priors_and_scoring_reach_weighted_knn(kind, options):
    assert_weighted_equals_twin(TABLES["small"], kind, **options)


def subspace(n_components, scale, neighborhood_size):
    def learn(X, y):
        scaled = scaling.learn(X, scale)
        values, vectors = projection.components(scaled(X), y, neighborhood_size)
        # A fold that lacks a class has fewer directions.
        axes = vectors[values > 1e-12 * values[0]][:n_components]
        return lambda rows: scaled(rows) @ axes.T

    return learn


def assert_subspace_equals_twin(data, kind="dealt", scale="none", size=None, scoring="accuracy", **options):
    X, y, X_new = data
    cv, splits, groups = validation(kind, y)
    space = {"max_components": 3, "scale": scale, "neighborhood_size": size}
    model = fewdim.SubspaceKNNCV(max_neighbors=MAX_K, cv=cv, scoring=scoring, **space, **options)
    path = model.fit(X, y, groups).path_
    predictors = [votes_in(subspace(a, scale, size), **options) for a in ([1, 2, 3] if size else [1, 2])]
    by_k = [folds.held_out_correct(predict, X, y, splits) for predict in predictors]
    best_k = [mcnemar.first_best(mcnemar.scores(correct, y, scoring)) for correct in by_k]
    correct = np.column_stack([correct[:, k] for correct, k in zip(by_k, best_k, strict=True)])
    choice = mcnemar.parsimonious(correct, y, 0.5, scoring, groups)
    assert_allclose(path["tuning_score"], mcnemar.scores(correct, y, scoring))
    assert (model.n_components_, model.n_neighbors_) == (choice + 1, best_k[choice] + 1)
    assert_array_equal(model.predict(X_new), predictors[choice](*data)[best_k[choice]])


@over("data", TABLES)
@every_scale
def test_subspace_knn_equals_refitting(data, scale):
    assert_subspace_equals_twin(data, scale=scale)


@every_validation
@every_weighing
@pytest.mark.parametrize("size", [None, 12], ids=["global", "local"])
def test_folds_priors_and_scoring_reach_subspace_knn(kind, options, size):
    assert_subspace_equals_twin(TABLES["small"], kind, "unit", size, **options)
