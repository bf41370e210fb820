import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewdim.checks.near_copies import near_copies
from fewdim.checks.row_order import replicates_by_order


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


@pytest.mark.parametrize(("n_subjects", "n_scans"), [(6, 20), (12, 60)])
def test_many_scans_of_few_subjects_are_found(n_subjects, n_scans):
    rng, subjects = np.random.default_rng(0), np.arange(n_subjects).repeat(n_scans)
    X = rng.normal(size=(n_subjects, 40))[subjects] + rng.normal(0, 0.15, (len(subjects), 40))
    assert same_partition(near_copies(X, subjects % 2), subjects)


@pytest.mark.parametrize(
    "subjects",
    [np.arange(90) // 3, np.arange(96) // 8, np.arange(90) % 30],
    ids=["triplicates", "runs of 8", "three rounds"],
)
def test_the_order_gives_away_loose_replicates(subjects):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 20))[subjects] + rng.normal(size=(len(subjects), 20))
    assert same_partition(replicates_by_order(X, subjects % 2), subjects)


@pytest.mark.parametrize(
    "trend",
    [
        lambda rng: 0,
        lambda rng: rng.normal(size=(120, 20)).cumsum(axis=0),
        lambda rng: rng.normal(size=(3, 20))[np.arange(120) % 3],
    ],
    ids=["none", "drift", "three sites in turn"],
)
def test_other_order_is_no_replicates(trend):
    for rng in map(np.random.default_rng, range(20)):
        assert replicates_by_order(rng.normal(size=(120, 20)) + trend(rng), np.arange(120) // 60) is None


def test_a_tall_table_is_searched_in_full_only_if_a_sample_shows_replicates(monkeypatch):
    rng, subjects = np.random.default_rng(0), np.arange(3000) % 1500
    X = rng.normal(size=(1500, 15))[subjects] + rng.normal(0, 0.2, (3000, 15))
    assert abs(near_copies(X, subjects % 2).max() + 1 - 1500) < 30
    monkeypatch.delattr("fewdim.checks.near_copies._Neighbourhoods.clumps")
    assert near_copies(rng.normal(size=(3000, 15)), subjects % 2).max() == 2999
