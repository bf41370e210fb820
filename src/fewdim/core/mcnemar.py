"""Scores from per-row results, McNemar's test between models, and the parsimony rule."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfc

from .arrays import Floats, Ints, first_best


@dataclass(frozen=True)
class Scorer:
    """Compares models by `correct`, (rows, models): 1 where a model is right, or its mean over repeats."""

    weights: Floats
    groups: Ints | None = None
    repeats: int = 1

    def scores(self, correct: NDArray) -> Floats:
        return np.einsum("i,i...->...", self.weights, correct) / len(self.weights)

    def by_group(self, values: NDArray) -> Floats:
        """Weighted totals of each column, one row for each independent unit."""
        weighted = values * self.weights[:, None]
        if self.groups is None:
            return weighted
        cells = self.groups[:, None] * values.shape[1] + np.arange(values.shape[1])
        totals = np.bincount(cells.ravel(), weighted.ravel())
        return np.asarray(totals, dtype=np.float64).reshape(-1, values.shape[1])

    def p_values(self, reference: NDArray, correct: NDArray) -> Floats:
        """McNemar's p-value, with continuity correction, for each model against the reference."""
        gaps = self.by_group(np.subtract(reference[:, None], correct, dtype=np.float64))
        return mcnemar(gaps.sum(axis=0), np.einsum("ij,ij->j", gaps, gaps), self.repeats)

    def choose(self, correct: NDArray, alpha: float) -> tuple[int, Floats, Floats]:
        """Apply the parsimony rule to models ordered from simple to complex: (choice, scores, p-values)."""
        scores = self.scores(correct)
        best = first_best(scores)
        p_values = self.p_values(correct[:, best], correct)
        return simplest(p_values, best, alpha), scores, p_values


def mcnemar(gap: Floats, squared_gaps: Floats, repeats: int = 1) -> Floats:
    """The two-sided p-value from the sum of the paired differences and the sum of their squares."""
    excess = np.maximum(np.abs(gap) - 1 / repeats, 0)
    return erfc(excess / np.sqrt(2 * np.maximum(squared_gaps, 1e-300)))


def simplest(p_values: Floats, best: int, alpha: float) -> int:
    """The first model before the best that the test cannot tell from it, or else the best."""
    return int(np.argmax(np.append(p_values[:best] > alpha, True)))
