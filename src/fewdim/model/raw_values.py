"""Signs in a new sample's raw values that preprocessing would hide: scale, gaps, flatness."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..core.arrays import Bools, Floats, ceil_div
from ..core.scaling import column_quantiles

UNLIKE, SCALE, MISSING = "unlike any class", "another scale", "mostly missing"

_SIZE_FACTOR, _SUSPECT_FACTOR = 3, 1.5
_FEWEST_FOR_A_SHAPE, _MANY = 10, 20


@dataclass(frozen=True)
class RawValues:
    """What the training rows look like before preprocessing."""

    magnitudes: Floats  # (p,) each variable's mean absolute value
    extremes: Floats  # (2, p) the 5th and 95th percentiles of that value
    size_range: Floats  # the 5th and 95th percentiles of the logarithm of a row's size
    gap_share: float  # the 95th percentile
    negative_share: float  # of a row's values, likewise
    flat_share: float  # of the rows
    resemblance: float  # the 5th percentile of a row's rank correlation with the magnitudes

    @classmethod
    def of(cls, X: Floats) -> "RawValues":
        present = ~np.isnan(X)
        magnitudes = np.abs(X).sum(axis=0, where=present) / np.maximum(present.sum(axis=0), 1)
        sizes = np.quantile(np.log(_sizes(X, magnitudes)), [0.05, 0.95])
        resemblance = np.quantile(_resemblance(X[:: ceil_div(len(X), 50)], magnitudes), 0.05)
        negatives = np.quantile(_negative_shares(X, magnitudes), 0.95)
        gaps = np.quantile(1 - present.mean(axis=1), 0.95)
        extremes = np.nan_to_num(
            [column_quantiles(np.abs(X[:: ceil_div(len(X), 100)]), level) for level in (0.05, 0.95)]
        )
        return cls(
            magnitudes,
            extremes,
            sizes,
            float(gaps),
            float(negatives),
            float(_are_flat(X).mean()),
            float(resemblance),
        )

    def reasons(self, X: Floats, given: Bools, is_far: Bools, decisive: Bools) -> tuple[np.ndarray, Floats]:
        """Why each row is outside, or ""; and its size, with 1 as that of the training rows."""
        gaps, values, magnitudes = np.isnan(X), X[:, given], self.magnitudes[given]
        most_gaps = max(0.5, (1 + self.gap_share) / 2)
        is_empty = gaps[:, given].mean(axis=1) > min(most_gaps, 0.985)
        if decisive.any():
            is_empty |= gaps[:, decisive].all(axis=1) & (self.gap_share < 0.25)
        sizes, (low, high) = _sizes(values, magnitudes), self.size_range
        beyond = np.maximum(low - np.log(sizes), np.log(sizes) - high)
        is_flat = _are_flat(values) & (self.flat_share == 0) & (given.all() or self.extremes[0, given].any())
        # A logarithm in the model would take logarithms that are given for amounts as zeros.
        is_signed = (_negative_shares(values, magnitudes) > 0.25) & (self.negative_share < 0.02)
        is_outside = is_far | is_flat | is_signed | self._are_out_of_scale(values, given, beyond)
        is_scaled = is_outside & ~is_flat & (beyond > np.log(_SUSPECT_FACTOR)) & (values != 0).any(axis=1)
        if is_scaled.any() and given.sum() >= _FEWEST_FOR_A_SHAPE and self.resemblance > 0.3:
            is_scaled[is_scaled] = _resemblance(values[is_scaled], magnitudes) > self.resemblance / 2
        return np.select([is_empty, is_scaled, is_outside], [MISSING, SCALE, UNLIKE], ""), sizes

    def _are_out_of_scale(self, values: Floats, given: Bools, beyond: Floats) -> Bools:
        """A few variables vary far more in size than all do, so each of them is allowed its extreme."""
        is_most = given.all() or (
            given.sum() >= _MANY and self.magnitudes[given].sum() > 0.8 * self.magnitudes.sum()
        )
        if is_most:
            return beyond > max(np.log(_SIZE_FACTOR), np.ptp(self.size_range) / 4)
        totals, (least, most) = (
            np.nansum(np.abs(values), axis=1),
            self.extremes[:, given] @ ~np.isnan(values).T,
        )
        return (totals < least / _SIZE_FACTOR) | ((totals > most * _SIZE_FACTOR**2) & (least > 0))


def _sizes(X: Floats, magnitudes: Floats) -> Floats:
    present = ~np.isnan(X)
    return (np.abs(X).sum(axis=1, where=present) + 1e-150) / (present @ magnitudes + 1e-150)


def _negative_shares(X: Floats, magnitudes: Floats) -> Floats:
    """Not counting the small values that subtracting a blank leaves."""
    return np.mean(-0.5 * magnitudes > X, axis=1)


def _are_flat(X: Floats) -> Bools:
    is_level = np.fmax.reduce(X, axis=1) == np.fmin.reduce(X, axis=1)
    return is_level & (X.shape[1] >= _FEWEST_FOR_A_SHAPE)


def _resemblance(X: Floats, magnitudes: Floats) -> Floats:
    step = ceil_div(X.shape[1], 500)
    ranks = pd.DataFrame(np.vstack([magnitudes[::step], np.abs(X[:, ::step])])).rank(axis=1).to_numpy()
    centred = np.nan_to_num(ranks - ((~np.isnan(ranks)).sum(axis=1, keepdims=True) + 1) / 2)
    directions = centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-9)
    return directions[1:] @ directions[0]
