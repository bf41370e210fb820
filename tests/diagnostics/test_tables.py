"""Coefficients, importances, and the tables of variables, classes and samples."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.feature_selection import f_classif

from fewdim import (
    KNN,
    LDA,
    PLSDA,
    InputError,
    LinearSVM,
    Model,
    Pairwise,
    Preprocessor,
    diagnostics,
    evaluate,
)

QUICK = {"repeats": 2, "n_jobs": 1, "transform": "none"}


def amounts(n_classes=2):
    rng, codes = np.random.default_rng(0), np.arange(60) % n_classes
    logs = rng.normal(size=(60, 3)) * 0.4 + np.outer(codes, [0.8, -0.4, 0])
    return pd.DataFrame(np.exp(logs) * [1, 100, 0.01], columns=["up", "down", "flat"]), np.array(list("abc"))[
        codes
    ]


@pytest.mark.parametrize("scale", ["unit", "pareto", "none"])
def test_coefficients_are_the_slopes_in_the_original_units(scale):
    X, y = amounts()
    model = Model(PLSDA(), preprocessor=Preprocessor(scale=scale, transformation="none")).fit(X, y)

    def log_odds(rows):
        return model.estimator_.decision_function(model.preprocessor_.transform(rows))

    slopes = log_odds(np.eye(3)) - log_odds(np.zeros((1, 3)))
    assert_allclose(diagnostics.coefficients(model)["b vs a"], slopes, rtol=1e-6)
    assert_allclose(diagnostics.coefficients(model, positive="a")["a vs b"], -slopes, rtol=1e-6)
    assert diagnostics.coefficients(model).attrs["unit"] == "original unit"


@pytest.mark.parametrize(
    ("transform", "words"), [("log", "log scale"), ("clr", "log scale"), ("snv", "snv scale")]
)
def test_coefficients_say_when_they_are_on_another_scale(transform, words):
    model = Model(LDA(), preprocessor=Preprocessor(transformation=transform)).fit(*amounts())
    assert words in diagnostics.coefficients(model).attrs["unit"]


@pytest.mark.parametrize(
    ("estimator", "names"),
    [
        (LDA(), ["a vs rest", "b vs rest", "c vs rest"]),
        (LinearSVM(), ["b vs a", "c vs a", "c vs b"]),
        (Pairwise(PLSDA(scale="unit")), ["b vs a", "c vs a", "c vs b"]),
    ],
)
def test_contrasts_of_three_classes_point_to_the_class_named_first(estimator, names):
    table = diagnostics.coefficients(estimator.fit(*amounts(3)))
    assert list(table) == names
    assert table.loc["up", names[-1]] > 0 > table.loc["down", names[-1]]


def test_importance_depends_on_the_method():
    X, y = amounts()
    assert_allclose(diagnostics.importance(evaluate(X, y, "knn", **QUICK)), f_classif(X, y)[0])
    expected = np.abs(LDA().fit(X, y).coef_[0]) * X.std()
    for scale in ("unit", "none"):
        assert_allclose(diagnostics.importance(evaluate(X, y, "lda", scale=scale, **QUICK)), expected)
    assert np.mean(diagnostics.importance(PLSDA().fit(X, y)) ** 2) == pytest.approx(1)
    with pytest.raises(InputError, match="Give the result"):
        diagnostics.importance(KNN().fit(X, y))


@pytest.mark.parametrize(("positive", "other"), ["ab", "ba"])
def test_the_variable_table_follows_its_definitions(positive, other):
    X, y = amounts()
    X.iloc[:6, 1], X.iloc[0, 2] = np.nan, -0.01
    table = diagnostics.variable_table(evaluate(X, y, "plsda", positive=positive, scale="unit", **QUICK))
    means = X.groupby(y).mean()
    assert table.index.tolist() == ["up", "down", "flat"]
    assert table["higher_in"].tolist() == means.idxmax().tolist()
    assert_allclose(table["fold_change"], [*(means.loc[positive] / means.loc[other])[:2], np.nan])
    assert table["missing"].tolist() == [0, 0.1, 0]
    assert (table.loc["up", "coefficient"] > 0) == (positive == "b")
    assert table["selectivity_ratio"].idxmax() == "up"


def test_with_more_classes_the_highest_is_set_against_the_rest():
    X, y = amounts(3)
    result = evaluate(X, y, "stepwise-lda", **QUICK)
    table, means = diagnostics.variable_table(result), X["up"].groupby(y).mean()
    assert table.loc["up", "fold_change"] == pytest.approx(means["c"] / means[["a", "b"]].mean())
    assert table["stability"].to_dict() == result.stability.to_dict()


@pytest.mark.parametrize("transform", ["clr", "snv"])
def test_a_deeper_class_is_not_higher_in_everything(transform):
    X, y = amounts()
    deep = (X * [100, 1, 1e4]).mul(np.where(y == "b", 50, 1), axis=0)
    table = diagnostics.variable_table(evaluate(deep, y, "lda", **QUICK | {"transform": transform}))
    assert table.loc["down", "higher_in"] == "a"


def test_rates_curves_and_mistakes_agree_with_the_predictions():
    result = evaluate(*amounts(3), "lda", **QUICK)
    rows = result.predictions()
    is_b, rates = rows["class"] == "b", diagnostics.class_table(result).loc["b"]
    recalls = metrics.recall_score(is_b, rows["predicted"] == "b", average=None)
    assert_allclose(rates[["specificity", "sensitivity"]], recalls)
    expected = metrics.roc_curve(is_b, rows["p_b"], drop_intermediate=False)[:2]
    assert_allclose(diagnostics.roc_curve(result, "b"), expected)
    wrong, table = rows[rows["class"] != rows["predicted"]], diagnostics.misclassified(result)
    assert table["wrong"].to_dict() == (wrong["id"].value_counts() / 2).to_dict()
    assert table["wrong"].is_monotonic_decreasing
    assert set(table["predicted"].items()) <= set(zip(wrong["id"], wrong["predicted"], strict=True))
