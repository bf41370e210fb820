"""A model's variables in a new table: by name or, for spectra, by their place on the axis."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...errors import InputError, listing
from ...preprocessing.axis import resampling_of
from ..formats.grid import Grid
from . import measurements


class Found(NamedTuple):
    values: np.ndarray
    names: list[str]  # in the order of training
    columns: np.ndarray  # those of the grid that gave the values
    is_interpolated: bool


@dataclass(frozen=True)
class Needs:
    """The `required` variables; and all that the model was trained on, if a table's others are wanted too."""

    required: list[str]
    trained_on: list[str]
    aliases: Mapping[str, str]
    on_axis: bool
    may_lack: bool

    def orient(self, grid: Grid, turned: Grid) -> Grid:
        in_header = self._count(grid)
        return turned if in_header < len(self.required) and self._count(turned) > in_header else grid

    def _count(self, grid: Grid) -> int:
        by_name = int(np.sum(_places(grid, self.required, self.aliases) >= 0))
        if not self.on_axis:
            return by_name
        resampling = resampling_of(grid.header, self.trained_on)
        return max(by_name, int(resampling.covered.sum()) if resampling else 0)

    def read(self, grid: Grid, notes: list[str]) -> Found:
        rows, names = np.arange(grid.n_rows), np.array(self.trained_on, dtype=object)
        is_required = pd.Index(names, dtype=object).isin(self.required)
        places = _places(grid, self.trained_on, self.aliases)
        lacks_some = (places[is_required] < 0).any()
        if self.on_axis and lacks_some and (resampling := resampling_of(grid.header, names)):
            resampling.require(is_required, grid.source)
            notes.append(resampling.note(grid.source))
            columns, covered = (
                resampling.given.places,
                resampling.covered_columns,
            )
            values = measurements.values(grid, rows, columns)
            return Found(
                resampling.apply(values)[:, covered],
                names[covered].tolist(),
                columns,
                not resampling.same_points,
            )
        _report_lacking(grid, self.required, places[is_required], self.may_lack, notes)
        is_kept, is_found = is_required | (places >= 0), places >= 0
        # Text in a column that the model does not need is a gap, and no reason to stop.
        measurements.require_numbers(grid, rows, places[is_required & is_found])
        values = np.zeros((grid.n_rows, int(is_kept.sum())))
        values[:, is_found[is_kept]] = grid.numbers(rows, places[is_found])
        return Found(values, names[is_kept].tolist(), places[is_found], False)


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


def _report_lacking(
    grid: Grid, required: list[str], places: np.ndarray, may_lack: bool, notes: list[str]
) -> None:
    lacking = [name for name, place in zip(required, places, strict=True) if place < 0]
    needed = set(places.tolist())
    twins = {name for c, name in enumerate(grid.header) if name != grid.names[c] and c not in needed}
    if doubled := sorted(name for name in twins if grid.finder.exact.get(name) in needed):
        notes.append(f"{grid.source} has more than one {listing(doubled)}; they count in their order.")
    if not lacking:
        return
    if len(lacking) == len(required):
        raise InputError(
            f"{grid.source} has none of the variables that the model requires ({listing(required)}). "
            f"Its {grid.noun}s are {listing(grid.names)}. Check the file and --sheet."
        )
    what = f"{grid.source} lacks {len(lacking):,} of the {len(required):,} variables that the model requires"
    if not may_lack:
        remedy = "Add them, or pass --absent zero if they are counts of zero."
        raise InputError(f"{what}: {listing(lacking, 20)}. {remedy}")
    notes.append(f"{what}, and they are taken as 0: {listing(lacking)}.")
