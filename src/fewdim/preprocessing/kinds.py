"""The rule that recognises a kind of data from its values, and the preprocessing that suits each kind."""

import numpy as np
from scipy.special import fdtrc

from ..core.arrays import Floats, Ints, ceil_div
from ..core.class_moments import class_moments
from ..core.scaling import apply_scaling, fit_scaling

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

_SAMPLED_ROWS, _SAMPLED_COLUMNS = 1000, 2000
_MANY_VARIABLES = 50


def kind_of(X: Floats, y: Ints | None) -> str:
    """One of RECIPES, for complete rows. The labels serve only to see whether depth would give them away."""
    rows, p = X[:: ceil_div(len(X), _SAMPLED_ROWS)], X.shape[1]
    columns = np.arange(0, p, ceil_div(p, _SAMPLED_COLUMNS))
    sample = rows[:, columns]
    scores = _standardised(sample)
    varies = scores.any(axis=0)
    if not varies.any():
        return "measurements"
    positive = X.min() >= 0
    skewed = np.median(np.einsum("ij,ij,ij->j", scores, scores, scores)[varies]) > 0.75 * len(rows)
    sparse = np.count_nonzero(sample) < 0.75 * sample.size
    graded = len(np.unique(sample[:100])) > 10  # not categories, genotypes or scores on a scale
    near = far = 1.0  # one less the typical correlation with the next column, and with a distant one
    if p >= _MANY_VARIABLES:
        shifted = (_standardised(rows[:, (columns + lag) % p]) for lag in (1, p // 3))
        near, far = (1 - np.median(np.vecdot(scores.T, other.T)) / (len(rows) - 1) for other in shifted)
    # A factor common to all variables, such as depth, raises both correlations.
    smooth = near < min(0.15, far / 2)
    if positive and p >= 10 and not (smooth and near < far / 10):
        totals = X.sum(axis=1)
        if _are_counts(sample[:, varies], totals, bool(sparse or (skewed and p >= 30))):
            return "counts whose depth differs by class" if _gives_class_away(totals, y) else "counts"
        if sparse and graded and np.ptp(totals) <= 0.02 * totals.mean():
            return "shares"
    if smooth:
        return "spectra"
    if positive and skewed and graded:
        return "intensities" if p >= _MANY_VARIABLES else "skewed measurements"
    return "measurements"


def _standardised(X: Floats) -> Floats:
    return apply_scaling(X, *fit_scaling(X, "unit"))


def _are_whole(sample: Floats) -> bool:
    """Whole numbers, but for a few halves: the median that fills a gap can lie between two counts."""
    fractional = sample != sample.round()
    return bool(np.count_nonzero(fractional) <= 0.1 * sample.size and (sample[fractional] % 1 == 0.5).all())


def _are_counts(sample: Floats, totals: Floats, long_tailed: bool) -> bool:
    """Whole numbers that vary at least as counting does, and are uneven across variables or samples."""
    if sample.max() < 20 or not _are_whole(sample):
        return False
    means, tops = sample.mean(axis=0), sample.max(axis=0)
    # Among rare counts, ones come with twos and threes. On their own they are flags.
    if np.sum(tops == 1) > max(0.25 * len(tops), 10 * np.sum((tops > 1) & (tops <= 10))):
        return False
    capped = (means >= 0.25) & (sample.var(axis=0) < 0.75 * means)
    if np.count_nonzero(capped) > 0.25 * np.count_nonzero(means >= 0.25):
        return False
    (shallow, deep), (rare, common) = np.quantile(totals, [0.05, 0.95]), np.quantile(means, [0.1, 0.9])
    return bool(long_tailed or deep >= 2.5 * shallow or (len(means) >= 30 and common >= 4 * rare))


def _gives_class_away(totals: Floats, y: Ints | None) -> bool:
    """Whether the classes' typical depths differ significantly, and by half or more."""
    if y is None:
        return False
    moments = class_moments(np.log(totals + 1)[:, None], y, int(y.max()) + 1)
    present = moments.counts[0] > 0
    p_value = fdtrc(present.sum() - 1, moments.freedom[0, 0], moments.f_statistics()[0, 0])
    return bool(p_value < 0.05 and np.ptp(moments.means[0, present]) >= np.log(1.5))
