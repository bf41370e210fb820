"""The one place where held-out scores become a temperature, for estimators, models and comparisons alike."""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Ints, indicators
from .compiled import kernel
from .probability import IMPOSSIBLE, class_weights, probabilities


@dataclass(frozen=True)
class Calibration:
    scores: Floats  # (repeats, rows, classes), each from a model that saw nothing of its row
    y: Ints
    priors: Floats | None
    # A method that tempers itself may be flat in the folds and sure on all rows, so it is never sharpened.
    only_soften: bool = False

    def temperature(self) -> float:
        return self._fitted(self.scores, self.y)

    def held_out_probabilities(self, folds_of: Ints) -> Floats:
        """Each fold's, at the temperature of the others: a row's own label never shapes its probability."""
        calibrated = np.empty_like(self.scores)
        for scores, fold_of, out in zip(self.scores, folds_of, calibrated, strict=True):
            for fold in np.unique(fold_of):
                test = fold_of == fold
                out[test] = probabilities(scores[test], self._fitted(scores[None, ~test], self.y[~test]))
        return calibrated

    def _fitted(self, scores: Floats, y: Ints) -> float:
        repeats, _, n_classes = scores.shape
        found = fit_temperature(scores.reshape(-1, n_classes), np.tile(y, repeats), self.priors, repeats)
        return max(found, 1.0) if self.only_soften else found


def fit_temperature(scores: Floats, y: Ints, priors: Floats | None, repeats: int = 1) -> float:
    """The temperature that best fits held-out scores to Platt's smoothed targets.

    Rows are weighted to the priors. `repeats` is the number of times that each sample occurs.
    """
    weights = class_weights(y, scores.shape[1], priors)[y] / len(y)
    doubt = 1 / (np.bincount(y)[y] / repeats + 2)
    return _temperature(
        np.array(scores, dtype=np.float64, order="C"), y.astype(np.intp), weights, doubt, IMPOSSIBLE
    )


@kernel
def _temperature(gaps: Floats, y: Ints, weights: Floats, doubt: Floats, impossible: float) -> float:
    """Newton's method for the sharpness at which the expected score is the target's. Overwrites its input."""
    size = target = 0.0
    for i in range(len(y)):
        top, total, lowest, count = gaps[i, 0], 0.0, 0.0, 0
        for k in range(gaps.shape[1]):
            top = max(top, gaps[i, k])
        for k in range(gaps.shape[1]):
            if gaps[i, k] > impossible * 1e-50:
                gaps[i, k] -= top
                total, lowest, count = total + gaps[i, k], min(lowest, gaps[i, k]), count + 1
            else:
                gaps[i, k] = -np.inf
        own = gaps[i, y[i]]
        if own == -np.inf:  # a fold that lacked the row's class says nothing of the temperature
            weights[i] = 0.0
        else:
            size -= weights[i] * lowest
            target += weights[i] * ((1 - doubt[i]) * own + doubt[i] * (total - own) / max(count - 1, 1))
    if size <= 0:
        return 1.0
    # At the flat end the classes differ by a hundredth of a logit: still ordered, and no longer sure.
    low, high, sharpness = 0.01, 1e4, 2.0
    for _ in range(60):
        excess, slope = -target / size, 0.0
        for i in range(len(y)):
            total = mean = square = 0.0
            for k in range(gaps.shape[1]):
                gap = gaps[i, k] / size
                if gap * sharpness > -40:
                    odds = np.exp(gap * sharpness) if gap < 0 else 1.0
                    total, mean, square = total + odds, mean + odds * gap, square + odds * gap * gap
            mean /= max(total, 1.0)
            excess += weights[i] * mean
            slope += weights[i] * (square / max(total, 1.0) - mean * mean)
        low, high = (low, sharpness) if excess > 0 else (sharpness, high)
        following = sharpness - excess / max(slope, 1e-300)
        if not low <= following <= high:
            following = np.sqrt(low * high)
        if abs(following - sharpness) < 1e-6 * sharpness:
            return size / following
        sharpness = following
    return size / sharpness


def brier_score(shares: Floats, y: Ints) -> Floats:
    """The mean squared error of probabilities, (..., rows, classes), with each class counting equally."""
    n_classes = shares.shape[-1]
    return squared_errors(shares, y) @ class_weights(y, n_classes, np.ones(n_classes))[y] / len(y)


def squared_errors(shares: Floats, y: Ints) -> Floats:
    """Of each row's probabilities, (..., rows)."""
    errors = shares - indicators(y, shares.shape[-1])
    return np.einsum("...k,...k->...", errors, errors)
