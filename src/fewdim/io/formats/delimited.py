"""Delimited text to cells."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ...core.threads import in_threads
from ...errors import InputError
from .cells import MAX_CELLS, MAX_ROWS, Cells, check_size, flags, matching
from .numerals import ANY_NUMBER

BLOCK_CHARACTERS = 2_000_000
MAX_BLOCK_CHARACTERS = 500_000_000
ROW_END = "\x1e"
_AS_TEXT = csv.ConvertOptions(
    column_types={"cell": "string"}, null_values=[ROW_END], strings_can_be_null=True
)


def split_text(text: str, source: str, separator: str | None = None) -> Cells:
    separator = separator or _separator(text)
    _check_outline(text, separator, source)
    parts = in_threads(partial(_split_block, separator=separator), list(_blocks(text or "\n", source)))
    cells, counts, unclosed = zip(*parts, strict=True)
    if any(unclosed):
        row = sum(map(len, counts[: unclosed.index(True) + 1])) + 1
        raise InputError(f'{source}, row {row}: a quote (") opens and is never closed. Close or remove it.')
    lengths = np.concatenate(counts)
    width = max(int(lengths.max()), 1)
    check_size(source, len(lengths), width)
    return Cells(
        source, list(map(partial(_padded, width=width), cells, counts)), width, lengths, separator=separator
    )


def split_arff(text: str, source: str) -> Cells:
    """Weka's format: the attributes become a header, in the place of the line `@data`."""
    quoted = r"'(?:[^'\\\n]|\\.)*'|\"(?:[^\"\\\n]|\\.)*\""
    head, *rest = re.split(r"(?im)^[ \t]*@data\b.*", text, maxsplit=1)
    if not rest or re.search(r"(?m)^[ \t]*\{", rest[0]):
        raise InputError(f"{source} is ARFF with sparse rows or none. Save it from Weka as CSV.")
    names = re.findall(rf"(?im)^[ \t]*@attribute\s+({quoted}|[^\s{{]+)", head)

    def as_csv(part: re.Match[str]) -> str:
        """Quoted text takes double quotes. Comments go."""
        return '"' + re.sub(r"\\(.)", r"\1", part[1][1:-1]).replace('"', '""') + '"' if part[1] else ""

    table = re.sub(rf"(?m) *({quoted})|%.*", as_csv, ",".join(names) + rest[0])
    return split_text("\n" * head.count("\n") + table, source, ",")


def split_mwtab(text: str, source: str) -> Cells:
    """The Metabolomics Workbench's format. A study whose values are in another file gets a bare header."""
    if "_DATA_START" not in text:
        samples = re.findall(r"(?m)^SUBJECT_SAMPLE_FACTORS *\t[^\t]*\t([^\t]*)", text)
        text = "\t".join([f"{text}\n#NO_DATA_START\nSamples", *samples])
    elif "_DATA_END" not in text:
        raise InputError(f"{source} ends within its data. Download it again.")
    without_prose = re.sub(r"(?m)^[A-Z]{2}:.*", "", text.partition("_DATA_END")[0])  # which has stray quotes
    return split_text(without_prose, source, "\t")


