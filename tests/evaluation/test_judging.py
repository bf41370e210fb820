import numpy as np
import pytest

from fewdim.design.design import Design
from fewdim.evaluation import judging


def balanced(y, groups=None):
    return Design(groups).scorer(y)


def size(y, groups=None):
    return Design(groups).effective_size(y)


def test_the_interval_is_agresti_coull_on_half_the_rows():
    # 100 rows count as 50, of which 10 are wrong.
    assert judging.interval(0.2, size(np.arange(100) % 2)) == pytest.approx((0.1105, 0.3323), abs=1e-4)


def test_replicates_and_a_small_class_widen_the_interval():
    y = np.arange(60) // 30
    assert judging.interval(0.2, size(y, np.arange(60) // 3)) == pytest.approx(
        judging.interval(0.2, size(y[::3]))
    )
    assert np.ptp(judging.interval(0.2, size((np.arange(60) < 6) * 1))) > np.ptp(
        judging.interval(0.2, size(y))
    )


@pytest.mark.parametrize(("extra_errors", "expected"), [(1, 0), (10, 1)])
def test_the_simpler_method_wins_unless_it_is_clearly_worse(extra_errors, expected):
    losses = np.arange(100)[:, None] < np.array([10 + extra_errors, 10])
    assert judging.choose(losses * 1.0, balanced(np.arange(100) % 2)) == expected


def test_the_quoted_error_undoes_the_luck_of_the_best_of_nine():
    rng, scorer = np.random.default_rng(0), balanced(np.arange(60) % 2)
    tables = (rng.random((30, 60, 9)) < 0.3) * 1.0
    assert np.mean([losses[:, judging.choose(losses, scorer)].mean() for losses in tables]) < 0.25
    assert np.mean(
        [judging.allowing_for_choice(losses, scorer, 60, 0) for losses in tables]
    ) == pytest.approx(0.31, abs=0.03)
    assert judging.allowing_for_choice(tables[0, :, :1], scorer, 60, 0) == pytest.approx(
        tables[0, :, 0].mean()
    )
