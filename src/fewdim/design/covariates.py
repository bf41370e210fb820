"""Covariates, such as age and sex, as columns of numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Floats
from ..errors import InputError, listing

MOST_LEVELS = 30
MOST_COVARIATES = 100


@dataclass(frozen=True)
class Coding:
    """How one covariate is read: as a number, or as one 0/1 column for each of its `levels`."""

    name: str
    levels: list[str]  # none for a number

    @classmethod
    def of(cls, name: str, column: pd.Series) -> "Coding":
        present = column.dropna()
        if present.nunique() < 2:
            raise InputError(f"The covariate {name!r} has fewer than two values. Leave it out.")
        is_number = pd.to_numeric(present.astype(object), errors="coerce").notna()
        if is_number.all():
            return cls(name, [])
        if present[is_number].nunique() > 10:
            words = listing(pd.unique(present[~is_number]), 3)
            raise InputError(
                f"The covariate {name!r} has {words} among its numbers. Correct or empty those cells."
            )
        levels = sorted(set(spellings(present)))
        if len(levels) > MOST_LEVELS:
            raise InputError(
                f"The covariate {name!r} has {len(levels):,} words, and the limit is {MOST_LEVELS}. "
                "Merge the rare ones; or, if they are subjects or sites, use --groups or --site."
            )
        return cls(name, levels)

    @property
    def width(self) -> int:
        return max(1, len(self.levels))

    def encode(self, column: pd.Series) -> Floats:
        """(rows, width), with NaN for a gap."""
        present = column.notna().to_numpy()
        given, encoded = column[present], np.full((len(column), self.width), np.nan)
        if self.levels:
            encoded[present] = spellings(given)[:, None] == np.array(self.levels, dtype=object)
            unread, expected = ~encoded[present].any(axis=1), f"one of {listing(self.levels)}"
        else:
            encoded[present, 0] = pd.to_numeric(given.astype(object), errors="coerce")
            unread, expected = ~(np.abs(encoded[present, 0]) < 1e100), "a finite number"
        if unread.any():
            raise InputError(
                f"The covariate {self.name!r} is {listing(pd.unique(given[unread]), 3)}, but should be "
                f"{expected}. Correct those cells, or leave them empty."
            )
        return encoded


def encode_covariates(codings: list[Coding], frame: pd.DataFrame) -> Floats:
    return np.hstack([coding.encode(frame[coding.name]) for coding in codings])


def spellings(column: pd.Series) -> np.ndarray:
    """Each value as text in which case, spacing, and 1 against 1.0 do not count."""

    def plain(value: Any) -> str:
        return " ".join(str(value).casefold().split()).removesuffix(".0")

    codes, values = pd.factorize(column, use_na_sentinel=False)
    return np.array([plain(value) for value in values], dtype=object)[codes]
