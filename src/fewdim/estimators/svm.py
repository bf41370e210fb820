"""The linear support vector machine."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats
from ..core.probability import make_largest
from ..core.scaling import SCALE_POWERS, apply_scaling, fit_scaling
from ..errors import InputError
from ..parameters import one_of, real_number
from .base import Classifier
from .contract import Contrasts, ScoreRule


@dataclass(eq=False, repr=False, kw_only=True)
class LinearSVM(Classifier):
    """scikit-learn's `SVC(kernel="linear")` on scaled data, kept as one linear rule per class pair.

    The pairs vote, and the first class wins a tie. `predict_proba` only ranks the classes; inside a
    `Model` it is calibrated.

    Parameters
    ----------
    C : float
    scale : "none", "unit" or "pareto"
    priors : None, "equal" or array of shape (classes,)
        A row of class k weighs prior_k / share_k.

    Attributes
    ----------
    coef_ : array of shape (pairs, variables)
        In the original units; positive values favour the second class of the pair.
    intercept_ : array of shape (pairs,)
    """

    C: float = 1.0
    scale: str = "unit"
    priors: Any = None

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Fit to X of shape (rows, variables) and one label per row."""
        from sklearn.svm import SVC  # slow to import, and not needed to predict

        data = self._training(X, y)
        mean, weight = fit_scaling(data.X, one_of("scale", self.scale, SCALE_POWERS))
        scaled = apply_scaling(data.X, mean, weight)
        solver = SVC(
            C=real_number("C", self.C, above=True),
            kernel="precomputed" if len(scaled) <= min(2000, 20 * len(mean)) else "linear",
            class_weight=dict(enumerate(data.class_weights())),
            max_iter=1_000_000 + 500 * len(scaled),
        )
        solver.fit(scaled @ scaled.T if solver.kernel == "precomputed" else scaled, data.y)
        if solver.fit_status_:
            raise InputError(
                f"The SVM did not converge with scale={self.scale!r}. Use scale='unit' or a smaller C."
            )
        # scikit-learn's rules favour the first class of a pair, unless there is only one pair.
        sign = 1 if data.n_classes == 2 else -1
        weights = np.zeros((data.n_classes, data.n_classes, len(mean)))
        for own in range(data.n_classes):
            vectors = data.y[solver.support_] == own
            duals = np.zeros((data.n_classes - 1, len(scaled)))
            duals[:, solver.support_[vectors]] = solver.dual_coef_[:, vectors]
            weights[own, np.arange(data.n_classes) != own] = duals @ scaled
        first, second = np.triu_indices(data.n_classes, 1)
        self.coef_ = sign * (weights[first, second] + weights[second, first]) * weight
        self.intercept_ = sign * solver.intercept_ - self.coef_ @ mean
        return self

    def linear_rule(self) -> Contrasts:
        return Contrasts(self.coef_, [(second, first) for first, second in combinations(self.classes_, 2)])

    def score_rule(self) -> ScoreRule:
        return ScoreRule(self.coef_, self.intercept_, "voting pairs")

    def _scores(self, X: Floats) -> Floats:
        margins = X @ self.coef_.T + self.intercept_
        if len(self.classes_) == 2:
            return np.column_stack([np.zeros(len(X)), margins])
        first, second = np.eye(len(self.classes_))[np.array(np.triu_indices(len(self.classes_), 1))]
        confidence = margins @ (second - first)
        votes = (margins > 0) @ second + (margins <= 0) @ first
        return make_largest(votes + confidence / (2 * (1 + np.abs(confidence))), votes.argmax(axis=1))
