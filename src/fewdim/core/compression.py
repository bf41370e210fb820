"""Tall training sets as a few rows each that have the same centred cross-products.

Every fold's products are formed once and shared between the fits (Engstrøm and Jensen 2025).
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular

from .arrays import Bools, Floats
from .folds import Folds
from .scaling import column_moments, fold_spreads
from .threads import blocks, in_threads

_BLOCK_CELLS = 1 << 15
# Cross-products square the condition number. If a column is this near to the others' span, use QR.
_LEAST_PIVOT = 1e-7


@dataclass(frozen=True)
class Compressed:
    """One entry for each fold's training rows, and a last one for all rows."""

    rows: Floats  # (fits, r, p)
    targets: Floats  # (fits, responses, r)
    spreads: Floats  # (fits, p)
    mean: Floats  # (p,) of all rows
    held_out: list[Floats]  # each fold's test rows, less its training mean


def compress(X: Floats, responses: Floats, folds: Folds) -> Compressed:
    """The folds must each train on all the rows that they do not test."""
    variables = slice(1, 1 + X.shape[1])
    shift = column_moments(X[:: max(1, len(X) // 200)])[0]
    run: Any = partial(in_threads, worthwhile=X.size > 200_000)

    def gather(fold: int) -> tuple[Floats, Floats]:
        """A fold's test rows as [1, X, Y], and their cross-products."""
        members = np.flatnonzero(folds.fold_of == fold)
        block = np.empty((len(members), variables.stop + responses.shape[1]))
        block[:, 0], block[:, variables.stop :] = 1, responses[members]
        for part in blocks(len(members), _BLOCK_CELLS // X.shape[1]):
            np.subtract(X[members[part]], shift, out=block[part, variables])
        return block, block.T @ block

    tested, tested_products = zip(*run(gather, range(len(folds))), strict=True)
    # Summing the other folds, unlike subtracting from the total, is exact when one fold holds an outlier.
    others = 1 - np.eye(len(folds) + 1, len(folds))
    products = np.tensordot(others, np.stack(tested_products), axes=1)
    sums, squares = products[:, 0, variables], np.einsum("fjj->fj", products)[:, variables]
    spreads = fold_spreads(X, folds.and_all_rows(), shift, sums, squares)
    factors = run(lambda fit: _by_cholesky(products[fit], spreads[fit] > 0), range(len(others)))
    if any(factor is None for factor in factors):
        triangles = run(partial(np.linalg.qr, mode="r"), tested)
        factors = run(lambda used: _by_qr([triangles[fold] for fold in np.flatnonzero(used)]), others)
    stacked = np.stack(factors)[:, 1:]  # the first row carries the means
    means = sums / products[:, :1, 0]
    held_out = [block[:, variables] for block in tested]
    for block, mean in zip(held_out, means[:-1], strict=True):
        block -= mean
    rows, targets = stacked[..., variables], stacked[..., variables.stop :].swapaxes(1, 2)
    return Compressed(
        np.ascontiguousarray(rows), np.ascontiguousarray(targets), spreads, shift + means[-1], held_out
    )


def _by_cholesky(products: Floats, varies: Bools) -> Floats | None:
    """Triangular rows with these products of [1, X] with [1, X, Y], or None if X is too near singular."""
    used = np.flatnonzero(np.append(True, varies))
    try:
        lower = np.linalg.cholesky(products[np.ix_(used, used)])
    except np.linalg.LinAlgError:
        return None
    if (np.diag(lower) ** 2 < _LEAST_PIVOT * np.diag(products)[used]).any():
        return None
    factor = np.zeros((1 + len(varies), len(products)))
    factor[: len(used), used] = lower.T
    factor[: len(used), len(factor) :] = solve_triangular(
        lower, products[used, len(factor) :], lower=True, check_finite=False
    )
    return factor


def _by_qr(triangles: list[Floats]) -> Floats:
    triangle: Any = np.linalg.qr(np.vstack(triangles), mode="r")
    return np.pad(triangle, ((0, triangle.shape[1] - len(triangle)), (0, 0)))
