"""What a comparison says about the data before its figures."""

from collections import Counter
from typing import Any

import numpy as np

from ..core.folds import Folds
from ..errors import InputError, counted, listing
from ..estimators.preprocessor import Preprocessor
from .study import Study

_FEW_TRAINING_ROWS = 20


def data_notes(study: Study, repeats: list[Folds], cv: Any) -> tuple[int, list[str]]:
    """The number of variables that have values, and notes on what is missing or had to shrink."""
    gaps = np.isnan(study.data.X).sum(axis=0)
    empty = gaps == len(study.data.y)
    if empty.all():
        raise InputError("X has no values: every cell is missing.")
    notes = []
    if empty.any():
        notes.append(
            f"Dropped {counted(int(empty.sum()), 'variable')} with no values: {listing(study.names[empty])}."
        )
    if n_missing := int(gaps[~empty].sum()):
        notes.append(f"Imputed {counted(n_missing, 'missing cell')} with medians, learned inside each fold.")
    if isinstance(cv, int | np.integer) and len(repeats[0]) < cv:
        notes.append(f"The outer folds shrink from {cv} to {len(repeats[0])} to fit the data.")
    if (rows := min(folds.smallest_training for folds in repeats)) < _FEW_TRAINING_ROWS:
        notes.append(
            f"With {rows} training rows, inner folds, components, k and neighbourhoods shrink to fit."
        )
    return int((~empty).sum()), notes


def preprocessing_note(final: Preprocessor, in_folds: Counter[str]) -> str:
    """What the final model applies, why, and how many outer folds decided otherwise."""
    words = final.describe()
    if "auto" in (final.scale, final.transformation):
        words += f" (the data look like {final.kind_})"
    if others := in_folds.total() - in_folds[final.describe()]:
        words += f"; {others} of the {in_folds.total()} outer folds chose otherwise"
    return words
