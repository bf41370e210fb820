"""Preprocessing, one method and its calibration, as a classifier that finds its columns by name."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import MetaEstimatorMixin
from sklearn.utils.validation import check_is_fitted

from ..core.arrays import Bools, Floats, Ints
from ..core.calibration import Calibration
from ..core.probability import probabilities
from ..errors import InputError
from ..estimators.base import CrossValidates, Rows
from ..estimators.contract import Contrasts, Importance
from ..estimators.foreign import declared
from ..estimators.inputs import column_names, columns_by_name, require_unique
from ..estimators.preprocessor import Preprocessor
from ..preprocessing.design_steps import CentrePairs
from .fold import Fit, Fold, class_scores, inner_folds, scores_in
from .new_rows import design_of_new_rows
from .novelty import fit_domain


@dataclass(eq=False, repr=False)
class Model(MetaEstimatorMixin, CrossValidates):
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
    covariates_ : list of str
        Further columns that a frame must have, if `compare` was given covariates.
    paired_ : bool
        Whether prediction needs each subject's samples together, with their `groups`.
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

    selects = True
    _allows_missing = True

    estimator: Any
    _: KW_ONLY
    preprocessor: Preprocessor | None = None
    cv: Any = 5

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit on all rows, and calibrate by cross-validation. Rows of one group stay in one fold."""
        self._check_parts()
        require_unique(column_names(X))
        data, preprocessor = self._training(X, y, groups), self.preprocessor or Preprocessor()
        preprocessor.check(data.X)
        scores = scores_in(inner_folds(data, preprocessor, self.cv), self.estimator, data)
        fold = Fold(data, preprocessor)
        self.keep(fold, *fold.fits(self.estimator)).calibrate(scores, data.y, data.priors)
        return self

    def _check_parts(self) -> None:
        if isinstance(self.estimator, type) or not hasattr(self.estimator, "predict"):
            raise InputError(f"Model needs a classifier, such as PLSDACV(); got {self.estimator!r}.")
        if not isinstance(self.preprocessor, Preprocessor | None):
            raise InputError(
                f"preprocessor={self.preprocessor!r} is not possible. Give a fewdim.Preprocessor, "
                "and put other steps in a Pipeline with the classifier."
            )

    def keep(self, fold: Fold, fit: Fit) -> Self:
        """Become this fit to all the rows, not yet calibrated."""
        data = fold.training
        self.preprocessor_, self.covariate_rule_ = fold.preprocessor, fold.covariate_rule
        self.estimator_, self.method_temperature_ = fit
        self.classes_, self.n_features_in_, self.temperature_ = data.classes, data.X.shape[1], 1.0
        self.support_ = fold.used_variables(self.estimator_)
        self.domain_ = fit_domain(data, self.members(), self.support_, self.preprocessor_.scale_)
        if data.names is not None:  # the method saw a bare array, but should speak of its variables by name
            for part in (self, self.method, *self.members()):
                part.feature_names_in_ = data.names
        return self

    def calibrate(self, scores: Floats, y: Ints, priors: Floats | None) -> Calibration:
        """Set the temperature from the scores, (repeats, rows, classes), of folds that repeated the fit."""
        calibration = Calibration(scores, y, priors, only_soften=self.method.tempers_itself)
        self.temperature_ = calibration.temperature()
        return calibration

    @property
    def method(self) -> Any:
        """`estimator_` under fewdim's contract, whoever wrote it."""
        return declared(self.estimator_)

    def required_variables(self) -> Bools:
        return self.preprocessor_.inputs(self.support_)

    def members(self) -> list[Any]:
        return self.method.members()

    def template(self) -> Any:
        return declared(self.estimator).template()

    def importance(self) -> Importance | None:
        return self.method.importance()

    def tuned(self) -> dict[str, Any]:
        return self.method.tuned()

    def linear_rule(self) -> Contrasts | None:
        rule = self.method.linear_rule()
        return rule and self.preprocessor_.before_scaling(rule)

    def prepare(self, X: Any, groups: Any = None) -> Floats:
        return self.preprocessor_.apply(*self.rows(X, groups))

    @property
    def paired_(self) -> bool:
        return self.preprocessor_.has(CentrePairs)

    @property
    def covariates_(self) -> list[str]:
        return [coding.name for coding in self.covariate_rule_.codings] if self.covariate_rule_ else []

    @property
    def selected_features_(self) -> NDArray[np.object_]:
        return self._input_names()[self.support_]

    @property
    def required_features_(self) -> NDArray[np.object_]:
        return self._input_names()[self.required_variables()]

    def _new_rows(self, X: Any) -> Floats:
        check_is_fitted(self)
        names, required = column_names(X), self.required_features_
        if names is None or not (self.given_names() is not None or set(names) >= set(required) > set()):
            return super()._new_rows(X)
        matrix = np.full((len(X), self.n_features_in_), np.nan)
        if len(required):
            matrix[:, self.required_variables()] = columns_by_name(X, required)
        return matrix

    def rows(self, X: Any, groups: Any = None) -> Rows:
        """New rows, checked once, with their subjects and covariates. They can stand in for X."""
        if isinstance(X, Rows):
            return X
        matrix = self._new_rows(X)
        codings = self.covariate_rule_.codings if self.covariate_rule_ else []
        return Rows(matrix, design_of_new_rows(X, groups, len(matrix), codings, paired=self.paired_))

    def _scores(self, X: Floats | Rows) -> Floats:
        rows = self.rows(X, None)
        scores = class_scores(self.estimator_, self.preprocessor_.apply(*rows), self.classes_)
        if self.covariate_rule_ is None:
            return scores
        return scores / self.method_temperature_ + self.covariate_rule_.scores(rows.design)

    def predict(self, X: Any, groups: Any = None) -> NDArray:
        """The class of each row. A paired model needs `groups`: each row's subject."""
        winners = self._scores(self.rows(X, groups)).argmax(axis=1)
        return self.classes_[winners]

    def predict_proba(self, X: Any, groups: Any = None) -> Floats:
        """Probabilities of shape (rows, classes), in the order of `classes_`."""
        return probabilities(self._scores(self.rows(X, groups)), self.temperature_)

    def outlier_scores(self, X: Any, groups: Any = None) -> pd.DataFrame:
        """For a PLS method, each row's `t2` and `q`, and whether either is `outside` its 99% limit."""
        prepared = self.prepare(X, groups)
        if self.domain_ is None:
            raise InputError("Only a model with a PLS method has outlier scores.")
        t2, q = self.domain_.distances(prepared)
        outside = (t2 > self.domain_.t2_limit) | (q > self.domain_.q_limit)
        return pd.DataFrame(
            {"t2": t2, "q": q, "outside": outside}, index=X.index if isinstance(X, pd.DataFrame) else None
        )
