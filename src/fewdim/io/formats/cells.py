"""A rectangle of cells as a file holds them, before any is called a name, a label or a number."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InputError

MAX_BYTES = 4_000_000_000
MAX_CELLS = 250_000_000
MAX_COLUMNS = 2_000_000
MAX_ROWS = 20_000_000


def check_size(source: str, n_rows: int, n_columns: int, max_cells: int = MAX_CELLS) -> None:
    if n_rows > MAX_ROWS or n_columns > MAX_COLUMNS or n_rows * n_columns > max_cells:
        raise InputError(
            f"{source} is too large: it spans at least {n_rows:,} × {n_columns:,} cells, and the limits are "
            f"{MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and {max_cells:,} cells. Save a part of it as CSV."
        )


def check_bytes(size: int, source: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{source} is too large: the limit is {MAX_BYTES:,} bytes. Save a part of it.")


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
    n_header_rows: int = 0  # at the very top, where the format says so
    roles: list[str] | None = None  # see `Grid`
    is_interpolated: bool = False  # from spectra on several axes

    @property
    def block_starts(self) -> np.ndarray:
        return np.cumsum([0] + [len(block) for block in self.blocks])

    @cached_property
    def filled(self) -> np.ndarray:
        parts = [pc.binary_length(block).to_numpy() > 0 for block in self.blocks]
        filled = np.concatenate(parts).reshape(-1, self.width)
        return filled if self.stored is None else filled | ~np.isnan(self.stored)

    def written(self, rows: Any, columns: Any) -> pa.Array:
        """The trimmed text at ascending rows and columns, row after row."""
        places = np.add.outer(np.asarray(rows, np.int64) * self.width, np.asarray(columns, np.int64)).ravel()
        starts = self.block_starts[:-1]
        pieces = np.split(places, np.searchsorted(places, starts[1:]))
        taken = [block.take(at - start) for block, at, start in zip(self.blocks, pieces, starts, strict=True)]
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

    def with_rows(self, rows: list[np.ndarray]) -> "Cells":
        """With further rows of text at the end."""
        blocks = [*self.blocks, pa.array(np.concatenate(rows), pa.string())]
        no_numbers = np.full((len(rows), self.width), np.nan)
        stored = None if self.stored is None else np.vstack([self.stored, no_numbers])
        return replace(self, blocks=blocks, lengths=np.append(self.lengths, [*map(len, rows)]), stored=stored)

    def shift_right(self, row: int) -> None:
        """Move a short row one cell to the right."""
        index = int(np.searchsorted(self.block_starts, row * self.width, side="right")) - 1
        block, first = self.blocks[index], row * self.width - self.block_starts[index]
        moved = [pa.array([""]), block[first : first + self.width - 1]]
        self.blocks[index] = pa.concat_arrays([block[:first], *moved, block[first + self.width :]])
        self.filled[row] = np.roll(self.filled[row], 1)
        self.lengths[row] += 1


def frame_cells(source: str, frame: pd.DataFrame, measured: pd.DataFrame | None = None) -> Cells:
    """An index of the frame's own comes first, as the id. With `measured`, the frame holds the metadata."""
    has_ids = frame.empty or frame.index.name or not frame.index.equals(pd.RangeIndex(len(frame)))
    roles = ["id"] * frame.index.nlevels if has_ids else []
    roles += [""] * frame.shape[1] if measured is None else ["metadata"] * frame.shape[1]
    names = [name or "" for name in frame.index.names]
    frame = frame.reset_index(drop=not has_ids, allow_duplicates=True, names=names)
    frame = pd.concat([frame, measured], axis=1)
    roles += ["variable"] * (frame.shape[1] - len(roles))
    kinds = np.array([dtype.kind for dtype in frame.dtypes])
    is_number, stored = np.isin(kinds, list("iuf")), np.full((len(frame) + 1, len(kinds)), np.nan)
    stored[1:, is_number] = frame.loc[:, is_number].to_numpy(float, na_value=np.nan)
    is_number &= (kinds == "f") | ~(stored >= 2**53).any(axis=0)  # long integer ids would lose digits
    stored[:, ~is_number] = np.nan
    words = frame.loc[:, ~is_number].astype(object).to_numpy().ravel()
    words = np.where(pd.isna(words), "", words)
    pool = pa.array(["", *map(str, frame.columns), *map(str, words)], pa.string())
    places = np.zeros(stored.shape, np.int32)
    places[0] = 1 + np.arange(len(kinds))
    places[1:, ~is_number] = np.arange(1 + len(kinds), len(pool)).reshape(len(frame), int(np.sum(~is_number)))
    lengths = np.full(len(stored), len(kinds))
    return Cells(source, [pool.take(places.ravel())], len(kinds), lengths, stored, None, 1, roles)
