import numpy as np
import pytest
from numpy.testing import assert_allclose
from simulated import intensities

import fewdim as fd
from fewdim.core.prediction_limit import upper_limit


@pytest.mark.parametrize("n_units", [8, 19, 30, 200])
def test_the_upper_limit_holds_on_average(n_units):
    draws = np.random.default_rng(0).normal(size=(1500, n_units + 100))
    held = np.mean([own[n_units:] <= upper_limit(own[:n_units], n_units, 0.95) for own in draws])
    assert 0.945 < held < 0.975


def test_the_cut_off_gives_its_specificity_and_the_reported_sensitivity(tmp_path):
    result = fd.evaluate(*intensities(400, shift=0.6), "lda", specificity=0.95, positive="a")
    fd.save(result.model, tmp_path / "model.fewdim")
    model, (new, truth) = fd.load(tmp_path / "model.fewdim"), intensities(4000, 1, shift=0.6)
    is_called, reported = model.predict(new) == "a", result.to_dict()["threshold"]
    assert (is_called == (model.predict_proba(new)[:, 0] > reported["cut_off"])).all()
    assert 0.93 < 1 - is_called[truth == "b"].mean() < 0.98
    low, high = reported["sensitivity_interval"]
    assert low < is_called[truth == "a"].mean() < high
    assert f"sensitivity is then {reported['sensitivity']:.3f}" in result.conclusion()


def test_several_classes_need_a_positive_one():
    X, y = intensities(90, n_classes=3)
    with pytest.raises(fd.InputError, match="--positive"):
        fd.compare(X, y, specificity=0.9)
    result = fd.evaluate(X, y, "plsda", specificity=0.9, positive="c", test=(X.head(30), y[:30]))
    assert set(result.model.predict(X)) == {"a", "b", "c"}
    assert (result.test_predictions()["predicted"] == result.model.predict(X.head(30))).all()


@pytest.mark.parametrize(("priors", "assumed_odds"), [("equal", 1), (None, 20 / 40)])
def test_prevalence_follows_bayes_rule(priors, assumed_odds):
    X, y = intensities(60, n_classes=3, shift=0.5)
    model = fd.Model(fd.LDA(priors=priors)).fit(X.iloc[:, :9], y == "b")
    before, after = (model.predict_proba(X, prevalence=share) for share in (None, 0.02))
    assert_allclose(after[:, 1] / after[:, 0], before[:, 1] / before[:, 0] * (2 / 98) / assumed_odds)
    assert_allclose(model.predict_proba(X, prevalence={False: 0.98}), after)
    for bad in (0, 2, "high", {"c": 0.1}, {True: 0.7, False: 0.7}):
        with pytest.raises(fd.InputError, match="prevalence"):
            model.predict(X, prevalence=bad)
