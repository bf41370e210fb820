"""Discriminant adaptive nearest neighbours."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats, Ints, ceil_div, first_best, highest
from ..core.class_moments import class_moments
from ..core.neighbours.dann import Adaptation
from ..core.neighbours.search import NeighbourIndex, Queries
from ..core.threads import in_threads
from ..errors import InputError
from ..parameters import real_number, whole_number
from .base import CrossValidates, Training
from .voting import NeighbourClassifier, candidates, checked_neighbors, k_path


class _Adaptive(NeighbourClassifier):
    selects = True
    epsilon: float
    max_features: int | None
    scale: str
    neighborhood_size_: int
    shrinkage_: float

    def _prepare(self, data: Training) -> None:
        real_number("epsilon", self.epsilon, above=True)
        self._learn_scaling(data, self.scale)
        self.support_ = np.ones(self.n_features_in_, dtype=bool)
        most = (
            self.n_features_in_
            if self.max_features is None
            else whole_number("max_features", self.max_features)
        )
        if most < self.n_features_in_:
            statistics = class_moments(data.X, data.y, data.n_classes).f_statistics()
            self.support_ = highest(statistics, most)[0]
            self.scale_weights_ *= self.support_
        self._keep_rows(data)
        variances = np.einsum("ij,ij->j", self.rows_, self.rows_) / len(data.y)
        self.variances_ = np.where(variances > 0, variances, 1.0)

    def _adaptation(self, index: NeighbourIndex) -> Adaptation:
        return Adaptation(
            index, self.row_classes_.astype(np.intp), self.variances_.copy(), float(self.epsilon)
        )

    def _neighbours(self, queries: Queries) -> tuple[Ints, None]:
        around = self._index.nearest(queries, self.neighborhood_size_)[0]
        adaptation = self._adaptation(self._index)
        return adaptation.nearest(queries, around, self.shrinkage_, self.n_neighbors_), None

    def local_metric(self, X: Any) -> Floats:
        """The metric Σ at each row, (rows, variables, variables), in the scaled variables."""
        queries = Queries(self._embed(self._new_rows(X)))
        p = self.n_features_in_
        if len(queries.points) * p * p > 250_000_000:
            raise InputError(
                f"{len(queries.points):,} metrics of {p:,} variables exceed 2 GB. Ask for fewer rows."
            )
        around = self._index.nearest(queries, self.neighborhood_size_)[0]
        factors = self._adaptation(self._index).factors(around, self.shrinkage_)
        used = np.flatnonzero(self.scale_weights_)
        metrics = np.zeros((len(factors), p, p))
        metrics[:, used[:, None], used] = factors.swapaxes(1, 2) @ factors
        return metrics


@dataclass(eq=False, repr=False, kw_only=True)
class DANN(_Adaptive):
    """Nearest neighbours in a metric that, around each query, stretches along the class boundary.

    Parameters
    ----------
    n_neighbors : int
    neighborhood_size : int
        The rows that shape the metric; at most all of them.
    epsilon : float
        Larger values keep the neighbourhood rounder.
    shrinkage : float
        How far the local within-class covariance moves to its diagonal. The textbook form is 0.
    max_features : int or None
        Keep only so many variables, those with the highest F statistics, as `support_` marks.
    scale, priors, ties : as in `KNN`

    Examples
    --------
    >>> from fewdim import DANN, datasets
    >>> data = datasets.four_gaussians()
    >>> DANN().fit(data.X, data.y).local_metric(data.X[:3]).shape
    (3, 5, 5)
    """

    n_neighbors: int = 5
    neighborhood_size: int = 50
    epsilon: float = 1.0
    max_features: int | None = None
    shrinkage: float = 0.5
    scale: str = "unit"
    priors: Any = None
    ties: str = "nearest"

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Scale and keep the rows."""
        data = self._training(X, y)
        self.n_neighbors_ = checked_neighbors(self.n_neighbors, len(data.y))
        self.neighborhood_size_ = min(
            whole_number("neighborhood_size", self.neighborhood_size, 2), len(data.y)
        )
        self.shrinkage_ = real_number("shrinkage", self.shrinkage, 0, 1)
        self._prepare(data)
        return self


