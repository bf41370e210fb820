"""A tool's export to a grid with one sample in each row, and with each column's role."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ...errors import InputError
from .cells import Cells, check_size, frame_cells, matching
from .column_names import left_out
from .grid import Grid
from .layout import find_rows, refuse_misfits, upper_rows
from .numerals import Spelling, read_numbers
from .tools import TOOLS, Tool

_ORANGE_TYPE = "[cdst]|continuous|discrete|string|time"
_ORANGE_ROLE = r"|(?:class|meta|ignore|weight|[cmiw]|\w+=)\b.*"


def open_grid(cells: Cells, spelling: Spelling, samples_in: str | None, notes: list[str]) -> Grid:
    """By the layout of the tool that wrote the table, unless `samples_in` contradicts it."""
    comments = matching(cells.written(np.arange(len(cells.lengths))[:100_000], [0]), "[#!].*")
    rows = np.arange(len(cells.lengths))[: np.flatnonzero(comments).max(initial=0) + 50]
    corner = cells.text(rows, np.arange(cells.width)[:60]).reshape(len(rows), -1)
    top = "\n".join("\t".join(["", *row, ""]).replace("\n", " ") for row in corner)
    if re.search(r"\tRun\t(?:.*\t)?Precursor\.Id\t", top):
        raise InputError(f"{cells.source} is DIA-NN's long report. Use its report.pg_matrix.tsv instead.")
    for tool in TOOLS:
        found = samples_in in (None, tool.samples_in) and re.search(tool.sign, top, re.IGNORECASE)
        if found and (grid := _read(cells, tool, top.count("\n", 0, found.end()), spelling, notes)):
            return grid
    has_types = len(rows) > 3 and matching(corner[1], f"|{_ORANGE_TYPE}|.* .*").all()
    if has_types and matching(corner[1], _ORANGE_TYPE).any() and matching(corner[2], _ORANGE_ROLE).all():
        cells, spelling = _orange(cells), replace(spelling, na=(*spelling.na, "?", "~"))
    grid = Grid.of(cells, notes, spelling)
    keys = [_named(grid.header, name) for name in ("Sample_?ID", "OlinkID", "Assay", "NPX|Quantified_?value")]
    if not all(map(len, keys)):
        return grid
    notes.append(f"Read {cells.source} as Olink's long layout, without the controls that it marks.")
    return Grid.of(_olink_long(grid, *(grid.names[key[0]] for key in keys)), notes, spelling)


def in_columns(grid: Grid, spelling: Spelling) -> Grid:
    """With samples in columns, which rows above the header may describe."""
    if not (about := upper_rows(grid.cells, grid.file_rows[0])):
        return grid.turned()
    last = grid.cells.row(grid.file_rows[0])[min((row != "").argmax() for row in about.values()) - 1]
    tool = Tool("", "", (re.escape(grid.header[0]),), last_about=re.escape(last))
    return _read(grid.cells, tool, grid.file_rows[0], spelling, []) or grid.turned()


def _named(names: np.ndarray | list[str], pattern: str) -> np.ndarray:
    return np.flatnonzero(matching(names, f"(?i){pattern}") & ~matching(names, ""))


def _read(cells: Cells, tool: Tool, header_row: int, spelling: Spelling, notes: list[str]) -> Grid | None:
    rows = body = find_rows(cells, [], header_row)[1:]
    header, headings = cells.row(header_row), tool.headings(cells, header_row)
    measured, names = _block(tool, header, headings)
    keys = [columns for key in tool.keys if len(columns := _named(header, key))]
    if not len(measured) or not keys:
        return None
    for name, values in tool.skip.items():
        for column in _named(header, name):
            rows = rows[~matching(cells.text(rows, [column]), f"(?i){values}")]
    if len(columns := _named(header, tool.once)):
        rows = rows[~pd.DataFrame(cells.text(rows, columns).reshape(-1, len(columns))).duplicated()]
    refuse_misfits(cells, header_row, rows, measured)
    notes.append(f"Read {cells.source} as {tool.name}, from columns such as {headings[measured[0]]!r}.")
    skipped = _row_names(cells, np.setdiff1d(body, rows), keys)
    notes += left_out(skipped[skipped != ""], "row", "as controls, decoys, remarks or repeats")
    about = {"sample": names} | tool.describe(cells, header_row)
    added = len(cells.lengths) + np.arange(len(about))
    cells, spelling = cells.with_rows(list(about.values())), replace(spelling, na=spelling.na + tool.na)
    numbers, is_text = read_numbers(cells, rows if len(rows) else added, measured, spelling)
    if tool.samples_in == "rows":
        roles = np.where(np.isin(range(cells.width), measured), "variable", "metadata")
        roles[next((key[0] for key in keys if cells.filled[rows, key[0]].all()), keys[0][0])] = "id"
        columns = np.flatnonzero(header != "")
        return Grid(cells, numbers, is_text, np.append(header_row, rows), columns, roles=list(roles[columns]))
    is_sample = is_text[rows].sum(axis=0) <= 0.9 * cells.filled[rows].sum(axis=0)
    for name in tool.skip.keys() & about.keys():
        is_sample &= ~matching(about[name], f"(?i){tool.skip[name]}")
    variables, rank = _row_names(cells, rows, keys), ""
    for column in _named(header, "lvl_type|taxonomy_lvl"):  # a name may occur at two ranks
        ranks = np.array([code.lower() for code in cells.text(rows, [column])], dtype=object)
        variables, rank = (variables, ranks[0]) if len(set(ranks)) == 1 else (ranks + "__" + variables, "")
    kinds = ["id"] + ["metadata"] * (len(about) - 1) + ["variable"] * len(rows)
    places = np.append(header_row, measured[is_sample[measured]]), np.append(added, rows)
    return Grid(cells, numbers, is_text, *places, True, [*about, *variables], kinds, rank)


def _block(tool: Tool, header: np.ndarray, headings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The measured columns, and every column's name without the block's prefix or suffix."""
    is_free = (header != "") & (np.arange(len(header)) > _named(header, tool.last_about).max(initial=-1))
    is_free[_named(header, "|".join([*tool.keys, tool.about]))] = False
    for block in tool.blocks:
        matches = map(re.compile(block, re.IGNORECASE).fullmatch, headings)
        names = np.array([match[1] if match else "" for match in matches], dtype=object)
        if len(measured := np.flatnonzero(is_free & (names != ""))):
            break
    return measured, names


