"""The published elimination against its twin, and what any elimination rule must do."""

import numpy as np
import pytest
from estimators.tables import every_scale, every_validation, over, table, validation, with_huge_column
from naive import elimination, mcnemar, pls
from numpy.testing import assert_allclose, assert_array_equal

import fewdim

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
