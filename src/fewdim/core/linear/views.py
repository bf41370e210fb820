"""Ways to look at rows, each learned from some reference rows without their labels.

A model file holds only the reference rows and a view's name, so what a name means never changes.
"""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from ..arrays import Floats
from ..scaling import apply_scaling, fit_scaling

VIEWS = ("plain", "unit", "ranks", "snv", "slopes")
_RANKS = 16
_SLOPE_REACH = 5
_FEWEST_FOR_A_CURVE = 50


class View:
    """Centred values of rows in one of the VIEWS; or their Gaussian likeness to the reference rows there."""

    def __init__(self, name: str, reference: Floats) -> None:
        self._shape = _shaper(name, reference)
        shaped = self._shape(reference)
        mean, weights = fit_scaling(shaped, "unit" if name in ("unit", "slopes") else "none")
        if name == "ranks":  # which would make much of a constant's rounding
            weights *= fit_scaling(reference, "none")[1]
        self._scaling = mean, weights
        self.reference = apply_scaling(shaped, *self._scaling)

    def values(self, X: Floats) -> Floats:
        return apply_scaling(self._shape(X), *self._scaling)

    def likeness(self, values: Floats) -> Floats:
        distances = self._reference_distances if values is self.reference else self._squared_distances(values)
        return np.exp(-distances / self._width)

    def _squared_distances(self, values: Floats) -> Floats:
        lengths = np.vecdot(values, values)[:, None] + np.vecdot(self.reference, self.reference)
        return np.maximum(lengths - 2 * (values @ self.reference.T), 0)

    @cached_property
    def _reference_distances(self) -> Floats:
        return self._squared_distances(self.reference)

    @cached_property
    def _width(self) -> float:
        distances = self._reference_distances
        apart = distances[distances > 1e-9 * distances.max()]
        return float(np.median(apart)) if apart.size else 1.0


def _shaper(name: str, reference: Floats) -> Callable[[Floats], Floats]:
    if name == "ranks":
        places = ((np.arange(_RANKS) + 0.5) / _RANKS * len(reference)).astype(np.intp)
        knots = np.ascontiguousarray(np.sort(np.ascontiguousarray(reference.T))[:, places].T)
        return partial(_ranks, knots)
    return {"snv": _standard_rows, "slopes": _slopes}.get(name, lambda X: X)


def _ranks(knots: Floats, X: Floats) -> Floats:
    counts = np.zeros(X.shape, dtype=np.uint8)
    for knot in knots:
        counts += knot < X
    return counts.astype(np.float64)


def _standard_rows(X: Floats) -> Floats:
    return apply_scaling(X.T, *fit_scaling(X.T, "unit")).T


def _slopes(X: Floats) -> Floats:
    """Savitzky and Golay's first derivative of the standardised rows, up to a factor."""
    from scipy.ndimage import correlate1d

    return correlate1d(_standard_rows(X), np.arange(-_SLOPE_REACH, _SLOPE_REACH + 1.0), mode="nearest")


def are_curves(X: Floats) -> bool:
    """Whether neighbouring variables are far more alike than distant ones, as in spectra."""
    if X.shape[1] < _FEWEST_FOR_A_CURVE:
        return False
    scaled = apply_scaling(X[:50], *fit_scaling(X[:50], "unit"))
    near, far = (
        np.median(np.square(scaled[:, lag:] - scaled[:, :-lag]).mean(axis=0)) for lag in (1, X.shape[1] // 3)
    )
    return bool(near < min(0.3, far / 2))
