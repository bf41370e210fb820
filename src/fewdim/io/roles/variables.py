"""The variables to read: those that options select for training, or those that a model requires."""

import os
from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...errors import InputError, counted, listing
from ..formats.column_names import Finder, NameList, split_list
from ..formats.files import read_lines
from ..formats.grid import Grid
from . import measurements
from .second_files import shown_names


def choose_variables(
    grid: Grid,
    rows: np.ndarray,
    labels: np.ndarray | None,
    taken: set[int],
    variables: NameList | None,
    drop: NameList | None,
    name_table: Grid | None,
    notes: list[str],
) -> tuple[np.ndarray, dict[int, str], dict[str, str]]:
    """The columns to use, why others are no measurements, and the names to show. `taken` have other roles."""
    free = np.setdiff1d(np.arange(len(grid.names)), list(taken))
    reasons = measurements.non_measurements(
        grid, free, rows, None if labels is None else pd.factorize(labels)[0]
    )
    columns = np.setdiff1d(free, list(reasons))
    shown = {} if name_table is None else shown_names(name_table, [grid.names[c] for c in columns], notes)
    finder = grid.finder
    finder.exact |= {name: finder.exact[code] for code, name in shown.items() if name not in finder.exact}
    dropped = _selected(finder, drop, "--drop")
    if variables is None:
        notes += measurements.describe(
            grid, {column: reasons[column] for column in reasons.keys() - set(dropped)}
        )
    else:
        columns = np.intersect1d(free, _selected(finder, variables, "--variables")).astype(int)
        if unused := [grid.names[column] for column in np.setdiff1d(free, columns)]:
            notes.append(f"Left out {counted(len(unused), grid.noun)} not in --variables: {listing(unused)}.")
    if asked := [grid.names[column] for column in dropped]:
        notes.append(f"Left out {counted(len(asked), grid.noun)} as asked: {listing(asked)}.")
    columns = np.setdiff1d(columns, dropped)
    if not len(columns):
        remedy = "Name them with --variables, or check --samples-in."
        raise InputError(
            " ".join([f"{grid.source} has no {grid.noun} of measurements left.", *notes, remedy])
        )
    if repeats := [
        grid.names[c] for c in columns.tolist() if grid.header[c] and grid.header[c] != grid.names[c]
    ]:
        notes.append(f"Repeated names were numbered to keep them apart: {listing(repeats)}.")
    used = {grid.names[column] for column in columns} if shown else set()
    return columns, reasons, {code: name for code, name in shown.items() if code in used}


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


def _places(grid: Grid, required: list[str], aliases: Mapping[str, str]) -> np.ndarray:
    """The column of each required name, or -1. One column never serves two names."""
    finder = grid.finder
    places = [finder.exact.get(name, finder.exact.get(aliases.get(name, name), -1)) for name in required]
    exact = set(places)
    loose = {}
    for index in np.flatnonzero(np.array(places) < 0).tolist():
        fits = finder.fits(required[index]) or finder.fits(aliases.get(required[index], required[index]))
        if len(fits) == 1 and fits[0] not in exact:
            loose[index] = fits[0]
    claims = Counter(loose.values())
    for index, column in loose.items():
        places[index] = column if claims[column] == 1 else -1
    return np.array(places, dtype=int)


def orient_by_required(grid: Grid, required: list[str], aliases: Mapping[str, str]) -> Grid:
    in_header = np.sum(_places(grid, required, aliases) >= 0)
    if in_header < len(required) and np.sum(_places(grid.turned, required, aliases) >= 0) > in_header:
        return grid.turned
    return grid


def find_required(
    grid: Grid, required: list[str], aliases: Mapping[str, str], may_lack: bool, notes: list[str]
) -> np.ndarray:
    places = _places(grid, required, aliases)
    lacking = [name for name, place in zip(required, places, strict=True) if place < 0]
    needed = set(places.tolist())
    twins = {
        grid.header[c] for c in range(len(grid.names)) if grid.header[c] != grid.names[c] and c not in needed
    }
    if doubled := [name for name in twins if grid.finder.exact.get(name) in needed]:
        notes.append(
            f"{grid.source} has more than one {listing(sorted(doubled))}; they count in their order."
        )
    if not lacking:
        return places
    if len(lacking) == len(required):
        raise InputError(
            f"{grid.source} has none of the variables that the model requires ({listing(required)}). "
            f"Its {grid.noun}s are {listing(grid.names)}. Check the file and --sheet."
        )
    what = f"{grid.source} lacks {len(lacking):,} of the {len(required):,} variables that the model requires"
    if not may_lack:
        raise InputError(
            f"{what}: {listing(lacking, 20)}. Add them, or pass --absent zero if they are counts of zero."
        )
    notes.append(f"{what}, and they are taken as 0: {listing(lacking)}.")
    return places
