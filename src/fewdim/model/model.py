"""Preprocessing, one method and its calibration, as a classifier that finds its columns by name."""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import MetaEstimatorMixin
from sklearn.utils.validation import check_is_fitted

from ..core.arrays import Bools, Floats
from ..core.calibration import Calibration
from ..core.probability import class_priors, probabilities
from ..errors import InputError
from ..estimators.base import CrossValidates, Rows
from ..estimators.contract import Contrasts, Importance
from ..estimators.foreign import declared
from ..estimators.inputs import column_names, require_unique, resolve_priors
from ..estimators.preprocessor import Preprocessor
from ..preprocessing.axis import NotCovered
from ..preprocessing.design_steps import CentrePairs
from .cut_off import CutOff, class_shares
from .fold import Fit, Fold, class_scores, inner_folds, scores_in
from .formula import Formula
from .new_rows import Matched, band_readings, design_of_new_rows, matched_columns
from .novelty import Novelty
from .outside import outside_table
from .pls_domain import fit_domain


@dataclass(eq=False, repr=False)
class Model(MetaEstimatorMixin, CrossValidates):
    """What `compare` returns and a model file holds.

    A frame's columns are matched by name, in any order, and only `required_features_` need be there.
    Spectra on another axis are interpolated. Missing values are filled in as they were in training.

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
    priors_ : array of shape (classes,)
        The classes' shares that the probabilities assume.
    cut_off_ : what `predict` decides by, with its `probability` and `specificity`; or None
    domain_ : the limits of T² and Q, or None unless the method is PLS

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
    # A file from an earlier release has none of these.
    novelty_ = cast(Novelty | None, None)
    cut_off_ = cast(CutOff | None, None)
    priors_ = cast(Floats | None, None)
    positive_ = cast(int | None, None)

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
        self.keep(fold, *fold.fits(self.estimator))
        self.temperature_ = Calibration(scores, data.y, data.priors, self.method.tempers_itself).temperature()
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
        self.novelty_, self.cut_off_, self.positive_ = fold.novelty, None, None
        counts = np.bincount(data.y, minlength=data.n_classes).astype(np.float64)
        self.priors_ = class_priors(counts, self._stated_priors())
        if data.names is not None:  # the method saw a bare array, but should speak of its variables by name
            for part in (self, self.method, *self.members()):
                part.feature_names_in_ = data.names
        return self

    def _stated_priors(self) -> Floats | None:
        """None for the training shares."""
        return resolve_priors(self.template().get_params().get("priors"), len(self.classes_))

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

    def formula(self) -> Formula:
        """For a linear method, all the arithmetic from raw values to probabilities."""
        check_is_fitted(self)
        return Formula.of(self)

    def _new_rows(self, X: Any) -> Floats:
        return self._given_values(X, others=False).values

    def _given_values(self, X: Any, *, others: bool) -> Matched:
        check_is_fitted(self)
        names, required, preprocessor = column_names(X), self.required_features_, self.preprocessor_
        if names is None or not (self.given_names() is not None or set(names) >= set(required) > set()):
            return Matched(super()._new_rows(X), np.ones(self.n_features_in_, dtype=bool))
        own, needed = self._input_names(), self.required_variables()
        try:
            matched = matched_columns(X, own, needed, on_axis=preprocessor.is_spectral, others=others)
        except NotCovered:
            bands = None if preprocessor.per_sample else preprocessor.bands()
            if bands is None or (readings := band_readings(X, own, bands, self.support_)) is None:
                raise
            return readings
        if matched.note:
            warnings.warn(matched.note, stacklevel=5)
        return matched

    def rows(self, X: Any, groups: Any = None) -> Rows:
        """New rows, checked once, with their subjects and covariates. They can stand in for X."""
        if isinstance(X, Rows):
            return X
        return self._with_design(self._new_rows(X), X, groups)

    def _with_design(self, matrix: Floats, X: Any, groups: Any) -> Rows:
        codings = self.covariate_rule_.codings if self.covariate_rule_ else []
        return Rows(matrix, design_of_new_rows(X, groups, len(matrix), codings, paired=self.paired_))

    def _scores(self, X: Floats | Rows) -> Floats:
        rows = self.rows(X, None)
        scores = class_scores(self.estimator_, self.preprocessor_.apply(*rows), self.classes_)
        if self.covariate_rule_ is None:
            return scores
        return scores / self.method_temperature_ + self.covariate_rule_.scores(rows.design)

    def _calibrated_scores(self, rows: Rows, prevalence: Any) -> Floats:
        scores = self._scores(rows) / self.temperature_
        if prevalence is None:
            return scores
        return scores + np.log(self.class_shares(prevalence) / self.class_shares(None))

    def class_shares(self, prevalence: Any) -> Floats:
        """Each class's share under a `prevalence` as `predict_proba` takes it."""
        priors = self._stated_priors() if self.priors_ is None else self.priors_
        if priors is None:
            raise InputError("This model file does not say which shares its classes had. Fit it again.")
        positive = 1 if self.positive_ is None and len(priors) == 2 else self.positive_
        return priors if prevalence is None else class_shares(prevalence, self.classes_, positive, priors)

    def predict(self, X: Any, groups: Any = None, *, prevalence: Any = None) -> NDArray:
        """The class of each row: the likeliest, or as `cut_off_` decides, which no prevalence moves.

        A paired model needs `groups`: each row's subject.
        """
        rows = self.rows(X, groups)
        if self.cut_off_ is not None:
            return self.classes_[self.cut_off_.winners(self._calibrated_scores(rows, None))]
        return self.classes_[self.predict_proba(rows, prevalence=prevalence).argmax(axis=1)]

    def predict_proba(self, X: Any, groups: Any = None, *, prevalence: Any = None) -> Floats:
        """Probabilities of shape (rows, classes), in the order of `classes_`.

        They assume `priors_`, unless `prevalence` is the positive class's share among the new samples, or
        maps classes to their shares.
        """
        rows = self.rows(X, groups)
        if prevalence is None:
            return probabilities(self._scores(rows), self.temperature_)
        return probabilities(self._calibrated_scores(rows, prevalence))

    def outlier_scores(self, X: Any, groups: Any = None, *, interpolated: bool = False) -> pd.DataFrame:
        """Whether each row is `outside` the training data, so that its prediction means nothing.

        The `reason` is "unlike any class", "another scale" or "mostly missing". `distance` is that to the
        nearest class, with 1 as its limit, and `size` compares the values with those of training. All the
        training variables that X has count. A PLS method adds Hotelling's `t2` and the residual `q`.
        Spectra from another axis, or that you have `interpolated`, may be blurred if that changes no class.
        """
        if isinstance(X, Rows):
            return outside_table(self, X, np.ones(self.n_features_in_, dtype=bool), interpolated)
        matched = self._given_values(X, others=True)
        rows = self._with_design(matched.values, X, groups)
        table = outside_table(self, rows, matched.given, interpolated or matched.is_interpolated)
        return table.set_axis(X.index) if isinstance(X, pd.DataFrame) else table
