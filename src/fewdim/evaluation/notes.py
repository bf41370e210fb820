"""What a comparison says about the data before its figures."""

from typing import Any

import numpy as np

from ..core.folds import Folds
from ..errors import counted, listing
from ..estimators.preprocessor import Preprocessor, observed_columns
from .study import Study

_FEW_TRAINING_ROWS = 20


class Note(str):
    """A sentence for the user. Its type says what it is about, so that no code reads its wording."""


class Dropped(Note):
    pass


class Imputed(Note):
    pass


class Shrunk(Note):
    pass


def data_notes(study: Study, repeats: list[Folds], cv: Any, fitted: Preprocessor) -> list[str]:
    """What is missing, and what had to shrink."""
    empty, notes = ~observed_columns(study.data.X), list[str]()
    if empty.any():
        count = counted(int(empty.sum()), "variable")
        notes.append(Dropped(f"Dropped {count} with no values: {listing(study.names[empty])}."))
    if study.n_missing:
        count = counted(study.n_missing, "missing cell")
        notes.append(Imputed(f"Imputed {count} with {fitted.describe_gaps()}, learned inside each fold."))
    if isinstance(cv, int | np.integer) and len(repeats[0]) < cv:
        notes.append(Shrunk(f"The outer folds shrink from {cv} to {len(repeats[0])} to fit the data."))
    if (rows := min(folds.smallest_training for folds in repeats)) < _FEW_TRAINING_ROWS:
        notes.append(
            Shrunk(f"With {rows} training rows, inner folds, components, k and neighbourhoods shrink to fit.")
        )
    return notes
