"""The data of many PLS fits at once, in the form that is cheapest for its shape.

Each fit trains on its own rows, with its own scaling. Wide data shares one centred matrix, masked per fit,
and XXᵀ where the fits scale alike. Tall data is compressed to a triangular factor per fit, which has the same
cross-products as the fit's training rows, and so the same PLS model.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats, Ints, indicators
from ..folds import Folds
from ..scaling import fold_spreads, rough_centre, scale_weights, spread_from
from ..threads import blocks, in_threads, product, row_products, shares
from .compression import TestRows, compress

_BLOCK_CELLS = 1 << 17


@dataclass(frozen=True)
class Batch:
    """The data of F fits on p columns. An array's first axis may be 1 and not F, if all fits agree."""

    rows: Floats  # (n, p) shared by the fits, or (F, n, p) if compressed
    mask: Floats  # (F, n) 1 on the training rows
    targets: Floats  # (F, k, n) centred class indicators; two classes need only the second
    counts: Floats  # (F, K) training rows per class
    weights: Floats  # (F, p) scaling; 0 leaves a column out
    noise: Floats  # (F, p) what rounding alone adds to the squared length of Xᵀy, per unit of yᵀy
    mean: Floats  # (p,) of all rows
    gram: Floats | None = None
    held_out: TestRows | None = None  # the real rows, which compressed fits no longer hold

    @property
    def is_compressed(self) -> bool:
        return self.held_out is not None

    def correlate(self, vectors: Floats) -> Floats:
        """Xᵀv in each fit's scaling: (F, m, n) to (F, m, p)."""
        if self.is_compressed:
            products = vectors @ self.rows
        else:
            products = product(vectors.reshape(-1, len(self.rows)), self.rows).reshape(*vectors.shape[:2], -1)
        products *= self.weights[:, None]
        return products

    def project(self, directions: Floats) -> Floats:
        """Xw in each fit's scaling: (F, p) to (F, n)."""
        scaled = directions * self.weights
        if self.is_compressed:
            return (self.rows @ scaled[..., None])[..., 0]
        return product(scaled, self.rows.T)

    def only(self, fits: slice) -> "Batch":
        """A batch of some of the fits."""
        names = ["mask", "targets", "counts", "weights", "noise"]
        if self.is_compressed:
            names.append("rows")
        parts = {name: getattr(self, name)[fits] for name in names if len(getattr(self, name)) > 1}
        return replace(self, **parts)

    def keeping(self, kept: Bools) -> tuple["Batch", Ints]:
        """A batch whose fits use only their `kept` columns, (F or 1, p), and which columns it holds."""
        columns = np.flatnonzero(kept.any(axis=0))
        if len(kept) > 1 and len(columns) > len(self.mean) / 2:  # too few would go to repay a copy
            return replace(self, weights=self.weights * kept, gram=None), np.arange(len(self.mean))
        rows = self.rows.take(columns, axis=-1)
        weights = self.weights.take(columns, axis=1) * kept.take(columns, axis=1)
        smaller = replace(
            self,
            rows=rows,
            weights=weights,
            noise=self.noise.take(columns, axis=1),
            mean=self.mean[columns],
            gram=_gram(rows) if self.gram is not None and len(kept) == 1 else None,
            held_out=self.held_out and self.held_out.keeping(columns),
        )
        return smaller, columns


def _gram(rows: Floats) -> Floats | None:
    """XXᵀ, unless it is more than twice the size of X."""
    n, p = rows.shape
    if n > min(2 * p, 3000):
        return None
    return row_products(rows)


def _noise(squares: Floats, mean: Floats) -> Floats:
    return 1e-26 * squares + (1e-15 * mean) ** 2


def _responses(n_classes: int) -> slice:
    """The class indicators that are fitted: of two, the second says it all."""
    return slice(1, None) if n_classes == 2 else slice(None)


