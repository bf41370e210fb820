"""The one place where a fold is fitted: preprocessing, tuning and selection see only its training rows."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from ..core.arrays import Bools, Floats, Ints
from ..core.probability import IMPOSSIBLE, LEAST_PROBABILITY
from ..estimators.base import Training
from ..estimators.foreign import declared, fit_with_groups
from ..estimators.preprocessor import Preprocessor

Split = tuple[Ints, Ints]


class Fold:
    """The `training` and `held_out` rows of a split, prepared once for any number of methods.

    Without a split, all rows train. Without a preprocessor, they stay as they are.
    """

    def __init__(self, data: Training, preprocessor: Preprocessor | None, split: Split | None = None) -> None:
        self.training = data if split is None else data.subset(split[0])
        self.held_out = data.X[:0] if split is None else data.X[split[1]]
        self.preprocessor: Any = preprocessor and clone(preprocessor)
        if self.preprocessor:
            self.training = replace(
                self.training, X=self.preprocessor.learn(self.training.X, self.training.y)
            )
            self.held_out = self.held_out if split is None else self.preprocessor.apply(self.held_out)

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
        return class_scores(fitted, self.held_out, self.training.classes)

    def used_variables(self, fitted: Any) -> Bools:
        method = declared(fitted)
        return self.preprocessor.observed_ & (method.used_variables() if method.selects else True)


def class_scores(fitted: Any, prepared: Floats, classes: NDArray) -> Floats:
    """An estimator's scores after its own temperature, with a column for a class that it did not see too."""
    method = declared(fitted)
    own = method._scores(prepared)
    gaps = own - own.max(axis=1, keepdims=True)
    gaps[gaps <= IMPOSSIBLE] = np.log(LEAST_PROBABILITY)  # a unanimous vote can be wrong too
    scores = np.full((len(prepared), len(classes)), IMPOSSIBLE)
    scores[:, np.searchsorted(classes, fitted.classes_)] = gaps / method.temperature_
    return scores
