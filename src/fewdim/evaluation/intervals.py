"""95% intervals of error rates and of areas under the ROC curve."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtri, stdtrit

from ..core.arrays import Floats
from ..core.mcnemar import Scorer

Interval = tuple[float, float]

Z = 1.96
# Empirical: folds share training rows, so their results are worth less than as many independent ones.
DEPENDENCE = 1.2
AUC_DEPENDENCE = 2.0
# The share of the errors that differ between repeats which a model of all the rows may be spared.
LEARNING = 0.25


def rate_interval(rate: float, size: float, z: float = Z) -> Interval:
    """Agresti and Coull's, for so many independent trials."""
    centre = (size * rate + z**2 / 2) / (size + z**2)
    margin = z * float(np.sqrt(centre * (1 - centre) / (size + z**2)))
    return max(0.0, centre - margin), min(1.0, centre + margin)


def effective_size(scorer: Scorer, deviations: Floats) -> float:
    """The independent trials that weighted rows are worth, given their errors' `deviations`, (rows, repeats).

    It lies between the groups and the rows, by how far a group's rows err together (Korn and Graubard 1998).
    """
    weights, totals = scorer.weights, scorer.by_group(np.ones((len(deviations), 1)))[:, 0]
    by_rows, by_groups = (float(np.sum(own) ** 2 / np.sum(own**2)) for own in (weights, totals))
    if by_rows <= by_groups or by_groups < 2:
        return by_groups
    # One more group, wholly wrong, keeps a handful of errors from passing for independence.
    together = np.square(scorer.by_group(deviations)).sum(axis=0).mean() + totals @ totals / by_groups
    apart = np.square(deviations * weights[:, None]).sum(axis=0).mean() + weights @ weights / by_groups
    doubt = (stdtrit(by_rows - 1, 0.975) / stdtrit(by_groups - 1, 0.975)) ** 2
    return float(np.clip(by_rows * apart / together * doubt, by_groups, by_rows))


def auc_interval(auc: float, size: float, n_classes: int) -> Interval:
    """The areas that lie within 1.96 of their own standard errors (Newcombe 2006), for `size` samples."""
    per_side = max(2 * size * (1 - 1 / n_classes) ** 2, 1.0)

    def excess(area: float) -> float:
        shape = (1 - area) / (2 - area) + area / (1 + area)
        return (area - auc) ** 2 - Z**2 * area * (1 - area) * (1 + (per_side - 1) * shape) / per_side**2

    inside = float(np.clip(auc, 1e-9, 1 - 1e-9))
    low, high = (float(brentq(excess, inside, end)) if abs(end - auc) > 1e-9 else end for end in (0.0, 1.0))
    return low, high


def size_at_cut_off(sensitivity: float, size: float, specificity: float, n_negatives: float) -> float:
    """The trials that a sensitivity is worth if its cut-off is estimated too (Linnet 1987, binormal)."""
    rate = (size * sensitivity + 1) / (size + 2)
    squared_slope = np.exp(ndtri(specificity) ** 2 - ndtri(rate) ** 2)
    variance = rate * (1 - rate) / size + squared_slope * specificity * (1 - specificity) / n_negatives
    return float(rate * (1 - rate) / variance)


def growth_to_halve(rate: float, size: float) -> float:
    """How many times as large a study would halve the interval of this rate."""
    half = np.ptp(rate_interval(rate, size)) / 2
    return float(brentq(lambda growth: np.ptp(rate_interval(rate, size * growth)) - half, 1, 1000))


def with_interval(figure: float, interval: Interval, remark: str = "") -> str:
    return f"{figure:.3f} (95% interval {interval[0]:.3f} to {interval[1]:.3f}{remark})"
