"""Neighbour search, votes and leave-one-out against their twins."""

import numpy as np
import pytest
from estimators.tables import (
    Table,
    every_prior,
    every_scale,
    every_scoring,
    every_tie_rule,
    grouped_splits,
    over,
    table,
    with_huge_column,
)
from naive import mcnemar, neighbors, scaling
from numpy.testing import assert_allclose, assert_array_equal

import fewdim


def small_integers(n_rows, n_columns, n_new=20):
    """Few distinct values, so that many distances tie and many rows have twins."""
    X, y, X_new = table(n_rows, n_columns, 3, n_new=n_new)
    scaled = scaling.learn(X, "unit")
    return Table(scaled(X).round().clip(-1, 2) + 1, y, scaled(X_new).round().clip(-1, 2) + 1)


TABLES = {
    "small": table(45, 4, 3),
    "wide": table(30, 700, 3),
    "rank-deficient": table(45, 20, 3, rank=2),
    "huge column": with_huge_column(table(45, 4, 3)),
    "tied distances": small_integers(45, 3),
}


def assert_equals_twin(data, groups=None, scoring="accuracy", **options):
    X, y, X_new = data
    tuned = fewdim.KNNCV(max_neighbors=8, scoring=scoring, **options).fit(X, y, groups)
    scores = mcnemar.scores(neighbors.loo_correct(X, y, 8, groups=groups, **options), y, scoring)
    assert_allclose(tuned.loo_error_, 1 - scores[:, None], atol=1e-12)
    assert tuned.n_neighbors_ == 1 + mcnemar.first_best(scores)
    assert_array_equal(tuned.predict(X_new), neighbors.classify(*data, tuned.n_neighbors_, **options)[0])
    for k in (1, 6):
        model = fewdim.KNN(n_neighbors=k, **options).fit(X, y)
        winners, shares = neighbors.classify(*data, k, **options)
        assert_array_equal(model.predict(X_new), winners)
        assert_allclose(model.predict_proba(X_new), shares, atol=1e-7)


@over("data", TABLES)
@every_scale
@pytest.mark.parametrize("p", [1, 2, 3])
def test_the_search_equals_the_twin(data, scale, p):
    assert_equals_twin(data, scale=scale, p=p)


@pytest.mark.parametrize("kernel", neighbors.KERNELS)
@pytest.mark.parametrize("name", ["small", "tied distances"])
@every_tie_rule
def test_kernel_votes_equal_the_twin(kernel, name, ties):
    assert_equals_twin(TABLES[name], kernel=kernel, ties=ties, scale="none")


@every_prior
@every_scoring
@every_tie_rule
@over("groups", {"rows": None, "groups": grouped_splits(45)[0]})
def test_priors_scoring_and_groups_reach_the_votes(priors, scoring, ties, groups):
    assert_equals_twin(TABLES["small"], groups, scoring, priors=priors, ties=ties)


def test_the_optimal_kernel_does_not_count_constant_columns():
    data = table(45, 6, 3)
    data.X[:, 2:] = 0.1
    assert_equals_twin(data, kernel="optimal")


def test_the_best_of_several_kernels_is_chosen():
    X, y, _ = TABLES["small"]
    kernels = ["triweight", "rectangular", "rank"]
    model = fewdim.KNNCV(max_neighbors=8, kernel=kernels).fit(X, y)
    errors = np.transpose([1 - neighbors.loo_correct(X, y, 8, kernel).mean(axis=0) for kernel in kernels])
    assert_allclose(model.loo_error_, errors)
    assert errors[model.n_neighbors_ - 1, kernels.index(model.kernel_)] == pytest.approx(errors.min())


@pytest.mark.parametrize(
    ("n_columns", "variant"),
    [
        (2, "plain"),
        (16, "plain"),
        (60, "plain"),
        (2, "ties"),
        (16, "ties"),
        (3, "groups"),
        (16, "groups"),
        (16, "far"),
    ],
)
def test_thousands_of_rows_equal_the_twin(n_columns, variant):
    build = small_integers if variant == "ties" else lambda *shape, n_new: table(*shape, 3, n_new=n_new)
    X, y, X_new = build(5203, n_columns, n_new=700)
    if variant == "far":
        # Two distant clouds: a screen in float32 or by expanded squares cannot order the rows in either.
        X[::2, 0] += 1e7
        X_new[::2, 0] += 1e7
    groups = np.arange(len(y)) % 37 if variant == "groups" else None
    options = {"scale": "none", "ties": "first"}
    held_out = neighbors.counts_at_scale(X, y, X, 12, np.arange(len(y)) if groups is None else groups)
    tuned = fewdim.KNNCV(max_neighbors=12, **options).fit(X, y, groups)
    assert_allclose(tuned.loo_error_[:, 0], np.mean(held_out.argmax(axis=2) != y[:, None], axis=0))
    shares = fewdim.KNN(n_neighbors=12, **options).fit(X, y).predict_proba(X_new)
    assert_allclose(shares, neighbors.counts_at_scale(X, y, X_new, 12)[:, -1] / 12, atol=1e-9)


@pytest.mark.parametrize("method", [fewdim.KNN, fewdim.DANN])
class TestFixedK:
    @pytest.mark.parametrize("labels", [["a", "b"], ["z", "b"]])
    def test_a_tied_vote_goes_to_the_nearer_class_whatever_its_name(self, method, labels):
        model = method(n_neighbors=2).fit([[0], [3]], labels)
        assert model.predict([[2.9]]) == ["b"]
        assert model.classes_[model.predict_proba([[2.9]]).argmax()] == "b"

    def test_more_neighbours_than_rows_are_refused(self, method):
        X, y, _ = table(5, 2)
        with pytest.raises(fewdim.InputError, match=r"n_neighbors=6.*5"):
            method(n_neighbors=6).fit(X, y)


@pytest.mark.parametrize("method", [fewdim.KNNCV, fewdim.DANNCV])
def test_a_row_is_left_out_by_its_index_and_not_as_the_nearest(method):
    model = method(max_neighbors=1).fit(np.repeat([0, 10, 20, 30], 2)[:, None], [0, 1] * 4)
    assert_array_equal(model.loo_error_, 1)


@pytest.mark.filterwarnings("error")
def test_distances_that_overflow_weigh_alike():
    model = fewdim.KNN(n_neighbors=3, kernel="triangular", p=4).fit([[0], [1], [2], [3]], [0, 1, 1, 0])
    assert_allclose(model.predict_proba([[1e99]]), [[1 / 3, 2 / 3]])
