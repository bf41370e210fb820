"""Permutation tests in which every permutation repeats all tuning and selection."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from ..core.arrays import TIE, Bools, Floats
from ..core.folds import Folds
from ..core.pls.batch import SharedRows
from ..core.threads import blocks
from ..design.design import SCORINGS
from ..errors import InputError
from ..estimators.base import Classifier, Training
from ..estimators.inputs import as_matrix, resolve_priors
from ..estimators.plsda import PLSDACV
from ..estimators.preprocessor import Preprocessor
from ..model.fold import Fold
from ..model.model import Model
from ..parameters import one_of, whole_number
from .given import Given
from .methods import Shape, resolve_methods
from .nested import without_rows
from .shared_pls import NestedPLS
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
    groups : one key per row, a table of keys, or "none"
        Whole groups are permuted if each has one class; otherwise labels are permuted within groups.
        Replicates are found as in `compare`.
    cv : int
        The number of stratified folds, which are dealt anew for each permutation.

    Examples
    --------
    >>> from fewdim import PLSDACV, datasets, permutation_test
    >>> data = datasets.wide(30, 100, shift=3)
    >>> permutation_test(PLSDACV(), data.X, data.y, n_permutations=99).p_value
    0.01
    """
    study, seed = Study.of(Given.of(X, y, groups), preprocessor=Preprocessor()), resolve_seed(random_state)
    [method] = resolve_methods({"estimator": estimator}, seed).values()
    estimator, preprocessor = method.build(Shape(np.bincount(study.data.y), len(study.names))), None
    if isinstance(estimator, Model):  # its calibration changes no prediction
        estimator, preprocessor = estimator.estimator, estimator.preprocessor or Preprocessor()
    elif isinstance(estimator, Classifier):
        as_matrix(X)  # names a missing cell by its place in X; a fold would number the rows anew
    scoring = one_of("scoring", scoring, SCORINGS)
    test = Permutations(
        study.data, {"estimator": estimator}, preprocessor, whole_number("cv", cv, 2), seed, scoring
    )
    return test.run(n_permutations, n_jobs, progress)


@dataclass(frozen=True)
class Permutations:
    """The test of the best of some estimators, which allows for the choice among them.

    Labelling 0 is the true one. Each has its own random stream, whichever worker takes it.
    """

    data: Training
    estimators: dict[str, Any]
    preprocessor: Preprocessor | None
    n_folds: int
    seed: int
    scoring: str = "balanced_accuracy"

    def run(self, n_permutations: int, n_jobs: int | None, progress: Progress | None) -> PermutationResult:
        require_permutations(n_permutations, 1)
        X, size = self.data.X, 1
        if (plsda := self._plain_plsda()) is not None:
            clone(plsda).fit(X, self.data.y, self.data.design.groups)  # checks the settings and the values
            size = int(np.clip(500_000 // len(X) ** 2, 1, 50))
        light = replace(self, data=without_rows(self.data, self.preprocessor))
        tasks = [(light, range(part.start, part.stop)) for part in blocks(n_permutations + 1, size)]
        scores = np.concatenate(run_tasks(_scores, X, tasks, n_jobs, progress))
        return PermutationResult(float(scores[0]), scores[1:], self.scoring)

    def scores(self, X: Floats, numbers: range) -> list[float]:
        shuffled = [self._shuffled(number) for number in numbers]
        labellings = [(data.y, folds) for data, folds in shuffled]
        if (plsda := self._plain_plsda()) is None:
            correct = [self._refitted(replace(data, X=X), folds) for data, folds in shuffled]
        else:
            priors = resolve_priors(plsda.priors, self.data.n_classes)
            nested = NestedPLS(
                SharedRows(X, plsda.scale), self.data.n_classes, self.data.design, plsda, priors
            )
            # A few at a time: enough to outweigh Python's overhead, and few enough to stay in cache.
            batches = blocks(len(numbers), 600 // len(X) if nested.rows.gram is not None else 1)
            correct = [found for batch in batches for found in nested.correct(labellings[batch])]
        weights = (self.data.design.weights(y, self.scoring) for y, _ in labellings)
        return [float(np.max(np.mean(found * w, axis=-1))) for found, w in zip(correct, weights, strict=True)]

    def _shuffled(self, number: int) -> tuple[Training, Folds]:
        """Covariates go with the labels, so that only the variables lose their link to the classes."""
        data, design, rng = self.data, self.data.design, np.random.default_rng([self.seed, number])
        if number:
            [donors] = design.shuffles(data.y, rng, 1)
            covariates = None if design.covariates is None else design.covariates[donors]
            data = replace(data, y=data.y[donors], design=replace(design, covariates=covariates))
        return data, design.deal(data.y, self.n_folds, rng)

    def _plain_plsda(self) -> PLSDACV | None:
        """The estimator, if all its folds and permutations can share one XXᵀ."""
        [estimator, *others] = self.estimators.values()
        if others or self.preprocessor or type(estimator) is not PLSDACV or not isinstance(estimator.cv, int):
            return None
        is_small = len(self.data.y) <= 1000 and self.n_folds * estimator.cv <= 200
        return estimator if is_small and estimator.max_loss is None else None

    def _refitted(self, data: Training, folds: Folds) -> Bools:
        """Which rows each estimator gets right, (estimators, rows)."""
        correct = np.zeros((len(self.estimators), len(data.y)), dtype=bool)
        for train, test in folds.splits():
            fold = Fold(data, self.preprocessor, (train, test))
            for place, estimator in enumerate(self.estimators.values()):
                correct[place, test] = fold.scores(*fold.fits(estimator)).argmax(axis=1) == data.y[test]
        return correct


def _scores(X: Floats, task: tuple[Permutations, range]) -> list[float]:
    return task[0].scores(X, task[1])


def require_permutations(count: Any, fewest: int) -> None:
    if whole_number("n_permutations", count, fewest) > MOST_PERMUTATIONS:
        raise InputError(f"{count:,} permutations are above the limit of {MOST_PERMUTATIONS:,}. Give fewer.")
