"""Small seeded tables of the shapes that fast routes get wrong."""

from typing import NamedTuple

import numpy as np
import pytest
from naive import folds


class Table(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    X_new: np.ndarray


def table(n_rows, n_columns, n_classes=2, *, rank=None, signal=1.0, seed=0, n_new=20):
    """Overlapping classes of unequal size, in shuffled rows, on columns of unequal mean and spread."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.maximum(np.arange(n_rows) % (n_classes + 1) - 1, 0))
    labels = np.concatenate([y, rng.integers(n_classes, size=n_new)])
    width = rank or n_columns
    means = signal * rng.normal(size=(n_classes, width)) / np.arange(1, width + 1) ** 0.5
    X = means[labels] + rng.normal(size=(len(labels), width)) + rng.normal(size=(len(labels), 1)) / 2
    if rank:
        X = X @ rng.normal(size=(rank, n_columns))
    X = (X + rng.normal(0, 3, n_columns)) * rng.uniform(0.5, 2, n_columns)
    return Table(X[:n_rows], y, X[n_rows:])


def with_huge_column(data):
    factors = np.where(np.arange(data.X.shape[1]) == 2, 1e7, 1)
    return Table(data.X * factors, data.y, data.X_new * factors)


def grouped_splits(n_rows, n_folds=4):
    """Groups of uneven size that span classes, and splits that keep them whole."""
    groups = np.random.default_rng(1).integers(n_rows // 3, size=n_rows)
    return groups, splits_of(groups % n_folds)


def splits_of(fold_of):
    return [(np.flatnonzero(fold_of != f), np.flatnonzero(fold_of == f)) for f in np.unique(fold_of)]


def splits_lacking_a_class(y, n_folds=4):
    """The first fold holds out the whole of class 1."""
    fold_of = np.arange(len(y)) % n_folds
    return splits_of(np.where(y == 1, 0, fold_of))


def validation(kind, y):
    """(cv, the splits that it means, groups)."""
    if kind == "dealt":
        return 4, folds.deal(y, 4), None
    groups, splits = grouped_splits(len(y)) if kind == "grouped" else (None, splits_lacking_a_class(y))
    return splits, splits, groups


def over(name, cases):
    """Parametrise a test over the values of a dict, with its keys as the ids."""
    return pytest.mark.parametrize(name, cases.values(), ids=cases)


every_scale = pytest.mark.parametrize("scale", ["none", "unit", "pareto"])
every_scoring = pytest.mark.parametrize("scoring", ["accuracy", "balanced_accuracy"])
every_validation = pytest.mark.parametrize("kind", ["dealt", "grouped", "lacking a class"])
every_tie_rule = pytest.mark.parametrize("ties", ["nearest", "first"])
every_prior = over("priors", {"shares": None, "equal": "equal", "given": [1, 5, 2]})
