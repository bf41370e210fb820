"""Held-out scores and Q²."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression
from sklearn.metrics import r2_score

from fewdim import datasets, evaluate
from fewdim.core.sampling import sample_rows
from fewdim.diagnostics import pls_view, view

QUICK = {"repeats": 1, "n_jobs": 1, "transform": "none", "scale": "unit"}


def between_share(scores, y):
    """The share of the scores' variance that lies between the classes."""
    means = np.array([scores[y == k].mean(axis=0) for k in np.unique(y)])
    return (means.var(axis=0) / scores.var(axis=0)).max()


@pytest.fixture(scope="module")
def selected():
    data = datasets.wide(50, 40, n_informative=6, shift=1.2)
    return evaluate(data.X, data.y, "plsda-eliminated", **QUICK)


def test_scores_and_q2_equal_refitting_on_each_folds_own_variables(selected):
    X, y, columns = selected.study.data.X, selected.study.data.y, selected["plsda-eliminated"].fold_columns
    assert len({str(own) for own in columns}) > 1
    scores, predicted = np.empty((len(y), 2)), np.empty(len(y))
    for (train, test), own in zip(selected.repeats[0].splits(), columns, strict=True):
        used = X if own is None else X[:, own]
        fit = PLSRegression(2).fit(used[train], y[train])
        unit = np.sign(fit.y_loadings_[0]) / fit.x_scores_.std(axis=0, ddof=1)
        scores[test], predicted[test] = fit.transform(used[test]) * unit, fit.predict(used[test])
    found = pls_view(selected)
    assert_allclose(found.held_out[:, :2], scores)
    assert found.explained.loc[2, "q2"] == pytest.approx(r2_score(y, predicted))


def test_a_folds_labels_do_not_move_its_scores(selected):
    test, data = selected.folds[0] == 0, selected.study.data
    relabelled = replace(data, y=np.where(test, 1 - data.y, data.y))
    before, after = (
        pls_view(selected),
        pls_view(replace(selected, study=replace(selected.study, data=relabelled))),
    )
    assert_allclose(after.held_out[test], before.held_out[test])
    assert not np.allclose(after.held_out[~test], before.held_out[~test])


@pytest.mark.parametrize("n_classes", [2, 4])
def test_noise_separates_only_when_fitted(n_classes):
    y = np.arange(80) % n_classes
    noise = np.random.default_rng(0).normal(size=(3, 80, 500))
    views = [pls_view(evaluate(X, y, "weighted-knn", **QUICK)) for X in noise]
    assert min(between_share(found.fitted[:, :2], y) for found in views) > 0.8
    assert np.mean([between_share(found.held_out[:, :2], y) for found in views]) < 0.12
    assert np.mean([found.explained.loc[2, "q2"] for found in views]) < 0


def test_signs_agree_across_folds():
    rng, y = np.random.default_rng(0), np.arange(90) % 3
    # The outer classes mirror each other, so no rule of thumb gives every fold the same sign.
    X = rng.normal(size=(90, 6)) + np.array([[-4, 0] * 3, [0, 3] * 3, [4, 0] * 3])[y]
    found = pls_view(evaluate(X, y, "lda", **QUICK))
    assert np.diag(np.corrcoef(found.fitted[:, :2].T, found.held_out[:, :2].T), 2).min() > 0.95


def test_the_predictive_score_rises_towards_the_positive_class(selected):
    for positive in (0, 1):
        found = pls_view(replace(selected, positive=positive))
        assert found.opls_held_out[found.y == positive, 0].mean() > 0.3


def test_a_pair_has_only_its_rows_and_an_opls_view():
    data = datasets.four_gaussians(20)
    result = evaluate(data.X, data.y, "lda", **QUICK)
    found = pls_view(result, classes=result.classes[[3, 0]])
    assert np.bincount(found.y).tolist() == [20, 0, 0, 20]
    assert found.opls_held_out.shape == (40, 2)
    assert pls_view(result).opls_held_out is None


@pytest.mark.parametrize("transform", ["none", "clr"])
def test_large_data_are_sampled_and_the_note_says_so(monkeypatch, transform):
    y = np.arange(120) % 2
    X = np.exp(np.random.default_rng(0).normal(size=(120, 300)) + np.outer(y, np.arange(300) % 2))
    result = evaluate(X, y, "plsda", **QUICK | {"transform": transform})
    assert pls_view(result).note == ""
    monkeypatch.setattr(view, "MOST_ROWS", 60)
    monkeypatch.setattr(view, "MOST_CELLS", 6000)
    found = pls_view(result)
    assert "60 of the 120 samples and a random 100 of the variables" in found.note
    assert found.explained.loc[1, "q2"] > 0.5


def test_sampling_keeps_shares_and_small_classes():
    y = np.repeat([0, 1, 2], [7996, 2000, 4])
    assert np.bincount(y[sample_rows(y, 100)]).tolist() == [79, 20, 4]
