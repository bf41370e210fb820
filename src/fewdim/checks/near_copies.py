"""Rows that are duplicates or near-copies of each other, found from the values alone.

Around an ordinary row, the neighbours' distances rise smoothly: in D dimensions, k · D · log(dₖ₊₁ / dₖ) is
exponential with mean 1. Around a replicate they jump after its k fellows, and that *surprise* is large.
"""

import numpy as np

from ..core.arrays import Floats, Ints, ceil_div
from ..core.neighbours.search import NeighbourIndex, Queries
from ..core.scaling import apply_scaling, fit_scaling
from ..core.threads import in_threads
from .subjects import FEWEST_PER_CLASS, joined

_MOST_FELLOWS = 30
_FURTHER_NEIGHBOURS = 20  # from which the dimension is estimated
_PROBED_ROWS, _MOST_COLUMNS, _FEWEST_COLUMNS, _MOST_CELLS = 500, 2000, 300, 1_000_000
_FEWEST_FOR_A_PATTERN = 20
# A clump counts on its own if it is this surprising, and this much tighter than its surroundings.
_CERTAIN_SURPRISE, _CERTAIN_RATIO = 16.0, 0.4
# Small clumps need only be this surprising, if they hold so large a share of the rows.
_LIKELY_SURPRISE, _LIKELY_SHARE, _SMALL = 2.5, 0.3, 6
_FEWEST_CLUMPS = 4
# A large clump could be a subtype. So it must be tighter still, unless each class is mostly several of them.
_LARGEST_CLUMP, _LARGE_RATIO, _MOSTLY = 101, 0.25, 0.7


