"""The one place where a fold is fitted: preprocessing, tuning and selection see only its training rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from ..core.arrays import Bools, Floats, Ints
from ..core.calibration import Calibration
from ..core.probability import IMPOSSIBLE, LEAST_PROBABILITY
from ..core.threads import lazy
from ..estimators.base import Training
from ..estimators.foreign import declared, fit_with_groups
from ..estimators.preprocessor import Preprocessor
from .covariates import CovariateRule
from .novelty import Novelty

Split = tuple[Ints, Ints]

_WEIGHING_FOLDS = 4


class Fit(NamedTuple):
    method: Any
    temperature: float  # what makes its scores comparable with the covariates'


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
        self.training, self._all_raw = training, data.X
        self.held_out = data.rows.subset(np.arange(0) if split is None else split[1])
        self.preprocessor: Any = preprocessor and clone(preprocessor)
        self.covariate_rule, self._inner = None, list[tuple[Ints, Fold]]()
        if data.design.covariates is not None and weigh:
            self.covariate_rule, self._inner = (
                CovariateRule.fit(training),
                list(inner_folds(training, preprocessor, _WEIGHING_FOLDS)),
            )
        if self.preprocessor:
            # A split's rows are its own copy, and it never sees any others than those held out.
            others = None if split is None else self.held_out.X
            prepared = self.preprocessor.learn(training.X, training.y, training.design, data.names, others)
            self.training = replace(training, X=prepared)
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

    def fits(self, estimator: Any, sizes: Sequence[int] = ()) -> list[Fit]:
        """The estimator; and then, if it `has_sizes`, with at most so many variables, from the same pass."""
        if sizes:
            sizes = [estimator.max_features, *sizes]
            largest = self.fit(clone(estimator).set_params(max_features=max(sizes)))
            methods = [largest.at_most(size) for size in sizes]
        else:
            methods = [self.fit(estimator)]
        if not self._inner:
            return [Fit(method, 1.0) for method in methods]
        data, only_soften = self.training, declared(methods[0]).tempers_itself
        calibrations = (
            Calibration(scores[None], data.y, np.ones(data.n_classes), only_soften)
            for scores in scores_in(self._inner, estimator, data, sizes[1:])
        )
        return [Fit(method, own.temperature()) for method, own in zip(methods, calibrations, strict=True)]

    def scores(self, fit: Fit) -> Floats:
        """The held-out rows' class scores, with those of the covariates added."""
        own = class_scores(fit.method, self.held_out.X, self.training.classes)
        if self.covariate_rule is None:
            return own
        return own / fit.temperature + self.covariate_rule.scores(self.held_out.design)

    def used_variables(self, fitted: Any) -> Bools:
        method = declared(fitted)
        return self._live & (method.used_variables() if method.selects else True)

    @lazy
    def _live(self) -> Bools:
        return self.preprocessor.live_outputs()

    @lazy
    def novelty(self) -> Novelty:
        """Of a fold without a split. All its models share it."""
        return Novelty.fit(self._all_raw, self.training, self.preprocessor)


def inner_folds(data: Training, preprocessor: Preprocessor | None, cv: Any) -> Iterator[tuple[Ints, Fold]]:
    """Each split's test rows and its fold, but for those that leave too little to learn from."""
    for train, test in data.folds(cv).splits():
        if np.ptp(data.y[train]) > 0 and data.design.subset(train).n_groups != 1:
            yield test, Fold(data, preprocessor, (train, test), weigh=False)


def scores_in(
    folds: Iterable[tuple[Ints, Fold]], estimator: Any, data: Training, sizes: Sequence[int] = ()
) -> Floats:
    """Held-out scores of each of `Fold.fits`, (fits, rows, classes). A row that none tests has even ones."""
    scores = np.zeros((1 + len(sizes), len(data.y), data.n_classes))
    for test, fold in folds:
        scores[:, test] = [fold.scores(fit) for fit in fold.fits(estimator, sizes)]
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
