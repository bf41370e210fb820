"""Class shares and priors."""

import numpy as np


def shares(y, n_classes):
    return np.array([np.mean(y == k) for k in range(n_classes)])


def resolve(priors, y, n_classes):
    if priors is None:
        return shares(y, n_classes)
    values = np.ones(n_classes) if isinstance(priors, str) else np.array(priors)
    return values / values.sum()


def vote_values(priors, y):
    """What a neighbour of each class counts."""
    return resolve(priors, y, y.max() + 1) / np.maximum(shares(y, y.max() + 1), 1e-300)