def _check_outline(text: str, separator: str, source: str) -> None:
    """Refuse an oversized table before any memory goes into its cells."""
    n_rows = text.count("\n") if len(text) > MAX_ROWS else 1
    n_cells = text.count(separator) if len(text) > MAX_CELLS and separator != " " else 0
    first_width = text.count(separator, 0, _line_end(text, 0)) if separator != " " else 0
    check_size(source, n_rows, max(first_width, n_cells // max(n_rows, 1), 1))


def _line_end(text: str, start: int) -> int:
    return text.find("\n", start) + 1 or len(text)


def _line_starts(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = _line_end(text, start)
        yield text[start : min(end, start + 2000)].strip(" \n")
        start = end


def _separator(text: str) -> str:
    """The separator that most lines hold and that best frees their numbers."""
    lines = list(islice((line for line in _line_starts(text) if line and line[0] not in "#!"), 300))[-20:]
    # The later lines are past any preamble. Quoted text may hold anything, so only its digits stay.
    lines = [re.sub(r'"([^"]*)"', lambda m: "0" if m[1][-1:].isdigit() else "x", line) for line in lines]

    def merit(separator: str) -> tuple[int, int]:
        split = [line.split(separator) for line in lines if separator in line]
        cells = np.array([cell.strip() for line in split for cell in line], dtype=object)
        return sum(map(len, cells[matching(cells, ANY_NUMBER)])), len(split)

    merits = {separator: merit(separator) for separator in "\t;,| "}
    common = [separator for separator in "\t;,|" if 2 * merits[separator][1] >= max(len(lines), 1)]
    if "\t" in common:
        return "\t"
    best = max(common, key=merits.__getitem__, default=",")
    if not common and 2 * merits[" "][1] > len(lines):
        return " "
    # Spaces and decimal commas look like commas with spaces in the cells, except in the header.
    is_regular = merits[best][1] < len(lines) and len({len(line.split()) for line in lines}) == 1
    least = 2 * merits[best][0] if is_regular else max(2 * merits[best][0], sum(map(len, lines)) / 2)
    return " " if merits[" "][0] > least else best


def _blocks(text: str, source: str) -> Iterator[str]:
    """Runs of whole lines that do not end inside quotes."""
    start = 0
    while start < len(text):
        end = _line_end(text, start + BLOCK_CHARACTERS)
        quotes = text.count('"', start, end) if text.find('"', start, end) >= 0 else 0
        # An inch mark also leaves the count odd, so the search for its partner gives up after a while.
        for _ in range(1000):
            if quotes % 2 == 0:
                break
            previous, end = end, _line_end(text, end)
            quotes += text.count('"', previous, end)
        if end - start > MAX_BLOCK_CHARACTERS:
            raise InputError(f"{source} has a line of over {MAX_BLOCK_CHARACTERS:,} characters. Save less.")
        yield text[start:end]
        start = end


def _split_block(text: str, separator: str) -> tuple[pa.Array, np.ndarray, bool]:
    """The cells, their number in each row, and whether a quote was left open.

    Arrow's cost per column is large, so each cell is put on a line of its own and parsed as one long column.
    """
    data = text.replace(ROW_END, " ").removesuffix("\n").encode(errors="replace") + b"\n"
    if separator == "," and '"' in text and ', "' in text:
        data = re.sub(rb', +"(?=[^",][^"\n]*" *[,\n])', b',"', data)
    row_end = f"\r{ROW_END}\n"
    data = data.translate(bytes.maketrans(separator.encode(), b"\r")).replace(b"\n", row_end.encode())
    read = csv.ReadOptions(column_names=["cell"], block_size=len(data) + 1, use_threads=False)
    parse = csv.ParseOptions(delimiter="\x1f", newlines_in_values=True, ignore_empty_lines=separator == " ")
    cells = csv.read_csv(pa.py_buffer(data), read, parse, _AS_TEXT)["cell"].combine_chunks()
    ends = np.flatnonzero(flags(cells.is_null()))
    unclosed = cells[-1].is_valid
    cells = cells.drop_null()
    if b'"' in data and len(cells) and b"\r" in cells.buffers()[2].to_pybytes():
        cells = pc.replace_substring(pc.replace_substring(cells, row_end, " "), "\r", separator)
    return cells, np.diff(ends, prepend=-1) - 1, unclosed


def _padded(cells: pa.Array, lengths: np.ndarray, width: int) -> pa.Array:
    if (lengths == width).all():
        return cells
    present = (np.arange(width) < lengths[:, None]).ravel()
    return cells.take(pa.array(np.cumsum(present) - 1, mask=~present)).fill_null("")
