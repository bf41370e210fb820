"""Transformations of raw measurements."""

import zlib

import numpy as np

from ..core.arrays import Floats
from ..core.scaling import column_quantiles, fit_scaling

TRANSFORMS = ("none", "log", "log-share", "rarefy", "clr", "snv")
LOGARITHMIC = ("log", "log-share", "rarefy", "clr")
PER_SAMPLE = ("log-share", "rarefy", "clr", "snv")


def fit_offsets(X: Floats, transformation: str) -> Floats:
    """What is added to each column before the logarithm, so that zeros lie just below the small values."""
    if transformation == "log":
        return np.nan_to_num(column_quantiles(X, 0.1, positive=True) / 2, nan=1.0)
    if transformation == "rarefy":  # one count at the depth that samples are thinned to
        return np.full(X.shape[1], 1 / max(float(np.quantile(X.sum(axis=1), 0.05)), 1.0))
    if transformation in ("log-share", "clr"):
        # A sample's smallest share is its detection limit; the shallow samples set it for all.
        totals = X.sum(axis=1)
        limits = X.min(axis=1, where=X > 0, initial=np.inf)[totals > 0] / totals[totals > 0]
        return np.full(X.shape[1], np.quantile(limits, 0.9) if len(limits) else 1.0)
    return np.zeros(X.shape[1])


def apply_transform(X: Floats, transformation: str, offsets: Floats) -> Floats:
    """A transformed copy, or X itself for "none". Before a logarithm, a negative value counts as zero."""
    if transformation == "none":
        return X
    if transformation == "snv":
        mean, weight = fit_scaling(X.T, "unit")
        return (X - mean[:, None]) * weight[:, None]
    values = np.maximum(X, 0)
    if transformation == "rarefy":
        _thin(values, 1 / offsets[0])
    if transformation != "log":
        values /= np.maximum(values.sum(axis=1, keepdims=True), np.finfo(np.float64).tiny)
    values += offsets
    np.log(values, out=values)
    if transformation == "clr":
        values -= values.mean(axis=1, keepdims=True)
    return values


def _thin(counts: Floats, depth: float) -> None:
    """Subsample each deeper row to about `depth` counts, in place.

    A row seeds its own draw, so it comes out the same alone and in a batch. NumPy never changes
    RandomState's stream, so it also does for a saved model.
    """
    random = np.random.RandomState()
    for row in counts:
        if (total := row.sum()) > depth:
            whole = np.minimum(row, 2.0**62).round().astype("<i8")
            random.seed(zlib.crc32(whole.tobytes()))
            row[:] = random.binomial(whole, depth / total)
