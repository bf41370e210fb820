"""The data of many PLS fits at once, in the form that is cheapest for its shape.

Each fit trains on its own rows, with its own scaling. Wide data shares one centred matrix, masked per fit,
and XXᵀ where the fits scale alike. Tall data is compressed to a triangular factor per fit, which has the same
cross-products as the fit's training rows, and so the same PLS model.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.linalg import solve_triangular

from .arrays import Bools, Floats, Ints, indicators
from .folds import Folds
from .scaling import column_moments, fold_spreads, scale_weights
from .threads import blocks, in_threads

_BLOCK_CELLS = 1 << 18


@dataclass(frozen=True)
class Problem:
    """F fits on p columns. Arrays whose first axis is F may have length 1 there if all fits agree."""

    rows: Floats  # (n, p) shared by the fits, or (F, n, p) if compressed
    mask: Floats  # (F, n) 1 on the training rows
    targets: Floats  # (F, k, n) centred class indicators; two classes need only the second
    counts: Floats  # (F, K) training rows per class
    weights: Floats  # (F, p) scaling; 0 leaves a column out
    noise: Floats  # (F, p) what rounding alone adds to the squared length of Xᵀy, per unit of yᵀy
    mean: Floats  # (p,) of all rows
    gram: Floats | None = None
    # Compressed fits no longer hold the real rows: each fold's held-out rows, less its training mean.
    held_out: list[Floats] | None = None

    def correlate(self, vectors: Floats) -> Floats:
        """Xᵀv in each fit's scaling: (F, m, n) to (F, m, p)."""
        if self.rows.ndim == 3:
            products = vectors @ self.rows
        else:
            products = (vectors.reshape(-1, len(self.rows)) @ self.rows).reshape(*vectors.shape[:2], -1)
        products *= self.weights[:, None]
        return products

    def project(self, directions: Floats) -> Floats:
        """Xw in each fit's scaling: (F, p) to (F, n)."""
        scaled = directions * self.weights
        return (self.rows @ scaled[..., None])[..., 0] if self.rows.ndim == 3 else scaled @ self.rows.T

    def only(self, fits: slice) -> "Problem":
        """Some of the fits."""
        names = ["mask", "targets", "counts", "weights", "noise"] + ["rows"] * (self.rows.ndim == 3)
        parts = {name: getattr(self, name)[fits] for name in names if len(getattr(self, name)) > 1}
        return replace(self, held_out=self.held_out and self.held_out[fits], **parts)

    def keeping(self, kept: Bools) -> tuple["Problem", Ints]:
        """Each fit on its `kept` columns, (F or 1, p), and the columns that any fit still uses."""
        columns = np.flatnonzero(kept.any(axis=0))
        rows = self.rows.take(columns, axis=-1)
        weights = self.weights.take(columns, axis=1) * kept.take(columns, axis=1)
        smaller = replace(
            self,
            rows=rows,
            weights=weights,
            noise=self.noise.take(columns, axis=1),
            mean=self.mean[columns],
            gram=_gram(rows) if self.gram is not None and len(kept) == 1 else None,
            held_out=self.held_out and [block.take(columns, axis=1) for block in self.held_out],
        )
        return smaller, columns


def _gram(rows: Floats) -> Floats | None:
    """XXᵀ, unless it is more than twice the size of X."""
    return rows @ rows.T if len(rows) <= min(2 * rows.shape[1], 5000) else None


def _noise(squares: Floats, mean: Floats) -> Floats:
    return 1e-26 * squares + (1e-15 * mean) ** 2


def _responses(y: Ints, n_classes: int) -> Floats:
    return indicators(y, n_classes)[:, int(n_classes == 2) :]


