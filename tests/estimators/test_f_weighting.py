"""F weights against a one-way ANOVA."""

import numpy as np
from estimators.tables import over, table, with_huge_column
from naive import f_weighting
from numpy.testing import assert_allclose

import fewdim

TABLES = {
    "wide": table(30, 200, 4),
    "tall": table(3000, 12, 2),
    "rank-deficient": table(60, 12, 3, rank=2),
    "huge column": with_huge_column(table(60, 6, 3)),
}


@over("data", TABLES)
def test_statistics_weights_and_output_equal_the_twin(data):
    X, y, X_new = data
    model = fewdim.FWeighting().fit(X, y)
    assert_allclose(model.f_statistics_, f_weighting.f_statistics(X, y))
    assert_allclose(model.weights_, f_weighting.weights(X, y))
    assert_allclose(model.transform(X_new), f_weighting.learn(X, y)(X_new))


def test_weights_are_equal_when_no_variable_stands_out():
    assert_allclose(fewdim.FWeighting().fit([[0, 5], [1, 2], [1, 5], [0, 2]], [0, 0, 1, 1]).weights_, 0.5)


def test_a_perfect_separator_gets_a_large_finite_weight():
    X, y, _ = table(20, 2)
    model = fewdim.FWeighting().fit(np.column_stack([X, y]), y)
    assert np.isfinite(model.f_statistics_).all()
    assert 0.999 < model.weights_[2] <= 1
