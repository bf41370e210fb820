"""A cut-off for a requested specificity, and what it achieves on rows that did not set it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..core.folds import Folds
from ..model.cut_off import CutOff
from .assessment import Assessment
from .held_out import HeldOutTable
from .intervals import size_at_cut_off
from .performance import Performance


@dataclass
class _AtCutOff(Performance):
    cut_off: CutOff

    def rate_size(self, k: int, *, sensitivity: bool) -> float:
        size = super().rate_size(k, sensitivity=sensitivity)
        if not (sensitivity and k == self.cut_off.positive):
            return size
        n_negatives = super().rate_size(k, sensitivity=False)
        return size_at_cut_off(float(self.recall[k]), size, self.cut_off.specificity, n_negatives)


@dataclass(frozen=True)
class OperatingPoint:
    """`nested` judges each fold by a cut-off that the other folds set."""

    cut_off: CutOff
    nested: Performance
    test: Performance | None
    n_negatives: int

    @classmethod
    def of(
        cls, found: Assessment, cut_off: CutOff, repeats: list[Folds], table: HeldOutTable | None
    ) -> "OperatingPoint":
        predictions = np.empty_like(found.predictions)
        for folds, scores, out in zip(repeats, found.scores, predictions, strict=True):
            for fold in range(len(folds)):
                is_tested = folds.fold_of == fold
                own = found.cut_off(~is_tested) or cut_off
                out[is_tested] = own.winners(scores[is_tested] / found.model.temperature_)
        test = None
        if table is not None and found.test is not None:
            predicted = np.searchsorted(found.model.classes_, found.model.predict(table.rows))
            test = replace(found.test, predictions=predicted[None, table.labelled])
        return cls(
            cut_off,
            _AtCutOff(found.y, found.design, predictions, found.probabilities, cut_off),
            test,
            found.n_negatives,
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "requested_specificity": self.cut_off.specificity,
            "cut_off": self.cut_off.probability,
            **self._figures(self.nested),
            "test": self.test and self._figures(self.test),
        }

    def _figures(self, found: Performance) -> dict[str, Any]:
        return found.rates(self.cut_off.positive) | {"balanced_error": found.balanced_error}
