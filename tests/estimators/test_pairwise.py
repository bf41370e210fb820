"""One model per pair of classes, and the coupling of their posteriors."""

from itertools import combinations

import numpy as np
import pytest
from estimators.tables import grouped_splits, table
from naive import folds, lda, mcnemar, pairwise, pls
from numpy.testing import assert_allclose, assert_array_equal

import fewdim


def pairs(y, priors=None):
    """Each pair's rows, its labels as 0 and 1, and its two priors."""
    for first, second in combinations(np.unique(y), 2):
        rows = np.flatnonzero((y == first) | (y == second))
        yield rows, (y[rows] == second).astype(int), priors and [priors[first], priors[second]]


def lda_tables(X, y, X_new, priors=None):
    posteriors = [
        lda.posteriors(X[rows], codes, X_new, 2, two)[:, 1] for rows, codes, two in pairs(y, priors)
    ]
    return [pairwise.table(row, y.max() + 1) for row in np.transpose(posteriors)]


@pytest.mark.parametrize("priors", [None, [1, 5, 2, 3]], ids=["shares", "given"])
def test_means_and_coupled_probabilities_equal_the_twin(priors):
    X, y, X_new = table(80, 3, 4, signal=0.5, n_new=8)
    model, tables = fewdim.Pairwise(fewdim.LDA(priors=priors)).fit(X, y), lda_tables(X, y, X_new, priors)
    assert_allclose(model.decision_function(X_new), [pairwise.mean_posteriors(r) for r in tables])
    assert_allclose(model.predict_proba(X_new), [pairwise.couple(r) for r in tables], atol=1e-7)


def test_coupling_solves_its_equations_when_pairs_are_certain():
    X, y, X_new = table(90, 4, 6, signal=8)
    X_new = np.vstack([X_new, 50 * X_new])
    model = fewdim.Pairwise(fewdim.LDA()).fit(X, y)
    for p, r in zip(model.predict_proba(X_new), lda_tables(X, y, X_new), strict=True):
        assert_allclose(pairwise.expected_wins(p), pairwise.observed_wins(r), atol=1e-6)


@pytest.mark.parametrize("explicit", [False, True], ids=["own folds", "given splits and groups"])
def test_each_pair_has_its_own_scaling_folds_priors_and_dimension(explicit):
    X, y, _ = table(72, 30, 3, signal=0.6)
    groups, cv = grouped_splits(len(y)) if explicit else (None, 4)
    inner = fewdim.PLSDACV(max_components=5, cv=cv, scale="unit", priors=[1, 5, 2])
    model = fewdim.Pairwise(inner).fit(X, y, groups)
    for fitted, (rows, codes, priors) in zip(model.estimators_, pairs(y, [1, 5, 2]), strict=True):
        splits = folds.restricted(cv, rows) if explicit else folds.deal(codes, cv)
        correct = pls.cv_correct(X[rows], codes, splits, 5, "unit", priors)
        choice = mcnemar.parsimonious(correct, codes, groups=groups[rows] if explicit else None)
        assert_array_equal(fitted.cv_correct_, correct)
        assert fitted.n_components_ == choice + 1


def test_two_classes_give_the_inner_model():
    X, y, X_new = table(40, 10)
    alone, wrapped = fewdim.PLSDACV().fit(X, y), fewdim.Pairwise(fewdim.PLSDACV()).fit(X, y)
    assert_array_equal(wrapped.predict(X_new), alone.predict(X_new))
    assert_allclose(wrapped.predict_proba(X_new), alone.predict_proba(X_new), atol=1e-3)
