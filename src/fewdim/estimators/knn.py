"""Weighted nearest neighbours, with k fixed or chosen by leave-one-out."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.arrays import Floats, first_best
from ..core.neighbours.search import Queries
from ..core.neighbours.votes import KERNELS
from ..core.threads import in_threads
from ..parameters import one_of, real_number, whole_number
from .base import CrossValidates
from .voting import NeighbourClassifier, candidates, checked_neighbors, k_path


@dataclass(eq=False, repr=False, kw_only=True)
class KNN(NeighbourClassifier):
    """The k nearest training rows vote, weighted by a kernel of their distance.

    Parameters
    ----------
    n_neighbors : int
    kernel : str
        "rectangular", "triangular", "epanechnikov", "biweight", "triweight", "cos", "inv", "gaussian",
        "rank" or "optimal".
    p : float
        The power of the Minkowski distance, from 1 to 10.
    scale : "none", "unit" or "pareto"
    priors : None, "equal" or array of shape (classes,)
        A neighbour of class k counts prior_k / share_k.
    ties : "nearest" or "first"
        Equal votes go to the class that completes its total first, walking outward, or to the first class.

    Examples
    --------
    >>> from fewdim import KNN
    >>> KNN(n_neighbors=2).fit([[0], [3]], ["near zero", "near three"]).predict([[0.1]]).tolist()
    ['near zero']
    """

    n_neighbors: int = 5
    kernel: str = "rectangular"
    p: float = 2
    scale: str = "unit"
    priors: Any = None
    ties: str = "nearest"

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Scale and keep the rows."""
        data = self._training(X, y)
        real_number("p", self.p, 1, 10)
        self.n_neighbors_ = checked_neighbors(self.n_neighbors, len(data.y))
        self.kernel_ = one_of("kernel", self.kernel, KERNELS)
        self._learn_scaling(data, self.scale)
        self._keep_rows(data)
        return self


@dataclass(eq=False, repr=False, kw_only=True)
class KNNCV(NeighbourClassifier, CrossValidates):
    """Nearest neighbours with the k, and the kernel, of least leave-one-out error.

    Parameters
    ----------
    max_neighbors : int
        Shrinks to the rows that remain when one row or group is left out.
    kernel : str or list of str
    p, scale, priors, ties : as in `KNN`
    scoring : "accuracy" or "balanced_accuracy"

    Attributes
    ----------
    n_neighbors_ : int
    kernel_ : str
    loo_error_ : array of shape (k, kernels)
        Its minimum was chosen, so it is not an estimate of the error on new samples.

    Examples
    --------
    >>> from fewdim import KNNCV, datasets
    >>> data = datasets.four_gaussians()
    >>> KNNCV(max_neighbors=30, kernel=["rectangular", "optimal"]).fit(data.X, data.y).loo_error_.shape
    (30, 2)
    """

    max_neighbors: int = 50
    kernel: Any = "rectangular"
    p: float = 2
    scale: str = "unit"
    priors: Any = None
    ties: str = "nearest"
    scoring: str = "accuracy"

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Choose k from one neighbour search. With `groups`, a row's whole group is left out."""
        data = self._training(X, y, groups)
        real_number("p", self.p, 1, 10)
        kernels = [one_of("kernel", name, KERNELS) for name in candidates("kernel", self.kernel)]
        scorer = data.scorer(self.scoring)
        self._learn_scaling(data, self.scale)
        self._keep_rows(data)
        index = self._leave_one_out_index(data)
        available = len(data.y) - index.largest_group
        max_k = min(whole_number("max_neighbors", self.max_neighbors), available)
        by_distance = kernels != ["rectangular"]
        width = min(max_k + by_distance, available)
        labels = np.empty((len(data.y), width), dtype=np.min_scalar_type(data.n_classes))
        distances = np.empty(labels.shape) if by_distance else None

        def errors(part: slice) -> Floats:
            rows, found = index.nearest(Queries(index.rows[part], index.groups[part]), width)
            labels[part] = self.row_classes_[rows]
            if distances is not None:
                distances[part] = found
            ballots = [replace(self._ballot(), kernel=name) for name in kernels]
            wrong: list[NDArray] = [
                b.winners(labels[part], found, max_k) != self.row_classes_[part, None] for b in ballots
            ]
            return np.column_stack([scorer.weights[part] @ misses for misses in wrong])

        self.loo_error_ = np.sum(in_threads(errors, index.query_blocks(len(data.y))), axis=0) / len(data.y)
        best = first_best(-self.loo_error_.ravel())
        self._path = k_path(self.loo_error_, best, kernel=kernels)
        k, kernel = divmod(best, len(kernels))
        self.n_neighbors_, self.kernel_ = k + 1, kernels[kernel]
        self._calibrate_votes(labels, distances, data)
        return self

    def tuned(self) -> dict[str, Any]:
        several = len(candidates("kernel", self.kernel)) > 1
        return super().tuned() | ({"kernel": self.kernel_} if several else {})
