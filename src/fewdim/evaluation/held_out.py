"""A separate table of labelled rows, on which final models are scored."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..checks.findings import Finding
from ..core.arrays import Floats, Ints
from ..design.design import Design
from ..errors import InputError, counted, listing
from ..estimators.base import Rows
from ..estimators.inputs import as_matrix, encode_keys, is_frame
from ..estimators.preprocessor import Preprocessor
from ..model.model import Model
from ..model.new_rows import design_of_new_rows, matched_columns
from .given import TableLike, ids_of
from .intervals import rate_interval, with_interval
from .performance import Performance
from .replicates import with_near_copies
from .study import Study

# How far beyond the two intervals' joint margin a test must lie: one agreeing test in a hundred does.
_MARGINS = 1.2


@dataclass(frozen=True)
class HeldOutTable:
    rows: Rows
    labelled: Ints
    y: Ints  # of the labelled rows; classes that training lacks come after its own
    classes: NDArray
    design: Design  # of the labelled rows, for their intervals
    ids: NDArray
    notes: list[str]

    @classmethod
    def of(cls, test: Any, study: Study) -> "HeldOutTable":
        """Checked before any work: `test` is (X, y), (X, y, groups) or a table."""
        X, labels, groups, metadata, ids = _parts(test)
        data = study.data
        matrix, notes = _values(X, study)
        if matrix.shape != (shape := (len(labels), len(study.names))):
            raise InputError(
                f"The test rows have shape {matrix.shape}, but their labels and X call for {shape}."
            )
        design = design_of_new_rows(
            metadata, groups, len(labels), data.design.codings, paired=data.design.paired
        )
        labelled = np.flatnonzero(~pd.isna(labels))
        y, classes = pd.factorize(np.concatenate([data.classes.astype(object), labels[labelled]]))
        y = y[data.n_classes :]
        if (y >= data.n_classes).all():
            raise InputError(f"No test row has one of the classes {listing(data.classes)}. Check its labels.")
        if unlabelled := len(labels) - len(labelled):
            notes.append(f"Left out of the test error: {counted(unlabelled, 'row')} without a label.")
        if new := int(np.sum(y >= data.n_classes)):
            unknown = listing(classes[data.n_classes :])
            notes.append(f"Counted as test errors: {counted(new, 'row')} of a new class, {unknown}.")
        scored = Design(encode_keys(groups, len(labels))).subset(labelled)
        if not study.independent:
            prepared = Preprocessor().learn(matrix[labelled], None, Design())
            scored = with_near_copies(prepared, y, scored, ids[labelled])[0]
        return cls(Rows(matrix, design), labelled, y, classes, scored, ids[labelled], notes)

    def performance(self, model: Model, *, ranks: bool) -> Performance:
        found = model.predict_proba(self.rows)[None, self.labelled]
        return Performance(
            self.y, self.design, found.argmax(axis=2), found, ranks=ranks, cross_validated=False
        )


def _values(X: Any, study: Study) -> tuple[Floats, list[str]]:
    """In the training table's columns, with any note on how."""
    data = study.data
    if data.names is None or not is_frame(X):
        return as_matrix(X, allow_missing=True), []
    on_axis = study.preprocessor.is_spectral
    everything = np.ones(len(data.names), dtype=bool)
    matrix, _, note, _ = matched_columns(X, data.names, everything, on_axis=on_axis, source="the test table")
    return matrix, [note] if note else []


def _parts(test: Any) -> tuple[Any, NDArray, Any, Any, NDArray]:
    """X, the labels, the groups, what holds the covariates, and the ids."""
    if isinstance(test, TableLike):
        parts = [test.X, test.y, test.groups]
    elif isinstance(test, tuple | list):
        parts = list(test)
    else:
        parts = [getattr(test, name, None) for name in ("X", "y")]
    if len(parts) not in (2, 3) or parts[0] is None or parts[1] is None:
        raise InputError("test must be a pair (X, y) of held-out rows and their labels.")
    X, labels, groups = parts[0], np.asarray(parts[1], dtype=object).ravel(), [*parts, None][2]
    if isinstance(test, TableLike):
        return X, labels, groups, test.metadata, test.ids
    ids = ids_of(X)
    return X, labels, groups, X, np.arange(len(labels)) if ids is None else ids


def unfamiliar(table: HeldOutTable, model: Model) -> Finding | None:
    """If most of the test set is outside the training data."""
    scores = model.outlier_scores(table.rows, interpolated=model.preprocessor_.is_spectral)
    reasons = scores.loc[scores["outside"], "reason"]
    if 2 * len(reasons) <= len(scores):
        return None
    sentence = (
        f"{len(reasons):,} of the {len(scores):,} test samples are outside the training data "
        f"({reasons.mode()[0]}), "
        "and 'fewdim predict' would give them no class."
    )
    return Finding("outside", sentence)


def disagreement(test: Performance, validated: Performance, quoted: float) -> Finding | None:
    """Whether the test lies beyond what validation leads one to expect, for the classes that both have."""
    known = np.flatnonzero(test.y < test.probabilities.shape[2])
    design, predictions = test.design.subset(known), test.predictions[:, known]
    shared = Performance(
        test.y[known], design, predictions, test.probabilities[:, known], cross_validated=False
    )
    present = np.unique(shared.y)
    expected = float(np.clip(1 - validated.recall[present].mean() + quoted - validated.balanced_error, 0, 1))
    expected_ends = rate_interval(expected, validated.size * len(present) / len(validated.recall))
    error, is_worse = shared.balanced_error, shared.balanced_error > expected
    margins = error - shared.interval[not is_worse], expected - expected_ends[is_worse]
    if abs(error - expected) <= _MARGINS * np.hypot(*margins):  # after Newcombe (1998)
        return None
    figure = with_interval(test.balanced_error, test.interval)
    if not is_worse:
        sentence = f"The test set is easier than chance allows, at {figure}. Check that its samples are new."
        return Finding("test", sentence)
    sentence = (
        f"The test set disagrees: there the balanced error is {figure}, more than chance allows. It probably "
        "differs from the training samples in site, batch or instrument, and the model does not carry over."
    )
    return Finding("test", sentence, effect="overturns")


def error_rates(wrong: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """The share of rows that are wrong, and its mean over the classes."""
    return float(wrong.mean()), float(np.average(wrong, weights=Design().weights(pd.factorize(labels)[0])))
