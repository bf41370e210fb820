"""A k-d tree for few variables. Unlike SciPy's, it can skip a query's own group as it searches."""

import numpy as np

from ...arrays import Floats, Ints, ceil_div
from . import bare_kernel

_LEAF_ROWS = 32


class Tree:
    """Balanced, with node i's children at 2i and 2i + 1. Leaves are filled up with rows at infinity."""

    def __init__(self, rows: Floats) -> None:
        n, p = rows.shape
        depth = max(1, int(np.ceil(np.log2(n / _LEAF_ROWS))))
        size = ceil_div(n, 2**depth) * 2**depth
        order, points = np.arange(size), np.full((p, size), np.nan)  # NaN sorts last, and bounds no box
        points[:, :n] = rows.T
        self.boxes = np.empty((2 ** (depth + 1), 2, p))
        for level in range(depth + 1):
            nodes = points.reshape(p, 2**level, -1)
            low, high = np.fmin.reduce(nodes, axis=2), np.fmax.reduce(nodes, axis=2)
            corners = np.nan_to_num([low, high], nan=np.inf)
            self.boxes[2**level : 2 ** (level + 1)] = corners.transpose(2, 0, 1)
            if level < depth:
                widest = nodes[(high - low).argmax(axis=0), np.arange(2**level)]
                halves = widest.argpartition(widest.shape[1] // 2, axis=1)
                moves = (halves + np.arange(0, size, widest.shape[1])[:, None]).ravel()
                order, points = order[moves], points.take(moves, axis=1)
        self.order = order
        self.leaves = np.ascontiguousarray(np.where(np.isnan(nodes), np.inf, nodes).swapaxes(0, 1))

    def nearest(
        self, queries: Floats, width: int, power: float, groups: tuple[Ints, Ints]
    ) -> tuple[Ints, Floats]:
        """Each query's nearest rows and their sums of powers, ascending; infinite where rows run out."""
        found = np.full((len(queries), width), len(self.order), dtype=np.intp)
        sums = np.full(found.shape, np.inf)
        work = np.empty(64, dtype=np.intp), np.empty(64), np.empty(self.leaves.shape[2])
        _search(self.leaves, self.boxes, self.order, queries, power, *groups, found, sums, *work)
        return found, sums


@bare_kernel
def _raised(gap: float, power: float) -> float:
    if power == 2:
        return gap * gap
    return abs(gap) if power == 1 else abs(gap) ** power


@bare_kernel
def _search(
    leaves: Floats,
    boxes: Floats,
    order: Ints,
    queries: Floats,
    power: float,
    row_groups: Ints,
    query_groups: Ints,
    found: Ints,
    sums: Floats,
    pending: Ints,
    bounds: Floats,
    leaf_sums: Floats,
) -> None:
    n_leaves, p, size = leaves.shape
    for q in range(len(queries)):
        pending[0], bounds[0], n_pending, count, limit = 1, 0.0, 1, 0, np.inf
        while n_pending:
            n_pending -= 1
            node, bound = pending[n_pending], bounds[n_pending]
            while bound < limit and node < n_leaves:  # go to the nearer child, and note the other
                child, left, right = 2 * node, 0.0, 0.0
                for j in range(p):
                    x = queries[q, j]
                    left += _raised(x - min(max(x, boxes[child, 0, j]), boxes[child, 1, j]), power)
                    right += _raised(x - min(max(x, boxes[child + 1, 0, j]), boxes[child + 1, 1, j]), power)
                node, bound = child + int(right < left), min(left, right)
                sibling, sibling_bound = node ^ 1, max(left, right)
                pending[n_pending], bounds[n_pending] = sibling, sibling_bound
                n_pending += int(sibling_bound < limit)  # counted and not branched on: it is unpredictable
            if bound >= limit:
                continue
            leaf = node - n_leaves
            for i in range(size):
                leaf_sums[i] = 0.0
            for j in range(p):
                x = queries[q, j]
                for i in range(size):
                    leaf_sums[i] += _raised(leaves[leaf, j, i] - x, power)
            for i in range(size):
                total = leaf_sums[i]
                if total < limit and not (
                    len(row_groups) and row_groups[order[leaf * size + i]] == query_groups[q]
                ):
                    place = min(count, found.shape[1] - 1)
                    while place and sums[q, place - 1] > total:
                        sums[q, place], found[q, place] = sums[q, place - 1], found[q, place - 1]
                        place -= 1
                    sums[q, place], found[q, place] = total, order[leaf * size + i]
                    count, limit = count + 1, sums[q, found.shape[1] - 1]
