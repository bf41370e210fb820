import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.utils.estimator_checks import parametrize_with_checks
from stored import simulated

import fewdim
from fewdim import Preprocessor


def counts(depths, p=200, seed=0):
    rng = np.random.default_rng(seed)
    shares = np.exp(rng.normal(0, 2, p))
    return rng.multinomial(np.asarray(depths), shares / shares.sum()).astype(float)


def by_abundance(X):
    return X[:, X.sum(axis=0).argsort()]


def survey(share=0.5):
    rng = np.random.default_rng(0)
    return np.column_stack([rng.random((80, 12)) < share, rng.integers(100, 9000, size=(80, 2))])


@parametrize_with_checks([Preprocessor(), fewdim.Model(fewdim.LDA(), cv=2)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (lambda: counts(np.arange(40) * 50 + 500), "counts"),
        (lambda: counts(np.arange(40) * 9000 + 90_000, p=15), "counts"),
        (lambda: counts([500] * 40) / 500, "shares"),
        (lambda: simulated("two_class_spectra")[0], "spectra"),
        (lambda: np.random.default_rng(0).lognormal(size=(40, 100)), "intensities"),
        (
            lambda: np.random.default_rng(0).lognormal(0, 0.1, (40, 100)) * 1.2 ** np.arange(40)[:, None],
            "intensities",
        ),
        (lambda: load_breast_cancer().data, "skewed measurements"),
        (lambda: load_wine().data, "measurements"),
        (lambda: load_digits().data, "measurements"),
        (lambda: np.random.default_rng(0).binomial(2, 0.1, size=(60, 500)), "measurements"),
        (survey, "measurements"),
        (lambda: survey(0.05), "skewed measurements"),
        (
            lambda: (simulated("two_class_spectra")[0].T.rolling(9, 1).mean().T * 900 + 2000).round(),
            "spectra",
        ),
        (lambda: by_abundance(counts(np.arange(40) * 9000 + 9000)), "counts"),
    ],
)
def test_kinds_of_data_are_recognised(make, kind):
    assert Preprocessor().fit(make()).kind_ == kind


def test_transforms_follow_their_definitions():
    X = counts([900, 1000, 2000, 4000] * 5, p=30)
    shares = X / X.sum(axis=1, keepdims=True)
    log_shares = np.log(shares + np.quantile([row[row > 0].min() for row in shares], 0.9))
    expected = {
        "none": X,
        "log": np.log(X + [np.quantile(x[x > 0], 0.1) / 2 if x.any() else 1 for x in X.T]),
        "log-share": log_shares,
        "clr": log_shares - log_shares.mean(axis=1, keepdims=True),
        "snv": (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, ddof=1, keepdims=True),
    }
    for name, values in expected.items():
        assert Preprocessor(transformation=name, scale="none").fit_transform(X) == pytest.approx(values)


def test_gaps_get_the_training_median_and_the_input_is_left_alone():
    X = np.array([[1, np.nan], [2, np.nan], [9, np.nan], [np.nan, np.nan]])
    new = np.array([[np.nan, 5.0]])
    assert Preprocessor(scale="none", transformation="none").fit(X).transform(new).tolist() == [[2, 0]]
    assert np.isnan(new[0, 0])


def test_deeper_sequencing_of_a_sample_changes_nothing():
    X = counts(np.arange(40) * 50 + 500)
    fitted = Preprocessor().fit(X, np.arange(40) % 2)
    assert fitted.transform(7 * X) == pytest.approx(fitted.transform(X))


def test_depth_that_differs_by_class_cannot_be_learned():
    y, methods = np.arange(60) % 2, ["stepwise-lda", "plsda"]
    tables = [counts(np.where(y, 20_000, 1500) + np.arange(60) * 10, seed=seed) for seed in range(4)]

    def error(transform):
        results = [fewdim.compare(X, y, methods=methods, transform=transform, repeats=1) for X in tables]
        return np.mean([result[name].balanced_error for result in results for name in methods])

    assert error("log-share") < 0.33
    assert error("auto") > 0.42
    fitted = Preprocessor().fit(tables[0], y)
    assert np.array_equal(fitted.transform(tables[0][5:6])[0], fitted.transform(tables[0])[5])


def test_counts_with_gaps_are_still_counts():
    X = counts(np.arange(41) * 50 + 500)
    X[0] = np.nan
    fitted = Preprocessor().fit(X)
    assert (fitted.steps_[0].values % 1).any()
    assert fitted.kind_ == "counts"
    assert Preprocessor().fit(X + np.arange(200) % 2 / 2).kind_ != "counts"
