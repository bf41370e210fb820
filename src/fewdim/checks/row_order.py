"""Replicates that the order of the rows gives away: every k rows in a run, or the whole list over again.

There are few such layouts to try, so this finds far looser replicates than a search among all pairs can.
"""

from collections.abc import Iterator

import numpy as np

from ..core.arrays import Floats, Ints, ceil_div
from .subjects import are_many, classmate_bonus, profiles_of

_LONGEST_RUN, _LONGEST_MIXED_RUN, _MOST_ROUNDS = 100, 6, 6
_MOST_PAIRS, _MOST_COLUMNS = 600, 500
_STANDARD_ERRORS = 3.5


def replicates_by_order(X: Floats, y: Ints) -> Ints | None:
    """Group numbers, if one layout makes its fellows more alike than rows that are merely close to it."""
    layouts = list(_layouts(y))
    if not layouts:
        return None
    starts = np.arange(min(len(y), _MOST_PAIRS))
    lags = {lag for _, lag in layouts}
    rows = np.unique(np.concatenate([(starts + lag) % len(y) for lag in (0, *lags)]))
    profiles = profiles_of(X[rows, :: ceil_div(X.shape[1], _MOST_COLUMNS)], y[rows])
    bonus = classmate_bonus(y[rows])

    def likeness(first: Ints, second: Ints) -> Floats:
        a, b = (np.searchsorted(rows, own).clip(max=len(rows) - 1) for own in (first, second))
        return np.vecdot(profiles[a], profiles[b]) + (y[rows[a]] == y[rows[b]]) * bonus[a]

    first, second = np.random.default_rng(0).choice(rows, (2, 1000))
    spread = max(float(likeness(first, second)[first != second].std()), 1e-9)
    best, best_z = None, _STANDARD_ERRORS
    for groups, lag in layouts:
        own = starts[starts + lag < len(y)]
        if lag == 1:
            is_shared, found = groups[own] == groups[own + 1], likeness(own, own + 1)
            shared, beside = found[is_shared], found[~is_shared]
        else:
            shared = likeness(own, own + lag)
            beside = max((likeness(own, np.roll(own, shift) + lag) for shift in range(1, 7)), key=np.mean)
        gap = shared.mean() - max(beside.mean(), 0) if len(beside) >= 4 else 0
        z = gap / spread / np.sqrt(1 / len(shared) + 1 / max(len(beside), 1))
        if z > best_z and gap > shared.mean() / 3:
            best, best_z = groups, z
    return best


def _layouts(y: Ints) -> Iterator[tuple[Ints, int]]:
    """Each one's groups, and how many rows apart their fellows are."""
    places = np.arange(len(y))
    for size in range(2, min(_LONGEST_RUN, len(y) // 6) + 1):
        if len(y) % size:
            continue
        is_pure = (y.reshape(-1, size) == y[::size, None]).mean() > 0.95
        if (is_pure or size <= _LONGEST_MIXED_RUN) and are_many(places // size, y):
            yield places // size, 1
        if size <= _MOST_ROUNDS and (n_subjects := len(y) // size) >= 10:
            yield places % n_subjects, n_subjects
