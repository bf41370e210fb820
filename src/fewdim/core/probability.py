"""Priors, and probabilities from scores by one temperature.

A score is a log-posterior, or anything that orders the classes in the same way, up to a constant per row.
"""

import numpy as np
from scipy.optimize import brentq

from .arrays import Floats, Ints

# The score of a class that a model cannot predict: finite, so that it can be divided and subtracted,
# and far enough out to be recognised afterwards.
IMPOSSIBLE = -1e200
# What a probability of 0 counts as where a temperature must be able to raise it.
LEAST_PROBABILITY = 1e-12


def class_priors(counts: Floats, priors: Floats | None) -> Floats:
    """The fixed priors, or else the training shares; 0 for a class without rows. Folds may be stacked."""
    weights = counts if priors is None else priors * (counts > 0)
    return weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-300)


def class_weights(y: Ints, n_classes: int, priors: Floats | None) -> Floats:
    """What a row of each class counts for, so that the classes have their priors: prior over share."""
    counts = np.bincount(y, minlength=n_classes).astype(np.float64)
    return (
        np.ones(n_classes)
        if priors is None
        else class_priors(counts, priors) * len(y) / np.maximum(counts, 1)
    )


def log_scores(probabilities: Floats) -> Floats:
    """Logarithms, with zero as IMPOSSIBLE."""
    return np.log(probabilities, out=np.full(probabilities.shape, IMPOSSIBLE), where=probabilities > 0)


def make_largest(values: Floats, winners: Ints) -> Floats:
    """Make each row's winner its first largest entry, in place, where it only tied or lost by rounding."""
    rows = np.flatnonzero(values.argmax(axis=1) != winners)
    top = values[rows].max(axis=1)
    values[rows, winners[rows]] = top + 1e-13 * np.maximum(np.abs(top), 1)
    return values


def probabilities(scores: Floats, temperature: float = 1.0) -> Floats:
    """The softmax of `scores / temperature`, whose largest entry is where the score's is."""
    odds = np.exp((scores - scores.max(axis=1, keepdims=True)) / temperature)
    return make_largest(odds / odds.sum(axis=1, keepdims=True), scores.argmax(axis=1))


def fit_temperature(scores: Floats, y: Ints, priors: Floats | None, repeats: int = 1) -> float:
    """The temperature that best fits held-out scores to Platt's smoothed targets.

    Rows are weighted to the priors. `repeats` is the number of times that each sample occurs.
    """
    weights = class_weights(y, scores.shape[1], priors)[y] / len(y)
    doubt = 1 / (np.bincount(y)[y] / repeats + 2)
    # Classes lie along the first axis, where NumPy reduces quickly.
    gaps = np.ascontiguousarray(scores.T)
    possible = gaps > IMPOSSIBLE * 1e-50
    gaps = np.where(possible, gaps - gaps.max(axis=0), 0.0)
    own = (y, np.arange(len(y)))
    weights = weights * possible[own]  # a fold that lacked the row's class says nothing of the temperature
    size = -float(np.sum(weights * gaps.min(axis=0)))
    if size <= 0:
        return 1.0
    gaps /= size
    others = (gaps.sum(axis=0) - gaps[own]) / np.maximum(possible.sum(axis=0) - 1, 1)
    target = np.sum(weights * ((1 - doubt) * gaps[own] + doubt * others))

    def slope(log_sharpness: float) -> float:
        odds = np.exp(gaps * np.exp(log_sharpness)) * possible
        return (
            np.sum(weights * (np.einsum("ki,ki->i", odds, gaps) / np.maximum(odds.sum(axis=0), 1))) - target
        )

    # At the flat end the classes differ by a hundredth of a logit: still ordered, and no longer sure.
    flat, sharp = np.log(0.01), np.log(1e4)
    if slope(flat) >= 0:
        return size / float(np.exp(flat))
    return size / float(np.exp(sharp if slope(sharp) <= 0 else brentq(slope, flat, sharp, xtol=1e-4)))
