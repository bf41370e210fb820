"""What the out-of-fold predictions say about classes and samples."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics

from ..core.arrays import Floats
from ..core.sampling import sample_rows
from ..evaluation.intervals import Z, rate_interval
from ..evaluation.result import Comparison
from .sources import class_numbers

_MOST_ROC_ROWS, _BAND_POINTS = 20_000, 100


def class_table(result: Comparison, method: str | None = None) -> pd.DataFrame:
    """Each class's samples, and its sensitivity and specificity against the rest, with 95% intervals."""
    found = result[method or result.recommended]
    table = pd.DataFrame({"samples": np.bincount(found.y)}, pd.Index(result.classes, name="class"))
    for name in ("sensitivity", "specificity"):
        rates = [found.rate(k, sensitivity=name == "sensitivity") for k in range(len(table))]
        table[[name, f"{name}_low", f"{name}_high"]] = [(rate, *interval) for rate, interval in rates]
    return table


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
    table = pd.DataFrame(
        columns, pd.Index(result.study.ids[found.rows[rows]], name="id", tupleize_cols=False)
    )
    return table.iloc[np.lexsort((columns["probability"], -columns["wrong"]))]


def roc_curve(result: Comparison, positive: Any, method: str | None = None) -> tuple[Floats, Floats]:
    """The false and true positive rates of one class against the rest, with the repeats pooled.

    Above 20,000 rows, a random sample of them is used.
    """
    found, [k] = result[method or result.recommended], class_numbers(result.classes, [positive])
    rows = sample_rows(found.y, _MOST_ROC_ROWS)
    hits = np.tile(found.y[rows] == k, len(found.probabilities))
    weights = np.tile(found.class_weights[rows], len(found.probabilities))
    scores = found.probabilities[:, rows, k].ravel()
    return metrics.roc_curve(hits, scores, sample_weight=weights, drop_intermediate=False)[:2]


def roc_band(result: Comparison, positive: Any, method: str | None = None) -> tuple[Floats, Floats, Floats]:
    """False positive rates from 0 to 1, with the low and high ends of the true positive rate's 95% interval.

    Both rates are uncertain, so each point of the curve gets an ellipse, and the band is their envelope.
    """
    found, [k] = result[method or result.recommended], class_numbers(result.classes, [positive])
    false, true = roc_curve(result, positive, method)
    places = np.linspace(0, len(false) - 1, min(len(false), _BAND_POINTS)).astype(int)
    sizes = found.rate_size(k, sensitivity=False), found.rate_size(k, sensitivity=True)
    grid = np.linspace(0, 1, _BAND_POINTS + 1)
    low, high = np.ones(len(grid)), np.zeros(len(grid))
    for angle in np.linspace(0, np.pi / 2, 7):
        across, up = (
            np.array([rate_interval(rate, size, Z * share) for rate in rates[places]])
            for rates, size, share in zip((false, true), sizes, (np.cos(angle), np.sin(angle)), strict=True)
        )
        high = np.maximum(high, np.interp(grid, across[:, 0], up[:, 1]))
        low = np.minimum(low, np.interp(grid, across[:, 1], up[:, 0]))
    return grid, low, high
