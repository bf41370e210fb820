import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewdim.checks.near_copies import near_copies


def same_partition(first, second):
    return np.array_equal(first[:, None] == first, second[:, None] == second)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.integers(0, 10**6), st.integers(2, 5), st.sampled_from([10, 60, 400]), st.sampled_from([0, 0.02, 0.1])
)
def test_replicates_are_found_in_any_order(seed, n_copies, n_variables, error):
    rng = np.random.default_rng(seed)
    subjects = rng.permutation(np.arange(24).repeat(n_copies))
    X = rng.normal(size=(24, n_variables))[subjects] + rng.normal(0, error, (len(subjects), n_variables))
    assert same_partition(near_copies(X, subjects % 2), subjects)


def test_one_duplicate_is_found_even_with_another_label():
    X = np.random.default_rng(0).normal(size=(50, 20))
    X[31] = X[4]
    assert same_partition(near_copies(X, np.arange(50) % 2), np.where(np.arange(50) == 31, 4, np.arange(50)))


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, y: rng.normal(size=(len(y), 2)),
        lambda rng, y: rng.standard_t(2, (len(y), 200)),
        lambda rng, y: rng.normal(size=(len(y), 30)) + 20 * y[:, None],
        lambda rng, y: rng.integers(3, size=(len(y), 4)) * 1.0,
    ],
    ids=["few variables", "heavy tails", "tight classes", "equal by chance"],
)
def test_independent_rows_stay_apart(draw):
    y = np.arange(60) % 3
    assert all(near_copies(draw(np.random.default_rng(seed), y), y).max() == 59 for seed in range(15))
