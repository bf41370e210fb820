"""A separate table of labelled rows, on which final models are scored."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Ints
from ..design.design import Design
from ..errors import InputError, counted, listing
from ..estimators.base import Rows
from ..estimators.inputs import as_matrix, columns_by_name, is_frame
from ..model.model import Model
from .study import Study


@dataclass(frozen=True)
class HeldOutTable:
    rows: Rows
    y: Ints  # −1 for a class that training lacks
    notes: list[str]

    @classmethod
    def of(cls, test: Any, study: Study) -> "HeldOutTable":
        """Checked before any work: `test` is (X, y), or has those attributes."""
        pair = (
            test if isinstance(test, tuple | list) else (getattr(test, "X", None), getattr(test, "y", None))
        )
        if len(pair) != 2 or pair[0] is None or pair[1] is None:
            raise InputError("test must be a pair (X, y) of held-out rows and their labels.")
        by_name = study.data.names is not None and is_frame(pair[0])
        X = columns_by_name(pair[0], study.names) if by_name else as_matrix(pair[0], allow_missing=True)
        labels = np.asarray(pair[1], dtype=object).ravel()
        if X.shape != (shape := (len(labels), len(study.names))):
            raise InputError(f"The test rows have shape {X.shape}, but their labels and X call for {shape}.")
        labelled = ~pd.isna(labels)
        y = pd.Index(study.data.classes, dtype=object).get_indexer(pd.Index(labels[labelled], dtype=object))
        if (y < 0).all():
            raise InputError(
                f"No test row has one of the classes {listing(study.data.classes)}. Check its labels."
            )
        notes = []
        if not labelled.all():
            notes.append(
                f"Left out of the test error: {counted(int((~labelled).sum()), 'row')} without a label."
            )
        if (y < 0).any():
            unknown = listing(pd.unique(labels[labelled][y < 0]))
            notes.append(
                f"Counted as test errors: {counted(int((y < 0).sum()), 'row')} of a new class, {unknown}."
            )
        return cls(Rows(X[labelled], Design()), y, notes)

    def errors(self, model: Model) -> tuple[float, float]:
        """The error and the balanced error."""
        return error_rates(model._scores(self.rows).argmax(axis=1) != self.y, self.y)


def error_rates(wrong: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """The share of rows that are wrong, and its mean over the classes."""
    codes = pd.factorize(labels)[0]
    return float(wrong.mean()), float(np.mean(np.bincount(codes, wrong) / np.bincount(codes)))
