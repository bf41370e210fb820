"""The checked data of a comparison, and its outer folds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.folds import Folds
from ..core.threads import lazy
from ..design.design import Design
from ..errors import InputError, counted
from ..estimators.base import Training, default_names
from ..estimators.inputs import as_matrix, column_names, encode_keys, encode_labels, require_unique
from ..estimators.preprocessor import observed_columns
from ..parameters import whole_number

FEWEST_PER_CLASS = 3
MOST_CLASSES = 200
MOST_REPEATS = 100
_ONE_REPEAT_ABOVE = 2000


@dataclass(frozen=True)
class Study:
    """Labelled rows that are enough to validate on."""

    data: Training
    ids: NDArray

    @classmethod
    def of(cls, X: Any, y: Any, groups: Any) -> "Study":
        names = column_names(X)
        require_unique(names)
        matrix = as_matrix(X, allow_missing=True)
        classes, codes = encode_labels(y, len(matrix))
        data = Training(matrix, codes, classes, Design(encode_keys(groups, len(matrix))), names=names)
        _require_enough(data)
        ids = X.index.to_numpy() if isinstance(X, pd.DataFrame) else np.arange(len(matrix))
        return cls(data, ids)

    @property
    def names(self) -> NDArray[np.object_]:
        return default_names(self.data.X.shape[1]) if self.data.names is None else self.data.names

    @lazy
    def n_variables(self) -> int:
        """Those that have a value."""
        return int(observed_columns(self.data.X).sum())

    @lazy
    def n_missing(self) -> int:
        """The gaps in those variables."""
        X = self.data.X
        return int(np.count_nonzero(np.isnan(X))) - len(X) * (X.shape[1] - self.n_variables)


def _require_enough(data: Training) -> None:
    unit, counts = "sample", np.bincount(data.y)
    if counts.min() >= FEWEST_PER_CLASS and data.n_classes <= MOST_CLASSES:
        unit, counts = data.design.unit, data.design.units_by_class(data.y)
    small = np.flatnonzero(counts < FEWEST_PER_CLASS)
    if len(small):
        shown = ", ".join(f"{str(data.classes[k])!r} has {counted(int(counts[k]), unit)}" for k in small[:5])
        if len(small) > 5:
            once = counted(int(np.sum(counts == 1)), "label occurs", "labels occur")
            shown += f", and so do {len(small) - 5:,} more ({once} once: is this the right label column?)"
        raise InputError(
            f"Validation needs at least {FEWEST_PER_CLASS} {unit}s in every class, but class {shown}. "
            f"Add {unit}s, or leave such a class out: drop its rows, or name the others with --classes."
        )
    if data.n_classes > MOST_CLASSES:
        raise InputError(
            f"There are {data.n_classes:,} classes, and the limit is {MOST_CLASSES}. "
            "Check the label column, or pick some with --classes."
        )


def outer_folds(data: Training, cv: Any, repeats: Any, seed: int) -> list[Folds]:
    """One set of folds for each repeat. Splits that are given explicitly are used once."""
    automatic = isinstance(repeats, str) and repeats == "auto"
    if not isinstance(cv, int | np.integer):
        if not automatic and whole_number("repeats", repeats) > 1:
            raise InputError("Given splits cannot be repeated. Give cv as a number, or leave repeats out.")
        folds = data.folds(cv)
        if any(np.ptp(data.y[train]) == 0 for train in folds.train):
            raise InputError("A split of cv trains on one class only. Use a number or StratifiedKFold.")
        return [folds]
    count = (1 if len(data.y) > _ONE_REPEAT_ABOVE else 3) if automatic else whole_number("repeats", repeats)
    if count > MOST_REPEATS:
        raise InputError(f"repeats={count} is above the limit of {MOST_REPEATS}. Ten are plenty.")
    rng = np.random.default_rng(seed)
    return [data.design.deal(data.y, whole_number("cv", cv, 2), rng) for _ in range(count)]


def resolve_seed(random_state: Any) -> int:
    """The seed as a number that can be reported; None draws one."""
    if random_state is None:
        return int(np.random.default_rng().integers(2**31))
    return whole_number("random_state", random_state, 0)
