"""Imputation, transformation and scaling, all learned from the training rows."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import TransformerMixin
from sklearn.utils import Tags

from ..core.arrays import Floats, Ints
from ..core.scaling import SCALE_POWERS, column_quantiles, fit_scaling
from ..errors import InputError
from ..preprocessing.kinds import RECIPES, kind_of
from ..preprocessing.transforms import LOGARITHMIC, TRANSFORMS, apply_transform, fit_offsets
from .base import Estimator
from .inputs import encode_keys, one_of


class Preprocessor(TransformerMixin, Estimator):
    """Fills missing values with the column's median, then transforms and scales.

    Labels are optional. They only show whether counts must be rarefied, because their depth differs by class.

    Parameters
    ----------
    scale : "auto", "none", "unit" or "pareto"
    transformation : "auto", "none", "log", "log-share", "rarefy", "clr" or "snv"

    Attributes
    ----------
    kind_ : str
        What the data look like, such as "spectra", "counts", "intensities" or "measurements".
    scale_, transformation_ : str
        What was applied.
    observed_ : bool array of shape (variables,)
        False for a column without values, which comes out as zeros.
    """

    _allows_missing = True

    def __init__(self, *, scale: str = "auto", transformation: str = "auto") -> None:
        self.scale = scale
        self.transformation = transformation

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags

    def check(self, X: Floats) -> None:
        """Refuse settings that are unknown, or that these values rule out."""
        one_of("scale", self.scale, ("auto", *SCALE_POWERS))
        one_of("transform", self.transformation, ("auto", *TRANSFORMS))
        if self.transformation in LOGARITHMIC and (X < 0).any():
            row, column = np.argwhere(X < 0)[0]
            raise InputError(
                f"The transform {self.transformation!r} takes logarithms, but row {row}, column {column} "
                f"(from 0) is {X[row, column]:g}. Use 'none' for data that have negative values."
            )

    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        """Learn from X of shape (rows, variables), in which NaN marks a missing value."""
        matrix = self._learn_columns(X)
        self._fit(matrix, None if y is None else encode_keys(y, len(matrix), "y"))
        return self

    def _fit(self, X: Floats, y: Ints | None) -> Floats:
        """Fit, and return the transformed rows."""
        self.check(X)
        self.n_features_in_ = X.shape[1]
        self.medians_ = column_quantiles(X, 0.5)
        self.observed_ = ~np.isnan(self.medians_)
        self.medians_[~self.observed_] = 0
        if not self.observed_.any():
            raise InputError("X has no values: every cell is missing.")
        filled = self._filled(X)
        self.kind_ = kind_of(filled, y)
        transformation, scale = RECIPES[self.kind_]
        self.transformation_ = transformation if self.transformation == "auto" else self.transformation
        self.scale_ = scale if self.scale == "auto" else self.scale
        self.offsets_ = fit_offsets(filled, self.transformation_)
        transformed = self._transformed(filled)
        self.mean_, self.scale_weights_ = fit_scaling(transformed, self.scale_)
        return self._scaled(transformed, X)

    def _filled(self, X: Floats) -> Floats:
        """The observed columns, without gaps."""
        if np.isnan(X.sum()):
            X = np.where(np.isnan(X), self.medians_, X)
        return X if self.observed_.all() else X.compress(self.observed_, axis=1)

    def _transformed(self, filled: Floats) -> Floats:
        values = apply_transform(filled, self.transformation_, self.offsets_)
        if self.observed_.all():
            return values
        transformed = np.zeros((len(values), len(self.observed_)))
        transformed[:, self.observed_] = values
        return transformed

    def _scaled(self, transformed: Floats, original: Floats) -> Floats:
        if self.scale_ == "none":  # every method centres for itself
            return transformed
        scaled = np.subtract(transformed, self.mean_, out=None if transformed is original else transformed)
        scaled *= self.scale_weights_
        return scaled

    def _apply(self, X: Floats) -> Floats:
        return self._scaled(self._transformed(self._filled(X)), X)

    def transform(self, X: Any) -> Floats:
        """The prepared rows, with as many columns as X."""
        matrix = self._new_rows(X)
        prepared = self._apply(matrix)
        return prepared.copy() if prepared is matrix else prepared

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """The input's names."""
        return self._input_names(input_features)

    def describe(self) -> str:
        """What was applied, in words."""
        return f"{_TRANSFORM_WORDS[self.transformation_]}, {_SCALE_WORDS[self.scale_]}"


_TRANSFORM_WORDS = {
    "none": "no transform",
    "log": "logarithm",
    "log-share": "logarithm of each sample's shares",
    "rarefy": "thinning to one depth, logarithm of each sample's shares",
    "clr": "centred log-ratio",
    "snv": "standard normal variate",
}
_SCALE_WORDS = {"none": "centring only", "unit": "unit scaling", "pareto": "Pareto scaling"}
