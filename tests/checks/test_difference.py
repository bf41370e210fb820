"""The direct test and the variables' effects, against textbook tests."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from fewdim.checks.difference import Units
from fewdim.design.design import Design

Y = np.arange(40) % 2


def noise(seed, rows=40, columns=30):
    return np.random.default_rng(seed).normal(size=(rows, columns))


def test_effects_are_cohens_d_and_the_t_test():
    X = noise(0) + np.outer(Y, np.arange(30) < 3) * 2
    effects, test = Units.of(X, Y, Design()).effects(0), stats.ttest_ind(X[Y == 1], X[Y == 0])
    assert_allclose(effects.p_values, test.pvalue)
    assert_allclose(effects.sizes, test.statistic * np.sqrt(2 / 20))
    assert (effects.q_values >= stats.false_discovery_control(test.pvalue) - 1e-12).all()
    assert np.flatnonzero(effects.q_values < 0.01).tolist() == [0, 1, 2]


def test_more_classes_get_the_f_test():
    X, y = noise(1, 45), np.arange(45) % 3
    assert_allclose(
        Units.of(X, y, Design()).effects(0).p_values, stats.f_oneway(*(X[y == k] for k in range(3))).pvalue
    )


def test_pairs_get_the_paired_test_and_replicates_count_once():
    X = noise(2)
    paired = Units.of(X, Y, Design(np.arange(40) // 2)).effects(0)
    assert_allclose(paired.p_values, stats.ttest_rel(X[1::2], X[::2]).pvalue)
    repeated = Units.of(X.repeat(3, axis=0), Y.repeat(3), Design(np.arange(120) // 3)).effects(0)
    assert_allclose(repeated.p_values, stats.ttest_ind(X[1::2], X[::2]).pvalue)


def test_sites_and_covariates_are_terms_of_a_linear_model():
    X, age, sites = noise(3), noise(4, columns=1) + Y[:, None], np.arange(40) // 14
    terms = np.column_stack([Y, age, np.eye(3)[sites]])
    slopes, squares = np.linalg.lstsq(terms, X)[:2]
    t = slopes[0] / np.sqrt(squares / 35 * np.linalg.inv(terms.T @ terms)[0, 0])
    effects = Units.of(X, Y, Design(sites=sites, covariates=age)).effects(0)
    assert_allclose(effects.p_values, 2 * stats.t.sf(np.abs(t), 35))


def test_a_constant_variable_is_not_tested():
    effects = Units.of(np.c_[noise(5), np.full(40, 0.1)], Y, Design()).effects(0)
    assert np.isnan(effects.sizes[-1])
    assert effects.q_values[-1] == 1


def confounded(seed):
    sites = Y ^ (np.random.default_rng(seed).random(40) < 0.25)
    return noise(seed) + sites[:, None], Design(sites=sites)


def aged(seed):
    age = noise(seed + 1000, columns=1) + 1.5 * Y[:, None]
    return noise(seed) + age, Design(covariates=age)


def replicated(seed):
    groups = np.arange(40) // 4 * 2 + Y
    return noise(seed)[groups] + noise(seed + 1000) / 10, Design(groups)


@pytest.mark.parametrize("study", [lambda seed: (noise(seed), Design()), confounded, aged, replicated])
def test_p_values_are_uniform_where_only_the_design_is_at_work(study):
    p_values = [Units.of(X, Y, design).p_value(0) for X, design in map(study, range(80))]
    assert stats.kstest(p_values, "uniform").pvalue > 0.01


@pytest.mark.parametrize(("n_differing", "shift"), [(1, 2.0), (300, 0.25)])
def test_a_difference_shows_in_one_variable_or_spread_over_all(n_differing, shift):
    X = noise(6, columns=300) + np.outer(Y, np.arange(300) < n_differing) * shift
    assert Units.of(X, Y, Design()).p_value(0) < 0.01
