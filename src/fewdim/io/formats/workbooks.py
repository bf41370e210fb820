"""Workbooks to cells. They store numbers as numbers, which need no parsing."""

import io
import re
import warnings
import zipfile
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from ...errors import InputError, listing
from .cells import Cells, check_size
from .column_names import key

MAX_WORKBOOK_BYTES = 1_000_000_000
MAX_WORKBOOK_CELLS = 30_000_000


def workbook_cells(data: bytes, source: str, sheet: Any, wanted: str | None, notes: list[str]) -> Cells:
    """The sheet asked for, or else the first sizeable one, preferring those that mention `wanted`."""
    uncalculated = _check_archive(data, source) if data.startswith(b"PK") else {}
    # Recent python-calamine warns about a default that older releases give no way to set.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        name = (
            _likely_sheet(book, wanted)
            if sheet is None
            else _sheet_name(book.sheet_names, str(sheet), source)
        )
        rows = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
    if sheet is None and (others := [other for other in book.sheet_names if other != name]):
        remedy = "--sheet picks another, and --names takes the variables' names from one."
        notes.append(f"Read sheet {name!r} of {source}; it also has {listing(others)}. {remedy}")
    source = f"{source}, sheet {name!r}"
    if place := uncalculated.get(f"xl/worksheets/sheet{book.sheet_names.index(name) + 1}.xml"):
        raise InputError(
            f"{source}: the formula in {place} has no stored value. Recalculate and save the file."
        )
    if not rows or not rows[0]:
        raise InputError(f"{source} is empty. Pick another sheet with --sheet.")
    flat, width = [cell for row in rows for cell in row], len(rows[0])
    stored = np.array([cell if type(cell) in (float, int) else np.nan for cell in flat], dtype=float)
    text = pa.array(["" if type(cell) in (float, int) else str(cell) for cell in flat], pa.string())
    return Cells(source, [text], width, np.full(len(rows), width), stored.reshape(-1, width))


def _check_archive(data: bytes, source: str) -> dict[str, str | None]:
    """Refuse a workbook that is too large, and find each sheet's first formula that was never calculated."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise InputError(f"{source} unpacks to over {MAX_WORKBOOK_BYTES:,} bytes. Save it as CSV.")
        names = archive.namelist()
        # Programs that write formulas store nothing or 0, and ask the spreadsheet to calculate them.
        is_stale = "xl/workbook.xml" in names and b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
        sheets = [name for name in names if name.endswith(".xml") and "sheet" in name]
        return {name: _check_sheet(archive.open(name), is_stale, source) for name in sheets}


def _check_sheet(xml: Any, is_stale: bool, source: str) -> str | None:
    """A sheet is loaded as a full rectangle, so one far-off cell in a tiny file could use up all memory."""
    n_rows, n_columns, formula = 0, 0, None
    no_value = rb"(?:<v ?/>|<v>0?</v>)?" if is_stale else b""
    # Cells that are merely formatted close at once, and take no memory.
    while places := xml.read(4_000_000):
        for letters, row in re.findall(rb'\sr="([A-Z]+)(\d+)"[^>/]*>', places):
            n_rows, n_columns = max(n_rows, int(row)), max(n_columns, _column_number(letters))
        check_size(source, n_rows, n_columns, MAX_WORKBOOK_CELLS)
        formula = formula or re.search(rb'<c r="(\w+)"[^>]*><f[^<]*</f>' + no_value + b"</c>", places)
    return formula[1].decode() if formula else None


@cache
def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _sheet_name(names: list[str], sheet: str, source: str) -> str:
    known = {str(number): name for number, name in enumerate(names, 1)} | {key(name): name for name in names}
    if key(sheet) not in known:
        raise InputError(f"{source} has no sheet {sheet!r}. Its sheets are {listing(names)}.")
    return known[key(sheet)]


def _likely_sheet(book: Any, wanted: str | None) -> str:
    visible = [about.name for about in book.sheets_metadata if about.visible == SheetVisibleEnum.Visible]
    sheets = [book.get_sheet_by_name(name) for name in visible]
    if wanted is not None and len(sheets) > 1:
        tops = [{key(str(cell)) for row in sheet.to_python(nrows=30) for cell in row} for sheet in sheets]
        sheets = [sheet for sheet, top in zip(sheets, tops, strict=True) if key(wanted) in top] or sheets
    largest = max(sheet.height * sheet.width for sheet in sheets)
    return next(sheet.name for sheet in sheets if 4 * sheet.height * sheet.width >= largest)
