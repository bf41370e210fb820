"""Where the table lies among titles, comments, empty rows and footers."""

from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from ...errors import InputError, counted
from .cells import Cells, flags, matching
from .numerals import ANY_NUMBER


def find_table(cells: Cells, notes: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The rows and the columns of the table. The first of the rows is its header."""
    filled = cells.filled()
    counts = np.count_nonzero(filled, axis=1)
    first = cells.written(np.arange(len(counts)), [int(filled.any(axis=0).argmax())])
    counts[matching(first, "#q2:.*")] = 0
    starts_blank = np.flatnonzero(flags(pc.equal(first, "")) & (counts > 0))
    if cells.stored is None:
        counts[[row for row in starts_blank[:20] if not any(cells.row(row))]] = 0  # nothing but spaces
    is_comment = matching(first, r"(?s)#|(?:#\D|!|//).*")
    rows = np.flatnonzero(counts)
    if not len(rows):
        raise InputError(f"{cells.source} is empty. It needs a row of names and a row for each sample.")
    header = 0 if cells.has_header_first else _header_row(cells, rows, counts, is_comment)
    below = rows[rows > header]
    body = below[~_is_remark(cells, header, below, counts, is_comment)]
    starts_alike = flags(pc.equal(first, first[header]))
    body = body[~np.isin(body, _repeated_headers(cells, header, body[starts_alike[body]]))]
    if not len(body):
        raise InputError(f"{cells.source} has no rows below its header in row {header + 1}. Check the file.")
    if skipped := len(rows) - len(body) - 1:
        notes.append(
            f"Skipped {counted(skipped, 'row')} of titles or comments in {cells.source}; "
            f"the header is row {header + 1}."
        )
    _align(cells, header, body, filled)
    rows = np.append(header, body)
    return rows, np.flatnonzero(filled[rows].any(axis=0))


def _header_row(cells: Cells, rows: np.ndarray, counts: np.ndarray, is_comment: np.ndarray) -> int:
    """The first row about as full as the data, unless the row after it makes a better header."""
    plain = rows[~is_comment[rows]] if not is_comment[rows].all() else rows
    usual = np.median(counts[plain[len(plain) // 2 :]])
    full = rows[counts[rows] >= max(0.6 * usual, min(2, usual))]
    for row, following in pairwise(full[:1000]):
        if is_comment[row]:
            is_last = not is_comment[following] or is_comment[full].all()
            if is_last and counts[row] >= usual and _heads(cells.row(row), cells.row(following)):
                return int(row)
        elif (
            counts[following] <= counts[row] or is_comment[following] or not _outranks(cells, row, following)
        ):
            return int(row)
    return int(full[:1000][-1])


def _heads(comment: np.ndarray, following: np.ndarray) -> bool:
    """QIIME writes its header as `#OTU ID`, and NumPy as `# a,b,c`."""
    more_numbers = matching(following, ANY_NUMBER).sum() > matching(comment, ANY_NUMBER).sum()
    return bool(more_numbers or comment[0][1:2].isalpha())


def _outranks(cells: Cells, row: int, following: int) -> bool:
    """Whether `following` holds distinct names, and `row` is more than a header that lacks its first name."""
    above, names = cells.row(row), cells.row(following)
    names = names[names != ""]
    if matching(names, ANY_NUMBER).any() or len(set(names)) < len(names):
        return False
    later = cells.text(np.arange(following + 1, len(cells.lengths))[:5], np.arange(cells.width))
    return bool(matching(later, ANY_NUMBER).any()) and (
        above[0] != "" or len(names) > np.sum(above != "") + 1
    )


def _is_remark(
    cells: Cells, header: int, rows: np.ndarray, counts: np.ndarray, is_comment: np.ndarray
) -> np.ndarray:
    """Comments, lone phrases and footers. A full row whose id starts with # is data."""
    short = cells.lengths[rows] < min(cells.lengths[header], counts[header])
    remark = is_comment[rows] & (short | (2 * counts[rows] <= counts[header])) | (short & (counts[rows] == 1))
    # A footer is set off by an empty row, and is narrower than the table.
    for start in np.flatnonzero(np.diff(rows) > 1)[::-1][:20] + 1:
        if not (short | remark)[start:].all():
            break
        remark[start:] = True
    return remark


def _repeated_headers(cells: Cells, header: int, suspects: np.ndarray) -> np.ndarray:
    """Files that were joined end to end repeat their header."""
    for column, name in enumerate(cells.text([header], np.arange(min(cells.width, 20)))):
        if len(suspects):
            suspects = suspects[cells.text(suspects, [column]) == name]
    return suspects


def _align(cells: Cells, header: int, body: np.ndarray, filled: np.ndarray) -> None:
    """Accept R's header, which has no cell above the row names. Refuse other rows that do not fit."""
    length = cells.lengths[header]
    named = int(np.flatnonzero(filled[header]).max(initial=0)) + 1
    overhang = filled[body, length:].any(axis=1)
    one_longer = overhang.any() and (cells.lengths[body] == length + 1).all()
    if one_longer and len(set(cells.text(body, [0]))) == len(body):
        cells.shift_right(header)
        filled[header] = np.roll(filled[header], 1)
    elif len(misfits := body[overhang | (cells.lengths[body] < named)]):
        raise InputError(
            f"{cells.source}, row {misfits[0] + 1} has {counted(cells.lengths[misfits[0]], 'cell')}, "
            f"but the header in row {header + 1} has {length:,}. Give every row one cell for each name, "
            f"and put quotes around cells that contain the separator {cells.separator!r}."
        )
