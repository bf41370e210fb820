"""No finding that is only the site, the replicates or the totals; and no real one cancelled."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

import fewdim
from fewdim import InputError

TESTS = Path(__file__).parents[1]
QUICK = {"methods": ["plsda", "knn"], "n_jobs": 1}
Y = np.arange(90) % 2


def case(name, **options):
    [path] = [*TESTS.glob(f"data/findings/{name}.csv"), *TESTS.glob(f"io/tables/{name}.csv")]
    return fewdim.compare(fewdim.read_table(path, "class"), **QUICK | options)


def variables(seed=0, shift=0.0):
    X = np.random.default_rng(seed).normal(size=(90, 40)) + np.outer(Y, np.arange(40) < 4) * shift
    return pd.DataFrame(X).add_prefix("v")


def moved_by(cause, seed=0, shift=0.0):
    return variables(seed, shift) + np.outer(cause, np.random.default_rng(99).normal(size=40))


SITE = Y ^ (np.arange(90) % 5 == 0)


@pytest.mark.parametrize(
    ("name", "n_groups"),
    [
        ("replicates_no_ids", 20),
        ("replicates_dashed_ids", 20),
        ("replicates_decimal_ids", 20),
        ("duplicate_rows", 40),
        ("hospital_ids", None),
    ],
)
def test_replicated_noise_is_no_finding(name, n_groups):
    result = case(name)
    assert (result.verdict, result.to_dict()["data"]["n_groups"]) == ("no-evidence", n_groups)
    assert ("kept together" in result.conclusion()) == bool(n_groups)


def test_groups_none_declares_the_rows_independent():
    assert case("replicates_no_ids", groups="none").verdict == "beats-baseline"


def test_given_splits_that_part_replicates_are_kept_and_overturn_the_result():
    splitter = KFold(4, shuffle=True, random_state=0)
    result = case("replicates_no_ids", cv=splitter)
    assert result.verdict == "confounded"
    assert np.flatnonzero(result.folds[0] == 0).tolist() == next(splitter.split(range(60)))[1].tolist()


def test_a_permutation_test_finds_replicates_too():
    table = fewdim.read_table(TESTS / "data/findings/replicates_no_ids.csv", "class")
    found, declared = (
        fewdim.permutation_test(fewdim.KNNCV(), table.X, table.y, groups, 39) for groups in (None, "none")
    )
    assert declared.p_value < 0.05 < found.p_value


@pytest.mark.parametrize(
    ("name", "verdict", "words"),
    [
        ("lab_number", "confounded", "rests on 'Lab number', which looks like a serial number"),
        ("perfect_flag", "no-evidence", "'KRAS'. To use a measurement, name it in --covariates"),
        ("flags_as_words", "no-evidence", "'mut', 'smoker'"),
        ("absent_in_one_class", "no-evidence", "missing in another: 'toxin'"),
        ("all_raised", "confounded", "--transform settles it"),
        ("fractional_counts", "confounded", "--transform settles it"),
    ],
)
def test_the_conclusion_names_the_column(name, verdict, words):
    result = case(name)
    assert result.verdict == verdict
    assert words in result.conclusion()


@pytest.mark.parametrize("name", ["all_raised", "fractional_counts"])
def test_a_transform_settles_the_totals(name):
    assert case(name, transform="log").verdict == "beats-baseline"
    assert case(name, transform="log-share").verdict == "no-evidence"


@pytest.mark.parametrize(
    "column",
    [np.array(["甲", "乙"])[SITE], SITE + 7, np.array(["2021-03-05", "2022-11-20"])[SITE]],
    ids=["words", "numbers", "dates"],
)
def test_a_site_alone_is_confounded_whatever_it_is_called(column):
    result = fewdim.compare(moved_by(SITE), Y, metadata={"出处": column}, **QUICK)
    [check] = result.to_dict()["checks"]
    assert (result.verdict, check["columns"]) == ("confounded", ["出处"])
    assert check["auc_within"] < 0.62 < 0.72 < check["auc"]
    assert "--site '出处'" in result.conclusion()
    assert result.to_dict()["recommended"]["features"] == []


def test_a_number_alone_is_confounded_unless_it_is_unchecked():
    age = np.random.default_rng(1).normal(size=90) + 2 * Y
    X, options = moved_by(age), QUICK | {"metadata": {"Alter": age}}
    assert "--covariates 'Alter'" in fewdim.compare(X, Y, **options).conclusion()
    assert fewdim.compare(X, Y, unchecked="Alter", **options).verdict == "beats-baseline"
    with pytest.raises(InputError, match="no column 'age'"):
        fewdim.compare(X, Y, unchecked="age", **options)


def test_a_real_signal_survives_a_confounded_site_which_is_still_named():
    result = fewdim.compare(moved_by(SITE, shift=1.5), Y, metadata={"site": SITE}, **QUICK)
    assert result.has_findings


@pytest.mark.parametrize("name", ["stage", "阶段"])
def test_what_follows_from_the_class_cancels_nothing(name):
    stage = np.where(Y, 1 + np.arange(90) // 2 % 3, 0)
    X = variables() + np.outer(stage, np.arange(40) < 4)
    assert (
        fewdim.compare(X, Y, metadata={name: np.array(["none", "I", "II", "III"])[stage]}, **QUICK).verdict
        == "beats-baseline"
    )


@pytest.mark.parametrize("option", ["metadata", "site"])
def test_batches_of_one_class_cannot_be_told_from_the_classes(option):
    batch = pd.Series(2 * Y + (np.arange(90) < 44), name="batch")
    result = fewdim.compare(variables(shift=2), Y, **{option: batch}, **QUICK)
    assert result.verdict == "confounded"
    assert "'batch' holds one class, or nearly, so the two cannot be told apart" in result.conclusion()


def test_gaps_throughout_one_class_are_no_finding():
    X = variables().mask(np.random.default_rng(1).random((90, 40)) < 0.05 + 0.45 * Y[:, None])
    result = fewdim.compare(X, Y, methods=["knn", "dann"], n_jobs=1)
    assert result.verdict in ("confounded", "no-evidence")


@pytest.mark.parametrize("first", [20240101, 45300, 1], ids=["date", "spreadsheet date", "serial"])
def test_a_finding_that_rests_on_bookkeeping_is_none(first):
    column = first + 14 * Y + np.arange(90) // 7 if first > 1 else np.argsort(np.argsort(Y, kind="stable"))
    result = fewdim.compare(variables().assign(q=column), Y, **QUICK)
    assert (result.verdict, result.checks[0].columns) == ("confounded", ["q"])


def test_a_whole_number_marker_is_no_bookkeeping():
    pressure = np.random.default_rng(0).normal(120 + 30 * Y, 12).round()
    assert fewdim.compare(variables().assign(pressure=pressure), Y, **QUICK).verdict == "beats-baseline"


def test_a_test_set_that_disagrees_leads_the_conclusion():
    X, test = variables(shift=2), variables(1, shift=2)
    assert fewdim.compare(X, Y, test=(test, Y), **QUICK).verdict == "beats-baseline"
    result = fewdim.compare(X, Y, test=(test - 2, Y), **QUICK)
    assert result.verdict == "test-disagrees"
    assert result.conclusion().startswith("The test set disagrees: there the balanced error is 0.4")
    summary, predictions = result.to_dict()["test"], result.test_predictions()
    assert summary["confusion"] == pd.crosstab(Y, predictions["predicted"]).to_numpy().tolist()
    assert predictions["predicted"].tolist() == result.model.predict(test - 2).tolist()
    assert summary["interval"][0] < summary["balanced_error"] < summary["interval"][1]
    assert summary["auc"] > 0.95  # a shift spoils the threshold, not the order


def test_a_difference_that_no_classifier_can_show_is_weak_and_keeps_its_model():
    y = np.arange(24) % 2
    results = [
        fewdim.compare(
            np.random.default_rng(seed).normal(size=(24, 20)) + np.outer(y, np.arange(20) < 1) * 1.6,
            y,
            **QUICK,
        )
        for seed in range(8)
    ]
    weak = [result for result in results if result.verdict == "weak"]
    assert len(weak) >= 2
    for result in weak:
        assert result.p_value <= 0.04
        assert (
            result.interval[0] < result.balanced_error < result.chance < result.interval[1]
            or result.balanced_error == 0.5
        )
        assert result.model.support_.any()
        assert f"Roughly {result.more_samples} more samples" in result.conclusion()
        assert 70 <= result.more_samples <= 100


def test_variables_that_matter_only_together_need_no_direct_test():
    X = np.random.default_rng(3).normal(size=(200, 2))
    result = fewdim.compare(X, X[:, 0] * X[:, 1] > 0, **QUICK)
    assert result.p_value > 0.04
    assert result.verdict == "beats-baseline"


def test_substitutes_are_named_and_count_towards_stability():
    X = variables(shift=0)
    shared = X.pop("v1") + 2.5 * Y
    X["v0"], X["twin"] = shared + X["v0"] / 5, X.pop("v2") / 5 - shared
    result = fewdim.evaluate(X, Y, "stepwise-lda", settings={"max_features": 1}, n_jobs=1)
    [(name, stability)] = result.stability.items()
    assert stability == 1 > result["stepwise-lda"].stability.max()
    assert {name, *fewdim.diagnostics.variable_table(result).loc[name, "substitutes"]} == {"v0", "twin"}


def test_a_tall_confounded_table_is_checked_on_a_sample():
    rows = np.arange(12_000)
    site = rows % 2 ^ (rows % 5 == 0)
    X = np.random.default_rng(0).normal(size=(12_000, 3)) + site[:, None]
    assert fewdim.evaluate(X, rows % 2, "lda", metadata={"where": site}).verdict == "confounded"


def test_odd_metadata_are_no_obstacle():
    odd = {"lists": [[1]] * 90, "endless": np.append(np.inf, np.arange(89) * 0.37 % 1), "empty": np.nan}
    assert fewdim.compare(variables(shift=2), Y, metadata=odd, **QUICK).checks == []
