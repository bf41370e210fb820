"""Workbooks and Parquet files to cells. Both store numbers as numbers, which need no parsing."""

import io
import re
import warnings
import zipfile
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from ...errors import InputError, listing
from .cells import Cells, check_size
from .column_names import key

MAX_WORKBOOK_BYTES = 1_000_000_000
MAX_WORKBOOK_CELLS = 30_000_000


def workbook_cells(data: bytes, source: str, sheet: str | int | None, wanted: str | None) -> Cells:
    # Recent python-calamine warns about a default that older releases give no way to set.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return _chosen_sheet(data, source, sheet, wanted)


def _chosen_sheet(data: bytes, source: str, sheet: str | int | None, wanted: str | None) -> Cells:
    """The sheet asked for, or else the first sizeable one, preferring those that mention `wanted`."""
    if data.startswith(b"PK"):
        _check_archive(data, source)
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    if sheet is None:
        visible = [about.name for about in book.sheets_metadata if about.visible == SheetVisibleEnum.Visible]
        chosen = _likely_sheet([book.get_sheet_by_name(name) for name in visible], wanted)
    else:
        chosen = book.get_sheet_by_name(_sheet_name(book.sheet_names, str(sheet), source))
    cells = _sheet_cells(chosen.to_python(skip_empty_area=False), f"{source}, sheet {chosen.name!r}")
    if sheet is None and (others := [name for name in book.sheet_names if name != chosen.name]):
        cells.note = (
            f"Read sheet {chosen.name!r} of {source}; it also has {listing(others)}. --sheet picks another, "
            "and --names takes the variables' names from one."
        )
    return cells


def _check_archive(data: bytes, source: str) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell in a tiny file could use up all memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise InputError(
                f"{source} unpacks to over {MAX_WORKBOOK_BYTES:,} bytes, which is the limit. Save it as CSV."
            )
        for name in archive.namelist():
            if name.endswith(".xml") and "sheet" in name:
                with archive.open(name) as member:
                    _check_extent(member, source)


def _check_extent(xml: Any, source: str) -> None:
    n_rows = n_columns = 0
    # Cells that are merely formatted close at once, and take no memory.
    while places := xml.read(4_000_000):
        for letters, row in re.findall(rb'\sr="([A-Z]+)(\d+)"[^>/]*>', places):
            n_rows, n_columns = max(n_rows, int(row)), max(n_columns, _column_number(letters))
        check_size(source, n_rows, n_columns, MAX_WORKBOOK_CELLS)


@cache
def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _sheet_name(names: list[str], sheet: str, source: str) -> str:
    known = {str(number): name for number, name in enumerate(names, 1)} | {key(name): name for name in names}
    if key(sheet) not in known:
        raise InputError(f"{source} has no sheet {sheet!r}. Its sheets are {listing(names)}.")
    return known[key(sheet)]


def _likely_sheet(sheets: list[Any], wanted: str | None) -> Any:
    if wanted is not None and len(sheets) > 1:
        tops = [{key(str(cell)) for row in sheet.to_python(nrows=30) for cell in row} for sheet in sheets]
        sheets = [sheet for sheet, top in zip(sheets, tops, strict=True) if key(wanted) in top] or sheets
    largest = max(sheet.height * sheet.width for sheet in sheets)
    return next(sheet for sheet in sheets if 4 * sheet.height * sheet.width >= largest)


def _sheet_cells(rows: list[list[Any]], source: str) -> Cells:
    if not rows or not rows[0]:
        raise InputError(f"{source} is empty. Pick another sheet with --sheet.")
    flat = [cell for row in rows for cell in row]
    stored = np.array([cell if type(cell) in (float, int) else np.nan for cell in flat], dtype=float)
    text = pa.array(["" if type(cell) in (float, int) else str(cell) for cell in flat], pa.string())
    width = len(rows[0])
    return Cells(source, [text], width, np.full(len(rows), width), stored.reshape(-1, width))


def parquet_cells(data: bytes, source: str) -> Cells:
    from pyarrow import parquet

    file = parquet.ParquetFile(pa.py_buffer(data))
    check_size(source, file.metadata.num_rows, file.metadata.num_columns)
    table = file.read()
    n_rows, width = table.num_rows + 1, table.num_columns
    stored = np.full((n_rows, width), np.nan)
    texts = [pa.array(["", *table.column_names], pa.string())]
    places = np.zeros((n_rows, width), np.int32)
    places[0] = np.arange(1, width + 1)
    for index, column in enumerate(table.columns):
        if _fits_float(column):
            stored[1:, index] = column.to_numpy()
        else:
            places[1:, index] = np.arange(table.num_rows) + 1 + width + (len(texts) - 1) * table.num_rows
            texts.append(_as_text(column))
    blocks = [pa.concat_arrays(texts).take(places.ravel())]
    return Cells(source, blocks, width, np.full(n_rows, width), stored, has_header_first=True)


def _fits_float(column: pa.ChunkedArray) -> bool:
    """Long integer ids would lose their last digits, and so are kept as text."""
    if pa.types.is_integer(column.type):
        return (pc.max(column).as_py() or 0) < 2**53
    return pa.types.is_floating(column.type)


def _as_text(column: pa.ChunkedArray) -> pa.Array:
    if pa.types.is_nested(column.type) or pa.types.is_boolean(column.type) or pa.types.is_binary(column.type):
        return pa.array(["" if cell is None else str(cell) for cell in column.to_pylist()], pa.string())
    return column.cast(pa.string()).fill_null("").combine_chunks()
