"""A column of metadata as something that might explain the classes."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import betainc

from ..core.arrays import Floats, Ints, crossed, dummies, orthonormal
from ..design.covariates import spellings
from .difference import Units
from .names import suggests_batch

_MOST_LEVELS = 200
_FEW_NUMBERS = 10  # so few are levels, whatever they count
_DATE = r"\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}.*"


@dataclass(frozen=True)
class Factor:
    name: str
    levels: Ints  # for a number, its bands
    basis: Floats  # (rows, any): whatever is linear in these columns, the factor explains
    is_number: bool
    is_technical: bool  # a batch, a site or a date, which the class cannot have caused
    is_serial: bool = False  # whole numbers that never repeat


@dataclass(frozen=True)
class Link:
    """How a factor goes with the classes, beside the design."""

    p_value: float
    share: float  # of the classes' variance that it explains, beyond chance
    prediction: Floats  # (units, classes): what it says of the class

    @classmethod
    def of(cls, factor: Factor, units: Units) -> "Link":
        adjust = units.adjustment()
        classes, basis = adjust(dummies(units.y)), orthonormal(adjust(units.averaged(factor.basis)))
        targets = orthonormal(classes)
        freedom = adjust.freedom - basis.shape[1]
        if not (basis.size and targets.size and freedom > 0):
            return cls(1.0, 0.0, np.zeros_like(classes))
        k = targets.shape[1]
        rest = float(np.clip(1 - np.square(basis.T @ targets).sum() / k, 0, 1))
        p_value = betainc(k * freedom / 2, k * basis.shape[1] / 2, rest)
        return cls(float(p_value), 1 - rest * adjust.freedom / freedom, basis @ (basis.T @ classes))


def factors_of(name: str, column: pd.Series, y: Ints, n_units: int) -> Iterator[Factor]:
    """The ways to read a column: batch numbers are levels, ages are numbers, and some could be both."""
    if column.dtype == object:  # which may hold anything
        column = column.map(str, na_action="ignore")
    numbers, is_date = _numbers(column)
    is_numeric = column.dtype.kind in "iufM"
    levels = pd.factorize(
        column if is_numeric else np.where(column.isna(), "", spellings(column)), use_na_sentinel=False
    )[0]
    n_levels = levels.max() + 1
    is_technical = is_date or suggests_batch([name])
    if 2 <= n_levels <= min(n_units / 2, _MOST_LEVELS):
        is_technical = is_technical or suggests_batch(map(str, column.dropna().unique()))
        yield Factor(name, levels, dummies(levels), False, is_technical)
    if numbers is not None and n_levels > min(_FEW_NUMBERS, n_units / 2):
        # A mere count of the rows may be named like a run, and follows the classes in any sorted file.
        is_serial = n_levels > 0.9 * len(y) and not is_date and not np.nansum(numbers % 1)
        yield number_factor(
            name, numbers, y, is_technical=is_technical and not is_serial, is_serial=is_serial
        )


def number_factor(
    name: str, numbers: Floats, y: Ints, *, is_technical: bool, is_serial: bool = False
) -> Factor:
    """A smooth function of the number. Where it splits the classes, a curve could mimic any jump: a line."""
    present = np.isfinite(numbers)
    ranks = pd.Series(np.where(present, numbers, np.nan)).rank(pct=True).fillna(0.5).to_numpy() - 0.5
    low, middle, high = np.quantile(numbers[present], [0.01, 0.5, 0.99])
    line = (np.where(present, numbers.clip(low, high), middle) - middle) / (high - low or 1)
    curve = [] if splits_classes(numbers, y) else [ranks, ranks**2, ranks**3]
    n_bands = int(np.clip(len(y) // 15, 2, 10))
    bands = crossed(np.minimum((ranks + 0.5) * n_bands, n_bands - 1).astype(np.intp), present.astype(np.intp))
    return Factor(name, bands, np.column_stack([line, present, *curve]), True, is_technical, is_serial)


def splits_classes(numbers: Floats, y: Ints) -> bool:
    """Whether the classes' ranges hardly overlap."""
    present = np.isfinite(numbers)
    in_order = y[present][np.argsort(numbers[present], kind="stable")]
    return bool(np.count_nonzero(np.diff(in_order)) <= y.max() + 0.05 * len(y))


def _numbers(column: pd.Series) -> tuple[Floats | None, bool]:
    """The column as numbers, if nearly all of it is; and whether those are dates."""
    if column.dtype.kind != "M":
        numbers = pd.to_numeric(column.astype(object), errors="coerce").to_numpy(np.float64, na_value=np.nan)
        if np.isfinite(numbers).sum() > 0.9 * column.count():
            return np.where(np.isfinite(numbers), numbers, np.nan), False
        texts = column.astype("string")
        if not texts.head(200).dropna().str.fullmatch(_DATE).astype(float).mean() > 0.9:
            return None, False
        is_day_first = bool(texts.str.match(r"(?:1[3-9]|[23]\d)\D|\d\d?\.").any())
        with warnings.catch_warnings(action="ignore"):
            column = pd.to_datetime(texts, errors="coerce", format="mixed", dayfirst=is_day_first, utc=True)
    days = (column - column.min()).dt.total_seconds().to_numpy(np.float64, na_value=np.nan) / 86_400
    return (days, True) if np.isfinite(days).mean() > 0.5 else (None, False)
