"""Figures that show how a classifier works, on two variables."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from numpy.typing import ArrayLike

from ..core.arrays import Floats
from ..diagnostics.ellipses import neighbourhood_ellipses
from ..diagnostics.sources import (
    class_numbers,
)
from ..errors import InputError, listing
from ..estimators.base import Training, default_names
from ..estimators.dann import DANN, DANNCV
from ..estimators.inputs import as_matrix, column_names, encode_labels
from ..model.fold import Fold
from ..parameters import whole_number
from .canvas import INK, canvas
from .classes import class_keys, colour, draw_ellipse, draw_points
from .text import shortened

_GRID = 200


def decision_regions(
    estimator: Any, X: Any, y: ArrayLike, variables: Sequence[Any] = (0, 1), *, ax: Axes | None = None
) -> Axes:
    """The classes on two variables, given by name or number, over the regions of any classifier.

    A copy of the classifier is fitted on those two variables alone.
    """
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        raise InputError("Give a classifier first, as in decision_regions(fewdim.LDA(), X, y).")
    data, ax = _plane(X, y, variables, ax)
    (left, right), (low, high) = ax.get_xlim(), ax.get_ylim()
    steps = (np.arange(_GRID) + 0.5) / _GRID
    grid = np.stack(np.meshgrid(left + (right - left) * steps, low + (high - low) * steps), axis=-1)
    winners = class_numbers(data.classes, Fold(data, None).fit(estimator).predict(grid.reshape(-1, 2)))
    tints = to_rgba_array([colour(k) for k in range(data.n_classes)], 0.2)
    image = tints[winners].reshape(_GRID, _GRID, 4)
    ax.imshow(image, extent=(left, right, low, high), origin="lower", aspect="auto", interpolation="none")
    return ax


def neighbourhoods(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    variables: Sequence[Any] = (0, 1),
    *,
    at: ArrayLike | None = None,
    n_neighbors: int = 15,
    ax: Axes | None = None,
) -> Axes:
    """DANN's neighbourhoods on two variables: ellipses that each hold `n_neighbors` rows.

    A copy of the DANN is fitted on those two variables alone. `at` lists the centres, (points, 2); by
    default they are nine rows that lie far apart.
    """
    if not isinstance(estimator, DANN | DANNCV):
        raise InputError(f"{type(estimator).__name__} has no local metric. Give DANN or DANNCV.")
    data, ax = _plane(X, y, variables, ax)
    centres = _far_apart(data.X) if at is None else as_matrix(at)
    count = whole_number("n_neighbors", n_neighbors)
    for ellipse in neighbourhood_ellipses(Fold(data, None).fit(estimator), data.X, centres, count):
        draw_ellipse(ax, ellipse, fill=False, edgecolor=INK, linewidth=1.1, zorder=3)
    ax.plot(*centres.T, "+", color=INK)
    return ax


def _plane(X: Any, y: ArrayLike, variables: Sequence[Any], ax: Axes | None) -> tuple[Training, Axes]:
    """The two variables, and axes with their points drawn."""
    matrix, given = as_matrix(X, allow_missing=True), column_names(X)
    names = list(default_names(matrix.shape[1]) if given is None else given)
    if isinstance(variables, str) or len(variables) != 2:
        raise InputError(f"variables must name two columns, such as {listing(names, 2)}.")
    columns = [_column(variable, names) for variable in variables]
    classes, codes = encode_labels(y, len(matrix))
    data = Training(matrix[:, columns], codes, classes)
    complete = ~np.isnan(data.X).any(axis=1)
    data = replace(data, X=data.X[complete], y=codes[complete])
    x_label, y_label = (shortened(names[column], 2.7) for column in columns)
    ax = canvas(ax, x_label, y_label, keys=class_keys(classes), height=2.9)
    draw_points(ax, data.X, data.y)
    return data, ax


def _column(variable: Any, names: list[str]) -> int:
    if str(variable) in names:
        return names.index(str(variable))
    if isinstance(variable, int | np.integer) and 0 <= variable < len(names):
        return int(variable)
    raise InputError(f"X has no variable {variable!r}. Give a column's number, or one of {listing(names)}.")


def _far_apart(X: Floats, count: int = 9) -> Floats:
    """The rows nearest to a grid over the middle of the data."""
    side = round(count**0.5)
    low, high = np.quantile(X, [0.1, 0.9], axis=0)
    grid = np.stack(np.meshgrid(*np.linspace(low, high, side).T), axis=-1).reshape(-1, 2)
    spans = np.where(high > low, high - low, 1)
    return X[np.unique([np.square((X - point) / spans).sum(axis=1).argmin() for point in grid])]
