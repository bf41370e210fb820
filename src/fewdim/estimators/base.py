"""What the estimators share: their contract, column names, prediction from scores, and selection."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..core.arrays import Bools, Floats, Ints
from ..core.calibration import Calibration
from ..core.folds import Folds
from ..core.mcnemar import Scorer
from ..core.probability import class_weights, probabilities
from ..design.design import Design
from ..errors import InputError, listing
from .contract import Contrasts, Importance, ScoreRule, TuningPath
from .inputs import as_matrix, column_names, encode_keys, encode_labels, resolve_priors


class Rows(NamedTuple):
    """Checked rows, with what the design says of them."""

    X: Floats
    design: Design

    def subset(self, rows: Ints) -> "Rows":
        return Rows(self.X[rows], self.design.subset(rows))


@dataclass(frozen=True)
class Training:
    """Checked training data, with the classes numbered from 0."""

    X: Floats
    y: Ints
    classes: NDArray
    design: Design = field(default_factory=Design)
    priors: Floats | None = None
    names: NDArray[np.object_] | None = None

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def rows(self) -> Rows:
        return Rows(self.X, self.design)

    def subset(self, rows: Ints) -> "Training":
        """Some rows. Classes keep their numbers, also those that are then absent."""
        return replace(self, X=self.X[rows], y=self.y[rows], design=self.design.subset(rows))

    def class_weights(self) -> Floats:
        """What a row of each class counts for: its prior over its share."""
        return class_weights(self.y, self.n_classes, self.priors)

    def scorer(self, scoring: Any) -> Scorer:
        return self.design.scorer(self.y, scoring)

    def folds(self, cv: Any) -> Folds:
        return self.design.folds(cv, self.X, self.y)


class Estimator(BaseEstimator):
    """The contract: all that validation, diagnostics, figures and commands ask of a fitted estimator.

    It also remembers the columns seen in `fit`, numeric names included, and insists on them afterwards.
    """

    selects = False  # whether `fit` marks the variables that it uses in `support_`
    has_sizes = False  # whether one fit gives a model of every smaller size too, through `at_most`
    keeps_rows = False  # whether prediction needs the training rows
    support_: Bools
    _importance: Importance | None = None
    _path: TuningPath | None = None
    _allows_missing: ClassVar[bool] = False

    def used_variables(self) -> Bools:
        """The mask of the variables that the results depend on."""
        return self.support_ if self.selects else np.ones(self.n_features_in_, dtype=bool)

    def required_variables(self) -> Bools:
        """The mask of the inputs that new rows must have."""
        return self.used_variables()

    def at_most(self, size: int) -> Self:
        """A fitted copy that uses at most so many variables, if the method `has_sizes`."""
        raise InputError(f"{type(self).__name__} has one size only. Panel and ReliefKNNCV have all.")

    def members(self) -> list[Any]:
        """The estimators that do the work: this one, or one for each pair of classes."""
        return [self]

    def template(self) -> Any:
        """The estimator that the members are copies of, and whose parameters are the method's."""
        return self

    def importance(self) -> Importance | None:
        """The method's own measure, if it has one. A loaded model has none."""
        return self._importance

    def tuning_path(self) -> TuningPath | None:
        """What `fit` tried, if it tunes. A loaded model has none."""
        return self._path

    def tuned(self) -> dict[str, Any]:
        """What `fit` chose, by name, as plain numbers and text."""
        return {}

    def linear_rule(self) -> Contrasts | None:
        """The coefficients, if the method is linear."""
        return None

    def score_rule(self) -> ScoreRule | None:
        """All that the scores follow from, if the method is linear."""
        return None

    def prepare(self, X: Any) -> Floats:
        """New rows as the members see them."""
        return self._new_rows(X)

    def given_names(self) -> NDArray[np.object_] | None:
        """The columns' names, if `fit` saw any."""
        return getattr(self, "feature_names_in_", None)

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
        priors = resolve_priors(getattr(self.template(), "priors", None), len(self.classes_))
        design = Design(encode_keys(groups, len(matrix)))
        return Training(matrix, codes, self.classes_, design, priors, self.given_names())

    def _new_rows(self, X: Any) -> Floats:
        check_is_fitted(self)
        names, known = column_names(X), self.given_names()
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
        known = self.given_names()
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
            shown = [*found[:5], "..."] if len(found) > 5 else found
            message += f"{title}:\n" + "".join(f"- {name}\n" for name in shown)
    if not any(differences.values()):
        message += f"Feature names must be in the same order as they were in fit.\nThat is {listing(known)}."
    raise InputError(message)


class Classifier(ClassifierMixin, Estimator):
    """Predicts from `_scores`, which probabilities divide by `temperature_`."""

    temperature_ = 1.0
    cv_scores_: Floats | None = None  # what the temperature was fitted to
    tempers_itself = False
    gives_scores = True  # and not only the winning class

    def _scores(self, X: Floats) -> Floats:
        """Finite log-posteriors, (rows, classes), up to a constant per row. The first largest wins."""
        raise NotImplementedError

    def _calibrate(self, cv_scores: Floats, data: Training) -> None:
        """Fit the temperature to scores of rows that the model, and all its choices, did not see."""
        self.cv_scores_ = cv_scores
        self.temperature_ = Calibration(cv_scores[None], data.y, data.priors).temperature()

    def predict(self, X: Any) -> NDArray:
        """The class of each row."""
        winners = self._scores(self._new_rows(X)).argmax(axis=1)
        return self.classes_[winners]

    def predict_proba(self, X: Any) -> Floats:
        """Probabilities of shape (rows, classes), in the order of `classes_`."""
        return probabilities(self._scores(self._new_rows(X)), self.temperature_)


class CrossValidates(Classifier):
    """Tunes and tempers itself on inner folds, which `groups` reach through metadata routing by default."""

    __metadata_request__fit: ClassVar = {"groups": True}
    tempers_itself = True

    @property
    def path_(self) -> pd.DataFrame:
        if (path := self.tuning_path()) is None:
            raise AttributeError(f"This {type(self).__name__} has no path_.")
        return path.table()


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

    selects = True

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
