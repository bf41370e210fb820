"""Stepwise variable selection for LDA."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Bools, Floats
from ..core.folds import Folds
from ..core.linear.lda import LinearRule, fit_lda
from ..core.linear.stepwise import DIRECTIONS, Search, Step, fold_mean_credit
from ..errors import InputError
from ..parameters import one_of, real_number, whole_number
from .base import CrossValidates, Selector, Training
from .contract import TuningPath
from .linear import LinearClassifier

_CALIBRATION_FOLDS = 3


@dataclass(eq=False, repr=False, kw_only=True)
class StepwiseLDA(Selector, LinearClassifier, CrossValidates):
    """LDA on variables that are added and removed one at a time, by cross-validated accuracy.

    Parameters
    ----------
    direction : "both", "forward" or "backward"
        "backward" starts from all variables, and needs more rows than variables.
    min_improvement : float
        The gain in score that an addition must bring. The first variable always enters.
    max_features : int or None
    cv : int, splitter or list of (train, test) pairs
    priors : None, "equal" or array of shape (classes,)
    scoring : "accuracy" or "balanced_accuracy"
    calibrate : bool
        Repeat the search in three folds to fit the temperature of `predict_proba`. This changes no
        prediction; without it the probabilities are LDA's own, which selection makes too sure.

    Attributes
    ----------
    support_ : bool array of shape (variables,)
    path_ : DataFrame with the columns action ("in" or "out"), column, variable and tuning_score
        The scores were optimised, so they are not estimates of accuracy on new samples.

    Examples
    --------
    >>> from fewdim import StepwiseLDA, datasets
    >>> data = datasets.four_gaussians()
    >>> StepwiseLDA(min_improvement=0.03).fit(data.X, data.y).get_feature_names_out().tolist()
    ['x1', 'x2']
    """

    _steps = None  # in a loaded model

    direction: str = "both"
    min_improvement: float = 0.05
    max_features: int | None = None
    cv: Any = 10
    priors: Any = None
    scoring: str = "accuracy"
    calibrate: bool = True

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Select variables and fit LDA on them. Rows of one group stay in one fold."""
        data = self._training(X, y, groups)
        folds = data.folds(self.cv)
        search = self._search(data, folds)
        self.support_, steps, rule = self._select(search, data, folds)
        self._keep_rule(rule, np.flatnonzero(self.support_))
        self._steps, self.temperature_, self.cv_scores_ = steps, 1.0, None
        if self.calibrate:
            self._calibrate(self._nested_scores(search, data, folds) * rule.separation, data)
        return self

    def _search(self, data: Training, folds: Folds) -> Search:
        p = data.X.shape[1]
        most = min(folds.smallest_training - data.n_classes, 1000)
        if one_of("direction", self.direction, DIRECTIONS) == "backward" and p > most:
            raise InputError(
                f"direction='backward' starts from all {p:,} variables, but takes at most {max(most, 0):,} "
                "with these rows and folds. Use direction='both'."
            )
        limit = p if self.max_features is None else whole_number("max_features", self.max_features)
        return Search(self.direction, real_number("min_improvement", self.min_improvement, 0, 1), limit)

    def _select(self, search: Search, data: Training, folds: Folds) -> tuple[Bools, list[Step], LinearRule]:
        # A small class is absent from some folds, so a balanced score pools the held-out rows.
        pooled = data.scorer(self.scoring).weights / len(data.y)
        credit = fold_mean_credit(folds) if self.scoring == "accuracy" else pooled
        support, steps = search.run(data.X, data.y, data.n_classes, folds, data.priors, credit)
        return support, steps, fit_lda(data.X[:, support], data.y, data.n_classes, data.priors)

    def _nested_scores(self, search: Search, data: Training, folds: Folds) -> Floats:
        """Scores of rows that took no part in the selection, per unit of each model's separation."""
        scores = np.zeros((len(data.y), data.n_classes))
        for train, test in Folds.from_assignment(folds.fold_of % _CALIBRATION_FOLDS).splits():
            inner = folds.restricted_to(train)
            if inner.train.any(axis=1).all():
                support, _, rule = self._select(search, data.subset(train), inner)
                scores[test] = rule.scores(data.X[np.ix_(test, support)]) / rule.separation
        return scores

    def tuning_path(self) -> TuningPath | None:
        """Made when asked for, because a `Model` names the variables after the fit."""
        if self._steps is None:
            return None
        columns = np.array([step.column for step in self._steps], dtype=np.intp)
        taken = {
            "action": ["in" if step.added else "out" for step in self._steps],
            "column": columns,
            "variable": self._input_names()[columns],
            "tuning_score": [step.score for step in self._steps],
        }
        return TuningPath(taken, "action", len(columns) - 1)

    def tuned(self) -> dict[str, Any]:
        return {"variables": int(self.support_.sum())}
