"""What the estimators share: column names, prediction from scores, and selection."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from ..core.arrays import Bools, Floats, Ints
from ..core.folds import renumbered
from ..core.mcnemar import SCORINGS, Scorer, row_weights
from ..core.probability import LEAST_PROBABILITY, class_weights, fit_temperature, make_largest, probabilities
from ..errors import InputError, listing
from .inputs import as_matrix, column_names, encode_keys, encode_labels, one_of, resolve_priors


@dataclass(frozen=True)
class Training:
    """Checked training data, with classes and groups numbered from 0."""

    X: Floats
    y: Ints
    classes: NDArray
    groups: Ints | None
    priors: Floats | None

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    def subset(self, rows: Ints) -> "Training":
        """Some rows. Classes keep their numbers, also those that are then absent."""
        return Training(self.X[rows], self.y[rows], self.classes, renumbered(self.groups, rows), self.priors)

    def class_weights(self) -> Floats:
        """What a row of each class counts for: its prior over its share."""
        return class_weights(self.y, self.n_classes, self.priors)

    def scorer(self, scoring: Any) -> Scorer:
        return Scorer(row_weights(self.y, one_of("scoring", scoring, SCORINGS)), self.groups)


class Estimator(BaseEstimator):
    """Remembers the columns seen in `fit`, numeric names included, and insists on them afterwards."""

    _allows_missing: ClassVar[bool] = False

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = self._allows_missing
        return tags

    def _learn_columns(self, X: Any) -> Floats:
        matrix = as_matrix(X, allow_missing=self._allows_missing)
        self.n_features_in_ = matrix.shape[1]
        self.__dict__.pop("feature_names_in_", None)
        if (names := column_names(X)) is not None:
            self.feature_names_in_ = names
        return matrix

    def _training(self, X: Any, y: ArrayLike | None, groups: Any = None) -> Training:
        matrix = self._learn_columns(X)
        self.classes_, codes = encode_labels(y, len(matrix))
        priors = resolve_priors(getattr(self, "priors", None), len(self.classes_))
        return Training(matrix, codes, self.classes_, encode_keys(groups, len(matrix)), priors)

    def _new_rows(self, X: Any) -> Floats:
        check_is_fitted(self)
        names, known = column_names(X), getattr(self, "feature_names_in_", None)
        if known is not None and names is not None:
            _require_same_names(known, names)
        matrix = as_matrix(X, allow_missing=self._allows_missing)
        if matrix.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {matrix.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return matrix

    def _input_names(self, given: ArrayLike | None = None) -> NDArray[np.object_]:
        """The inputs' names: those given, those seen in `fit`, or x0, x1, …"""
        check_is_fitted(self)
        known = getattr(self, "feature_names_in_", None)
        if given is None:
            return default_names(self.n_features_in_) if known is None else known
        names = np.asarray(given, dtype=object)
        if known is not None and not np.array_equal(known, names):
            raise InputError("input_features is not equal to feature_names_in_.")
        if len(names) != self.n_features_in_:
            raise InputError(f"input_features should have length equal to {self.n_features_in_}.")
        return names


def default_names(count: int) -> NDArray[np.object_]:
    return np.array([f"x{column}" for column in range(count)], dtype=object)


def _require_same_names(known: NDArray, names: NDArray) -> None:
    if np.array_equal(known, names):
        return
    # The wording is scikit-learn's, which other tools match on.
    message = "The feature names should match those that were passed during fit.\n"
    differences = {
        "Feature names unseen at fit time": sorted(set(names) - set(known)),
        "Feature names seen at fit time, yet now missing": sorted(set(known) - set(names)),
    }
    for title, found in differences.items():
        if found:
            message += (
                f"{title}:\n" + "".join(f"- {name}\n" for name in found[:5]) + "- ...\n" * (len(found) > 5)
            )
    if not any(differences.values()):
        message += f"Feature names must be in the same order as they were in fit.\nThat is {listing(known)}."
    raise InputError(message)


