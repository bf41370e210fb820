"""Tables as people save them: what every command reads through."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, counted, listing
from .formats.column_names import NameList, as_number, split_list
from .formats.files import FilePath
from .roles import id_stems, measurements, replicates
from .roles.labels import as_known, choose_classes, only_label, typed
from .roles.metadata import read_metadata
from .roles.samples import Samples, Source, orient_by_label
from .roles.second_files import second_grid
from .roles.variables import choose_variables, find_required, orient_by_required


@dataclass(eq=False)
class Table:
    """Samples in rows, with what is known about them.

    Attributes
    ----------
    X : DataFrame of shape (n_samples, n_features)
        The measurements as float64, with NaN for missing cells and distinct column names.
    y : Series of shape (n_samples,) or None
        The labels: integers if all are written as such, and otherwise text.
    groups : ndarray of shape (n_samples,) or None
        A key that replicates share.
    ids : ndarray of str, of shape (n_samples,)
        The sample ids, or data row numbers from 1 if the file has none.
    notes : list of str
        What was left out or decided, and why.
    target, id_name : str or None
        The names of the label column and of the id column.
    display_names : dict
        From each code in the file to its name in `X`, when `names` was given.
    metadata : DataFrame with one row for each sample
        The other columns, also those of the label file, as numbers or text.
    """

    X: pd.DataFrame
    y: pd.Series | None
    groups: np.ndarray | None
    ids: np.ndarray
    notes: list[str]
    target: str | None = None
    id_name: str | None = None
    display_names: dict[str, str] = field(default_factory=dict)
    metadata: pd.DataFrame = field(default_factory=pd.DataFrame)

    def summary(self) -> dict[str, Any]:
        """What was read, ready for JSON."""
        sizes = {} if self.y is None else self.y.value_counts().to_dict()
        order = sorted(sizes, key=lambda label: (isinstance(label, str), label))
        return {
            "n_samples": self.X.shape[0],
            "n_features": self.X.shape[1],
            "classes": {str(label): int(sizes[label]) for label in order},
            "n_groups": None if self.groups is None else len(pd.unique(self.groups)),
            "n_missing": int(np.isnan(self.X.to_numpy()).sum()),
            "notes": list(self.notes),
            "target": self.target,
        }


def read_table(
    path: FilePath,
    target: str | None = None,
    *,
    groups: NameList | None = None,
    id: str | None = None,
    drop: NameList | None = None,
    variables: NameList | None = None,
    classes: NameList | None = None,
    labels: FilePath | None = None,
    names: FilePath | None = None,
    samples_in: str | None = None,
    sheet: str | int | None = None,
    na: NameList | None = None,
    decimal: str | None = None,
    ask: bool = True,
) -> Table:
    """Read labelled samples from delimited text, a workbook or Parquet, leaving out what is no measurement.

    A list may also be given as one comma-separated string.

    Parameters
    ----------
    path : path
    target : str, optional
        The column or row of labels. By default, the only plausible one.
    groups : list of str or "none", optional
        The columns that together identify replicates. "id-stem" stands for the sample id without its last
        part, and "none" declares the samples independent.
    id : str, optional
        The column of sample ids.
    drop, variables : list of str or path, optional
        Columns to leave out, or the only ones to use: names, patterns, ranges or a file of names.
    classes : list, optional
        The classes to keep. By default, all but QC and Blank.
    labels : path, optional
        A file or sheet with the labels, joined by sample id.
    names : path, optional
        A file or sheet that maps the variables' codes to the names to show.
    samples_in : {"rows", "columns"}, optional
    sheet : str or int, optional
        A sheet's name, or its number from 1.
    na : list of str, optional
        Further spellings of a missing value.
    decimal : {".", ","}, optional
    ask : bool
        If False, as in `fewdim inspect`, questions about the label and replicates go into `notes` instead
        of stopping the reading, and `y` may be None.

    Raises
    ------
    InputError
        If the file cannot be read, or could be read in more than one way.
    """
    source = Source(path, target, id, labels, samples_in, sheet, na, decimal)
    return _read(source, groups, drop, variables, classes, names, ask)


def read_new_samples(
    path: FilePath,
    required: Iterable[str],
    *,
    known_classes: Iterable[object] | None = None,
    absent: str | None = None,
    target: str | None = None,
    aliases: Mapping[str, str] | None = None,
    id: str | None = None,
    labels: FilePath | None = None,
    samples_in: str | None = None,
    sheet: str | int | None = None,
    na: NameList | None = None,
    decimal: str | None = None,
) -> Table:
    """Read every sample of a file, with exactly the `required` columns in that order.

    `aliases` maps a required name to a code that the file may use instead, and `absent="zero"` fills the
    columns that it lacks. If the file has the column `target`, `y` holds its labels, spelled as in
    `known_classes`, with None where a label is empty. The other options are those of `read_table`.
    """
    if absent not in (None, "zero"):
        raise InputError(f"--absent can only be 'zero', not {absent!r}.")
    wanted, codes = [str(name) for name in required], aliases or {}
    source = Source(path, target, id, labels, samples_in, sheet, na, decimal)
    samples = source.open(lambda grid: orient_by_required(grid, wanted, codes))
    grid, notes = samples.data, samples.notes
    columns = find_required(grid, wanted, codes, absent == "zero", notes)
    numbers = measurements.values(grid, np.arange(grid.n_rows), columns[columns >= 0])
    if (columns < 0).any():
        present, numbers = numbers, np.zeros((grid.n_rows, len(wanted)))
        numbers[:, columns >= 0] = present
    taken, y = set(columns.tolist()), None
    if source.target is not None and source.target in samples.annotations.finder:
        column = samples.annotations.finder.one(source.target, "--target")
        taken |= {column} if samples.joined is None else set()
        if (texts := samples.labels(column)).any():
            known = [] if known_classes is None else np.asarray(list(known_classes), dtype=object).tolist()
            y = as_known(texts, known, samples.annotations.names[column], notes)
    id_column = samples.id_column(source.id, taken)
    if ignored := [name for c, name in enumerate(grid.names) if c not in taken and c != id_column]:
        notes.append(
            f"Ignored {counted(len(ignored), grid.noun)} that the model does not need: {listing(ignored, 3)}."
        )
    ids, id_name = samples.ids(id_column)
    return Table(_frame(numbers, wanted), y, None, ids, notes, None if y is None else str(y.name), id_name)


def _frame(numbers: np.ndarray, names: list[str]) -> pd.DataFrame:
    return pd.DataFrame(numbers, columns=names, copy=False)


def _read(
    source: Source,
    groups: NameList | None,
    drop: NameList | None,
    variables: NameList | None,
    classes: NameList | None,
    names: FilePath | None,
    ask: bool,
) -> Table:
    samples = source.open(lambda grid: orient_by_label(grid, source.target))
    grid, notes = samples.data, samples.notes
    group_names = split_list(groups, samples.has)
    is_independent = [name.lower() for name in group_names] == ["none"]
    group_names = [] if is_independent else group_names
    target = _target_column(samples, source, group_names, ask)
    target_name = None if target is None else samples.annotations.names[target]
    rows, labels = _labelled_rows(samples, target, classes)
    taken = set(grid.finder.fits(target_name) if target_name is not None else [])
    asked_for = {column for name in split_list(variables, samples.has) for column in grid.finder.fits(name)}
    id_column = samples.id_column(source.id, taken | asked_for)
    if id_column is not None and source.id is None and not grid.is_turned:
        notes.append(f"Took {grid.names[id_column]!r} as the sample id, not as a variable.")
    group_columns = {column for name in group_names for column in grid.finder.fits(name)}
    taken |= group_columns
    taken |= set() if id_column is None else {id_column}

    name_table = None if names is None else second_grid(names, source.path, grid, None, notes)
    columns, reasons, shown = choose_variables(grid, rows, labels, taken, variables, drop, name_table, notes)
    numbers = measurements.values(grid, rows, columns)
    ids, id_name = samples.ids(id_column)
    measured = _measured(numbers, ids[rows], grid.source, notes)
    if not measured.all():
        rows, numbers, labels = (
            rows[measured],
            numbers[measured],
            None if labels is None else labels[measured],
        )

    keys = None
    if group_names:
        parts = [_group_column(samples, name, id_column, rows) for name in group_names]
        keys = replicates.combine(parts, ids[rows], notes)
    elif not is_independent:
        keys = _implied_groups(samples, rows, labels, id_column, target, list(reasons), ask)
    X = _frame(numbers, [shown.get(grid.names[column], grid.names[column]) for column in columns.tolist()])
    y = None if labels is None else typed(labels, str(target_name))
    metadata = read_metadata(samples, rows, (reasons.keys() - set(columns.tolist())) | group_columns, target)
    return Table(X, y, keys, ids[rows], notes, target_name, id_name, shown, metadata)


def _raise_or_note(problem: InputError, ask: bool, notes: list[str]) -> None:
    if ask:
        raise problem
    notes.append(str(problem))


def _target_column(samples: Samples, source: Source, group_names: list[str], ask: bool) -> int | None:
    grid = samples.annotations
    try:
        if source.target is not None:
            return grid.finder.one(source.target, "--target")
        others = [*group_names, *([] if source.id is None else [source.id])]
        taken = {column for name in others for column in grid.finder.fits(name)}
        column = only_label(grid, taken if samples.joined is None else taken | {samples.joined.labels_id})
    except InputError as problem:
        _raise_or_note(problem, ask, samples.notes)
        return None
    samples.notes.append(f"Took {grid.names[column]!r} as the label; --target names another.")
    return column


def _labelled_rows(
    samples: Samples, target: int | None, classes: NameList | None
) -> tuple[np.ndarray, np.ndarray | None]:
    grid = samples.annotations
    if target is None:
        joined = samples.joined
        return np.arange(grid.n_rows) if joined is None else np.flatnonzero(joined.rows >= 0), None
    labels, keep = choose_classes(samples.labels(target), classes, grid.source, samples.notes)
    if not keep.any():
        raise InputError(
            f"{grid.source}: no sample has a class in {grid.names[target]!r}. Check --target and --classes."
        )
    if np.sum(labels == grid.header[target]) > 1 and any(map(as_number, grid.header)):
        raise InputError(
            f"{grid.source} has no header: {grid.header[target]!r} is a label. Add a row of names."
        )
    return np.flatnonzero(keep), labels[keep]


def _measured(numbers: np.ndarray, ids: np.ndarray, source: str, notes: list[str]) -> np.ndarray:
    measured = ~np.isnan(numbers[:, 0])
    measured[~measured] = ~np.isnan(numbers[~measured]).all(axis=1)
    if not measured.any():
        raise InputError(
            f"{source}: every cell of the variables is missing. Check the file, --na and --variables."
        )
    if len(empty := ids[~measured]):
        notes.append(f"Left out {counted(len(empty), 'sample')} with no measurement: {listing(empty)}.")
    return measured


def _group_column(samples: Samples, name: str, id_column: int | None, rows: np.ndarray) -> np.ndarray:
    if name != id_stems.KEYWORD or samples.has(name):
        return samples.named_column(name, "--groups")[rows]
    if id_column is None:
        raise InputError(f"--groups {name} needs sample ids. Name their column with --id.")
    return id_stems.stems(samples.data.column(id_column, rows))


def _implied_groups(
    samples: Samples,
    rows: np.ndarray,
    labels: np.ndarray | None,
    id_column: int | None,
    target: int | None,
    left_out: list[int],
    ask: bool,
) -> np.ndarray | None:
    """Ids that repeat within classes are groups. Any other sign of replicates is a question for the user."""
    grid, joined = samples.data, samples.joined
    columns = {grid.names[column]: grid.column(column, rows) for column in left_out[:200]}
    if joined is not None:
        others = [c for c in range(min(len(joined.labels.names), 200)) if c not in (target, joined.labels_id)]
        columns |= {joined.labels.names[column]: joined.column(column)[rows] for column in others}
    ids = None if id_column is None else (grid.names[id_column], grid.column(id_column, rows))
    classes = np.zeros(len(rows), int) if labels is None else pd.factorize(labels)[0]
    keys, suspects = replicates.infer(ids, columns, classes, samples.notes)
    if suspects:
        _raise_or_note(InputError(replicates.question(grid.source, suspects)), ask, samples.notes)
    elif ids is not None and (note := id_stems.replicate_note(*ids, classes)):
        keys = replicates.combine([id_stems.stems(ids[1])], ids[1], [])
        samples.notes.append(note)
    return keys
