"""Sites, covariates and pairs, where the user names them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import fewdim
from fewdim import InputError

QUICK = {"methods": ["plsda", "knn"], "n_jobs": 1, "repeats": 1}
ROWS = np.arange(120)
Y = ROWS % 2


def variables(seed=0, shift=0.0, cause=0 * Y):
    X = np.random.default_rng(seed).normal(size=(120, 20)) + np.outer(Y, np.arange(20) < 3) * shift
    return pd.DataFrame(X + np.outer(cause, np.random.default_rng(99).normal(size=20))).add_prefix("v")


SITE = Y ^ (ROWS % 5 == 0)
AGE = np.random.default_rng(7).normal(size=120) + 1.5 * Y


def test_neither_the_model_nor_its_score_profits_from_the_site():
    X = variables(cause=2 * SITE)
    result = fewdim.compare(X, Y, site=SITE, **QUICK)
    assert result.verdict == "no-evidence"
    assert result.table["balanced_error"].between(0.35, 0.65).all()
    fresh = variables(9, cause=2 * SITE)

    def follows_the_site(method, **design):
        tables = (variables(seed, cause=2 * SITE) for seed in range(6))
        models = (fewdim.evaluate(X, Y, method, repeats=1, **design).model for X in tables)
        return np.mean([model.predict(fresh) == SITE for model in models])

    for method in QUICK["methods"]:
        assert follows_the_site(method, site=SITE) < 0.7
        assert follows_the_site(method) > 0.9


def test_scores_compare_rows_of_one_site():
    found = fewdim.evaluate(variables(shift=1), Y, "lda", site=SITE, repeats=1)["lda"]
    within = [site == SITE for site in (0, 1)]
    assert found.balanced_error == pytest.approx(
        1 - np.mean([balanced_accuracy_score(Y[rows], found.predictions[0, rows]) for rows in within])
    )
    assert found.auc == pytest.approx(
        np.mean([roc_auc_score(Y[rows], found.probabilities[0, rows, 1]) for rows in within])
    )


@pytest.mark.parametrize("n_sites", [2, 3, 9])
def test_samples_and_not_sites_are_the_unit(n_sites):
    result = fewdim.compare(variables(shift=5), Y, site=ROWS // 2 % n_sites, **QUICK)
    assert result.verdict == "beats-baseline"
    assert result.interval[1] < 0.06
    assert result.sites["n_samples"].sum() == 120


def test_each_site_is_predicted_by_a_model_of_the_others():
    X, site = variables(shift=1.5), np.array(["a", "b", "c"])[ROWS // 40]
    X.loc[site == "c", ["v0", "v1", "v2"]] *= -1
    result = fewdim.evaluate(X, Y, "lda", site=np.where(ROWS == 0, " A", site))
    assert result.sites.index.tolist() == ["A", "b", "c"]
    assert result.sites.loc["c", "auc"] < 0.1
    others = fewdim.evaluate(X[40:], Y[40:], "lda", site=site[40:]).model
    assert result.sites.loc["A", "balanced_error"] == pytest.approx(np.mean(others.predict(X[:40]) != Y[:40]))


def test_a_subject_measured_at_every_site_is_not_remembered_at_a_new_one():
    subjects = ROWS % 40
    result = fewdim.evaluate(
        variables().to_numpy()[subjects] + variables(1) / 50, Y, "knn", subjects, site=ROWS // 40
    )
    assert result.sites["balanced_error"].min() > 0.3


def test_large_groups_that_span_the_classes_point_to_site():
    assert "--site" in fewdim.compare(variables(shift=5), Y, ROWS // 40, **QUICK).conclusion()
    with pytest.raises(InputError, match="--site"):
        fewdim.compare(variables(shift=5), Y, ROWS // 60, **QUICK)


def test_variables_that_only_echo_a_covariate_add_nothing():
    result = fewdim.compare(variables(cause=AGE), Y, covariates={"age": AGE}, **QUICK)
    assert result.verdict == "confounded"
    assert result.covariates.loc["variables", "auc"] > 0.75
    assert result.to_dict()["covariates"]["p_value"] > 0.2
    assert (result.recommended, result.model.covariates_) == ("baseline", ["age"])


@pytest.fixture(scope="module")
def table():
    sex = np.array(["f", "M", "m ", None], dtype=object)[ROWS // 2 % 4]
    return variables(shift=1.2, cause=AGE).assign(age=np.where(ROWS % 11, AGE, np.nan), sex=sex)


def test_a_model_takes_variables_and_covariates_and_is_saved_whole(table, tmp_path):
    result = fewdim.compare(table, Y, covariates="age,sex", **QUICK)
    auc = result.covariates["auc"]
    assert result.verdict == "beats-baseline"
    assert auc["both"] > max(auc["covariates"], auc["variables"] - 0.01)
    assert result.covariates.attrs["p_value"] < 0.01
    assert not {"age", "sex"} & set(result.model.feature_names_in_)
    fewdim.save(result.model, tmp_path / "m.fewdim")
    loaded = fewdim.load(tmp_path / "m.fewdim")
    assert_allclose(loaded.predict_proba(table.iloc[:, ::-1]), result.model.predict_proba(table))
    with pytest.raises(InputError, match="lacks 'sex'"):
        loaded.predict(table.drop(columns="sex"))
    with pytest.raises(InputError, match="'sex' is 'x'"):
        loaded.predict(table.assign(sex="x"))


@pytest.mark.parametrize(
    "design", [{"site": SITE}, {"covariates": {"age": AGE}}, {"groups": ROWS // 2, "paired": True}]
)
def test_a_held_out_prediction_owes_nothing_to_its_label(design):
    splits = [(ROWS[fold != ROWS // 2 % 3], ROWS[fold == ROWS // 2 % 3]) for fold in range(3)]
    is_swapped = ROWS // 2 % 3 == 0
    before, after = (
        fewdim.evaluate(variables(shift=1), y, "plsda", cv=splits, **design)["plsda"]
        for y in (Y, Y ^ is_swapped)
    )
    assert np.array_equal(before.predictions[:, is_swapped], after.predictions[:, is_swapped])
    assert not np.array_equal(before.predictions, after.predictions)


def test_pairs_are_compared_within_subjects(tmp_path):
    subjects = ROWS // 2
    X = variables(shift=1.5) + 4 * variables(1).to_numpy()[subjects]
    plain, paired = (fewdim.compare(X, Y, subjects, paired=paired, **QUICK) for paired in (False, True))
    assert "--paired" in plain.conclusion()
    assert paired.balanced_error < 0.12 < 0.3 < plain.balanced_error
    fewdim.save(paired.model, tmp_path / "m.fewdim")
    model = fewdim.load(tmp_path / "m.fewdim")
    assert_allclose(
        model.predict_proba(X[:4] + 50, list("aabb")), paired.model.predict_proba(X, subjects)[:4]
    )
    with pytest.raises(InputError, match="paired"):
        model.predict(X)
    with pytest.raises(InputError, match="only one: 'b'"):
        model.predict(X[:3], list("aab"))


def test_a_subject_without_a_partner_is_left_out_and_named():
    result = fewdim.compare(
        variables(shift=2)[1:], Y[1:], ROWS[1:] // 2, paired=True, site=ROWS[1:] // 60, **QUICK
    )
    assert result.to_dict()["data"]["n_samples"] == 118
    assert "one class only: 1 sample ('1')" in result.conclusion()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"site": "centre"}, "no column 'centre'"),
        ({"site": SITE[1:]}, "120 rows, but site has 119"),
        ({"site": np.where(ROWS == 5, None, SITE)}, "missing for '5'"),
        ({"site": AGE}, "120 values"),
        ({"site": 0 * Y}, "1 value"),
        ({"site": "v0", "covariates": "v0"}, "named twice"),
        ({"covariates": {"a": 0 * Y}}, "fewer than two values"),
        ({"covariates": {"a": np.where(ROWS == 3, "n.k.", AGE)}}, "'n.k.' among its numbers"),
        ({"metadata": pd.DataFrame({"a": AGE}).sort_values("a")}, "another order"),
        ({"paired": True}, "--groups"),
        ({"paired": True, "groups": ROWS % 20}, "each has one"),
    ],
)
def test_a_design_that_cannot_be_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        fewdim.compare(variables(), Y, **options)
