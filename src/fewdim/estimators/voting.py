"""The base of the classifiers in which the nearest training rows vote."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats, Ints
from ..core.folds import Folds
from ..core.neighbours.search import NeighbourIndex, Queries
from ..core.neighbours.votes import TIES, Ballot
from ..core.probability import class_weights
from ..core.scaling import SCALE_POWERS, apply_scaling, fit_scaling
from ..core.threads import in_threads
from ..errors import InputError
from ..parameters import one_of, whole_number
from .base import Classifier, Training
from .contract import TuningPath


class NeighbourClassifier(Classifier):
    """Keeps the training rows in the space where distances are measured: `rows_`, with `row_classes_`."""

    keeps_rows = True
    ties: str
    p: float = 2
    kernel_ = "rectangular"
    n_neighbors_: int
    mean_: Floats
    scale_weights_: Floats

    @property
    def rows_(self) -> Floats:
        return self._index.rows

    @rows_.setter
    def rows_(self, rows: Floats) -> None:
        self._index = NeighbourIndex(rows, self.p)

    def _keep_rows(self, data: Training) -> None:
        one_of("ties", self.ties, TIES)
        self.rows_ = self._embed(data.X)
        self.row_classes_ = data.y.astype(np.int32)
        self.class_weights_ = data.class_weights()

    def _learn_scaling(self, data: Training, scale: Any) -> None:
        self.mean_, self.scale_weights_ = fit_scaling(data.X, one_of("scale", scale, SCALE_POWERS))

    def _embed(self, X: Floats) -> Floats:
        return weighted_columns(X, self.mean_, self.scale_weights_)

    def _ballot(self) -> Ballot:
        return Ballot(self.class_weights_, self.ties, self.kernel_, self.rows_.shape[1])

    def _neighbours(self, queries: Queries) -> tuple[Ints, Floats | None]:
        """The rows that vote, and one more where the kernel needs its distance."""
        extra = self.kernel_ != "rectangular"
        return self._index.nearest(queries, min(self.n_neighbors_ + extra, len(self.rows_)))

    def _scores(self, X: Floats) -> Floats:
        def score(part: slice) -> Floats:
            rows, distances = self._neighbours(Queries(self._embed(X[part])))
            voters = self.row_classes_[rows]
            return self._ballot().scores(voters, distances, self.n_neighbors_, smooth=self.tempers_itself)

        return np.vstack(in_threads(score, self._index.query_blocks(len(X))))

    def _leave_one_out_index(self, data: Training) -> NeighbourIndex:
        """An index that bars each row's group: the row itself, if there are no groups."""
        data.design.require_two_groups()
        groups = data.design.groups
        return NeighbourIndex(self.rows_, self.p, np.arange(len(data.y)) if groups is None else groups)

    def _calibrate_votes(self, labels: NDArray, distances: Floats | None, data: Training) -> None:
        """Fit the temperature to the votes of held-out rows' neighbours."""
        self._calibrate(self._ballot().scores(labels, distances, self.n_neighbors_, smooth=True), data)

    def tuned(self) -> dict[str, Any]:
        return {"k": self.n_neighbors_}


def weighted_columns(X: Floats, mean: Floats, weights: Floats) -> Floats:
    """The scaled columns that have any weight; one column of zeros if none has."""
    if weights.all():
        return apply_scaling(X, mean, weights)
    columns = np.flatnonzero(weights) if weights.any() else np.zeros(1, dtype=np.intp)
    return apply_scaling(X.take(columns, axis=1), mean[columns], weights[columns])


def checked_neighbors(n_neighbors: Any, n_rows: int) -> int:
    k = whole_number("n_neighbors", n_neighbors)
    if k > n_rows:
        raise InputError(f"n_neighbors={k} is more than the {n_rows} training rows. Give at most {n_rows}.")
    return k


def candidates(name: str, given: Any) -> list[Any]:
    """One value or several, as a list."""
    values = (
        list(given) if isinstance(given, Sequence | np.ndarray) and not isinstance(given, str) else [given]
    )
    if not values:
        raise InputError(f"{name} is empty. Give one value or several.")
    return values


def held_out_votes(
    data: Training, folds: Folds, ties: str, max_k: int, spaces: Callable[[int], list[Floats]]
) -> tuple[NDArray, NDArray]:
    """Neighbours' classes, and whether their vote is right, in each fold's own spaces: (spaces, rows, k)."""
    one_of("ties", ties, TIES)
    splits, small = folds.splits(), np.min_scalar_type(data.n_classes)

    def vote(fold: int) -> list[tuple[NDArray, NDArray]]:
        train, test = splits[fold]
        ballot = Ballot(class_weights(data.y[train], data.n_classes, data.priors), ties)
        classes, results = data.y[train].astype(np.int32), []
        for space in spaces(fold):
            labels = classes[NeighbourIndex(space[train]).nearest(Queries(space[test]), max_k)[0]]
            results.append((labels.astype(small), ballot.winners(labels, None, max_k) == data.y[test, None]))
        return results

    by_fold = in_threads(vote, range(len(folds)), worthwhile=len(data.y) > 1000 or data.X.size > 500_000)
    labels = np.empty((len(by_fold[0]), len(data.y), max_k), dtype=small)
    correct = np.empty(labels.shape, dtype=bool)
    for (_, test), results in zip(splits, by_fold, strict=True):
        for space, result in enumerate(results):
            labels[space, test], correct[space, test] = result
    return labels, correct


def k_path(errors: Floats, chosen: int, **settings: list[Any]) -> TuningPath:
    """A tuning path from errors of shape (k, *settings), of which the `chosen` one is counted row by row."""
    grid = np.indices(errors.shape).reshape(errors.ndim, -1)
    columns = {
        name: np.array(values)[places]
        for (name, values), places in zip(settings.items(), grid[1:], strict=True)
    }
    tried = {"n_neighbors": grid[0] + 1, **columns, "tuning_score": 1 - errors.ravel()}
    return TuningPath(tried, "n_neighbors", chosen, tuple(settings))
