"""Whether gaps are values below a detection limit or are missing at random, and what to fill in.

Three signs show a limit. None needs the labels.

- A column's values stop abruptly at the low end, as if the tail were cut off.
- The fainter a column, the more gaps it has.
- The fainter a sample, the more gaps it has.
"""

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from ..core.arrays import Bools, Floats, Ints
from ..core.scaling import column_quantiles
from ..core.threads import blocks
from .oddities import are_whole, some_columns, some_rows

_FEWEST_VALUES = 8
_TAIL = 40  # the most values that count as a column's end
_BLOCK_COLUMNS = 5000


def fill_values(X: Floats) -> tuple[Floats, Bools]:
    """What a gap in each column gets, and whether that is a low value and not the median."""
    values, low = column_quantiles(X, 0.5), np.zeros(X.shape[1], dtype=bool)
    if not np.isnan(X.sum()):
        return values, low
    rows, least = some_rows(X), np.nanmin(X, axis=0)
    if _gaps_are_zeros(rows, least):
        return np.zeros_like(values), ~low
    # Where zeros are written out, a gap means something else.
    gapped = np.flatnonzero(np.isnan(rows).any(axis=0) & ~np.isnan(rows).all(axis=0) & (least != 0))
    if not len(gapped):
        return values, low
    logged = (least > 0) & (np.mean(least < 0) < 0.25)  # in a signed table, no column is an amount
    levels = _levels(rows[:, gapped], logged[gapped])
    low_ends, high_ends = np.hstack(
        [_abrupt_ends(levels[:, part]) for part in blocks(len(gapped), _BLOCK_COLUMNS)]
    )
    # Values that stop abruptly at both ends just have a range, as ages do.
    evidence = low_ends - np.maximum(high_ends, 0)
    all_bounded = high_ends.sum() > max(low_ends.sum() / 2, 0)
    share_cut = 0.0 if all_bounded else _share_cut_off(evidence)
    if _fainter_has_more_gaps(levels, values[gapped]):
        low = least != 0  # also the complete columns, for the gaps of new samples
        # Where the limit leaves sharp edges, a column that has its whole tail was not cut.
        low[gapped] = (evidence > -4) | (share_cut == 0)
    elif share_cut:
        low[gapped] = evidence > np.log((1 - share_cut) / share_cut)
    else:
        low[gapped] = evidence > 4 + 2 * np.log(len(gapped))  # the best of many columns must stand out more
    values[low] = _below(least[low], rows[:, low], logged[low])
    return values, low


def _gaps_are_zeros(rows: Floats, least: Floats) -> bool:
    """Some tools leave a zero blank. Then the shares still add up, or the counts go down to 1."""
    if least.min() <= 0 or np.isnan(rows).mean() < 0.25 or rows.shape[1] < 10:
        return False
    if are_whole(rows[:, some_columns(rows.shape[1])]):
        return bool(np.mean(least <= 2) >= 0.25 and np.nanmax(rows) >= 20 and _some_are_rare(rows))
    low, high = np.quantile(np.nansum(rows, axis=1), [0.25, 0.75])
    return bool(high <= 1.005 * low)


def _some_are_rare(rows: Floats) -> bool:
    """Chance would spread the gaps evenly over the columns."""
    shares = np.isnan(rows).mean(axis=0)
    return bool(shares.var() > 3 * shares.mean() * (1 - shares.mean()) / len(rows))


def _levels(rows: Floats, logged: Bools) -> Floats:
    return np.log(rows, out=rows.copy(), where=logged)


def _below(least: Floats, rows: Floats, logged: Bools) -> Floats:
    """Half a standard deviation below each column's least value, on the log scale for amounts."""
    spread = np.ma.masked_invalid(_levels(rows, logged)).std(axis=0).filled(0)
    return np.where(logged, least * np.exp(-spread / 2), least - spread / 2)


def _fainter_has_more_gaps(levels: Floats, medians: Floats) -> bool:
    """Among the columns, or among the samples."""
    columns = some_columns(levels.shape[1])
    sample = levels[:, columns]
    gaps = np.isnan(sample)
    deviations = np.nan_to_num(sample - np.nanmean(sample, axis=0))
    counts = np.count_nonzero(~gaps, axis=1)
    seen = counts > 0
    row_levels = deviations.sum(axis=1)[seen] / counts[seen]
    return _fall_with(gaps.sum(axis=0), medians[columns]) or _fall_with(gaps.sum(axis=1)[seen], row_levels)


def _fall_with(gaps: Ints, levels: Floats) -> bool:
    """Whether the rank correlation is significant, and so strong that the level explains most gaps."""
    if np.ptp(gaps) == 0 or np.ptp(levels) == 0:
        return False
    correlation = np.corrcoef(rankdata(gaps), rankdata(levels))[0, 1]
    return bool(-correlation > max(0.5, 3 / np.sqrt(len(gaps))))


def _share_cut_off(evidence: Floats) -> float:
    """The most likely share of columns that lack their low tail; 0 if odd shapes could explain it."""
    shares = np.linspace(0.05, 0.95, 10)
    odds = np.exp(np.clip(evidence, -4, 4))  # no one column decides for the others
    support = np.log(1 - shares[:, None] + shares[:, None] * odds).sum(axis=1)
    best = float(shares[support.argmax()])
    return best if best > 0.4 and support.max() > 6 else 0.0


def _abrupt_ends(levels: Floats) -> Floats:
    """The log odds that a column's gaps are its lowest values, and that they are its highest; (2, p)."""
    ordered, counts = np.sort(levels, axis=0), np.count_nonzero(~np.isnan(levels), axis=0)
    evidence = np.zeros((2, len(counts)))
    # A tail that lacks only its tip looks like one that is a little shorter than normal.
    telling = (counts >= _FEWEST_VALUES) & (counts <= 0.96 * len(levels))
    for count in np.unique(counts[telling]):
        alike = counts == count
        values = ordered[:count, alike]
        evidence[:, alike] = [_abruptness(end, len(levels)) for end in (values, -values[::-1])]
    return evidence


def _abruptness(values: Floats, n_rows: int) -> Floats:
    """The log likelihood ratio of a cut normal tail to a whole one, from the steps between sorted values.

    The steps are nearly independent and exponential. They widen towards the end of a whole tail.
    """
    count = len(values)
    ranks = np.arange(1, min(count // 2, _TAIL) + 2)
    steps = np.diff(values[: len(ranks)], axis=0)
    # Ties look abrupt, but are a matter of rounding or of categories.
    graded = np.count_nonzero(steps, axis=0) >= 0.6 * len(steps)

    def log_likelihood(positions: Floats) -> Floats:
        expected = np.diff(ndtri(positions))
        scale = (steps[:, graded] / expected[:, None]).mean(axis=0)
        return -np.log(expected).sum() - len(expected) * np.log(scale)

    ratios = np.zeros(values.shape[1])
    cut, whole = (n_rows - count + ranks) / (n_rows + 1), ranks / (count + 1)
    ratios[graded] = log_likelihood(cut) - log_likelihood(whole)
    return ratios
