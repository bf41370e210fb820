"""Classes that differ in the size of whole samples: in their totals, or in how much of them is missing."""

import numpy as np
from scipy.stats import rankdata

from ..core.arrays import Floats, Ints, ceil_div, group_means
from .confounding import Suspect
from .difference import Units
from .factors import Factor, Link, number_factor
from .findings import Finding

_FEWEST_VARIABLES, _MOST_VARIABLES, _MOST_CELLS = 10, 5000, 1_000_000
_IN_STEP = 0.8  # of the variables. A few markers also move a total, but not the other variables.
_TOTALS_ADVICE = (
    "The values cannot tell whether that is real, or depth or dilution. --transform settles it: 'log' or "
    "'none' keeps the totals, and 'log-share' (for counts 'rarefy', for spectra 'snv') takes them out."
)


def totals_suspect(X: Floats, y: Ints, units: Units) -> Suspect | None:
    """The samples' totals, if they differ between the classes because nearly all the variables do."""
    if not np.any(X > 0) or np.mean(X < 0) > 0.01:
        return None
    sample = _sample(X)
    # A few large variables rule a sum, so the typical variable's level counts too.
    logs = np.log(
        np.maximum(sample, 0) + np.quantile(sample[sample > 0] if np.any(sample > 0) else 1.0, 0.01)
    )
    levels = np.nansum(logs - np.nanmean(logs, axis=0), axis=1) / np.maximum(np.isfinite(logs).sum(axis=1), 1)
    totals = np.log(np.maximum(X.sum(axis=1, where=X > 0), 1e-300))
    if np.quantile(totals, 0.9) - np.quantile(totals, 0.1) < 0.01:  # shares
        return None
    bands = number_factor("totals", totals, y, is_technical=True).levels
    factor = Factor("totals", bands, np.column_stack([totals, levels]), True, True)
    if not _goes_with_classes(factor, sample, units):
        return None
    if not _all_move(np.nan_to_num(rankdata(sample, axis=0, nan_policy="omit"), nan=len(y) / 2), y):
        return None
    return Suspect(factor, "totals", "the samples' totals", _TOTALS_ADVICE)


def only_totals(suspect: Suspect) -> Finding:
    sentence = f"The classes differ only in the samples' totals. {suspect.advice}"
    return Finding("totals", sentence, ["totals"], "overturns")


def gaps_suspect(X: Floats, y: Ints, units: Units) -> Suspect | None:
    """The samples' shares of missing values, if one class has more gaps throughout."""
    gaps = np.isnan(_sample(X))
    if np.mean(gaps.any(axis=0)) < 0.5:
        return None
    factor = number_factor("share of missing values", gaps.mean(axis=1), y, is_technical=True)
    if not (_goes_with_classes(factor, gaps, units) and _all_move(gaps.astype(np.float64), y)):
        return None
    advice = (
        "Find out why one class has more gaps; if they are values below a detection limit, fill in zeros."
    )
    return Suspect(factor, "gaps", "the samples' shares of missing values", advice)


def _sample(X: Floats) -> Floats:
    sample = X[:, :: ceil_div(X.shape[1], int(np.clip(_MOST_CELLS // len(X), 200, _MOST_VARIABLES)))]
    return sample[:, ~np.isnan(sample).all(axis=0)]


def _goes_with_classes(factor: Factor, values: np.ndarray, units: Units) -> bool:
    return values.shape[1] >= _FEWEST_VARIABLES and Link.of(factor, units).p_value <= 0.001


def _all_move(values: Floats, y: Ints) -> bool:
    """Whether nearly every variable is higher in the class where their mean is highest."""
    means = group_means(values, y)
    sizes = means.mean(axis=1)
    gaps = means[sizes.argmax()] - means[sizes.argmin()]
    return bool(
        gaps.any()
        and gaps.clip(0).sum() >= _IN_STEP * np.abs(gaps).sum()
        and np.mean(gaps[gaps != 0] > 0) >= _IN_STEP
    )
