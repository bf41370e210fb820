import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import balanced_accuracy_score, confusion_matrix, roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import fewdim
from fewdim import InputError, compare, datasets, evaluate
from fewdim.evaluation.methods import METHODS

QUICK = ["baseline", "lda", "knn"]


def signal(n=60, p=8, **options):
    data = datasets.wide(n, p, **{"n_informative": 2, "shift": 2} | options)
    return data.X, np.asarray(data.y)


@pytest.fixture(scope="module")
def result():
    X, y = signal(n_classes=3, n=75)
    return compare(X, y, test=signal(n_classes=3, n=75, random_state=1))


class Spy(ClassifierMixin, BaseEstimator):
    """Reads row numbers from the first column, and fails if a fold leaks."""

    def __init__(self, key=None, breaks_without=None):
        self.key, self.breaks_without = key, breaks_without

    def fit(self, X, y, groups=None):
        self.classes_, self.seen_ = np.unique(y), X[:, 0].astype(int)
        if self.breaks_without is not None and self.breaks_without not in self.seen_:
            raise RuntimeError("no such luck")
        if self.key is not None:
            assert (pd.factorize(groups)[0] == pd.factorize(self.key[self.seen_])[0]).all()
        return self

    def predict(self, X):
        if self.key is not None:
            assert not np.isin(self.key[X[:, 0].astype(int)], self.key[self.seen_]).any()
        return np.full(len(X), self.classes_[0])


def test_every_method_has_a_row_and_the_result_is_strict_json(result):
    assert list(result.table.index) == [*METHODS, result.recommended]
    assert (result.table.status == "ok").all()
    summary = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert summary["data"]["classes"] == {"1": 25, "2": 25, "3": 25}
    assert summary["recommended"]["name"] == result.recommended != "baseline"
    assert set(summary["recommended"]["features"]) == set(result.model.selected_features_)
    assert result.table.loc["baseline", "balanced_error"] == pytest.approx(2 / 3)
    assert "can be told apart" in result._repr_html_()


@pytest.mark.parametrize("name", list(METHODS)[1:])
def test_figures_follow_from_the_kept_predictions(result, name):
    kept, found = result.predictions(name), result[name]
    assert found.balanced_error == pytest.approx(1 - balanced_accuracy_score(kept["class"], kept.predicted))
    assert found.confusion * len(found.predictions) == pytest.approx(
        confusion_matrix(kept["class"], kept.predicted)
    )
    areas = [roc_auc_score(found.y, repeat, multi_class="ovr") for repeat in found.probabilities]
    assert found.auc == pytest.approx(np.mean(areas))
    assert (found.probabilities.argmax(axis=2) == found.predictions).all()
    assert found.interval[0] < found.balanced_error < found.interval[1]
    X, y = signal(n_classes=3, n=75, random_state=1)
    assert found.test_error == pytest.approx(np.mean(found.model.predict(X) != y))


def test_predictions_equal_refitting_everything_in_each_fold():
    X, y = signal(p=30)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.1)
    result = evaluate(X, y, "plsda-eliminated", repeats=1)
    counts = pd.Series(0.0, X.columns)
    for fold in range(5):
        test = result.folds[0] == fold
        pipeline = make_pipeline(fewdim.Preprocessor(), result.model.estimator).fit(X[~test], y[~test])
        assert (pipeline.predict(X[test]) == result.predictions().predicted[test]).all()
        counts += pipeline[-1].support_
    assert result.stability.to_dict() == (counts / 5)[result.model.selected_features_].to_dict()


def test_the_number_of_workers_changes_nothing_and_the_seed_does():
    X, y = signal(p=70)
    methods = {name: name for name in METHODS} | {"forest": RandomForestClassifier(3)}
    one, many = (compare(X, y, methods=methods, repeats=1, n_jobs=n_jobs) for n_jobs in (1, 8))
    assert one.to_dict() == many.to_dict()
    assert np.array_equal(one["plsda"].probabilities, many["plsda"].probabilities)
    assert (compare(X, y, methods=QUICK, repeats=1, random_state=1).folds != one.folds).any()


def test_folds_are_stratified_and_repeated_less_on_tall_data(result):
    assert result.folds.shape == (3, 75)
    assert (result.folds[0] != result.folds[1]).any()
    assert (pd.crosstab(result.folds[2], result["lda"].y) == 5).all(axis=None)
    assert compare(*signal(2001, 2), methods=["lda"]).folds.shape == (1, 2001)


