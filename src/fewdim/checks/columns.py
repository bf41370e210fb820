"""Single columns that a conclusion must name: bookkeeping that was kept, and markers that were left out."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from ..core.arrays import Bools, Floats, Ints, group_means
from ..errors import listing
from .difference import ALPHA, Units
from .factors import Factor, Link, number_factor, splits_classes
from .findings import Finding
from .names import suggests_batch, suggests_consequence, suggests_numbering

_SEPARATES = 0.25  # of the classes' variance: an AUC of about 0.8
_MOST_NAMED, _MOST_EXAMINED = 5, 10


def bookkeeping(
    X: Floats, names: NDArray, used: Bools, units: Units, unchecked: Collection[str], seed: int
) -> Finding | None:
    """Whether the variables that tell most are serial numbers, batch numbers or dates."""
    y, shares = units.y[units.unit_of], units.explained()
    among_fractions = bool(np.mean((X[:100] % 1 > 0).any(axis=0)) > 0.5)
    looks = {}
    for column in np.argsort(-shares, kind="stable")[:_MOST_EXAMINED]:
        name = str(names[column])
        like = name not in unchecked and _looks_like(name, X[:, column], y, among_fractions=among_fractions)
        if like and Link.of(number_factor(name, X[:, column], y, is_technical=True), units).p_value < 0.05:
            looks[column] = like
    if not looks:
        return None
    found = names[list(looks)].tolist()
    subject = " and ".join(
        f"{str(names[column])!r}, which looks like {like}" for column, like in looks.items()
    )
    advice = (
        f"Leave it out with --drop {','.join(found)!r}; or, if it is a measurement, name it in --unchecked."
    )
    if replace(units, values=np.delete(units.values, list(looks), axis=1)).p_value(seed) > ALPHA:
        return Finding("bookkeeping", f"The difference rests on {subject}. {advice}", found, "overturns")
    if not used[list(looks)].any():
        return None
    leads = int(shares.argmax()) in looks
    sentence = f"The model draws on {subject}, so its error may be too low. {advice}"
    return Finding("bookkeeping", sentence, found, "weakens" if leads else "informs")


def _looks_like(name: str, column: Floats, y: Ints, *, among_fractions: bool) -> str | None:
    present = ~np.isnan(column)
    numbers, classes = column[present], y[present]
    if len(numbers) < 8 or (numbers % 1).any():
        return None
    n_values = len(np.unique(numbers))
    steps = np.concatenate([np.diff(numbers[classes == k]) for k in np.unique(classes)])
    is_ordered = len(steps) > 0 and max(np.mean(steps >= 0), np.mean(steps <= 0)) >= 0.95
    is_marked = is_ordered or suggests_numbering(name)
    if _are_dates(numbers) and (is_marked or among_fractions):
        return "a date"
    if n_values >= 0.9 * len(numbers):
        is_serial = is_marked or (among_fractions and _fills_a_range(numbers, classes))
        return "a serial number" if is_serial else None
    rises_in_steps = is_ordered and n_values >= 3 and np.count_nonzero(steps) >= 2 and numbers.min() > 0
    is_named = among_fractions and suggests_batch([name]) and n_values <= len(numbers) / 2
    return "a batch number" if rises_in_steps or is_named else None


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
    candidates = (
        own for own in factors if not (own.is_technical or own.is_serial or suggests_consequence(own.name))
    )
    links = [(factor, Link.of(factor, units)) for factor in candidates]
    strong = [
        (link.share, factor.name)
        for factor, link in links
        if link.share >= _SEPARATES and link.p_value < 0.01 / len(links)
    ]
    if not (names := list(dict.fromkeys(name for _, name in sorted(strong, reverse=True)))):
        return None
    sentence = (
        f"Left out, though separating the classes: {listing(names, _MOST_NAMED)}. To use a measurement, name "
        "it in --covariates or, if it is a number, in --variables. A batch that follows the classes cannot "
        "be told apart from them."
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
        f"Measured in one class and missing in another: {listing(found, _MOST_NAMED)}. If a gap means that "
        "there was none, fill in zeros. If it was not measured, leave the variable out with --drop."
    )
    return Finding("gaps", sentence, found)