class SharedRows:
    """What fits on the same rows can share, whatever their labels and folds."""

    def __init__(self, X: Floats, scale: str) -> None:
        self.X, self.scale = X, scale
        self.mean, self.spread = column_moments(X)
        self.centred = X - self.mean
        self.centred[:, self.spread == 0] = 0

    @cached_property
    def gram(self) -> Floats | None:
        return _gram(self.centred) if self.scale == "none" else None

    def problem(self, y: Ints, n_classes: int, train: Bools) -> Problem:
        """One fit for each row of the training masks."""
        mask = train.astype(np.float64)
        counts = mask @ indicators(y, n_classes)
        responses = _responses(y, n_classes)
        shares = mask @ responses / counts.sum(axis=1, keepdims=True)
        targets = (np.ascontiguousarray(responses.T) - shares[..., None]) * mask[:, None]
        alike = self.scale == "none" or train.all()
        weights = scale_weights(self.spread[None] if alike else self._fold_spreads(train, mask), self.scale)
        noise = _noise(self.spread**2 * len(y), self.mean)[None]
        gram = self.gram if len(train) > 1 else None
        return Problem(self.centred, mask, targets, counts, weights, noise, self.mean, gram)

    def _fold_spreads(self, train: Bools, mask: Floats) -> Floats:
        squares = np.empty((len(mask), len(self.mean)))
        for columns in blocks(len(self.mean), _BLOCK_CELLS // len(self.X)):
            squares[:, columns] = mask @ np.square(self.centred[:, columns])
        return fold_spreads(self.X, train, self.mean, mask @ self.centred, squares)


def pls_problem(X: Floats, y: Ints, n_classes: int, scale: str, folds: Folds | None = None) -> Problem:
    """One fit for each fold, and a last one on all rows."""
    n, p = X.shape
    train = np.ones((1, n), dtype=bool)
    if folds is not None:
        train = folds.and_all_rows()
        trains_on_the_rest = np.count_nonzero(folds.train) == (len(folds) - 1) * n
        if trains_on_the_rest and n >= max(500, len(train) * p // 2, 50 * len(folds)) and p <= 1500:
            return _compressed(X, y, n_classes, scale, folds, train)
    return SharedRows(X, scale).problem(y, n_classes, train)


def _compressed(X: Floats, y: Ints, n_classes: int, scale: str, folds: Folds, train: Bools) -> Problem:
    p = X.shape[1]
    shift = column_moments(X[:: max(1, len(X) // 200)])[0]
    responses = _responses(y, n_classes)

    def gather(fold: int) -> tuple[Floats, Floats]:
        """A fold's held-out rows as [1, X, Y], and their cross-products."""
        members = np.flatnonzero(folds.fold_of == fold)
        block = np.empty((len(members), 1 + p + responses.shape[1]))
        block[:, 0], block[:, 1 + p :] = 1, responses[members]
        for part in blocks(len(members), _BLOCK_CELLS // (8 * p)):
            np.subtract(X[members[part]], shift, out=block[part, 1 : 1 + p])
        return block, block.T @ block

    run = partial(in_threads, worthwhile=X.size > 200_000)
    held, held_products = zip(*run(gather, range(len(folds))), strict=True)
    # Summing the other folds, unlike subtracting from the total, is exact when one fold holds an outlier.
    others = 1 - np.eye(len(train), len(folds))
    products = np.tensordot(others, np.stack(held_products), axes=1)
    sums, squares = products[:, 0, 1 : 1 + p], np.einsum("fjj->fj", products)[:, 1 : 1 + p]
    spreads = fold_spreads(X, train, shift, sums, squares)
    factors = run(lambda fit: _cholesky_factor(products[fit], spreads[fit] > 0), range(len(train)))
    if any(factor is None for factor in factors):
        triangles = run(lambda block: np.linalg.qr(block, mode="r"), held)
        stacks = [[triangles[fold] for fold in np.flatnonzero(used)] for used in others]
        factors = run(lambda stack: np.linalg.qr(np.vstack(stack), mode="r")[1:, 1:], stacks)
    stacked = np.zeros((len(train), *np.max([factor.shape for factor in factors], axis=0)))
    for fit, factor in enumerate(factors):
        stacked[fit, : len(factor)] = factor
    means = sums / products[:, :1, 0]
    held_out = [block[:, 1 : 1 + p] for block in held]
    for block, mean in zip(held_out, means, strict=False):
        block -= mean
    return Problem(
        rows=np.ascontiguousarray(stacked[:, :, :p]),
        mask=np.ones(stacked.shape[:2]),
        targets=np.ascontiguousarray(stacked[:, :, p:].swapaxes(1, 2)),
        counts=others
        @ np.bincount(folds.fold_of * n_classes + y, minlength=len(folds) * n_classes).reshape(-1, n_classes),
        weights=scale_weights(spreads, scale),
        noise=_noise(squares, shift),
        mean=shift + means[-1],
        held_out=held_out,
    )


def _cholesky_factor(products: Floats, varies: Bools) -> Floats | None:
    """Rows with the centred cross-products XᵀX and XᵀY, or None if XᵀX is too near singular to trust."""
    used = np.flatnonzero(np.append(True, varies))
    try:
        lower = np.linalg.cholesky(products[np.ix_(used, used)])
    except np.linalg.LinAlgError:
        return None
    if (np.diag(lower) ** 2 < 1e-7 * np.diag(products)[used]).any():
        return None
    factor = np.zeros((1 + len(varies), len(products)))
    factor[: len(used), used] = lower.T
    responses = products[used, 1 + len(varies) :]
    factor[: len(used), 1 + len(varies) :] = solve_triangular(
        lower, responses, lower=True, check_finite=False
    )
    return factor[1:, 1:]
