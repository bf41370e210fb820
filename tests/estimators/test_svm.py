"""The linear SVM against scikit-learn's, fitted directly."""

from contextlib import suppress

import numpy as np
import pytest
from estimators.forked import assert_passes_in_a_child
from estimators.tables import every_prior, over, table, with_huge_column
from naive import scaling
from naive.priors import vote_values
from numpy.testing import assert_array_equal
from sklearn.svm import SVC

import fewdim
from fewdim.core.linear.svm import fit_svm


@over("shape", {"wide": (40, 200), "small": (60, 5), "tall": (300, 3), "interior point": (900, 12)})
@every_prior
def test_predictions_equal_scikit_learns_wherever_the_pairs_agree_on_a_winner(shape, priors):
    X, y, X_new = table(*shape, 3, n_new=100)
    scaled, weights = scaling.learn(X, "unit"), dict(enumerate(vote_values(priors, y)))
    direct = SVC(kernel="linear", class_weight=weights).fit(scaled(X), y)
    clear = X_new[direct.decision_function(scaled(X_new)).max(axis=1) > 1.5]  # one class has both its votes
    assert len(clear) > 80
    assert_array_equal(
        fewdim.LinearSVM(priors=priors).fit(X, y).predict(clear), direct.predict(scaled(clear))
    )


@pytest.mark.parametrize(("shift", "cost"), [(0, 1), (0.5, 1), (0.5, 1e-3), (0.5, 10), (8, 1)])
def test_the_interior_point_reaches_the_optimum(shift, cost):
    signs = np.where(np.arange(500) % 3, 1.0, -1.0)
    X = np.random.default_rng(0).normal(size=(500, 6)) + shift * signs[:, None] * [1, 1, 0, 0, 0, 0]
    X[:, 5] = X[:, 0]

    def objective(w, b):
        return w @ w / 2 + cost * np.maximum(1 - signs * (X @ w + b), 0).sum()

    rule, direct = (
        fit_svm(X, signs, np.full(500, float(cost))),
        SVC(kernel="linear", C=cost, tol=1e-5).fit(X, signs),
    )
    assert objective(rule[:-1], rule[-1]) <= objective(direct.coef_[0], direct.intercept_[0]) * (1 + 1e-5)


def test_an_unscaled_huge_column_ends_in_a_fit_or_a_refusal():
    X, y, _ = with_huge_column(table(30, 4))

    def fit():
        with suppress(fewdim.InputError):
            fewdim.LinearSVM(scale="none").fit(X, y)

    assert_passes_in_a_child(fit, seconds=10)
