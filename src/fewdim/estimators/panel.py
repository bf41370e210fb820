"""The best linear model with at most so many variables, for every size from one pass."""

from copy import copy
from dataclasses import dataclass, replace
from math import ceil
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats, Ints, first_best
from ..core.calibration import Calibration, brier_score
from ..core.folds import Folds
from ..core.linear.lda import LinearRule
from ..core.linear.panel import Candidates, Regularisation
from ..core.probability import IMPOSSIBLE, class_priors
from ..core.sampling import sample_rows
from ..core.scaling import order_statistics
from ..core.threads import own_threads
from ..errors import InputError
from ..parameters import whole_number
from .base import CrossValidates, Selector, Training
from .contract import ScoreRule
from .linear import LinearClassifier

MOST_VARIABLES = 500
# From what spectra want to what sparse counts want: whether to clip, the setting, and how far it is doubted.
_OPTIONS = [
    (False, Regularisation(1e-4, 0), 0.6),
    (False, Regularisation(0.002, 0), 0.6),
    (False, Regularisation(0.15, 0), 0.2),
    (True, Regularisation(0.15, 0.3), 0.0),
    (True, Regularisation(0.3, 1), 0.0),
]
_CLIPPED_SHARE = 0.05
_TUNING_SIZES = np.array([1, 2, 3, 5, 10, 20])
_TEMPERATURES = 6
_COEFFICIENT_ROWS = 50_000
_MOST_ROWS, _TUNING_ROWS, _LIMIT_ROWS = 5000, 1000, 400
# Candidates: the most, the fewest, and the cells that they may take in between.
_CANDIDATES, _TUNING_CANDIDATES = (3000, 1000, 1_500_000), (1000, 300, 60_000)
_CORRELATED = 0.01  # below this shrinkage, a wider search pays


class _Fit(NamedTuple):
    columns: Ints
    rule: LinearRule


