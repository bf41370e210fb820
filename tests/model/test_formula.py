import json

import numpy as np
import pandas as pd
import pytest
from naive import formula as plain
from numpy.testing import assert_allclose
from simulated import intensities, spectra

import fewdim as fd
from fewdim.report.export import export


def with_gaps(X):
    return X.mask(np.random.default_rng(0).random(X.shape) < 0.03)


def assert_repeats(content, model, new):
    samples = new.astype(object).where(new.notna(), None).to_dict("records")
    found = [plain.probabilities(content, sample) for sample in samples]
    assert_allclose(found, model.predict_proba(new), rtol=0, atol=1e-9)


def formula_of(model):
    return json.loads(json.dumps(model.formula().to_dict()))


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("method", ["panel", "stepwise-lda", "lda", "plsda", "plsda-eliminated", "svm"])
def test_every_linear_method_has_a_formula_that_gives_its_probabilities(method, n_classes):
    X, y = intensities(90, n_classes=n_classes, shift=0.8)
    model = fd.evaluate(with_gaps(X), y, method, repeats=1, cv=3).model
    assert_repeats(formula_of(model), model, with_gaps(intensities(3, 1, n_classes, 0.3)[0]))


@pytest.mark.parametrize(
    "settings",
    [{"transformation": name} for name in ("auto", "log-share", "clr", "msc,derivative2")]
    + [{"band_width": 15}],
)
def test_the_formula_covers_the_transforms(settings, tmp_path):
    model = fd.Model(fd.Panel(max_features=3), preprocessor=fd.Preprocessor(**settings)).fit(*spectra(40))
    fd.save(model, tmp_path / "model.fewdim")
    assert_repeats(formula_of(fd.load(tmp_path / "model.fewdim")), model, with_gaps(spectra(3, 1)[0]))


def test_the_exported_formula_of_a_panel_has_its_covariates_and_cut_off(tmp_path):
    X, y = intensities(80)
    rng = np.random.default_rng(0)
    X = X.assign(age=rng.normal(50, 9, 80) + 5 * (y == "b"), sex=rng.choice(["F", "M"], 80))
    result = fd.evaluate(
        X, y, "panel", covariates="age,sex", max_variables=5, specificity=0.9, positive="a", repeats=1
    )
    export(result, tmp_path)
    content = json.loads((tmp_path / "formula.json").read_text())
    assert_repeats(content, result.model, with_gaps(X.head(20)))
    assert content["steps"][-1]["cut_off"] == result.model.cut_off_.probability
    assert len(pd.read_csv(tmp_path / "formula.csv")) == 5
    assert len(str(result.model.formula()).splitlines()) < 35


def test_a_method_without_a_formula_says_which_have_one():
    with pytest.raises(fd.InputError, match=r"KNN has no formula.*panel"):
        fd.Model(fd.KNN()).fit(*intensities(30)).formula()