@dataclass(eq=False, repr=False, kw_only=True)
class DANNCV(_Adaptive, CrossValidates):
    """DANN with the k, neighbourhood size and shrinkage of least leave-one-out error.

    Parameters
    ----------
    max_neighbors : int
    neighborhood_size : int or list of int
    shrinkage : float or list of float
    max_features : as in `DANN`
        The variables are ranked once, on all rows, which flatters `loo_error_` and makes `predict_proba`
        too sure. A `Model` calibrates it on rows that did not rank them.
    epsilon, scale, priors, ties : as in `DANN`
    scoring : "accuracy" or "balanced_accuracy"
    max_left_out : int or None
        Leave out only about so many rows, spread evenly over the classes. All rows remain as neighbours.

    Attributes
    ----------
    n_neighbors_, neighborhood_size_, shrinkage_ : the chosen values
    loo_error_ : array of shape (k, sizes, shrinkages)
        Its minimum was chosen, so it is not an estimate of the error on new samples.
    """

    max_neighbors: int = 20
    neighborhood_size: Any = (50, 100)
    shrinkage: Any = (0.5, 0.9)
    epsilon: float = 1.0
    max_features: int | None = None
    scale: str = "unit"
    priors: Any = None
    ties: str = "nearest"
    scoring: str = "accuracy"
    max_left_out: int | None = None

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Tune with each row, or its whole group, kept out of both searches."""
        data = self._training(X, y, groups)
        sizes, shrinkages = (
            candidates("neighborhood_size", self.neighborhood_size),
            candidates("shrinkage", self.shrinkage),
        )
        sizes = [whole_number("neighborhood_size", size, 2) for size in sizes]
        shrinkages = [real_number("shrinkage", value, 0, 1) for value in shrinkages]
        most = len(data.y) if self.max_left_out is None else whole_number("max_left_out", self.max_left_out)
        left_out = np.sort(np.argsort(data.y, kind="stable")[:: ceil_div(len(data.y), most)])
        tested = replace(data, y=data.y[left_out], design=data.design.subset(left_out))
        scorer = tested.scorer(self.scoring)
        self._prepare(data)
        index = self._leave_one_out_index(data)
        available = len(data.y) - index.largest_group
        max_k = min(whole_number("max_neighbors", self.max_neighbors), available)
        settings = [(min(size, available), shrinkage) for size, shrinkage in product(sizes, shrinkages)]
        labels = {
            setting: np.empty((len(left_out), max_k), np.min_scalar_type(data.n_classes))
            for setting in settings
        }
        adaptation = self._adaptation(index)

        def errors(part: slice) -> Floats:
            queries, totals = Queries(index.rows[left_out[part]], index.groups[left_out[part]]), {}
            around = index.nearest(queries, max(settings)[0])[0]
            for (size, shrinkage), found in labels.items():
                found[part] = data.y[adaptation.nearest(queries, around[:, :size], shrinkage, max_k)]
                wrong = self._ballot().winners(found[part], None, max_k) != tested.y[part, None]
                totals[size, shrinkage] = scorer.weights[part] @ wrong
            return np.column_stack([totals[setting] for setting in settings])

        error = np.sum(in_threads(errors, index.query_blocks(len(left_out))), axis=0) / len(left_out)
        self.loo_error_ = error.reshape(max_k, len(sizes), len(shrinkages))
        best = first_best(-error.ravel())
        self._path = k_path(self.loo_error_, best, neighborhood_size=sizes, shrinkage=shrinkages)
        k, chosen = divmod(best, len(settings))
        self.n_neighbors_, (self.neighborhood_size_, self.shrinkage_) = k + 1, settings[chosen]
        self._calibrate_votes(labels[settings[chosen]], None, tested)
        return self

    def tuned(self) -> dict[str, Any]:
        return super().tuned() | {"neighbourhood": self.neighborhood_size_, "shrinkage": self.shrinkage_}
