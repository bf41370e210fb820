"""The rule that recognises a kind of data from its values, and the preprocessing that suits each kind."""

import numpy as np
from scipy.special import fdtrc

from ..core.arrays import Bools, Floats, Ints
from ..core.class_moments import class_moments
from ..core.scaling import apply_scaling, column_quantiles, fit_scaling
from .oddities import (
    STRAY_NEGATIVES,
    are_level,
    are_whole,
    columns_beside,
    negative_share,
    odd_rows,
    some_columns,
    some_rows,
)

# kind: (transform, scale)
RECIPES = {
    "counts": ("log-share", "none"),
    "counts whose depth differs by class": ("rarefy", "none"),
    "shares": ("log-share", "none"),
    "spectra": ("none", "none"),
    "intensities": ("log", "pareto"),
    "skewed measurements": ("log", "unit"),
    "measurements": ("none", "unit"),
}

_WHOLE_SPECTRA = "derivative1", "none"

_MANY_VARIABLES = 50
_SMOOTH = 0.15  # one less the correlation of neighbours
_FEW_COLUMNS = 60
_TOO_MANY_FOR_MIXED_UNITS = 100


def recipe_for(kind: str, filled: Floats) -> tuple[str, str]:
    """The transform and the scale."""
    return _WHOLE_SPECTRA if kind == "spectra" and _are_whole_spectra(some_rows(filled)) else RECIPES[kind]


def _are_whole_spectra(rows: Floats) -> bool:
    """Whether the rows share a shape, unlike centred spectra, and no column juts out of it, as age would."""
    centred = rows - rows.mean(axis=1, keepdims=True)
    spread = np.median(centred.std(axis=1))
    steps = np.median(np.abs(np.diff(rows[:50], axis=1)), axis=0)
    return bool(np.median(centred, axis=0).std() > 0.4 * spread and steps.max() < 3 * spread)


