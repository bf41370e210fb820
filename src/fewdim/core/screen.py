"""A float32 screen: the few rows that can be among a query's nearest, given a bound on the rounding.

Each query keeps a pool of rows whose approximate distance is below its limit. When the pool fills, the limit
falls to about its k-th value, widened by the error bound. The survivors are ranked exactly elsewhere.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arrays import Floats, Ints
from .compiled import kernel, summing_kernel
from .lanes import WIDTH, below, load, lowest_bit, multiply_add, splat, store, zeros

Singles = NDArray[np.float32]

PANEL = 2 * WIDTH  # rows that are scored together
_EPS = float(np.finfo(np.float32).eps)
_TILE_BYTES = 1 << 17


class _Pools(NamedTuple):
    k: int
    ratio: float  # a row may be nearer than one at v only if its value is below v * ratio + slack
    slack: Floats  # (queries,)
    limits: Singles  # (queries,)
    counts: Ints  # (queries,)
    values: Singles  # (queries, capacity)
    rows: NDArray[np.int32]  # (queries, capacity)
    order: Ints  # the row at each place in the panels
    row_groups: Ints  # a row never enters the pool of a query of its own group
    query_groups: Ints


class Screen:
    """The rows in float32 panels, (panels, p + 1, PANEL), each variable contiguous and the norms last."""

    def __init__(self, rows: Floats) -> None:
        n, p = rows.shape
        self.reach = np.maximum(rows.max(axis=0), -rows.min(axis=0))
        self.unit = float(self.reach.max()) or 1.0
        # Shuffled, because rows sorted by distance from a query would all enter its pool.
        self.order = np.random.default_rng(0).permutation(n)
        shape = (-(-n // PANEL), p + 1, PANEL)
        memory = np.zeros(np.prod(shape) + 16, dtype=np.float32)
        start = -memory.ctypes.data % 64 // 4  # loads that straddle cache lines cost double
        self.panels = memory[start : start + np.prod(shape)].reshape(shape)
        self.panels[-1, p] = np.inf
        _pack(rows, self.order, 1 / self.unit, self.panels)

    def euclidean(
        self, queries: Floats, k: int, capacity: int, groups: tuple[Ints, Ints]
    ) -> tuple[Ints, Ints]:
        """Candidates for the k nearest rows, and how many each query has: 0 if they overflow."""
        # |approximate − exact| ≤ error · (|x|² + |q|²) ≤ error · (3|q|² + 2 · exact)
        error = (queries.shape[1] + 8) * _EPS
        ratio = (1 + 2 * error) / (1 - 2 * error)
        padded = np.zeros((-(-len(queries) // 4) * 4, queries.shape[1]), dtype=np.float32)
        with np.errstate(over="ignore", invalid="ignore"):
            padded[: len(queries)] = queries * (-2 / self.unit)
            norms = np.einsum("ij,ij->i", padded, padded, dtype=np.float64) / 4
        pools = self._pools(k, capacity, groups, ratio, norms * (ratio - 1 + 8 * error))
        pools.limits[len(queries) :] = -np.inf
        _scan_euclidean(self.panels, padded, max(1, _TILE_BYTES // self.panels[0].nbytes), pools)
        return _survivors(pools, len(queries))

    def adapted(
        self, queries: Floats, factors: Floats, k: int, capacity: int, groups: tuple[Ints, Ints]
    ) -> tuple[Ints, Ints]:
        """The same for the distances |F (x − query)|², with each query's own F, (queries, r, p)."""
        n_queries, r, p = factors.shape
        sizes = np.sqrt(np.einsum("qrj,qrj->q", factors, factors))[:, None, None]
        factors = factors / sizes
        packed = np.zeros((n_queries, -(-r // 4) * 4, p + 1), dtype=np.float32)
        packed[:, :r, :p] = factors
        with np.errstate(over="ignore", invalid="ignore"):
            packed[:, :r, p] = (factors @ queries[..., None])[..., 0] / -self.unit
            errors = (
                np.abs(factors) @ ((self.reach + np.abs(queries)) / self.unit)[..., None] * ((p + 4) * _EPS)
            )
            # (√v + 2e)² ≤ 1.002 v + 2004 e², and the sum of squares has rounding of its own
            pools = self._pools(
                k, capacity, groups, 1.002 + 4 * r * _EPS, 2010 * np.einsum("qri,qri->q", errors, errors)
            )
        _scan_adapted(self.panels, len(self.order), packed, pools)
        return _survivors(pools, n_queries)

    def _pools(self, k: int, capacity: int, groups: tuple[Ints, Ints], ratio: float, slack: Floats) -> _Pools:
        shape = (len(slack), capacity + PANEL)
        limits = np.where(slack < 1e20, np.inf, -np.inf).astype(np.float32)  # the rest are beyond float32
        contents = np.zeros(len(slack), dtype=np.intp), np.empty(shape, np.float32), np.empty(shape, np.int32)
        return _Pools(k, ratio, slack + 1e-30, limits, *contents, self.order, *groups)


def _survivors(pools: _Pools, n_queries: int) -> tuple[Ints, Ints]:
    _tighten_all(pools)
    counts = np.where(pools.counts >= pools.k, pools.counts, 0)[:n_queries]
    return pools.rows[:n_queries, : counts.max()].astype(np.intp), counts


@kernel
def _pack(rows: Floats, order: Ints, scale: float, panels: Singles) -> None:
    p = rows.shape[1]
    for place in range(len(order)):
        panel, lane, norm = place // PANEL, place % PANEL, 0.0
        for j in range(p):
            value = rows[order[place], j] * scale
            panels[panel, j, lane] = value
            norm += value * value
        panels[panel, p, lane] = norm


@summing_kernel
def _tighten(
    values: Singles, rows: NDArray, q: int, count: int, k: int, ratio: float, slack: float, spare: int
) -> tuple[int, float]:
    """Bisect for a value with k to k + spare entries at or below it, and drop the entries past its limit."""
    low = high = values[q, 0]
    for i in range(count):
        low, high = min(low, values[q, i]), max(high, values[q, i])
    for _ in range(20):
        middle, under = np.float32(0.5) * (low + high), np.int32(0)
        for i in range(count):
            under = np.int32(under + np.int32(values[q, i] <= middle))
        if under < k:
            low = middle
        else:
            high = middle
            if under <= k + spare:
                break
    limit = np.float32(high * ratio + slack + 4 * _EPS * abs(high))
    kept = 0
    for i in range(count):
        value = values[q, i]
        values[q, kept], rows[q, kept] = value, rows[q, i]
        kept += value < limit
    return kept, float(limit)


@kernel
def _tighten_all(pools: _Pools) -> None:
    k, ratio, slack, _, counts, values, rows = pools[:7]
    for q in range(len(counts)):
        if counts[q] > k:
            counts[q] = _tighten(values, rows, q, counts[q], k, ratio, slack[q], np.intp(0))[0]


@kernel
def _admit(pools: _Pools, q: int, bits: int, found: Singles, offset: int, first_place: int) -> None:
    """Put the marked lanes of a panel in a query's pool."""
    count = pools.counts[q]
    while bits:
        lane = lowest_bit(bits)
        bits &= bits - 1
        row = pools.order[first_place + lane]
        pools.values[q, count], pools.rows[q, count] = found[offset + lane], row
        count += len(pools.row_groups) == 0 or pools.row_groups[row] != pools.query_groups[q]
    capacity = pools.values.shape[1] - PANEL
    if count > capacity:
        count, limit = _tighten(
            pools.values, pools.rows, q, count, pools.k, pools.ratio, pools.slack[q], pools.k // 8
        )
        pools.limits[q] = min(limit, pools.limits[q])
        if count > capacity - 8:  # too many ties for this pool
            count, pools.limits[q] = 0, -np.inf
    pools.counts[q] = count


@kernel
def _scan_euclidean(panels: Singles, queries: Singles, tile: int, pools: _Pools) -> None:
    """Score |x|² − 2 q·x for four queries and one panel at a time, over tiles that stay in cache."""
    p, limits = queries.shape[1], pools.limits
    found = np.empty(4 * PANEL, dtype=np.float32)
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
                a, b, c, d = (
                    splat(limits, q),
                    splat(limits, q + 1),
                    splat(limits, q + 2),
                    splat(limits, q + 3),
                )
                marks = (
                    below(a0, a) | below(a1, a) << WIDTH,
                    below(b0, b) | below(b1, b) << WIDTH,
                    below(c0, c) | below(c1, c) << WIDTH,
                    below(d0, d) | below(d1, d) << WIDTH,
                )
                if marks[0] | marks[1] | marks[2] | marks[3]:
                    sums = (a0, a1, b0, b1, c0, c1, d0, d1)
                    for part in range(8):
                        store(found, part * WIDTH, sums[part])
                    for member in range(4):
                        if marks[member]:
                            _admit(pools, q + member, marks[member], found, member * PANEL, panel * PANEL)


@kernel
def _scan_adapted(panels: Singles, n: int, factors: Singles, pools: _Pools) -> None:
    """Sum the squares of F x − F q, four rows of F at a time, until a whole panel is past the limit.

    The first p rows of F are lower triangular, and its last column holds −F q.
    """
    height, p, limits = factors.shape[1], factors.shape[2] - 1, pools.limits
    found = np.empty(PANEL, dtype=np.float32)
    for q in range(len(factors)):
        for panel in range(len(panels)):
            start, marks = panel * (p + 1) * PANEL, 0
            sum0 = sum1 = zeros()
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
                marks = below(sum0, splat(limits, q)) | below(sum1, splat(limits, q)) << WIDTH
                if not marks:
                    break
            marks &= (1 << min(PANEL, n - panel * PANEL)) - 1
            if marks:
                store(found, 0, sum0)
                store(found, WIDTH, sum1)
                _admit(pools, q, marks, found, np.intp(0), panel * PANEL)
