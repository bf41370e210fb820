"""PLS by NIPALS with deflation, followed by a fitted LDA."""

import numpy as np
from numpy.linalg import norm

from . import folds, lda, scaling


def nipals(X, y, X_new, n_components, scale):
    """Scores of X and of X_new, unit weight vectors (each by column), and explained sums of squares."""
    scaled = scaling.learn(X, scale)
    E, E_new = scaled(X), scaled(X_new)
    classes = np.unique(y)
    Y = np.column_stack([y == k for k in (classes[1:] if len(classes) == 2 else classes)]).astype(float)
    Y -= Y.mean(axis=0)
    negligible = 1e-13 * norm(E) * norm(Y)
    components = []
    while len(components) < n_components and norm(E.T @ Y) > negligible:
        # The limit of the inner NIPALS iteration; with one response it is Eᵀy, normalised.
        w = np.linalg.svd(E.T @ Y, full_matrices=False)[0][:, 0]
        t, t_new = E @ w, E_new @ w
        x_loading, y_loading = E.T @ t / (t @ t), Y.T @ t / (t @ t)
        E, E_new = E - np.outer(t, x_loading), E_new - np.outer(t_new, x_loading)
        Y = Y - np.outer(t, y_loading)
        components.append((t, t_new, w, (t @ t) * (y_loading @ y_loading)))
    return [np.transpose(part) for part in zip(*components, strict=True)]


def posteriors(X, y, X_new, n_components, n_classes, scale="none", priors=None):
    """One array for each dimension from 1 to `n_components`."""
    if len(set(y)) == 1:
        return np.tile(np.eye(n_classes)[y[0]], (n_components, len(X_new), 1))
    T, T_new, _, _ = nipals(X, y, X_new, n_components, scale)
    return [lda.posteriors(T[:, :a], y, T_new[:, :a], n_classes, priors) for a in range(1, n_components + 1)]


def vip(X, y, n_components, scale="none"):
    _, _, W, explained = nipals(X, y, X, n_components, scale)
    return np.sqrt(X.shape[1] * (W**2 @ explained) / explained.sum())


def cv_correct(X, y, splits, max_components, scale="none", priors=None):
    limit = min(max_components, X.shape[1], min(len(train) for train, _ in splits) - 2)

    def predict(X_train, y_train, X_new):
        return np.argmax(posteriors(X_train, y_train, X_new, limit, y.max() + 1, scale, priors), axis=2)

    return folds.held_out_correct(predict, X, y, splits)
