"""DANN's pruned search and Woodbury route against the formulas."""

from itertools import product

import numpy as np
import pytest
from estimators.tables import (
    every_prior,
    every_scale,
    every_scoring,
    every_tie_rule,
    grouped_splits,
    over,
    table,
)
from naive import dann, mcnemar
from numpy.testing import assert_allclose, assert_array_equal

import fewdim

TABLES = {
    "one column": table(80, 1, 3),
    "small": table(120, 4, 3),
    "more columns than neighbours": table(70, 60, 3),
    "rank-deficient": table(90, 10, 3, rank=3),
    "tall": table(5203, 2, 3),
    "tall with more columns": table(5203, 16, 3),
    "tall with more columns than neighbours": table(5203, 60, 3, n_new=8),
}


def assert_equals_twin(data, k=6, **options):
    model = fewdim.DANN(n_neighbors=k, **options).fit(data.X, data.y)
    winners, shares = dann.classify(*data, k, **options)
    assert_array_equal(model.predict(data.X_new), winners)
    assert_allclose(model.predict_proba(data.X_new), shares, atol=1e-9)


@over("data", TABLES)
@every_scale
def test_votes_equal_the_twin(data, scale):
    assert_equals_twin(data, scale=scale)


@pytest.mark.parametrize(
    ("name", "shrinkage"), [("small", 0), ("small", 1), ("more columns than neighbours", 0.1)]
)
@pytest.mark.parametrize("epsilon", [0.05, 3])
def test_the_local_metric_equals_the_twin(name, shrinkage, epsilon):
    X, y, X_new = data = TABLES[name]
    metric = {"neighborhood_size": 25, "shrinkage": shrinkage, "epsilon": epsilon}
    assert_equals_twin(data, **metric)
    actual = fewdim.DANN(scale="none", **metric).fit(X, y).local_metric(X_new[:4])
    assert_allclose(actual, [dann.local_metric(X, y, query, **metric) for query in X_new[:4]], 1e-7, 1e-8)


@every_prior
@every_tie_rule
def test_priors_and_ties_reach_the_votes(priors, ties):
    assert_equals_twin(TABLES["small"], 4, priors=priors, ties=ties)


def test_an_unscaled_huge_column_is_not_mistaken_for_a_singular_covariance():
    X, y, X_new = TABLES["small"]
    # With every row in the neighbourhood, the metric undoes any scaling of the columns.
    options = {"scale": "none", "neighborhood_size": len(y)}
    model = fewdim.DANN(**options).fit(X * [1, 1, 1e7, 1], y)
    assert_array_equal(model.predict(X_new * [1, 1, 1e7, 1]), dann.classify(X, y, X_new, 5, **options)[0])


@over("data", {"small": table(48, 3, 3), "wide": table(36, 24, 3)})
@over("grouped", {"rows": False, "groups": True})
@every_scoring
def test_leave_one_out_equals_the_twin(data, grouped, scoring):
    X, y, X_new = data
    groups = grouped_splits(len(y))[0] if grouped else None
    sizes, shrinkages, priors = [12, 20], [0.9, 0.3], "equal" if scoring != "accuracy" else None
    model = fewdim.DANNCV(
        max_neighbors=4, neighborhood_size=sizes, shrinkage=shrinkages, scoring=scoring, priors=priors
    ).fit(X, y, groups)
    errors = np.empty((4, 2, 2))
    for (i, size), (j, shrinkage) in product(enumerate(sizes), enumerate(shrinkages)):
        correct = dann.loo_correct(
            X, y, 4, groups, priors=priors, neighborhood_size=size, shrinkage=shrinkage
        )
        errors[:, i, j] = 1 - mcnemar.scores(correct, y, scoring)
    assert_allclose(model.loo_error_, errors)
    k, i, j = np.unravel_index(mcnemar.first_best(-errors.ravel()), errors.shape)
    assert (model.n_neighbors_, model.neighborhood_size_, model.shrinkage_) == (
        k + 1,
        sizes[i],
        shrinkages[j],
    )
    expected = dann.classify(*data, k + 1, priors=priors, neighborhood_size=sizes[i], shrinkage=shrinkages[j])
    assert_array_equal(model.predict(X_new), expected[0])


def clouds(centres, n_columns, spread=1.0):
    """60 rows of each class around its centre, and the centres as queries."""
    y = np.repeat(np.arange(len(centres)), 60)
    queries = np.outer(centres, np.ones(n_columns))
    noise = np.random.default_rng(0).normal(size=(len(y), n_columns))
    return queries[y] + noise * np.broadcast_to(spread, len(centres))[y, None], y, queries


@over(
    "data",
    {
        "more columns than neighbours": clouds([0, 3], 80),
        "one-class neighbourhoods": clouds([0, 50], 3),
        "neighbourhoods without the middle class": clouds([0, 50, 2.5], 3),
        "identical rows": clouds([0, 6], 3, spread=[0, 1]),
        "only identical rows": clouds([0, 6], 3, spread=0),
    },
)
@pytest.mark.parametrize("shrinkage", [0, 0.5])
def test_degenerate_neighbourhoods_give_finite_metrics_and_sensible_predictions(data, shrinkage):
    X, y, centres = data
    model = fewdim.DANN(shrinkage=shrinkage).fit(X, y)
    assert np.isfinite(model.local_metric(centres)).all()
    assert_array_equal(model.predict(centres), np.arange(len(centres)))
