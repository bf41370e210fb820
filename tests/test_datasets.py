"""The simulated designs have the distributions and Bayes rules that they claim."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm
from stored import simulated

from fewdim import InputError
from fewdim.datasets import DESIGNS, four_gaussians, wide


def test_four_gaussians_have_the_published_means_and_covariances():
    data = four_gaussians(20_000)
    covariance = np.eye(5)
    covariance[[0, 1, 2, 3], [1, 0, 3, 2]] = 0.6, 0.6, 0.4, 0.4
    published = {1: (-1.5, -1.25, 1), 2: (-0.6, -0.2, 0.64), 3: (0.6, 0, 0.64), 4: (1.5, 1.75, 1)}
    for label, (x1, x2, variance) in published.items():
        rows = data.X[data.y == label]
        assert len(rows) == 20_000
        assert_allclose(rows.mean(), [x1, x2, 0, 0, 0], atol=0.03)
        assert_allclose(rows.cov(), variance * covariance, atol=0.04)
    assert data.informative == ["x1", "x2"]


def test_the_bayes_rule_has_the_stored_error():
    _, _, X_test, y_test, answers = simulated("four_gaussians")
    assert np.mean(four_gaussians().bayes_rule(X_test) != y_test) == answers["bayes_error_on_test"]


def test_only_the_informative_variables_differ_and_by_the_shift():
    data = wide(20_000, 12, n_informative=3, shift=0.7)
    gaps = data.X.groupby(data.y).mean().diff().iloc[1].abs()
    assert len(data.informative) == 3
    assert_allclose(gaps, 0.7 * gaps.index.isin(data.informative), atol=0.05)
    assert_allclose(data.X.groupby(data.y).std(), 1, atol=0.03)


@pytest.mark.parametrize("n_informative", [0, 1, 4, 6])
def test_the_wide_bayes_rule_reaches_the_theoretical_error(n_informative):
    data = wide(20_000, 6, n_informative=n_informative)
    error = np.mean(data.bayes_rule(data.X) != data.y)
    assert len(data.informative) == n_informative
    assert error == pytest.approx(norm.cdf(-np.sqrt(n_informative) / 2), abs=0.01)


def test_more_classes_are_even_in_size_and_all_told_apart():
    data = wide(50, 40, n_classes=4, shift=8)
    assert_array_equal(np.bincount(data.y), [0, 13, 13, 12, 12])
    assert_array_equal(data.bayes_rule(data.X), data.y)


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
def test_the_seed_sets_the_noise_and_not_the_design(design):
    first, again, other = (design(random_state=seed) for seed in (1, 1, 2))
    assert first.X.equals(again.X)
    assert not first.X.equals(other.X)
    assert first.informative == other.informative
    assert_array_equal(first.bayes_rule(other.X), other.bayes_rule(other.X))


def test_the_bayes_rule_matches_columns_by_name():
    data = four_gaussians()
    assert_array_equal(data.bayes_rule(data.X.iloc[:, ::-1]), data.bayes_rule(data.X.to_numpy()))
    with pytest.raises(InputError, match="lacks 'x3'"):
        data.bayes_rule(data.X.drop(columns="x3"))
    with pytest.raises(InputError, match="2 columns"):
        data.bayes_rule(np.zeros((3, 2)))


@pytest.mark.parametrize(
    ("design", "name", "value"),
    [
        (four_gaussians, "n_per_class", 0),
        (four_gaussians, "random_state", -1),
        (wide, "n_samples", 1),
        (wide, "n_features", 2.5),
        (wide, "n_informative", 2001),
        (wide, "n_classes", 1),
        (wide, "shift", np.nan),
    ],
)
def test_an_impossible_parameter_is_named(design, name, value):
    with pytest.raises(InputError, match=f"{name}={value}"):
        design(**{name: value})
