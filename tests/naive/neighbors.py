"""Neighbour search, kernel votes and leave-one-out."""

from math import cos, exp, pi
from statistics import NormalDist

import numpy as np
from scipy.spatial.distance import cdist

from . import scaling
from .priors import vote_values

# The weight of neighbour i of k, at relative distance u, in q variables.
KERNELS = {
    "rectangular": lambda u, i, k, q: 1,
    "triangular": lambda u, i, k, q: 1 - u,
    "epanechnikov": lambda u, i, k, q: 1 - u**2,
    "biweight": lambda u, i, k, q: (1 - u**2) ** 2,
    "triweight": lambda u, i, k, q: (1 - u**2) ** 3,
    "cos": lambda u, i, k, q: cos(u * pi / 2),
    "inv": lambda u, i, k, q: 1 / u,
    "gaussian": lambda u, i, k, q: exp(-((u * NormalDist().inv_cdf(1 / (2 * (k + 1)))) ** 2) / 2),
    "rank": lambda u, i, k, q: k + 1 - i,
    "optimal": lambda u, i, k, q: (
        1 + q / 2 - q / (2 * k ** (2 / q)) * (i ** (1 + 2 / q) - (i - 1) ** (1 + 2 / q))
    ),
}


def distances(X, query, weights=1, p=2):
    # Weighing the differences, not the values, keeps equal distances exactly equal.
    return (np.abs((X - query) * weights) ** p).sum(axis=1) ** (1 / p)


def nearest(distance, count):
    """The rows at the least distances, the lower row first among equals."""
    return np.argsort(distance, kind="stable")[:count]


def others(row, n_rows, groups=None):
    """The rows that remain when one is left out."""
    units = np.arange(n_rows) if groups is None else np.asarray(groups)
    return np.flatnonzero(units != units[row])


def vote(distance, y, k, values, kernel="rectangular", ties="nearest", q=1):
    """The winner and the vote shares, from the distances to all rows and each class's vote value."""
    rows = nearest(distance, k + 1)
    totals, running = np.zeros(len(values)), []
    for i, row in enumerate(rows[:k], start=1):
        u = min(max(distance[row] / max(distance[rows[-1]], 1e-6), 1e-6), 1 - 1e-6)
        totals[y[row]] += KERNELS[kernel](u, i, k, q) * values[y[row]]
        running.append((y[row], totals[y[row]]))
    # The classes that tie at the top, in the order in which they got there.
    tied = [label for label, total in running if total >= totals.max() * (1 - 1e-12)]
    return min(tied) if ties == "first" else tied[0], totals / totals.sum()


def classify(X, y, X_new, k, kernel="rectangular", p=2, scale="unit", priors=None, ties="nearest"):
    """Predictions and vote shares."""
    weights, values = scaling.weights(X, scale), vote_values(priors, y)
    q = np.count_nonzero(weights)
    votes = [vote(distances(X, query, weights, p), y, k, values, kernel, ties, q) for query in X_new]
    return [np.array(part) for part in zip(*votes, strict=True)]


def loo_correct(
    X, y, max_k, kernel="rectangular", groups=None, p=2, scale="unit", priors=None, ties="nearest"
):
    """(rows, k). Scaling and class shares are those of all rows."""
    weights, values = scaling.weights(X, scale), vote_values(priors, y)
    q = np.count_nonzero(weights)
    correct = np.zeros((len(y), max_k), dtype=bool)
    for row in range(len(y)):
        rest = others(row, len(y), groups)
        distance = distances(X[rest], X[row], weights, p)
        for k in range(1, max_k + 1):
            correct[row, k - 1] = vote(distance, y[rest], k, values, kernel, ties, q)[0] == y[row]
    return correct


def counts_at_scale(X, y, queries, max_k, left_out=None):
    """Plain Euclidean vote counts, (queries, k, classes), quick enough for thousands of rows.

    `left_out` gives each row's group, when the queries are the rows themselves.
    """
    found = []
    for start in range(0, len(queries), 500):
        for row, distance in enumerate(cdist(queries[start : start + 500], X, "sqeuclidean"), start):
            if left_out is not None:
                distance[left_out == left_out[row]] = np.inf
            close = np.flatnonzero(distance <= np.partition(distance, max_k)[max_k])
            found.append(close[nearest(distance[close], max_k)])
    return np.eye(y.max() + 1)[y[np.array(found)]].cumsum(axis=1)
