"""The area under the ROC curve, for several classes and within strata."""

import numpy as np
from sklearn.metrics import roc_auc_score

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
        areas[stratum] = np.mean([roc_auc_score(members, own[rows][:, present]) for own in scores])
    return float(areas @ (sizes / sizes.sum())) if sizes.any() else None
