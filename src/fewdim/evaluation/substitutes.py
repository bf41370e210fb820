"""Variables that could stand in for a panel's own."""

import numpy as np

from ..checks.difference import Units, unit_columns
from ..core.arrays import Bools, Floats, Ints
from ..core.sampling import sample_rows
from ..core.threads import blocks

CLOSE = 0.9  # the least correlation, of either sign
LARGEST_PANEL = 1000
_MOST_UNITS = 2000


def find_substitutes(units: Units, panel: Ints) -> dict[int, Ints]:
    """For each of the panel's columns, the other columns that are close to it, the closest first."""
    values = units.adjustment()(units.values)[sample_rows(units.y, _MOST_UNITS)]
    varies = values.any(axis=0)
    directions = np.zeros(values.shape, dtype=np.float32)
    directions[:, varies] = unit_columns(values)
    found = {}
    for part in blocks(len(panel), 100):
        for column, closeness in zip(
            panel[part], np.abs(directions[:, panel[part]].T @ directions), strict=True
        ):
            closeness[column] = 0
            close = np.flatnonzero(closeness >= CLOSE)
            found[int(column)] = close[np.argsort(-closeness[close], kind="stable")]
    return found


def stability_with(substitutes: dict[int, Ints], fold_uses: Bools) -> Floats:
    """The share of the folds that used each variable or one of its substitutes."""
    shares = fold_uses.mean(axis=0)
    for column, others in substitutes.items():
        shares[column] = fold_uses[:, [column, *others]].any(axis=1).mean()
    return shares
