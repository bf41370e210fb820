"""Stepwise LDA, refitted for every fold and subset."""

import numpy as np

from . import folds, lda, mcnemar
from .mcnemar import TIE


def subset_score(X, y, splits, priors, scoring):
    def predict(X_train, y_train, X_new):
        return [lda.posteriors(X_train, y_train, X_new, y.max() + 1, priors).argmax(axis=1)]

    correct = folds.held_out_correct(predict, X, y, splits)[:, 0]
    if scoring == "accuracy":
        return np.mean([correct[test].mean() for _, test in splits])
    return mcnemar.scores(correct, y, scoring)


def search(
    X, y, splits, direction="both", min_improvement=0.05, max_features=None, priors=None, scoring="accuracy"
):
    """The chosen columns, and the steps as (added, column, score)."""

    def score_of(subset):
        return subset_score(X[:, sorted(subset)], y, splits, priors, scoring)

    everything = set(range(X.shape[1]))
    chosen, score = (everything, score_of(everything)) if direction == "backward" else (set(), 0.0)
    visited, steps = [chosen], []
    while True:
        moves = sorted(chosen) if direction != "forward" and len(chosen) > 1 else []
        if direction != "backward" and len(chosen) < (max_features or np.inf):
            moves += sorted(everything - chosen)
        moves = [column for column in moves if chosen ^ {column} not in visited]
        if not moves:
            return sorted(chosen), steps
        scores = [score_of(chosen ^ {column}) for column in moves]
        best = mcnemar.first_best(scores)
        added = moves[best] not in chosen
        if chosen and scores[best] - score < (min_improvement if added else 0) - TIE:
            return sorted(chosen), steps
        chosen, score = chosen ^ {moves[best]}, scores[best]
        visited.append(chosen)
        steps.append((added, moves[best], score))
