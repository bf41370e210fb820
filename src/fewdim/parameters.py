"""Checks of users' parameters."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from .errors import InputError, listing


def whole_number(name: str, value: Any, low: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < low:
        raise InputError(f"{name}={value!r} is not possible. Give a whole number of at least {low}.")
    return int(value)


def real_number(
    name: str, value: Any, low: float = 0.0, high: float = np.inf, *, above: bool = False
) -> float:
    """A finite number from `low` to `high`; with `above`, `low` itself is refused."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else np.nan
    if not (np.isfinite(number) and low <= number <= high) or (above and number == low):
        limits = f"above {low:g}" if above else f"of at least {low:g}"
        if high < np.inf:
            limits += f" and at most {high:g}"
        raise InputError(f"{name}={value!r} is not possible. Give a number {limits}.")
    return number


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name}={value!r} is not possible. Choose from {listing(choices, 12)}.")
    return value
