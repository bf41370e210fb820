"""Gaussian classes with one pooled covariance."""

import numpy as np
from scipy.special import softmax

from . import scaling
from .priors import resolve


def posteriors(X, y, X_new, n_classes, priors=None):
    scaled = scaling.learn(X, "unit")
    _, sizes, directions = np.linalg.svd(scaled(X), full_matrices=False)
    varies = sizes > 1e-9 * sizes[0]
    # In these coordinates every direction has total scatter 1, so one floor suits them all.
    basis = directions[varies].T / sizes[varies]
    Z, Z_new = scaled(X) @ basis, scaled(X_new) @ basis
    means = {k: Z[y == k].mean(axis=0) for k in np.unique(y)}
    residuals = np.vstack([Z[y == k] - mean for k, mean in means.items()])
    scatter, axes = np.linalg.eigh(residuals.T @ residuals)
    variances = np.maximum(scatter, 1e-12) / max(len(y) - len(means), 1)
    prior = resolve(priors, y, n_classes)
    scores = np.full((len(X_new), n_classes), -np.inf)
    for k, mean in means.items():
        scores[:, k] = np.log(prior[k]) - (((Z_new - mean) @ axes) ** 2 / variances).sum(axis=1) / 2
    return softmax(scores, axis=1)
