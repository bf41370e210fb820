"""Tall training sets as a few rows each that have the same centred cross-products.

Every fold's products are formed once and shared between the fits (Engstrøm and Jensen 2025).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpstrf

from ..arrays import Bools, Floats, Ints
from ..folds import Folds
from ..scaling import fold_spreads, rough_centre
from ..threads import blocks, in_threads

_WORTH_THREADS = 200_000  # cells
# Cross-products square the condition number. If a column is this near to the others' span, use QR.
_LEAST_PIVOT = 1e-7
_ROUNDING_PIVOT = 1e-13  # or, this near, take it to lie in that span


@dataclass(frozen=True)
class TestRows:
    """Each fold's test rows, and the mean of its training rows."""

    X: Floats
    members: list[Ints]
    means: Floats  # (folds, p)

    def keeping(self, columns: Ints) -> "TestRows":
        return TestRows(self.X.take(columns, axis=1), self.members, self.means[:, columns])

    def project(self, rotations: Floats) -> Floats:
        """Every row's scores, (n, A), from its fold's rotations, (folds, A, p)."""
        scores = np.empty((len(self.X), rotations.shape[1]))

        def fill(fold: int) -> None:
            centre = rotations[fold] @ self.means[fold]
            for rows, values in _portions(self.X, self.members[fold], 1 << 16):
                scores[rows] = values @ rotations[fold].T - centre

        in_threads(fill, range(len(self.members)), worthwhile=self.X.size > _WORTH_THREADS)
        return scores


def _portions(X: Floats, members: Ints, cells: int) -> Iterator[tuple[Ints, Floats]]:
    """Copies of some rows, a few at a time so that they stay in cache."""
    for part in blocks(len(members), max(cells // X.shape[1], 200)):
        yield members[part], X.take(members[part], axis=0)


@dataclass(frozen=True)
class Compressed:
    """One entry for each fold's training rows, and a last one for all rows."""

    rows: Floats  # (fits, r, p)
    targets: Floats  # (fits, responses, r)
    spreads: Floats  # (fits, p)
    mean: Floats  # (p,) of all rows
    held_out: TestRows


def compress(X: Floats, responses: Floats, folds: Folds) -> Compressed:
    """The folds must each train on all the rows that they do not test."""
    shift, variables = rough_centre(X), slice(1, 1 + X.shape[1])
    members = [np.flatnonzero(folds.fold_of == fold) for fold in range(len(folds))]
    extras = np.column_stack([np.ones(len(X)), responses])
    run: Any = partial(in_threads, worthwhile=X.size > _WORTH_THREADS)
    width = X.shape[1] + extras.shape[1]
    tested = np.zeros((len(folds), width, width))
    extra_places = np.delete(np.arange(width), variables)

    def multiply(fold: int) -> None:
        """The products of [1, X] with [1, X, Y] on a fold's test rows."""
        mixed = np.zeros((extras.shape[1], X.shape[1]))
        for rows, shifted in _portions(X, members[fold], 1 << 18):
            shifted -= shift
            tested[fold, variables, variables] += shifted.T @ shifted
            mixed += extras[rows].T @ shifted
        tested[fold, extra_places, variables] = tested[fold, variables, extra_places] = mixed
        tested[fold, 0, extra_places] = extras[members[fold]].sum(axis=0)

    def triangulate(fold: int) -> Floats:
        triangles = [
            _by_qr([np.column_stack([extras[rows, 0], values - shift, responses[rows]])])
            for rows, values in _portions(X, members[fold], 1 << 20)
        ]
        return _by_qr(triangles)

    run(multiply, range(len(folds)))
    # Summing the other folds, unlike subtracting from the total, is exact when one fold holds an outlier.
    others = 1 - np.eye(len(folds) + 1, len(folds))
    products = np.tensordot(others, tested, axes=1)
    sums, squares = products[:, 0, variables], np.einsum("fjj->fj", products)[:, variables]
    spreads = fold_spreads(X, folds.and_all_rows(), shift, sums, squares)
    factors = run(lambda fit: _by_cholesky(products[fit], spreads[fit] > 0), range(len(others)))
    if any(factor is None for factor in factors):
        triangles = run(triangulate, range(len(folds)))
        # The first row and column carry the means.
        factors = run(lambda used: _by_qr([triangles[fold] for fold in np.flatnonzero(used)])[1:, 1:], others)
    rows = np.stack([factor[:, : X.shape[1]] for factor in factors])
    targets = np.stack([factor[:, X.shape[1] :].T.copy() for factor in factors])
    means = shift + sums / products[:, :1, 0]
    return Compressed(rows, targets, spreads, means[-1], TestRows(X, members, means[:-1]))


def _by_cholesky(products: Floats, varies: Bools) -> Floats | None:
    """p rows with the centred products of X with [X, Y], or None if X is nearly, not plainly, singular."""
    p, sums = len(varies), products[0, 1:]
    centred = products[1 : 1 + p, 1:] - np.outer(sums[:p], sums / products[0, 0])
    if (np.diag(centred) < _LEAST_PIVOT * np.diag(products)[1 : 1 + p])[varies].any():
        return None
    lengths = np.sqrt(np.where(varies, np.diag(centred), np.inf))
    centred /= lengths[:, None]
    upper, order, rank, _ = dpstrf((centred[:, :p] / lengths).T, tol=_ROUNDING_PIVOT, overwrite_a=True)
    upper, order = np.triu(upper[:rank]), order - 1
    if rank == 0 or upper[-1, rank - 1] ** 2 < _LEAST_PIVOT:
        return None
    factor = np.zeros(centred.shape)
    factor[:rank, :p] = upper.take(order.argsort(), axis=1) * np.where(varies, lengths, 0)
    factor[:rank, p:] = solve_triangular(
        upper[:, :rank], centred[order[:rank], p:], trans="T", check_finite=False
    )
    return factor


def _by_qr(parts: list[Floats]) -> Floats:
    """A square triangle with the cross-products of all these rows."""
    triangle: Any = np.linalg.qr(np.vstack(parts), mode="r")
    return np.pad(triangle, ((0, triangle.shape[1] - len(triangle)), (0, 0)))
