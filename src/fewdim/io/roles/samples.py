"""A file opened with one sample in each row, together with its label file if it has one."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...errors import InputError
from ..formats.column_names import NameList, left_out, split_list
from ..formats.exports import in_columns, open_grid
from ..formats.files import FilePath
from ..formats.grid import Grid
from ..formats.numerals import Spelling
from ..formats.sources import Opening, SpectrumFiles
from . import name_hints as hints
from .ids import find_id
from .labels import plausible_labels
from .second_files import Join, check_one_label_each, join, second_grid

DECIMAL_MARKS = {None: None, ".": ".", ",": ",", "point": ".", "comma": ","}


@dataclass
class Source:
    """A file and the options that say how to open it."""

    path: FilePath | SpectrumFiles
    target: str | None = None
    id: str | None = None
    labels: FilePath | None = None
    samples_in: str | None = None
    sheet: str | int | None = None
    na: NameList | None = None
    decimal: str | None = None
    axis: Sequence[str] | None = None  # the variables of a model that takes spectra

    def __post_init__(self) -> None:
        if self.samples_in not in (None, "rows", "columns"):
            raise InputError(f"--samples-in is 'rows' or 'columns', not {self.samples_in!r}.")
        if self.decimal not in DECIMAL_MARKS:
            raise InputError(f"--decimal is '.' or ',', not {self.decimal!r}.")
        self.target, self.id = (None if name is None else str(name) for name in (self.target, self.id))

    def open(self, orient: Callable[[Grid, Grid], Grid], keep_empty: bool = False) -> "Samples":
        """`orient` decides between rows and columns when no option, layout or label file does."""
        notes: list[str] = []
        views, joined = self._views(keep_empty, notes), None
        if self.labels is not None:
            labels = second_grid(self.labels, str(self.path), views[0], self.target)
            joined = join(views, labels, self.id, notes)
        grid = joined.data if joined else orient(*views) if len(views) > 1 else views[0]
        if grid.n_rows == 0:
            raise InputError(f"{grid.source} has no samples with numbers. Check the file and --samples-in.")
        if grid.is_turned:
            header = grid.cells.row(grid.file_rows[0] if grid.roles else grid.file_columns[0])
            others = [name for name in np.delete(header, grid.file_rows[1:]) if name][1:]
            notes += ["Samples are in columns.", *left_out(others, "column", "as no samples")]
            notes += [f"Took the block {grid.block!r}; others repeat its samples."] if grid.block else []
        return Samples(grid, joined, notes)

    def _views(self, keep_empty: bool, notes: list[str]) -> list[Grid]:
        """The ways in which the table may lie: first with samples in rows, then in columns."""
        na = split_list(self.na, lambda text: bool(re.fullmatch(r"[<>]=? ?\d+,\d+", text)))  # as in <0,05
        spelling, wanted = (
            Spelling(tuple(na), DECIMAL_MARKS[self.decimal]),
            self.target if self.labels is None else None,
        )
        cells = Opening(self.sheet, wanted, self.labels, self.axis).cells(self.path, notes)
        grid = open_grid(cells, spelling, self.samples_in, notes)
        if grid.with_role("variable"):
            return [grid]
        if grid.is_turned:
            raise InputError(f"{grid.source} only describes samples. Give it as --labels for their values.")
        in_rows = grid.with_empty_rows() if keep_empty else grid
        is_settled = len(grid.names) < 2 or grid.given_names
        if self.samples_in == "rows" or (is_settled and self.samples_in is None):
            return [in_rows]
        return [in_columns(grid, spelling)] if self.samples_in else [in_rows, in_columns(grid, spelling)]


@dataclass
class Samples:
    data: Grid
    joined: Join | None
    notes: list[str]

    @property
    def annotations(self) -> Grid:
        """Where the label is."""
        return self.data if self.joined is None else self.joined.labels

    def labels(self, column: int) -> np.ndarray:
        if self.joined is None:
            return self.data.column(column)
        check_one_label_each(self.joined, column)
        return self.joined.column(column)

    def has(self, name: str) -> bool:
        return name in self.annotations.finder or name in self.data.finder

    def locate(self, name: str, option: str) -> tuple[Grid, int]:
        """A column of the label file, or else of the data."""
        is_own = name not in self.annotations.finder and name in self.data.finder
        grid = self.data if is_own else self.annotations
        return grid, grid.finder.one(name, option)

    def named_column(self, name: str, option: str) -> np.ndarray:
        grid, column = self.locate(name, option)
        return self.joined.column(column) if self.joined and grid is not self.data else grid.column(column)

    def id_column(self, id: str | None, taken: set[int], least_distinct: float = 0.9) -> int | None:
        if self.joined is not None:
            if id is not None:
                self.locate(id, "--id")
            return self.joined.data_id
        if id is not None:
            return self.data.finder.one(id, "--id")
        return 0 if self.data.is_turned and 0 not in taken else find_id(self.data, taken, least_distinct)

    def ids(self, column: int | None) -> tuple[np.ndarray, str | None]:
        """The ids, or row numbers if there are none, and the name of their column."""
        if column is None:
            return np.arange(1, self.data.n_rows + 1).astype(str).astype(object), None
        ids = self.data.column(column)
        if self.joined is not None and (self.data.is_turned or not self.data.header[self.joined.data_id]):
            return ids, self.joined.labels.header[self.joined.labels_id] or None
        return ids, self.data.header[column] or None


def orient_by_label(grid: Grid, turned: Grid, target: str | None) -> Grid:
    """Samples are in columns if the label is a row."""
    if _header_holds_labels(grid) and (target is None or grid.finder.fits(target) == [0]):
        return turned
    if target is not None:
        return turned if target not in grid.finder and _heads_one_row(turned, target) else grid
    if len(hints.named(grid.header, hints.LABEL)):
        return grid
    names_a_label_row = len(hints.named(turned.header[1:21], hints.LABEL)) == 1
    if not names_a_label_row and plausible_labels(grid, set()):
        return grid
    top = grid.is_text(slice(0, 20))
    lists_variables = len(hints.named(grid.header[:1], hints.VARIABLE_ID)) > 0
    return turned if names_a_label_row or lists_variables or (top.mean(axis=1) > 0.8).any() else grid


def _heads_one_row(turned: Grid, target: str) -> bool:
    """A class name given by mistake heads many rows; the label heads one."""
    finder = turned.finder
    return target in finder and f"{turned.names[finder.fits(target)[0]]} (2)" not in finder.exact


def _header_holds_labels(grid: Grid) -> bool:
    """As in a table that was transposed without ids: the names repeat, and the first column does not."""
    names = grid.header[1:]
    if len(names) < 4 or 2 * len(set(names)) > len(names) or "" in names:
        return False
    first = grid.column(0)
    return len(set(first)) > 0.9 * len(first)
