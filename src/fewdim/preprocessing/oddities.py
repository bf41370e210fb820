"""The few cells, rows and columns that are unlike the rest of a table, and must not speak for it."""

import numpy as np

from ..core.arrays import Bools, Floats, ceil_div
from ..core.scaling import column_moments

STRAY_NEGATIVES = 0.01  # the most that `negative_share` may be in a table of amounts

_SAMPLED_ROWS, _SAMPLED_COLUMNS = 500, 1000
_MOST_BESIDE = 20
_MOST_CANDIDATES = 200
_ROUNDING = 1e-4  # of a total


def some_rows(X: Floats) -> Floats:
    """Evenly spaced rows, enough to judge a table by."""
    return X[:: ceil_div(len(X), _SAMPLED_ROWS)]


def some_columns(n_columns: int, most: int = _SAMPLED_COLUMNS) -> slice:
    return slice(0, n_columns, ceil_div(n_columns, most))


def odd_rows(X: Floats) -> Bools:
    """Rows that are far out in most columns, or lowest in nearly all, as a blank is. A tenth at most."""
    ordered = np.sort(X, axis=0)
    bottom, low, high = ordered[[len(X) // 20, len(X) // 4, -1 - len(X) // 4]]
    spread = high - low
    outside = (np.abs(X - (low + high) / 2) > 3.5 * spread)[:, spread > 0]
    lowest = (bottom >= X)[:, bottom < low]
    far_out = outside.sum(axis=1) > 0.5 * outside.shape[1]
    blank = lowest.sum(axis=1) > max(0.9 * lowest.shape[1], 4)
    odd = far_out | blank
    return odd if odd.sum() <= ceil_div(len(X), 10) else np.zeros_like(odd)


def _clearly_negative(X: Floats) -> Bools:
    """Subtracting a blank leaves small negative values, which are as good as zero."""
    values = np.where(np.isnan(X), 0, X)
    return values < -0.1 * np.abs(values).mean(axis=0)


def negative_share(X: Floats) -> float:
    """The share of cells that are clearly negative, but for the worst twentieth of rows and of columns."""
    sample = some_rows(X)[:, some_columns(X.shape[1])]
    if not (sample < 0).any():
        return 0.0
    negative = _clearly_negative(sample)
    n, p = negative.shape
    negative = negative[:, np.argsort(negative.sum(axis=0), kind="stable")[: p - p // 20]]
    spared_rows = ceil_div(n, 20) if n >= 5 else 0
    return float(np.sort(negative.mean(axis=1))[: n - spared_rows].mean())


def signed_columns(X: Floats) -> Bools:
    """Columns that are negative too often for it to be an accident."""
    rows = some_rows(X)
    signed = rows.min(axis=0) < 0
    signed[signed] = _clearly_negative(rows[:, signed]).sum(axis=0) > max(2, 0.1 * len(rows))
    return signed


def are_whole(X: Floats) -> bool:
    """Whether nine in ten of the positive values are whole numbers."""
    positive = X > 0
    return bool(np.count_nonzero(positive & (X.round() != X)) <= 0.1 * np.count_nonzero(positive))


def are_level(totals: Floats) -> bool:
    """Whether four rows in five have the same total, within 2%."""
    return bool(np.mean(_departures(totals) <= 0.02) >= 0.8)


def _departures(totals: Floats) -> Floats:
    """How far each total lies from the typical one, as a share of it. None counts for more than a tenth."""
    typical = np.median(totals)
    return np.minimum(np.abs(totals / typical - 1), 0.1) if typical > 0 else np.full(len(totals), 0.1)


def columns_beside(X: Floats) -> Bools:
    """Columns that are no part of the samples' totals, such as age beside shares or counts."""
    beside = signed_columns(X)
    amounts = np.maximum(some_rows(X), 0)
    amounts[:, beside] = 0
    most = min(max(3, X.shape[1] // 5), X.shape[1] // 3, _MOST_BESIDE)
    totals = amounts.sum(axis=1)
    mean, spread = column_moments(amounts)
    # Only a column that varies widely can make the totals uneven.
    candidates = np.argsort(-spread, kind="stable")[:_MOST_CANDIDATES]
    whole = are_whole(amounts[:, some_columns(X.shape[1])])
    # The totals of counts are seldom level, so a long search would be wasted.
    spoilers = _spoil_level_totals(amounts[:, candidates], totals, min(most, 3) if whole else most)
    if spoilers is not None:
        beside[candidates[spoilers]] = True
    elif whole:
        steady = np.flatnonzero(_steadier_than(totals, mean, spread))
        if len(steady) <= most:
            beside[steady] = ~_follow(amounts[:, steady], totals)
    return beside


def _steadier_than(totals: Floats, mean: Floats, spread: Floats) -> Bools:
    """A count rises and falls with the depth, so for its size it varies at least as much."""
    low, high = np.quantile(totals, [0.05, 0.95])
    depths = np.clip(totals, low, high)
    return spread * depths.mean() < 0.7 * mean * depths.std()


def _follow(X: Floats, totals: Floats) -> Bools:
    """The columns that rise with the totals at least half as fast as in proportion."""
    depths = np.log1p(totals) - np.log1p(totals).mean()
    return depths @ np.log1p(X) >= 0.5 * depths @ depths


def _spoil_level_totals(X: Floats, totals: Floats, most: int) -> list[int] | None:
    """The few columns without which the totals are level; None if there are no such columns."""
    taken: list[int] = []
    left = [totals]  # after each column that is taken
    while len(taken) < most and _departures(left[-1]).mean() > _ROUNDING:
        usual = _usual_totals(left[-1])
        variances = (left[-1][usual, None] - X[usual]).var(axis=0)
        variances[taken] = np.inf
        if variances.min() >= 0.95 * left[-1][usual].var():
            break
        taken.append(int(variances.argmin()))
        left.append(left[-1] - X[:, taken[-1]])
    # Taking away any large column evens the totals a little. Taking the right ones evens them abruptly.
    unevenness = np.array([_departures(remaining).mean() for remaining in left])
    enough = int(np.argmax(unevenness <= 2 * unevenness.min() + _ROUNDING))
    if are_level(left[enough]) and unevenness[enough] <= unevenness[0] / 3:
        return taken[:enough]
    return [] if are_level(totals) else None


def _usual_totals(totals: Floats) -> Bools:
    """All but the odd rows. A rare flag beside shares doubles a total, which must stay in view."""
    low, typical, high = np.quantile(totals, [0.1, 0.5, 0.9], method="nearest")
    return (totals >= typical - 1.5 * (high - low)) & (totals <= typical + 1.5 * max(high - low, typical))
