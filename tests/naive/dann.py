"""Discriminant adaptive nearest neighbours, for a local within-class covariance that is not singular."""

import numpy as np

from . import neighbors, projection, scaling
from .priors import vote_values


def local_metric(X, y, query, neighborhood_size=50, shrinkage=0.5, epsilon=1):
    rows = neighbors.nearest(neighbors.distances(X, query), neighborhood_size)
    X, y = X[rows], y[rows]
    W = sum(np.mean(y == k) * np.atleast_2d(np.cov(X[y == k].T)) for k in np.unique(y) if np.sum(y == k) > 1)
    W = (1 - shrinkage) * W + shrinkage * np.diag(np.diag(W))
    values, vectors = np.linalg.eigh(W)
    root = vectors / np.sqrt(values) @ vectors.T
    return root @ (root @ projection.between(X, y) @ root + epsilon * np.eye(len(W))) @ root


def adapted_distances(X, y, query, **metric):
    return ((X - query) @ local_metric(X, y, query, **metric) * (X - query)).sum(axis=1)


def classify(X, y, X_new, k, scale="unit", priors=None, ties="nearest", **metric):
    """Predictions and vote shares."""
    scaled, values = scaling.learn(X, scale), vote_values(priors, y)
    Z = scaled(X)
    votes = [
        neighbors.vote(adapted_distances(Z, y, query, **metric), y, k, values, ties=ties)
        for query in scaled(X_new)
    ]
    return [np.array(part) for part in zip(*votes, strict=True)]


def loo_correct(X, y, max_k, groups=None, scale="unit", priors=None, ties="nearest", **metric):
    """(rows, k). Scaling and class shares are those of all rows."""
    Z, values = scaling.learn(X, scale)(X), vote_values(priors, y)
    correct = []
    for row in range(len(y)):
        rest = neighbors.others(row, len(y), groups)
        distance = adapted_distances(Z[rest], y[rest], Z[row], **metric)
        winners = [neighbors.vote(distance, y[rest], k, values, ties=ties)[0] for k in range(1, max_k + 1)]
        correct.append(np.equal(winners, y[row]))
    return np.array(correct)
