"""A tool's export to a grid with one sample in each row, and with each column's role."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ...errors import InputError
from .cells import Cells, check_size, frame_cells, matching
from .column_names import block_merit, left_out
from .grid import Grid
from .layout import find_rows, refuse_misfits, spread, upper_rows
from .numerals import Spelling, read_numbers
from .tools import TOOLS, Tool

_DEPTHS = dict(zip("01234567", "rkpcofgs", strict=True))  # mothur numbers the ranks
_QUANTITY = r"(?i).*(?:raw|normali[sz]ed|abundance|intensit|area|height|concentration|counts).*"
_OLINK_LONG = ("Sample.?ID", "Olink.?ID", "Assay", "NPX|Quantified.?value")
_LONG = (
    "sample(?:.?id|.?name)?",
    "(?:analyte|assay|variable|feature|metabolite|compound|protein|gene|taxon|otu)(?:.?id|.?name)?",
    "value|abundance|intensity|concentration|area|counts?",
)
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
        cells, spelling = _orange(cells), replace(spelling, na=(*spelling.na, "~"))
    grid = Grid.of(cells, notes, spelling)
    if matching(grid.header, "c[CD]?#.+").any():
        return _orange_in_one_row(grid)
    keys = [_named(grid.header, name) for name in _OLINK_LONG]
    if not all(map(len, keys)):
        if samples_in is None:
            _refuse_long(grid)
        return grid
    notes.append(f"Read {cells.source} as Olink's long layout, without the controls that it marks.")
    return Grid.of(_olink_long(grid, *(grid.names[key[0]] for key in keys)), notes, spelling)


def _refuse_long(grid: Grid) -> None:
    """A row for each sample and variable would pass for many samples of one variable."""
    found = [_named(grid.header, name) for name in _LONG]
    if not all(map(len, found)) or np.sum(grid.tallies[0] > grid.n_rows / 2) > 5:
        return
    sample, variable = (columns[0] for columns in found[:2])
    both_repeat = all(3 * len(set(grid.column(column))) <= grid.n_rows for column in (sample, variable))
    if both_repeat and grid.is_text(columns=[variable]).all():
        raise InputError(
            f"{grid.source} seems to have a row for each sample and {grid.names[variable]!r}. Reshape it to "
            "one row for each sample, or pass --samples-in rows if each row is a sample."
        )


def in_columns(grid: Grid, spelling: Spelling) -> Grid:
    """With samples in columns, which rows above the header may describe or divide into blocks."""
    cells, header_row, described = grid.cells, grid.file_rows[0], None
    if about := upper_rows(cells, header_row):
        last = cells.row(header_row)[min((row != "").argmax() for row in about.values()) - 1]
        tool = Tool("", "", (re.escape(grid.header[0]),), last_about=re.escape(last))
        described = _read(cells, tool, header_row, spelling, [])
    return _one_block(described or grid.turned(), header_row)


def _one_block(turned: Grid, header_row: int) -> Grid:
    """Titles such as Raw and Normalised may stand above runs of the same samples."""
    ids = turned.column(0)
    for row in range(max(header_row - 2, 0), header_row):
        titles = spread(turned.cells.row(row))[turned.file_rows[1:]]
        blocks = [title for title in dict.fromkeys(titles) if re.fullmatch(_QUANTITY, title)]
        best = max(blocks, key=block_merit, default="")
        if sum(set(ids[titles == best]) <= set(ids[titles == title]) for title in blocks) > 1:
            return replace(turned, file_rows=turned.file_rows[np.append(True, titles == best)], block=best)
    return turned


def _named(names: np.ndarray | list[str], pattern: str) -> np.ndarray:
    return np.flatnonzero(matching(names, f"(?i){pattern}") & ~matching(names, ""))


def _read(cells: Cells, tool: Tool, header_row: int, spelling: Spelling, notes: list[str]) -> Grid | None:
    rows = body = find_rows(cells, [], header_row)[1:]
    header, headings = cells.row(header_row), tool.headings(cells, header_row)
    measured, names = _block(tool, header, headings)
    keys = [columns for key in tool.keys if len(columns := _named(header, key))]
    if not len(measured) or not keys:
        return None
    rows = rows[~matching(cells.text(rows, [0]), "(?i)(?:grand )?total|sum")]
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
    for column in _named(header, "lvl_type|taxonomy_lvl|taxlevel"):  # a name may occur at two ranks
        ranks = np.array([_DEPTHS.get(code, code.lower()) for code in cells.text(rows, [column])], object)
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
    lengths = np.maximum(cells.lengths, cells.lengths[0])  # rows may end early
    return replace(cells, lengths=lengths, n_header_rows=3, roles=roles.tolist())


def _orange_in_one_row(grid: Grid) -> Grid:
    """Letters before a # give the role and the type, as in cD#class."""
    is_label, is_other = matching(grid.header, "c[CD]?#.*"), matching(grid.header, "(?:[mi][CDST]?|[ST])#.*")
    roles = np.select([is_label, is_other], ["label", "metadata"], "variable").tolist()
    return replace(grid, roles=roles, given_names=[re.sub("^[cmi]?[CDST]?#", "", n) for n in grid.header])


def _olink_long(grid: Grid, sample: str, code: str, assay: str, value: str) -> Cells:
    """A row for each sample and assay becomes one for each sample, with whatever its rows agree on."""
    long = pd.DataFrame({name: grid.column(column) for column, name in enumerate(grid.names)})
    for column in _named(grid.names, "(?:Sample|Assay).?Type"):
        kinds = long.iloc[:, column]
        if matching(kinds, "(?i)sample|assay").any():  # or else the controls are one of the study's classes
            long = long[~matching(kinds, "(?i).*(?:control|ctrl)")]
    # A sample that was measured again, as on a second plate, gets a row for each time.
    long.index = long.groupby([sample, long.groupby([sample, code]).cumcount()], sort=False).ngroup()
    check_size(grid.source, long.index.nunique(), long[code].nunique())
    names = long.groupby(code, sort=False)[assay].first()
    values = long.pivot(columns=code, values=value)[names.index]
    values.columns = names.mask(names.duplicated(keep=False), names + "_" + names.index)
    by_sample = long.drop(columns=[code, assay, value]).groupby(level=0)
    about = by_sample.first().loc[:, by_sample.nunique().max() == 1].set_index(sample)
    return frame_cells(grid.source, about, values)
