"""Where the table lies among titles, comments, empty rows and footers."""

import re
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from ...errors import InputError, counted
from .cells import Cells, flags, matching
from .numerals import ANY_NUMBER


def find_rows(cells: Cells, notes: list[str], header: int | None = None) -> np.ndarray:
    """The rows of the table. The first of them is its header."""
    counts = np.count_nonzero(cells.filled, axis=1)
    counts[1 : cells.n_header_rows] = 0
    first = cells.written(np.arange(len(counts)), [int(cells.filled.any(axis=0).argmax())])
    counts[matching(first, "#q2:.*")] = 0
    starts_blank = np.flatnonzero(flags(pc.equal(first, "")) & (counts > 0))
    if cells.stored is None:
        counts[[row for row in starts_blank[:20] if not any(cells.row(row))]] = 0  # nothing but spaces
    is_comment = matching(first, r"(?s)#|(?:#\D|!|//).*")
    rows = np.flatnonzero(counts)
    if not len(rows):
        raise InputError(f"{cells.source} is empty. It needs a row of names and a row for each sample.")
    if header is None:
        header = 0 if cells.n_header_rows else _header_row(cells, rows, counts, is_comment)
    below = rows[rows > header]
    body = below[~_is_remark(cells, header, below, counts, is_comment)]
    repeats = body  # files that were joined end to end repeat their header
    for column, name in enumerate(cells.text([header], np.arange(min(cells.width, 20)))):
        repeats = repeats[cells.text(repeats, [column]) == name]
    body = body[~np.isin(body, repeats)]
    if skipped := len(rows) - len(body) - 1:
        remarks = f"{counted(skipped, 'row')} of titles or comments"
        notes.append(f"Skipped {remarks} in {cells.source}; the header is row {header + 1}.")
    length = cells.lengths[header]  # R's header has no cell above the row names
    one_longer = cells.filled[body, length:].any() and (cells.lengths[body] == length + 1).all()
    if one_longer and len(set(cells.text(body, [0]))) == len(body):
        cells.shift_right(header)
    return np.append(header, body)


def _header_row(cells: Cells, rows: np.ndarray, counts: np.ndarray, is_comment: np.ndarray) -> int:
    """The first row about as full as the data, unless the row after it makes a better header."""
    plain = rows[~is_comment[rows]] if not is_comment[rows].all() else rows
    usual = np.median(counts[plain[len(plain) // 2 :]])
    full = rows[counts[rows] >= max(0.6 * usual, min(2, usual))]
    n_indented = int(cells.filled[full[:20], 0].argmax())
    if n_indented and _outranks(cells, full[n_indented - 1], full[n_indented]):
        return int(full[n_indented])
    for row, after in pairwise(full[:1000]):
        if is_comment[row]:
            is_last = not is_comment[after] or is_comment[full].all()
            if is_last and counts[row] >= usual and _heads(cells.row(row), cells.row(after)):
                return int(row)
        elif counts[after] <= counts[row] or is_comment[after] or not _outranks(cells, row, after):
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
    is_label_row = len(set(above[2:])) < len(above[2:]) and above[1] not in above[2:]
    is_more = above[0] != "" or len(names) > np.sum(above != "") + 1 or is_label_row
    return bool(matching(later, ANY_NUMBER).any() and is_more)


def upper_rows(cells: Cells, header: int) -> dict[str, np.ndarray]:
    """The rows above a header that give their name and then a value for each column, or for merged ones."""
    found = {}
    for row in range(max(header - 20, 0), header):
        texts = cells.row(row)
        places = np.flatnonzero(texts != "")
        if len(places) > 2 and places[1] == places[0] + 1 and 2 * places[-1] >= places[0] + cells.width - 1:
            title, texts[places[0]] = texts[places[0]], ""
            found[title] = texts if 2 * len(places) > cells.width - places[0] + 2 else spread(texts)
    return found


def spread(texts: np.ndarray) -> np.ndarray:
    """Each text repeated in the empty cells after it, as a merged cell is meant."""
    return texts[np.maximum.accumulate(np.where(texts != "", np.arange(len(texts)), 0))]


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


def refuse_misfits(cells: Cells, header: int, body: np.ndarray, needed: np.ndarray) -> None:
    """Rows that are longer than the header, or end before the last of the `needed` columns."""
    length = cells.lengths[header]
    is_short = cells.lengths[body] <= needed.max(initial=0)
    if len(misfits := body[cells.filled[body, length:].any(axis=1) | is_short]):
        raise InputError(
            f"{cells.source}, row {misfits[0] + 1} has {counted(cells.lengths[misfits[0]], 'cell')}, "
            f"but the header in row {header + 1} has {length:,}. Give every row one cell for each name, "
            f"and put quotes around cells that contain the separator {cells.separator!r}."
        )


def lacks_header(cells: Cells, rows: np.ndarray, columns: np.ndarray, numbers: np.ndarray) -> bool:
    """Whether the first row is a sample like the others."""
    rows = rows[np.unique(np.geomspace(1, len(rows), 200).round().astype(int)) - 1]
    columns = np.union1d(columns[:100], columns[-10:])
    numbers, texts = numbers[np.ix_(rows, columns)], cells.text(rows, columns).reshape(len(rows), -1)
    is_numeric = ~np.isnan(numbers[1:]).all(axis=0)
    first, others, words = numbers[0, is_numeric], numbers[1:, is_numeric], texts[:, ~is_numeric]
    has_numbers = matching(texts[0, is_numeric], rf"{ANY_NUMBER}|NA|\?|").all() and texts[0, 0] != ""
    if cells.n_header_rows or len(first) < 2 or not has_numbers:
        return False
    # Wavelengths and numbered samples rise in even steps, or are unlike the values below them.
    steps = np.diff(first)
    is_even = np.median(steps) != 0 and np.isclose(steps, np.median(steps), rtol=0.1).mean() > 0.8
    is_alike = np.mean(np.abs(first - np.nanmean(others, axis=0)) > 4 * np.nanstd(others, axis=0)) <= 0.2
    has_label = ((words[1:] == words[0]).sum(axis=0) > 1).any()
    has_like_ids = len({re.sub(r"\d+", "0", " ".join(row)) for row in words[:2]}) == 1
    return bool((is_alike or not is_even) if has_label else (is_alike and not is_even and has_like_ids))
