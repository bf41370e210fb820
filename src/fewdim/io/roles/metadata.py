"""What a file says about each sample, besides its id, its label and its variables."""

from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from ..formats.grid import ALL, Grid
from ..formats.numerals import MISSING
from .samples import Samples

_MOST_COLUMNS = 500  # of each file: a table of genotypes is all text


def read_metadata(
    samples: Samples, rows: np.ndarray, columns: Iterable[int], target: int | None
) -> pd.DataFrame:
    """These columns of the data, and all of the label file's but for its id and the `target`."""
    found = _columns(samples.data, sorted(columns), rows)
    if (joined := samples.joined) is not None:
        others = [c for c in range(len(joined.labels.names)) if c not in (target, joined.labels_id)]
        found |= _columns(joined.labels, others, joined.rows[rows])
    return pd.DataFrame(found, index=pd.RangeIndex(len(rows)))


def _columns(grid: Grid, columns: Collection[int], rows: np.ndarray) -> dict[str, pd.Series]:
    return {grid.names[column]: _values(grid, column, rows) for column in list(columns)[:_MOST_COLUMNS]}


def _values(grid: Grid, column: int, rows: np.ndarray) -> pd.Series:
    """Numbers if the column holds nothing else, and otherwise text. Row −1 is a sample that it lacks."""
    if not grid.is_text(ALL, [column]).any():
        return pd.Series(np.append(grid.numbers(ALL, [column]), np.nan)[rows])
    texts = pd.Series(np.append(grid.column(column), "")[rows], dtype=object)
    return texts.mask(texts.isin(MISSING), None)
