"""Variables that matter to a row's neighbours, even if only together (after Kononenko's ReliefF)."""

import numpy as np
from scipy.linalg import qr

from ..arrays import Floats, Ints
from ..compiled import summing_kernel

_LEAST_WEIGHT = 1e-3  # of the largest


def relief_ranking(scaled: Floats, y: Ints, groups: Ints, size: int) -> tuple[Ints, Floats]:
    """The best `size` columns, and their weights in a distance. Each adds most to those before it.

    Noise hides who is near whom, so the search is repeated as the variables are halved.
    """
    contrast = _Contrast(y, groups)
    values, columns = scaled.astype(np.float32, order="C"), np.arange(scaled.shape[1])
    scores = contrast.scores(values)
    while len(columns) > size:
        kept = np.sort(
            np.argsort(-scores, kind="stable")[: max(size, len(columns) // (4 if len(columns) > 1000 else 2))]
        )
        values, columns = values.take(kept, axis=1), columns[kept]
        scores = contrast.scores(values)
    weights = np.sqrt(np.maximum(scores / max(scores.max(), 1e-30), _LEAST_WEIGHT))
    order = qr(scaled[:, columns] * weights, pivoting=True, mode="r")[1]
    return columns[order], weights[order]


class _Contrast:
    """A variable's squared distance to the nearest rows of other classes, less that to those of the own."""

    def __init__(self, y: Ints, groups: Ints) -> None:
        self.y, self.groups = y.astype(np.intp), groups.astype(np.intp)
        self.row_weights = 1 / np.bincount(y)[y]
        self.count = int(np.clip(np.bincount(y)[y].min() - 1, 1, np.sqrt(len(y)) / 2 + 1))

    def scores(self, values: np.ndarray) -> Floats:
        totals = np.zeros(values.shape[1])
        _add_contrasts(values, values @ values.T, self.y, self.groups, self.row_weights, self.count, totals)
        return totals


@summing_kernel
def _add_contrasts(
    values: np.ndarray,
    gram: np.ndarray,
    y: Ints,
    groups: Ints,
    row_weights: Floats,
    count: int,
    totals: Floats,
) -> None:
    n, p = values.shape
    lengths, squares = np.empty(n, dtype=np.float32), np.empty(p, dtype=np.float32)
    distances, nearest = np.empty((2, count)), np.empty((2, count), dtype=np.intp)  # other classes, then own
    for i in range(n):
        lengths[i] = gram[i, i]
    for i in range(n):
        distances.fill(np.inf)
        for other in range(n):
            side, distance = int(y[other] == y[i]), lengths[other] - 2 * gram[i, other]
            if distance < distances[side, count - 1] and groups[other] != groups[i]:
                place = count - 1
                while place and distance < distances[side, place - 1]:
                    distances[side, place], nearest[side, place] = (
                        distances[side, place - 1],
                        nearest[side, place - 1],
                    )
                    place -= 1
                distances[side, place], nearest[side, place] = distance, other
        for side in range(2):
            found, own = 0, values[i]
            squares.fill(0)
            while found < count and distances[side, found] < np.inf:
                neighbour = values[nearest[side, found]]
                for j in range(p):
                    squares[j] += (own[j] - neighbour[j]) * (own[j] - neighbour[j])
                found += 1
            share = (1 - 2 * side) * row_weights[i] / max(found, 1)
            for j in range(p):
                totals[j] += share * squares[j]
