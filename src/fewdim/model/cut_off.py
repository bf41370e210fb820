"""Decisions for a use that differs from the study's: at a chosen specificity, or at another prevalence."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logsumexp

from ..core.arrays import Floats, Ints
from ..core.prediction_limit import upper_limit
from ..errors import InputError, listing

# Empirical: a small study chose its model by these very scores, and the folds' models are not the final one.
_CAUTION, _MOST_CAUTION = 4, 0.25
_SUREST = 1e6  # log-odds; a fold that lacked a class gives infinite ones


def log_odds(scores: Floats, positive: int) -> Floats:
    """Of one class against the rest, from calibrated scores, (..., classes)."""
    odds = scores[..., positive] - logsumexp(np.delete(scores, positive, axis=-1), axis=-1)
    return odds.clip(-_SUREST, _SUREST)


@dataclass(frozen=True)
class CutOff:
    """A row is positive if its log-odds are above this, and otherwise of the likeliest other class."""

    positive: int
    specificity: float  # as asked for
    log_odds: float

    @classmethod
    def fit(cls, negatives: Floats, n_units: int, positive: int, specificity: float) -> "CutOff":
        """From the other classes' held-out scores, (..., classes)."""
        level = specificity + (1 - specificity) * min(_MOST_CAUTION, _CAUTION / n_units)
        limit = upper_limit(log_odds(negatives, positive).ravel(), n_units, level)
        return cls(positive, specificity, limit + 1e-9)  # rows that tie with it, but for rounding, stay below

    @property
    def probability(self) -> float:
        return float(expit(self.log_odds))

    def winners(self, scores: Floats) -> Ints:
        others = np.where(np.arange(scores.shape[-1]) == self.positive, -np.inf, scores)
        return np.where(
            log_odds(scores, self.positive) > self.log_odds, self.positive, others.argmax(axis=-1)
        )


def class_shares(prevalence: Any, classes: NDArray, positive: int | None, priors: Floats) -> Floats:
    """From the positive class's share, or from those of named classes. The others split what is left."""
    names = [str(name) for name in classes]
    if not isinstance(prevalence, Mapping):
        if positive is None:
            raise InputError(f"Say which class has that prevalence, as in {names[-1]}=0.1, or name several.")
        prevalence = {names[positive]: prevalence}
    shares = np.zeros(len(names))
    for name, share in prevalence.items():
        if str(name) not in names:
            raise InputError(f"The prevalence names {str(name)!r}, but the classes are {listing(names)}.")
        if not (isinstance(share, Real) and 0 < float(share) < 1):
            raise InputError(f"A prevalence of {share!r} is not possible. Give a share between 0 and 1.")
        shares[names.index(str(name))] = share
    rest, unnamed = 1 - shares.sum(), shares == 0
    if not (rest > 0 if unnamed.any() else abs(rest) < 0.011):
        raise InputError(
            f"The prevalences add up to {shares.sum():g}. With those not named, they must give 1."
        )
    shares[unnamed] = rest * priors[unnamed] / (priors[unnamed].sum() or 1)
    return shares / shares.sum()
