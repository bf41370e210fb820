"""Class probabilities from the posteriors of class pairs (Hastie and Tibshirani 1998)."""

import numpy as np
from scipy.special import expit

from .arrays import Floats
from .threads import blocks

_EDGE = 1e-7  # posteriors of exactly 0 and 1 have no finite solution


def mean_posteriors(second_wins: Floats, n_classes: int) -> Floats:
    """Each class's mean posterior over its pairs, from the second class's posterior, (rows, pairs)."""
    first, second = np.triu_indices(n_classes, 1)
    members = np.eye(n_classes)
    return ((1 - second_wins) @ members[first] + second_wins @ members[second]) / (n_classes - 1)


def couple(means: Floats) -> Floats:
    """Log-probabilities, up to a constant per row, whose pairwise ratios give these mean posteriors."""
    n_classes = means.shape[1]
    wins = (n_classes - 1) * (_EDGE + (1 - 2 * _EDGE) * means)
    return np.vstack([_newton(wins[rows]) for rows in blocks(len(wins), (1 << 17) // n_classes**2)])


def _newton(wins: Floats) -> Floats:
    diagonal = np.arange(wins.shape[1])
    strengths = np.zeros_like(wins)
    unsolved = np.arange(len(wins))
    for _ in range(50):
        current = strengths[unsolved]
        beats = expit(current[:, :, None] - current[:, None, :])
        gradient = wins[unsolved] + 0.5 - beats.sum(axis=2)
        links = beats * beats.swapaxes(1, 2)
        hessian = 1 - links  # the ones fix the free constant
        hessian[:, diagonal, diagonal] += links.sum(axis=2)
        step = np.linalg.solve(hessian, gradient[..., None])[..., 0]
        strengths[unsolved] += step
        unsolved = unsolved[np.abs(step).max(axis=1) > 1e-6]
        if not len(unsolved):
            break
    return strengths
