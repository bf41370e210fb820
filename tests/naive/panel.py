"""Forward selection that inverts every candidate's covariance."""

from itertools import combinations

import numpy as np


def moments(X, y, shrinkage, floor):
    classes = np.unique(y)
    means = np.array([X[y == k].mean(axis=0) for k in classes])
    residuals = X - means[y]
    weights = (len(y) / len(classes) / np.bincount(y)[y] + 1) / 2
    pooled = residuals.T * weights @ residuals / (len(y) - len(classes))
    plain_variance = np.square(residuals).sum(axis=0).mean() / (len(y) - len(classes))
    return means, (1 - shrinkage) * pooled + np.diag(shrinkage * np.diag(pooled) + floor * plain_variance)


def loss(means, covariance, columns):
    inverse = np.linalg.inv(covariance[np.ix_(columns, columns)])
    gaps = [(a - b)[columns] for a, b in combinations(means, 2)]
    return sum((1 + np.sqrt(gap @ inverse @ gap) / 32) ** -16 for gap in gaps)


def forward(means, covariance, size):
    order = []
    for _ in range(size):
        rest = [column for column in range(len(covariance)) if column not in order]
        order.append(min(rest, key=lambda column: loss(means, covariance, [*order, column])))
    return order


def scores(means, covariance, columns, X):
    inverse = np.linalg.inv(covariance[np.ix_(columns, columns)])
    return np.array(
        [[-(row - mean)[columns] @ inverse @ (row - mean)[columns] / 2 for mean in means] for row in X]
    )
