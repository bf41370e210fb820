"""Do the classes differ at all, and in which variables? Tests on the values, with no classifier."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc
from scipy.stats import false_discovery_control

from ..core.arrays import Floats, Ints, crossed, dummies, group_means, orthonormal
from ..core.linear.factors import leading_factors
from ..core.threads import blocks, in_threads
from ..design.design import Design

N_PERMUTATIONS = 999
# The rest of the usual 5% is for the differences that only a classifier can see.
ALPHA = 0.04
_FDR_PERMUTATIONS, _MOST_SHUFFLED = 199, 1_000_000
_MOST_UNITS = 2000  # beyond this, validation itself shows the smallest difference that matters
_MOST_FACTORS = 10
_TOP_COUNTS = (1, 3, 10, 30, 100, 300, 1000, 3000)


@dataclass(frozen=True)
class Effects:
    """For each variable: NaN, 1 and 1 if nothing of it is left to test."""

    sizes: Floats  # the gap between two classes, or the widest among more, in standard deviations within them
    p_values: Floats
    q_values: Floats


@dataclass(frozen=True)
class Units:
    """Rows averaged into independent units: one for each group and class."""

    values: Floats  # (units, p)
    y: Ints
    design: Design
    controls: Floats  # (units, any): the sites and the covariates
    unit_of: Ints  # (rows,)

    @classmethod
    def of(cls, values: Floats, y: Ints, design: Design) -> "Units":
        unit_of = np.arange(len(y)) if design.groups is None else crossed(design.groups, y)
        controls = [dummies(design.strata(len(y)))]
        if design.covariates is not None:
            controls.append(design.centred_covariates(design.covariate_means()))
        firsts = np.unique(unit_of, return_index=True)[1]
        if design.groups is not None:
            values = group_means(values, unit_of)
        return cls(
            values, y[firsts], design.subset(firsts), group_means(np.hstack(controls), unit_of), unit_of
        )

    def adjustment(self) -> "Adjustment":
        return Adjustment(self.design.pools(self.y), self.controls)

    def within(self, levels: Ints) -> "Units":
        """The same units, with nothing compared across these levels of the rows."""
        firsts = np.unique(self.unit_of, return_index=True)[1]
        design, controls = self.design, np.hstack([self.controls, self.averaged(dummies(levels))])
        if not design.mixes_classes(
            self.y
        ).any():  # then permutations can stay within the levels, and be exact
            design = replace(design, sites=crossed(design.strata(len(firsts)), levels[firsts]))
        return replace(self, design=design, controls=controls)

    def beside(self, columns: Floats) -> "Units":
        """The same units, with what these columns of the rows explain taken out."""
        return replace(self, controls=np.hstack([self.controls, self.averaged(columns)]))

    def averaged(self, by_row: Floats) -> Floats:
        return group_means(by_row, self.unit_of)

    def p_value(self, seed: int, targets: Floats | None = None) -> float:
        """The permutation test that no variable relates to the classes, or to other targets.

        A difference may lie in one variable or be spread over all, so the sums of the 1, 3, 10, … largest
        shares of variance explained are each standardised over the permutations, and the largest counts.
        """
        rows = self.design.sample(self.y, _MOST_UNITS)
        design, y = self.design.subset(rows), self.y[rows]
        adjust = Adjustment(design.pools(y), self.controls[rows])
        values = np.hstack(self._by_columns(lambda part: unit_columns(adjust(part[rows])).astype(np.float32)))
        targets = orthonormal(adjust((dummies(self.y) if targets is None else targets)[rows]))
        if not (targets.size and values.size):
            return 1.0
        orders = np.vstack(
            [np.arange(len(y)), design.shuffles(y, np.random.default_rng(seed), N_PERMUTATIONS)]
        )
        scores = _standard_sums(values, targets, orders, adjust, (*_TOP_COUNTS, values.shape[1])).max(axis=1)
        if (without_factors := _without_factors(values, adjust.freedom)) is not None:
            # Shared factors can drown a few markers. The handicap keeps this second look cheap.
            sparse = _standard_sums(without_factors, targets, orders, adjust, _TOP_COUNTS[:3])
            scores = np.maximum(scores, sparse.max(axis=1) - 1)
        return float(np.mean(scores >= scores[0] - 1e-3))

    def explained(self) -> Floats:
        """The share of each variable's variance, beside the design, that the classes explain."""
        adjust = self.adjustment()
        basis = orthonormal(adjust(dummies(self.y)))
        return np.hstack(self._by_columns(lambda part: _shares(adjust(part), basis)))

    def _by_columns(self, work: Callable[[Floats], NDArray]) -> list[NDArray]:
        """A few at a time, so that no step copies them all."""
        parts = blocks(self.values.shape[1], max(8, (1 << 18) // len(self.y)))
        return in_threads(lambda part: work(self.values[:, part]), parts or [slice(0)])

    def effects(self, seed: int) -> Effects:
        """A linear model of each variable on the classes, beside the design."""
        adjust = self.adjustment()
        values, members = adjust(self.values), adjust(dummies(self.y))
        targets = orthonormal(members)
        totals = np.einsum("ij,ij->j", values, values)
        freedom = adjust.freedom - targets.shape[1]
        tested = (totals > 0) & (freedom > 0) & (targets.size > 0)
        sizes, (p_values, q_values) = np.full(len(totals), np.nan), np.ones((2, len(totals)))
        if tested.any():
            values, totals = values if tested.all() else values[:, tested], totals[tested]
            unexplained = np.clip(1 - _shares(values, targets), 1e-15, 1)
            means = np.linalg.pinv(members, 1e-10) @ values
            gaps = means[1] - means[0] if len(means) == 2 else np.ptp(means, axis=0)
            sizes[tested] = gaps / np.sqrt(totals * unexplained / freedom)
            p_values[tested] = betainc(freedom / 2, targets.shape[1] / 2, unexplained)
            # A variable that few samples have falls into a small class far more often than the F test allows.
            count = int(np.clip(_MOST_SHUFFLED // len(self.y), 1, _FDR_PERMUTATIONS))
            orders = self.design.shuffles(self.y, np.random.default_rng(seed), count)
            values /= np.sqrt(totals)
            reached = _explained(values, targets, orders, adjust, partial(_times_reached, 1 - unexplained))
            by_chance = np.sum(reached, axis=0) / (count * len(totals))
            q_values[tested] = false_discovery_control(np.maximum(p_values[tested], by_chance))
        return Effects(sizes, p_values, q_values)


class Adjustment:
    """Takes out of any columns their means within the pools, and what the controls explain."""

    def __init__(self, pools: Ints, controls: Floats) -> None:
        self.pools = pools
        self.basis = orthonormal(unit_columns(self._centred(controls)))
        self.freedom = len(pools) - (int(pools.max()) + 1) - self.basis.shape[1]

    def _centred(self, columns: Floats) -> Floats:
        return _without_rounding(columns - group_means(columns, self.pools)[self.pools], columns, 1e-13)

    def __call__(self, columns: Floats) -> Floats:
        centred = self._centred(columns)
        if not self.basis.size:
            return centred
        return _without_rounding(centred - self.basis @ (self.basis.T @ centred), centred, 1e-8)


def _without_rounding(rest: Floats, whole: Floats, share: float) -> Floats:
    rest[:, np.einsum("ij,ij->j", rest, rest) <= share**2 * np.einsum("ij,ij->j", whole, whole)] = 0
    return rest


def _shares(values: Floats, basis: Floats) -> Floats:
    return np.square(basis.T @ values).sum(axis=0) / np.maximum(np.einsum("ij,ij->j", values, values), 1e-300)


def unit_columns(columns: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->j", columns, columns))
    return columns / lengths if lengths.all() else columns[:, lengths > 0] / lengths[lengths > 0]


def _explained(
    values: NDArray,
    targets: Floats,
    orders: Ints,
    adjust: Adjustment,
    summarise: Callable[[NDArray], NDArray],
) -> list[NDArray]:
    """Summaries of the unit-length variables' R² with each order of the targets, a few orders at a time."""
    singles = values.astype(np.float32, copy=False)

    def summary(part: slice) -> NDArray:
        explained = np.zeros((len(orders[part]), values.shape[1]), dtype=np.float32)
        for target in targets.T:
            moved = target[orders[part]]
            # A moved target overlaps the controls again, and only the rest of it can explain anything.
            rest = np.vecdot(moved, moved) - np.square(moved @ adjust.basis).sum(axis=1)
            moved /= np.sqrt(np.maximum(rest, 1e-12))[:, None]
            products = moved.astype(np.float32) @ singles
            explained += np.square(products, out=products)
        return summarise(explained)

    return in_threads(summary, blocks(len(orders), int(np.clip((1 << 20) // max(values.shape), 16, 250))))


def _standard_sums(
    values: NDArray, targets: Floats, orders: Ints, adjust: Adjustment, counts: tuple[int, ...]
) -> Floats:
    """For each order of the targets, the standardised sums of so many of the largest R², (orders, counts)."""
    p = values.shape[1]
    ends = sorted({min(count, p) for count in counts})
    most = max((end for end in ends if end < p), default=1)

    def top_sums(explained: NDArray) -> Floats:
        explained.partition(p - most, axis=1)
        running = np.sort(explained[:, p - most :])[:, ::-1].cumsum(axis=1, dtype=np.float64)
        return np.column_stack([running[:, end - 1] if end < p else explained.sum(axis=1) for end in ends])

    sums = np.vstack(_explained(values, targets, orders, adjust, top_sums)).astype(np.float64)
    spread = np.maximum(sums.std(axis=0), 0.01 * sums.mean(axis=0) / np.sqrt(p) + 1e-12)
    return (sums - sums.mean(axis=0)) / spread


def _without_factors(values: NDArray, freedom: int) -> NDArray | None:
    """Less the principal components that stand out of the noise; None if there are none."""
    most = min(_MOST_FACTORS, freedom // 4, values.shape[1] // 4)
    if most < 1:
        return None
    factors = leading_factors(values, most)
    lengths = np.linalg.norm(factors, axis=1)
    stands_out = lengths > 1.1 * (1 + np.sqrt(values.shape[1] / freedom))  # the Marchenko-Pastur edge
    if not stands_out.any():
        return None
    scores = np.linalg.qr(values @ factors[stands_out].T)[0]
    rest = scores @ (scores.T @ values)
    rest = unit_columns(_without_rounding(np.subtract(values, rest, out=rest), values, 1e-3))
    return rest if rest.size else None


def _times_reached(explained: Floats, null: NDArray) -> Ints:
    """How often any variable reaches each R² with the classes shuffled."""
    return null.size - np.searchsorted(np.sort(null, axis=None), (explained * (1 - 1e-4)).astype(np.float32))
