"""Ways to look at rows, each learned from some reference rows without their labels.

A model file holds only the reference rows and a view's name, so what a name means never changes.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..arrays import Floats
from ..compiled import kernel
from ..scaling import apply_scaling, fit_scaling, order_statistics
from ..threads import lazy, row_products

VIEWS = ("plain", "unit", "ranks", "snv", "slopes")
_RANKS = 16
_SLOPE_REACH = 5
_FEWEST_FOR_A_CURVE = 50


class View:
    """Centred values of rows in one of the VIEWS; or their Gaussian likeness to the reference rows there."""

    def __init__(self, name: str, rows: Floats) -> None:
        self._rows, self._shape = rows, _shaper(name, rows)
        shaped = self._shape(rows)
        self._mean, self._weights = fit_scaling(shaped, "unit" if name in ("unit", "slopes") else "none")
        self.reference = self._scaled(shaped, rows)

    def values(self, X: Floats) -> Floats:
        return self._scaled(self._shape(X), X)

    def _scaled(self, shaped: Floats, given: Floats) -> Floats:
        values = np.subtract(shaped, self._mean, out=None if np.may_share_memory(shaped, given) else shaped)
        values *= self._weights
        return values

    @lazy
    def reference(self) -> Floats:
        return self.values(self._rows)

    @lazy
    def gram(self) -> Floats:
        return row_products(self.reference)

    def forget(self) -> None:
        """Free what is as large as the rows. It is computed again when needed."""
        vars(self).pop("reference", None)

    def likeness(self, values: Floats | None = None) -> Floats:
        """By default, of the reference rows to each other."""
        distances = self._squared_distances(values)
        distances *= -1 / self._width
        return np.exp(distances, out=distances)

    def _squared_distances(self, values: Floats | None) -> Floats:
        lengths = np.diag(self.gram)
        distances = -2 * (self.gram if values is None else values @ self.reference.T)
        distances += lengths
        distances += (lengths if values is None else np.vecdot(values, values))[:, None]
        return np.maximum(distances, 0, out=distances)

    @lazy
    def _width(self) -> float:
        distances = self._squared_distances(None)
        apart = distances[distances > 1e-9 * distances.max()]
        return float(np.median(apart)) if apart.size else 1.0


def _shaper(name: str, reference: Floats) -> Callable[[Floats], Floats]:
    if name == "ranks":
        places = ((np.arange(_RANKS) + 0.5) / _RANKS * len(reference)).astype(np.intp)
        return partial(_ranks, order_statistics(reference, places), fit_scaling(reference, "none")[1])
    return {"snv": _standard_rows, "slopes": _slopes}.get(name, np.asarray)


def _ranks(knots: Floats, varies: Floats, X: Floats) -> Floats:
    """A constant column stays so, although ranks would make much of its rounding."""
    ranks = np.zeros(X.shape)
    _count_knots_below(knots, varies, np.require(X, requirements=["C", "W"]), ranks)
    return ranks


@kernel
def _count_knots_below(knots: Floats, varies: Floats, X: Floats, counts: Floats) -> None:
    for start in range(0, X.shape[1], 128):
        part = slice(start, start + 128)
        for i in range(len(X)):
            values, own, step = X[i, part], counts[i, part], varies[part]
            for level in range(len(knots)):
                knot = knots[level, part]
                for j in range(len(own)):
                    own[j] += step[j] if knot[j] < values[j] else 0.0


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
