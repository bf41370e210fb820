"""Cross-validation folds that keep class shares even and groups whole."""

from dataclasses import dataclass

import numpy as np

from .arrays import Bools, Floats, Ints
from .compiled import kernel
from .threads import lazy


@dataclass(frozen=True)
class Folds:
    """Splits whose test sets partition the rows."""

    fold_of: Ints  # (rows,) the fold that holds each row out
    train: Bools  # (folds, rows)

    @classmethod
    def from_assignment(cls, fold_of: Ints) -> "Folds":
        return cls(fold_of, fold_of != np.arange(fold_of.max() + 1)[:, None])

    def __len__(self) -> int:
        return len(self.train)

    @lazy
    def smallest_training(self) -> int:
        return int(self.train.sum(axis=1).min())

    def and_all_rows(self) -> Bools:
        """The training masks, and a last one for the fit on all rows."""
        return np.vstack([self.train, np.ones(len(self.fold_of), dtype=bool)])

    def splits(self) -> list[tuple[Ints, Ints]]:
        """The (train, test) row numbers of each fold."""
        return [
            (np.flatnonzero(rows), np.flatnonzero(self.fold_of == f)) for f, rows in enumerate(self.train)
        ]

    def restricted_to(self, rows: Ints) -> "Folds":
        """The same splits on some of the rows, without the folds that then test nothing."""
        used, fold_of = np.unique(self.fold_of[rows], return_inverse=True)
        return Folds(fold_of, self.train[np.ix_(used, rows)])


def deal_folds(
    y: Ints, n_folds: int, groups: Ints | None = None, rng: np.random.Generator | None = None
) -> Folds:
    """Deal rows, or whole groups, to the folds class by class; in a shuffled order if `rng` is given."""
    n_units = len(y) if groups is None else int(groups.max()) + 1
    order = np.arange(n_units) if rng is None else rng.permutation(n_units)
    n_folds = min(n_folds, n_units)
    if groups is None:
        fold_of = np.empty(n_units, dtype=np.intp)
        fold_of[order[np.argsort(y[order], kind="stable")]] = np.arange(n_units) % n_folds
        return Folds.from_assignment(fold_of)
    counts = class_counts_by_group(y, groups)
    # Large groups go first, but only by powers of two, which leaves room for the shuffle.
    size_rank = -np.floor(np.log2(counts.sum(axis=1)))
    order = order[np.lexsort((counts.argmax(axis=1)[order], size_rank[order]))]
    fold_of = np.empty(n_units, dtype=np.intp)
    loads = np.zeros((n_folds, counts.shape[1]))
    _deal_groups(counts, np.maximum(counts.sum(axis=0), 1), order, loads, np.zeros(n_folds), fold_of)
    return Folds.from_assignment(fold_of[groups])


def class_counts_by_group(y: Ints, groups: Ints) -> Floats:
    """Rows per group and class, (groups, classes)."""
    n_classes = y.max() + 1
    cells = np.bincount(groups * n_classes + y, minlength=(groups.max() + 1) * n_classes)
    return cells.reshape(-1, n_classes).astype(np.float64)


def stratum_sizes(counts: Floats) -> Floats:
    """From the rows by stratum and class: each stratum's worth in rows of equal classes, 0 for one class."""
    n_classes = np.count_nonzero(counts, axis=1)
    inverses = np.divide(1, counts, out=np.zeros_like(counts), where=counts > 0).sum(axis=1)
    return np.where(n_classes > 1, n_classes**2 / np.maximum(inverses, 1e-300), 0.0)


@kernel
def _deal_groups(
    counts: Floats, totals: Floats, order: Ints, loads: Floats, sizes: Floats, fold_of: Ints
) -> None:
    """Give each group to the fold that has least of its classes, and then to the smallest."""
    for group in order:
        best, least = 0, np.inf
        for fold in range(len(loads)):
            overlap = 0.0
            for k in range(len(totals)):
                overlap += counts[group, k] * loads[fold, k] / (totals[k] * totals[k])
            if overlap < least or (overlap == least and sizes[fold] < sizes[best]):
                best, least = fold, overlap
        fold_of[group] = best
        for k in range(len(totals)):
            loads[best, k] += counts[group, k]
            sizes[best] += counts[group, k]
