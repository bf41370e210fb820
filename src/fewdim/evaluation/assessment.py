"""What nested validation found for one method."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats, Ints
from ..core.folds import Folds
from ..core.probability import probabilities
from ..core.threads import lazy
from ..model.model import Model
from .nested import FoldFit


@dataclass
class Assessment:
    """A method that ran in every fold. Classes are numbered as in `model.classes_`.

    Attributes
    ----------
    model : Model
        Fitted on all rows, and calibrated on the out-of-fold scores.
    predictions : array of shape (repeats, rows)
    probabilities : array of shape (repeats, rows, classes)
    fold_columns : list with the column numbers that each outer fold selected; None where it used all
    interval : the 95% interval of `balanced_error`
    p_value : McNemar's test against the method with the lowest balanced error
    """

    model: Model
    y: Ints
    predictions: Ints
    probabilities: Floats
    fold_columns: list[Ints | None]
    interval: tuple[float, float] = field(init=False)
    p_value: float = field(init=False)
    test_error: float | None = None
    test_balanced_error: float | None = None

    @classmethod
    def from_folds(cls, model: Model, y: Ints, repeats: list[Folds], fits: list[FoldFit]) -> "Assessment":
        n_classes = len(model.classes_)
        equal = np.full(n_classes, 1 / n_classes)
        scores, calibrated = np.empty((2, len(repeats), len(y), n_classes))
        tests = [(r, folds.fold_of == f) for r, folds in enumerate(repeats) for f in range(len(folds))]
        for (repeat, test), fit in zip(tests, fits, strict=True):
            scores[repeat, test] = fit.scores
        for repeat, test in tests:  # a row's own label never shapes its probability
            temperature = model.calibration(scores[repeat, ~test], y[~test], equal)
            calibrated[repeat, test] = probabilities(scores[repeat, test], temperature)
        model.temperature_ = model.calibration(
            scores.reshape(-1, n_classes), np.tile(y, len(repeats)), equal, len(repeats)
        )
        return cls(model, y, scores.argmax(axis=2), calibrated, [fit.columns for fit in fits])

    @lazy
    def losses(self) -> Floats:
        """The share of the repeats in which each row was misclassified."""
        return (self.predictions != self.y).mean(axis=0)

    @lazy
    def confusion(self) -> Floats:
        """Rows by true class (down) and predicted class (across), averaged over the repeats."""
        n_classes = self.probabilities.shape[2]
        cells = np.bincount((self.y * n_classes + self.predictions).ravel(), minlength=n_classes**2)
        return cells.reshape(n_classes, n_classes) / len(self.predictions)

    @property
    def recall(self) -> Floats:
        return np.diag(self.confusion) / np.bincount(self.y)

    @property
    def specificity(self) -> Floats:
        """For each class, the share of the other classes' rows that are not taken for it."""
        false_alarms = self.confusion.sum(axis=0) - np.diag(self.confusion)
        return 1 - false_alarms / (len(self.y) - np.bincount(self.y))

    @property
    def error(self) -> float:
        return float(self.losses.mean())

    @property
    def balanced_error(self) -> float:
        return float(np.mean(np.bincount(self.y, self.losses) / np.bincount(self.y)))

    @property
    def n_features(self) -> int:
        return int(self.model.support_.sum())

    @lazy
    def auc(self) -> float | None:
        """The mean area under the ROC curve of each class against the rest; None without scores."""
        estimator = self.model.estimator_
        if not (
            self.n_features
            and (hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function"))
        ):
            return None
        classes = range(self.probabilities.shape[2])
        return float(
            np.mean([_area(repeat[:, k], self.y == k) for repeat in self.probabilities for k in classes])
        )

    @lazy
    def stability(self) -> Floats:
        """For every variable, the share of the outer folds that used it."""
        counts = np.zeros(self.model.n_features_in_)
        for columns in self.fold_columns:
            counts[slice(None) if columns is None else columns] += 1
        return counts / len(self.fold_columns)

    def to_dict(self) -> dict[str, Any]:
        classes = [str(name) for name in self.model.classes_]
        return {
            "error": self.error,
            "balanced_error": self.balanced_error,
            "interval": list(self.interval),
            "n_features": self.n_features,
            "p_value": self.p_value,
            "auc": self.auc,
            "test_error": self.test_error,
            "test_balanced_error": self.test_balanced_error,
            "tuned": self.model.tuned(),
            "recall": dict(zip(classes, self.recall.tolist(), strict=True)),
            "confusion": self.confusion.tolist(),
        }


def _area(scores: Floats, positive: NDArray) -> float:
    """The chance that a positive row scores above a negative one, with ties as halves."""
    negatives = np.sort(scores[~positive])
    below = np.searchsorted(negatives, scores[positive], "left") + np.searchsorted(
        negatives, scores[positive], "right"
    )
    return float(below.mean() / (2 * len(negatives)))
