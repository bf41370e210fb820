"""Exact nearest neighbours. A route that suits the data proposes candidates; one ranking decides."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats, Ints, ceil_div
from ..compiled import summing_kernel
from ..threads import blocks, lazy

NO_GROUPS = np.empty(0, dtype=np.intp)

# Distances that agree but for their last bits are equal, whatever order their terms were added in.
_TIE_BITS = 16
_TREE_COST = 32
_BLOCK_CELLS = 1 << 19
_SCREEN_VARIABLES = 4000  # above this float32 resolves too little, and BLAS in float64 takes over

_broken_routes: set[str] = set()  # those of `fast` that this Numba could not import or compile


@dataclass(frozen=True)
class Queries:
    """Points to find neighbours for. A point gets no neighbour from its own group."""

    points: Floats
    groups: Ints | None = None
    factors: Floats | None = None  # (queries, r, p): the distance is |F (x − query)|, not Minkowski's

    def __getitem__(self, part: slice | Ints) -> "Queries":
        groups = None if self.groups is None else self.groups[part]
        return Queries(self.points[part], groups, None if self.factors is None else self.factors[part])


def smallest(values: Floats, k: int) -> tuple[Ints, Floats]:
    """The places and sizes of each row's k smallest values, which are overwritten. Ties keep their order."""
    bits = max(_TIE_BITS, values.shape[1].bit_length())
    low = np.uint64((1 << bits) - 1)
    # Non-negative floats sort as their bit patterns do, so the place can ride in the last bits.
    keys = values.view(np.uint64)
    keys += np.uint64(1 << (bits - 1))  # so that they round to the nearest
    keys &= ~low
    keys |= np.arange(values.shape[1], dtype=np.uint64)
    if values.shape[1] > 3 * k + 100:
        keys.partition(k - 1, axis=1)
        keys = keys[:, :k]
    keys.sort(axis=1)
    return (keys[:, :k] & low).view(np.intp), (keys[:, :k] & ~low).view(np.float64)


