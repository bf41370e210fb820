"""Nearest neighbours on a few variables that may matter only together."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats, Ints, first_best
from ..core.neighbours.relief import relief_ranking
from ..core.neighbours.search import Queries
from ..core.neighbours.votes import TIES
from ..core.sampling import sample_rows
from ..core.scaling import apply_scaling, fit_scaling
from ..errors import InputError
from ..parameters import one_of, whole_number
from .base import CrossValidates, Selector, Training
from .contract import TuningPath
from .voting import NeighbourClassifier, weighted_columns

_FEWEST_RANKED, _MOST_RANKING_ROWS = 20, 2500
_LEFT_OUT = 400, 2000  # half the rows, within these
_GROWTH = 1.4  # from one k that is tried to the next


@dataclass(eq=False, repr=False, kw_only=True)
class ReliefKNNCV(Selector, NeighbourClassifier, CrossValidates):
    """kNN on the `max_features` variables along which near rows of different classes differ most.

    `at_most(k)` gives a smaller set from the same ranking.

    Parameters
    ----------
    max_features : int
    max_neighbors, priors, ties, scoring : as in `KNNCV`
        About ten values of k are tried, on 400 to 2,000 left-out rows, or on all if there are fewer.
    calibrate : bool
    cv : int, splitter or list of (train, test) pairs
        Rank again in these folds to fit the temperature of `predict_proba`, which is otherwise too sure.

    Attributes
    ----------
    support_ : bool array of shape (variables,)
    n_neighbors_ : int

    Examples
    --------
    >>> from fewdim import ReliefKNNCV
    >>> X = np.random.default_rng(0).normal(size=(300, 30))
    >>> ReliefKNNCV(max_features=2).fit(X, X[:, 4] * X[:, 9] > 0).get_support(indices=True).tolist()
    [4, 9]
    """

    has_sizes = True
    kernel_ = "triangular"
    _ranked = None  # in a loaded model

    max_features: int = 20
    max_neighbors: int = 50
    priors: Any = None
    ties: str = "nearest"
    scoring: str = "accuracy"
    calibrate: bool = True
    cv: Any = 3

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rank the variables and choose k. A row's own group is never among its neighbours."""
        data = self._training(X, y, groups)
        size = whole_number("max_features", self.max_features)
        one_of("ties", self.ties, TIES)
        self.mean_, scale = fit_scaling(data.X, "unit")
        varying = np.flatnonzero(scale) if scale.any() else np.zeros(1, dtype=np.intp)
        rows = sample_rows(data.y, _MOST_RANKING_ROWS)
        scaled = weighted_columns(data.X if len(rows) == len(data.y) else data.X[rows], self.mean_, scale)
        units = rows if data.design.groups is None else data.design.groups[rows]
        places, weights = relief_ranking(scaled, data.y[rows], units, max(size, _FEWEST_RANKED))
        columns = varying[places]
        self._ranked = columns, weights * scale[columns], replace(data, X=data.X[:, columns])
        self._in_folds = list(self._fitted_in_folds(data)) if self.calibrate else []
        self._keep_size(self._ranked, size)
        return self

    def _fitted_in_folds(self, data: Training) -> Iterator[tuple[Self, Ints, Floats]]:
        """Each fold's model, with its test rows' numbers and values."""
        for train, test in data.folds(self.cv).splits():
            own = data.subset(train)
            if len(np.unique(own.y)) == data.n_classes and own.design.n_groups != 1:
                model = type(self)(**self.get_params() | {"calibrate": False, "cv": None})
                yield model.fit(own.X, own.y, own.design.groups), test, data.X[test]

    def _keep_size(self, ranked: tuple[Ints, Floats, Training], size: int) -> None:
        columns, weights, data = ranked
        places = np.argsort(columns[:size])
        columns, weights = columns[places], weights[places]
        self.support_, self.scale_weights_ = (
            np.zeros(self.n_features_in_, dtype=bool),
            np.zeros(self.n_features_in_),
        )
        self.support_[columns], self.scale_weights_[columns] = True, weights
        self.rows_ = apply_scaling(data.X[:, places], self.mean_[columns], weights)
        self.row_classes_, self.class_weights_ = data.y.astype(np.int32), data.class_weights()
        self._choose_k(data)
        if self.calibrate:
            scores = np.zeros((len(data.y), data.n_classes))
            for model, test, rows in self._in_folds:
                scores[test] = model.at_most(size)._scores(rows)
            self._calibrate(scores, data)

    def _choose_k(self, data: Training) -> None:
        index, rows = (
            self._leave_one_out_index(data),
            sample_rows(data.y, int(np.clip(len(data.y) // 2, *_LEFT_OUT))),
        )
        available, tested = len(data.y) - index.largest_group, data.subset(rows)
        most = min(whole_number("max_neighbors", self.max_neighbors), available)
        tried = np.unique(np.geomspace(1, most, int(np.log(most) / np.log(_GROWTH)) + 2).round().astype(int))
        neighbours, distances = index.nearest(
            Queries(index.rows[rows], index.groups[rows]), min(most + 1, available)
        )
        labels = self.row_classes_[neighbours]
        correct = np.column_stack([self._ballot().winner(labels, distances, k) == tested.y for k in tried])
        scores = tested.scorer(self.scoring).scores(correct)
        self._path = TuningPath(
            {"n_neighbors": tried, "tuning_score": scores}, "n_neighbors", first_best(scores)
        )
        self.n_neighbors_ = int(tried[self._path.chosen])
        self._calibrate_votes(labels, distances, tested)

    def at_most(self, size: int) -> Self:
        """A fitted copy with at most so many variables."""
        if self._ranked is None:
            raise InputError("This model has no other sizes, because it is not fitted or came from a file.")
        smaller = copy(self)
        smaller.max_features = min(whole_number("size", size), self.max_features)
        if smaller.max_features < self.support_.sum():
            smaller._keep_size(self._ranked, smaller.max_features)
        return smaller
