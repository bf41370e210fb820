"""A quick route for large, tall, regular text files: the top is read as usual, and pandas parses the rest.

Anything irregular gives None, and the whole file then takes the usual route, which can explain it.
"""

import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...core.threads import in_threads
from .cells import MAX_CELLS, MAX_ROWS, Cells
from .delimited import split_text
from .files import FilePath
from .grid import Grid
from .numerals import MISSING, read_words, sampled_mark

LEAST_BYTES = 10_000_000
_TOP_LINES = 100
_MOST_TOP_BYTES = 1_000_000
_LEAST_TOP_ROWS = 50


@dataclass
class _Body:
    """Stands in for `Cells`. The text of a column of numbers is fetched only if someone asks for it."""

    top: Cells
    path: Path
    first: int  # the row at which the data start
    options: dict[str, Any]
    columns: dict[int, pd.Series] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.source, self.stored = self.top.source, None

    def parse(self, **options: Any) -> pd.DataFrame:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            layout = {"header": None, "skiprows": self.first, "skip_blank_lines": False, "compression": None}
            return pd.read_csv(self.path, keep_default_na=False, **layout, **self.options, **options)

    def text(self, rows: Any, columns: Any) -> np.ndarray:
        if np.max(rows, initial=0) < len(self.top.lengths):
            return self.top.text(rows, columns)
        if np.min(rows) < self.first:
            above = np.asarray(rows) < self.first
            return np.concatenate([self.text(np.asarray(rows)[part], columns) for part in (above, ~above)])
        if unknown := [int(column) for column in columns if column not in self.columns]:
            self.columns |= dict(self.parse(usecols=unknown, dtype=str).items())
        picked = (
            pd.factorize(self.columns[column].iloc[np.asarray(rows) - self.first]) for column in columns
        )
        spelled = [
            np.append(found.astype(str).str.strip().to_numpy(object), "")[codes] for codes, found in picked
        ]
        return np.column_stack(spelled).ravel()


def tall_grid(path: FilePath, notes: list[str], decimal: str | None) -> Grid | None:
    file, own_notes = Path(path).expanduser(), list[str]()
    try:
        if not (file.is_file() and (size := file.stat().st_size) >= LEAST_BYTES):
            return None
        with file.open("rb") as stream:
            *lines, _ = stream.read(_MOST_TOP_BYTES).split(b"\n", _TOP_LINES)
        if len(lines) < _TOP_LINES:  # wide, where the usual route is the quicker
            return None
        start = b"\n".join(lines)
        top = Grid.of(split_text(start.decode("utf-8-sig"), str(path)), own_notes, (), decimal)
        n_rows = top.n_rows * size / len(start)
        fits = n_rows < MAX_ROWS / 2 and n_rows * top.cells.width < MAX_CELLS / 2 and b"\0" not in start
        grid = _extended(top, file, decimal) if fits and _is_regular(top) else None
    except (OSError, ValueError):
        return None
    notes += own_notes if grid else []
    return grid


def _is_regular(top: Grid) -> bool:
    cells, body = top.cells, top.file_rows[1:]
    unbroken = len(body) >= _LEAST_TOP_ROWS and body[0] + len(body) == len(cells.lengths)
    full = len(top.file_columns) == cells.width and (cells.lengths[body] == cells.width).all()
    mostly_numbers = np.count_nonzero(top.tallies[1]) <= max(3, cells.width / 4)
    return bool(unbroken and full and mostly_numbers and cells.separator != " ")


def _extended(top: Grid, file: Path, decimal: str | None) -> Grid | None:
    cells, first = top.cells, int(top.file_rows[1])
    mark = decimal or sampled_mark(cells, top.file_rows[1:]) or ("." if cells.separator == "," else None)
    if mark is None or mark == cells.separator:
        return None
    body = _Body(cells, file, first, {"sep": cells.separator, "decimal": mark})
    worded = np.flatnonzero(top.tallies[1]).tolist()
    numeric = [column for column in range(cells.width) if column not in worded]
    frame = body.parse(dtype=dict.fromkeys(worded, str), na_values=dict.fromkeys(numeric, MISSING))
    if frame.shape[1] != cells.width or any(dtype.kind not in "iuf" for dtype in frame.dtypes[numeric]):
        return None
    shape = (first + len(frame), cells.width)
    numbers, is_text = np.empty(shape, order="F"), np.zeros(shape, dtype=bool, order="F")
    columns = dict(frame.items())

    def fill(column: int) -> bool:
        if column in worded:
            words = pa.array(columns[column].fillna(""), pa.string())
            numbers[first:, column], is_text[first:, column] = read_words(words, mark)
        else:
            numbers[first:, column] = columns[column].to_numpy()
        return not np.isinf(numbers[first:, column]).any()

    numbers[:first] = np.nan
    if not all(in_threads(fill, range(cells.width))):
        return None
    agrees = np.allclose(numbers[first : first + top.n_rows], top.numbers(), 1e-14, 0, equal_nan=True)
    if not agrees or _has_odd_rows(numbers[first:], is_text[first:], body):
        return None
    body.columns = {column: columns[column] for column in worded}
    for column in numeric:  # plain integers spell themselves
        if columns[column].dtype.kind == "i" and top.column(column).tolist() == [
            *map(str, columns[column][: top.n_rows])
        ]:
            body.columns[column] = columns[column]
    rows = np.append(top.file_rows[0], np.arange(first, len(numbers)))
    return Grid(body, numbers, is_text, rows, top.file_columns)  # type: ignore[arg-type]


def _has_odd_rows(numbers: np.ndarray, is_text: np.ndarray, body: _Body) -> bool:
    """Empty rows, remarks and short rows, all of which pandas fills up with missing cells."""
    unfinished = np.flatnonzero(np.isnan(numbers[:, -1]) & ~is_text[:, -1])
    if not len(unfinished):
        return False
    if np.isnan(numbers[unfinished]).all(axis=1).any():
        return True
    separator = body.options["sep"].encode()
    with body.path.open("rb") as stream:
        for _ in range(body.first):
            stream.readline()
        found = sum(chunk.count(separator) for chunk in iter(lambda: stream.read(1 << 20), b""))
    return found != len(numbers) * (numbers.shape[1] - 1)
