"""A held-out row's score owes nothing to its label, nor to the other held-out rows."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin

import fewdim
from fewdim.core.calibration import Calibration
from fewdim.evaluation.methods import METHODS

ROWS = np.arange(48)
SPLITS = [(ROWS[fold != ROWS % 4], ROWS[fold == ROWS % 4]) for fold in range(4)]
ROW, *OTHERS = SPLITS[0][1]


def table():
    rng, y = np.random.default_rng(0), ROWS // 24
    X = rng.lognormal(size=(48, 12)) * (1 + y[:, None] * (np.arange(12) < 3))
    X[rng.random(X.shape) < 0.1] = np.nan
    X[ROW, 0] = np.nan
    return X, y


def relabelled(X, y):
    return X, np.where(ROWS == ROW, 1 - y, y)


def with_other_rows_changed(X, y):
    X = X.copy()
    X[OTHERS] = X[OTHERS] ** 2 * 30
    return X, y


@pytest.fixture
def calibrated_on(monkeypatch):
    """The out-of-fold scores that each `Model` was calibrated on."""
    seen = []
    monkeypatch.setattr(
        "fewdim.model.model.Calibration", lambda *given: seen.append(given[0]) or Calibration(*given)
    )
    return seen


def by_compare(X, y, transform, seen):
    result = fewdim.compare(X, y, methods=list(METHODS)[1:], cv=SPLITS, transform=transform, scale="unit")
    seen += [result[name].scores for name in list(METHODS)[1:]]


def by_model(X, y, transform, _):
    preprocessor = fewdim.Preprocessor(transformation=transform, scale="unit")
    for method in (fewdim.PLSDACV(), fewdim.KNN()):
        fewdim.Model(method, preprocessor=preprocessor, cv=SPLITS).fit(X, y)


@pytest.mark.parametrize("validate", [by_compare, by_model])
@pytest.mark.parametrize("change", [relabelled, with_other_rows_changed])
@pytest.mark.parametrize("transform", ["auto", "log-share"])
def test_a_held_out_score_stays(calibrated_on, validate, change, transform):
    validate(*table(), transform, calibrated_on)
    validate(*change(*table()), transform, calibrated_on)
    before, after = np.split(np.array(calibrated_on), 2)
    np.testing.assert_allclose(after[:, 0, ROW], before[:, 0, ROW], atol=1e-8)  # the baseline's tilt
    assert not np.allclose(after, before)


class Blind(ClassifierMixin, BaseEstimator):
    """Learns nothing, so labels can reach its probabilities only through the calibration."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def decision_function(self, X):
        return X[:, 1] - 1.5

    def predict(self, X):
        return self.classes_[(self.decision_function(X) > 0) * 1]


def test_a_label_does_not_calibrate_its_own_probability():
    before, after = (
        fewdim.evaluate(X, y, Blind(), cv=SPLITS, transform="none", scale="none")["Blind"].probabilities[0]
        for X, y in (table(), relabelled(*table()))
    )
    assert np.array_equal(after[SPLITS[0][1]], before[SPLITS[0][1]])
    assert not np.allclose(after, before)


@pytest.mark.parametrize(("method", "sharpened"), [(fewdim.PLSDACV(), False), (fewdim.PLSDA(), True)])
def test_a_model_only_softens_a_method_that_tempers_itself(method, sharpened, monkeypatch):
    X, y = table()
    timid = 0.01 * np.eye(2)[y][None]
    assert Calibration(timid, y, None).temperature() < 0.1
    monkeypatch.setattr("fewdim.model.model.scores_in", lambda *_: timid)
    assert (fewdim.Model(method).fit(X, y).temperature_ < 1) == sharpened
