"""Dealing rows to folds, and refitting in each fold."""

import numpy as np


def deal(y, n_folds=10):
    n_folds = min(n_folds, len(y))
    by_class = sorted(range(len(y)), key=lambda row: y[row])
    tests = [sorted(by_class[fold::n_folds]) for fold in range(n_folds)]
    return [(np.setdiff1d(range(len(y)), test), np.array(test)) for test in tests]


def restricted(splits, rows):
    """The splits as seen from `rows`, numbered within them."""
    inside = [[np.flatnonzero(np.isin(rows, part)) for part in split] for split in splits]
    return [(train, test) for train, test in inside if len(test)]


def held_out_correct(predict, X, y, splits):
    """(rows, models), where `predict(X, y, X_new)` refits and gives one prediction array per model."""
    correct = {}
    for train, test in splits:
        predictions = np.transpose(predict(X[train], y[train], X[test]))
        correct.update(zip(test, predictions == y[test, None], strict=True))
    return np.array([correct[row] for row in range(len(y))])
