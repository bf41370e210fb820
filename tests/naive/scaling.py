"""Column weights: the scaled data are `(X - X.mean(axis=0)) * weights(X, scale)`."""

import numpy as np


def weights(X, scale):
    result = np.zeros(X.shape[1])
    spreads = X.std(axis=0, ddof=1)
    for j, varies in enumerate(np.ptp(X, axis=0) > 1e-15 * np.abs(X).max(axis=0)):
        if varies:
            result[j] = {"none": 1, "unit": 1 / spreads[j], "pareto": spreads[j] ** -0.5}[scale]
    return result


def learn(X, scale):
    """The function that scales rows as X was scaled."""
    mean, weight = X.mean(axis=0), weights(X, scale)
    return lambda rows: (rows - mean) * weight
