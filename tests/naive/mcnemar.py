"""Scores, McNemar's test and the parsimony rule. `correct` is (rows, models)."""

from collections import Counter, defaultdict
from math import sqrt
from statistics import NormalDist

import numpy as np

TIE = 1e-12


def row_weights(y, scoring):
    sizes = Counter(y)
    weights = np.array([1 / sizes[label] if scoring == "balanced_accuracy" else 1 for label in y])
    return weights / weights.mean()


def scores(correct, y, scoring="accuracy"):
    return row_weights(y, scoring) @ correct / len(y)


def first_best(values):
    return next(index for index, value in enumerate(values) if value >= max(values) - TIE)


def p_value(first, second, y, scoring="accuracy", groups=None, repeats=1):
    differences = defaultdict(float)
    for row, weight in enumerate(row_weights(y, scoring)):
        differences[row if groups is None else groups[row]] += weight * (float(first[row]) - second[row])
    excess = abs(sum(differences.values())) - 1 / repeats
    if excess <= TIE:
        return 1.0
    return 2 * (1 - NormalDist().cdf(excess / sqrt(sum(d * d for d in differences.values()))))


def parsimonious(correct, y, alpha=0.5, scoring="accuracy", groups=None, repeats=1):
    best = first_best(scores(correct, y, scoring))
    for model in range(best):
        if p_value(correct[:, best], correct[:, model], y, scoring, groups, repeats) > alpha:
            return model
    return best
