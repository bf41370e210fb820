"""A float32 screen: the few rows that can be among a query's nearest, given a bound on the rounding.

Each query keeps a pool of rows whose approximate distance is below its limit. When the pool fills, the limit
falls to about where the k-th value will end, widened by the error bound. The survivors are ranked exactly
elsewhere.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats, Ints, ceil_div
from . import bare_kernel
from .lanes import WIDTH, append, below, count_bits, differ, load, lowest_bit, multiply_add, splat, zeros

Singles = NDArray[np.float32]
Places = NDArray[np.int32]

PANEL = 2 * WIDTH  # rows that are scored together
_EPS = float(np.finfo(np.float32).eps)
_TILE_BYTES = 1 << 17


class _Pools(NamedTuple):
    k: int
    foresight: bool  # whether to guess the final limit from the rows seen so far, and check it at the end
    ratio: float  # a row may be nearer than one at v only if its value is below v * ratio + slack
    slack: Floats  # (queries,)
    limits: Singles  # (queries,)
    counts: Ints  # (queries,)
    values: Singles  # (queries, capacity + 2 PANEL): room for one more panel, and for padding
    rows: Places  # the same
    order: Places  # the row at each place in the panels
    groups: Places  # at each place; a row never enters the pool of a query of its own group
    query_groups: Places


class Screen:
    """The rows in float32 panels, (panels, p + 1, PANEL), each variable contiguous and the norms last."""

    def __init__(self, rows: Floats, groups: Ints) -> None:
        self.n, p = rows.shape
        self.reach = np.maximum(rows.max(axis=0), -rows.min(axis=0))
        self.unit = float(self.reach.max()) or 1.0
        # Shuffled, so that the rows seen so far are a fair sample of all.
        order = np.random.default_rng(0).permutation(self.n)
        n_panels = ceil_div(self.n, PANEL)
        self.panels = _aligned_zeros(n_panels * (p + 1) * PANEL).reshape(n_panels, p + 1, PANEL)
        self.panels[-1] = np.nan  # the padding is below no limit
        _pack(rows, order, 1 / self.unit, self.panels)
        self.order, self.groups = np.zeros((2, n_panels * PANEL), dtype=np.int32)
        self.order[: self.n] = order
        if len(groups):
            self.groups[: self.n] = groups[order]

    def euclidean(self, queries: Floats, k: int, capacity: int, groups: Ints | None) -> tuple[Ints, Ints]:
        """Candidates for the k nearest rows, and how many each query has: 0 if they overflow."""
        # |approximate − exact| ≤ error · (|x|² + |q|²) ≤ error · (3|q|² + 2 · exact)
        error = (queries.shape[1] + 8) * _EPS
        ratio = (1 + 2 * error) / (1 - 2 * error)
        padded = np.zeros((4 * ceil_div(len(queries), 4), queries.shape[1]), dtype=np.float32)
        with np.errstate(over="ignore", invalid="ignore"):
            padded[: len(queries)] = queries * (-2 / self.unit)
            norms = np.einsum("ij,ij->i", padded, padded, dtype=np.float64) / 4
        pools = self._pools(k, capacity, groups, ratio, norms * (ratio - 1 + 8 * error))
        pools.limits[len(queries) :] = -np.inf
        _scan_euclidean(self.panels, padded, max(1, _TILE_BYTES // self.panels[0].nbytes), pools)
        return _survivors(pools, len(queries))

    def adapted(
        self, queries: Floats, factors: Floats, k: int, capacity: int, groups: Ints | None
    ) -> tuple[Ints, Ints]:
        """The same for the distances |F (x − query)|², with each query's own F, (queries, r, p)."""
        n_queries, r, p = factors.shape
        sizes = np.sqrt(np.einsum("qrj,qrj->q", factors, factors))[:, None, None]
        factors = factors / sizes
        packed = np.zeros((n_queries, 4 * ceil_div(r, 4), p + 1), dtype=np.float32)
        packed[:, :r, :p] = factors
        with np.errstate(over="ignore", invalid="ignore"):
            packed[:, :r, p] = (factors @ queries[..., None])[..., 0] / -self.unit
            extents = (self.reach + np.abs(queries)) / self.unit
            errors = np.abs(factors) @ extents[..., None] * ((p + 4) * _EPS)
            # (√v + 2e)² ≤ 1.002 v + 2004 e², and the sum of squares has rounding of its own
            ratio, slack = 1.002 + 4 * r * _EPS, 2010 * np.einsum("qri,qri->q", errors, errors)
            pools = self._pools(k, capacity, groups, ratio, slack)
        _scan_adapted(self.panels, packed, pools)
        return _survivors(pools, n_queries)

    def _pools(self, k: int, capacity: int, groups: Ints | None, ratio: float, slack: Floats) -> _Pools:
        shape = (len(slack), capacity + 2 * PANEL)
        limits = np.where(slack < 1e20, np.inf, -np.inf).astype(np.float32)  # the rest are beyond float32
        contents = np.zeros(len(slack), dtype=np.intp), np.empty(shape, np.float32), np.empty(shape, np.int32)
        query_groups = np.full(len(slack), -1, dtype=np.int32)
        if groups is not None:
            query_groups[: len(groups)] = groups
        foresight = capacity < 6 * k + 100  # a second try has more room, and takes no chances
        return _Pools(
            k, foresight, ratio, slack + 1e-30, limits, *contents, self.order, self.groups, query_groups
        )


