"""Class means and spreads of each column, for many training sets at once, and what follows from them."""

from dataclasses import dataclass

import numpy as np

from .arrays import Bools, Floats, Ints
from .linear.lda import WITHIN_FLOOR
from .scaling import fold_spreads, rough_centre
from .threads import blocks, in_threads

_BLOCK_CELLS, _BLOCK_COLUMNS = 1 << 17, 1024


@dataclass(frozen=True)
class ClassMoments:
    counts: Floats  # (F, K)
    centre: Floats  # (F, p) the training mean
    means: Floats  # (F, K, p) less the centre; 0 for a class without rows
    spread: Floats  # (F, p) standard deviation; 0 if constant
    within: Floats  # (F, p) sum of squares within the classes

    @property
    def sizes(self) -> Floats:
        return self.counts.sum(axis=1, keepdims=True)

    @property
    def freedom(self) -> Floats:
        return np.maximum(self.sizes - (self.counts > 0).sum(axis=1, keepdims=True), 1)

    @property
    def within_floor(self) -> Floats:
        """The least that `within` may count as: infinite for a constant column, which then has no effect."""
        return np.where(self.spread > 0, WITHIN_FLOOR * (self.sizes - 1) * self.spread**2, np.inf)

    def f_statistics(self) -> Floats:
        """One-way ANOVA of each column, (F, p)."""
        between = np.einsum("fk,fkj,fkj->fj", self.counts, self.means, self.means)
        between /= np.maximum((self.counts > 0).sum(axis=1, keepdims=True) - 1, 1)
        return between * self.freedom / np.maximum(self.within, self.within_floor)


def class_moments(X: Floats, y: Ints, n_classes: int, train: Bools | None = None) -> ClassMoments:
    """The moments of the rows that each mask in `train` marks; by default, of all rows."""
    train = np.ones((1, len(y)), dtype=bool) if train is None else train
    shift = rough_centre(X)
    members = [np.flatnonzero(y == k) for k in range(n_classes)]
    counts = np.column_stack([train[:, rows].sum(axis=1, dtype=np.float64) for rows in members])
    sums, squares = np.zeros((len(train), n_classes, X.shape[1])), np.zeros((len(train), X.shape[1]))

    def add_up(columns: slice) -> None:
        for k, rows in enumerate(members):
            for part in blocks(len(rows), _BLOCK_CELLS // (columns.stop - columns.start)):
                block, mask = X[rows[part], columns], train[:, rows[part]].astype(np.float64)
                block -= shift[columns]
                sums[:, k, columns] += mask @ block
                squares[:, columns] += mask @ np.square(block, out=block)

    in_threads(add_up, blocks(X.shape[1], _BLOCK_COLUMNS), worthwhile=X.size > 10 * _BLOCK_CELLS)
    totals = sums.sum(axis=1)
    centre = totals / counts.sum(axis=1, keepdims=True)
    means = sums / np.maximum(counts, 1)[..., None]
    within = squares - np.einsum("fkj,fkj->fj", sums, means)
    means -= centre[:, None]
    means[counts == 0] = 0
    return ClassMoments(counts, shift + centre, means, fold_spreads(X, train, shift, totals, squares), within)


def f_weights(f_statistics: Floats, varies: Bools) -> Floats:
    """max(0, F − 1), summing to 1 along the last axis; equal over the varying columns if all are 0."""
    excess = np.where(f_statistics > 1 + 1e-9, f_statistics - 1, 0.0)
    fallback = np.where(varies.any(axis=-1, keepdims=True), varies, True)
    weights = np.where(excess.any(axis=-1, keepdims=True), excess, fallback)
    return weights / weights.sum(axis=-1, keepdims=True)
