"""What every estimator accepts, and how it refuses the rest."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from estimators.catalogue import ALL, CLASSIFIERS, LEARNERS, TUNED, each, having, make, option, outputs
from estimators.tables import over, splits_of, table
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.model_selection import GroupKFold

from fewdim import LDA, PLSDACV, InputError, Preprocessor

X, y, X_new = table(30, 3, 3)
FRAME = pd.DataFrame(X, columns=list("abc"))


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


@each(ALL)
def test_any_layout_gives_the_same_results_and_is_not_written_to(name):
    whole = (X * 100).round()
    expected = outputs(make(name).fit(whole.copy(), y), whole.copy())
    layouts = [
        whole.copy(),
        whole.astype(np.float32),
        whole.astype(np.int16),
        np.asfortranarray(whole),
        np.repeat(whole, 2, axis=1)[:, ::2],
        read_only(whole),
        whole.tolist(),
        pd.DataFrame(whole, index=np.arange(30)[::-1]).astype({0: "Int64"}),
        pl.DataFrame(whole),
    ]
    for given in layouts:
        assert_allclose(outputs(make(name).fit(given, read_only(y)), given), expected, atol=1e-12)
        assert_array_equal(np.asarray(given), whole)


@each(ALL)
def test_changing_the_training_array_later_does_not_change_the_model(name):
    given, labels = X.copy(), y.copy()
    model = make(name, scale="none").fit(given, labels)
    before = outputs(model, X_new)
    given[:], labels[:] = 0, 0
    assert_array_equal(outputs(model, X_new), before)


@each(LEARNERS)
@over(
    "labels",
    {
        "text": np.array(["mild disease", "NA", "None"]),
        "numbers": np.array([18, 6, 24]),
        "booleans": np.array([True, False]),
        "unused level": pd.Categorical(["b", "c", "a"], categories=["c", "unused", "b", "a"]),
    },
)
def test_labels_come_back_unchanged_and_in_sorted_order(name, labels):
    codes = np.arange(30) % len(labels)
    rows = X / 10 + 20 * np.eye(3)[codes]
    given = pd.Series(labels[codes])
    model = make(name).fit(rows, given)
    assert model.classes_.tolist() == sorted(labels.tolist())
    assert [repr(label) for label in model.predict(rows).tolist()] == [
        repr(label) for label in given.tolist()
    ]
    assert model.classes_[model.predict_proba(rows).argmax(axis=1)].tolist() == given.tolist()


@each(ALL)
@over("columns", {"text": list("abc"), "wavelengths": [1100.5, 1102.5, 1104.5], "whole": [400, 410, 420]})
def test_a_frame_keeps_its_names_and_is_never_matched_by_position(name, columns):
    frame = pd.DataFrame(X, columns=columns)
    model = make(name).fit(frame, y)
    assert model.feature_names_in_.tolist() == [str(column) for column in columns]
    with pytest.raises(InputError, match="same order"):
        outputs(model, frame.iloc[:, [2, 0, 1]])
    with pytest.raises(InputError, match=f"missing:\n- {columns[2]}"):
        outputs(model, frame.iloc[:, :2])


@each(ALL)
@pytest.mark.parametrize("cell", [np.nan, -np.inf, "n.d."])
def test_a_bad_cell_is_named_by_row_and_column(name, cell):
    bad = FRAME.assign(b=[cell if row == 7 else value for row, value in enumerate(FRAME["b"])])
    with pytest.raises(InputError, match="row 7, column 'b'"):
        make(name).fit(bad, y)
    with pytest.raises(InputError, match="row 7, column 'b'"):
        outputs(make(name).fit(FRAME, y), bad)


@each(ALL)
def test_unusable_labels_are_refused(name):
    for labels, message in [(y * 0, "one class"), (y[1:], "30 rows"), ([None, *y[1:]], "missing.*row 0")]:
        with pytest.raises(InputError, match=message):
            make(name).fit(X, labels)


@each(TUNED)
def test_unusable_groups_are_refused(name):
    for groups, message in [(np.zeros(30), "one group"), (np.arange(29), "30 rows")]:
        with pytest.raises(InputError, match=message):
            make(name).fit(X, y, groups)


IMPOSSIBLE = {
    "alpha": [-0.1, 1.5],
    "cv": [1, 2.5, "ten", [([0, 1], [2])]],
    "direction": ["sideways"],
    "epsilon": [-1],
    "fraction": [0, 1.5],
    "keep_alpha": [2],
    "kernel": ["square", []],
    "max_components": [0],
    "max_features": [0],
    "max_neighbors": [0, 2.5],
    "min_improvement": [-0.1, np.nan],
    "n_components": [0, 1.5],
    "n_neighbors": [0, True],
    "neighborhood_size": [0, []],
    "p": [0, "two"],
    "priors": ["uniform", [1, 1], [1, -1, 1]],
    "rule": ["best"],
    "scale": ["auto", None],
    "scoring": ["f1"],
    "shrinkage": [-0.1, 1.5],
    "ties": ["random"],
    "vip_limit": [-1],
}


@each(ALL)
def test_an_impossible_parameter_is_named(name):
    for parameter, values in IMPOSSIBLE.items():
        for value in values if option(make(name), parameter) else []:
            with pytest.raises(InputError, match=parameter):
                make(name, **{parameter: value}).fit(X, y)


@each(having("cv"))
def test_a_generator_of_splits_serves_every_candidate(name):
    splits = splits_of(np.arange(30) % 3)
    model = make(name)
    model.set_params(**{option(model, "cv"): (split for split in splits)})
    assert_array_equal(outputs(model.fit(X, y), X_new), outputs(make(name, cv=splits).fit(X, y), X_new))


@each(CLASSIFIERS)
def test_one_row_alone_gets_the_answer_that_it_gets_in_a_batch(name):
    model = make(name).fit(X, y)
    alone = [model.predict_proba(row[None])[0] for row in X_new]
    assert_allclose(alone, model.predict_proba(X_new), atol=1e-9)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": csr_array(X)}, "toarray"),
        ({"X": FRAME["a"]}, "one row per sample"),
        ({"X": X[:0]}, "0 sample"),
        ({"y": X[:, 0]}, "continuous"),
        ({"y": np.eye(3)[y]}, r"shape \(30, 3\)"),
        ({"y": y.astype(bytes)}, "Make it text"),
        ({"y": ["a", "b"] * 14 + [np.nan] * 2}, "y is missing.*row 28"),
        ({"groups": list("abcdefg") * 4 + [np.nan] * 2}, "groups is missing.*row 28"),
        ({"groups": FRAME[[]]}, r"shape \(30, 0\)"),
    ],
)
def test_other_kinds_of_tables_labels_and_groups_are_refused_in_words(change, message):
    with pytest.raises(InputError, match=message):
        PLSDACV().fit(**{"X": X, "y": y} | change)


def test_a_splitter_that_refuses_the_rows_is_an_input_error():
    with pytest.raises(InputError, match="cv cannot split"):
        PLSDACV(cv=GroupKFold(3)).fit(X, y)


def test_boolean_labels_in_an_object_array_are_accepted():
    assert LDA().fit(X, (y > 0).astype(object)).classes_.tolist() == [False, True]


@over(
    "given",
    {
        "masked": np.ma.masked_equal([[1], [-99], [5]], -99),
        "nullable": np.array([[1], [pd.NA], [5]], dtype=object),
    },
)
def test_masked_and_nullable_cells_are_missing(given):
    assert Preprocessor(scale="none").fit_transform(given).tolist() == [[1], [3], [5]]
