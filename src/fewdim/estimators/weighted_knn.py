"""Nearest neighbours on F-weighted variables, with k tuned."""

from dataclasses import dataclass
from typing import Any, Self

from numpy.typing import ArrayLike

from ..core.arrays import Floats, first_best
from ..core.class_moments import class_moments
from ..parameters import whole_number
from .base import CrossValidates
from .contract import Importance
from .f_weighting import weigh
from .voting import NeighbourClassifier, held_out_votes, k_path, weighted_columns


@dataclass(eq=False, repr=False, kw_only=True)
class WeightedKNNCV(NeighbourClassifier, CrossValidates):
    """`FWeighting`, then kNN. The weights are refitted in each of the folds that choose k.

    Parameters
    ----------
    max_neighbors : int
    max_features : int or None
        Only so many variables get weight.
    cv, scoring : as in `PLSDACV`
    priors, ties : as in `KNN`

    Attributes
    ----------
    n_neighbors_ : int
    f_statistics_, weights_ : arrays of shape (variables,)
    support_ : bool array of shape (variables,), True where the weight is positive
    path_ : DataFrame with the columns n_neighbors and tuning_score
    """

    selects = True

    max_neighbors: int = 50
    max_features: int | None = None
    cv: Any = 10
    priors: Any = None
    ties: str = "nearest"
    scoring: str = "accuracy"

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Choose k and fit on all rows. Rows of one group stay in one fold."""
        data = self._training(X, y, groups)
        scorer = data.scorer(self.scoring)
        folds = data.folds(self.cv)
        max_k = min(whole_number("max_neighbors", self.max_neighbors), folds.smallest_training)
        moments = class_moments(data.X, data.y, data.n_classes, folds.and_all_rows())
        statistics, weights, multipliers = weigh(
            moments, None if self.max_features is None else whole_number("max_features", self.max_features)
        )

        def spaces(fold: int) -> list[Floats]:
            return [weighted_columns(data.X, moments.centre[fold], multipliers[fold])]

        labels, correct = held_out_votes(data, folds, self.ties, max_k, spaces)
        scores = scorer.scores(correct[0])
        self.n_neighbors_ = first_best(scores) + 1
        self._path = k_path(1 - scores, self.n_neighbors_ - 1)
        self.mean_, self.scale_weights_ = moments.centre[-1].copy(), multipliers[-1].copy()
        self.f_statistics_, self.weights_ = statistics[-1].copy(), weights[-1].copy()
        self._importance = Importance("F statistic", self.f_statistics_)
        self.support_ = self.weights_ > 0
        self._keep_rows(data)
        self._calibrate_votes(labels[0], None, data)
        return self
