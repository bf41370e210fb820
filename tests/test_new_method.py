"""A method that follows the architecture page works everywhere, with one class and one entry."""

import json

import numpy as np
import pytest
import sklearn
from typer.testing import CliRunner

import fewdim
from fewdim.cli.app import app
from fewdim.core.class_moments import class_moments
from fewdim.core.linear.lda import fit_lda
from fewdim.estimators.base import Selector
from fewdim.estimators.contract import TuningPath
from fewdim.estimators.linear import LinearClassifier
from fewdim.evaluation.methods import METHODS, Method


class TopTwo(Selector, LinearClassifier):
    def fit(self, X, y):
        data = self._training(X, y)
        statistics = class_moments(data.X, data.y, data.n_classes).f_statistics()[0]
        ranked = np.argsort(-statistics)
        self.support_ = np.isin(np.arange(len(ranked)), ranked[:2])
        columns = np.flatnonzero(self.support_)
        self._keep_rule(fit_lda(data.X[:, columns], data.y, data.n_classes, data.priors), columns)
        self._path = TuningPath({"rank": [1, 2, 3], "tuning_score": statistics[ranked[:3]]}, "rank", chosen=1)
        return self


@pytest.fixture
def data(monkeypatch, tmp_path):
    monkeypatch.setitem(METHODS, "top-two", Method("LDA on two variables", lambda shape: TopTwo()))
    monkeypatch.chdir(tmp_path)
    return fewdim.datasets.wide(60, 20, n_informative=2, shift=3)


def test_it_is_compared_reported_and_has_coefficients(data, tmp_path):
    result = fewdim.compare(data.X, data.y, methods=["top-two", "plsda"])
    assert result.recommended == "top-two"
    slopes = fewdim.diagnostics.coefficients(result).iloc[:, 0]
    assert list(slopes.index[slopes != 0]) == data.informative
    fewdim.write_report(result, "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert all(f'id="figure-{name}"' in page for name in ("tuning", "coefficients", "stability"))


def test_fit_shows_its_path(data):
    data.X.assign(label=data.y).to_csv("data.csv", index=False)
    line = ["fit", "data.csv", "--method", "top-two", "--report", "report.html"]
    assert "*     2" in CliRunner().invoke(app, line, catch_exceptions=False).stdout
    printed = json.loads(CliRunner().invoke(app, [*line, "--json"], catch_exceptions=False).stdout)
    assert sorted(printed["recommended"]["features"]) == sorted(data.informative)
    assert printed["tuning"][0]["chosen"] == 1


def test_a_pairwise_model_claims_only_the_variables_that_its_pairs_use():
    data = fewdim.datasets.wide(90, 40, n_classes=3, n_informative=6, shift=2)
    model = fewdim.Model(fewdim.Pairwise(fewdim.DANN(max_features=2))).fit(data.X, data.y)
    used = np.any([pair.support_ for pair in model.estimator_.estimators_], axis=0)
    assert list(model.required_features_) == list(data.X.columns[used])
    assert np.array_equal(model.predict_proba(data.X.loc[:, used]), model.predict_proba(data.X.to_numpy()))


def test_frames_as_the_global_output_change_nothing(data, tmp_path):
    def analysis():
        result = fewdim.compare(data.X, data.y, repeats=1, n_jobs=1)
        fewdim.write_report(fewdim.evaluate(data.X, data.y, "plsda", repeats=1, n_jobs=1), "report.html")
        return result.to_dict(), (tmp_path / "report.html").read_text("utf-8")

    expected = analysis()
    with sklearn.config_context(transform_output="pandas"):
        assert analysis() == expected
