"""Labels and variable names that come from a second file or sheet."""

import os
import re
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from ...errors import InputError, counted, listing
from ..formats.column_names import distinct, key
from ..formats.exports import open_grid
from ..formats.files import FilePath, read_cells
from ..formats.grid import Grid
from ..formats.numerals import Spelling
from . import name_hints as hints
from .ids import closest_pair, contained, plain

Link = tuple[str | None, str | None]  # an id in the data, and the same in the label file
SHOWN_NAME = r"(?i).*(?:label|name|metabolite|compound|symbol|taxon|taxonomy)"


def second_grid(given: FilePath, data_path: FilePath, data: Grid, wanted: str | None) -> Grid:
    """The file of that name, or else that sheet of the data's workbook. Labels may be in an export."""
    is_sheet = (
        data.cells.stored is not None
        and os.path.isfile(os.path.expanduser(data_path))
        and not os.path.exists(os.path.expanduser(given))
    )
    cells = read_cells(data_path, str(given), None, []) if is_sheet else read_cells(given, None, wanted, [])
    spelling = Spelling(ask=False)
    return open_grid(cells, spelling, None, []) if wanted else Grid.of(cells, [], spelling)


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
    ids = {(grid, c): _plain_ids(grid, c) for grid in [*views, labels] for c in _id_columns(grid, id)}
    pairs = [(a, b) for a in ids for b in ids if a[0] in views and b[0] is labels and _may_join(*a, *b, id)]
    best, best_merit = None, (False, 0, 0, False)
    for is_loose, (own, other) in product((False, True), pairs):
        if is_loose and best_merit[0]:
            break
        links = _links(ids[own], ids[other], is_loose)
        are_most = 2 * len(links) > min(len(ids[own]), len(ids[other]))
        n_counting = own[0].counts_rows(own[1]) + labels.counts_rows(other[1])
        is_full = 2 * len(links) > len(ids[other]) > labels.n_rows / 2
        merit = (
            are_most and len(links) > 1,
            2 - n_counting if is_full else 0,
            len(links),
            bool(links) and _repeats(*own),
        )
        if merit > best_merit and (merit[0] or not is_loose):
            best, best_merit = (*own, *other, links), merit
    if best is None:
        ours = dict.fromkeys(text for (view, column), _ in pairs for text in view.column(column, slice(200)))
        raise InputError(
            f"No sample id in {labels.source} ({listing(labels.column(0), 3)}) is in the header "
            f"({listing(views[0].names, 3)}) or an id column of {views[0].source}."
            f"{closest_pair(ours, labels.column(pairs[0][1][1]) if pairs else [])} Labels are joined by id, "
            "never by position: use the same ids in both files, and name their column with --id."
        )
    return Join(*best[:4], _matched_rows(*best, notes))


def _repeats(grid: Grid, column: int) -> bool:
    """Whether this is metadata that replicates share, such as the stem of a.0 and a.1, and joins all."""
    return column in grid.with_role("metadata") and len(set(grid.column(column))) < grid.n_rows


def _plain_ids(grid: Grid, column: int) -> dict[str, str | None]:
    """From each plain form to its id, or to None where two ids have it."""
    forms: dict[str, str | None] = {}
    for text in filter(None, pd.unique(grid.column(column))):
        form = plain(text) or text
        forms[form] = None if form in forms else text
    return forms


def _links(ours: dict[str, str | None], theirs: dict[str, str | None], is_loose: bool) -> list[Link]:
    if not is_loose:
        return [(ours[form], theirs[form]) for form in ours if form in theirs]
    # A file's own name counts before its folders.
    files = {plain(re.split(r"[/\\]", text)[-1]): text for text in ours.values() if text}
    ways: list[list[Link]] = [
        [(files[name], theirs[id]) for name, id in contained(files, theirs).items()],
        [(ours[name], theirs[id]) for name, id in contained(ours, theirs).items()],
        [(ours[id], theirs[name]) for name, id in contained(theirs, ours).items()],
    ]
    return max(ways, key=len)


