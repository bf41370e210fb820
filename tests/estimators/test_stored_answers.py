"""The answers that R's MASS, klaR, mpda, kknn and e1071 gave, and those computed from the formulas."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.pipeline import make_pipeline
from stored import real, simulated

import fewdim


def assert_close(actual, stored):
    assert_allclose(actual, stored, rtol=0, atol=1e-8)


def selected(estimator):
    return np.flatnonzero(estimator.support_).tolist()


def assert_same_steps(model, stored):
    assert selected(model) == stored["selected"]
    assert model.path_["action"].tolist() == [step["action"] for step in stored["steps"]]
    assert model.path_["column"].tolist() == [step["column"] for step in stored["steps"]]
    assert_close(model.path_["tuning_score"], [step["accuracy"] for step in stored["steps"]])


class TestFourGaussians:
    X, y, X_test, y_test, answers = simulated("four_gaussians")

    def assert_predicts(self, model, stored):
        assert_array_equal(model.fit(self.X, self.y).predict(self.X_test), stored["predictions"])
        assert_close(1 - model.score(self.X_test, self.y_test), stored["error"])

    def test_lda(self):
        model, stored = fewdim.LDA(), self.answers["lda"]
        self.assert_predicts(model, stored)
        assert_close(model.predict_proba(self.X_test[:20]), stored["posteriors_first_20"])

    def test_stepwise_lda(self):
        model, stored = fewdim.StepwiseLDA(), self.answers["stepwise_lda"]
        self.assert_predicts(model, stored)
        textbook = model.predict_proba(self.X_test[:20]) ** model.temperature_
        assert_close(textbook / textbook.sum(axis=1, keepdims=True), stored["posteriors_first_20"])

    @pytest.mark.parametrize(("entry", "gain"), [("both", 0.05), ("both_min_improvement_0.001", 0.001)])
    def test_stepwise_steps(self, entry, gain):
        model = fewdim.StepwiseLDA(min_improvement=gain).fit(self.X, self.y)
        assert_same_steps(model, self.answers["stepwise_lda"][entry])

    def test_linear_svm_differs_on_a_few_boundary_rows_at_most(self):
        predictions = fewdim.LinearSVM().fit(self.X, self.y).predict(self.X_test)
        assert np.sum(predictions != self.answers["linear_svm"]["predictions"]) <= 5

    def assert_picks_k(self, rows, stored, scale):
        model = fewdim.KNNCV(max_neighbors=150, scale=scale, ties="first").fit(rows, self.y)
        assert_close(model.loo_error_[:, 0], stored["loo_error_k1_to_150"])
        assert model.n_neighbors_ == stored["k"]

    def test_knn(self):
        stored = self.answers["knn"]
        self.assert_picks_k(self.X, stored, "unit")
        self.assert_predicts(fewdim.KNN(n_neighbors=stored["k"]), stored)

    def test_ten_kernels(self):
        stored = self.answers["knn"]["loo_error_by_kernel_k1_to_40"]
        model = fewdim.KNNCV(max_neighbors=40, kernel=list(stored), ties="first").fit(self.X, self.y)
        assert_close(model.loo_error_.T, list(stored.values()))

    def test_manhattan_distance(self):
        model = fewdim.KNNCV(max_neighbors=40, p=1, ties="first").fit(self.X, self.y)
        assert_close(model.loo_error_[:, 0], self.answers["knn"]["loo_error_manhattan_k1_to_40"])

    def test_projection(self):
        model, stored = fewdim.BetweenClassProjection().fit(self.X, self.y), self.answers["projection"]
        signs = np.sign(np.sum(model.components_ * stored["components"], axis=1, keepdims=True))
        assert_close(model.eigenvalues_, stored["eigenvalues"])
        assert_close(model.components_ * signs, stored["components"])
        self.assert_picks_k(model.transform(self.X)[:, :1], stored["one_dimension"], "none")

    @pytest.mark.parametrize(("entry", "n_components"), [("one_dimension", 1), ("two_dimensions", 2)])
    def test_knn_after_projection(self, entry, n_components):
        stored = self.answers["projection"][entry]
        projection = fewdim.BetweenClassProjection(n_components=n_components)
        knn = fewdim.KNN(n_neighbors=stored["k"], scale="none")
        self.assert_predicts(make_pipeline(projection, knn), stored)

    def test_dann(self):
        stored = self.answers["dann"]
        model = fewdim.DANN(n_neighbors=stored["k"], scale="none", shrinkage=0, ties="first")
        self.assert_predicts(model, stored)
        assert_close(model.local_metric(self.X_test[:3]), stored["metrics_first_3"])

    def test_f_weighting(self):
        weighting, stored = fewdim.FWeighting(), self.answers["f_weighting"]
        knn = fewdim.KNN(n_neighbors=stored["k"], scale="none")
        self.assert_predicts(make_pipeline(weighting, knn), stored)
        assert_close(weighting.f_statistics_, stored["f_statistics"])
        assert_close(weighting.weights_, stored["weights"])


@pytest.fixture(scope="module", params=["observed_priors", "given_priors", "first_40_rows"])
def two_classes(request):
    if request.param == "first_40_rows":
        X, y, answers = real("microbiome")
        X, y, X_test = X[:40], y[:40], X[:40]
    else:
        X, y, X_test, _, answers = simulated("two_class_spectra")
    stored = answers[request.param]
    return X, y, X_test, stored, {name: stored[name] for name in ("max_components", "priors")}


def test_cross_validation_and_the_dimension_for_each_alpha(two_classes):
    X, y, X_test, stored, options = two_classes
    for alpha, n_components in stored["n_components_by_alpha"].items():
        model = fewdim.PLSDACV(alpha=float(alpha), **options).fit(X, y)
        posteriors = stored["test_posterior_of_second_class_by_n_components"][n_components - 1]
        assert model.classes_.tolist() == stored["classes"]
        assert_array_equal(model.cv_correct_, stored["cv_correct"])
        assert model.n_components_ == n_components
        assert_close(expit(model.decision_function(X_test)), posteriors)


def test_posteriors_for_each_dimension(two_classes):
    X, y, X_test, stored, _ = two_classes
    for n_components, posteriors in enumerate(stored["test_posterior_of_second_class_by_n_components"], 1):
        model = fewdim.PLSDA(n_components=n_components, priors=stored["priors"]).fit(X, y)
        assert_close(model.predict_proba(X_test)[:, 1], posteriors)


def test_vip(two_classes):
    X, y, _, stored, _ = two_classes
    assert_close(fewdim.PLSDA(n_components=3).fit(X, y).vip_, stored["vip_with_3_components"])


def test_elimination_path(two_classes):
    X, y, _, stored, options = two_classes
    model, path = fewdim.VIPEliminator(rule="mcnemar", **options).fit(X, y), stored["elimination"]
    assert model.path_["n_features"].tolist() == path["n_features"]
    assert_close(model.path_["tuning_score"], path["accuracy"])
    assert_close(model.path_["p_value"], path["p_value"])
    assert selected(model) == path["selected"]


def more_classes(name):
    if name == "four_class_spectra":
        X, y, X_test, _, stored = simulated(name)
        return X, y, X_test, stored
    X, y, stored = real(name)
    return X, y, X, stored.get("all_rows", stored)


def eliminate_by_pair(X, y, stored, priors):
    inner = fewdim.VIPEliminator(rule="mcnemar", max_components=stored["max_components"], priors=priors)
    return fewdim.Pairwise(inner).fit(X, y)


@pytest.mark.parametrize("name", ["four_class_spectra", "microbiome", "poems"])
def test_pairwise_plsda(name):
    X, y, X_test, stored = more_classes(name)
    model = fewdim.Pairwise(fewdim.PLSDACV(max_components=stored["max_components"])).fit(X, y)
    assert model.classes_.tolist() == stored["classes"]
    assert [pair.n_components_ for pair in model.estimators_] == stored["n_components_by_pair"]
    assert_close(model.decision_function(X_test), stored["test_mean_pair_posteriors"])
    assert_array_equal(model.predict(X_test), stored["test_predictions"])


@pytest.mark.parametrize("name", ["four_class_spectra", "poems"])
def test_pairwise_elimination(name):
    X, y, X_test, stored = more_classes(name)
    expected = stored["elimination"]
    model = eliminate_by_pair(X, y, stored, expected["priors"])
    assert [selected(pair) for pair in model.estimators_] == expected["selected_by_pair"]
    assert selected(model) == sorted(set().union(*expected["selected_by_pair"]))
    assert_array_equal(model.predict(X_test), expected["test_predictions"])


def test_the_five_class_microbiome_elimination_finishes_where_r_stops():
    X, y, _, stored = more_classes("microbiome")
    model = eliminate_by_pair(X, y, stored, "equal")
    assert len(model.estimators_) == 10
    assert 0 < model.support_.sum() < X.shape[1]
    assert np.isfinite(model.predict_proba(X)).all()
    assert model.score(X, y) > 0.85


def test_stepwise_lda_on_spectra():
    X, y, _, stored = more_classes("four_class_spectra")
    model = fewdim.StepwiseLDA(min_improvement=0.01).fit(X, y)
    assert_same_steps(model, stored["stepwise_lda_min_improvement_0.01"])