def _aligned_zeros(size: int) -> Singles:
    """They start on a cache line of 64 bytes, because loads that straddle two cost double."""
    memory = np.zeros(size + 16, dtype=np.float32)
    bytes_to_line = -memory.ctypes.data % 64
    return memory[bytes_to_line // memory.itemsize :][:size]


def _survivors(pools: _Pools, n_queries: int) -> tuple[Ints, Ints]:
    _close(pools)
    counts = pools.counts[:n_queries]
    return pools.rows[:n_queries, : counts.max()].astype(np.intp), counts


@bare_kernel
def _pack(rows: Floats, order: Ints, scale: float, panels: Singles) -> None:
    p = rows.shape[1]
    for place in range(len(order)):
        panel, lane, norm = place // PANEL, place % PANEL, 0.0
        for j in range(p):
            value = rows[order[place], j] * scale
            panels[panel, j, lane] = value
            norm += value * value
        panels[panel, p, lane] = norm


@bare_kernel
def _tighten(pools: _Pools, q: int, rank: int, spare: int) -> float:
    """Find an entry with rank to rank + spare at or below it. Drop those past its limit, and return that."""
    values, start, count = pools.values, q * pools.values.shape[1], pools.counts[q]
    padding = -count % WIDTH  # up to a whole vector
    for i in range(count, count + padding):
        values[q, i] = np.inf
    low, high, under = -1, -1, 0  # places of the entries that bracket the answer, if any
    for first in range(0, count, WIDTH):
        lanes, untried = load(values, start + first), (1 << min(WIDTH, count - first)) - 1
        while not rank <= under <= rank + spare:
            if low >= 0:
                untried &= below(splat(values, start + low), lanes)
            if high >= 0:
                untried &= below(lanes, splat(values, start + high))
            if not untried:
                break
            pivot, under = first + lowest_bit(untried), 0
            for other in range(0, count, WIDTH):
                under += WIDTH - count_bits(below(splat(values, start + pivot), load(values, start + other)))
            low, high = (pivot, high) if under < rank else (low, pivot)
    limit = values[q, high] * pools.ratio + pools.slack[q] + 4 * _EPS * abs(values[q, high])
    pools.limits[q], kept = min(limit, pools.limits[q]), 0
    for first in range(0, count, WIDTH):
        lanes, rows = load(values, start + first), load(pools.rows, start + first)
        marks = below(lanes, splat(pools.limits, q))
        append(values, start + kept, lanes, marks)
        append(pools.rows, start + kept, rows, marks)
        kept += count_bits(marks)
    pools.counts[q] = kept
    return limit


@bare_kernel
def _close(pools: _Pools) -> None:
    """Empty the pools that hold too few rows, or whose limit was guessed too low."""
    for q in range(len(pools.counts)):
        guessed = pools.limits[q]
        if pools.counts[q] < pools.k or np.float32(_tighten(pools, q, pools.k, np.intp(0))) > guessed:
            pools.counts[q] = 0


@bare_kernel
def _admit(pools: _Pools, q: int, panel: int, first: Any, second: Any) -> None:
    """Put those rows of a panel that are below a query's limit in its pool."""
    count, start, capacity = pools.counts[q], q * pools.values.shape[1], pools.values.shape[1] - 2 * PANEL
    for half in range(2):
        lanes, place = second if half else first, panel * PANEL + half * WIDTH
        other_group = differ(load(pools.groups, place), splat(pools.query_groups, q))
        marks = below(lanes, splat(pools.limits, q)) & other_group
        append(pools.values, start + count, lanes, marks)
        append(pools.rows, start + count, load(pools.order, place), marks)
        count += count_bits(marks)
    pools.counts[q] = count
    if count > capacity:
        expected = pools.k * (panel + 1) * PANEL / len(pools.order)  # of the k nearest, among the rows seen
        rank = min(pools.k, int(expected + 4 * np.sqrt(expected) + 4)) if pools.foresight else pools.k
        _tighten(pools, q, rank, rank // 4)
        if pools.counts[q] > capacity - 8:  # too many ties for this pool
            pools.counts[q], pools.limits[q] = 0, -np.inf


@bare_kernel
def _scan_euclidean(panels: Singles, queries: Singles, tile: int, pools: _Pools) -> None:
    """Score |x|² − 2 q·x for four queries and one panel at a time, over tiles that stay in cache."""
    p, limits = queries.shape[1], pools.limits
    for first in range(0, len(panels), tile):
        for q in range(0, len(queries), 4):
            for panel in range(first, min(first + tile, len(panels))):
                start = panel * (p + 1) * PANEL
                a0 = b0 = c0 = d0 = load(panels, start + p * PANEL)
                a1 = b1 = c1 = d1 = load(panels, start + p * PANEL + WIDTH)
                for j in range(p):
                    x0, x1 = load(panels, start + j * PANEL), load(panels, start + j * PANEL + WIDTH)
                    a, b = splat(queries, q * p + j), splat(queries, (q + 1) * p + j)
                    c, d = splat(queries, (q + 2) * p + j), splat(queries, (q + 3) * p + j)
                    a0, a1 = multiply_add(a, x0, a0), multiply_add(a, x1, a1)
                    b0, b1 = multiply_add(b, x0, b0), multiply_add(b, x1, b1)
                    c0, c1 = multiply_add(c, x0, c0), multiply_add(c, x1, c1)
                    d0, d1 = multiply_add(d, x0, d0), multiply_add(d, x1, d1)
                if below(a0, splat(limits, q)) | below(a1, splat(limits, q)):
                    _admit(pools, q, panel, a0, a1)
                if below(b0, splat(limits, q + 1)) | below(b1, splat(limits, q + 1)):
                    _admit(pools, q + 1, panel, b0, b1)
                if below(c0, splat(limits, q + 2)) | below(c1, splat(limits, q + 2)):
                    _admit(pools, q + 2, panel, c0, c1)
                if below(d0, splat(limits, q + 3)) | below(d1, splat(limits, q + 3)):
                    _admit(pools, q + 3, panel, d0, d1)


@bare_kernel
def _scan_adapted(panels: Singles, factors: Singles, pools: _Pools) -> None:
    """Sum the squares of F x − F q, four rows of F at a time, until a whole panel is past the limit.

    The first p rows of F are lower triangular, and its last column holds −F q.
    """
    height, p, limits = factors.shape[1], factors.shape[2] - 1, pools.limits
    for q in range(len(factors)):
        for panel in range(len(panels)):
            start, sum0, sum1 = panel * (p + 1) * PANEL, zeros(), zeros()
            for r in range(0, height, 4):
                row = (q * height + r) * (p + 1)
                a0 = a1 = splat(factors, row + p)
                b0 = b1 = splat(factors, row + 2 * p + 1)
                c0 = c1 = splat(factors, row + 3 * p + 2)
                d0 = d1 = splat(factors, row + 4 * p + 3)
                for j in range(min(r + 4, p)):
                    x0, x1 = load(panels, start + j * PANEL), load(panels, start + j * PANEL + WIDTH)
                    a, b = splat(factors, row + j), splat(factors, row + p + 1 + j)
                    c, d = splat(factors, row + 2 * p + 2 + j), splat(factors, row + 3 * p + 3 + j)
                    a0, a1 = multiply_add(a, x0, a0), multiply_add(a, x1, a1)
                    b0, b1 = multiply_add(b, x0, b0), multiply_add(b, x1, b1)
                    c0, c1 = multiply_add(c, x0, c0), multiply_add(c, x1, c1)
                    d0, d1 = multiply_add(d, x0, d0), multiply_add(d, x1, d1)
                sum0 = multiply_add(
                    a0, a0, multiply_add(b0, b0, multiply_add(c0, c0, multiply_add(d0, d0, sum0)))
                )
                sum1 = multiply_add(
                    a1, a1, multiply_add(b1, b1, multiply_add(c1, c1, multiply_add(d1, d1, sum1)))
                )
                if not below(sum0, splat(limits, q)) | below(sum1, splat(limits, q)):
                    break
            else:
                _admit(pools, q, panel, sum0, sum1)