class NeighbourIndex:
    """Finds the nearest of `rows`, best if they are centred. Of equal distances the lower row is first."""

    def __init__(self, rows: Floats, power: float = 2.0, groups: Ints | None = None) -> None:
        self.rows = np.require(rows, np.float64, ["C", "W"])
        self.power = float(power)
        self.groups = NO_GROUPS if groups is None else groups
        self.largest_group = 0 if groups is None else int(np.bincount(groups).max())
        self._thinned: dict[int, tuple[Ints, NeighbourIndex | None]] = {}

    @lazy
    def _screen(self) -> Any:
        from .fast.screen import Screen

        return Screen(self.rows, self.groups)

    @lazy
    def _tree(self) -> Any:
        from .fast.tree import Tree

        return Tree(self.rows)

    @lazy
    def _norms(self) -> Floats:
        return np.vecdot(self.rows, self.rows)

    def query_blocks(self, n_queries: int) -> list[slice]:
        """Portions of work that are worth a thread's while, and short enough to interrupt."""
        size = 4096 if self._suits_tree(1) else int(np.clip(2e8 / self.rows.size, 64, 1024))
        count = ceil_div(n_queries, size)
        if count % 2 and n_queries >= 400:  # an even number keeps two threads busy to the end
            count += 1
        return blocks(n_queries, ceil_div(n_queries, count))

    def nearest(self, queries: Queries, k: int) -> tuple[Ints, Floats]:
        """Each query's k nearest rows and their distances, both (queries, k)."""
        n, p = self.rows.shape
        minkowski, capacity = queries.factors is None, _first_capacity(k)
        many_variables = _SCREEN_VARIABLES if 2 * capacity <= n else 100
        if minkowski and self.power == 2 and p > many_variables:
            rows, sums = self._by_products(queries, k)
        else:
            rows, sums = self._ranked(queries, k, minkowski and self._suits_tree(k), capacity)
        return rows, np.sqrt(sums, out=sums) if self.power == 2 else sums ** (1 / self.power)

    def _suits_tree(self, k: int) -> bool:
        """A tree's cost doubles with each variable, while that of the others grows with the rows."""
        n, p = self.rows.shape
        return n > 2 ** min(p, 40) * (k + 10) * (_TREE_COST if self.power == 2 else 1)

    def _ranked(self, queries: Queries, k: int, by_tree: bool, capacity: int) -> tuple[Ints, Floats]:
        """Rank proposed candidates; queries with too many ties are tried again with more room."""
        n, n_queries = len(self.rows), len(queries.points)
        if 2 * capacity > n or not (by_tree or self.power == 2):
            return self._rank_all(queries, k)
        if n_queries > 1 and n_queries * capacity > _BLOCK_CELLS:
            parts = blocks(n_queries, _BLOCK_CELLS // capacity)
            return _stacked([self._ranked(queries[part], k, by_tree, capacity) for part in parts])
        candidates, counts = self._propose("tree" if by_tree else "screen", queries, k, capacity)
        rows, sums = np.empty((n_queries, k), dtype=np.intp), np.empty((n_queries, k))
        if counts.any():
            candidates[np.arange(candidates.shape[1]) >= counts[:, None]] = n
            candidates.sort(axis=1)
            places, sums = smallest(self._distances(queries, candidates), k)
            rows = np.take_along_axis(candidates, places, axis=1)
        if len(again := np.flatnonzero(counts == 0)):
            kept, index = self._without_copies(k) if by_tree else (np.arange(n), self)
            places, sums[again] = index._ranked(queries[again], k, by_tree, 6 * capacity)
            rows[again] = kept[places]
        return rows, sums

    def _without_copies(self, k: int) -> tuple[Ints, "NeighbourIndex"]:
        """Of equal rows, only the first few can be among the nearest. Discrete variables give thousands."""
        if k not in self._thinned:
            order = np.lexsort(self.rows.T)
            is_first = np.append(True, np.diff(self.rows[order], axis=0).any(axis=1))
            places = np.arange(len(order))
            copy_numbers = places - np.maximum.accumulate(places * is_first)
            kept = np.sort(order[copy_numbers < k + self.largest_group])
            groups = self.groups[kept] if len(self.groups) else None
            self._thinned[k] = (
                kept,
                NeighbourIndex(self.rows[kept], self.power, groups) if len(kept) < len(order) else None,
            )
        kept, index = self._thinned[k]
        return kept, index or self

    def _propose(self, route: str, queries: Queries, k: int, capacity: int) -> tuple[Ints, Ints]:
        """Candidates, and how many each query has: 0 if it needs more room. Routes differ only in speed."""
        # One row more than needed, at first, to see that no tie runs past the end.
        width = k + 1 if capacity == _first_capacity(k) else capacity // 2
        if route in _broken_routes:
            return _unless_tied(*self._rank_all(queries, width), k)
        try:
            if route == "tree":
                rows, sums = self._tree.nearest(queries.points, width, self.power, self._group_pair(queries))
                return _unless_tied(rows, sums, k)
            if queries.factors is None:
                return self._screen.euclidean(queries.points, k, capacity, queries.groups)
            return self._screen.adapted(queries.points, queries.factors, k, capacity, queries.groups)
        except MemoryError:
            raise
        except Exception as error:
            logging.getLogger(__name__).warning("Searching without the %s, so more slowly: %r", route, error)
            _broken_routes.add(route)
            return self._propose(route, queries, k, capacity)

    def _by_products(self, queries: Queries, k: int) -> tuple[Ints, Floats]:
        """Expanded squares from one matrix product; queries that it cannot rank surely are redone."""
        sizes = np.vecdot(queries.points, queries.points)[:, None]
        squares = np.maximum(sizes + self._norms - 2 * (queries.points @ self.rows.T), 0)
        if queries.groups is not None:
            squares[queries.groups[:, None] == self.groups] = np.finfo(np.float64).max / 2
        rows, sums = smallest(squares, min(k + 1, len(self.rows)))
        close = np.diff(sums, axis=1) < 1e-9 * (sizes + sums[:, :-1])
        again = np.flatnonzero(close.any(axis=1) | (sums[:, 0] < 1e-5 * sizes[:, 0]))
        rows, sums = rows[:, :k].copy(), sums[:, :k].copy()
        if len(again):
            rows[again], sums[again] = self._rank_all(queries[again], k)
        return rows, sums

    def _rank_all(self, queries: Queries, k: int) -> tuple[Ints, Floats]:
        every_row = np.arange(len(self.rows))[None]
        parts = blocks(len(queries.points), _BLOCK_CELLS // len(self.rows))
        return _stacked([smallest(self._distances(queries[part], every_row), k) for part in parts])

    def _group_pair(self, queries: Queries) -> tuple[Ints, Ints]:
        return (NO_GROUPS, NO_GROUPS) if queries.groups is None else (self.groups, queries.groups)

    def _distances(self, queries: Queries, candidates: Ints) -> Floats:
        """Sums of powers to the candidates, (queries or 1, c); infinite for padding and barred rows."""
        sums = np.empty((len(queries.points), candidates.shape[1]))
        factors = np.empty((0, 0, 0)) if queries.factors is None else queries.factors
        _measure(self.rows, queries.points, candidates, self.power, factors, *self._group_pair(queries), sums)
        return sums


def _first_capacity(k: int) -> int:
    return 2 * k + 24


def _unless_tied(candidates: Ints, sums: Floats, k: int) -> tuple[Ints, Ints]:
    """Sorted candidates and their counts: 0 where the last ties with the k-th, as further rows may too."""
    complete = sums[:, -1] > sums[:, k - 1] * (1 + 1e-9)
    return candidates, np.where(complete, candidates.shape[1], 0)


def _stacked(parts: list[tuple[Ints, Floats]]) -> tuple[Ints, Floats]:
    if len(parts) == 1:
        return parts[0]
    return np.vstack([rows for rows, _ in parts]), np.vstack([sums for _, sums in parts])


@summing_kernel
def _measure(
    rows: Floats,
    points: Floats,
    candidates: Ints,
    power: float,
    factors: Floats,
    row_groups: Ints,
    query_groups: Ints,
    sums: Floats,
) -> None:
    n, p = rows.shape
    for q in range(len(points)):
        listed = min(q, len(candidates) - 1)
        for c in range(candidates.shape[1]):
            i, total = candidates[listed, c], 0.0
            if i >= n or (len(row_groups) and row_groups[i] == query_groups[q]):
                total = np.inf
            elif len(factors):
                for r in range(factors.shape[1]):
                    along = 0.0
                    for j in range(p):
                        along += factors[q, r, j] * (rows[i, j] - points[q, j])
                    total += along * along
            elif power == 2:
                for j in range(p):
                    gap = rows[i, j] - points[q, j]
                    total += gap * gap
            elif power == 1:
                for j in range(p):
                    total += abs(rows[i, j] - points[q, j])
            else:
                for j in range(p):
                    total += abs(rows[i, j] - points[q, j]) ** power
            sums[q, c] = total