class SharedRows:
    """What fits on the same rows can share, whatever their labels and folds."""

    def __init__(self, X: Floats, scale: str, *, many_fits: bool = True) -> None:
        self.X, self.scale, self.shift = X, scale, rough_centre(X)
        self.rows, (sums, self.squares) = np.empty(X.shape), np.empty((2, X.shape[1]))

        def centre(part: slice) -> None:
            # Residuals and scores sum to zero, so the rows need only be near their mean.
            block = np.subtract(X[:, part], self.shift[part], out=self.rows[:, part])
            sums[part], self.squares[part] = np.ones(len(X)) @ block, np.einsum("ij,ij->j", block, block)

        in_threads(centre, shares(X.shape[1], X.size))
        self.mean = self.shift + sums / len(X)
        self.spread = spread_from(self.squares - sums * sums / len(X), len(X), self.mean)
        self.rows[:, (self.spread == 0) & (self.squares > 0)] = 0
        self.gram = _gram(self.rows) if many_fits and scale == "none" else None

    def batch(self, y: Ints, n_classes: int, train: Bools) -> Batch:
        """One fit for each training mask, with the same labels or with a row of them for each."""
        mask = train.astype(np.float64)
        members = (np.atleast_2d(y)[:, None] == np.arange(n_classes)[:, None]) * mask[:, None]
        counts = np.einsum("fkn->fk", members)
        means = counts / counts.sum(axis=1, keepdims=True)
        targets = members[:, _responses(n_classes)] - means[:, _responses(n_classes), None] * mask[:, None]
        alike = self.scale == "none" or train.all()
        weights = scale_weights(self.spread[None] if alike else self._fold_spreads(train, mask), self.scale)
        noise = _noise(self.squares, self.mean)[None]
        return Batch(self.rows, mask, targets, counts, weights, noise, self.mean, self.gram)

    def _fold_spreads(self, train: Bools, mask: Floats) -> Floats:
        sums, squares = np.empty((2, len(mask), len(self.mean)))

        def add_up(columns: slice) -> None:
            block = self.rows[:, columns]
            sums[:, columns], squares[:, columns] = mask @ block, mask @ (block * block)

        parts = blocks(len(self.mean), _BLOCK_CELLS // len(self.X))
        in_threads(add_up, parts, worthwhile=len(parts) > 4)
        return fold_spreads(self.X, train, self.shift, sums, squares)


def pls_batch(
    X: Floats, y: Ints, n_classes: int, scale: str, folds: Folds | None = None, *, one_gram: bool = True
) -> Batch:
    """A batch with one fit for each fold, and a last one on all rows.

    Without `one_gram`, too few components will share XXᵀ to repay it, unless the rows are few.
    """
    n, p = X.shape
    train = np.ones((1, n), dtype=bool)
    if folds is not None:
        train = folds.and_all_rows()
        trains_on_the_rest = np.count_nonzero(folds.train) == (len(folds) - 1) * n
        break_even = len(train) * p * (1 if n_classes == 2 else 2 / n_classes)  # rows that repay compressing
        tall = n >= max(500, 50 * len(folds), break_even)
        if trains_on_the_rest and tall and p <= 1500:
            return _compressed(X, y, n_classes, scale, folds)
    return SharedRows(X, scale, many_fits=folds is not None and (one_gram or n <= 400)).batch(
        y, n_classes, train
    )


def _compressed(X: Floats, y: Ints, n_classes: int, scale: str, folds: Folds) -> Batch:
    compressed = compress(X, indicators(y, n_classes)[:, _responses(n_classes)], folds)
    counts = [np.bincount(y[rows], minlength=n_classes) for rows in folds.and_all_rows()]
    return Batch(
        rows=compressed.rows,
        mask=np.ones(compressed.rows.shape[:2]),
        targets=compressed.targets,
        counts=np.array(counts, dtype=float),
        weights=scale_weights(compressed.spreads, scale),
        noise=_noise(compressed.spreads**2 * len(y), compressed.mean),
        mean=compressed.mean,
        held_out=compressed.held_out,
    )
