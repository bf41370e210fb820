"""Labels and variable names that come from a second file or sheet."""

import os
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...errors import InputError, counted, listing
from ..formats.column_names import distinct, key
from ..formats.files import FilePath, read_cells
from ..formats.grid import Grid
from . import name_hints as hints

SHOWN_NAME = r"(?i).*(?:label|name|metabolite|compound|symbol|taxon|taxonomy)"


def second_grid(
    given: FilePath, data_path: FilePath, data: Grid, wanted: str | None, notes: list[str]
) -> Grid:
    """The file of that name, or else that sheet of the data's workbook."""
    is_sheet = data.cells.stored is not None and not os.path.exists(os.path.expanduser(given))
    cells = read_cells(data_path, str(given)) if is_sheet else read_cells(given, wanted=wanted)
    cells.note = None
    return Grid.of(cells, notes, decimal=".")


@dataclass
class Join:
    """Each sample of `data` has the row `rows[i]` of `labels`, or -1."""

    data: Grid
    data_id: int
    labels: Grid
    labels_id: int
    rows: np.ndarray

    def column(self, column: int) -> np.ndarray:
        return np.append(self.labels.column(column), "")[self.rows]


def join(views: list[Grid], labels: Grid, id: str | None, notes: list[str]) -> Join:
    """Find the orientation and the pair of columns that share the most ids, and match the samples by them."""
    theirs = {column: _keys(labels.column(column)) for column in _id_columns(labels, id)}
    best, best_merit = None, (0, 0)
    for view in views:
        for column in [0] if view.is_turned and id is None else _id_columns(view, id):
            ours = set(_keys(view.column(column))) - {""}
            for other, keys in theirs.items():
                counting = view.counts_rows(column), labels.counts_rows(other)
                # Row numbers on both sides would join by position, unless both are called ids.
                if all(counting) and not (
                    _is_called_id(view, column, id) and _is_called_id(labels, other, id)
                ):
                    continue
                shared = len(ours.intersection(keys))
                merit = (2 - sum(counting) if 2 * shared > len(set(keys)) > len(keys) / 2 else 0, shared)
                if merit > best_merit and (
                    2 * len(set(keys)) > len(keys) or _is_called_id(labels, other, id)
                ):
                    best, best_merit = (view, column, other), merit
    if best is None:
        raise InputError(
            f"No sample id in {labels.source} ({listing(labels.column(0), 3)}) is in the header "
            f"({listing(views[0].names, 3)}) or an id column of {views[0].source}. Labels are joined by id, "
            "never by position: use the same ids in both files, and name their column with --id."
        )
    view, column, other = best
    return Join(view, column, labels, other, _matched_rows(view, column, labels, other, notes))


def _keys(ids: np.ndarray) -> list[str]:
    return [key(text) for text in ids]


def _is_called_id(grid: Grid, column: int, id: str | None) -> bool:
    is_asked_for = id is not None and column in grid.finder.fits(id)
    return (
        is_asked_for
        or len(hints.named([grid.header[column]], hints.SAMPLE_ID, hints.SUBJECT, hints.ANY_ID)) > 0
    )


def _id_columns(grid: Grid, id: str | None) -> list[int]:
    if id is not None and id in grid.finder:
        return [grid.finder.one(id, "--id")]
    by_name = hints.named(grid.header, hints.SAMPLE_ID, hints.SUBJECT, hints.ANY_ID, hints.ROW_NAMES)[:10]
    n_numbers, n_texts = grid.tallies
    return list(dict.fromkeys([*by_name.tolist(), 0, *np.flatnonzero(n_texts > n_numbers)[:5].tolist()]))


def _matched_rows(data: Grid, column: int, labels: Grid, other: int, notes: list[str]) -> np.ndarray:
    ours, theirs = data.column(column), labels.column(other)
    exact = {text: row for row, text in enumerate(theirs) if text}
    loose = {key(text): row for text, row in exact.items()}
    rows = np.array([exact.get(text, loose.get(key(text), -1)) for text in ours])
    if len(lost := ours[rows < 0]):
        notes.append(
            f"{counted(len(lost), 'id')} of {data.source} not found in {labels.source}: {listing(lost)}."
        )
    used = set(theirs[rows[rows >= 0]])
    if unused := [text for text in exact if text not in used]:
        notes.append(
            f"{counted(len(unused), 'id')} of {labels.source} not found in {data.source}: {listing(unused)}."
        )
    return rows


def check_one_label_each(joined: Join, target: int) -> None:
    pairs = pd.DataFrame(
        {"id": joined.labels.column(joined.labels_id), "label": _keys(joined.labels.column(target))}
    )
    ids = pairs[pairs["id"] != ""].drop_duplicates()["id"]
    if ids.duplicated().any():
        raise InputError(
            f"{joined.labels.source} gives more than one label to {listing(ids[ids.duplicated()].unique())}. "
            "Keep one row for each sample, or name another id column with --id."
        )


def shown_names(table: Grid, codes: list[str], notes: list[str]) -> dict[str, str]:
    """Code to shown name, for the codes that the table lists. Its header may itself be such a pair."""
    columns = [[name, *table.column(index)] for index, name in enumerate(table.header[:50])]
    known = set(codes)
    code_column = max(range(len(columns)), key=lambda index: len(known.intersection(columns[index])))
    n_numbers, n_texts = table.tallies
    wordy = [
        index for index in range(len(columns)) if index != code_column and n_texts[index] > n_numbers[index]
    ]
    if not wordy or known.isdisjoint(columns[code_column]):
        raise InputError(
            f"--names: {table.source} needs one column with the variables' codes ({listing(codes, 3)}) "
            "and one with their names."
        )
    likely = set(hints.named(table.header, SHOWN_NAME).tolist())
    name_column = min(wordy, key=lambda index: index not in likely)
    given = {
        code: name for code, name in zip(columns[code_column], columns[name_column], strict=True) if name
    }
    notes.append(f"Took the variables' names from {table.names[name_column]!r} in {table.source}.")
    unnamed = [code for code in codes if code not in given]
    if unnamed:
        notes.append(f"{table.source} has no name for {listing(unnamed)}.")
    renamed = [code for code in codes if code in given]
    # A shown name must not be taken for another variable's code.
    reserved = [code for code in codes if given.get(code) != code]
    return dict(
        zip(renamed, distinct(reserved + [given[code] for code in renamed])[len(reserved) :], strict=True)
    )