def near_copies(prepared: Floats, y: Ints) -> Ints:
    """Group numbers that duplicates and near-copies share; in the values, or in each row's pattern."""
    groups = np.arange(len(y))
    if len(y) < 2 * _SMALL:
        return groups
    n_columns = int(np.clip(_MOST_CELLS // len(y), _FEWEST_COLUMNS, _MOST_COLUMNS))
    values = prepared[:, :: ceil_div(prepared.shape[1], n_columns)]
    views = [values]
    if values.shape[1] >= _FEWEST_FOR_A_PATTERN:  # a replicate may differ in its baseline or dilution
        views.append(apply_scaling(values.T, *fit_scaling(values.T, "unit")).T)
    for view in views:
        groups = joined(groups, _clumps(view - view.mean(axis=0), y))
    return groups


def _clumps(values: Floats, y: Ints) -> Ints:
    rows = np.arange(len(y))
    index, step = NeighbourIndex(values, groups=rows), _resolution(values)
    around = _Neighbourhoods(
        index, rows[:: 1 if len(y) <= 2 * _PROBED_ROWS else ceil_div(len(y), _PROBED_ROWS)], y, step
    )
    if len(around.rows) < len(y):  # most tall tables have none, and a sample of their rows shows that
        if np.mean(around.certain > 0) < 0.01 and _agreed_share(around, index, y, step) < _LIKELY_SHARE / 1.5:
            return rows
        around = _Neighbourhoods(index, rows, y, step)
    clear = np.unique(around.clumps(around.clear), return_inverse=True)[1]
    is_large = np.bincount(clear)[clear] >= _SMALL
    if is_large.mean() >= _MOSTLY and all(
        len(set(clear[is_large & (y == k)])) >= FEWEST_PER_CLASS for k in np.unique(y)
    ):
        return joined(clear, around.clumps(around.certain))
    likely = around.clumps(np.maximum(around.certain, around.likely))
    sizes = np.bincount(likely)
    sizes = sizes[sizes > 1]
    if len(sizes) < _FEWEST_CLUMPS or sizes.sum() < _LIKELY_SHARE * len(y):
        return around.clumps(around.certain)
    # Replicates are the rule here, so rows that are among each other's usual number of fellows are some too.
    for place in range(n_fellows := np.bincount(sizes).argmax() - 1):
        others = around.neighbours[:, place]
        is_mutual = (around.neighbours[others, :n_fellows] == rows[:, None]).any(axis=1)
        likely = joined(likely, np.where(is_mutual, np.minimum(rows, others), rows))
    return likely


def _agreed_share(probed: "_Neighbourhoods", index: NeighbourIndex, y: Ints, step: float) -> float:
    """Of the probed rows that seem to have fellows, and whose nearest neighbour sees the same clump."""
    nearest = _Neighbourhoods(index, probed.neighbours[:, 0], y, step)
    counts, theirs = (np.maximum(own.likely, own.clear) for own in (probed, nearest))
    is_fellow = np.arange(nearest.neighbours.shape[1]) < theirs[:, None]
    points_back = ((nearest.neighbours == probed.rows[:, None]) & is_fellow).any(axis=1)
    return float(np.mean((counts == theirs) & points_back))


def _resolution(values: Floats) -> float:
    """The usual step between a variable's values. Rows that are nearer may be equal by chance."""
    steps = np.diff(
        np.sort(values[:: ceil_div(len(values), 2000), :: ceil_div(values.shape[1], 100)], axis=0), axis=0
    )
    least = steps.min(axis=0, where=steps > 1e-9, initial=np.inf)
    return float(np.median(least[least < np.inf])) if (least < np.inf).any() else 1.0


class _Neighbourhoods:
    """Some rows' neighbours, and how many of them are `certain`, `clear` and `likely` to be fellows."""

    def __init__(self, index: NeighbourIndex, rows: Ints, y: Ints, step: float) -> None:
        most = min(_MOST_FELLOWS, max(len(y) // 10, _SMALL) - 1, len(y) - 4)
        width = min(most + _FURTHER_NEIGHBOURS, len(y) - 1)
        reach = max(most, min(_LARGEST_CLUMP, len(y) // 4) - 1)
        found = in_threads(
            lambda part: index.nearest(
                Queries(index.rows[rows[part]], rows[part]), min(reach + _FURTHER_NEIGHBOURS, len(y) - 1)
            ),
            index.query_blocks(len(rows)),
        )
        self.rows, self.neighbours = rows, np.vstack([own for own, _ in found])[:, :reach]
        logs = np.log(np.maximum(np.vstack([own for _, own in found]), step))
        jumps, counts = np.diff(logs[:, : reach + 1]), np.arange(1, reach + 1)
        surprises = (
            jumps * counts * np.append(_dimensions(logs[:, :width], most), _dimensions(logs, reach)[most:])
        )
        # A class, or a site that holds several classes, is no clump of replicates.
        is_pure = np.logical_and.accumulate(y[self.neighbours] == y[rows, None], axis=1)
        possible = (is_pure | (counts < _SMALL)) & (2 * (counts + 1) <= np.bincount(y)[y[rows], None])
        is_clear = possible & (surprises > _CERTAIN_SURPRISE)
        self.clear = _last(is_clear)
        is_tight = jumps > -np.log(np.where(counts > most, _LARGE_RATIO, _CERTAIN_RATIO))
        self.certain = _last(is_tight & (is_clear | (possible & (counts > most))))
        small = np.where(possible & (counts < _SMALL), surprises, 0)
        self.likely = np.where(small.max(axis=1) > _LIKELY_SURPRISE, small.argmax(axis=1) + 1, 0)

    def clumps(self, n_fellows: Ints) -> Ints:
        """Each row's first fellow, where all of its fellows agree on who they are."""
        is_fellow = np.arange(self.neighbours.shape[1]) < n_fellows[:, None]
        firsts = np.minimum(self.rows, np.where(is_fellow, self.neighbours, len(self.rows)).min(axis=1))
        agrees = (firsts[self.neighbours] == firsts[:, None]) & (
            n_fellows[self.neighbours] == n_fellows[:, None]
        )
        return np.where((agrees | ~is_fellow).all(axis=1), firsts, self.rows)


def _dimensions(logs: Floats, most: int) -> Floats:
    """For each k, the dimension that the neighbours beyond the k-th show (Levina and Bickel 2004)."""
    shortfalls = (logs[:, -1:] - logs[:, :-1]).mean(axis=0)
    places = np.arange(1, logs.shape[1])
    expected = np.cumsum(1 / places[::-1])[::-1]
    return np.array([expected[k:].sum() / max(shortfalls[k:].sum(), 1e-3) for k in range(1, most + 1)])


def _last(marks: np.ndarray) -> Ints:
    """The place, from 1, of each row's last mark; 0 if it has none."""
    return (marks * np.arange(1, marks.shape[1] + 1)).max(axis=1)
