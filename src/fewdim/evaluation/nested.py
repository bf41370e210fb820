"""One outer fold: preprocessing, tuning and selection see its training rows and nothing else."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from ..core.arrays import Floats, Ints
from ..errors import InputError
from ..estimators.base import Training
from ..estimators.preprocessor import Preprocessor
from ..model.model import Model, class_scores, fit_copy, used_columns


@dataclass(frozen=True)
class Task:
    """Some methods on one split. Without test rows, they are fitted for keeps."""

    labels: Training  # without X, which travels to a worker only once
    estimators: dict[str, Any]
    preprocessor: Preprocessor
    split: tuple[Ints, Ints] | None


@dataclass(frozen=True)
class FoldFit:
    scores: Floats  # (test rows, classes)
    columns: Ints | None  # those selected; None if the method uses all
    preprocessing: str


@dataclass(frozen=True)
class Failure:
    reason: str


def without_rows(data: Training) -> Training:
    return replace(data, X=np.empty((len(data.y), 0)))


def run_task(X: Floats, task: Task) -> dict[str, FoldFit | Model | Failure]:
    data = replace(task.labels, X=X)
    if task.split is not None:
        data = data.subset(task.split[0])
    preprocessor = clone(task.preprocessor)
    try:
        prepared = preprocessor._fit(data.X, data.y)
    except InputError as error:
        return dict.fromkeys(task.estimators, Failure(str(error)))
    data = replace(data, X=prepared)  # frees the raw copy
    held_out = None if task.split is None else preprocessor._apply(X[task.split[1]])

    def run(estimator: Any) -> FoldFit | Model | Failure:
        try:
            fitted = fit_copy(estimator, data)
            if held_out is None:
                return Model(estimator, preprocessor=task.preprocessor).assemble(preprocessor, fitted, data)
            used = used_columns(fitted, preprocessor)
            columns = None if used.all() else np.flatnonzero(used)
            return FoldFit(class_scores(fitted, held_out, data.classes), columns, preprocessor.describe())
        except Exception as error:  # one method's failure, a user's own included, must not end the others
            return Failure(
                str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            )

    return {name: run(estimator) for name, estimator in task.estimators.items()}