def _row_names(cells: Cells, rows: np.ndarray, keys: list[np.ndarray]) -> np.ndarray:
    names = np.full(len(rows), "", dtype=object)
    for columns in keys:
        gaps = matching(names, "(?i)|unknown|unidentified")
        parts = cells.text(rows[gaps], columns).reshape(-1, len(columns))
        names[gaps] = ["_".join(filter(None, row)) for row in parts]
    return names


def _orange(cells: Cells) -> Cells:
    """Two rows below the header give each column's type and role."""
    is_measured = ~matching(cells.row(1), "s|string|t|time") & matching(cells.row(2), r"|\w+=.*")
    is_label = matching(cells.row(2), r"(?:class|c)\b.*")
    roles = np.select([is_measured, is_label], ["variable", "label"], "metadata")
    return replace(cells, n_header_rows=3, roles=roles.tolist())


def _olink_long(grid: Grid, sample: str, code: str, assay: str, value: str) -> Cells:
    """A row for each sample and assay becomes one for each sample, with whatever its rows agree on."""
    long = pd.DataFrame({name: grid.column(column) for column, name in enumerate(grid.names)})
    for column in _named(grid.names, "(?:Sample|Assay)_?Type"):
        long = long[~matching(long.iloc[:, column], "(?i).*(?:control|ctrl)")]
    # A sample that was measured again, as on a second plate, gets a row for each time.
    long.index = long.groupby([sample, long.groupby([sample, code]).cumcount()], sort=False).ngroup()
    check_size(grid.source, long.index.nunique(), long[code].nunique())
    names = long.groupby(code, sort=False)[assay].first()
    values = long.pivot(columns=code, values=value)[names.index]
    values.columns = names.mask(names.duplicated(keep=False), names + "_" + names.index)
    by_sample = long.drop(columns=[code, assay, value]).groupby(level=0)
    about = by_sample.first().loc[:, by_sample.nunique().max() == 1].set_index(sample)
    return frame_cells(grid.source, about, values)
