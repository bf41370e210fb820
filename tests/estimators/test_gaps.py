"""Gaps below a detection limit get low values, and others get medians."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fewdim
from fewdim import Preprocessor

SEEDS = range(8)
SHAPE = (80, 40)
TABLES = {
    "skewed": lambda rng: rng.lognormal(rng.normal(5, 1.5, SHAPE[1]), 1, SHAPE),
    "logged": lambda rng: rng.normal(rng.normal(22, 2, SHAPE[1]), 1, SHAPE),
    "signed": lambda rng: rng.normal(rng.normal(0, 1.5, SHAPE[1]), 1, SHAPE),
}
WITH_ABRUPT_ENDS = {
    "ages": lambda rng: rng.uniform(40, 70, SHAPE),
    "scores": lambda rng: rng.geometric(0.5, SHAPE).astype(float),
    "counts": lambda rng: rng.poisson(rng.lognormal(0, 2, SHAPE[1]), SHAPE).astype(float),
}


def soft_limit(X, rng):
    ranks = X.argsort(axis=None).argsort().reshape(X.shape) / X.size
    return ranks + rng.normal(0, 0.1, X.shape) < 0.25


LIMITS = {
    "one for each column": lambda X, rng: np.quantile(X, 0.25, axis=0) > X,
    "one for all": lambda X, rng: np.quantile(X, 0.2) > X,
    "a soft one": soft_limit,
}


def fitted_to(X):
    return Preprocessor(transformation="none", scale="none").fit(X)


def what_gaps_get(X):
    return fitted_to(X).transform(np.full((1, X.shape[1]), np.nan))[0]


@pytest.mark.parametrize("limit", LIMITS)
@pytest.mark.parametrize("table", TABLES)
def test_gaps_below_a_limit_get_low_values(table, limit):
    for rng in map(np.random.default_rng, SEEDS):
        X = TABLES[table](rng)
        X[LIMITS[limit](X, rng)] = np.nan
        X = X[:, ~np.isnan(X).all(axis=0)]
        gapped = np.isnan(X).any(axis=0)
        assert np.mean((what_gaps_get(X) <= np.nanmin(X, axis=0))[gapped]) >= 0.9
        assert "detection limit" in fitted_to(X).describe_gaps()


@pytest.mark.parametrize("share", [0.01, 0.1, 0.4])
@pytest.mark.parametrize("table", TABLES | WITH_ABRUPT_ENDS)
def test_gaps_at_random_get_medians(table, share):
    for rng in map(np.random.default_rng, SEEDS):
        X = (TABLES | WITH_ABRUPT_ENDS)[table](rng)
        X[rng.random(SHAPE) < share] = np.nan
        assert_allclose(what_gaps_get(X), np.nanmedian(X, axis=0))
        assert fitted_to(X).describe_gaps() == "medians"


def test_one_table_may_have_both_sorts_of_gap(tmp_path):
    rng = np.random.default_rng(0)
    X, cut = TABLES["skewed"](rng), np.arange(SHAPE[1]) < 26
    X[np.where(cut, np.quantile(X, 0.3, axis=0) > X, rng.random(SHAPE) < 0.3)] = np.nan
    low = what_gaps_get(X) < np.nanmin(X, axis=0)
    assert np.mean(low == cut) >= 0.85
    fewdim.save(fitted_to(X), tmp_path / "saved.fewdim")
    loaded = fewdim.load(tmp_path / "saved.fewdim")
    assert loaded.describe_gaps().endswith(f"in {low.sum()} of the variables, and otherwise medians")
    assert_array_equal(loaded.transform(X), fitted_to(X).transform(X))


def test_a_lone_column_usually_shows_its_limit():
    filled = []
    for rng in map(np.random.default_rng, range(20)):
        X = rng.lognormal(size=(400, 3))
        X[X[:, 0] < 0.7, 0] = np.nan
        filled.append(what_gaps_get(X)[0])
        assert_allclose(what_gaps_get(X)[1:], np.median(X[:, 1:], axis=0))
    assert 0.3 < np.median(filled) < 0.7


def test_faint_samples_show_a_limit():
    rng = np.random.default_rng(0)
    logs = rng.normal(size=SHAPE) + rng.normal(size=(SHAPE[0], 1))
    X = np.where(logs + rng.normal(size=SHAPE) < -1, np.nan, np.exp(logs))
    assert (what_gaps_get(X) < np.nanmin(X, axis=0)).all()


@pytest.mark.parametrize("kind", ["counts", "shares"])
def test_zeros_that_were_left_blank_are_zeros(kind):
    rng = np.random.default_rng(0)
    X = rng.poisson(rng.lognormal(rng.normal(-1, 2, 100), 1, (80, 100))).astype(float)
    X = X[:, X.any(axis=0)] / (X.sum(axis=1, keepdims=True) if kind == "shares" else 1)
    blanked = np.where(X > 0, X, np.nan)
    fitted = Preprocessor().fit(blanked)
    assert (fitted.kind_, fitted.describe_gaps()) == (kind, "zeros")
    assert_allclose(fitted.transform(blanked), Preprocessor().fit_transform(X))
