"""Centring and scaling, with weight 0 for a constant column."""

import numpy as np
from numpy.typing import NDArray

from .arrays import Bools, Floats
from .threads import blocks, in_threads

SCALE_POWERS = {"none": 0.0, "unit": 1.0, "pareto": 0.5}

# A standard deviation below this share of a column's size is rounding, not variation.
_ROUNDING = 16 * np.finfo(np.float64).eps
_BLOCK_CELLS = 1 << 17


def column_moments(X: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation (divisor n − 1; 0 if constant), without copying X."""
    n, p = X.shape
    # Working from the first row makes a constant column exact. Its distance from the mean is at most √n
    # standard deviations, which bounds the cancellation below.
    sums, squares = np.zeros(p), np.zeros(p)
    for rows in blocks(n, _BLOCK_CELLS // max(p, 1)):
        shifted = X[rows] - X[0]
        sums += np.einsum("ij->j", shifted)
        squares += np.einsum("ij,ij->j", shifted, shifted)
    mean = X[0] + sums / n
    return mean, spread_from(squares - sums * sums / n, n, mean)


def rough_centre(X: Floats) -> Floats:
    """The median of three rows: near enough to subtract, safe from an outlier, exact for a constant."""
    first, middle, last = X[0], X[len(X) // 2], X[-1]
    return np.maximum(np.minimum(first, last), np.minimum(np.maximum(first, last), middle))


def near_origin(X: Floats, centre: Floats, spread: Floats) -> Floats:
    """Rows whose products cancel no digits: X itself if it is as good as centred, and otherwise a copy."""
    return X if np.all(np.abs(centre) <= 3 * spread) else X - centre


def spread_from(scatter: Floats, count: int | Floats, mean: Floats) -> Floats:
    """Standard deviations from centred sums of squares; 0 where they are only rounding."""
    spread = np.sqrt(np.maximum(scatter, 0) / np.maximum(count - 1, 1))
    spread[spread <= _ROUNDING * np.abs(mean)] = 0
    return spread


def scale_weights(spread: Floats, scale: str) -> Floats:
    """What to multiply each centred column by."""
    varies = spread > 0
    divisors = np.where(varies, spread, 1.0) ** SCALE_POWERS[scale]
    return np.where(varies, 1 / divisors, 0.0)


def fit_scaling(X: Floats, scale: str) -> tuple[Floats, Floats]:
    """The mean and weight of each column: `(X - mean) * weight` is the scaled data."""
    mean, spread = column_moments(X)
    return mean, scale_weights(spread, scale)


def apply_scaling(X: Floats, mean: Floats, weight: Floats) -> Floats:
    """A scaled copy of X, in C order."""
    scaled = np.subtract(X, mean, order="C")
    scaled *= weight
    return scaled


def project(X: Floats, mean: Floats, directions: Floats) -> Floats:
    """`(X - mean) @ directions`, without a copy of X."""
    parts = blocks(len(X), max(8, _BLOCK_CELLS // X.shape[1]))
    return np.vstack([(X[rows] - mean) @ directions for rows in parts])


def fold_spreads(X: Floats, train: Bools, shift: Floats, sums: Floats, squares: Floats) -> Floats:
    """Each fold's standard deviations, from its training rows' sums and squares of `X - shift`."""
    counts = train.sum(axis=1, keepdims=True)
    scatter = squares - sums * sums / counts
    spread = spread_from(scatter, counts, shift + sums / counts)
    # Where held-out rows carry nearly all of a column's variation, the subtraction leaves only rounding.
    doubtful = scatter < 1e-5 * squares
    for fold in np.flatnonzero(doubtful.any(axis=1)):
        spread[fold, doubtful[fold]] = column_moments(X[np.ix_(train[fold], doubtful[fold])])[1]
    return spread


def order_statistics(X: Floats, places: NDArray | list[int]) -> Floats:
    """Each column's values at these places from the lowest, (places, p)."""
    parts = blocks(X.shape[1], _BLOCK_CELLS // 4 // len(X))
    found = in_threads(
        lambda part: np.sort(X[:, part].T.copy()).take(places, axis=1), parts, worthwhile=len(parts) > 50
    )
    return np.vstack(found).T.copy()


def column_quantiles(X: Floats, level: float, *, positive: bool = False) -> Floats:
    """A quantile of each column's values, or of its positive ones; NaN where there are none.

    Sorting puts NaN last, and is far quicker than `nanquantile`.
    """
    quantiles = np.empty(X.shape[1])
    for part in blocks(X.shape[1], 2 * _BLOCK_CELLS // len(X)):
        columns = np.array(X[:, part].T, order="C")
        if positive:
            columns[columns <= 0] = np.nan
        columns.sort(axis=1)
        places = level * (len(X) - 1 - np.count_nonzero(np.isnan(columns), axis=1))
        low, high = (columns[np.arange(len(columns)), end(places).astype(int)] for end in (np.floor, np.ceil))
        quantiles[part] = low + (high - low) * (places % 1)
    return quantiles
