import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import savgol_filter
from sklearn.linear_model import Ridge

import fewdim
from fewdim.core.linear import ridge, views


@pytest.mark.parametrize("n_columns", [5, 80])
@pytest.mark.parametrize("groups", [np.arange(30), np.arange(30) % 11], ids=["rows", "unequal groups"])
def test_held_out_outputs_are_those_of_refitting(monkeypatch, n_columns, groups):
    monkeypatch.setattr(ridge, "_PENALTIES", np.array([0.02]))
    y = np.arange(30) % 4 % 3
    X, weights = np.random.default_rng(0).normal(size=(30, n_columns)) + y[:, None], 1 / 3 / np.bincount(y)[y]
    targets, penalty = np.eye(3)[y] - 1 / 3, 0.02 * weights @ np.square(X - weights @ X).sum(axis=1)

    def refitted(rows):
        return Ridge(penalty).fit(X[rows], targets[rows], weights[rows]).predict(X)

    fit = ridge.fit_ridge(X, y, 3, groups)
    assert_allclose(X @ fit.slopes + fit.intercepts, refitted(y >= 0), atol=1e-9)
    assert_allclose(
        fit.held_out, [refitted(groups != group)[row] for row, group in enumerate(groups)], atol=1e-9
    )


def spectra(seed):
    rng, axis, y = np.random.default_rng(seed), np.linspace(0, 1, 120), np.arange(60) % 2
    peaks = np.exp(-(((axis - np.linspace(0.1, 0.9, 6)[:, None]) / 0.05) ** 2))
    amounts = rng.normal(1, 0.05, (60, 6)) + 0.2 * np.outer(y, np.arange(6) == 2)
    return (amounts @ peaks + rng.normal(0, 0.002, (60, 120))) * rng.lognormal(0, 0.5, (60, 1)), y


def test_spectra_are_also_seen_after_snv_and_a_derivative():
    X, y = spectra(0)
    model = fewdim.Ridge().fit(X, y)
    assert {"snv", "slopes"} & {member.view for member in model.members_}
    assert model.score(*spectra(1)) > 0.9
    slopes = savgol_filter((X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True), 11, 2, deriv=1)
    expected = (slopes - slopes.mean(axis=0)) / slopes.std(axis=0, ddof=1)
    assert_allclose(views.View("slopes", X).values(X)[:, 5:-5], expected[:, 5:-5], atol=1e-8)
    assert not views.are_curves(np.random.default_rng(0).permuted(X, axis=0))


def test_a_curved_boundary_on_tall_data_needs_no_square_matrix():
    X = np.random.default_rng(0).normal(size=(9000, 3))
    y = np.square(X).sum(axis=1) > 2.4
    tracemalloc.start()
    model = fewdim.Ridge().fit(X[:8000], y[:8000])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8000**2 * 8 / 2
    assert len(model.rows_) <= 500
    assert model.score(X[8000:], y[8000:]) > 0.93


def test_wide_noise_gives_modest_probabilities():
    tables = [fewdim.datasets.wide(40, 2000, n_informative=0, random_state=seed) for seed in range(5)]
    sureness = [
        fewdim.Ridge().fit(own.X, own.y).predict_proba(tables[0].X).max(axis=1).mean() for own in tables[1:]
    ]
    assert np.mean(sureness) < 0.65
