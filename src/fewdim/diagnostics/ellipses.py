"""Ellipses of classes and of DANN's neighbourhoods."""

from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Floats

# The chi-square quantile with two degrees of freedom that holds 95% of a Gaussian.
_RADIUS_SQUARED = -2 * np.log(0.05)


class Ellipse(NamedTuple):
    centre: Floats
    width: float
    height: float
    angle: float  # of the width, in degrees


def _ellipse(centre: Floats, shape: Floats) -> Ellipse:
    """The points x with (x − centre)ᵀ shape⁻¹ (x − centre) = 1."""
    squares, axes = np.linalg.eigh(shape)
    height, width = 2 * np.sqrt(np.maximum(squares, 0))
    return Ellipse(centre, width, height, float(np.degrees(np.arctan2(axes[1, 1], axes[0, 1]))))


def class_ellipse(points: Floats) -> Ellipse | None:
    """Where 95% of a Gaussian with these points' mean and covariance lies; None for under three points."""
    return _ellipse(points.mean(axis=0), _RADIUS_SQUARED * np.cov(points.T)) if len(points) > 2 else None


def neighbourhood_ellipses(dann: Any, X: Floats, queries: Floats, n_neighbors: int) -> list[Ellipse]:
    """Around each query, the contour of DANN's metric through the last of that many nearest rows of X."""
    ellipses = []
    for query, scaled_metric in zip(queries, dann.local_metric(queries), strict=True):
        metric = scaled_metric * np.outer(dann.scale_weights_, dann.scale_weights_)
        distances = np.sort(np.vecdot((X - query) @ metric, X - query))
        ellipses.append(_ellipse(query, distances[min(n_neighbors, len(X)) - 1] * np.linalg.pinv(metric)))
    return ellipses
