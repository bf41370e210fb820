"""Projection on the directions in which the class means differ."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Bools, Floats
from ..core.class_moments import class_moments
from ..core.neighbours.projection import between_class_axes, local_between_class_axes
from ..core.scaling import SCALE_POWERS, apply_scaling, project, scale_weights
from ..errors import InputError
from ..parameters import one_of, whole_number
from .base import Estimator, Projector, Training


class BetweenClassAxes(Estimator):
    """What the estimators that project on between-class directions keep."""

    mean_: Floats
    scale_weights_: Floats
    components_: Floats
    eigenvalues_: Floats = np.empty(0)  # a loaded model has none

    def on_axes(self, X: Floats) -> Floats:
        """Checked rows, projected."""
        return project(X, self.mean_, (self.components_ * self.scale_weights_).T)


@dataclass(eq=False, repr=False, kw_only=True)
class BetweenClassProjection(Projector, BetweenClassAxes):
    """The leading eigenvectors of the between-class covariance.

    The projected values are not rescaled, so a neighbour method after it should have `scale="none"`.

    Parameters
    ----------
    n_components : int or None
        None keeps all: one fewer than the classes, or any number with neighbourhoods.
    neighborhood_size : int or None
        If set, the covariance is the mean of those in each row's neighbourhood.
    scale : "none", "unit" or "pareto"

    Attributes
    ----------
    eigenvalues_ : array of shape (components,)
    components_ : array of shape (components, variables)

    Examples
    --------
    >>> from fewdim import BetweenClassProjection, datasets
    >>> data = datasets.four_gaussians()
    >>> BetweenClassProjection(n_components=2).fit_transform(data.X, data.y).shape
    (400, 2)
    """

    n_components: int | None = None
    neighborhood_size: int | None = None
    scale: str = "none"

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Find the directions."""
        data = self._training(X, y)
        most = most_axes(data, self.neighborhood_size)
        n_axes = most if self.n_components is None else whole_number("n_components", self.n_components)
        if n_axes > most:
            raise InputError(
                f"n_components={n_axes} is more directions than these data have. Give at most {most}."
            )
        fitted = fit_projections(data, None, self.scale, self.neighborhood_size, n_axes)
        self.mean_, self.scale_weights_, self.eigenvalues_, self.components_ = fitted[0]
        return self

    def transform(self, X: Any) -> Floats:
        """The projected rows, (rows, components)."""
        return self.on_axes(self._new_rows(X))

    def _n_outputs(self) -> int:
        return len(self.components_)


def most_axes(data: Training, neighborhood_size: int | None) -> int:
    return min(data.X.shape[1], (data.n_classes if neighborhood_size is None else len(data.y)) - 1)


def fit_projections(
    data: Training, train: Bools | None, scale: Any, neighborhood_size: Any, n_axes: int
) -> list[tuple[Floats, Floats, Floats, Floats]]:
    """(mean, scale weights, eigenvalues, components) for each training mask, or for all rows."""
    moments = class_moments(data.X, data.y, data.n_classes, train)
    weights = scale_weights(moments.spread, one_of("scale", scale, SCALE_POWERS))
    fitted = []
    for fit, (mean, weight) in enumerate(zip(moments.centre, weights, strict=True)):
        if neighborhood_size is None:
            axes = between_class_axes(moments.means[fit] * weight, moments.counts[fit], n_axes)
        else:
            rows = slice(None) if train is None else train[fit]
            size = min(whole_number("neighborhood_size", neighborhood_size, 2), len(data.y[rows]))
            axes = local_between_class_axes(
                apply_scaling(data.X[rows], mean, weight), data.y[rows], size, n_axes
            )
        fitted.append((mean.copy(), weight.copy(), *axes))
    return fitted
