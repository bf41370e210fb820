"""Choices among models, from out-of-fold losses: the least error, once each has been given its handicap."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import TIE, Floats, first_best
from ..core.mcnemar import Scorer
from ..core.threads import blocks
from .assessment import Assessment

_BOOTSTRAPS = 300
# Empirical: a bootstrap sample holds only two thirds of the groups, and only findings get quoted.
_OPTIMISM = 1.5


@dataclass(frozen=True)
class Choice:
    name: str
    found: Assessment
    error: float  # allows for its having been chosen

    @classmethod
    def among(cls, found: dict[str, Assessment], handicaps: dict[str, float], seed: int) -> "Choice":
        """Of the models that have a handicap. A tie goes to the first."""
        names, extra = list(handicaps), np.array(list(handicaps.values()))
        first, losses = found[names[0]], np.column_stack([found[name].losses for name in names])
        # One that stopped early cannot win, but it was among the rivals whose luck must be allowed for.
        barred = np.array([found[name].stopped is not None for name in names])
        name = names[first_best(-first.scorer.scores(losses) - extra - 10 * barred)]
        error = found[name].balanced_error
        if len(names) > 1:
            allowed = error + _OPTIMISM * max(
                0.0, error_of_choosing(losses, extra, first.scorer, seed) - error
            )
            error = min(allowed, max(first.design.chance(first.y), error))
        return cls(name, found[name], error)

    def figures(self) -> dict[str, object]:
        return self.found.figures() | {
            "balanced_error": self.error,
            "interval": list(self.found.interval_around(self.error)),
        }


def error_of_choosing(losses: Floats, handicaps: Floats, scorer: Scorer, seed: int) -> float:
    """The error, on groups that a bootstrap leaves out, of the model that it chooses.

    `losses` is (rows, models). After Tsamardinos, Greasidou and Borboudakis (2018).
    """
    by_group, sizes = scorer.by_group(losses), scorer.by_group(np.ones((len(losses), 1)))[:, 0]
    rng = np.random.default_rng(seed)
    count, n_groups = _BOOTSTRAPS if len(sizes) < 10_000 else _BOOTSTRAPS // 10, len(sizes)
    lost = left_out = 0.0
    for part in blocks(count, (1 << 18) // n_groups):
        picks = rng.integers(n_groups, size=(part.stop - part.start, n_groups))
        cells = picks + n_groups * np.arange(len(picks))[:, None]
        drawn = np.bincount(cells.ravel(), minlength=picks.size).reshape(picks.shape).astype(np.float64)
        totals, unseen = drawn @ by_group / len(losses) + handicaps, (drawn == 0).astype(np.float64)
        choices = np.argmax(totals <= totals.min(axis=1, keepdims=True) + TIE, axis=1)
        lost += (unseen @ by_group)[np.arange(len(picks)), choices].sum()
        left_out += (unseen @ sizes).sum()
    return float(lost / max(left_out, 1e-300))
