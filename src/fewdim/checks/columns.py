"""Single columns that a conclusion must name: bookkeeping that was kept, and markers that were left out."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from ..core.arrays import Floats, Ints, group_means
from ..errors import listing
from .confounding import Suspect
from .difference import Units
from .factors import Factor, Link, number_factor, splits_classes
from .findings import Finding
from .names import suggests_batch, suggests_numbering

_SEPARATES = 0.25  # of the classes' variance: an AUC of about 0.8
_MOST_NAMED = 5


def bookkeeping_suspect(name: str, column: Floats, y: Ints, *, among_fractions: bool) -> Suspect | None:
    """A variable, if it looks like a serial number, a batch number or a date."""
    present = ~np.isnan(column)
    numbers, classes = column[present], y[present]
    if len(numbers) < 8 or (numbers % 1).any():
        return None
    n_values = len(np.unique(numbers))
    steps = np.concatenate([np.diff(numbers[classes == k]) for k in np.unique(classes)])
    is_ordered = max(np.mean(steps >= 0), np.mean(steps <= 0)) >= 0.95
    is_distinct = n_values >= 0.9 * len(numbers)
    if _are_dates(numbers) and (among_fractions or is_ordered or suggests_numbering(name)):
        like = "a date"
    elif is_distinct and (
        is_ordered or suggests_numbering(name) or (among_fractions and _fills_a_range(numbers, classes))
    ):
        like = "a serial number"
    elif (n_values >= 3 and is_ordered and np.count_nonzero(steps) >= 2 and numbers.min() > 0) or (
        among_fractions and suggests_batch([name]) and n_values <= len(numbers) / 2
    ):
        like = "a batch number"
    else:
        return None
    advice = f"Leave it out with --drop {name!r}; or, if it is a measurement, name it in --unchecked."
    factor = number_factor(name, column, y, is_technical=True)
    return Suspect(factor, "bookkeeping", f"{name!r}, which looks like {like}", advice)


def _are_dates(numbers: Floats) -> bool:
    """As in 20240131, a spreadsheet's count of days, or Unix time."""
    low, high = numbers.min(), numbers.max()
    months, days = numbers // 100 % 100, numbers % 100
    if low > 19_500_000 and high < 21_000_000:
        return bool(((months >= 1) & (months <= 12) & (days >= 1) & (days <= 31)).all())
    return bool(
        (low >= 36_526 and high < min(51_000, low + 4000)) or (low >= 1e9 and high < min(2.2e9, low + 3e8))
    )


def _fills_a_range(numbers: Floats, classes: Ints) -> bool:
    """Whether the classes take turns along one run of numbers, which has no tails as a measurement has."""
    steps = np.diff(np.sort(numbers))
    return splits_classes(numbers, classes) and bool(steps.max() <= 10 * np.median(steps))


def left_out(factors: list[Factor], units: Units) -> Finding | None:
    """The columns of the metadata that separate the classes on their own."""
    links = [
        (factor, Link.of(factor, units))
        for factor in factors
        if not (factor.is_technical or factor.is_serial)
    ]
    strong = [
        (link.share, factor.name)
        for factor, link in links
        if link.share >= _SEPARATES and link.p_value < 0.01 / len(links)
    ]
    if not (names := list(dict.fromkeys(name for _, name in sorted(strong, reverse=True)))):
        return None
    sentence = (
        f"Left out, though separating the classes: {listing(names, _MOST_NAMED)}. To use a measurement, name it "
        "in --covariates or, if it is a number, in --variables. A batch that follows the classes cannot be told "
        "apart from them."
    )
    return Finding("left-out", sentence, names)


def telling_gaps(X: Floats, names: NDArray, units: Units) -> Finding | None:
    """The variables that one class has and another lacks, which filling the gaps can hide."""
    columns = np.flatnonzero(np.isnan(X.sum(axis=0)))
    if not len(columns):
        return None
    gaps = units.averaged(np.isnan(X[:, columns]).astype(np.float64))
    shares, sizes, overall = group_means(gaps, units.y), np.bincount(units.y), gaps.mean(axis=0)
    chi_squares = sizes @ (shares - overall) ** 2 / np.maximum(overall * (1 - overall), 1e-12)
    tells = (np.ptp(shares, axis=0) >= 0.7) & (chdtrc(len(sizes) - 1, chi_squares) < 0.01 / len(columns))
    if not tells.any():
        return None
    found = names[columns[tells]].tolist()
    sentence = (
        f"Measured in one class and missing in another: {listing(found, _MOST_NAMED)}. If a gap means that there "
        "was none, fill in zeros. If it was not measured, leave the variable out with --drop."
    )
    return Finding("gaps", sentence, found)
