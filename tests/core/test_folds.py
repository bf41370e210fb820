"""Dealing rows and groups to folds."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import folds
from numpy.testing import assert_array_equal, assert_equal

from fewdim.core.folds import deal_folds

labels = st.lists(st.integers(0, 3), min_size=2, max_size=40).map(np.array)
fold_counts = st.integers(2, 12)


def test_dealing_does_not_restart_at_a_new_class():
    assert_array_equal(deal_folds(np.array([1, 0, 1, 0, 0, 0, 1]), 3).fold_of, [1, 0, 2, 1, 2, 0, 0])


@given(labels, fold_counts)
def test_dealing_equals_the_twin(y, n_folds):
    assert_equal(deal_folds(y, n_folds).splits(), folds.deal(y, n_folds))


@given(labels, fold_counts)
def test_restricted_folds_equal_the_twin(y, n_folds):
    rows = np.flatnonzero(np.isin(y, y[:2]))
    expected = folds.restricted(folds.deal(y, n_folds), rows)
    assert_equal(deal_folds(y, n_folds).restricted_to(rows).splits(), expected)


@given(labels, fold_counts, st.integers(2, 15), st.integers(0, 99))
def test_groups_stay_whole_and_no_fold_is_empty(y, n_folds, n_groups, seed):
    groups = np.unique(np.random.default_rng(seed).integers(n_groups, size=len(y)), return_inverse=True)[1]
    splits = deal_folds(y, n_folds, groups).splits()
    assert len(splits) == min(n_folds, groups.max() + 1)
    assert_array_equal(np.sort(np.concatenate([test for _, test in splits])), np.arange(len(y)))
    for train, test in splits:
        assert len(test) > 0
        assert not set(groups[train]) & set(groups[test])


@pytest.mark.parametrize("groups", [None, np.arange(60) // 3], ids=["rows", "groups"])
def test_shuffled_folds_differ_and_keep_the_class_shares(groups):
    y = np.repeat([0, 1, 2], [30, 15, 15])
    first, second = (deal_folds(y, 5, groups, np.random.default_rng(seed)) for seed in (0, 1))
    assert (first.fold_of != second.fold_of).any()
    for _, test in first.splits():
        assert_array_equal(np.bincount(y[test]), [6, 3, 3])
