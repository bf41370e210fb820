"""What nested validation found for one method."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..core.calibration import Calibration
from ..core.threads import lazy
from ..estimators.base import Training
from ..estimators.foreign import declared
from ..model.cut_off import CutOff
from ..model.fold import Fit, Fold
from ..model.model import Model
from .intervals import Interval
from .performance import Performance
from .stages import Stage


@dataclass(frozen=True)
class FoldFit:
    """What is kept of a method in one outer fold."""

    scores: Floats  # (held-out rows, classes)
    columns: Ints | None  # those selected; None if the method uses all
    preprocessing: str
    tuned: dict[str, Any]

    @classmethod
    def of(cls, fold: Fold, fit: Fit) -> "FoldFit":
        used = fold.used_variables(fit.method)
        columns = None if used.all() else np.flatnonzero(used)
        return cls(fold.scores(fit), columns, fold.preprocessor.describe(), declared(fit.method).tuned())


class Tested:
    """The rows that a stage has tested, which all its methods share."""

    def __init__(self, data: Training, stage: Stage) -> None:
        tests = [test for _, test in stage.splits]
        self.rows = np.unique(np.concatenate(tests[: len(tests) // stage.n_repeats]))
        self.is_everything = len(self.rows) == len(data.y)
        self.y, self.classes = data.y[self.rows], data.classes
        self.design, self.n_variables = data.design.subset(self.rows), data.X.shape[1]
        self.scorer = self.design.scorer(self.y, repeats=stage.n_repeats)
        # Where each split's rows lie among those of all the repeats, one after the other.
        self.places = [
            np.searchsorted(self.rows, test) + len(self.rows) * (number * stage.n_repeats // len(tests))
            for number, test in enumerate(tests)
        ]
        self.shape = stage.n_repeats, len(self.rows)

    def gathered(self, by_split: list[Any]) -> np.ndarray:
        """(repeats, rows, ...)"""
        values = np.concatenate(by_split)
        ordered = np.empty_like(values)
        ordered[np.concatenate(self.places)] = values
        return ordered.reshape(*self.shape, *values.shape[1:])

    @lazy
    def folds_of(self) -> Ints:
        """A single split is halved, so that each row has others to be calibrated by."""
        if len(self.places) == 1:
            return np.arange(len(self.rows))[None] % 2
        return self.gathered([np.full(len(own), number) for number, own in enumerate(self.places)])


class Assessment(Performance):
    """A method's held-out results. Classes are numbered as in `model.classes_`.

    Attributes
    ----------
    model : Model
        Fitted on all rows, and calibrated on the out-of-fold scores.
    stopped : None, or why the method did not run in every fold. Its model is then fitted on first use.
    rows : the numbers of the rows that were tested: all, unless it stopped very early
    fold_columns : list with the column numbers that each outer fold selected; None where it used all
    p_value : McNemar's test against the method with the lowest balanced error
    """

    p_value = 1.0
    test: Performance | None = None  # on the separate table, if there is one
    positive: int | None = None  # these two go into the model
    wanted_specificity: float | None = None

    def __init__(
        self, estimator: Any, tested: Tested, fits: list[FoldFit], final: Model | Callable[[], Model]
    ) -> None:
        self.estimator = estimator
        self.tested, self.rows, self.y, self.design = tested, tested.rows, tested.y, tested.design
        self.scorer, self._final, self._method = tested.scorer, final, declared(estimator)
        self.scores = tested.gathered([fit.scores for fit in fits])  # before the model's temperature
        self.predictions = self.scores.argmax(axis=2).astype(np.int16)
        self.fold_columns = [fit.columns for fit in fits]
        self.fold_preprocessing = [fit.preprocessing for fit in fits]
        if isinstance(final, Model):
            self.n_features, self.tuned = int(final.support_.sum()), final.tuned()
        else:  # those of a typical fold
            counts = [tested.n_variables if own is None else len(own) for own in self.fold_columns]
            middle = np.argsort(counts, kind="stable")[len(fits) // 2]
            self.n_features, self.tuned = counts[middle], fits[middle].tuned
        self.ranks = self._method.gives_scores and not self.is_guess

    @lazy
    def _calibration(self) -> Calibration:
        return Calibration(self.scores, self.y, np.ones(self.scores.shape[2]), self._method.tempers_itself)

    @lazy
    def probabilities(self) -> Floats:  # type: ignore[override]
        return self._calibration.held_out_probabilities(self.tested.folds_of)

    @lazy
    def _temperature(self) -> float:
        return self._calibration.temperature()

    @lazy
    def model(self) -> Model:
        model = self._final if isinstance(self._final, Model) else self._final()
        model.temperature_, model.positive_, model.cut_off_ = self._temperature, self.positive, self.cut_off()
        return model

    def cut_off(self, among: Bools | bool = True) -> CutOff | None:
        """For the wanted specificity, from the held-out scores of the other classes among these rows."""
        if self.positive is None or self.wanted_specificity is None:
            return None
        is_negative = self.y != self.positive
        scores = self.scores[:, is_negative & among if (is_negative & among).any() else is_negative]
        return CutOff.fit(
            scores / self._temperature, self.n_negatives, self.positive, self.wanted_specificity
        )

    @property
    def n_negatives(self) -> int:
        """The samples, or groups, that are not of the positive class."""
        rows = np.flatnonzero(self.y != self.positive)
        return self.design.subset(rows).n_groups or len(rows)

    @property
    def keeps_rows(self) -> bool:
        return bool(declared(self._method.template()).keeps_rows)

    @property
    def is_guess(self) -> bool:
        """Whether the model sees nothing of a sample, so that its error is known exactly."""
        return not self.n_features and self.design.covariates is None

    def __repr__(self) -> str:
        return f"Assessment(balanced_error={self.balanced_error:.3f}, n_features={self.n_features})"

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
        used = np.zeros((len(self.fold_columns), self.tested.n_variables), dtype=bool)
        for marks, columns in zip(used, self.fold_columns, strict=True):
            marks[slice(None) if columns is None else columns] = True
        return used

    @property
    def stability(self) -> Floats:
        """For every variable, the share of the outer folds that used it."""
        return self.fold_uses.mean(axis=0)

    def to_dict(self) -> dict[str, Any]:
        classes = [str(name) for name in self.tested.classes]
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
            "tuned": self.tuned,
            "stopped": self.stopped is not None,
            "recall": dict(zip(classes, self.recall.tolist(), strict=True)),
            "confusion": self.confusion.tolist(),
        }
