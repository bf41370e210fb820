"""Variable weights from a one-way ANOVA."""

import numpy as np

from . import scaling


def f_statistics(X, y):
    statistics = np.zeros(X.shape[1])
    for j in np.flatnonzero(scaling.weights(X, "unit")):
        samples = [X[y == k, j] for k in np.unique(y)]
        between = sum(len(sample) * (sample.mean() - X[:, j].mean()) ** 2 for sample in samples)
        within = sum(((sample - sample.mean()) ** 2).sum() for sample in samples)
        statistics[j] = (between / (len(samples) - 1)) / (within / (len(y) - len(samples)))
    return statistics


def weights(X, y):
    excess = np.maximum(f_statistics(X, y) - 1, 0)
    return excess / excess.sum() if excess.any() else np.full(len(excess), 1 / len(excess))


def learn(X, y):
    """The function that transforms rows."""
    scaled, roots = scaling.learn(X, "unit"), np.sqrt(weights(X, y))
    return lambda rows: scaled(rows) * roots
