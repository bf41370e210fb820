"""A file opened with one sample in each row, together with its label file if it has one."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ...errors import InputError, listing
from ..formats.column_names import NameList, split_list
from ..formats.files import FilePath, read_cells
from ..formats.grid import Grid
from . import name_hints as hints
from .labels import plausible_labels
from .replicates import find_id
from .second_files import Join, check_one_label_each, join, second_grid

DECIMAL_MARKS = {None: None, ".": ".", ",": ",", "point": ".", "comma": ","}


@dataclass
class Source:
    """A file and the options that say how to open it."""

    path: FilePath
    target: str | None
    id: str | None
    labels: FilePath | None
    samples_in: str | None
    sheet: str | int | None
    na: NameList | None
    decimal: str | None

    def __post_init__(self) -> None:
        if self.samples_in not in (None, "rows", "columns"):
            raise InputError(f"--samples-in is 'rows' or 'columns', not {self.samples_in!r}.")
        if self.decimal not in DECIMAL_MARKS:
            raise InputError(f"--decimal is '.' or ',', not {self.decimal!r}.")
        self.target, self.id = (None if name is None else str(name) for name in (self.target, self.id))

    def open(self, orient: Callable[[Grid], Grid]) -> "Samples":
        """`orient` decides between rows and columns when neither an option nor the label file does."""
        notes: list[str] = []
        na = split_list(self.na, lambda text: bool(re.fullmatch(r"[<>]=? ?\d+,\d+", text)))  # as in <0,05
        wanted = self.target if self.labels is None else None
        decimal = DECIMAL_MARKS[self.decimal]
        grid = Grid.of(read_cells(self.path, self.sheet, wanted), notes, na, decimal)
        as_saved = grid
        if self.samples_in == "columns":
            grid = grid.turned
        joined = None
        if self.labels is not None:
            views = [grid] if self.samples_in or len(grid.names) < 2 else [grid, grid.turned]
            joined = join(
                views, second_grid(self.labels, self.path, grid, self.target, notes), self.id, notes
            )
            grid = joined.data
        elif self.samples_in is None and len(grid.names) > 1:
            grid = orient(grid)
        if grid.n_rows == 0:
            raise InputError(
                f"{grid.source} has no columns of numbers to be the samples. Check --samples-in."
            )
        if grid.is_turned:
            notes.append("Samples are in columns.")
            others = np.flatnonzero(~np.isin(as_saved.file_columns, grid.file_rows))
            if len(others):
                notes.append(f"Columns that are no samples: {listing(as_saved.names[c] for c in others)}.")
        return Samples(grid, joined, notes)


@dataclass
class Samples:
    data: Grid
    joined: Join | None
    notes: list[str]

    @property
    def annotations(self) -> Grid:
        """Where the label is."""
        return self.data if self.joined is None else self.joined.labels

    def annotation(self, column: int) -> np.ndarray:
        return self.data.column(column) if self.joined is None else self.joined.column(column)

    def labels(self, column: int) -> np.ndarray:
        if self.joined is not None:
            check_one_label_each(self.joined, column)
        return self.annotation(column)

    def has(self, name: str) -> bool:
        return name in self.annotations.finder or name in self.data.finder

    def named_column(self, name: str, option: str) -> np.ndarray:
        if name not in self.annotations.finder and name in self.data.finder:
            return self.data.column(self.data.finder.one(name, option))
        return self.annotation(self.annotations.finder.one(name, option))

    def id_column(self, id: str | None, taken: set[int]) -> int | None:
        if self.joined is not None:
            if id is not None and not self.has(id):
                self.annotations.finder.one(id, "--id")
            return self.joined.data_id
        if id is not None:
            return self.data.finder.one(id, "--id")
        return 0 if self.data.is_turned and 0 not in taken else find_id(self.data, taken)

    def ids(self, column: int | None) -> tuple[np.ndarray, str | None]:
        """The ids, with row numbers where there are none, and the name of their column."""
        ids = _row_numbers(np.arange(self.data.n_rows)) if column is None else self.data.column(column)
        if column is not None:
            blank = np.flatnonzero(ids == "")
            ids[blank] = _row_numbers(blank)
        if self.joined is not None and (self.data.is_turned or not self.data.header[self.joined.data_id]):
            return ids, self.joined.labels.header[self.joined.labels_id] or None
        return ids, None if column is None else self.data.header[column] or None


def _row_numbers(rows: np.ndarray) -> np.ndarray:
    return pa.array(rows + 1).cast(pa.string()).to_numpy(zero_copy_only=False)


def orient_by_label(grid: Grid, target: str | None) -> Grid:
    """Samples are in columns if the label is a row."""
    if _header_holds_labels(grid) and (target is None or grid.finder.fits(target) == [0]):
        return grid.turned
    if target is not None:
        return grid.turned if target not in grid.finder and _heads_a_row(grid, target) else grid
    if len(hints.named(grid.header, hints.LABEL)):
        return grid
    names_a_label_row = len(hints.named(grid.column(0, slice(0, 20)), hints.LABEL)) == 1
    if not names_a_label_row and plausible_labels(grid, set()):
        return grid
    top = grid.is_text(slice(0, 20))
    return grid.turned if names_a_label_row or (top.mean(axis=1) > 0.8).any() else grid


def _heads_a_row(grid: Grid, target: str) -> bool:
    """A class name given by mistake heads many rows; the label heads one."""
    finder = grid.turned.finder
    return target in finder and f"{grid.turned.names[finder.fits(target)[0]]} (2)" not in finder.exact


def _header_holds_labels(grid: Grid) -> bool:
    """As in a table that was transposed without ids: the names repeat, and the first column does not."""
    names = grid.header[1:]
    if len(names) < 4 or 2 * len(set(names)) > len(names) or "" in names:
        return False
    first = grid.column(0)
    return len(set(first)) > 0.9 * len(first)