def _may_join(data: Grid, column: int, labels: Grid, other: int, id: str | None) -> bool:
    # Row numbers on both sides would join by position, unless both are called ids.
    if data.counts_rows(column) and labels.counts_rows(other):
        return _is_called_id(data, column, id) and _is_called_id(labels, other, id)
    return 2 * len(pd.unique(labels.column(other))) > labels.n_rows or _is_called_id(labels, other, id)


def _is_called_id(grid: Grid, column: int, id: str | None) -> bool:
    is_asked_for = id is not None and column in grid.finder.fits(id)
    return is_asked_for or len(hints.named([grid.header[column]], *hints.IDS)) > 0


def _id_columns(grid: Grid, id: str | None) -> list[int]:
    if id is not None and id in grid.finder:
        return [grid.finder.one(id, "--id")]
    declared = grid.with_role("id", "metadata")[:10]
    if grid.is_turned:
        return declared or [0]
    by_name = hints.named(grid.header, *hints.IDS, hints.ROW_NAMES)[:10]
    n_numbers, n_texts = grid.tallies
    return [*declared, *by_name.tolist(), 0, *np.flatnonzero(n_texts > n_numbers)[:5].tolist()]


def _matched_rows(
    data: Grid, column: int, labels: Grid, other: int, links: list[Link], notes: list[str]
) -> np.ndarray:
    ours, theirs = data.column(column), labels.column(other)
    exact = {text: row for row, text in enumerate(theirs) if text}
    loose = {key(text): row for text, row in exact.items()}
    rows = np.array([exact[text] if text in exact else loose.get(key(text), -1) for text in ours])
    linked = {own: exact[given] for own, given in links if own and given}
    if matched := [row for row in np.flatnonzero(rows < 0) if ours[row] in linked]:
        rows[matched] = [linked[text] for text in ours[matched]]
        notes.append(f"Matched names such as {ours[matched[0]]!r} to the id {theirs[rows[matched[0]]]!r}.")
    used = set(theirs[rows[rows >= 0]])
    lost, unused = list(ours[rows < 0]), [text for text in exact if text not in used]
    for ids, here, there in ((lost, data.source, labels.source), (unused, labels.source, data.source)):
        notes += [f"{counted(len(ids), 'id')} of {here} not found in {there}: {listing(ids)}."] if ids else []
    if lost and unused:
        notes[-1] += closest_pair(lost, unused)
    return rows


def check_one_label_each(joined: Join, target: int) -> None:
    labels = [key(text) for text in joined.labels.column(target)]
    pairs = pd.DataFrame({"id": joined.labels.column(joined.labels_id), "label": labels})
    ids = pairs[pairs["id"] != ""].drop_duplicates()["id"]
    if len(twice := ids[ids.duplicated()].unique()):
        remedy = "Keep one row for each sample, or name another id column with --id."
        raise InputError(f"{joined.labels.source} gives more than one label to {listing(twice)}. {remedy}")


def shown_names(table: Grid, codes: list[str], notes: list[str]) -> dict[str, str]:
    """Code to shown name, for the codes that the table lists. Its header may itself be such a pair."""
    columns = [[name, *table.column(index)] for index, name in enumerate(table.header[:50])]
    known = set(codes)
    coded = max(range(len(columns)), key=lambda index: len(known.intersection(columns[index])))
    n_numbers, n_texts = table.tallies
    wordy = [c for c in range(len(columns)) if c != coded and n_texts[c] > n_numbers[c]]
    if not wordy or known.isdisjoint(columns[coded]):
        needs = f"one column with the variables' codes ({listing(codes, 3)}) and one with their names"
        raise InputError(f"--names: {table.source} needs {needs}.")
    likely = set(hints.named(table.header, SHOWN_NAME).tolist())
    named = min(wordy, key=lambda index: index not in likely)
    given = {code: name for code, name in zip(columns[coded], columns[named], strict=True) if name}
    notes.append(f"Took the variables' names from {table.names[named]!r} in {table.source}.")
    if unnamed := [code for code in codes if code not in given]:
        notes.append(f"{table.source} has no name for {listing(unnamed)}.")
    renamed = [code for code in codes if code in given]
    # A shown name must not be taken for another variable's code.
    reserved = [code for code in codes if given.get(code) != code]
    shown = distinct(reserved + [given[code] for code in renamed])[len(reserved) :]
    return dict(zip(renamed, shown, strict=True))