class Classifier(ClassifierMixin, Estimator):
    """Predicts from `_scores`. Estimators that cross-validate also fit a `temperature_`."""

    def _scores(self, X: Floats) -> Floats:
        """Finite log-posteriors, (rows, classes), up to a constant per row. The first largest wins."""
        raise NotImplementedError

    def _calibrate(self, cv_scores: Floats, data: Training) -> None:
        """Fit the temperature to scores of rows that the model, and all its choices, did not see."""
        self.cv_scores_ = cv_scores
        self.temperature_ = fit_temperature(cv_scores, data.y, data.priors)

    def tuned(self) -> dict[str, Any]:
        """What `fit` chose, by name, as plain numbers and text."""
        return {}

    def predict(self, X: Any) -> NDArray:
        """The class of each row."""
        winners = self._scores(self._new_rows(X)).argmax(axis=1)
        return self.classes_[winners]

    def predict_proba(self, X: Any) -> Floats:
        """Probabilities of shape (rows, classes), in the order of `classes_`."""
        return probabilities(self._scores(self._new_rows(X)), getattr(self, "temperature_", 1.0))


def raw_scores(model: Any, X: Floats) -> Floats:
    """Any fitted classifier's scores for checked rows, (rows, classes), before a temperature."""
    if isinstance(model, Classifier):
        return model._scores(X)
    winners = np.searchsorted(model.classes_, model.predict(X))
    scores = np.eye(len(model.classes_))[winners]
    if hasattr(model, "predict_proba"):
        scores = np.log(np.maximum(model.predict_proba(X), LEAST_PROBABILITY), dtype=np.float64)
    elif hasattr(model, "decision_function"):
        margins = np.array(model.decision_function(X), dtype=np.float64)
        scores = np.column_stack([np.zeros(len(X)), margins]) if margins.ndim == 1 else margins
    if scores.shape != (len(X), len(model.classes_)) or not np.isfinite(scores).all():
        raise InputError(f"{type(model).__name__} must give one finite score for each class.")
    return make_largest(scores, winners)


def fit_with_groups(model: Any, X: Any, y: NDArray, groups: Ints | None) -> None:
    """Fit any estimator, and hand the groups to whatever in it cross-validates."""
    model.fit(X, y, **({} if groups is None else dict.fromkeys(_group_arguments(model), groups)))


def _group_arguments(model: Any) -> list[str]:
    if get_config()["enable_metadata_routing"] and get_routing_for_object(model).consumes("fit", ["groups"]):
        return ["groups"]
    if hasattr(model, "steps"):
        return [f"{name}__{argument}" for name, step in model.steps for argument in _group_arguments(step)]
    searches = hasattr(model, "param_grid") or hasattr(model, "param_distributions")
    return ["groups"] if searches or (hasattr(model, "fit") and has_fit_parameter(model, "groups")) else []


class TakesGroups:
    """Asks scikit-learn's metadata routing for `groups`, so that they reach the inner folds by default."""

    __metadata_request__fit: ClassVar = {"groups": True}


class Projector(TransformerMixin, Estimator):
    """A transformer whose outputs are numbered components."""

    def _n_outputs(self) -> int:
        raise NotImplementedError

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """The class's name in lower case, numbered from 0."""
        self._input_names(input_features)
        prefix = type(self).__name__.lower()
        return np.array([f"{prefix}{index}" for index in range(self._n_outputs())], dtype=object)


class Selector(TransformerMixin, Estimator):
    """A transformer that keeps the columns marked in `support_`."""

    support_: Bools

    def get_support(self, indices: bool = False) -> NDArray:
        """The mask of the selected columns, or their numbers."""
        check_is_fitted(self)
        return np.flatnonzero(self.support_) if indices else self.support_

    def transform(self, X: Any) -> Floats:
        """The selected columns of X."""
        return self._new_rows(X)[:, self.support_]

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """The names of the selected columns."""
        return self._input_names(input_features)[self.support_]
