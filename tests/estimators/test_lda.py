"""LDA against its twin."""

import numpy as np
from estimators.tables import every_prior, over, table, with_huge_column
from naive import lda
from numpy.testing import assert_allclose, assert_array_equal

import fewdim

TABLES = {
    "small": table(30, 4, 3),
    "one column": table(30, 1, 3),
    "tall": table(3000, 12, 3),
    "rank-deficient": table(60, 12, 3, rank=5),
    "wide and rank-deficient": table(30, 200, 3, rank=6),
    "huge column": with_huge_column(table(60, 6, 3)),
}


@over("data", TABLES)
@every_prior
def test_posteriors_equal_the_twin(data, priors):
    model = fewdim.LDA(priors=priors).fit(data.X, data.y)
    assert_allclose(model.predict_proba(data.X_new), lda.posteriors(*data, 3, priors), atol=1e-8)


def test_wide_data_is_separated_in_the_span_of_its_rows():
    X, y, X_new = table(24, 300, 3)
    model = fewdim.LDA().fit(X, y)
    assert_array_equal(model.predict(X), y)
    assert_array_equal(model.predict(X_new), lda.posteriors(X, y, X_new, 3).argmax(axis=1))


def test_a_combination_of_columns_without_variance_within_classes_is_used():
    X, y, _ = table(40, 3, signal=0)
    X[:, 2] = X[:, 0] - X[:, 1] + y / 100
    assert_array_equal(fewdim.LDA().fit(X[:30], y[:30]).predict(X[30:]), y[30:])


def test_two_class_decisions_are_log_odds():
    data = table(40, 3)
    expected = np.log(lda.posteriors(*data, 2)) @ [-1, 1]
    assert_allclose(fewdim.LDA().fit(data.X, data.y).decision_function(data.X_new), expected)
