"""What must hold for any table."""

import numpy as np
import pytest
from estimators.catalogue import ALL, CLASSIFIERS, LEARNERS, TUNED, each, is_classifier, make, outputs
from estimators.tables import splits_of, table
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

from fewdim import InputError

scales = st.sampled_from(["none", "unit", "pareto"])
# Shrinking a seed finds no simpler table.
few_examples = settings(max_examples=5, phases=[Phase.generate])


def assert_coherent(model, X):
    probabilities = model.predict_proba(X)
    assert probabilities.shape == (len(X), len(model.classes_))
    assert (probabilities >= 0).all()
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(model.classes_[probabilities.argmax(axis=1)], model.predict(X))


@each(LEARNERS)
@few_examples
@given(st.integers(0, 999), st.integers(2, 4), st.sampled_from([2, 6, 50]), scales)
def test_row_order_class_names_column_order_and_shifts_change_nothing(
    name, seed, n_classes, n_columns, scale
):
    X, y, X_new = table(40, n_columns, n_classes, seed=seed)
    rng = np.random.default_rng(seed)
    rows, names, fold_of = rng.permutation(40), rng.permutation(n_classes), np.arange(40) % 4
    # Stepwise scores are counts, which often tie exactly, and then the lower column wins.
    columns = np.arange(n_columns) if "Stepwise" in name else rng.permutation(n_columns)
    shift = rng.normal(0, 100, n_columns)
    plain = make(name, scale=scale, cv=splits_of(fold_of)).fit(X, y)
    changed = make(name, scale=scale, cv=splits_of(fold_of[rows]))
    changed.fit(X[rows][:, columns] + shift, names[y[rows]])
    actual = changed.predict_proba(X_new[:, columns] + shift)[:, names]
    gaps = np.sort(np.abs(actual - plain.predict_proba(X_new)).max(axis=1))
    if name == "LinearSVM":
        # Its solver stops within a tolerance that depends on the order, which can flip a vote on a boundary.
        assert gaps[-2] < 0.05
    else:
        assert gaps[-1] < 1e-3


@each(CLASSIFIERS)
@few_examples
@given(st.integers(0, 999), st.integers(2, 5), st.sampled_from([0, 1, 30]), st.sampled_from([None, "equal"]))
def test_probabilities_sum_to_one_and_agree_with_predict(name, seed, n_classes, signal, priors):
    X, y, X_new = table(30, 4, n_classes, seed=seed, signal=signal)
    model = make(name, priors=priors, n_neighbors=4).fit(X, y)
    assert_coherent(model, np.vstack([X, X_new, X_new * 1e6, X.mean(axis=0)]))


@st.composite
def degenerate_tables(draw):
    n_rows, n_columns = draw(st.integers(2, 9)), draw(st.integers(1, 4))
    cells = st.sampled_from([0.0, 1.0, -1.0, 0.3, 0.1 + 0.2, 1e-9, 1e8])
    X = draw(arrays(float, (n_rows + 2, n_columns), elements=cells))
    codes = st.lists(st.integers(0, 2), min_size=n_rows, max_size=n_rows)
    return X, draw(codes.filter(lambda y: len(set(y)) > 1)), draw(st.none() | codes)


@each(ALL)
@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(degenerate_tables(), scales, st.sampled_from([None, "equal"]))
def test_a_degenerate_table_gives_a_result_or_a_clear_refusal(name, data, scale, priors):
    X, y, groups = data
    model = make(name, scale=scale, priors=priors, n_neighbors=2)
    try:
        model.fit(X[: len(y)], y, **({"groups": groups} if name in TUNED else {}))
    except InputError:
        return
    assert np.isfinite(outputs(model, X)).all()
    if is_classifier(model):
        assert_coherent(model, X)
