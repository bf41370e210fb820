from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from naive import panel as naive
from numpy.testing import assert_allclose

import fewdim
from fewdim.core.linear.panel import Candidates, Regularisation


def table(seed, n_classes, n_rows=45, n_columns=14):
    rng = np.random.default_rng(seed)
    y = np.append(np.arange(n_classes).repeat(3), rng.integers(n_classes, size=n_rows - 3 * n_classes))
    mixed = rng.normal(size=(n_rows, n_columns)) @ (np.eye(n_columns) + rng.normal(0, 0.4, (n_columns,) * 2))
    return mixed + rng.normal(0, 0.7, (n_classes, n_columns))[y], y


def candidates(X, y):
    return Candidates.of_each(X, y, y.max() + 1, np.ones((1, len(y)), dtype=bool), 100)[0]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(2, 5), st.sampled_from([(1e-4, 0), (0.15, 0), (0.3, 1)]))
def test_selection_and_scores_are_the_plain_ones(seed, n_classes, setting):
    X, y = table(seed, n_classes)
    means, covariance = naive.moments(X, y, *setting)
    found, setting = candidates(X, y), Regularisation(*setting)
    loss, order = found.extended([], 6, setting)
    assert order == naive.forward(means, covariance, 6)
    assert loss == pytest.approx(naive.loss(means, covariance, order))
    expected = naive.scores(means, covariance, order[:4], X)
    for scores in (
        found.nested_scores(X, order, setting, [4])[0].T,
        found.rules(order, setting)[3].scores(X[:, order[:4]]),
    ):
        assert_allclose(np.diff(scores), np.diff(expected), atol=1e-5)


@pytest.mark.parametrize("seed", range(6))
def test_the_search_finds_the_best_pair_and_is_never_worse_than_forward(seed):
    X, y = table(seed, 3)
    means, covariance = naive.moments(X, y, 1e-4, 0)
    sets = candidates(X, y).searched(7, Regularisation(1e-4, 0))
    assert [len(set(own)) for own in sets] == list(range(1, 8))
    assert set(sets[1]) == set(
        min(combinations(range(14), 2), key=lambda pair: naive.loss(means, covariance, list(pair)))
    )
    assert (
        naive.loss(means, covariance, sets[2])
        <= naive.loss(means, covariance, naive.forward(means, covariance, 3)) + 1e-12
    )


@pytest.mark.parametrize("kind", [fewdim.Panel, fewdim.ReliefKNNCV])
@pytest.mark.parametrize("size", [1, 3, 7])
def test_a_smaller_size_is_what_its_own_fit_gives(kind, size):
    X, y = table(1, 3, n_columns=30)
    whole = kind(max_features=12).fit(X, y)
    before, smaller = whole.predict_proba(X), whole.at_most(size)
    assert smaller.support_.sum() == size
    assert_allclose(smaller.predict_proba(X), kind(max_features=size).fit(X, y).predict_proba(X), atol=1e-9)
    assert_allclose(smaller.predict_proba(np.where(smaller.support_, X, 1e3)), smaller.predict_proba(X))
    assert np.array_equal(whole.predict_proba(X), before)


def test_a_variable_that_two_samples_have_stays_out():
    rng, y = np.random.default_rng(0), np.arange(100) % 2
    common = rng.normal(size=(100, 20)) + 0.9 * np.outer(y, np.arange(20) < 5)
    rare = (rng.random((100, 400)) < 0.02) * 0.1
    assert fewdim.Panel(max_features=5).fit(np.hstack([common, rare]), y).get_support(indices=True).max() < 20


def test_tall_data_take_their_coefficients_from_all_rows():
    rng, y = np.random.default_rng(0), np.arange(40_000) % 2
    model = fewdim.Panel(max_features=2).fit(rng.normal(size=(40_000, 4)) + np.outer(y, [0, 1, 0, 0.5]), y)
    assert model.coef_[0, 3] / model.coef_[0, 1] == pytest.approx(0.5, abs=0.03)


def test_neighbours_find_variables_that_matter_only_together():
    X = np.random.default_rng(0).normal(size=(900, 60))
    y = X[:, 7] * X[:, 31] > 0
    model = fewdim.ReliefKNNCV(max_features=2).fit(X[:500], y[:500])
    assert model.get_support(indices=True).tolist() == [7, 31]
    assert model.score(X[500:], y[500:]) > 0.9


@pytest.mark.parametrize("limit", [1, 4, 11])
@pytest.mark.parametrize(
    "kind",
    [fewdim.VIPEliminator, lambda **own: fewdim.VIPEliminator(rule="mcnemar", **own), fewdim.WeightedKNNCV],
)
def test_other_selectors_keep_to_a_limit(kind, limit):
    data = fewdim.datasets.wide(60, 200, n_informative=40)
    assert kind().fit(data.X, data.y).support_.sum() > 4
    assert 1 <= kind(max_features=limit).fit(data.X, data.y).support_.sum() <= limit
