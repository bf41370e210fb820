"""The choice of a method, from out-of-fold losses.

`losses` is (rows, methods): each row's 0/1 loss, averaged over the repeats.
"""

import numpy as np

from ..core.arrays import Floats, first_best
from ..core.mcnemar import Scorer, mcnemar, simplest

ALPHA = 0.5
_BOOTSTRAPS = 300
# Empirical: a bootstrap sample holds only two thirds of the groups, and only findings get quoted.
_OPTIMISM = 1.5


def choose(losses: Floats, scorer: Scorer) -> int:
    """The first method that McNemar's test cannot tell from the best."""
    return scorer.choose(1 - losses, ALPHA)[0]


def allowing_for_choice(losses: Floats, scorer: Scorer, seed: int) -> float:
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
    return error + _OPTIMISM * max(0.0, float(lost / max(left_out, 1e-300)) - error)
