"""Nested validation: every method in every outer fold, and on all rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from joblib import effective_n_jobs

from ..core.arrays import Floats
from ..core.folds import Folds
from ..errors import InputError
from ..estimators.base import Training
from ..estimators.preprocessor import Preprocessor
from ..model.fold import Fold, Split
from ..model.model import Model
from .assessment import Assessment, FoldFit
from .tasks import Progress, run_tasks

_LONG_TASK_ROWS = 2000


@dataclass(frozen=True)
class Failure:
    reason: str


@dataclass(frozen=True)
class _Task:
    """Some methods on one split. Without one, they are fitted for keeps."""

    labels: Training  # without X, which travels to a worker only once
    estimators: dict[str, Any]
    preprocessor: Preprocessor
    split: Split | None


def without_rows(data: Training) -> Training:
    return replace(data, X=np.empty((len(data.y), 0)), names=None)


def validate(
    data: Training,
    estimators: dict[str, Any],
    preprocessor: Preprocessor,
    repeats: list[Folds],
    n_jobs: int | None,
    progress: Progress | None,
) -> dict[str, Assessment | Failure]:
    # The fit on all rows comes last, so that its models are not in memory beside the folds'.
    splits = [*(split for folds in repeats for split in folds.splits()), None]

    def assessed(own: list[Any]) -> Assessment | Failure:
        failure = next((fit for fit in own if isinstance(fit, Failure)), None)
        return failure or Assessment.from_folds(own[-1], data, repeats, own[:-1])

    fits = fit_splits(data, estimators, preprocessor, splits, n_jobs, progress)
    return {name: assessed(own) for name, own in fits.items()}


def fit_splits(
    data: Training,
    estimators: dict[str, Any],
    preprocessor: Preprocessor,
    splits: Sequence[Split | None],
    n_jobs: int | None,
    progress: Progress | None = None,
) -> dict[str, list[Any]]:
    """For each method and split, a `FoldFit` or a `Failure`; without a split, a `Model`."""
    # Methods share a fold's preprocessing, unless that would leave workers idle or tasks long.
    idle = isinstance(n_jobs, int) and n_jobs != 0 and effective_n_jobs(n_jobs) > len(splits)
    apart = idle or len(data.y) > _LONG_TASK_ROWS
    batches = [{name: estimators[name]} for name in reversed(estimators)] if apart else [estimators]
    labels = without_rows(data)
    tasks = [
        _Task(labels if split else replace(labels, names=data.names), batch, preprocessor, split)
        for batch in batches
        for split in splits
    ]
    fits: dict[str, list[Any]] = {name: [] for name in estimators}
    for done in run_tasks(_run, data.X, tasks, n_jobs, progress):
        for name, fit in done.items():
            fits[name].append(fit)
    return fits


def _run(X: Floats, task: _Task) -> dict[str, FoldFit | Model | Failure]:
    try:
        fold = Fold(replace(task.labels, X=X), task.preprocessor, task.split)
    except InputError as error:
        return dict.fromkeys(task.estimators, Failure(str(error)))

    def fitted(estimator: Any) -> FoldFit | Model | Failure:
        try:
            if task.split is None:
                return Model(estimator, preprocessor=task.preprocessor).fit_on(fold)
            return FoldFit.of(fold, fold.fit(estimator))
        except MemoryError:  # what happened to fit in memory must not decide the recommendation
            raise
        except Exception as error:  # one method's failure, a user's own included, must not end the others
            return Failure(
                str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            )

    return {name: fitted(estimator) for name, estimator in task.estimators.items()}
