"""Names for the array types in use, and the tolerance under which scores tie."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]

TIE = 1e-12


def ceil_div(a: int, b: int) -> int:
    """a / b, rounded up."""
    return (a + b - 1) // b


def first_best(scores: Floats) -> int:
    """The index of the first score that ties with the highest."""
    return int(np.argmax(scores >= scores.max() - TIE))


def highest(importance: Floats, count: int) -> Bools:
    """Mark the `count` highest of each row. Of values equal to rounding, the lower column goes first."""
    rounded = (importance / importance.max(initial=1e-300)).astype(np.float32)
    bar = np.partition(rounded, -count, axis=1)[:, -count, None]
    marked = rounded >= bar
    for row in np.flatnonzero(np.count_nonzero(marked, axis=1) > count):
        surplus = np.count_nonzero(marked[row]) - count
        marked[row, np.flatnonzero(rounded[row] == bar[row])[:surplus]] = False
    return marked


def submatrix(X: Floats, rows: Ints, columns: Ints) -> Floats:
    """`X[np.ix_(rows, columns)]`, several times as fast on wide data."""
    if X.shape[1] < 1000:
        return X[rows].take(columns, axis=1)
    part = np.empty((len(rows), len(columns)))
    for row, out in zip(rows, part, strict=True):
        X[row].take(columns, out=out, mode="clip")
    return part


def indicators(codes: Ints, n_codes: int) -> Floats:
    """One 0/1 column per code."""
    return (codes[:, None] == np.arange(n_codes)).astype(np.float64)


def group_means(values: Floats, groups: Ints) -> Floats:
    """The mean row of each group. Groups are numbered from 0, and none is empty."""
    sizes = np.bincount(groups)
    if len(sizes) <= 8:  # a product needs no sorted copy
        return (groups == np.arange(len(sizes))[:, None]).astype(np.float64) @ values / sizes[:, None]
    ordered = values[np.argsort(groups, kind="stable")]
    return np.add.reduceat(ordered, sizes.cumsum() - sizes) / sizes[:, None]


def crossed(first: Ints, second: Ints) -> Ints:
    """One code, from 0, for each combination of two codes that occurs."""
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def dummies(codes: Ints) -> Floats:
    return indicators(codes, int(codes.max()) + 1)


def orthonormal(columns: Floats, least: float = 1e-7) -> Floats:
    """A basis of the columns' span, without directions that are shorter than `least`."""
    basis, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return basis[:, lengths > least]
