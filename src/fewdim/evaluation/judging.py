"""Intervals, and the choice of a method, from out-of-fold losses.

`losses` is (rows, methods): each row's 0/1 loss, averaged over the repeats.
"""

import numpy as np

from ..core.arrays import Floats, first_best
from ..core.mcnemar import Scorer, mcnemar, simplest

ALPHA = 0.5
_Z = 1.96
_BOOTSTRAPS = 300
# Empirical: folds share training rows, and a bootstrap sample holds only two thirds of the groups.
_DEPENDENCE = 2
_OPTIMISM = 1.5


def interval(error: float, effective_size: float) -> tuple[float, float]:
    """The 95% Agresti-Coull interval of a balanced error, on half the effective number of groups."""
    size = effective_size / _DEPENDENCE
    centre = (size * error + _Z**2 / 2) / (size + _Z**2)
    margin = _Z * float(np.sqrt(centre * (1 - centre) / (size + _Z**2)))
    return max(0.0, centre - margin), min(1.0, centre + margin)


def choose(losses: Floats, scorer: Scorer) -> int:
    """The first method that McNemar's test cannot tell from the best."""
    return scorer.choose(1 - losses, ALPHA)[0]


def allowing_for_choice(losses: Floats, scorer: Scorer, effective_size: float, seed: int) -> float:
    """The chosen method's error, raised by what the choice costs on groups that a bootstrap leaves out.

    After Tsamardinos, Greasidou and Borboudakis (2018).
    """
    error = float(scorer.scores(losses[:, choose(losses, scorer)]))
    if losses.shape[1] == 1:
        return error
    by_group, sizes = scorer.by_group(losses), scorer.by_group(np.ones((len(losses), 1)))[:, 0]
    squared_gaps: dict[int, Floats] = {}
    rng = np.random.default_rng(seed)
    lost = left_out = 0.0
    for _ in range(_BOOTSTRAPS):
        drawn = 1.0 * np.bincount(rng.integers(len(sizes), size=len(sizes)), minlength=len(sizes))
        totals = np.einsum("g,gm->m", drawn, by_group)
        best = first_best(-totals / len(losses))
        if best not in squared_gaps:
            squared_gaps[best] = (by_group - by_group[:, best, None]) ** 2
        squares = np.einsum("g,gm->m", drawn, squared_gaps[best])
        choice = simplest(mcnemar(totals - totals[best], squares, scorer.repeats), best, ALPHA)
        lost += by_group[drawn == 0, choice].sum()
        left_out += sizes[drawn == 0].sum()
    return min(
        error + _OPTIMISM * max(0.0, float(lost / left_out) - error), interval(error, effective_size)[1]
    )