@pytest.mark.parametrize("spanning", [False, True])
def test_groups_stay_whole_and_reach_the_method(spanning):
    rows = np.arange(48)
    y, keys = rows % 2 if spanning else rows // 24, pd.DataFrame({"a": rows // 12, "b": rows // 4 % 3})
    result = compare(rows[:, None], y, keys, {"spy": Spy(rows // 4)}, scale="none", transform="none")
    assert result.methods["spy"].status == "ok"
    assert result.to_dict()["data"]["n_groups"] == 12


def test_groups_reach_pipelines_and_searches():
    X, y = signal()
    methods = {
        "search": GridSearchCV(fewdim.KNN(), {"n_neighbors": [1, 3]}, cv=GroupKFold(3)),
        "selected": make_pipeline(SelectKBest(k=2), fewdim.PLSDACV(cv=GroupKFold(3))),
        "margins": LinearSVC(),
    }
    table = compare(X, y, np.arange(60) // 2, methods, repeats=1).table
    assert table.n_features.to_dict() == {"search": 8, "selected": 2, "margins": 8}
    assert (table.auc > 0.8).all()


def test_replicates_with_random_labels_look_perfect_only_if_declared_independent():
    errors = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(20, 30)).repeat(3, axis=0) + rng.normal(size=(60, 30)) / 100
        y, groups = np.arange(60) // 30, np.arange(60) // 3
        errors.append(compare(X, y, groups, repeats=1).table.balanced_error)
    assert pd.concat(errors, axis=1).mean(axis=1).between(0.33, 0.7).all()
    assert compare(X, y, "none", methods=["knn"]).balanced_error < 0.1


def test_wide_noise_gives_chance_and_modest_probabilities():
    errors, doubts = [], []
    for seed in range(12):
        result = compare(*signal(40, 2000, n_informative=0, random_state=seed), repeats=1)
        errors.append(result.table.balanced_error.drop("lda"))
        new = signal(50, 2000, n_informative=0, random_state=99)[0]
        doubts.append(
            [np.abs(result[name].model.predict_proba(new) - 0.5).mean() for name in errors[-1].index]
        )
    assert pd.concat(errors, axis=1).mean(axis=1).between(0.4, 0.62).all()
    assert np.mean(doubts, axis=0).max() < 0.12
    assert result.table.loc["lda", "status"] == "skipped"
    assert "more variables" in result.table.loc["lda", "reason"]


def test_noise_recommends_the_baseline_even_if_it_was_not_asked_for():
    result = compare(*signal(20, 10, n_informative=0), methods=["lda", "knn"])
    assert (result.recommended, result.verdict, result.balanced_error) == ("baseline", "no-evidence", 0.5)
    assert result.conclusion().startswith("Nothing beats the baseline")
    assert len(result.model.required_features_) == 0


def test_evaluate_returns_its_method_whatever_the_verdict():
    result = evaluate(*signal(20, 10, n_informative=0), "PLSDA", settings={"max_components": 1})
    assert (result.recommended, result.verdict) == ("plsda", "no-evidence")
    assert len(result.model.estimator_.path_) == 1


def test_four_and_four_rows_run_and_are_too_few_to_judge():
    result = compare(*signal(8, 3, shift=9))
    assert (result.table.status == "ok").all()
    assert "too few to judge" in result.conclusion()
    assert any("shrink" in note for note in result.notes)


def test_a_failure_in_one_fold_keeps_its_row_without_figures():
    X, y = signal()
    X.insert(0, "row", np.arange(60))
    methods = {"lda": "lda", "brittle": Spy(breaks_without=7)}
    row = compare(X, y, methods=methods, scale="none").table.loc["brittle"]
    assert (row.status, row.reason) == ("failed", "RuntimeError: no such luck")
    assert np.isnan(row.balanced_error)


def test_a_small_class_is_predicted():
    X = np.random.default_rng(0).normal(size=(50, 3)) + 2.5 * (np.arange(50) >= 45)[:, None]
    result = compare(X, np.where(np.arange(50) >= 45, "rare", "common"), positive="RARE ")
    assert all(result[name].recall[1] >= 0.6 for name in list(METHODS)[1:])
    assert result.table.loc["baseline", "error"] == pytest.approx(0.1)
    assert result.to_dict()["recommended"]["sensitivity"] == result[result.recommended].recall[1]


def test_missing_cells_are_counted_and_empty_columns_named():
    X, y = signal()
    X.iloc[:3, 0], X["void"] = np.nan, np.nan
    result = compare(X, y, methods=["lda"], transform="snv")
    assert result.to_dict()["data"].items() >= {"n_missing": 3, "n_features": 8}.items()
    assert "'void'" in result.notes[0]
    assert np.array_equal(
        result.model.predict(X.drop(columns="void")), result.model.predict(X.assign(void=9))
    )


@pytest.mark.parametrize(
    "labels", [["mild disease", "NA"], [6, 18], [False, True], pd.Categorical(["b", "a"], ["z", "b", "a"])]
)
def test_labels_come_back_unchanged(labels):
    X, y = signal(shift=9)
    labels = pd.Series(labels).iloc[y - 1]
    result = compare(X, labels, methods=["lda"])
    assert result.model.predict(X).tolist() == labels.tolist()
    assert result.classes.tolist() == sorted(set(labels))


def test_any_layout_gives_the_same_result_and_is_left_alone():
    X, y = signal()
    X = X.round(0).to_numpy()
    frozen = X.copy(order="C")
    frozen.flags.writeable = False
    expected = compare(frozen, y, repeats=1, scale="none").table
    for variant in (X.astype(int), np.asfortranarray(X, dtype="f4"), pl.DataFrame(X)):
        pd.testing.assert_frame_equal(compare(variant, y, repeats=1, scale="none").table, expected)


def test_given_splits_are_used_as_they_are():
    X, y = signal()
    splits = list(StratifiedKFold(3).split(X, y))
    result = compare(X, y, methods=QUICK, cv=iter(splits))
    assert [np.flatnonzero(result.folds[0] == f).tolist() for f in range(3)] == [
        t.tolist() for _, t in splits
    ]


def test_a_given_split_may_hold_out_a_whole_class():
    y = np.concatenate([np.arange(40) % 2, [2] * 10])
    X = np.random.default_rng(0).normal(20 * y[:, None], size=(50, 2))
    result = compare(X, y, cv=KFold(5))
    assert set(result.table.status) == {"ok"}
    assert result["lda"].recall.tolist() == [1, 1, 0]
    assert result["baseline"].balanced_error == pytest.approx(2 / 3)


def test_a_constant_column_and_an_offset_change_no_figure():
    X, y = signal(shift=1)
    expected = compare(X, y, repeats=1).table["balanced_error"]
    for changed in (X.assign(flat=0.1), X + 1e8):
        assert compare(changed, y, repeats=1).table["balanced_error"].tolist() == pytest.approx(
            list(expected)
        )


def test_shuffled_rows_renamed_classes_and_permuted_columns_change_no_prediction():
    X, y = signal(shift=1)
    splits, order = list(StratifiedKFold(3).split(X, y)), np.random.default_rng(0).permutation(60)
    moved = [(order.argsort()[train], order.argsort()[test]) for train, test in splits]
    # The other methods deal their inner folds by row order.
    methods = ["lda", "svm", "knn", "dann"]
    before = compare(X, y, methods=methods, cv=splits)
    after = compare(X.iloc[order, ::-1], -y[order], methods=methods, cv=moved)
    for name in methods:
        assert np.array_equal(after[name].losses, before[name].losses[order])


def test_test_rows_are_matched_by_name_and_a_new_class_counts_as_wrong():
    X, y = signal(shift=9)
    result = compare(X, y, methods=["lda"], test=(X.iloc[:, ::-1], np.where(np.arange(60) < 6, 7, y)))
    assert result["lda"].test_error == pytest.approx(0.1)
    assert "'7'" in result.notes[-1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": ["a"] * 30 + ["b"] * 29 + ["c"]}, "'c' has 1 sample.*--classes"),
        ({"y": ["a"] * 30 + ["b"] * 28 + ["c"] * 2}, "'c' has 2 samples"),
        ({"y": ["a"] * 60}, "one class"),
        ({"groups": np.arange(60) % 2}, "at least 3 groups in every class"),
        ({"methods": ["plsad"]}, "plsad.*Choose from"),
        ({"methods": {"mine": np.mean}}, "scikit-learn classifier"),
        ({"scale": "auto-ish"}, "scale="),
        ({"transform": "log"}, "negative"),
        ({"cv": 1}, "cv=1"),
        ({"y": np.arange(60) // 30, "cv": KFold(2)}, "trains on one class"),
        ({"n_jobs": 0}, "n_jobs=0"),
        ({"repeats": 0}, "repeats=0"),
        ({"positive": "x"}, "positive class"),
        ({"n_permutations": 10**7}, "limit"),
        ({"test": (signal()[0].iloc[:, 1:], signal()[1])}, "lacks 1 column.*'x1'"),
        ({"X": signal()[0].assign(x2="text")}, "row 0, column 'x2'"),
        ({"X": signal()[0].rename(columns={"x2": "x1"})}, "more than one column named 'x1'"),
    ],
)
def test_bad_input_is_named(change, message):
    X, y = signal()
    with pytest.raises(InputError, match=message):
        compare(**{"X": X, "y": y} | change)


@pytest.mark.parametrize("settings", [{"alpha": 2}, {"colour": 1}])
def test_an_impossible_setting_is_an_input_error(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        evaluate(*signal(), "plsda", settings=settings)


@given(st.integers(0, 2**31), st.integers(6, 14), st.integers(1, 12), st.booleans())
def test_degenerate_tables_give_figures_for_every_method_or_a_clear_error(seed, n, p, grouped):
    rng = np.random.default_rng(seed)
    values = rng.choice([0, 0, 1, 0.1, 30, 1e9, -2, np.nan], size=rng.integers(1, 4))
    try:
        result = compare(
            rng.choice(values, (n, p)),
            np.arange(n) % 2,
            rng.integers(9, size=n) if grouped else None,
            repeats=1,
        )
    except InputError:
        return
    assert "failed" not in set(result.table.status), result.table.reason.tolist()
    json.dumps(result.to_dict(), allow_nan=False)
    assert np.isfinite(result["plsda"].probabilities).all()
