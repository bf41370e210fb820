import numpy as np
import pytest
from numpy.testing import assert_allclose

import fewdim
from fewdim import InputError

DATA = fewdim.datasets.wide(80, 30, n_informative=3, shift=1.6)
QUICK = {"repeats": 1, "n_jobs": 1}


@pytest.fixture(scope="module")
def result():
    return fewdim.compare(DATA.X, DATA.y, **QUICK)


def test_each_size_has_a_model_that_needs_only_its_own_variables(result):
    ladder = result.ladder
    assert ladder.index.tolist() == [1, 2, 3, 5, 10, 20, 30]
    for size, rung in ladder.iterrows():
        model = result.panel(size)
        assert model.required_features_.tolist() == rung["features"]
        assert len(rung["features"]) <= size
        assert rung["interval"][0] <= rung["balanced_error"] <= rung["interval"][1]
        assert len(model.predict(DATA.X[rung["features"]])) == 80
    assert set(ladder.loc[3, "features"]) == set(DATA.informative)
    assert result.panel(4) is result.panel(3)
    assert result.panel(1000) is result.best
    assert set(result.model.selected_features_) == set(DATA.informative)
    assert [rung["size"] for rung in result.to_dict()["ladder"]] == ladder.index.tolist()


@pytest.mark.parametrize("design", [{}, {"covariates": {"age": np.arange(80) % 7}}])
def test_a_rung_is_validated_as_a_method_of_its_own(design):
    ladder = fewdim.evaluate(DATA.X, DATA.y, "panel", **QUICK, **design)
    alone = fewdim.evaluate(DATA.X, DATA.y, fewdim.Panel(max_features=2, priors="equal"), **QUICK, **design)
    assert ladder.ladder.loc[2, "balanced_error"] == alone.balanced_error
    X = DATA.X.assign(age=3)
    assert_allclose(ladder.panel(2).predict_proba(X), alone.model.predict_proba(X))


def test_a_limit_binds_every_selecting_method_and_the_recommendation():
    data = fewdim.datasets.wide(90, 30, n_informative=20, shift=0.8, n_classes=3)
    result = fewdim.compare(data.X, data.y, max_variables=4, **QUICK)
    selecting = [
        "panel",
        "stepwise-lda",
        "plsda-eliminated",
        "relief-knn",
        "weighted-knn",
        "dann",
        result.recommended,
    ]
    assert result.table.loc[selecting, "n_features"].between(1, 4).all()
    assert {4, 20} <= set(result.ladder.index)
    assert result.best.support_.sum() > 4
    for methods in (["plsda"], ["knn", "svm"]):
        with pytest.raises(InputError, match="selects"):
            fewdim.compare(data.X, data.y, methods=methods, max_variables=4, **QUICK)


def test_neighbours_take_a_rung_where_they_are_clearly_better():
    X = np.random.default_rng(0).normal(size=(300, 12))
    result = fewdim.compare(X, X[:, 3] * X[:, 8] > 0, methods="panel,relief-knn,ridge", **QUICK)
    assert result.ladder.loc[2, "features"] == ["x3", "x8"] == result.model.selected_features_.tolist()
    assert result.ladder.loc[2, "balanced_error"] < 0.12


def test_noise_has_panels_but_no_finding():
    data = fewdim.datasets.wide(40, 300, n_informative=0)
    result = fewdim.compare(data.X, data.y, methods="panel,ridge", **QUICK)
    assert (result.verdict, result.recommended) == ("no-evidence", "baseline")
    assert result.panel(5).support_.sum() == 5
    assert result.ladder["balanced_error"].mean() > 0.4


def test_a_panel_of_shares_says_that_it_needs_every_variable():
    result = fewdim.evaluate(np.exp(DATA.X), DATA.y, "panel", transform="log-share", max_variables=3, **QUICK)
    assert "needs all 30 variables measured" in result.conclusion()
    assert result.ladder.loc[3, "n_required"] == 30
