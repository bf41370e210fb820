"""Variables that matter to a row's neighbours, even if only together (after Kononenko's ReliefF)."""

import numpy as np
from scipy.linalg import qr
from scipy.sparse import csr_array

from ..arrays import Floats, Ints

_LEAST_WEIGHT = 1e-3  # of the largest


def relief_ranking(scaled: Floats, y: Ints, groups: Ints, size: int) -> tuple[Ints, Floats]:
    """The best `size` columns, and their weights in a distance. Each adds most to those before it.

    Noise hides who is near whom, so the search is repeated as the variables are halved.
    """
    contrast = _Contrast(y, groups)
    values, columns = scaled.astype(np.float32), np.arange(scaled.shape[1])
    scores = contrast.scores(values)
    while len(columns) > size:
        kept = np.sort(
            np.argsort(-scores, kind="stable")[: max(size, len(columns) // (4 if len(columns) > 1000 else 2))]
        )
        values, columns = values[:, kept], columns[kept]
        scores = contrast.scores(values)
    weights = np.sqrt(np.maximum(scores / max(scores.max(), 1e-30), _LEAST_WEIGHT))
    order = qr(scaled[:, columns] * weights, pivoting=True, mode="r")[1]
    return columns[order], weights[order]


class _Contrast:
    """A variable's squared distance to the nearest rows of other classes, less that to those of the own."""

    def __init__(self, y: Ints, groups: Ints) -> None:
        is_other_group, is_same_class = groups != groups[:, None], y == y[:, None]
        self.barred = {
            sign: np.where(is_other_group & allowed, np.float32(0), np.float32(np.inf))
            for sign, allowed in ((1, ~is_same_class), (-1, is_same_class))
        }
        self.row_weights = 1 / np.bincount(y)[y]
        self.count = int(np.clip(np.bincount(y)[y].min() - 1, 1, np.sqrt(len(y)) / 2 + 1))

    def scores(self, values: np.ndarray) -> Floats:
        n = len(values)
        distances = np.vecdot(values, values) - 2 * (values @ values.T)
        links = csr_array((n, n), dtype=np.float32)
        for sign, barred in self.barred.items():
            allowed = distances + barred
            limits = np.partition(allowed, self.count - 1, axis=1)[:, self.count - 1 : self.count]
            rows, neighbours = np.nonzero(allowed <= np.minimum(limits, np.finfo(np.float32).max))
            shares = sign * self.row_weights[rows] / np.bincount(rows)[rows]
            links += csr_array((shares.astype(np.float32), (rows, neighbours)), (n, n))
        degrees = links.sum(axis=0) + links.sum(axis=1)
        return (degrees @ np.square(values) - 2 * np.einsum("ij,ij->j", values, links @ values)).astype(
            np.float64
        )
