"""Weighting each variable by how well it separates the classes on its own."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import TransformerMixin

from ..core.arrays import Floats, highest
from ..core.class_moments import ClassMoments, class_moments, f_weights
from ..core.scaling import apply_scaling, scale_weights
from .base import Estimator
from .contract import Importance


class FWeighting(TransformerMixin, Estimator):
    """Scales to unit variance and multiplies by the root of max(0, F − 1), normalised to sum to 1.

    A neighbour method after it should have `scale="none"`.

    Attributes
    ----------
    f_statistics_ : array of shape (variables,)
        From a one-way ANOVA across the classes.
    weights_ : array of shape (variables,)

    Examples
    --------
    >>> from fewdim import FWeighting
    >>> FWeighting().fit([[0, 1], [1, 2], [5, 2], [6, 1]], [0, 0, 1, 1]).weights_.tolist()
    [1.0, 0.0]
    """

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Compute the weights."""
        data = self._training(X, y)
        moments = class_moments(data.X, data.y, data.n_classes)
        self.mean_ = moments.centre[0]
        self.f_statistics_, self.weights_, self.scale_weights_ = (values[0] for values in weigh(moments))
        self._importance = Importance("F statistic", self.f_statistics_)
        return self

    def transform(self, X: Any) -> Floats:
        """The weighted columns, all of them."""
        return apply_scaling(self._new_rows(X), self.mean_, self.scale_weights_)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """The input's names."""
        return self._input_names(input_features)


def weigh(moments: ClassMoments, most: int | None = None) -> tuple[Floats, Floats, Floats]:
    """The F statistics, the weights, and what the centred columns are multiplied by, each (fits, p)."""
    statistics = moments.f_statistics()
    weights = f_weights(statistics, moments.spread > 0)
    if most is not None and most < weights.shape[1]:
        weights *= highest(weights, most)
        weights /= weights.sum(axis=1, keepdims=True)
    return statistics, weights, scale_weights(moments.spread, "unit") * np.sqrt(weights)
