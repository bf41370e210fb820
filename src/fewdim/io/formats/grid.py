"""A table with named columns, which can be turned so that the file's columns become its rows."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .cells import Cells
from .column_names import Finder, distinct
from .layout import find_table
from .numerals import read_numbers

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

    @classmethod
    def of(cls, cells: Cells, notes: list[str], na: Sequence[str] = (), decimal: str | None = None) -> "Grid":
        notes += [cells.note] if cells.note else []
        rows, columns = find_table(cells, notes)
        return cls(cells, *read_numbers(cells, rows[1:], na, decimal), rows, columns)

    @cached_property
    def turned(self) -> "Grid":
        """The names are in the first column, or in the second if the first only numbers the rows."""
        is_sample = ~self.is_description
        first = int(not self.header[0] and self.counts_rows(0) and self.is_description[1:2].any())
        is_sample[: first + 1] = np.arange(first + 1) == first
        return replace(
            self, file_rows=self.file_columns[is_sample], file_columns=self.file_rows, is_turned=True
        )

    @property
    def is_description(self) -> np.ndarray:
        """Columns of words alone, such as a taxonomy, which are no samples when the table is turned."""
        n_numbers, n_texts = self.tallies
        return (n_numbers == 0) & (2 * n_texts > self.n_rows)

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
        return [
            unicodedata.normalize("NFC", name) for name in self._text(self.file_rows[:1], self.file_columns)
        ]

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
        n_missing, n_texts = (_true_counts(flags) for flags in (np.isnan(self.numbers()), self.is_text()))
        return self.n_rows - n_missing, n_texts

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
        places = self.file_rows[1:][rows], self.file_columns[columns]
        down, across = places[::-1] if self.is_turned else places
        if _has_no_gaps(across):
            picked = array[:, across[0] : across[-1] + 1][
                slice(down[0], down[-1] + 1) if _has_no_gaps(down) else down
            ]
        elif _has_no_gaps(down):
            picked = array[down[0] : down[-1] + 1][:, across]
        else:
            picked = array[np.ix_(down, across)]
        return picked.T if self.is_turned else picked


def _true_counts(flags: np.ndarray) -> np.ndarray:
    """In each column. Most have none, which is far quicker to see than to count."""
    counts, some = np.zeros(flags.shape[1], dtype=np.intp), flags.any(axis=0)
    counts[some] = flags[:, some].sum(axis=0)
    return counts


def _has_no_gaps(indices: np.ndarray) -> bool:
    return len(indices) > 0 and bool((np.diff(indices) == 1).all())
