"""Combining class pairs. `r[i, j]` is one row's posterior of class i in the pair (i, j)."""

from itertools import combinations

import numpy as np


def table(second_posteriors, n_classes):
    """r, with a zero diagonal, from each pair's posterior of its second class."""
    r = np.zeros((n_classes, n_classes))
    for (i, j), posterior in zip(combinations(range(n_classes), 2), second_posteriors, strict=True):
        r[i, j], r[j, i] = 1 - posterior, posterior
    return r


def mean_posteriors(r):
    return r.sum(axis=1) / (len(r) - 1)


def expected_wins(p):
    return np.array([sum(p[i] / (p[i] + p[j]) for j in range(len(p)) if j != i) for i in range(len(p))])


def observed_wins(r):
    return 1e-7 * (len(r) - 1) + (1 - 2e-7) * r.sum(axis=1)


def couple(r):
    """Hastie and Tibshirani's iteration, which is too slow for posteriors near 0 and 1."""
    p = np.full(len(r), 1 / len(r))
    for _ in range(5000):
        for i in range(len(r)):
            p[i] *= observed_wins(r)[i] / expected_wins(p)[i]
        if np.abs(observed_wins(r) - expected_wins(p)).max() < 1e-11:
            return p / p.sum()
    raise RuntimeError("the iteration did not converge")
