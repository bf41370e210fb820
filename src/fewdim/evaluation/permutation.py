"""Permutation tests in which every permutation repeats all tuning and selection."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..core.arrays import TIE, Bools, Floats, Ints
from ..core.folds import Folds, class_counts_by_group, deal_folds
from ..core.mcnemar import SCORINGS, row_weights
from ..core.nested_pls import NestedPLS
from ..core.pls_problem import SharedRows
from ..core.threads import blocks
from ..errors import InputError
from ..estimators.base import Training, fit_with_groups
from ..estimators.inputs import one_of, resolve_priors, whole_number
from ..estimators.model import Model
from ..estimators.plsda import PLSDACV
from ..estimators.preprocessor import Preprocessor
from .methods import Shape, resolve_methods, seeded
from .nested import Failure, FoldFit, Task, run_task, without_rows
from .study import Study, resolve_seed
from .tasks import Progress, run_tasks

MOST_PERMUTATIONS = 1_000_000


@dataclass(frozen=True)
class PermutationResult:
    """The cross-validated `score` with the true labels, and `null_scores` with permuted ones."""

    score: float
    null_scores: Floats
    scoring: str

    @property
    def p_value(self) -> float:
        """(b + 1) / (B + 1), where b of the B permutations score at least as well."""
        return (int(np.count_nonzero(self.null_scores >= self.score - TIE)) + 1) / (len(self.null_scores) + 1)

    def to_dict(self) -> dict[str, Any]:
        return {
            "n_permutations": len(self.null_scores),
            "scoring": self.scoring,
            "score": self.score,
            "p_value": self.p_value,
        }


def permutation_test(
    estimator: Any,
    X: Any,
    y: Any,
    groups: Any = None,
    n_permutations: int = 999,
    *,
    cv: int = 5,
    scoring: str = "balanced_accuracy",
    random_state: int | None = 0,
    n_jobs: int | None = -1,
    progress: Progress | None = None,
) -> PermutationResult:
    """Test whether a classifier's cross-validated score is better than it is with shuffled labels.

    Parameters
    ----------
    estimator : any scikit-learn classifier, or a `Model`
        It is refitted, with all its tuning, in every fold of every permutation.
    groups : one key per row, or a table of keys
        Whole groups are permuted if each has one class; otherwise labels are permuted within groups.
    cv : int
        The number of stratified folds, which are dealt anew for each permutation.

    Examples
    --------
    >>> from fewdim import PLSDACV, datasets, permutation_test
    >>> data = datasets.wide(30, 100, shift=3)
    >>> permutation_test(PLSDACV(), data.X, data.y, n_permutations=99).p_value
    0.01
    """
    study, seed = Study.of(X, y, groups), resolve_seed(random_state)
    [method] = resolve_methods({"estimator": estimator}, seed).values()
    estimator = method.build(Shape(np.bincount(study.data.y), len(study.names)))
    preprocessor = None
    if isinstance(estimator, Model):  # its calibration changes no prediction
        estimator, preprocessor = estimator.estimator, estimator.preprocessor or Preprocessor()
    job = _Job(
        without_rows(study.data),
        {"estimator": estimator},
        preprocessor,
        whole_number("cv", cv, 2),
        one_of("scoring", scoring, SCORINGS),
        seed,
    )
    return job.run(study.data.X, n_permutations, n_jobs, progress)


def permute_methods(
    data: Training,
    estimators: dict[str, Any],
    preprocessor: Preprocessor,
    n_permutations: int,
    n_folds: int,
    seed: int,
    n_jobs: int | None,
    progress: Progress | None,
) -> PermutationResult:
    """The test of the best of several methods, so that it allows for the choice among them."""
    job = _Job(without_rows(data), estimators, preprocessor, n_folds, "balanced_accuracy", seed)
    return job.run(data.X, n_permutations, n_jobs, progress)


def permuted(y: Ints, groups: Ints | None, rng: np.random.Generator) -> Ints:
    if groups is None:
        return rng.permutation(y)
    counts = class_counts_by_group(y, groups)
    if (np.count_nonzero(counts, axis=1) == 1).all():
        return rng.permutation(counts.argmax(axis=1))[groups]
    shuffled = np.empty_like(y)
    shuffled[np.argsort(groups, kind="stable")] = y[np.lexsort((rng.random(len(y)), groups))]
    return shuffled


@dataclass(frozen=True)
class _Job:
    """Labelling 0 is the true one. Each has its own random stream, whichever worker takes it."""

    labels: Training
    estimators: dict[str, Any]
    preprocessor: Preprocessor | None
    n_folds: int
    scoring: str
    seed: int
    numbers: slice | None = None

    def run(
        self, X: Floats, n_permutations: int, n_jobs: int | None, progress: Progress | None
    ) -> PermutationResult:
        if whole_number("n_permutations", n_permutations) > MOST_PERMUTATIONS:
            raise InputError(f"{n_permutations:,} permutations are above the limit of {MOST_PERMUTATIONS:,}.")
        if self._shares_rows(X):
            self._correct_by_refitting(X, self.labels.y, self._folds(0)[1])  # checks the settings
        size = max(1, 100_000 // len(X) ** 2 * 5) if self._shares_rows(X) else 1
        tasks = [replace(self, numbers=numbers) for numbers in blocks(n_permutations + 1, min(size, 50))]
        scores = np.concatenate(run_tasks(_scores, X, tasks, n_jobs, progress))
        return PermutationResult(float(scores[0]), scores[1:], self.scoring)

    def _shares_rows(self, X: Floats) -> bool:
        [estimator, *others] = self.estimators.values()
        plain = type(estimator) is PLSDACV and isinstance(estimator.cv, int) and not others
        return plain and self.preprocessor is None and len(X) <= 1000 and self.n_folds * estimator.cv <= 200

    def _folds(self, number: int) -> tuple[Ints, Folds]:
        rng = np.random.default_rng([self.seed, number])
        y = permuted(self.labels.y, self.labels.groups, rng) if number else self.labels.y
        return y, deal_folds(y, self.n_folds, self.labels.groups, rng)

    def _correct_by_refitting(self, X: Floats, y: Ints, folds: Folds) -> Bools:
        """(methods, rows)"""
        labels = replace(self.labels, y=y)
        correct = np.zeros((len(self.estimators), len(y)), dtype=bool)
        for train, test in folds.splits():
            if self.preprocessor is None:
                part, model = labels.subset(train), seeded(self.estimators["estimator"], self.seed)
                fit_with_groups(model, X[train], part.classes[part.y], part.groups)
                correct[0, test] = model.predict(X[test]) == labels.classes[y[test]]
                continue
            for place, (name, fit) in enumerate(
                run_task(X, Task(labels, self.estimators, self.preprocessor, (train, test))).items()
            ):
                if isinstance(fit, Failure):
                    raise InputError(f"{name} failed in the permutation test: {fit.reason}")
                if isinstance(fit, FoldFit):
                    correct[place, test] = fit.scores.argmax(axis=1) == y[test]
        return correct


def _scores(X: Floats, job: _Job) -> list[float]:
    labels, nested = job.labels, None
    if job._shares_rows(X):
        [model] = job.estimators.values()
        priors = resolve_priors(model.priors, labels.n_classes)
        nested = NestedPLS(
            SharedRows(X, model.scale), model.max_components, model.alpha, model.cv, priors, model.scoring
        )
    scores = []
    for number in range(MOST_PERMUTATIONS + 1)[job.numbers or slice(0)]:
        y, folds = job._folds(number)
        correct = (
            nested.correct(y, labels.n_classes, labels.groups, folds)
            if nested
            else job._correct_by_refitting(X, y, folds)
        )
        scores.append(float(np.max(np.sum(correct * row_weights(y, job.scoring), axis=-1))) / len(y))
    return scores
