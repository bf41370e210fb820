"""What a path may stand for: a table, an instrument's file, or a folder of spectra."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...errors import InputError, counted
from .cells import Cells
from .column_names import left_out
from .files import FilePath, UnknownFormat, read_content
from .instruments import Spectrum
from .spectra import spectra_cells

MOST_FILES = 100_000


@dataclass(frozen=True)
class SpectrumFiles:
    """Several files that are to be one table."""

    paths: Sequence[FilePath]

    def __str__(self) -> str:
        return (
            str(self.paths[0])
            if len(self.paths) == 1
            else f"{self.paths[0]} and {counted(len(self.paths) - 1, 'more file')}"
        )


@dataclass(frozen=True)
class Opening:
    """How to open a source. `axis` has the names of a spectral model's variables."""

    sheet: str | int | None = None
    wanted: str | None = None  # the label, which may tell the sheet
    labels: FilePath | None = None
    axis: Sequence[str] | None = None

    def cells(self, source: FilePath | SpectrumFiles, notes: list[str]) -> Cells:
        if isinstance(source, SpectrumFiles):
            found = {path: spectra_in(path) or [] for path in source.paths}
        elif os.path.isdir(os.path.expanduser(source)):
            found = self._in_folder(source, notes)
        else:
            content = read_content(
                source, self.sheet, self.wanted, notes, expects_spectrum=self.axis is not None
            )
            if isinstance(content, Cells):
                return content
            found = {source: content}
        is_distinct = len({Path(path).name for path in found}) == len(found)
        files = {Path(path).name if is_distinct else str(path): spectra for path, spectra in found.items()}
        return spectra_cells(files, str(source), notes, self.axis)

    def _in_folder(self, folder: FilePath, notes: list[str]) -> dict[FilePath, list[Spectrum]]:
        found: dict[FilePath, list[Spectrum]] = {}
        others, labels = [], self.labels and os.path.realpath(os.path.expanduser(self.labels))
        for path in files_in(folder):
            try:
                spectra = spectra_in(path)
            except UnknownFormat:
                spectra = None
            if spectra:
                found[path] = spectra
            elif os.path.realpath(path) != labels:
                others.append(path.name)
        if not found:
            raise InputError(
                f"{folder} is a folder, and holds no spectra: two-column text, JCAMP-DX, SPC or OPUS files. "
                "Name a table, or a folder of such files."
            )
        notes += left_out(others, "file", "as no spectrum")
        return found


def spectra_in(path: FilePath) -> list[Spectrum] | None:
    """None for a file that is a table."""
    content = read_content(path, None, None, [], expects_spectrum=True)
    return None if isinstance(content, Cells) else content


def files_in(folder: FilePath) -> list[Path]:
    """Those that are not hidden, with 2 before 10."""
    paths = [path for path in Path(folder).expanduser().iterdir() if path.is_file() and path.name[0] != "."]
    if len(paths) > MOST_FILES:
        raise InputError(f"{folder} has {len(paths):,} files, and the limit is {MOST_FILES:,}. Split it.")
    return sorted(
        paths, key=lambda path: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name), path)
    )
