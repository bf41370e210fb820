"""Whether a new sample is like those of any class. Nothing here depends on the method, or keeps a row."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..core.arrays import Bools, Floats, Ints, ceil_div, submatrix
from ..core.linear.class_shapes import ClassShapes
from ..core.prediction_limit import upper_limit
from ..core.threads import blocks
from ..design.design import Design
from ..estimators.base import Training
from ..estimators.preprocessor import Preprocessor
from .raw_values import RawValues

_LEVEL = 0.95
# A part of the variables is judged by what random parts gave, and selected ones look tighter than they are.
_PART_LEVEL, _PART_MARGIN = 0.99, np.log(1.3)
_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS, _MOST_COLUMNS = 2000, 200, 1_000_000, 10_000
_SMALL_CELLS = 60_000  # ten folds set a closer limit than five
_BLUR = 0.25  # of a spectrum's second differences: what resampling may cost it


@dataclass(frozen=True)
class Novelty:
    """A row's remoteness from a class is log(distance) + mix · √(distance in the span of the class means).

    Held-out rows set each class's limit: for all the columns, and for a few smaller numbers of them.
    """

    raw: RawValues
    columns: Ints  # of the prepared values
    shapes: ClassShapes
    counts: Floats  # rising; the last is all the columns
    mix: float
    limits: Floats  # (counts, K)

    @classmethod
    def fit(cls, raw: Floats, data: Training, preprocessor: Preprocessor) -> "Novelty":
        """`data` holds the rows as prepared."""
        observed, live = preprocessor.observed_, preprocessor.live_outputs()
        columns = np.flatnonzero(live)[:: ceil_div(int(live.sum()), _MOST_COLUMNS)]
        rows = data.design.sample(data.y, int(np.clip(_MOST_CELLS // len(columns), _FEWEST_ROWS, _MOST_ROWS)))
        X, y = submatrix(data.X, rows, columns), np.unique(data.y[rows], return_inverse=True)[1]
        design = data.design.subset(rows)
        # If each value depends on the whole sample, no table has only a part of the columns.
        halvings = [] if preprocessor.per_sample else range(10, 0, -3)
        counts = [count for times in halvings if (count := len(columns) >> times)] + [len(columns)]
        whole, in_span = _held_out_distances(X, y, design, counts)
        own, mix = _mixed(whole[-1], in_span, y)
        n_units, n_classes = design.n_groups or len(y), y.max() + 1
        limits = [
            np.full(n_classes, _limit(part, n_units, _PART_LEVEL) + _PART_MARGIN)
            for part in np.log(whole[:-1])
        ]
        offsets = _class_offsets(own, y)
        limits.append(offsets + _limit(own - offsets, n_units, _LEVEL))
        values = RawValues.of(raw[rows] if observed.all() else raw[rows].compress(observed, axis=1))
        return cls(values, columns, ClassShapes.fit(X, y), np.array(counts, float), mix, np.array(limits))

    def allowing_for_blur(self) -> "Novelty":
        """For spectra from another axis, which differ most where the peaks are sharp."""
        bends = np.abs(np.diff(np.pad(self.shapes.means.mean(axis=0), 3, mode="edge"), 2))
        widest = np.lib.stride_tricks.sliding_window_view(bends, 5).max(axis=1)
        return replace(self, shapes=self.shapes.with_noise(_BLUR * widest))

    def judge(
        self, X: Floats, prepared: Floats, given: Bools, preprocessor: Preprocessor, used: Bools
    ) -> dict[str, np.ndarray]:
        """The columns of `Model.outlier_scores`. The table had the `given` variables."""
        observed = preprocessor.observed_
        if not (given & observed).any():
            blank = np.full(len(X), np.nan)
            return {"distance": blank, "size": blank, "outside": blank > 0, "reason": np.full(len(X), "")}
        # A gap that the model fills counts as filled. Other gaps, if more than training had, are passed over.
        unneeded_gaps = np.isnan(X) & given & ~preprocessor.inputs(used)
        unneeded_gaps[unneeded_gaps.mean(axis=1) <= self.raw.gap_share] = False
        with np.errstate(all="ignore"):
            distances = self._distances(prepared, ~preprocessor.inputs(~given) & ~unneeded_gaps)
            reasons, sizes = self.raw.reasons(
                X[:, observed], given[observed], ~(distances <= 1), used[observed]
            )
        return {"distance": distances, "size": sizes, "outside": reasons != "", "reason": reasons}

    def _distances(self, prepared: Floats, usable: Bools) -> Floats:
        """To the nearest class, with 1 as its limit, on each row's `usable` columns. 0 if there are none."""
        distances, usable = np.zeros(len(prepared)), usable.take(self.columns, axis=1)
        patterns = pd.Series(map(bytes, np.packbits(usable, axis=1)))
        for rows in patterns.groupby(patterns).indices.values():
            if count := usable[rows[0]].sum():
                place = np.interp(np.log(count), np.log(self.counts), np.arange(len(self.counts)))
                shares = np.maximum(1 - np.abs(np.arange(len(self.counts)) - place), 0)
                for part in blocks(len(rows), _MOST_CELLS // len(self.columns)):
                    values = prepared[rows[part]].take(self.columns, axis=1)
                    whole, in_span = self.shapes.distances(values, np.flatnonzero(usable[rows[0]]))
                    remoteness = np.log(whole) + shares[-1] * self.mix * np.sqrt(in_span)
                    distances[rows[part]] = np.exp(
                        (remoteness - shares @ self.limits).min(axis=1).clip(max=200) / 2
                    )
        return distances


def _held_out_distances(X: Floats, y: Ints, design: Design, counts: list[int]) -> tuple[Floats, Floats]:
    """On so many random columns, (counts, rows, K); and on all, in the span of the means. NaN if unknown."""
    whole = np.full((len(counts), len(y), y.max() + 1), np.nan)
    in_span, rng = whole[0].copy(), np.random.default_rng(0)
    for train, test in design.deal(y, 10 if X.size <= _SMALL_CELLS else 5).splits():
        present, codes = np.unique(y[train], return_inverse=True)
        if len(train) > len(present):
            shapes, cells, rows = ClassShapes.fit(X[train], codes), np.ix_(test, present), X[test]
            order = rng.permutation(X.shape[1])
            for own, count in zip(whole, counts, strict=True):
                own[cells], in_span[cells] = shapes.distances(
                    rows, order[:count] if count < len(order) else slice(None)
                )
    return whole, in_span


def _own_class(values: Floats, y: Ints) -> pd.Series:
    return pd.Series(values[np.arange(len(y)), y], y).dropna()


def _mixed(whole: Floats, in_span: Floats, y: Ints) -> tuple[Floats, float]:
    """The remoteness, in which the span of the means has half the say of the whole; and that mix."""
    logs, roots = np.log(whole), np.sqrt(in_span)
    own_logs, own_roots = _own_class(logs, y), _own_class(roots, y)
    spread = (own_logs.quantile(0.75) - own_logs.quantile(0.25)) / 1.35 + 0.02
    mix = float(spread / own_roots.std() / 2) if own_roots.std() > 1e-6 else 0.0
    return logs + mix * roots, mix


def _class_offsets(remoteness: Floats, y: Ints) -> Floats:
    """How much looser than usual each class is. A small class counts as nearly usual."""
    own = _own_class(remoteness, y)
    by_class = own.groupby(level=0)
    offsets = (by_class.median() - own.median()) * by_class.size() / (by_class.size() + 3)
    return offsets.reindex(range(remoteness.shape[1]), fill_value=0.0).to_numpy(dtype=np.float64)


def _limit(remoteness: Floats, n_units: int, level: float) -> float:
    nearest = np.fmin.reduce(remoteness, axis=1)
    return upper_limit(nearest[~np.isnan(nearest)], n_units, level) if np.isfinite(nearest).sum() > 2 else 1e3
