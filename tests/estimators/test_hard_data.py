"""Tables that users of other packages have run into, for every estimator."""

import tracemalloc

import numpy as np
import pytest
from estimators.catalogue import ALL, LEARNERS, TUNED, each, make, outputs
from estimators.tables import over, table
from numpy.testing import assert_allclose, assert_array_equal

from fewdim.datasets import wide


def classes_along_an_axis(sizes, gap, n_columns=3, seed=0):
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = np.random.default_rng(seed).normal(size=(len(y), n_columns))
    X[:, 0] += gap * y
    return X, y


@each(ALL)
@pytest.mark.filterwarnings("error")
def test_a_column_that_is_not_zero_in_one_row_only_does_no_harm(name):
    X, y, X_new = table(12, 3)
    X[:, 1] = np.arange(12) == 4
    assert np.isfinite(outputs(make(name, scale="unit").fit(X, y), X_new)).all()


# The published elimination counts constant columns among those with a low VIP.
@each(LEARNERS, but=["VIPEliminator-mcnemar"])
@over("column", {"exact": [0.1, 0.1], "up to rounding": [0.3, 0.1 + 0.2]})
@pytest.mark.parametrize("scale", ["none", "unit"])
def test_a_constant_column_changes_nothing_even_where_new_rows_differ_in_it(name, column, scale):
    X, y, X_new = table(40, 5, 3)
    expected = make(name, scale=scale).fit(X, y).predict_proba(X_new)
    model = make(name, scale=scale).fit(np.insert(X, 1, column * 20, axis=1), y)
    assert_allclose(model.predict_proba(np.insert(X_new, 1, 0.2, axis=1)), expected, atol=1e-3)


@each(LEARNERS)
def test_three_rows_that_equal_their_labels_are_classified(name):
    X, y = [[0], [1], [1]], [0, 1, 1]
    model = make(name, n_neighbors=1, n_components=1).fit(X, y)
    assert_array_equal(model.predict(X), y)
    assert np.isfinite(model.predict_proba(X)).all()


# The projection ignores the variance within classes, so by definition it mixes the noise in.
@each(LEARNERS, but=["SubspaceKNNCV"])
def test_a_column_equal_to_the_label_is_used(name):
    y = np.arange(60) % 2
    X = np.column_stack([np.random.default_rng(0).normal(size=60), y])
    model = make(name).fit(X[:40], y[:40])
    assert_array_equal(model.predict(X[40:]), y[40:])
    assert np.isfinite(model.predict_proba(X)).all()
    assert getattr(model, "support_", [False, True])[1]


# Ridge also looks at the values as they are.
@each(LEARNERS, but=["Ridge"])
@over("change", {"tiny column": lambda X: X * [1e-9, 1, 1, 1], "far from zero": lambda X: X + 1e8})
def test_units_and_offsets_change_nothing_after_unit_scaling(name, change):
    X, y, X_new = table(40, 4, 3)
    expected = make(name, scale="unit").fit(X, y).predict_proba(X_new)
    assert_allclose(
        make(name, scale="unit").fit(change(X), y).predict_proba(change(X_new)), expected, atol=5e-3
    )


@each(LEARNERS)
@pytest.mark.parametrize("sizes", [(5, 5, 1), (5, 1, 5), (1, 5, 5), (5, 2, 5), (4, 4)], ids=str)
def test_tiny_classes_fit_with_default_settings_and_keep_their_probability_columns(name, sizes):
    X, y = classes_along_an_axis(sizes, gap=40, n_columns=1)
    X = np.hstack([X, X + np.random.default_rng(1).normal(size=X.shape)])
    probabilities = make(name).fit(X, y).predict_proba(X)
    large = np.array(sizes)[y] > 3
    assert probabilities.shape == (len(y), len(sizes))
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(probabilities.argmax(axis=1)[large], y[large])


@each(LEARNERS)
@pytest.mark.parametrize("sizes", [(45, 5), (20, 20, 20)], ids=["small class", "middle class"])
def test_a_small_or_middle_class_is_predicted(name, sizes):
    X_new, y_new = classes_along_an_axis([40] * len(sizes), gap=6, seed=1)
    predictions = make(name).fit(*classes_along_an_axis(sizes, gap=6)).predict(X_new)
    assert np.mean(predictions[y_new == 1] == 1) > 0.6


@each(TUNED)
def test_wide_noise_gives_chance_error_and_probabilities_near_one_half(name):
    errors, confidences = [], []
    for seed in range(3):
        train, test = (wide(40, 2000, n_informative=0, random_state=s) for s in (seed, seed + 100))
        model = make(name).fit(train.X.to_numpy(), train.y)
        probabilities = model.predict_proba(test.X.to_numpy())
        errors.append(np.mean(model.classes_[probabilities.argmax(axis=1)] != test.y))
        confidences.append(probabilities.max(axis=1).mean())
    assert 0.35 < np.mean(errors) < 0.65
    assert np.mean(confidences) < 0.7


@each(TUNED)
def test_groups_keep_near_copies_from_making_a_model_sure_of_random_labels(name):
    confidences = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        subjects, groups = rng.normal(size=(20, 30)), np.repeat(np.arange(20), 3)
        X = subjects[groups] + rng.normal(0, 0.01, (60, 30))
        model = make(name).fit(X, groups % 2, groups)
        confidences.append(model.predict_proba(rng.normal(size=(40, 30))).max(axis=1).mean())
    assert np.mean(confidences) < 0.72


@each(ALL)
def test_fifty_thousand_columns_need_no_square_array(name):
    X, y, X_new = table(30, 50_000, n_new=3)
    make(name).fit(X[:, :40], y)  # compiles, which is slow while memory is traced
    tracemalloc.start()
    try:
        result = outputs(make(name).fit(X, y), X_new)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert np.isfinite(result).all()
    assert peak < 300e6  # leaves 200 MB of 500 for the interpreter and its libraries
