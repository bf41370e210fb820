"""McNemar's test and the parsimony rule."""

import numpy as np
import pytest
from naive import mcnemar
from numpy.testing import assert_allclose
from scipy.stats import chi2

from fewdim.core.mcnemar import Scorer
from fewdim.design.design import Design


def test_the_p_value_is_the_chi_squared_test_with_continuity_correction():
    first = np.repeat([1, 0, 1], [9, 3, 8])
    second = np.repeat([0, 1, 1], [9, 3, 8])
    p_values = Scorer(np.ones(20)).p_values(first, np.column_stack([second, first]))
    assert_allclose(p_values, [chi2.sf((9 - 3 - 1) ** 2 / 12, 1), 1])


@pytest.mark.parametrize("scoring", ["accuracy", "balanced_accuracy"])
@pytest.mark.parametrize("groups", [None, np.arange(45) % 13], ids=["rows", "groups"])
@pytest.mark.parametrize("repeats", [1, 3])
def test_scores_p_values_and_choices_equal_the_twin(scoring, groups, repeats):
    rng = np.random.default_rng(repeats)
    y = np.repeat([0, 1, 3], [25, 14, 6])
    scorer = Design(groups).scorer(y, scoring, repeats)
    for alpha in (0.01, 0.1, 0.3, 0.5, 0.9, 1):
        correct = rng.binomial(repeats, np.linspace(0.5, 0.8, 8), (45, 8)) / repeats
        choice, scores, p_values = scorer.choose(correct, alpha)
        best = correct[:, mcnemar.first_best(scores)]
        assert_allclose(scores, mcnemar.scores(correct, y, scoring))
        assert_allclose(p_values, [mcnemar.p_value(best, c, y, scoring, groups, repeats) for c in correct.T])
        assert choice == mcnemar.parsimonious(correct, y, alpha, scoring, groups, repeats)


@pytest.mark.parametrize(
    ("errors", "alpha", "expected"),
    [
        ([1, 15, 0], 0.5, 0),
        ([1, 15, 0], 1, 2),
        ([15, 0, 0], 1, 1),
        ([15, 4, 0], 0.1, 1),
        ([15, 4, 0], 0.5, 2),
    ],
)
def test_the_simplest_model_that_is_not_rejected_wins(errors, alpha, expected):
    correct = np.arange(30)[:, None] >= errors
    assert Scorer(np.ones(30)).choose(correct, alpha)[0] == expected
