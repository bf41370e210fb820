"""One two-class model for each pair of classes."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit
from sklearn.base import MetaEstimatorMixin, clone
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ..core.arrays import Bools, Floats, Ints
from ..core.coupling import couple, mean_posteriors
from ..core.folds import Folds
from ..core.probability import make_largest
from ..errors import InputError
from .base import CrossValidates, Training
from .contract import Contrasts, Importance, ScoreRule
from .foreign import declared, fit_with_groups


@dataclass(eq=False, repr=False)
class Pairwise(MetaEstimatorMixin, CrossValidates):
    """Fits a copy of `estimator` to each pair of classes; the class with the best mean posterior wins.

    Each pair has its own scaling, folds and tuning. An array of `priors` on the estimator covers all
    classes, and explicit splits cover all rows.

    Parameters
    ----------
    estimator : a classifier with probabilities

    Attributes
    ----------
    estimators_ : list, in the order (0, 1), (0, 2), …, (1, 2), …
    support_ : bool array of shape (variables,)
        The union of the pairs' variables, if the estimator selects.

    Examples
    --------
    >>> from fewdim import PLSDACV, Pairwise, datasets
    >>> data = datasets.four_gaussians()
    >>> len(Pairwise(PLSDACV()).fit(data.X, data.y).estimators_)
    6
    """

    estimator: Any

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit every pair on its own rows. Rows of one group stay in one fold."""
        data = self._training(X, y, groups)
        if not hasattr(self.estimator, "predict_proba"):
            raise InputError(
                f"Pairwise needs a classifier with predict_proba, such as PLSDACV(); got {self.estimator!r}."
            )
        cv = self.estimator.get_params(deep=False).get("cv")
        folds = None if isinstance(cv, int | np.integer | None) else data.folds(cv)
        self.estimators_ = [self._fit_pair(data, pair, folds) for pair in self._pairs()]
        self.temperature_, self.cv_scores_ = 1.0, None
        if all(member.cv_scores_ is not None for member in self.members()):
            self._calibrate(self._coupled(self._held_out_odds(data)), data)
        return self

    def _pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.classes_)), 2))

    def _fit_pair(self, data: Training, pair: tuple[int, int], folds: Folds | None) -> Any:
        rows = _rows_of(data.y, pair)
        changes: dict[str, Any] = {} if data.priors is None else {"priors": data.priors[list(pair)]}
        if folds is not None:
            changes["cv"] = folds.restricted_to(rows).splits()
        # Not a plain clone: a generator of splits cannot be copied.
        model = clone(type(self.estimator)(**self.estimator.get_params(deep=False) | changes))
        own = data if len(rows) == len(data.y) else data.subset(rows)
        fit_with_groups(model, own.X, data.classes[own.y], own.design.groups)
        return model

    def _log_odds(self, X: Floats) -> Floats:
        return np.hstack([np.diff(member._scores(X)) for member in self.members()])

    def _held_out_odds(self, data: Training) -> Floats:
        """A pair's model never saw the other classes' rows; for its own it has cross-validated scores."""
        odds = self._log_odds(data.X)
        for index, (pair, model) in enumerate(zip(self._pairs(), self.estimators_, strict=True)):
            odds[_rows_of(data.y, pair), index] = np.diff(model.cv_scores_)[:, 0]
        return odds

    def _coupled(self, odds: Floats) -> Floats:
        if len(self.classes_) == 2:
            return np.column_stack([np.zeros(len(odds)), odds])
        means = mean_posteriors(expit(odds), len(self.classes_))
        return make_largest(couple(means), means.argmax(axis=1))

    def _scores(self, X: Floats) -> Floats:
        return self._coupled(self._log_odds(X))

    def decision_function(self, X: Any) -> Floats:
        """Each class's mean posterior over its pairs, (rows, classes); for two classes, the log-odds."""
        odds = self._log_odds(self._new_rows(X))
        return odds[:, 0] if len(self.classes_) == 2 else mean_posteriors(expit(odds), len(self.classes_))

    @property
    def selects(self) -> bool:  # type: ignore[override]
        return declared(self.estimator).selects

    @property
    def support_(self) -> Bools:  # type: ignore[override]
        if not self.selects:
            raise AttributeError(f"{type(self.estimator).__name__} selects no variables.")
        return np.any([member.used_variables() for member in self.members()], axis=0)

    @available_if(lambda self: self.selects)
    def get_support(self, indices: bool = False) -> NDArray:
        """The mask of the columns that any pair selected, or their numbers."""
        check_is_fitted(self)
        return np.flatnonzero(self.support_) if indices else self.support_

    def members(self) -> list[Any]:
        return [declared(model) for model in self.estimators_]

    def template(self) -> Any:
        return self.estimator

    def importance(self) -> Importance | None:
        found = [member.importance() for member in self.members()]
        if found[0] is None or len(found) == 1:
            return found[0]
        return Importance(
            f"Largest {found[0].name} among the pairs", np.max([one.values for one in found], axis=0)
        )

    def tuned(self) -> dict[str, Any]:
        choices = [member.tuned() for member in self.members()]
        return {name: [choice[name] for choice in choices] for name in choices[0]}

    def linear_rule(self) -> Contrasts | None:
        rules = [member.linear_rule() for member in self.members()]
        if rules[0] is None:
            return None
        return Contrasts(np.vstack([rule.slopes for rule in rules]), [rule.sides[0] for rule in rules])

    def score_rule(self) -> ScoreRule | None:
        rules = [member.score_rule() for member in self.members()]
        if len(rules) == 1 or rules[0] is None:
            return rules[0]
        if any(rule.limits is not None or rule.margins == "classes" for rule in rules):
            return None
        slopes, intercepts = (
            np.vstack([rule.slopes for rule in rules]),
            np.hstack([rule.intercepts for rule in rules]),
        )
        return ScoreRule(slopes, intercepts, "coupled pairs")


def _rows_of(y: Ints, pair: tuple[int, int]) -> Ints:
    return np.flatnonzero((y == pair[0]) | (y == pair[1]))
