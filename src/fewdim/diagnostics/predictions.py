"""What the out-of-fold predictions say about classes and samples."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics

from ..core.arrays import Floats
from ..core.sampling import sample_rows
from ..evaluation.result import Comparison
from .sources import class_numbers

_MOST_ROC_ROWS = 20_000


def class_table(result: Comparison, method: str | None = None) -> pd.DataFrame:
    """Each class's samples, and its sensitivity and specificity against the rest."""
    found = result[method or result.recommended]
    return pd.DataFrame(
        {
            "samples": np.bincount(found.y),
            "sensitivity": found.recall,
            "specificity": found.specificity,
        },
        pd.Index(result.classes, name="class"),
    )


def misclassified(result: Comparison, method: str | None = None) -> pd.DataFrame:
    """The samples that were ever misclassified: the most often first, and then the most surely.

    `wrong` is the share of the repeats, `predicted` the commonest wrong class, and `probability` the mean
    that was given to the sample's own class.
    """
    found = result[method or result.recommended]
    rows = np.flatnonzero(found.losses)
    y = found.y[rows]
    votes = np.zeros((len(rows), len(result.classes)), dtype=np.int16)
    for predicted in found.predictions[:, rows]:
        votes[np.arange(len(rows)), predicted] += predicted != y
    columns = {
        "class": result.classes[y],
        "predicted": result.classes[votes.argmax(axis=1)],
        "wrong": found.losses[rows],
        "probability": found.probabilities[:, rows, y].mean(axis=0),
    }
    table = pd.DataFrame(columns, pd.Index(result.study.ids[rows], name="id", tupleize_cols=False))
    return table.iloc[np.lexsort((columns["probability"], -columns["wrong"]))]


def roc_curve(result: Comparison, positive: Any, method: str | None = None) -> tuple[Floats, Floats]:
    """The false and true positive rates of one class against the rest, with the repeats pooled.

    Above 20,000 rows, a random sample of them is used.
    """
    found, [k] = result[method or result.recommended], class_numbers(result.classes, [positive])
    rows = sample_rows(found.y, _MOST_ROC_ROWS)
    hits = np.tile(found.y[rows] == k, len(found.probabilities))
    return metrics.roc_curve(hits, found.probabilities[:, rows, k].ravel(), drop_intermediate=False)[:2]
