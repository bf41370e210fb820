"""What nested validation found for one method."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from ..core.arrays import Floats, Ints, indicators
from ..core.folds import Folds
from ..core.threads import lazy
from ..estimators.base import Training
from ..model.fold import Fold
from ..model.model import Model


@dataclass(frozen=True)
class FoldFit:
    """What is kept of a method in one outer fold."""

    scores: Floats  # (held-out rows, classes)
    columns: Ints | None  # those selected; None if the method uses all
    preprocessing: str

    @classmethod
    def of(cls, fold: Fold, fitted: Any) -> "FoldFit":
        used = fold.used_variables(fitted)
        return cls(
            fold.scores(fitted), None if used.all() else np.flatnonzero(used), fold.preprocessor.describe()
        )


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
    fold_preprocessing: list[str]
    interval: tuple[float, float] = field(init=False)
    p_value: float = field(init=False)
    test_error: float | None = None
    test_balanced_error: float | None = None

    @classmethod
    def from_folds(
        cls, model: Model, data: Training, repeats: list[Folds], fits: list[FoldFit]
    ) -> "Assessment":
        scores = np.empty((len(repeats), len(data.y), data.n_classes))
        tests = [(r, folds.fold_of == f) for r, folds in enumerate(repeats) for f in range(len(folds))]
        for (repeat, test), fit in zip(tests, fits, strict=True):
            scores[repeat, test] = fit.scores
        calibration = model.calibrate(scores, data.y, np.full(data.n_classes, 1 / data.n_classes))
        return cls(
            model,
            data.y,
            scores.argmax(axis=2),
            calibration.held_out_probabilities(repeats),
            [fit.columns for fit in fits],
            [fit.preprocessing for fit in fits],
        )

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
        if not (self.n_features and self.model.method.gives_scores):
            return None
        members = indicators(self.y, self.probabilities.shape[2])
        return float(np.mean([roc_auc_score(members, repeat) for repeat in self.probabilities]))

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
