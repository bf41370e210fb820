"""Preprocessing, one method and its calibration, as a classifier that finds its columns by name."""

from collections import Counter
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import MetaEstimatorMixin, clone
from sklearn.utils.validation import check_is_fitted

from ..core.arrays import Bools, Floats, Ints
from ..core.probability import IMPOSSIBLE, LEAST_PROBABILITY, fit_temperature
from ..errors import InputError, counted, listing
from ..estimators.base import Classifier, TakesGroups, Training, fit_with_groups, raw_scores
from ..estimators.inputs import as_matrix, column_names, resolve_folds, resolve_priors
from ..estimators.pairwise import Pairwise
from ..estimators.plsda import PLSClassifier
from ..estimators.preprocessor import Preprocessor
from ..preprocessing.transforms import PER_SAMPLE
from .novelty import Domain, fit_domain


class Model(TakesGroups, MetaEstimatorMixin, Classifier):
    """What `compare` returns and a model file holds.

    A frame's columns are matched by name, in any order, and only `required_features_` need be there.
    Missing values are filled in as they were in training.

    Parameters
    ----------
    estimator : classifier
    preprocessor : Preprocessor or None
        None is `Preprocessor()`, which chooses the transform and scaling from the data.
    cv : int, splitter or list of (train, test) pairs
        The folds in which the whole fit is repeated to calibrate the probabilities.

    Attributes
    ----------
    estimator_, preprocessor_ : the fitted parts
    support_ : bool array of shape (variables,)
    selected_features_ : array of str
        The variables that the method uses.
    required_features_ : array of str
        The inputs that prediction needs: all of them, after a per-sample normalisation.
    temperature_ : float
    domain_ : the limits behind `outlier_scores`, or None unless the method is PLS

    Examples
    --------
    >>> from fewdim import Model, StepwiseLDA, datasets
    >>> data = datasets.four_gaussians()
    >>> model = Model(StepwiseLDA(max_features=1)).fit(data.X, data.y)
    >>> len(model.predict(data.X[model.required_features_]))
    400
    """

    _allows_missing = True

    def __init__(self, estimator: Any, *, preprocessor: Preprocessor | None = None, cv: Any = 5) -> None:
        self.estimator = estimator
        self.preprocessor = preprocessor
        self.cv = cv

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit on all rows, and calibrate by cross-validation. Rows of one group stay in one fold."""
        self._check_parts()
        require_unique(names := column_names(X))
        data = self._training(X, y, groups)
        scores = np.zeros((len(data.y), data.n_classes))
        for train, test in resolve_folds(self.cv, data.X, data.y, data.groups).splits():
            part = data.subset(train)
            if np.ptp(part.y) > 0 and (part.groups is None or part.groups.any()):
                preprocessor, prepared = self._prepare(part)
                estimator = fit_copy(self.estimator, prepared)
                scores[test] = class_scores(estimator, preprocessor._apply(data.X[test]), data.classes)
        preprocessor, prepared = self._prepare(data)
        self.assemble(preprocessor, fit_copy(self.estimator, prepared), prepared)
        self.name_columns(names)
        method = self.estimator.estimator if isinstance(self.estimator, Pairwise) else self.estimator
        priors = resolve_priors(getattr(method, "priors", None), data.n_classes)
        self.temperature_ = self.calibration(scores, data.y, priors)
        return self

    def _check_parts(self) -> None:
        if isinstance(self.estimator, type) or not hasattr(self.estimator, "predict"):
            raise InputError(f"Model needs a classifier, such as PLSDACV(); got {self.estimator!r}.")
        if not isinstance(self.preprocessor, Preprocessor | None):
            raise InputError(
                f"preprocessor={self.preprocessor!r} is not possible. Give a fewdim.Preprocessor, "
                "and put other steps in a Pipeline with the classifier."
            )

    def _prepare(self, data: Training) -> tuple[Preprocessor, Training]:
        preprocessor = Preprocessor() if self.preprocessor is None else clone(self.preprocessor)
        return preprocessor, replace(data, X=preprocessor._fit(data.X, data.y))

    def assemble(self, preprocessor: Preprocessor, estimator: Any, data: Training) -> Self:
        """Take on parts that were fitted to all of `data`, which is as the preprocessor left it."""
        self.preprocessor_, self.estimator_ = preprocessor, estimator
        self.classes_, self.n_features_in_, self.temperature_ = data.classes, data.X.shape[1], 1.0
        self.support_ = used_columns(estimator, preprocessor)
        self.domain_: Domain | None = None
        parts = [part for part in self._own_parts() if isinstance(part, PLSClassifier)]
        if parts and self.support_.any():
            n_components = max(data.n_classes - 1, *(part.n_components_ for part in parts))
            # Preprocessing has scaled already; doing so again shows each fold what new rows are like.
            scale = "unit" if preprocessor.scale_ == "unit" else parts[0].get_params()["scale"]
            self.domain_ = fit_domain(
                data.X, data.y, data.groups, np.flatnonzero(self.support_), n_components, scale
            )
        return self

    def name_columns(self, names: NDArray[np.object_] | None) -> None:
        """The method is fitted on a bare array, but should speak of its variables by name."""
        for part in [self, *self._own_parts()] if names is not None else []:
            part.feature_names_in_ = names

    def _own_parts(self) -> list[Any]:
        """The method and its pairs, as far as they are fewdim's."""
        parts = [
            self.estimator_,
            *(self.estimator_.estimators_ if isinstance(self.estimator_, Pairwise) else []),
        ]
        return [part for part in parts if isinstance(part, Classifier)]

    def calibration(self, scores: Floats, y: Ints, priors: Floats | None, repeats: int = 1) -> float:
        """The temperature for held-out `class_scores`."""
        temperature = fit_temperature(scores, y, priors, repeats)
        # A method that tempers itself may be flat in the folds and sure on all rows: only ever soften it.
        return max(temperature, 1.0) if hasattr(self.estimator_, "temperature_") else temperature

    @property
    def _required(self) -> Bools:
        per_sample = self.preprocessor_.transformation_ in PER_SAMPLE and self.support_.any()
        return self.preprocessor_.observed_ if per_sample else self.support_

    @property
    def selected_features_(self) -> NDArray[np.object_]:
        return self._input_names()[self.support_]

    @property
    def required_features_(self) -> NDArray[np.object_]:
        return self._input_names()[self._required]

    def _new_rows(self, X: Any) -> Floats:
        check_is_fitted(self)
        names = column_names(X)
        if names is None or not (
            hasattr(self, "feature_names_in_") or set(names) >= set(self.required_features_) > set()
        ):
            return super()._new_rows(X)
        matrix = np.tile(self.preprocessor_.medians_, (len(X), 1))
        if self._required.any():
            matrix[:, self._required] = columns_by_name(X, self.required_features_)
        return matrix

    def _scores(self, X: Floats) -> Floats:
        return class_scores(self.estimator_, self.preprocessor_._apply(X), self.classes_)

    def outlier_scores(self, X: Any) -> pd.DataFrame:
        """For a PLS method, each row's `t2` and `q`, and whether either is `outside` its 99% limit."""
        matrix = self._new_rows(X)
        if self.domain_ is None:
            raise InputError("Only a model with a PLS method has outlier scores.")
        t2, q = self.domain_.distances(self.preprocessor_._apply(matrix))
        outside = (t2 > self.domain_.t2_limit) | (q > self.domain_.q_limit)
        return pd.DataFrame(
            {"t2": t2, "q": q, "outside": outside}, index=X.index if isinstance(X, pd.DataFrame) else None
        )

    def tuned(self) -> dict[str, Any]:
        return self.estimator_.tuned() if isinstance(self.estimator_, Classifier) else {}


