"""The figures that follow from predictions of rows that a model had not seen."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Floats, Ints
from ..core.mcnemar import Scorer
from ..core.ranking import mean_auc
from ..core.threads import lazy
from ..design.design import Design
from . import intervals
from .intervals import Interval


@dataclass
class Performance:
    """Classes are numbered as in the model. With sites, every balanced figure compares rows of one site only.

    Attributes
    ----------
    predictions : array of shape (repeats, rows)
    probabilities : array of shape (repeats, rows, classes)
    """

    y: Ints  # a class that the model does not know has a number past its own
    design: Design
    predictions: Ints
    probabilities: Floats
    ranks: bool = field(default=True, kw_only=True)  # whether the probabilities say more than the class
    cross_validated: bool = field(default=True, kw_only=True)
    stopped: str | None = field(default=None, kw_only=True)  # why not every fold was run

    @lazy
    def losses(self) -> Floats:
        """The share of the repeats in which each row was misclassified."""
        return (self.predictions != self.y).mean(axis=0)

    @lazy
    def scorer(self) -> Scorer:
        return self.design.scorer(self.y, repeats=len(self.predictions))

    @property
    def error(self) -> float:
        return float(self.losses.mean())

    @lazy
    def balanced_error(self) -> float:
        return float(np.average(self.losses, weights=self.scorer.weights))

    @lazy
    def size(self) -> float:
        """The independent trials that the balanced error is worth."""
        return self._size(self.scorer.weights, self.predictions != self.y)

    def _size(self, weights: Floats, events: np.ndarray) -> float:
        rates = np.bincount(self.y, weights * events.mean(axis=0)) / np.maximum(
            np.bincount(self.y, weights), 1e-300
        )
        size = intervals.effective_size(Scorer(weights, self.design.groups), (events - rates[self.y]).T)
        return size / intervals.DEPENDENCE if self.cross_validated else size

    @property
    def interval(self) -> Interval:
        """Of the balanced error."""
        return self.interval_around(self.balanced_error)

    def interval_around(self, error: float) -> Interval:
        low = intervals.rate_interval(max(error - self._still_to_learn, 0), self.size)[0]
        return low, intervals.rate_interval(error, self.size)[1]

    @lazy
    def _still_to_learn(self) -> float:
        """Where fold models disagree, the model of all rows may well be better than theirs."""
        return intervals.LEARNING * (self.balanced_error - float(self.scorer.scores(self.losses == 1)))

    @lazy
    def auc(self) -> float | None:
        """The mean area under the ROC curve of each class against the rest; None without scores."""
        return mean_auc(self.probabilities, self.y, self.design.strata(len(self.y))) if self.ranks else None

    @lazy
    def auc_interval(self) -> Interval | None:
        if self.auc is None:
            return None
        size = (
            self.size * intervals.DEPENDENCE / intervals.AUC_DEPENDENCE if self.cross_validated else self.size
        )
        hoped, n_classes = min(self.auc + self._still_to_learn, 1.0), len(np.unique(self.y))
        return intervals.auc_interval(self.auc, size, n_classes)[0], intervals.auc_interval(
            hoped, size, n_classes
        )[1]

    @lazy
    def confusion(self) -> Floats:
        """Rows by true class (down) and predicted class (across), averaged over the repeats."""
        n_classes = self.probabilities.shape[2]
        n_cells = max(n_classes, self.y.max() + 1) * n_classes
        cells = np.bincount((self.y * n_classes + self.predictions).ravel(), minlength=n_cells)
        return cells.reshape(-1, n_classes) / len(self.predictions)

    @lazy
    def class_weights(self) -> Floats:
        """What each row counts for within its class, with mean 1 there. Only sites make them differ."""
        weights = self.scorer.weights
        return (
            weights * np.bincount(self.y)[self.y] / np.maximum(np.bincount(self.y, weights)[self.y], 1e-300)
        )

    def rate(self, k: int, *, sensitivity: bool) -> tuple[float, Interval]:
        """The sensitivity or the specificity for one class against the rest; NaN without rows for it."""
        weights, right = self._trials(k, sensitivity)
        if not weights.any():
            return np.nan, (np.nan, np.nan)
        rate = float(np.average(right.mean(axis=0), weights=weights))
        return rate, intervals.rate_interval(rate, self.rate_size(k, sensitivity=sensitivity))

    def rates(self, k: int) -> dict[str, Any]:
        """Both, with their intervals; None where there are no rows for one."""
        figures: dict[str, Any] = {}
        for name in ("sensitivity", "specificity"):
            rate, interval = self.rate(k, sensitivity=name == "sensitivity")
            figures[name], figures[f"{name}_interval"] = (
                (None, None) if np.isnan(rate) else (rate, list(interval))
            )
        return figures

    def rate_size(self, k: int, *, sensitivity: bool) -> float:
        return self._size(*self._trials(k, sensitivity))

    def _trials(self, k: int, sensitivity: bool) -> tuple[Floats, np.ndarray]:
        """The weights of the rows that count, and where they were right."""
        return self.class_weights * ((self.y == k) == sensitivity), (self.predictions == k) == sensitivity

    @lazy
    def recall(self) -> Floats:
        """NaN for a class without rows."""
        n_classes, weights = self.probabilities.shape[2], self.class_weights
        right, totals = (
            np.bincount(self.y, own, n_classes) for own in (weights * (1 - self.losses), weights)
        )
        return np.divide(right, totals, out=np.full(len(totals), np.nan), where=totals > 0)[:n_classes]

    @lazy
    def specificity(self) -> Floats:
        """For each class, the share of the other classes' rows that are not taken for it."""
        return np.array([self.rate(k, sensitivity=False)[0] for k in range(self.probabilities.shape[2])])

    def figures(self) -> dict[str, Any]:
        return {
            "balanced_error": self.balanced_error,
            "interval": list(self.interval),
            "auc": self.auc,
            "auc_interval": self.auc_interval and list(self.auc_interval),
        }


def figure_table(figures: dict[Any, dict[str, Any]], index_name: str) -> pd.DataFrame:
    """One row for each of several `figures()`."""
    columns = ["balanced_error", "interval_low", "interval_high", "auc", "auc_low", "auc_high"]
    gap = None, None
    rows = [
        [own["balanced_error"], *(own["interval"] or gap), own["auc"], *(own["auc_interval"] or gap)]
        for own in figures.values()
    ]
    return pd.DataFrame(rows, pd.Index(list(figures), name=index_name), columns, dtype=np.float64)
