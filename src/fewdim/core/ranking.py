"""The area under the ROC curve, for several classes and within strata."""

import numpy as np
from scipy.stats import rankdata

from .arrays import Floats, Ints, indicators
from .folds import class_counts_by_group, stratum_sizes


def mean_auc(scores: Floats, y: Ints, strata: Ints) -> float | None:
    """Of each class against the rest, comparing only rows of one stratum.

    `scores` is (repeats, rows, classes). None if no stratum has two classes.
    """
    counts = class_counts_by_group(y, strata)
    sizes = stratum_sizes(counts)
    areas = np.zeros(len(sizes))
    for stratum in np.flatnonzero(sizes):
        rows, present = strata == stratum, np.flatnonzero(counts[stratum, : scores.shape[2]])
        members = indicators(y[rows], counts.shape[1])[:, present]
        ranks, inside = rankdata(scores[:, rows][..., present], axis=1), members.sum(axis=0)
        wins = np.einsum("rik,ik->rk", ranks, members) - inside * (inside + 1) / 2  # Mann and Whitney's U
        areas[stratum] = np.mean(wins / (inside * (len(members) - inside)))
    return float(areas @ (sizes / sizes.sum())) if sizes.any() else None
