"""One two-class model for each pair of classes."""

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
from ..core.probability import fit_temperature, make_largest
from ..errors import InputError
from .base import Classifier, TakesGroups, Training, fit_with_groups, raw_scores
from .inputs import resolve_folds, resolve_priors


class Pairwise(TakesGroups, MetaEstimatorMixin, Classifier):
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

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit every pair on its own rows. Rows of one group stay in one fold."""
        data = self._training(X, y, groups)
        if not hasattr(self.estimator, "predict_proba"):
            raise InputError(
                f"Pairwise needs a classifier with predict_proba, such as PLSDACV(); got {self.estimator!r}."
            )
        settings = self.estimator.get_params(deep=False)
        priors = resolve_priors(settings.get("priors"), data.n_classes)
        cv = settings.get("cv")
        explicit = cv is not None and not isinstance(cv, int | np.integer)
        folds = resolve_folds(cv, data.X, data.y, data.groups) if explicit else None
        self.estimators_ = [self._fit_pair(data, pair, priors, folds) for pair in self._pairs()]
        self.__dict__.pop("support_", None)
        if hasattr(self.estimators_[0], "support_") and hasattr(self.estimator, "get_support"):
            self.support_: Bools = np.any([model.support_ for model in self.estimators_], axis=0)
        self.temperature_ = 1.0
        sizes = [len(_rows_of(data.y, pair)) for pair in self._pairs()]
        if sizes == [len(getattr(model, "cv_scores_", ())) for model in self.estimators_]:
            self.temperature_ = fit_temperature(self._coupled(self._held_out_odds(data)), data.y, priors)
        return self

    def _pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.classes_)), 2))

    def _fit_pair(
        self, data: Training, pair: tuple[int, int], priors: Floats | None, folds: Folds | None
    ) -> Any:
        rows = _rows_of(data.y, pair)
        changes: dict[str, Any] = {} if priors is None else {"priors": priors[list(pair)]}
        if folds is not None:
            changes["cv"] = folds.restricted_to(rows).splits()
        # Not a plain clone: a generator of splits cannot be copied.
        model = clone(type(self.estimator)(**self.estimator.get_params(deep=False) | changes))
        groups = None if data.groups is None else data.groups[rows]
        fit_with_groups(
            model, data.X if len(rows) == len(data.y) else data.X[rows], data.classes[data.y[rows]], groups
        )
        return model

    def _log_odds(self, X: Floats) -> Floats:
        return np.hstack([np.diff(raw_scores(model, X)) for model in self.estimators_])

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

    @available_if(lambda self: hasattr(self.estimator, "get_support"))
    def get_support(self, indices: bool = False) -> NDArray:
        """The mask of the columns that any pair selected, or their numbers."""
        check_is_fitted(self)
        return np.flatnonzero(self.support_) if indices else self.support_

    def tuned(self) -> dict[str, Any]:
        choices = [model.tuned() for model in self.estimators_ if isinstance(model, Classifier)]
        return {name: [choice[name] for choice in choices] for name in (choices[0] if choices else ())}


def _rows_of(y: Ints, pair: tuple[int, int]) -> Ints:
    return np.flatnonzero((y == pair[0]) | (y == pair[1]))