def fit_copy(estimator: Any, data: Training) -> Any:
    """A fitted clone. Where a fold lacks a class, the priors of the others serve."""
    fitted, present = clone(estimator), np.bincount(data.y, minlength=data.n_classes) > 0
    for name, value in ({} if present.all() else fitted.get_params()).items():
        if name.split("__")[-1] == "priors" and np.shape(value) == present.shape:
            priors = np.asarray(value)[present]
            fitted.set_params(**{name: priors / priors.sum()})
    fit_with_groups(fitted, data.X, data.classes[data.y], data.groups)
    return fitted


def class_scores(estimator: Any, prepared: Floats, classes: NDArray) -> Floats:
    """An estimator's scores after its own temperature, with a column for a class that it did not see too."""
    own = raw_scores(estimator, prepared)
    gaps = own - own.max(axis=1, keepdims=True)
    gaps[gaps <= IMPOSSIBLE] = np.log(LEAST_PROBABILITY)  # a unanimous vote can be wrong too
    temperature = getattr(estimator, "temperature_", 1.0) if isinstance(estimator, Classifier) else 1.0
    scores = np.full((len(prepared), len(classes)), IMPOSSIBLE)
    scores[:, np.searchsorted(classes, estimator.classes_)] = gaps / temperature
    return scores


def used_columns(estimator: Any, preprocessor: Preprocessor) -> Bools:
    """The columns that a fitted method depends on, as far as it says."""
    selector = estimator[0] if hasattr(estimator, "steps") else estimator
    if isinstance(selector, Classifier):
        return preprocessor.observed_ & getattr(selector, "support_", True)
    return preprocessor.observed_ & (selector.get_support() if hasattr(selector, "get_support") else True)


def require_unique(names: ArrayLike | None) -> None:
    repeated = (
        [] if names is None else [name for name, count in Counter(np.asarray(names)).items() if count > 1]
    )
    if repeated:
        raise InputError(
            f"X has more than one column named {listing(repeated)}. Give each a name of its own."
        )


def columns_by_name(X: Any, wanted: NDArray) -> Floats:
    """These columns of a frame, in this order."""
    names = pd.Index(column_names(X), dtype=object)
    places = np.flatnonzero(names.isin(wanted))
    require_unique(names[places])
    found = names[places].get_indexer(pd.Index(wanted, dtype=object))
    if (found < 0).any():
        missing = wanted[found < 0]
        raise InputError(
            f"X lacks {counted(len(missing), 'column')} that the model needs: {listing(missing)}."
        )
    order = places[found].tolist()
    return as_matrix(X.iloc[:, order] if isinstance(X, pd.DataFrame) else X[:, order], allow_missing=True)
