import numpy as np
import pytest
from scipy.special import ndtr
from sklearn.metrics import roc_auc_score

from fewdim.design.design import Design
from fewdim.evaluation import intervals, judging
from fewdim.evaluation.performance import Performance


def performance(y, wrong, groups=None, **options):
    return Performance(y, Design(groups), (y ^ wrong)[None], np.eye(2)[y ^ wrong][None], **options)


def test_the_interval_is_agresti_coull_and_wider_for_cross_validation():
    y, wrong = np.arange(50) % 2, np.arange(50) < 10
    assert performance(y, wrong, cross_validated=False).interval == pytest.approx((0.1105, 0.3323), abs=1e-4)
    assert performance(y, wrong).interval == pytest.approx(intervals.rate_interval(0.2, 50 / 1.2))


def test_replicates_that_err_together_and_a_small_class_widen_the_interval():
    rows = np.arange(60)
    y, together, apart = rows // 30, rows // 3 % 5 == 0, rows % 5 == 0
    assert performance(y, together, rows // 3).interval == pytest.approx(
        performance(y[::3], together[::3]).interval
    )
    assert (
        performance(y, together, rows // 3).size
        < performance(y, apart, rows // 3).size
        <= performance(y, apart).size
    )
    assert performance((rows < 6) * 1, apart).size < performance(y, apart).size / 2


@pytest.mark.parametrize("shift", [0.5, 2.0])
def test_the_auc_interval_covers_on_a_test_set(shift):
    rng, y, truth = np.random.default_rng(0), np.arange(50) % 2, ndtr(shift / np.sqrt(2))
    ends = np.array(
        [intervals.auc_interval(roc_auc_score(y, rng.normal(shift * y)), 50, 2) for _ in range(300)]
    )
    assert 0.93 <= np.mean((ends[:, 0] <= truth) & (truth <= ends[:, 1])) <= 0.995


def test_about_four_times_the_samples_halve_an_interval():
    growth = intervals.growth_to_halve(0.3, 40)
    assert 4 < growth < 4.5
    assert np.ptp(intervals.rate_interval(0.3, 40 * growth)) == pytest.approx(
        np.ptp(intervals.rate_interval(0.3, 40)) / 2
    )


def choice(losses, handicaps):
    y = np.arange(len(losses)) % 2
    found = {str(place): performance(y, wrong) for place, wrong in enumerate(losses.T)}
    return judging.Choice.among(found, dict(zip(found, handicaps, strict=True)), 0)


@pytest.mark.parametrize(("extra_errors", "expected"), [(1, "0"), (10, "1")])
def test_the_favourite_wins_unless_it_is_worse_by_more_than_the_handicap(extra_errors, expected):
    losses = np.arange(100)[:, None] < np.array([10 + extra_errors, 10])
    assert choice(losses, [0, 0.05]).name == expected


def test_the_quoted_error_undoes_the_luck_of_the_best_of_nine():
    tables = np.random.default_rng(0).random((30, 60, 9)) < 0.3
    choices = [choice(losses, [0] * 9) for losses in tables]
    assert np.mean([own.found.balanced_error for own in choices]) < 0.25
    assert np.mean([own.error for own in choices]) == pytest.approx(0.32, abs=0.03)
    assert choice(tables[0, :, :1], [0]).error == pytest.approx(tables[0, :, 0].mean())
