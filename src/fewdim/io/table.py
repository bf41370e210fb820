"""Tables as people save them: what every command reads through."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..checks.findings import Finding
from ..errors import InputError
from ..preprocessing.axis import positions_of
from .formats.column_names import NameList, left_out, split_list
from .formats.files import FilePath
from .formats.grid import Grid
from .formats.sources import SpectrumFiles
from .roles import measurements
from .roles.labels import as_known, choose_classes, only_label, question_about_na, typed
from .roles.metadata import read_metadata
from .roles.replicates import found_groups, named_groups
from .roles.required import Needs
from .roles.samples import Samples, Source, orient_by_label
from .roles.second_files import second_grid
from .roles.summaries import summary_samples
from .roles.variables import choose_variables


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
        The other columns, also those of the label file, as float64 or as text with None for gaps.
    independent : bool
        Whether `groups="none"` declared the samples independent.
    grouping : Finding or None
        Why samples are in `groups` although none were named.
    group_names : list of str
        What `groups` named: columns, or "id-stem".
    interpolated : bool
        Whether new spectra were brought to a model's axis.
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
    independent: bool = False
    grouping: Finding | None = None
    group_names: list[str] = field(default_factory=list)
    interpolated: bool = False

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
    metadata: NameList | None = None,
    rank: str | None = None,
    classes: NameList | None = None,
    labels: FilePath | None = None,
    names: FilePath | None = None,
    samples_in: str | None = None,
    sheet: str | int | None = None,
    na: NameList | None = None,
    decimal: str | None = None,
    ask: bool = True,
) -> Table:
    """Read labelled samples from a table or a tool's export, leaving out what is no measurement.

    A list may also be given as one comma-separated string.

    Parameters
    ----------
    path : path
        A table, an instrument's file, or a folder of spectra whose classes are in `labels`.
    target : str, optional
        The column or row of labels. By default, the only plausible one.
    groups : list of str or "none", optional
        The columns that together identify replicates. "id-stem" stands for the sample id without its last
        part, and "none" declares the samples independent. By default, the ids and the metadata are searched
        for replicates.
    id : str, optional
        The column of sample ids.
    drop, variables : list of str or path, optional
        Columns to leave out, or the only ones to use: names, patterns, ranges or a file of names.
    metadata : list of str, optional
        Columns that go to `Table.metadata` under these names, and are never variables, the id or the label.
    rank : str, optional
        The rank to take from a table of taxa at several, such as "genus". By default, species.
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
        If False, as in `fewdim inspect`, questions about the label go into `notes` instead of stopping the
        reading, and `y` may be None.

    Raises
    ------
    InputError
        If the file cannot be read, or could be read in more than one way.
    """
    source = Source(path, target, id, labels, samples_in, sheet, na, decimal)
    samples = source.open(partial(orient_by_label, target=source.target))
    grid, notes = samples.data, samples.notes
    group_names, is_independent = _group_names(groups, samples)
    described = {name: samples.locate(name, "Metadata") for name in split_list(metadata, samples.has)}
    if labels is None and target is None and ask and os.path.isdir(os.path.expanduser(path)):
        raise InputError(f"{path} is a folder of spectra. Give their classes with --labels, by file name.")
    label_column = _target_column(samples, source, [*group_names, *described], ask)
    target_name = None if label_column is None else samples.annotations.names[label_column]
    rows, texts = _labelled_rows(samples, label_column, classes, ask)
    taken = {column for name in [target_name, *described] if name for column in grid.finder.fits(name)}
    asked_for = {column for name in split_list(variables, samples.has) for column in grid.finder.fits(name)}
    id_column = samples.id_column(source.id, taken | asked_for)
    if id_column is not None and source.id is None and not grid.is_turned:
        notes.append(f"Took {grid.names[id_column]!r} as the sample id, not as a variable.")
    group_columns = {column for name in group_names for column in grid.finder.fits(name)}
    taken |= group_columns if id_column is None else {*group_columns, id_column}

    codes = None if names is None else second_grid(names, path, grid, None)
    columns, reasons, shown = choose_variables(samples, rows, texts, taken, variables, drop, rank, codes)
    numbers = measurements.values(grid, rows, columns)
    ids, id_name = samples.ids(id_column)
    if not (kept := _real_samples(numbers, ids[rows], texts, grid.source, notes)).all():
        rows, numbers, texts = rows[kept], numbers[kept], None if texts is None else texts[kept]

    header = [shown.get(grid.names[column], grid.names[column]) for column in columns.tolist()]
    X = pd.DataFrame(numbers, columns=header, copy=False)
    y = None if texts is None else typed(texts, str(target_name))
    about = read_metadata(
        samples, rows, (reasons.keys() - set(columns.tolist())) | group_columns, label_column
    )
    about = about.drop(columns=[owner.names[column] for owner, column in described.values()], errors="ignore")
    about = pd.concat([_metadata(samples, described, rows), about], axis=1)
    table = Table(X, y, None, ids[rows], notes, target_name, id_name, shown, about, is_independent)
    if group_names:
        table.groups, table.group_names = named_groups(samples, group_names, id_column, rows), group_names
    elif texts is not None and not is_independent:
        own_ids = None if id_column is None else table.ids
        table.groups, table.grouping = found_groups(numbers, texts, own_ids, about, notes)
    return table


def read_new_samples(
    path: FilePath | SpectrumFiles,
    required: Iterable[str],
    *,
    trained_on: Iterable[str] | None = None,
    on_axis: bool = False,
    known_classes: Iterable[object] | None = None,
    absent: str | None = None,
    target: str | None = None,
    aliases: Mapping[str, str] | None = None,
    metadata: NameList | None = None,
    groups: NameList | None = None,
    **options: Any,
) -> Table:
    """Read every sample of a file, with exactly the `required` columns in that order.

    Any others that the model was `trained_on` come too, and then that is the order. With `on_axis`, the names
    are positions, to which spectra on another axis are interpolated.
    `aliases` maps a required name to a code that the file may use instead, and `absent="zero"` fills the
    columns that it lacks. If the file has the column `target`, `y` holds its labels, spelled as in
    `known_classes`, with None where a label is empty. `Table.metadata` holds exactly the columns that
    `metadata` names, and `Table.groups` is filled only as `groups` says. The `options` are those of `Source`.
    """
    if absent not in (None, "zero"):
        raise InputError(f"--absent can only be 'zero', not {absent!r}.")
    wanted = [str(name) for name in required]
    everything = wanted if trained_on is None else [str(name) for name in trained_on]
    on_axis = on_axis and positions_of(everything) is not None
    needs = Needs(wanted, everything, aliases or {}, on_axis, absent == "zero")
    source = Source(path, target, axis=everything if on_axis else None, **options)
    samples = source.open(needs.orient, keep_empty=True)
    grid, notes = samples.data, samples.notes
    (numbers, names, columns, interpolated), rows = needs.read(grid, notes), np.arange(grid.n_rows)
    described = {name: samples.locate(name, "Metadata") for name in split_list(metadata, samples.has)}
    taken, y = {*columns.tolist(), *(column for owner, column in described.values() if owner is grid)}, None
    texts = np.full(len(rows), "", dtype=object)
    if source.target is not None and source.target in samples.annotations.finder:
        column = samples.annotations.finder.one(source.target, "--target")
        taken |= {column} if samples.joined is None else set()
        texts = samples.labels(column)
    id_column = samples.id_column(source.id, taken, least_distinct=0.2)
    ids, id_name = samples.ids(id_column)
    if texts.any():
        texts[summary_samples(numbers, ids, texts)] = ""  # a mean is predicted, but not scored
        known = [] if known_classes is None else np.asarray(list(known_classes), dtype=object).tolist()
        y = as_known(texts, known, samples.annotations.names[column], notes)
    group_names = _group_names(groups, samples)[0]
    keys = named_groups(samples, group_names, id_column, rows) if group_names else None
    taken |= {column for name in group_names for column in grid.finder.fits(name)}
    taken |= set(grid.with_role("metadata"))
    ignored = [name for column, name in enumerate(grid.names) if column not in taken and column != id_column]
    notes += left_out(ignored, grid.noun, "that the model does not need", verb="Ignored")
    X, about = pd.DataFrame(numbers, columns=names, copy=False), _metadata(samples, described, rows)
    target_name = None if y is None else str(y.name)
    return Table(
        X,
        y,
        keys,
        ids,
        notes,
        target_name,
        id_name,
        metadata=about,
        group_names=group_names,
        interpolated=interpolated or grid.cells.is_interpolated,
    )


def _group_names(groups: NameList | None, samples: Samples) -> tuple[list[str], bool]:
    """The names that `groups` lists, and whether it declares the samples independent instead."""
    names = split_list(groups, samples.has)
    return ([], True) if [name.lower() for name in names] == ["none"] else (names, False)


def _metadata(samples: Samples, described: dict[str, tuple[Grid, int]], rows: np.ndarray) -> pd.DataFrame:
    found = {}
    for name, (grid, column) in described.items():
        own_rows = samples.joined.rows[rows] if samples.joined and grid is not samples.data else rows
        found[name] = read_metadata(Samples(grid, None, []), own_rows, [column], None).iloc[:, 0]
    return pd.DataFrame(found, index=pd.RangeIndex(len(rows)))


def _raise_or_note(problem: InputError, ask: bool, notes: list[str]) -> None:
    if ask:
        raise problem
    notes.append(str(problem))


def _target_column(samples: Samples, source: Source, others: list[str], ask: bool) -> int | None:
    grid = samples.annotations
    if source.target is not None:
        return grid.finder.one(source.target, "--target")
    taken = {column for name in [*others, source.id] if name for column in grid.finder.fits(name)}
    try:
        column = only_label(grid, taken if samples.joined is None else taken | {samples.joined.labels_id})
    except InputError as problem:
        _raise_or_note(problem, ask, samples.notes)
        return None
    samples.notes.append(f"Took {grid.names[column]!r} as the label; --target names another.")
    return column


def _labelled_rows(
    samples: Samples, target: int | None, classes: NameList | None, ask: bool
) -> tuple[np.ndarray, np.ndarray | None]:
    grid = samples.annotations
    if target is None:
        joined = samples.joined
        return np.arange(grid.n_rows) if joined is None else np.flatnonzero(joined.rows >= 0), None
    labels, keep = choose_classes(samples.labels(target), classes, grid.source, samples.notes)
    if not keep.any():
        raise InputError(f"{grid.source}: no sample has a class in {grid.names[target]!r}. Check --target.")
    if not classes and (question := question_about_na(labels[keep], grid.source)):
        _raise_or_note(question, ask, samples.notes)
    return np.flatnonzero(keep), labels[keep]


def _real_samples(numbers: np.ndarray, ids: np.ndarray, labels: Any, source: str, notes: list[str]) -> Any:
    is_empty, is_summary = np.isnan(numbers).all(axis=1), summary_samples(numbers, ids, labels)
    if (is_empty | is_summary).all():
        raise InputError(f"{source}: every cell of the variables is missing. Check --na and --variables.")
    notes += left_out(ids[is_empty], "sample", "with no measurement")
    notes += left_out(ids[is_summary], "row", "as summaries of the samples")
    return ~(is_empty | is_summary)
