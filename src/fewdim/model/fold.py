"""The one place where a fold is fitted: preprocessing, tuning and selection see only its training rows."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from ..core.arrays import Bools, Floats, Ints
from ..core.calibration import Calibration
from ..core.probability import IMPOSSIBLE, LEAST_PROBABILITY
from ..estimators.base import Training
from ..estimators.foreign import declared, fit_with_groups
from ..estimators.preprocessor import Preprocessor
from .covariates import CovariateRule

Split = tuple[Ints, Ints]

_WEIGHING_FOLDS = 4


class Fold:
    """The `training` and `held_out` rows of a split, prepared once for any number of methods.

    Without a split, all rows train. Without a preprocessor, they stay as they are. With
    covariates, inner folds find what a method's scores are worth beside theirs, unless `weigh` is False.
    """

    def __init__(
        self,
        data: Training,
        preprocessor: Preprocessor | None,
        split: Split | None = None,
        *,
        weigh: bool = True,
    ) -> None:
        training = data if split is None else data.subset(split[0])
        self.training = training
        self.held_out = data.rows.subset(np.arange(0) if split is None else split[1])
        self.preprocessor: Any = preprocessor and clone(preprocessor)
        self.covariate_rule, self._inner = None, list[tuple[Ints, Fold]]()
        if data.design.covariates is not None and weigh:
            self.covariate_rule, self._inner = (
                CovariateRule.fit(training),
                list(inner_folds(training, preprocessor, _WEIGHING_FOLDS)),
            )
        if self.preprocessor:
            self.training = replace(
                training, X=self.preprocessor.learn(training.X, training.y, training.design)
            )
        if self.preprocessor and split is not None:
            self.held_out = self.held_out._replace(X=self.preprocessor.apply(*self.held_out))

    def fit(self, estimator: Any, columns: Ints | slice = slice(None)) -> Any:
        """A copy of the estimator, fitted on these columns. If a class is absent, the other priors serve."""
        data, fitted = self.training, clone(estimator)
        present = np.bincount(data.y, minlength=data.n_classes) > 0
        for name, value in ({} if present.all() else fitted.get_params()).items():
            if name.split("__")[-1] == "priors" and np.shape(value) == present.shape:
                priors = np.asarray(value)[present]
                fitted.set_params(**{name: priors / priors.sum()})
        fit_with_groups(fitted, data.X[:, columns], data.classes[data.y], data.design.groups)
        return fitted

    def scores(self, fitted: Any) -> Floats:
        """The held-out rows' class scores, with those of the covariates added."""
        own = class_scores(fitted, self.held_out.X, self.training.classes)
        if self.covariate_rule is None:
            return own
        return own / self.temperature(fitted) + self.covariate_rule.scores(self.held_out.design)

    def temperature(self, fitted: Any) -> float:
        """What makes a method's scores comparable with the covariates'."""
        if not self._inner:
            return 1.0
        data = self.training
        scores, equal = scores_in(self._inner, fitted, data), np.full(data.n_classes, 1 / data.n_classes)
        return Calibration(scores, data.y, equal, only_soften=declared(fitted).tempers_itself).temperature()

    def used_variables(self, fitted: Any) -> Bools:
        method = declared(fitted)
        return self.preprocessor.observed_ & (method.used_variables() if method.selects else True)


def inner_folds(data: Training, preprocessor: Preprocessor | None, cv: Any) -> Iterator[tuple[Ints, Fold]]:
    """Each split's test rows and its fold, but for those that leave too little to learn from."""
    for train, test in data.folds(cv).splits():
        if np.ptp(data.y[train]) > 0 and data.design.subset(train).n_groups != 1:
            yield test, Fold(data, preprocessor, (train, test), weigh=False)


def scores_in(folds: Iterable[tuple[Ints, Fold]], estimator: Any, data: Training) -> Floats:
    """Held-out scores of one repeat, (1, rows, classes). A row that no fold tests has even ones."""
    scores = np.zeros((1, len(data.y), data.n_classes))
    for test, fold in folds:
        scores[0, test] = fold.scores(fold.fit(estimator))
    return scores


def class_scores(fitted: Any, prepared: Floats, classes: NDArray) -> Floats:
    """An estimator's scores after its own temperature, with a column for a class that it did not see too."""
    method = declared(fitted)
    own = method._scores(prepared)
    gaps = own - own.max(axis=1, keepdims=True)
    gaps[gaps <= IMPOSSIBLE] = np.log(LEAST_PROBABILITY)  # a unanimous vote can be wrong too
    scores = np.full((len(prepared), len(classes)), IMPOSSIBLE)
    scores[:, np.searchsorted(classes, fitted.classes_)] = gaps / method.temperature_
    return scores
