"""Choices among models, from out-of-fold losses: the least error, once each has been given its handicap."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats, first_best
from ..core.mcnemar import Scorer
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
        name = names[first_best(-first.scorer.scores(losses) - extra)]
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
    lost = left_out = 0.0
    for _ in range(_BOOTSTRAPS if len(sizes) < 10_000 else _BOOTSTRAPS // 10):
        drawn = 1.0 * np.bincount(rng.integers(len(sizes), size=len(sizes)), minlength=len(sizes))
        choice = first_best(-np.einsum("g,gm->m", drawn, by_group) / len(losses) - handicaps)
        lost += by_group[drawn == 0, choice].sum()
        left_out += sizes[drawn == 0].sum()
    return float(lost / max(left_out, 1e-300))
