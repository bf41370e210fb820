"""PLS-DA, with all folds and dimensions at once, against NIPALS and LDA refitted in each fold."""

import numpy as np
import pandas as pd
import pytest
from estimators.tables import (
    every_prior,
    every_scale,
    every_scoring,
    every_validation,
    over,
    table,
    validation,
    with_huge_column,
)
from naive import folds, mcnemar, pls
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import StratifiedKFold

import fewdim


def tables(n_classes):
    wide, tall = table(36, 300, n_classes), table(3000, 12, n_classes)
    shapes = {
        "wide": wide,
        "small": table(50, 8, n_classes),
        "tall": tall,
        "tall with more columns": table(1500, 40, n_classes),
        "wide and rank-deficient": table(36, 100, n_classes, rank=4),
        "tall and rank-deficient": table(3000, 12, n_classes, rank=4),
        "wide with a huge column": with_huge_column(wide),
        "tall with a huge column": with_huge_column(tall),
    }
    return {f"{shape}, {n_classes} classes": data for shape, data in shapes.items()}


every_table = over("data", tables(2) | tables(3))


@every_table
@every_scale
def test_posteriors_scores_and_vip_equal_the_twin(data, scale):
    X, y, X_new = data
    for n_components in (1, 3, 6):
        model = fewdim.PLSDA(n_components=n_components, scale=scale).fit(X, y)
        expected = pls.posteriors(X, y, X_new, n_components, y.max() + 1, scale)[-1]
        assert_allclose(model.predict_proba(X_new), expected, atol=1e-6)
        assert_allclose(model.vip_, pls.vip(X, y, n_components, scale), atol=1e-6)
    # A score's sign and length are a convention.
    for ours, twin in zip(model.transform(X_new).T, pls.nipals(X, y, X_new, 6, scale)[1].T, strict=False):
        assert abs(ours @ twin) == pytest.approx(np.linalg.norm(ours) * np.linalg.norm(twin))


def assert_equals_refitting(data, kind="dealt", scoring="accuracy", **options):
    X, y, X_new = data
    cv, splits, groups = validation(kind, y)
    model = fewdim.PLSDACV(max_components=6, cv=cv, scoring=scoring, **options).fit(X, y, groups)
    correct = pls.cv_correct(X, y, splits, 6, **options)
    n_components = 1 + mcnemar.parsimonious(correct, y, 0.5, scoring, groups)
    assert_array_equal(model.cv_correct_, correct)
    assert model.n_components_ == n_components
    posteriors = pls.posteriors(X, y, X_new, n_components, y.max() + 1, **options)[-1]
    assert_array_equal(model.predict(X_new), posteriors.argmax(axis=1))
    assert_allclose(model.vip_, pls.vip(X, y, n_components, options.get("scale", "none")), atol=1e-6)


@every_table
@every_scale
def test_cross_validation_equals_refitting(data, scale):
    assert_equals_refitting(data, scale=scale)


@over("shape", {"wide": (36, 80), "tall": (1500, 10)})
@pytest.mark.parametrize("n_classes", [2, 3])
@every_validation
@every_prior
def test_folds_and_priors_reach_the_cross_validation(shape, n_classes, kind, priors):
    priors = priors[:n_classes] if isinstance(priors, list) else priors
    assert_equals_refitting(table(*shape, n_classes, seed=1), kind, scale="unit", priors=priors)


@every_scoring
@pytest.mark.parametrize("kind", ["dealt", "grouped"])
@pytest.mark.parametrize("seed", range(4))
def test_scoring_and_groups_reach_the_choice_of_dimension(scoring, kind, seed):
    assert_equals_refitting(table(90, 12, 3, seed=seed, signal=0.7), kind, scoring)


def test_a_splitter_and_training_sets_that_skip_rows_are_followed():
    X, y, _ = table(60, 20)
    splitter = StratifiedKFold(3, shuffle=True, random_state=0)
    splits = list(splitter.split(X, y))
    thinned = [(train[::2], test) for train, test in splits]
    for cv, meant in [(splitter, splits), (thinned, thinned)]:
        model = fewdim.PLSDACV(max_components=5, cv=cv, scale="unit").fit(X, y)
        assert_array_equal(model.cv_correct_, pls.cv_correct(X, y, meant, 5, "unit"))


@pytest.mark.parametrize("shape", [(12, 4), (12, 40), (2000, 4)])
@every_scale
def test_a_column_that_is_constant_in_one_fold_has_no_weight_there(shape, scale):
    X, y, _ = table(*shape)
    X[:, 1] = 0.1
    X[5, 1] = 700
    model = fewdim.PLSDACV(max_components=3, cv=4, scale=scale).fit(X, y)
    assert_array_equal(model.cv_correct_, pls.cv_correct(X, y, folds.deal(y, 4), 3, scale))


def test_a_constant_column_keeps_its_place_with_a_vip_of_zero():
    X, y, _ = table(30, 3)
    frame = pd.DataFrame(X, columns=list("abc")).assign(b=0.1)
    model = fewdim.PLSDA(scale="unit").fit(frame, y)
    vip = dict(zip(model.feature_names_in_, model.vip_, strict=True))
    assert vip["b"] == 0
    assert min(vip["a"], vip["c"]) > 0
    assert np.mean(model.vip_**2) == pytest.approx(1)


def test_components_stop_at_the_rank():
    X, y, X_new = table(20, 1)
    one = fewdim.PLSDA(n_components=1).fit(X, y)
    two = fewdim.PLSDA(n_components=2).fit(np.hstack([X, X]), y)
    assert_allclose(two.predict_proba(np.hstack([X_new, X_new])), one.predict_proba(X_new))
    # Rows off the line that the training rows lie on would reveal huge coefficients that cancel on it.
    assert_allclose(two.predict_proba(np.hstack([X_new + 1, X_new - 1])), one.predict_proba(X_new))


def test_dimensions_are_capped_by_the_smallest_training_fold():
    X, y, X_new = table(8, 50)
    model = fewdim.PLSDACV(max_components=7, cv=4).fit(X, y)
    assert model.cv_correct_.shape == (8, 4)
    assert_array_equal(model.cv_correct_, pls.cv_correct(X, y, folds.deal(y, 4), 7))
    saturated = fewdim.PLSDA(n_components=7).fit(X, y)
    assert np.isfinite(saturated.decision_function(X_new)).all()
    assert_array_equal(saturated.predict(X), y)


def test_the_first_of_several_perfect_dimensions_is_chosen():
    X, y, _ = table(30, 3, signal=30)
    model = fewdim.PLSDACV(alpha=1).fit(X, y)
    assert model.cv_correct_.all()
    assert model.n_components_ == 1
