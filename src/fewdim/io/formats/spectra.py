"""Spectra from one file or many, as one table on one axis."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...errors import InputError, counted
from ...preprocessing.axis import Axis, Resampling
from .cells import Cells, check_size, frame_cells
from .instruments import Spectrum

_LEAST_SHARED = 0.9  # of the commonest axis


def spectra_cells(
    files: dict[str, list[Spectrum]], source: str, notes: list[str], onto: Sequence[str] | None = None
) -> Cells:
    """A row for each spectrum of the named files. The axis is the commonest, or that of the names `onto`."""
    names = [
        (name, f" #{number}" if len(own) > 1 else "")
        for name, own in files.items()
        for number in range(1, len(own) + 1)
    ]
    spectra = [spectrum for own in files.values() for spectrum in own]
    check_size(source, len(spectra), max(len(own.values) for own in spectra))
    if len(files) == 1 and len({len(own.values) for own in spectra}) > 1:
        notes.append(f"The spectra of {source} list different peaks. A peak that one lacks is 0 there.")
        measured = _peak_table(spectra, source)
    else:
        measured = _on_one_axis(spectra, [name for name, _ in names], notes, onto)
    # A label file may name a sample with or without the file's ending.
    stems = [name.rpartition(".")[0] + number for name, number in names]
    about = pd.DataFrame({"sample": stems}, pd.Index([name + number for name, number in names], name="file"))
    cells = frame_cells(source, about if all(stems) else about[[]], measured)
    cells.is_interpolated = len(files) > 1 and len({own.positions.tobytes() for own in spectra}) > 1
    return cells


def _peak_table(spectra: list[Spectrum], source: str) -> pd.DataFrame:
    positions = np.unique(np.concatenate([own.positions for own in spectra]))
    check_size(source, len(spectra), len(positions))
    values = np.zeros((len(spectra), len(positions)))
    for row, own in zip(values, spectra, strict=True):
        np.add.at(row, np.searchsorted(positions, own.positions), own.values)
    return pd.DataFrame(values, columns=_names(positions))


def _on_one_axis(
    spectra: list[Spectrum], files: list[str], notes: list[str], onto: Sequence[str] | None
) -> pd.DataFrame:
    axes = [own.positions.tobytes() for own in spectra]
    counts = Counter(axes)
    if len(counts) == 1:
        return pd.DataFrame(np.array([own.values for own in spectra]), columns=_names(spectra[0].positions))
    names = list(onto or _names(np.frombuffer(counts.most_common(1)[0][0])))
    wanted, values = Axis.among(names), np.empty((len(spectra), len(names)))
    moves = {axis: Resampling.between(Axis.among(_names(np.frombuffer(axis))), wanted) for axis in counts}
    for row, axis, own in zip(values, axes, spectra, strict=True):
        row[:] = moves[axis].apply(own.values[None, moves[axis].given.places])
    is_shared = np.all([move.covered_columns for move in moves.values()], axis=0)
    shortest = min(moves, key=lambda axis: moves[axis].covered.sum())
    worst = f"{files[axes.index(shortest)]} has {moves[shortest].given}"
    if (
        is_shared.sum() < (1 if onto else _LEAST_SHARED) * max(move.covered.sum() for move in moves.values())
        or not is_shared.any()
    ):
        raise InputError(f"{worst}, and does not cover {wanted}. Export it again, or take it out.")
    lost = (
        ""
        if is_shared.all()
        else f" Left out {counted(int(np.sum(~is_shared)), 'point')} that some lack: {worst}."
    )
    notes.append(f"The spectra have {len(counts):,} different axes, and were interpolated to {wanted}.{lost}")
    return pd.DataFrame(values[:, is_shared], columns=np.array(names)[is_shared])


def _names(positions: np.ndarray) -> list[str]:
    """With no more digits than every format keeps."""
    return [np.format_float_positional(position, 7, fractional=False, trim="-") for position in positions]
