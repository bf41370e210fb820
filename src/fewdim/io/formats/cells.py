"""A rectangle of cells as a file holds them, before any is called a name, a label or a number."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InputError

MAX_CELLS = 250_000_000
MAX_COLUMNS = 2_000_000
MAX_ROWS = 20_000_000


def check_size(source: str, n_rows: int, n_columns: int, max_cells: int = MAX_CELLS) -> None:
    if n_rows > MAX_ROWS or n_columns > MAX_COLUMNS or n_rows * n_columns > max_cells:
        raise InputError(
            f"{source} is too large: it spans at least {n_rows:,} × {n_columns:,} cells, and the limits are "
            f"{MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and {max_cells:,} cells. Save a part of it as CSV."
        )


def flags(mask: pa.Array) -> np.ndarray:
    return mask.to_numpy(zero_copy_only=False)


def matching(texts: Any, pattern: str) -> np.ndarray:
    """Which texts match the pattern as a whole, in the shape of `texts`."""
    if isinstance(texts, pa.Array):
        return flags(pc.match_substring_regex(texts, f"^(?:{pattern})$"))
    texts = np.asarray(texts, dtype=object)
    return matching(pa.array(texts.ravel(), pa.string()), pattern).reshape(texts.shape)


@dataclass
class Cells:
    """Cells lie row after row in a few long arrays, so that a wide table costs no more than a tall one."""

    source: str  # how messages name the file
    blocks: list[pa.Array]  # whole rows of text, each padded to `width`
    width: int
    lengths: np.ndarray  # cells in each row before padding
    stored: np.ndarray | None = None  # cells that the file stores as numbers; their text is empty
    separator: str | None = None
    has_header_first: bool = False
    note: str | None = None

    @property
    def block_starts(self) -> np.ndarray:
        return np.cumsum([0] + [len(block) for block in self.blocks])

    def filled(self) -> np.ndarray:
        parts = [pc.binary_length(block).to_numpy() > 0 for block in self.blocks]
        filled = np.concatenate(parts).reshape(-1, self.width)
        return filled if self.stored is None else filled | ~np.isnan(self.stored)

    def written(self, rows: Any, columns: Any) -> pa.Array:
        """The trimmed text at ascending rows and columns, row after row."""
        places = np.add.outer(np.asarray(rows, np.int64) * self.width, np.asarray(columns, np.int64)).ravel()
        starts = self.block_starts
        pieces = np.split(places, np.searchsorted(places, starts[1:-1]))
        taken = [
            block.take(at - start) for block, at, start in zip(self.blocks, pieces, starts, strict=False)
        ]
        return pc.utf8_trim_whitespace(pa.concat_arrays(taken))

    def text(self, rows: Any, columns: Any) -> np.ndarray:
        """As `written`, as an array of str in which stored numbers are spelled out."""
        text = self.written(rows, columns).to_numpy(zero_copy_only=False)
        if self.stored is not None:
            numbers = self.stored[np.ix_(rows, columns)].ravel()
            present = ~np.isnan(numbers)
            text[present] = [repr(number).removesuffix(".0") for number in numbers[present].tolist()]
        return text

    def row(self, row: int) -> np.ndarray:
        return self.text([row], np.arange(self.width))

    def shift_right(self, row: int) -> None:
        """Move a short row one cell to the right."""
        starts = self.block_starts
        index = int(np.searchsorted(starts, row * self.width, side="right")) - 1
        block, first = self.blocks[index], row * self.width - starts[index]
        last = first + self.width - 1
        self.blocks[index] = pa.concat_arrays(
            [block[:first], pa.array([""]), block[first:last], block[last + 1 :]]
        )
        self.lengths[row] += 1
