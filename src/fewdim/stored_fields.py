"""The types of a model file's fields. Compiled kernels check no bounds, so these checks are their only guard.

A check takes the stored value and the estimator as far as it has been rebuilt. It returns the value to
keep, or raises `Invalid`.
"""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .errors import listing

Check = Callable[[Any, Any], Any]
Size = Callable[[Any], int]

_LARGEST = 1e150  # products of two stay finite


class Invalid(ValueError):
    """A part of a model is not what the format allows."""


@dataclass(frozen=True)
class Field:
    name: str  # in the file: never changes
    attribute: str  # on the estimator: may change
    check: Check
    optional: bool = False  # absent from the file if the estimator lacks it


def require(condition: Any, problem: str) -> None:
    if not condition:
        raise Invalid(problem)


def or_none(check: Check) -> Check:
    return lambda value, model: None if value is None else check(value, model)


def place(below: Size | None = None) -> Check:
    def check(value: Any, model: Any) -> int:
        limit = below(model) if below else 2**31
        require(type(value) is int and 0 <= value < limit, f"must be a whole number from 0 to {limit - 1}")
        return value

    return check


def whole(most: Size | None = None) -> Check:
    def check(value: Any, model: Any) -> int:
        limit = most(model) if most else 2**31
        require(type(value) is int and 1 <= value <= limit, f"must be a whole number from 1 to {limit}")
        return value

    return check


def number(low: float = 0.0, high: float = 1e300) -> Check:
    def check(value: Any, model: Any) -> float:
        require(type(value) in (int, float) and low <= value <= high, f"must be from {low:g} to {high:g}")
        return value

    return check


def text(choices: Collection[str] | None = None) -> Check:
    def check(value: Any, model: Any) -> str:
        require(isinstance(value, str), "must be text")
        require(choices is None or value in choices, f"must be one of {listing(choices or (), 12)}")
        return value

    return check


def _require_array(value: Any, model: Any, kind: str, sizes: tuple[Size | None, ...]) -> None:
    """A size of None allows any length but 0."""
    is_array = isinstance(value, np.ndarray) and value.dtype.kind == kind
    require(is_array and value.ndim == len(sizes) and value.size, "is not an array of the right type")
    shape = tuple(int(size(model)) if size else own for size, own in zip(sizes, value.shape, strict=True))
    require(value.shape == shape, f"has shape {value.shape}, not {shape}")


def floats(*sizes: Size | None, low: float = -_LARGEST, high: float = _LARGEST) -> Check:
    def check(value: Any, model: Any) -> NDArray:
        _require_array(value, model, "f", sizes)
        require(low <= value.min() and value.max() <= high, f"must hold numbers from {low:g} to {high:g}")
        return value.astype(np.float64, copy=False)

    return check


def mask(size: Size) -> Check:
    def check(value: Any, model: Any) -> NDArray:
        _require_array(value, model, "b", (size,))
        return value.view(np.uint8) != 0

    return check


def indices(below: Size | None = None, dtype: DTypeLike = np.intp) -> Check:
    def check(value: Any, model: Any) -> NDArray:
        _require_array(value, model, "i", (None,))
        limit = below(model) if below else 2**31
        require(value.min() >= 0 and value.max() < limit, f"must hold numbers from 0 to {limit - 1}")
        return value.astype(dtype)

    return check


def names(size: Size) -> Check:
    def check(value: Any, model: Any) -> NDArray:
        require(isinstance(value, list) and len(value) == size(model), f"must list {size(model)} names")
        require(all(isinstance(name, str) for name in value), "must be text")
        return np.array(value, dtype=object)

    return check


def labels(value: Any, model: Any) -> NDArray:
    """JSON keeps text, integers, floats and booleans apart."""
    require(isinstance(value, list) and len(value) >= 2, "must list at least two classes")
    kind = type(value[0])
    require(
        kind in (str, int, float, bool) and all(type(label) is kind for label in value),
        "must be all text, all integers, all floats or all booleans",
    )
    require(kind is not float or all(map(math.isfinite, value)), "must be finite")
    require(all(first < second for first, second in pairwise(value)), "must be distinct and sorted")
    if kind is int:
        require(value[0] >= -(2**63) and value[-1] < 2**63, "must fit in 64 bits")
    return np.array(value, dtype=object if kind is str else kind)
