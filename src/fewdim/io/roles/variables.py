"""The variables that options select for training."""

import os

import numpy as np
import pandas as pd

from ...errors import InputError, listing
from ..formats.column_names import Finder, NameList, left_out, split_list
from ..formats.files import read_lines
from ..formats.grid import Grid
from . import measurements
from .name_hints import shapes_of
from .samples import Samples
from .second_files import shown_names
from .summaries import other_ranks, summary_variables

_MOST_SET_ASIDE = 50  # more columns than this, left out by an option, are measurements and no metadata


def choose_variables(
    samples: Samples,
    rows: np.ndarray,
    labels: np.ndarray | None,
    taken: set[int],
    variables: NameList | None,
    drop: NameList | None,
    rank: str | None,
    name_table: Grid | None,
) -> tuple[np.ndarray, dict[int, str], dict[str, str]]:
    """The columns to use, why others are metadata, and the names to show. `taken` have other roles."""
    grid, notes = samples.data, samples.notes
    free = np.setdiff1d(np.arange(len(grid.names)), list(taken))
    lumped, beside_taxa = other_ranks(grid, rank, notes)
    tallies = dict.fromkeys(summary_variables(grid, free, rows), "totals, decoys or contaminants")
    reasons = dict.fromkeys(beside_taxa - taken, measurements.OTHER_KIND)
    columns = np.setdiff1d(free, [*lumped, *tallies, *reasons]).astype(int)
    classes = None if labels is None else pd.factorize(labels)[0]
    reasons |= measurements.non_measurements(grid, columns, rows, classes)
    columns = measured = np.setdiff1d(columns, list(reasons)).astype(int)
    shown = {} if name_table is None else shown_names(name_table, [grid.names[c] for c in columns], notes)
    finder = grid.finder
    finder.exact |= {name: finder.exact[code] for code, name in shown.items() if name not in finder.exact}
    dropped = _selected(finder, drop, "--drop")
    if variables is None:
        unasked = {column: why for column, why in (tallies | reasons).items() if column not in dropped}
        notes += measurements.describe(grid, unasked)
    else:
        columns = np.intersect1d(free, _selected(finder, variables, "--variables")).astype(int)
        columns = columns if rank is None else np.setdiff1d(columns, list(lumped))
        unused = np.setdiff1d(free, columns)
        notes += left_out([grid.names[c] for c in unused], grid.noun, "not in --variables")
    notes += left_out([grid.names[column] for column in dropped], grid.noun, "as asked")
    columns = np.setdiff1d(columns, dropped)
    reasons |= dict.fromkeys(_set_aside(grid, measured, columns), "")
    if not len(columns):
        remedy = "Name them with --variables, or check --samples-in."
        raise InputError(f"{grid.source} has no {grid.noun} of measurements left. {' '.join(notes)} {remedy}")
    if repeats := [grid.names[c] for c in columns.tolist() if grid.header[c] not in ("", grid.names[c])]:
        notes.append(f"Repeated names were numbered to keep them apart: {listing(repeats)}.")
    used = {grid.names[column] for column in columns} if shown else set()
    return columns, reasons, {code: name for code, name in shown.items() if code in used}


def _set_aside(grid: Grid, measured: np.ndarray, used: np.ndarray) -> list[int]:
    """What the options left out as metadata: a few columns, and no members of a series such as M1, M2, …"""
    if not (is_unused := ~np.isin(measured, used)).any():
        return []
    shapes = pd.Series(shapes_of([grid.header[column] for column in measured]))
    in_series = shapes.duplicated(keep=False) & shapes.isin(shapes[~is_unused])
    in_series |= shapes.map(shapes.value_counts()) >= 8
    others = measured[is_unused & ~in_series.to_numpy()].tolist()
    return others if len(others) <= _MOST_SET_ASIDE else []


def _selected(finder: Finder, option: NameList | None, flag: str) -> list[int]:
    if isinstance(option, os.PathLike):
        return finder.several(_names_in_file(os.fspath(option), finder), flag)
    items = []
    for item in split_list(option, finder.is_one_item):
        items += _names_in_file(item, finder) if item not in finder and os.path.isfile(item) else [item]
    return finder.several(items, flag)


def _names_in_file(path: str, finder: Finder) -> list[str]:
    lines = [line.strip().strip('"') for line in read_lines(path)]
    wanted = [line for line in lines if line in finder or not line.startswith("#")]
    return split_list(wanted, finder.is_one_item)
