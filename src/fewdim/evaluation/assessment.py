"""What nested validation found for one method."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..core.folds import Folds
from ..core.threads import lazy
from ..estimators.base import Training
from ..model.fold import Fit, Fold
from ..model.model import Model
from .intervals import Interval
from .performance import Performance


@dataclass(frozen=True)
class FoldFit:
    """What is kept of a method in one outer fold."""

    scores: Floats  # (held-out rows, classes)
    columns: Ints | None  # those selected; None if the method uses all
    preprocessing: str

    @classmethod
    def of(cls, fold: Fold, fit: Fit) -> "FoldFit":
        used = fold.used_variables(fit.method)
        return cls(
            fold.scores(fit), None if used.all() else np.flatnonzero(used), fold.preprocessor.describe()
        )


@dataclass
class Assessment(Performance):
    """A method that ran in every fold. Classes are numbered as in `model.classes_`.

    Attributes
    ----------
    model : Model
        Fitted on all rows, and calibrated on the out-of-fold scores.
    fold_columns : list with the column numbers that each outer fold selected; None where it used all
    p_value : McNemar's test against the method with the lowest balanced error
    """

    model: Model
    scores: Floats  # (repeats, rows, classes), before the model's temperature
    fold_columns: list[Ints | None]
    fold_preprocessing: list[str]
    p_value: float = 1.0
    test: Performance | None = None  # on the separate table, if there is one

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
            data.y,
            data.design,
            scores.argmax(axis=2),
            calibration.held_out_probabilities(repeats),
            model,
            scores,
            [fit.columns for fit in fits],
            [fit.preprocessing for fit in fits],
            ranks=model.method.gives_scores and bool(model.support_.any() or model.covariates_),
        )

    @property
    def n_features(self) -> int:
        return int(self.model.support_.sum())

    @property
    def is_guess(self) -> bool:
        """Whether the model sees nothing of a sample, so that its error is known exactly."""
        return not (self.n_features or self.model.covariates_)

    def interval_around(self, error: float) -> Interval:
        return (error, error) if self.is_guess else super().interval_around(error)

    @property
    def test_error(self) -> float | None:
        return None if self.test is None else self.test.error

    @property
    def test_balanced_error(self) -> float | None:
        return None if self.test is None else self.test.balanced_error

    @lazy
    def fold_uses(self) -> Bools:
        """Which variables each outer fold used, (folds, variables)."""
        used = np.zeros((len(self.fold_columns), self.model.n_features_in_), dtype=bool)
        for marks, columns in zip(used, self.fold_columns, strict=True):
            marks[slice(None) if columns is None else columns] = True
        return used

    @property
    def stability(self) -> Floats:
        """For every variable, the share of the outer folds that used it."""
        return self.fold_uses.mean(axis=0)

    def to_dict(self) -> dict[str, Any]:
        classes = [str(name) for name in self.model.classes_]
        return {
            "error": self.error,
            "balanced_error": self.balanced_error,
            "interval": list(self.interval),
            "n_features": self.n_features,
            "p_value": self.p_value,
            "auc": self.auc,
            "auc_interval": self.auc_interval and list(self.auc_interval),
            "test_error": self.test_error,
            "test_balanced_error": self.test_balanced_error,
            "tuned": self.model.tuned(),
            "recall": dict(zip(classes, self.recall.tolist(), strict=True)),
            "confusion": self.confusion.tolist(),
        }
