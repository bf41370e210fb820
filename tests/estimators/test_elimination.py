"""Both elimination rules against their twins, and what any rule must do."""

import numpy as np
import pytest
from estimators.tables import every_scale, every_validation, over, table, validation, with_huge_column
from naive import elimination, mcnemar, pls
from numpy.testing import assert_allclose, assert_array_equal

import fewdim
from fewdim.core.calibration import fit_temperature

TABLES = {
    "wide": table(32, 60),
    "three classes": table(40, 16, 3),
    "tall": table(1500, 8),
    "rank-deficient": table(40, 16, rank=3),
    "huge column": with_huge_column(table(32, 12)),
}


def assert_equals_twin(data, kind="dealt", keep_alpha=1, **options):
    X, y, _ = data
    cv, splits, groups = validation(kind, y)
    model = fewdim.VIPEliminator(rule="mcnemar", max_components=4, cv=cv, keep_alpha=keep_alpha, **options)
    path = model.fit(X, y, groups).path_
    steps = elimination.path(X, y, splits, 4, groups, **options)
    assert path["n_features"].tolist() == [len(columns) for columns, _, _ in steps]
    assert_allclose(path[["tuning_score", "p_value"]], [step[1:] for step in steps], atol=1e-9)
    assert model.get_support(indices=True).tolist() == elimination.kept(steps, keep_alpha)
    return model, splits


@over("data", TABLES)
@every_scale
def test_the_path_equals_the_twin(data, scale):
    assert_equals_twin(data, scale=scale)


@every_validation
def test_folds_priors_and_scoring_reach_the_path(kind):
    assert_equals_twin(TABLES["three classes"], kind, priors=[1, 5, 2], scoring="balanced_accuracy")


@pytest.mark.parametrize(
    "options",
    [
        {"fraction": 1},
        {"fraction": 0.1},
        {"vip_limit": 0.6},
        {"vip_limit": 0.9},
        {"keep_alpha": 0.1},
        {"alpha": 1},
    ],
    ids=str,
)
def test_options_act_as_in_the_twin(options):
    assert_equals_twin(table(40, 16, signal=0.7), **options)


def test_constant_columns_count_and_the_lower_one_goes_first():
    data = table(32, 12)
    data.X[:, [1, 4, 5, 9]] = 0.1
    assert_equals_twin(data, fraction=0.2)


def test_predictions_come_from_plsda_on_the_kept_columns():
    X, y, X_new = TABLES["wide"]
    model, splits = assert_equals_twin(TABLES["wide"])
    X_kept, new_kept = model.transform(X), model.transform(X_new)
    n_components = 1 + mcnemar.parsimonious(pls.cv_correct(X_kept, y, splits, 4), y)
    expected = pls.posteriors(X_kept, y, new_kept, n_components, 2)[-1]
    assert_array_equal(model.predict(X_new), expected.argmax(axis=1))


def assert_default_rule_equals_twin(data, kind="dealt", scale="none", priors=None, **options):
    X, y, _ = data
    cv, splits, groups = validation(kind, y)
    model = fewdim.VIPEliminator(max_components=4, cv=cv, scale=scale, priors=priors, **options).fit(
        X, y, groups
    )
    steps = elimination.cv_path(X, y, splits, 4, scale=scale, priors=priors, **options)
    assert model.path_["n_features"].tolist() == [len(step.columns) for step in steps]
    assert model.path_["n_components"].tolist() == [step.n_components for step in steps]
    assert_allclose(model.path_["tuning_loss"], [step.losses.sum() for step in steps], atol=1e-9)
    assert np.flatnonzero(model.support_).tolist() == elimination.cv_kept(steps, np.arange(len(y))).columns

    scores = elimination.calibration_scores(X, y, splits, steps, scale, priors)
    assert_allclose(
        np.diff(model.cv_scores_), np.diff(scores), rtol=1e-6, atol=1e-8
    )  # up to a constant per row
    shares = None if priors is None else np.divide(priors, np.sum(priors))
    assert model.temperature_ == pytest.approx(fit_temperature(scores, y, shares), rel=1e-3)


@over("data", {name: TABLES[name] for name in ["wide", "three classes"]} | {"tall": table(500, 6)})
@every_scale
def test_the_default_rule_equals_its_twin(data, scale):
    assert_default_rule_equals_twin(data, scale=scale)


def test_groups_priors_and_scoring_reach_the_default_rule():
    assert_default_rule_equals_twin(
        TABLES["three classes"], "grouped", priors=[1, 5, 2], scoring="balanced_accuracy"
    )


@pytest.mark.parametrize("fraction", [0.01, 0.6, 1])
def test_the_default_rule_starts_without_constants_and_drops_its_fraction(fraction):
    data = table(40, 12)
    data.X[:, [1, 4]] = 0.1
    assert_default_rule_equals_twin(data, fraction=fraction)


def test_the_default_rule_halves_many_variables():
    assert_default_rule_equals_twin(table(32, 900), fraction=0.4)


@pytest.mark.parametrize("rule", ["mcnemar", "cv"])
def test_a_strong_signal_is_kept_and_most_noise_dropped(rule):
    train, test = (fewdim.datasets.wide(80, 200, n_informative=4, shift=2, random_state=s) for s in (0, 1))
    model = fewdim.VIPEliminator(rule=rule).fit(train.X, train.y)
    kept = set(model.get_feature_names_out())
    assert len(kept & set(train.informative)) >= 2
    assert len(kept) <= 50
    assert model.score(test.X, test.y) > 0.85
    assert model.path_["n_features"].iloc[0] == 200
    assert (np.diff(model.path_["n_features"]) < 0).all()
    assert len(kept) in model.path_["n_features"].tolist()
