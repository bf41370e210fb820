"""Nested validation: every method in every outer fold, and on all rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import clone

from ..core.arrays import Floats
from ..core.folds import Folds
from ..errors import InputError
from ..estimators.base import Training
from ..estimators.preprocessor import Preprocessor
from ..model.fold import Fit, Fold, Split
from ..model.model import Model
from .assessment import Assessment, FoldFit
from .tasks import Progress, run_tasks

Sizes = Mapping[str, Sequence[int]]  # for a method that has them, the further sizes to fit

_LONG_TASK_ROWS = 2000


def rung_name(method: str, size: int) -> str:
    return f"{method}-{size}"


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
    sizes: Sizes


def without_rows(data: Training, preprocessor: Preprocessor | None) -> Training:
    """What travels with every task. Only bands need the names."""
    names = data.names if preprocessor and preprocessor.band_width else None
    return replace(data, X=np.empty((len(data.y), 0)), names=names)


def validate(
    data: Training,
    estimators: dict[str, Any],
    preprocessor: Preprocessor,
    repeats: list[Folds],
    n_jobs: int | None,
    progress: Progress | None,
    sizes: Sizes | None = None,
) -> dict[str, Assessment | Failure]:
    """By each method's name, and by the `rung_name` of each of its further sizes."""
    # The fit on all rows comes last, so that its models are not in memory beside the folds'.
    splits = [*(split for folds in repeats for split in folds.splits()), None]

    def assessed(own: list[Any]) -> Assessment | Failure:
        failure = next((fit for fit in own if isinstance(fit, Failure)), None)
        return failure or Assessment.from_folds(own[-1], data, repeats, own[:-1])

    fits = fit_splits(data, estimators, preprocessor, splits, n_jobs, progress, sizes)
    return {name: assessed(own) for name, own in fits.items()}


def fit_splits(
    data: Training,
    estimators: dict[str, Any],
    preprocessor: Preprocessor,
    splits: Sequence[Split | None],
    n_jobs: int | None,
    progress: Progress | None = None,
    sizes: Sizes | None = None,
) -> dict[str, list[Any]]:
    """For each method and split, a `FoldFit` or a `Failure`; without a split, a `Model`."""
    # Methods share a fold's preprocessing, unless that would leave workers idle or tasks long.
    idle = isinstance(n_jobs, int) and n_jobs != 0 and effective_n_jobs(n_jobs) > len(splits)
    apart = idle or len(data.y) > _LONG_TASK_ROWS
    batches = [{name: estimators[name]} for name in reversed(estimators)] if apart else [estimators]
    labels = without_rows(data, preprocessor)
    tasks = [
        _Task(labels if split else replace(labels, names=data.names), batch, preprocessor, split, sizes or {})
        for batch in batches
        for split in splits
    ]
    fits: dict[str, list[Any]] = {name: [] for name in estimators}
    for done in run_tasks(_run, data.X, tasks, n_jobs, progress):
        for name, fit in done.items():
            fits.setdefault(name, []).append(fit)
    return fits


def _run(X: Floats, task: _Task) -> dict[str, FoldFit | Model | Failure]:
    names = {
        name: [name, *(rung_name(name, size) for size in task.sizes.get(name, ()))]
        for name in task.estimators
    }
    try:
        fold = Fold(replace(task.labels, X=X), task.preprocessor, task.split)
    except InputError as error:
        return dict.fromkeys(chain(*names.values()), Failure(str(error)))
    done: dict[str, FoldFit | Model | Failure] = {}
    for name, estimator in task.estimators.items():
        try:
            fits = fold.fits(estimator, task.sizes.get(name, ()))
            done |= {own: _kept(fold, fit, task) for own, fit in zip(names[name], fits, strict=True)}
        except MemoryError:  # what happened to fit in memory must not decide the recommendation
            raise
        except Exception as error:  # one method's failure, a user's own included, must not end the others
            reason = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            done |= dict.fromkeys(names[name], Failure(reason))
    return done


def _kept(fold: Fold, fit: Fit, task: _Task) -> FoldFit | Model:
    if task.split is None:
        return Model(clone(fit.method), preprocessor=task.preprocessor).keep(fold, fit)
    return FoldFit.of(fold, fit)
