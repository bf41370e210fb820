"""The linear support vector machine."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats, Ints
from ..core.linear.svm import fit_svm
from ..core.probability import make_largest
from ..core.scaling import SCALE_POWERS, apply_scaling, fit_scaling
from ..core.threads import row_products
from ..errors import InputError
from ..parameters import one_of, real_number
from .base import Classifier
from .contract import Contrasts, ScoreRule

_FEWEST_TALL_ROWS = 400  # in a pair


@dataclass(eq=False, repr=False, kw_only=True)
class LinearSVM(Classifier):
    """The rule of scikit-learn's `SVC(kernel="linear")` on scaled data, for each pair of classes.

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
        data = self._training(X, y)
        mean, weight = fit_scaling(data.X, one_of("scale", self.scale, SCALE_POWERS))
        scaled = apply_scaling(data.X, mean, weight)
        costs = real_number("C", self.C, above=True) * data.class_weights()
        is_tall = 2 * len(scaled) / data.n_classes > max(_FEWEST_TALL_ROWS, len(mean))
        rules = (_by_interior_point if is_tall else _by_libsvm)(scaled, data.y, costs)
        if rules is None:
            raise InputError(
                f"The SVM did not converge with scale={self.scale!r}. Use scale='unit' or a smaller C."
            )
        self.coef_ = rules[:, :-1] * weight
        self.intercept_ = rules[:, -1] - self.coef_ @ mean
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


def _by_interior_point(scaled: Floats, y: Ints, costs: Floats) -> Floats | None:
    """Each pair's slopes and, last, its intercept."""
    rules = []
    for first, second in combinations(range(len(costs)), 2):
        rows = slice(None) if len(costs) == 2 else (y == first) | (y == second)
        if (rule := fit_svm(scaled[rows], np.where(y[rows] == second, 1.0, -1.0), costs[y[rows]])) is None:
            return None
        rules.append(rule)
    return np.array(rules)


def _by_libsvm(scaled: Floats, y: Ints, costs: Floats) -> Floats | None:
    from sklearn.svm import SVC  # slow to import, and not needed to predict

    (n, p), n_classes = scaled.shape, len(costs)
    kernel = "precomputed" if n <= max(p, min(2000, 20 * p)) else "linear"
    solver = SVC(kernel=kernel, class_weight=dict(enumerate(costs)), max_iter=1_000_000 + 500 * n)
    if solver.fit(row_products(scaled) if kernel == "precomputed" else scaled, y).fit_status_:
        return None
    weights = np.zeros((n_classes, n_classes, p))
    for own in range(n_classes):
        vectors = y[solver.support_] == own
        duals = np.zeros((n_classes - 1, n))
        duals[:, solver.support_[vectors]] = solver.dual_coef_[:, vectors]
        weights[own, np.arange(n_classes) != own] = duals @ scaled
    first, second = np.triu_indices(n_classes, 1)
    rules = np.column_stack([weights[first, second] + weights[second, first], solver.intercept_])
    # scikit-learn's rules favour the first class of a pair, unless there is only one pair.
    return rules if n_classes == 2 else -rules
