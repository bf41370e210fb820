"""Priors, and probabilities from scores by one temperature.

A score is a log-posterior, or anything that orders the classes in the same way, up to a constant per row.
"""

import numpy as np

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
