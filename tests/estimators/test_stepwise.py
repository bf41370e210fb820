"""Rank-one stepwise scoring against refitting every subset in every fold."""

import numpy as np
import pytest
from estimators.tables import (
    every_prior,
    every_scoring,
    every_validation,
    over,
    table,
    validation,
    with_huge_column,
)
from naive import lda, stepwise
from numpy.testing import assert_allclose, assert_array_equal

import fewdim

TABLES = {
    "wide": table(32, 40, 2, signal=0.6),
    "tall": table(3000, 6, 3),
    "rank-deficient": table(60, 7, 3, rank=3),
    "huge column": with_huge_column(table(60, 6, 3)),
}


def assert_equals_twin(data, kind="dealt", **options):
    X, y, X_new = data
    cv, splits, groups = validation(kind, y)
    model = fewdim.StepwiseLDA(cv=cv, **options).fit(X, y, groups)
    chosen, steps = stepwise.search(X, y, splits, **options)
    moves = model.path_[model.path_["action"].isin(["in", "out"])]
    assert list(zip(moves["action"] == "in", moves["column"], strict=True)) == [step[:2] for step in steps]
    assert_allclose(moves["tuning_score"], [score for _, _, score in steps])
    assert model.get_support(indices=True).tolist() == chosen
    posteriors = lda.posteriors(X[:, chosen], y, X_new[:, chosen], y.max() + 1, options.get("priors"))
    assert_array_equal(model.predict(X_new), posteriors.argmax(axis=1))
    return steps


@over("data", TABLES)
def test_the_search_equals_the_twin(data):
    assert_equals_twin(data, min_improvement=0.001)


@pytest.mark.parametrize("name", ["tall", "rank-deficient", "huge column"])
def test_the_backward_search_equals_the_twin(name):
    assert_equals_twin(TABLES[name], direction="backward")


@every_validation
@every_prior
@every_scoring
def test_folds_priors_and_scoring_reach_the_search(kind, priors, scoring):
    assert_equals_twin(table(61, 5, 3, seed=2), kind, priors=priors, scoring=scoring, min_improvement=0.001)


@pytest.mark.parametrize("direction", ["both", "forward"])
def test_a_search_that_accepts_level_steps_ends_and_removes_only_if_allowed(direction):
    steps = assert_equals_twin(table(40, 6, 2), direction=direction, min_improvement=0)
    assert all(added for added, _, _ in steps) == (direction == "forward")


def test_max_features_caps_the_size():
    assert len(assert_equals_twin(TABLES["tall"], max_features=2, min_improvement=0.001)) == 2


def test_the_first_variable_always_enters_and_a_tie_goes_to_the_lower_column():
    X, y, _ = table(30, 1)
    model = fewdim.StepwiseLDA(min_improvement=1).fit(np.hstack([X, X, X]), y)
    assert_array_equal(model.support_, [True, False, False])
