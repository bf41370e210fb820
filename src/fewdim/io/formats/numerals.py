"""Cells to numbers: the decimal mark, thousands separators and missing values."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.threads import in_threads
from ...errors import InputError
from .cells import Cells, flags, matching

MISSING = ["", "NA", "N/A", "na", "n/a", "NaN", "nan", "NAN", "NULL", "null", "None", "<NA>", "#N/A", "#NV"]
MISSING += ["?", "\\N"]  # as in UCI's tables and in those from databases
SPACERS = " '’\u00a0\u202f\u2009"
SAMPLE_CELLS = 30_000


def _number_pattern(mark: str, thousands: str) -> str:
    in_lakhs = rf"[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{thousands}{SPACERS}]\d{{3}})+|{in_lakhs}"
    return rf"[-+−]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+−]?\d+)?"


WITH_POINT = _number_pattern(".", ",")
WITH_COMMA = _number_pattern(",", ".")
ANY_NUMBER = f"{WITH_POINT}|{WITH_COMMA}"
TWO_WAYS = r"[-+−]?[1-9]\d{0,2}[.,]\d{3}"


@dataclass(frozen=True)
class Spelling:
    """How a file writes its numbers, as far as options tell."""

    na: tuple[str, ...] = ()
    decimal: str | None = None
    ask: bool = True  # whether a number that can be read two ways stops the reading


def read_numbers(
    cells: Cells, body: np.ndarray, columns: np.ndarray, spelling: Spelling
) -> tuple[np.ndarray, np.ndarray]:
    """Every cell as a number or NaN, and which cells hold text that is neither a number nor missing."""
    rows = body[np.unique(np.linspace(0, len(body) - 1, max(3, SAMPLE_CELLS // cells.width)).astype(int))]
    sample, na = cells.written(rows, np.arange(cells.width)), spelling.na
    mark = spelling.decimal or _decimal_mark(cells, rows, columns, spelling.ask)
    missing = [*MISSING, *na]
    wordy = _carefully(_pointed(sample, mark), missing, mark)[1].reshape(len(rows), -1).mean(axis=0) > 0.5
    starts = cells.block_starts
    numbers, is_text = np.full(starts[-1], np.nan), np.zeros(starts[-1], bool)

    def read_block(index: int) -> None:
        block, span = _pointed(cells.blocks[index], mark), slice(starts[index], starts[index + 1])
        present = (pc.binary_length(block).to_numpy() > 0) & flags(pc.not_equal(block, "NA"))
        # Text columns are set aside, so that the rest can be converted in one call.
        slow = present & np.tile(wordy, len(block) // cells.width)
        try:
            numbers[span][present & ~slow] = block.filter(present & ~slow).cast(pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            slow = present
        numbers[span][slow], is_text[span][slow] = _carefully(block.filter(slow), missing, mark)

    in_threads(read_block, range(len(cells.blocks)))
    if cells.stored is not None:
        np.copyto(numbers, cells.stored.ravel(), where=~np.isnan(cells.stored.ravel()))
    if na:
        codes = _carefully(_pointed(pa.array(na, pa.string()), mark), [], mark)[0]
        infinities = [float(word) for word in na if word.lower().lstrip("+-") in ("inf", "infinity")]
        numbers[np.isin(numbers, [*codes, *infinities])] = np.nan
    infinite = np.flatnonzero(np.isinf(numbers))
    numbers[infinite], is_text[infinite] = np.nan, True
    return numbers.reshape(-1, cells.width), is_text.reshape(-1, cells.width)


def _decimal_mark(cells: Cells, rows: np.ndarray, columns: np.ndarray, ask: bool) -> str | None:
    """The mark that these cells prove, or None if they prove none."""
    sample = cells.written(rows, columns)

    def like(pattern: str) -> np.ndarray:
        return matching(sample, pattern).reshape(len(rows), -1)

    point, comma, unsure, dotted = map(like, (WITH_POINT, WITH_COMMA, TWO_WAYS, r".*\..*"))
    for_point, for_comma = point & ~comma, comma & ~point
    # The first column, or a single one of values such as 2.1, may hold ids and so proves nothing.
    may_be_ids = (like(r"[1-9]\d*\.\d\d?") | ~point).all(axis=0) | (columns == columns[0])
    may_be_ids &= for_point.any(axis=0) & ~unsure.any(axis=0)
    if may_be_ids.sum() == 1:
        for_point[:, may_be_ids] = False
    if for_point.any() or for_comma.any():
        mark, other = ".," if for_point.sum() >= for_comma.sum() else ",."
        grouped = (point if mark == "." else comma) & like(f".*[{other}].*") & (columns != columns[0])
        # A variable of nothing but 7.112 and the like may use the other mark, unless thousands occur too.
        doubtful = grouped & unsure
        down, across = (doubtful.sum(axis) >= np.maximum((point | comma).sum(axis), 3) for axis in (0, 1))
        doubtful &= down | across[:, None]
        doubtful &= cells.separator != "," and not (grouped & ~doubtful).any()
    else:
        # 1.234 is taken at face value unless semicolons, or a 950 in the same column, suggest thousands.
        beside_whole = like(r"[1-9]\d{0,2}").any(axis=0) & (cells.separator != ",")
        mark, doubtful = None, unsure & (~dotted | beside_whole | (cells.separator == ";"))
    if ask and doubtful.any():
        row, column = rows[doubtful.nonzero()[0][0]], columns[doubtful.nonzero()[1][0]]
        raise InputError(
            f"{cells.source}, row {row + 1}, column {column + 1}: {cells.row(row)[column]!r} can be read two "
            "ways. Give the decimal mark with --decimal . or --decimal , and if the file uses both, mend it."
        )
    return mark


def _pointed(texts: pa.Array, mark: str | None) -> pa.Array:
    """The texts with commas and points exchanged, if the comma is the decimal mark."""
    validity, offsets, data = texts.buffers()
    if mark != "," or data is None:
        return texts
    swapped = pa.py_buffer(data.to_pybytes().translate(bytes.maketrans(b".,", b",.")))
    return pa.Array.from_buffers(texts.type, len(texts), [validity, offsets, swapped], offset=texts.offset)


def _carefully(texts: pa.Array, missing: list[str], mark: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Numbers and text flags of cells that may be padded, grouped in thousands, or no numbers at all."""
    texts = pc.utf8_trim_whitespace(texts)
    present = ~flags(pc.is_in(texts, _pointed(pa.array(missing, pa.string()), mark)))
    readable = present & matching(texts, WITH_POINT)
    if mark is None:
        readable &= ~flags(pc.match_substring(texts, ","))
    plain = pc.replace_substring_regex(texts.filter(readable), f"[+,{SPACERS}]", "")
    numbers = np.full(len(texts), np.nan)
    numbers[readable] = pc.replace_substring(plain, "−", "-").cast(pa.float64()).to_numpy()
    return numbers, present & ~readable
