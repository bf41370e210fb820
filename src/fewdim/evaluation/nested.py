"""Nested validation: methods in the outer folds and on all rows, stage by stage."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate, chain
from typing import Any

import numpy as np
from sklearn.base import clone

from ..core.arrays import Floats
from ..core.folds import Folds
from ..core.threads import in_threads
from ..errors import InputError
from ..estimators.base import Training
from ..estimators.preprocessor import Preprocessor
from ..model.fold import Fit, Fold, Split
from ..model.model import Model
from .assessment import Assessment, FoldFit, Tested
from .stages import Stage, stages_of
from .tasks import Progress, remote_workers, run_tasks, under_config

Sizes = Mapping[str, Sequence[int]]  # for a method that has them, the further sizes to fit
# From the results so far, the methods that stop, each with the reason.
Referee = Callable[[dict[str, Assessment], Stage], dict[str, str]]

_HUGE_BYTES = 200_000_000  # above this, a fold's methods take turns too


def rung_name(method: str, size: int) -> str:
    return f"{method}-{size}"


@dataclass(frozen=True)
class Failure:
    reason: str


def without_rows(data: Training, preprocessor: Preprocessor | None) -> Training:
    """What travels with every task. Only bands need the names."""
    names = data.names if preprocessor and preprocessor.band_width else None
    return replace(data, X=np.empty((len(data.y), 0)), names=names)


@dataclass(frozen=True)
class Validation:
    """Results go by each method's name, and by the `rung_name` of each of its further sizes."""

    data: Training
    estimators: dict[str, Any]
    preprocessor: Preprocessor
    n_jobs: int | None
    sizes: Sizes = field(default_factory=dict)

    def names_of(self, method: str) -> list[str]:
        return [method, *(rung_name(method, size) for size in self.sizes.get(method, ()))]

    def only(self, methods: Sequence[str]) -> "Validation":
        return replace(self, estimators={name: self.estimators[name] for name in methods})

    def run(
        self, repeats: list[Folds], progress: Progress | None = None, referee: Referee | None = None
    ) -> dict[str, Assessment | Failure]:
        """With a referee, methods may stop before the end."""
        stages = stages_of(self.data, repeats) if referee else [Stage.whole(repeats)]
        portions: list[list[Split | None]] = [[*stage.splits[stage.n_earlier :]] for stage in stages]
        portions[-1].insert(0, None)  # the fit on all rows takes longest
        starts = [0, *accumulate(map(len, portions))]
        results: dict[str, Assessment | Failure] = {}
        running, earlier = self, dict[str, list[Any]]()
        for stage, splits, start in zip(stages, portions, starts, strict=False):
            report = progress and partial(_report, progress, start, len(splits), starts[-1])
            fits = running.fit(splits, report)
            finals = {name: own.pop(0) for name, own in fits.items()} if splits[0] is None else {}
            fits = earlier = {
                name: earlier.get(name, [])[: stage.n_earlier] + own for name, own in fits.items()
            }
            results |= running._assessed(stage, fits, finals)
            if referee and not finals:
                running = running._go_on(results, fits, stage, referee)
        return results

    def _assessed(
        self, stage: Stage, fits: dict[str, list[Any]], finals: dict[str, Any]
    ) -> dict[str, Assessment | Failure]:
        tested, results = Tested(self.data, stage), dict[str, Assessment | Failure]()
        for method, estimator in self.estimators.items():
            for name in self.names_of(method):
                final = finals.get(name) or partial(self.only([method]).model, name)
                failure = next((fit for fit in [*fits[name], final] if isinstance(fit, Failure)), None)
                results[name] = failure or Assessment(estimator, tested, fits[name], final)
        return results

    def _go_on(
        self, results: dict[str, Any], fits: dict[str, list[Any]], stage: Stage, referee: Referee
    ) -> "Validation":
        """Without the methods that stop. One that fails on a sample may still work on a fold."""
        so_far = {name: results[name] for name in fits if isinstance(results[name], Assessment)}
        stopping = referee(so_far, stage)
        for method, reason in stopping.items():
            for name in self.names_of(method):
                so_far[name].stopped = reason
        return self.only(
            [name for name in self.estimators if name not in stopping and (name in so_far or stage.is_sample)]
        )

    def model(self, name: str) -> Model:
        [found] = replace(self, n_jobs=1).fit([None])[name]
        if isinstance(found, Failure):
            raise InputError(f"{name} cannot be fitted on all the rows: {found.reason}")
        return found

    def fit(self, splits: Sequence[Split | None], progress: Progress | None = None) -> dict[str, list[Any]]:
        """For each split, a `FoldFit` or a `Failure`; without a split, a `Model`."""
        # Methods share a fold's preprocessing, unless that would leave the workers of a cluster idle.
        apart = remote_workers(self.n_jobs) > len(splits)
        batches = [[name] for name in reversed(self.estimators)] if apart else [list(self.estimators)]
        labels = without_rows(self.data, self.preprocessor)
        tasks = [
            (
                replace(self.only(batch), data=labels if split else replace(labels, names=self.data.names)),
                split,
            )
            for batch in batches
            for split in splits
        ]
        fits: dict[str, list[Any]] = {
            name: [] for method in self.estimators for name in self.names_of(method)
        }
        for done in run_tasks(_run, self.data.X, tasks, self.n_jobs, progress):
            for name, fit in done.items():
                fits[name].append(fit)
        return fits


def _report(progress: Progress, before: int, n_splits: int, total: int, done: int, n_tasks: int) -> None:
    """Splits done, of all the stages'."""
    if (count := done * n_splits // n_tasks) > (done - 1) * n_splits // n_tasks:
        progress(before + count, total)


def _run(X: Floats, task: tuple[Validation, Split | None]) -> dict[str, FoldFit | Model | Failure]:
    """X travels to a worker only once, so the task's data lack it."""
    validation, split = task
    methods, preprocessor = list(validation.estimators), validation.preprocessor
    try:
        fold = Fold(replace(validation.data, X=X), preprocessor, split)
    except InputError as error:
        return dict.fromkeys(chain(*map(validation.names_of, methods)), Failure(str(error)))

    def kept(fit: Fit) -> FoldFit | Model:
        return (
            Model(clone(fit.method), preprocessor=preprocessor).keep(fold, fit)
            if split is None
            else FoldFit.of(fold, fit)
        )

    def fitted(method: str) -> dict[str, FoldFit | Model | Failure]:
        names = validation.names_of(method)
        try:
            fits = fold.fits(validation.estimators[method], validation.sizes.get(method, ()))
            return {name: kept(fit) for name, fit in zip(names, fits, strict=True)}
        except MemoryError:  # what happened to fit in memory must not decide the recommendation
            raise
        except Exception as error:  # one method's failure, a user's own included, must not end the others
            reason = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            return dict.fromkeys(names, Failure(reason))

    by_method = in_threads(under_config(fitted), methods, worthwhile=X.nbytes < _HUGE_BYTES)
    return {name: fit for own in by_method for name, fit in own.items()}