@dataclass(eq=False, repr=False, kw_only=True)
class Panel(Selector, LinearClassifier, CrossValidates):
    """A shrinkage discriminant on `max_features` variables, chosen to keep the class means far apart.

    Inner folds choose, once for all sizes, how far the covariance is shrunk, and whether each variable is
    clipped to its 5th and 95th percentiles. `at_most(k)` gives any smaller panel without another fit.

    Parameters
    ----------
    max_features : int
    cv : int, splitter or list of (train, test) pairs
    priors : None, "equal" or array of shape (classes,)

    Attributes
    ----------
    support_ : bool array of shape (variables,)
    limits_ : array of shape (2, variables) or None
        Values are clipped to these before `coef_` applies.
    shrinkage_, floor_ : float

    Examples
    --------
    >>> from fewdim import Panel, datasets
    >>> data = datasets.wide(100, 500, n_informative=3, shift=2)
    >>> set(Panel().fit(data.X, data.y).at_most(3).get_feature_names_out()) == set(data.informative)
    True
    """

    has_sizes = True
    _fits = None  # in a loaded model

    max_features: int = 10
    cv: Any = 5
    priors: Any = None

    @own_threads()
    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Find a panel of every size. Rows of one group stay in one fold."""
        data = self._training(X, y, groups)
        if (size := whole_number("max_features", self.max_features)) > MOST_VARIABLES:
            raise InputError(
                f"max_features={size} is above the limit of {MOST_VARIABLES}. Use Ridge or PLSDACV."
            )
        rows = sample_rows(data.y, max(_TUNING_ROWS, 50 * data.n_classes))
        folds = data.folds(self.cv).restricted_to(rows)
        sample = data if len(rows) == len(data.y) else data.subset(rows)
        limits = _inner_limits(
            data.X if len(data.y) <= _LIMIT_ROWS else data.X[sample_rows(data.y, _LIMIT_ROWS)]
        )
        tunings = {
            False: _Tuning(sample, folds),
            True: _Tuning(replace(sample, X=sample.X.clip(*limits)), folds),
        }
        # Few rows choose noisily, and then too little regularisation is the worse mistake.
        losses = [
            tunings[clips].loss(setting) * (1 + doubt / np.sqrt(len(rows)))
            for clips, setting, doubt in _OPTIONS
        ]
        clips, setting, _ = _OPTIONS[first_best(-np.round(losses, 9))]
        self.limits_, self.shrinkage_, self.floor_ = (
            limits if clips else None,
            setting.shrinkage,
            setting.floor,
        )
        self._fits = self._search(data, size, setting)
        self._held_out = tunings[clips].scores(setting, np.arange(1, len(self._fits) + 1)), sample.y
        self._log_priors = np.log(class_priors(np.bincount(data.y).astype(np.float64), data.priors))
        self._keep_size(self._fits, size)
        return self

    def _search(self, data: Training, size: int, setting: Regularisation) -> list[_Fit]:
        """The variables come from a sample, and their coefficients from a far larger one."""
        rows = sample_rows(data.y, _MOST_ROWS)
        X = data.X if len(rows) == len(data.y) else data.X[rows]
        X, everything = (
            X if self.limits_ is None else X.clip(*self.limits_),
            np.ones((1, len(rows)), dtype=bool),
        )
        most = _count(len(rows), *_CANDIDATES)
        [candidates] = Candidates.of_each(X, data.y[rows], data.n_classes, everything, most)
        if not len(candidates.columns):  # nothing varies
            flat = LinearRule(np.zeros(1), np.zeros((data.n_classes, 1)), np.zeros(data.n_classes), 1.0)
            return [_Fit(np.zeros(1, dtype=np.intp), flat)]
        if setting.shrinkage < _CORRELATED:
            sets = candidates.searched(size, setting)
        else:
            order = candidates.extended([], size, setting)[1]
            sets = [order[:count] for count in range(1, len(order) + 1)]
        chosen = [candidates.columns[places] for places in sets]
        if len(rows) < len(data.y):
            used = np.unique(np.concatenate(chosen))
            data = (
                data.subset(sample_rows(data.y, _COEFFICIENT_ROWS))
                if len(data.y) > _COEFFICIENT_ROWS
                else data
            )
            values = data.X[:, used] if self.limits_ is None else data.X[:, used].clip(*self.limits_[:, used])
            candidates = Candidates(
                values,
                np.arange(len(values)),
                np.arange(len(used)),
                data.y,
                data.n_classes,
                candidates.mean_variance,
            )
            candidates.columns = used
        places = [np.searchsorted(candidates.columns, columns).tolist() for columns in chosen]
        nested = candidates.rules(places[-1], setting)
        return [
            _Fit(columns, rule if own == places[-1][: len(own)] else candidates.rules(own, setting)[-1])
            for columns, own, rule in zip(chosen, places, nested, strict=True)
        ]

    def _keep_size(self, fits: list[_Fit], size: int) -> None:
        size = min(size, len(fits))
        (columns, rule), (scores, y) = fits[size - 1], self._held_out
        self.temperature_ = Calibration(
            scores[size - 1].T[None], y, np.ones(len(self.classes_))
        ).temperature()
        # The priors weigh against the calibrated evidence, not against the textbook's.
        self._keep_rule(
            replace(rule, intercept=rule.intercept + self.temperature_ * self._log_priors), columns
        )
        self.support_ = np.zeros(self.n_features_in_, dtype=bool)
        self.support_[columns] = True

    def at_most(self, size: int) -> Self:
        """A fitted copy with at most so many variables: what `max_features=size` would have given."""
        if self._fits is None:
            raise InputError("This panel has no other sizes, because it is not fitted or came from a file.")
        smaller = copy(self)
        smaller.max_features = min(whole_number("size", size), self.max_features)
        smaller._keep_size(self._fits, smaller.max_features)
        return smaller

    def _scores(self, X: Floats) -> Floats:
        used = np.flatnonzero(self.support_)
        values = X[:, used] if self.limits_ is None else X[:, used].clip(*self.limits_[:, used])
        return self._with_first_class(values @ self.coef_[:, used].T + self.intercept_)

    def score_rule(self) -> ScoreRule:
        return replace(super().score_rule(), limits=self.limits_)

    def tuned(self) -> dict[str, Any]:
        return {"variables": int(self.support_.sum())}


def _inner_limits(X: Floats) -> Floats:
    """Each column's values at the 5th and 95th percentiles, or the next ones inward."""
    place = min(ceil(_CLIPPED_SHARE * (len(X) - 1)), (len(X) - 1) // 4)
    return order_statistics(X, [place, -1 - place])


def _count(n_rows: int, most: int, fewest: int, cells: int) -> int:
    return min(most, max(fewest, cells // n_rows))


class _Tuning:
    """Each fold's own candidates, which all the settings share."""

    def __init__(self, data: Training, folds: Folds) -> None:
        self.y, self.n_classes = data.y, data.n_classes
        most = _count(len(data.y), *_TUNING_CANDIDATES)
        candidates = Candidates.of_each(data.X, data.y, data.n_classes, folds.train, most)
        self.folds = [
            (test, data.X[test].take(own.columns, axis=1), own)
            for (_, test), own in zip(folds.splits(), candidates, strict=True)
            if len(own.columns) and own.present.sum() > 1
        ]

    def scores(self, setting: Regularisation, sizes: Ints) -> Floats:
        """Of rows that did not choose the variables, (sizes, classes, rows)."""
        scores = np.zeros((len(sizes), self.n_classes, len(self.y)))
        for test, rows, candidates in self.folds:
            order = candidates.extended([], sizes[-1], setting)[1]
            own = candidates.nested_scores(rows, order, setting, sizes)
            scores[..., test] = np.where(candidates.present[:, None], own, IMPOSSIBLE)
        return scores

    def loss(self, setting: Regularisation) -> float:
        """The Brier score, at each size's best of a few temperatures, each twice the one before."""
        scores, briers = self.scores(setting, _TUNING_SIZES), []
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        for _ in range(_TEMPERATURES):
            briers.append(brier_score((odds / odds.sum(axis=1, keepdims=True)).swapaxes(1, 2), self.y))
            odds = np.sqrt(odds)
        return float(np.min(briers, axis=0).mean())
