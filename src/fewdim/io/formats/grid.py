"""A table with named columns, which can be turned so that the file's columns become its rows."""

import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...errors import InputError
from .cells import Cells
from .column_names import Finder, distinct
from .layout import find_rows, lacks_header, refuse_misfits
from .numerals import Spelling, read_numbers

ALL = slice(None)


@dataclass(eq=False)
class Grid:
    """Rows count from 0 below the header. All indices given to the methods must ascend."""

    cells: Cells
    cell_numbers: np.ndarray
    cell_is_text: np.ndarray
    file_rows: np.ndarray  # where the header and then each row lies in the file
    file_columns: np.ndarray
    is_turned: bool = False
    given_names: list[str] | None = None  # in place of the header's text
    roles: list[str] | None = None  # "id", "label", "metadata", "variable" or "", where the file tells
    rank: str = ""  # the first letter of the rank of taxa whose names do not show it
    block: str = ""  # the title above the samples, if other blocks repeat them

    @classmethod
    def of(cls, cells: Cells, notes: list[str], spelling: Spelling) -> "Grid":
        rows = find_rows(cells, notes)
        if len(rows) == 1:
            raise InputError(f"{cells.source} has no rows below its header in row {rows[0] + 1}. Check it.")
        refuse_misfits(cells, rows[0], rows[1:], np.flatnonzero(cells.filled[rows[0]]))
        columns = np.flatnonzero(cells.filled[rows].any(axis=0))
        numbers, is_text = read_numbers(cells, rows[1:], columns, spelling)
        roles = cells.roles and [cells.roles[column] for column in columns]
        grid = cls(cells, numbers, is_text, rows, columns, roles=roles)
        if not lacks_header(cells, rows, columns, numbers):
            return grid
        notes.append(f"{cells.source} has no header, so its columns are named by their numbers from 1.")
        return replace(grid, file_rows=np.append(rows[0], rows), given_names=[str(c + 1) for c in columns])

    def turned(self) -> "Grid":
        """One column holds the names. Other columns of words, such as a taxonomy, are no samples."""
        n_numbers, n_texts = self.tallies
        is_sample = (n_numbers > 0) | (2 * n_texts <= self.n_rows)
        first = self._names_column(np.flatnonzero(~is_sample[:10]).tolist())
        is_sample[: first + 1] = np.arange(first + 1) == first
        rows = self.file_columns[is_sample]
        return Grid(self.cells, self.cell_numbers, self.cell_is_text, rows, self.file_rows, is_turned=True)

    def _names_column(self, wordy: list[int]) -> int:
        """The first, unless it only numbers or sorts the rows, and a column of words tells them apart."""
        if not self.header[0] and self.counts_rows(0) and 1 in wordy:
            return 1
        tops = {column: self.column(column, slice(200)) for column in [0, *wordy]}
        telling = [c for c, texts in tops.items() if texts[0] and 4 * len(set(texts)) > len(texts)]
        return telling[0] if telling and 4 * len(set(tops[0])) <= len(tops[0]) else 0

    def with_empty_rows(self) -> "Grid":
        """Also the rows of empty cells that lie within the table. A blank line is no such row."""
        is_empty = ~self.cells.filled.any(axis=1) & (self.cells.lengths >= len(self.file_columns))
        empty, (header, *_, last) = np.flatnonzero(is_empty), self.file_rows
        body = np.union1d(self.file_rows[1:], empty[(header < empty) & (empty < last)])
        return replace(self, file_rows=np.append(header, body))

    def with_role(self, *roles: str) -> list[int]:
        return [column for column, role in enumerate(self.roles or []) if role in roles]

    @property
    def source(self) -> str:
        return self.cells.source

    @property
    def n_rows(self) -> int:
        return len(self.file_rows) - 1

    @property
    def noun(self) -> str:
        """What the user calls our columns."""
        return "row" if self.is_turned else "column"

    @cached_property
    def header(self) -> list[str]:
        names = self.given_names or self._text(self.file_rows[:1], self.file_columns)
        return [unicodedata.normalize("NFC", name) for name in names]

    @cached_property
    def names(self) -> list[str]:
        return distinct([name or f"unnamed {index}" for index, name in enumerate(self.header, 1)])

    @cached_property
    def finder(self) -> Finder:
        return Finder(self.names, self.source, self.noun)

    def column(self, column: int, rows: Any = ALL) -> np.ndarray:
        """The text of a column, exactly as written but for surrounding spaces."""
        return self._text(self.file_rows[1:][rows], self.file_columns[[column]])

    def numbers(self, rows: Any = ALL, columns: Any = ALL) -> np.ndarray:
        return self._pick(self.cell_numbers, rows, columns)

    def is_text(self, rows: Any = ALL, columns: Any = ALL) -> np.ndarray:
        return self._pick(self.cell_is_text, rows, columns)

    @cached_property
    def tallies(self) -> tuple[np.ndarray, np.ndarray]:
        """How many numbers, and how many other texts, each column holds."""
        return self.n_rows - np.isnan(self.numbers()).sum(axis=0), self.is_text().sum(axis=0)

    def counts_rows(self, column: int) -> bool:
        numbers = self.numbers(ALL, [column])[:, 0]
        return bool(len(numbers) and numbers[0] in (0, 1) and (np.diff(numbers) == 1).all())

    def place(self, row: int, column: int) -> str:
        across = "column" if self.is_turned else "row"
        return f"{self.source}, {across} {self.file_rows[row + 1] + 1}, {self.noun} {self.names[column]!r}"

    def _text(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self.cells.text(columns, rows) if self.is_turned else self.cells.text(rows, columns)

    def _pick(self, array: np.ndarray, rows: Any, columns: Any) -> np.ndarray:
        """A view where the rows and the columns have no gaps, and a copy otherwise."""
        down, across = _run(self.file_rows[1:][rows]), _run(self.file_columns[columns])
        array = array.T if self.is_turned else array
        is_sliced = isinstance(down, slice) or isinstance(across, slice)
        return array[down, across] if is_sliced else array[np.ix_(down, across)]


def _run(indices: np.ndarray) -> Any:
    return slice(indices[0], indices[-1] + 1) if len(indices) and (np.diff(indices) == 1).all() else indices
