"""The temperature that tempers posteriors."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

from fewdim.core.calibration import fit_temperature
from fewdim.core.probability import probabilities


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("overconfidence", [0.2, 1, 50])
def test_the_temperature_undoes_a_known_overconfidence(n_classes, overconfidence):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(20_000, n_classes))
    y = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    assert fit_temperature(scores * overconfidence, y, None) == pytest.approx(overconfidence, rel=0.05)


def test_a_perfect_record_gives_platts_smoothed_target():
    y = np.repeat([0, 1], 8)
    scores = 300 * np.eye(2)[y]
    assert_allclose(probabilities(scores, fit_temperature(scores, y, None)).max(axis=1), 9 / 10, rtol=1e-3)


def test_a_temperature_changes_no_winner():
    scores = np.array([[0, 1e-20, -5], [2, 2, 2], [-1e6, 0, 1e6]])
    tempered = probabilities(scores, 1e5)
    assert_allclose(tempered, softmax(scores / 1e5, axis=1))
    assert_array_equal(tempered.argmax(axis=1), [1, 0, 2])
