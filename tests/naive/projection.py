"""The leading eigenvectors of the between-class covariance, global or local."""

import numpy as np

from . import neighbors


def between(X, y):
    B = np.zeros((X.shape[1], X.shape[1]))
    for k in np.unique(y):
        gap = X[y == k].mean(axis=0) - X.mean(axis=0)
        B += np.mean(y == k) * np.outer(gap, gap)
    return B


def components(X, y, neighborhood_size=None):
    """Eigenvalues in falling order, and eigenvectors by row, of data that are already scaled."""
    if neighborhood_size is None:
        B = between(X, y)
    else:
        around = [neighbors.nearest(neighbors.distances(X, row), neighborhood_size) for row in X]
        B = sum(between(X[rows], y[rows]) for rows in around) / len(X)
    values, vectors = np.linalg.eigh(B)
    return values[::-1], np.array([v * np.sign(v[np.abs(v).argmax()]) for v in vectors.T[::-1]])
