"""The one place where held-out scores become a temperature, for estimators, models and comparisons alike."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from .arrays import Floats, Ints, indicators
from .folds import Folds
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

    def held_out_probabilities(self, repeats: list[Folds]) -> Floats:
        """Each fold's, at the temperature of the others: a row's own label never shapes its probability."""
        calibrated = np.empty_like(self.scores)
        for scores, folds, out in zip(self.scores, repeats, calibrated, strict=True):
            for fold in range(len(folds)):
                test = folds.fold_of == fold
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


def brier_score(shares: Floats, y: Ints) -> Floats:
    """The mean squared error of probabilities, (..., rows, classes), with each class counting equally."""
    n_classes = shares.shape[-1]
    weights = class_weights(y, n_classes, np.ones(n_classes))[y] / len(y)
    return np.square(shares - indicators(y, n_classes)).sum(axis=-1) @ weights
