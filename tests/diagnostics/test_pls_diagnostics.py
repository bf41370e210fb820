"""Diagnostics of a fitted PLS model, against their definitions, scikit-learn and chemotools."""

import numpy as np
import pytest
from chemotools.feature_selection import SRSelector
from chemotools.outliers import HotellingT2, QResiduals
from chemotools.projection import OrthogonalPLS
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.cross_decomposition import PLSRegression
from sklearn.metrics import r2_score

from fewdim import KNN, PLSDA, InputError, Model, Pairwise, Preprocessor, VIPEliminator, diagnostics
from fewdim.diagnostics.ellipses import class_ellipse


def correlated(n_classes=2, n=60, p=8):
    rng = np.random.default_rng(0)
    y = np.arange(n) % n_classes
    X = (rng.normal(size=(n, p)) + rng.normal(size=(n_classes, p))[y]) @ rng.normal(size=(p, p))
    return X - X.mean(axis=0), y


def regression(X, targets, n_components):
    return PLSRegression(n_components, scale=False, tol=1e-18, max_iter=5000).fit(X, targets)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_explained_variance_is_that_of_scikit_learns_reconstruction(n_classes):
    X, y = correlated(n_classes)
    targets = np.eye(n_classes)[y]
    table = diagnostics.explained_variance(PLSDA(n_components=3).fit(X, y), X, y)
    for a in (1, 2, 3):
        fit = regression(X, targets, a)
        r2x = r2_score(X, fit.inverse_transform(fit.transform(X)), multioutput="variance_weighted")
        r2y = r2_score(targets, fit.predict(X), multioutput="variance_weighted")
        assert_allclose(table.loc[a], [r2x, r2y], rtol=1e-6)


def test_selectivity_ratio_matches_chemotools():
    X, y = correlated()
    ours = diagnostics.selectivity_ratio(PLSDA(n_components=3).fit(X, y), X, y)
    assert_allclose(ours["1 vs 0"], SRSelector(regression(X, y, 3)).fit(X).feature_scores_)


def test_selectivity_ratio_is_the_odds_of_the_squared_correlation_with_the_prediction():
    X, y = correlated(3)
    ours = diagnostics.selectivity_ratio(PLSDA(n_components=3).fit(X, y), X, y)
    shares = np.corrcoef(X.T, regression(X, np.eye(3)[y], 3).predict(X).T)[:8, 8:] ** 2
    assert_allclose(ours, shares / (1 - shares), rtol=1e-5)


def test_a_pair_is_judged_on_its_own_rows():
    X, y = correlated(3)
    pairwise, own = Pairwise(PLSDA()).fit(X, y), (X[y != 1], y[y != 1])
    alone = PLSDA().fit(*own)
    ratios = diagnostics.selectivity_ratio(pairwise, X, y)
    assert_allclose(ratios["2 vs 0"], diagnostics.selectivity_ratio(alone, *own)["2 vs 0"])
    explained = diagnostics.explained_variance(pairwise, X, y, classes=(2, 0))
    assert_allclose(explained, diagnostics.explained_variance(alone, *own))
    with pytest.raises(InputError, match="Name two classes"):
        diagnostics.explained_variance(pairwise, X, y)


def test_dropped_and_constant_variables_have_no_selectivity():
    X, y = correlated(p=30)
    X[:, 0] = 0.1
    model = VIPEliminator().fit(X, y)
    ratios = diagnostics.selectivity_ratio(model, X, y).to_numpy()[:, 0]
    assert ratios[0] == 0
    assert np.array_equal(ratios > 0, model.support_ & (np.arange(30) > 0))


def test_opls_keeps_the_predictions_and_matches_chemotools():
    X, y = correlated()
    scores = diagnostics.opls_scores(PLSDA(n_components=3).fit(X, y), X, y).to_numpy()
    predictive, orthogonal = scores[:, 0], scores[:, 1:]
    slope = predictive @ y / (predictive @ predictive)
    assert slope > 0
    assert_allclose(y.mean() + slope * predictive, regression(X, y, 3).predict(X))
    assert_allclose(orthogonal.T @ np.column_stack([y, predictive]), 0, atol=1e-8)
    assert_allclose(orthogonal, OrthogonalPLS(n_components=2).fit(X.copy(), y).x_scores_orth_, atol=1e-8)


def test_t2_and_q_match_chemotools_and_the_limit_for_a_new_sample():
    X, y = correlated()
    model = Model(PLSDA(n_components=3), preprocessor=Preprocessor(scale="none", transformation="none"))
    ours, fit, n = model.fit(X, y).outlier_scores(X), regression(X, y, 3), len(y)
    t2 = HotellingT2(fit, confidence=0.99).fit(X)
    # chemotools divides the scores' variance by n, and its limit is for a training sample.
    assert_allclose(ours["t2"] * n / (n - 1), t2.predict_residuals(X))
    assert_allclose(ours["q"], QResiduals(fit).fit(X).predict_residuals(X))
    limit = 3 * (n * n - 1) / (n * (n - 3)) * stats.f.ppf(0.99, 3, n - 3)
    assert_allclose([model.domain_.t2_limit, t2.critical_value_ * (n + 1) / n], limit)


def test_the_limits_pass_new_samples_and_flag_strange_ones():
    X, y = correlated(n=2200, p=40)
    model = Model(PLSDA(n_components=3)).fit(X[:200], y[:200])
    scores, domain = model.outlier_scores(X[200:]), model.domain_
    assert 0 < ((scores["t2"] > domain.t2_limit) | (scores["q"] > domain.q_limit)).mean() < 0.04
    assert model.outlier_scores(5 * X[200:])["outside"].all()


def test_a_class_ellipse_holds_95_percent_of_a_gaussian():
    points = np.random.default_rng(0).multivariate_normal([3, -1], [[4, 1.5], [1.5, 1]], 20_000)
    centre, width, height, angle = class_ellipse(points)
    turned = ((points - centre) @ [1, 1j]) * np.exp(-1j * np.radians(angle))
    inside = np.hypot(2 * turned.real / width, 2 * turned.imag / height) < 1
    assert inside.mean() == pytest.approx(0.95, abs=0.005)


def test_refusals_name_the_remedy():
    X, y = correlated(3)
    with pytest.raises(InputError, match="needs a PLS model"):
        diagnostics.selectivity_ratio(KNN().fit(X, y), X, y)
    model = PLSDA().fit(X, y)
    with pytest.raises(InputError, match="two classes"):
        diagnostics.opls_scores(model, X, y)
    with pytest.raises(InputError, match="'3' is not one of the classes"):
        diagnostics.explained_variance(model, X, y + 1)
    with pytest.raises(InputError, match="one per row"):
        diagnostics.explained_variance(model, X, y[1:])