def kind_of(X: Floats, filled: Floats, y: Ints | None) -> str:
    """One of RECIPES, for rows with and without their gaps.

    The labels serve only to see whether depth would give them away, and can only have more of it removed.
    """
    amounts = negative_share(X) <= STRAY_NEGATIVES
    # Signed data can only be spectra or measurements, which a few columns settle.
    table = _Sample(
        X, filled, some_columns(X.shape[1]) if amounts else some_columns(X.shape[1], _FEW_COLUMNS)
    )
    if not table.values.size:
        return "measurements"
    near = far = 1.0
    if table.n_variables >= _MANY_VARIABLES and np.median(table.zeros) < 0.5:
        near = table.distance(1)
        far = table.distance(table.n_variables // 3) if near < _SMOOTH else far
    # A factor common to all variables, such as depth, raises both correlations.
    smooth = near < min(_SMOOTH, far / 2)
    if amounts and not (smooth and near < far / 10) and (table.whole or table.sparse):
        totals = np.sum(filled, axis=1, where=(filled > 0) & ~columns_beside(filled))
        if _are_counts(table, totals):
            return "counts whose depth differs by class" if _gives_class_away(totals, y) else "counts"
        if _are_shares(table, totals):
            return "shares"
    if smooth:
        return "spectra"
    if amounts and table.graded and _suit_a_logarithm(table):
        if _are_nested(table):
            return "shares"
        return "intensities" if X.shape[1] >= _MANY_VARIABLES else "skewed measurements"
    return "measurements"


class _Sample:
    """Some of a table's varying columns in some of its ordinary rows, and what they look like."""

    def __init__(self, X: Floats, filled: Floats, spaced: slice) -> None:
        self.rows, self.raw, self.n_variables = some_rows(filled), some_rows(X), X.shape[1]
        self.ordinary = np.flatnonzero(~odd_rows(self.rows[:, spaced]))
        values = self.rows[self.ordinary, spaced]
        scores = _standardised(values)
        varies = scores.any(axis=0)
        self.columns = np.arange(self.n_variables)[spaced][varies]
        self.values, self.scores = values[:, varies], scores[:, varies]
        self.gaps = np.isnan(self.raw[np.ix_(self.ordinary, self.columns)])
        self.skews = np.einsum("ij,ij,ij->j", self.scores, self.scores, self.scores) / len(values)
        self.amounts = np.maximum(self.values, 0)
        self.zeros = np.mean(self.values == 0, axis=0)  # each column's share
        self.sparse = bool(self.zeros.sum() > 0.25 * len(self.zeros))
        self.whole = are_whole(self.raw[:, spaced])
        self.graded = len(np.unique(values[:100])) > 10  # not categories, genotypes or scores on a scale

    def distance(self, lag: int) -> float:
        """One less the typical correlation with the column this far to the right, where both have values."""
        cells = np.ix_(self.ordinary, (self.columns + lag) % self.n_variables)
        others = self.rows[cells]
        # A copy is no sign of smoothness: a genus with one species repeats that species.
        distinct = np.mean(others == self.values, axis=0) < 0.9
        seen = ~(self.gaps | np.isnan(self.raw[cells]))
        first, second = self.scores * seen, _standardised(others) * seen
        sizes = np.sqrt(_products(first, first) * _products(second, second))
        correlations = _products(first, second) / np.maximum(sizes, 1e-12)
        return 1 - float(np.median(correlations[distinct])) if distinct.any() else 1.0


def _standardised(X: Floats) -> Floats:
    return apply_scaling(X, *fit_scaling(X, "unit"))


def _products(first: Floats, second: Floats) -> Floats:
    return np.einsum("ij,ij->j", first, second)


def _are_shares(table: _Sample, totals: Floats) -> bool:
    """Sparse parts of a whole: all of them, or those that could be named."""
    if not (table.sparse and table.graded and table.n_variables >= 5):
        return False
    if are_level(totals):
        return True
    if table.whole or table.n_variables < 10:
        return False
    high = np.quantile(totals, 0.9)
    return any(0.5 * whole <= high <= 1.02 * whole for whole in (1, 100))


def _are_nested(table: _Sample) -> bool:
    """Shares of several ranks: none is above 100, and a tenth of the columns repeat another."""
    if table.whole or table.n_variables < 20 or np.quantile(table.values.max(axis=0), 0.99) > 100.5:
        return False
    rows = table.rows[:100]
    fingerprints = np.einsum("i,ij->j", np.sqrt(np.arange(len(rows)) + np.pi), rows)
    # Constant and very rare columns are alike by chance.
    fingerprints = fingerprints[np.count_nonzero(rows != rows.min(axis=0), axis=0) >= 3]
    return len(np.unique(fingerprints)) < 0.9 * len(fingerprints)


def _are_counts(table: _Sample, totals: Floats) -> bool:
    """Whole numbers that vary at least as counting does, and are uneven across variables or samples."""
    if table.n_variables < 10 or not table.whole or not _vary_as_counts(table.amounts):
        return False
    if not are_level(totals) and _are_in_mixed_units(table):
        return False
    shallow, deep = np.quantile(totals, [0.05, 0.95])
    rare, common = np.quantile(table.amounts.mean(axis=0), [0.1, 0.9])
    long_tailed = table.sparse or (table.n_variables >= 30 and np.median(table.skews) > 0.75)
    return bool(long_tailed or deep >= 2.5 * shallow or common >= 4 * rare)


def _vary_as_counts(amounts: Floats) -> bool:
    means, tops = amounts.mean(axis=0), amounts.max(axis=0)
    # Among rare counts, ones come with twos and threes. On their own they are flags.
    if tops.max() < 20 or np.sum(tops == 1) > max(0.25 * len(tops), 10 * np.sum((tops > 1) & (tops <= 10))):
        return False
    capped = (means >= 0.25) & (amounts.var(axis=0) < 0.75 * means)
    return bool(np.count_nonzero(capped) <= 0.25 * np.count_nonzero(means >= 0.25))


def _are_in_mixed_units(table: _Sample) -> bool:
    """A short list of variables that are seldom zero, of which some vary little, without a common depth."""
    dense = table.zeros < 0.1
    if table.n_variables >= _TOO_MANY_FOR_MIXED_UNITS or dense.mean() < 0.5:
        return False
    logs = np.log(table.amounts[:, dense] + 0.5)
    return bool(np.quantile(logs.std(axis=0), 0.25) < 0.5) and not _share_a_depth(logs)


def _share_a_depth(logs: Floats) -> bool:
    """Whether the columns rise in proportion, so that each has a slope near 1 on the others' mean."""
    logs = logs - logs.mean(axis=0)
    n, p = logs.shape
    others = (logs.sum(axis=1, keepdims=True) - logs) / max(p - 1, 1)
    scatter = np.maximum(np.sum(others**2, axis=0), 1e-12)
    slopes = np.sum(logs * others, axis=0) / scatter
    errors = np.sqrt(np.sum((logs - slopes * others) ** 2, axis=0) / max(n - 2, 1) / scatter)
    lagging = slopes + 2 * errors < 0.9 * np.median(slopes)
    return bool(np.median(slopes) > 0.5 and lagging.mean() <= 0.15)


def _suit_a_logarithm(table: _Sample) -> bool:
    """Skewness settles clear cases. In close ones, each column votes for its more normal scale."""
    skewness = float(np.median(table.skews))
    if not 0.5 < skewness < 1:
        return skewness >= 1
    shifted = table.amounts + np.nan_to_num(column_quantiles(table.amounts, 0.1, positive=True) / 2, nan=1.0)
    logs = np.log(shifted)
    # Box and Cox: times the geometric mean, the spread of the logarithms compares with that of the values.
    more_likely = logs.std(axis=0) * np.exp(logs.mean(axis=0)) < shifted.std(axis=0)
    # A heap of zeros flatters the logarithm's likelihood.
    votes = np.where(table.zeros < 0.05, more_likely, table.skews > 0.75)
    return bool(votes.mean() > 0.5)


def _gives_class_away(totals: Floats, y: Ints | None) -> bool:
    """Whether the classes' typical depths differ significantly, and by half or more."""
    if y is None:
        return False
    depths = np.log(totals + 1)
    usual = _usual_in_class(depths, y)
    moments = class_moments(depths[usual, None], y[usual], int(y.max()) + 1)
    present = moments.counts[0] > 0
    p_value = fdtrc(present.sum() - 1, moments.freedom[0, 0], moments.f_statistics()[0, 0])
    return bool(p_value < 0.05 and np.ptp(moments.means[0, present]) >= np.log(1.5))


def _usual_in_class(depths: Floats, y: Ints) -> Bools:
    """All but the failed or enormous samples, of which one could hide a difference in depth."""
    distances = np.empty_like(depths)
    for label in np.unique(y):
        distances[y == label] = np.abs(depths[y == label] - np.median(depths[y == label]))
    return distances <= max(3 * np.quantile(distances, 0.9), np.log(10))
