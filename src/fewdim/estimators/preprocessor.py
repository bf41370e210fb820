"""Imputation, transformation and scaling, all learned from the training rows."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import TransformerMixin
from sklearn.utils import Tags

from ..core.arrays import Floats
from ..core.scaling import SCALE_POWERS, fit_scaling
from ..core.threads import blocks
from ..core.transforms import TRANSFORMS, apply_transform, choose, default_scale, fit_offsets
from ..errors import InputError
from .base import Estimator
from .inputs import one_of


class Preprocessor(TransformerMixin, Estimator):
    """Fills missing values with the column's median, then transforms and scales. It uses no labels.

    Parameters
    ----------
    scale : "auto", "none", "unit" or "pareto"
    transformation : "auto", "none", "log", "log-share", "clr" or "snv"

    Attributes
    ----------
    kind_ : str
        What the data look like: "spectra", "counts", "shares", "intensities" or "measurements".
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
        if self.transformation in ("log", "log-share", "clr") and (X < 0).any():
            row, column = np.argwhere(X < 0)[0]
            raise InputError(
                f"The transform {self.transformation!r} takes logarithms, but row {row}, column {column} "
                f"(from 0) is {X[row, column]:g}. Use 'none' for data that have negative values."
            )

    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        """Learn from X of shape (rows, variables), in which NaN marks a missing value."""
        self._fit(self._learn_columns(X))
        return self

    def _fit(self, X: Floats) -> Floats:
        """Fit, and return the transformed rows."""
        self.check(X)
        self.n_features_in_ = X.shape[1]
        self.medians_ = _medians(X)
        self.observed_ = ~np.isnan(self.medians_)
        self.medians_[~self.observed_] = 0
        if not self.observed_.any():
            raise InputError("X has no values: every cell is missing.")
        present = X if self.observed_.all() else X[:, self.observed_]
        self.kind_, suited = choose(present)
        self.transformation_ = suited if self.transformation == "auto" else self.transformation
        self.scale_ = default_scale(self.kind_) if self.scale == "auto" else self.scale
        self.offsets_ = fit_offsets(present, self.transformation_)
        transformed = self._transformed(X)
        self.mean_, self.scale_weights_ = fit_scaling(transformed, self.scale_)
        return self._scaled(transformed, X)

    def _transformed(self, X: Floats) -> Floats:
        if np.isnan(X.sum()):
            X = np.where(np.isnan(X), self.medians_, X)
        if self.observed_.all():
            return apply_transform(X, self.transformation_, self.offsets_)
        transformed = np.zeros(X.shape)
        transformed[:, self.observed_] = apply_transform(
            X[:, self.observed_], self.transformation_, self.offsets_
        )
        return transformed

    def _scaled(self, transformed: Floats, original: Floats) -> Floats:
        if self.scale_ == "none":  # every method centres for itself
            return transformed
        scaled = np.subtract(transformed, self.mean_, out=None if transformed is original else transformed)
        scaled *= self.scale_weights_
        return scaled

    def _apply(self, X: Floats) -> Floats:
        return self._scaled(self._transformed(X), X)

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
    "clr": "centred log-ratio",
    "snv": "standard normal variate",
}
_SCALE_WORDS = {"none": "centring only", "unit": "unit scaling", "pareto": "Pareto scaling"}


def _medians(X: Floats) -> Floats:
    """NaN for a column without values. Sorting puts NaN last, and is far quicker than `nanmedian`."""
    medians = np.empty(X.shape[1])
    for part in blocks(X.shape[1], (1 << 18) // len(X)):
        columns = np.array(X[:, part].T, order="C")
        columns.sort(axis=1)
        counts, places = len(X) - np.isnan(columns).sum(axis=1), np.arange(len(columns))
        medians[part] = (columns[places, (counts - 1) // 2] + columns[places, counts // 2]) / 2
    return medians
