"""Nearest neighbours after a between-class projection, both tuned."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats, first_best
from ..core.scaling import project
from ..parameters import real_number, whole_number
from .base import CrossValidates
from .contract import TuningPath
from .projection import BetweenClassAxes, fit_projections, most_axes
from .voting import NeighbourClassifier, held_out_votes


@dataclass(eq=False, repr=False, kw_only=True)
class SubspaceKNNCV(BetweenClassAxes, NeighbourClassifier, CrossValidates):
    """kNN in the fewest between-class directions that McNemar's test cannot tell from the best number.

    The projection is refitted in each fold, and each dimension has its own best k.

    Parameters
    ----------
    max_components, max_neighbors : int
        Both shrink to what the data allow.
    neighborhood_size, scale : as in `BetweenClassProjection`
    alpha, cv, scoring : as in `PLSDACV`
    priors, ties : as in `KNN`

    Attributes
    ----------
    n_components_, n_neighbors_ : int
    eigenvalues_ : array with one entry for each dimension tried
    components_ : array of shape (n_components_, variables)
    path_ : DataFrame with the columns n_components, eigenvalue, n_neighbors, tuning_score and p_value
    """

    max_components: int = 20
    max_neighbors: int = 50
    neighborhood_size: int | None = None
    alpha: float = 0.5
    cv: Any = 10
    scale: str = "none"
    priors: Any = None
    ties: str = "nearest"
    scoring: str = "accuracy"

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Choose the dimension and k, and fit on all rows. Rows of one group stay in one fold."""
        data = self._training(X, y, groups)
        scorer, alpha = data.scorer(self.scoring), real_number("alpha", self.alpha, 0, 1)
        folds = data.folds(self.cv)
        n_axes = min(
            whole_number("max_components", self.max_components), most_axes(data, self.neighborhood_size)
        )
        max_k = min(whole_number("max_neighbors", self.max_neighbors), folds.smallest_training)
        *in_folds, final = fit_projections(
            data, folds.and_all_rows(), self.scale, self.neighborhood_size, n_axes
        )

        def spaces(fold: int) -> list[Floats]:
            mean, weights, _, components = in_folds[fold]
            projected = project(data.X, mean, (components * weights).T)
            return [projected[:, : count + 1] for count in range(n_axes)]

        labels, correct = held_out_votes(data, folds, self.ties, max_k, spaces)
        best_k = np.array([first_best(scorer.scores(by_k)) for by_k in correct])
        choice, scores, p_values = scorer.choose(correct[np.arange(n_axes), :, best_k].T, alpha)
        self.n_components_, self.n_neighbors_ = choice + 1, int(best_k[choice]) + 1
        self.mean_, self.scale_weights_, self.eigenvalues_, components = final
        self.components_ = components[: self.n_components_]
        tried = {
            "n_components": np.arange(1, n_axes + 1),
            "eigenvalue": self.eigenvalues_,
            "n_neighbors": best_k + 1,
            "tuning_score": scores,
            "p_value": p_values,
        }
        self._path = TuningPath(tried, "n_components", choice)
        self._keep_rows(data)
        self._calibrate_votes(labels[choice], None, data)
        return self

    def _embed(self, X: Floats) -> Floats:
        return self.on_axes(X)

    def tuned(self) -> dict[str, Any]:
        return {"components": self.n_components_} | super().tuned()
