"""Writing files safely: whole or not at all, never over an input, and with text that stays text."""

import os
import re
import secrets
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError

if TYPE_CHECKING:
    import pandas as pd

PathLike = str | os.PathLike[str]

# A spreadsheet may also start a cell after a semicolon, a tab or a line end. -5, +ve and -/- run nothing.
_HARMLESS = r"(?:[+-][\w. ]*|[+-][\d.]+[eE][+-]\d+|[+/-]+)(?:;|\Z)"
_FORMULA_START = re.compile(rf'(?:^|(?<=[;\t\r\n]))(?=[\s"]*[=+\-@])(?!\s*{_HARMLESS})')

_FORMAT_SUFFIXES = {
    *(".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".parquet", ".gz", ".json"),
    *(".html", ".htm", ".pdf", ".docx", ".png", ".svg", ".fewdim"),
}

_unfinished: set[Path] = set()


def check_outputs(
    paths: Iterable[PathLike], inputs: Collection[PathLike] = (), new_folder: PathLike | None = None
) -> None:
    """Check the files of one run, which must all differ. They may lie in a folder that is yet to be made."""
    folder = None if new_folder is None else _checked_folder(new_folder)
    taken = set() if folder is None else {folder, *folder.parents}
    for path in paths:
        target = _resolved(path)
        if folder is None or folder.exists() or folder not in (target, target.parent):
            check_output(path, inputs)
        if target in taken:
            raise InputError(f"Two outputs would be written to {path}. Give each its own name.")
        taken.add(target)


def check_suffix(path: PathLike | None, option: str, content: str, *fitting: str) -> None:
    """Refuse a name that promises another format: the file would not open, and may replace someone's data."""
    suffix = "" if path is None else Path(path).suffix.lower()
    if suffix in _FORMAT_SUFFIXES and suffix not in fitting:
        raise InputError(f"Cannot write {path}: {option} writes {content}. End its name in {fitting[0]}.")


def check_csv_name(path: PathLike) -> None:
    check_suffix(path, "--output", "CSV", ".csv", ".txt")


def _checked_folder(path: PathLike) -> Path:
    folder = _resolved(path)
    existing = next(place for place in (folder, *folder.parents) if place.exists())
    if not existing.is_dir():
        raise InputError(f"Cannot write into {path}: {existing.name} is a file. Name a folder.")
    if not os.access(existing, os.W_OK):
        raise InputError(f"Cannot write into {path}: permission is denied. Choose another place.")
    return folder


def _resolved(path: PathLike) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> Path:
    """Refuse, before any long work, a path that cannot be written or that is one of the inputs."""
    target = _resolved(path)
    if target.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Name a file.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {Path(path).parent}. Create it first.")
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is not an ordinary file. Name another.")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise InputError(f"Cannot write {path}: permission is denied. Choose another place.")
    if target.exists() and any(given.exists() and target.samefile(given) for given in map(_resolved, inputs)):
        raise InputError(f"Will not write over {path}, which is an input. Choose another name.")
    return target


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A temporary file that takes the place of `path` once the block has ended well."""
    try:
        target = check_output(path)
        temporary = target.with_name(f".fewdim-{secrets.token_hex(6)}.part")
        _unfinished.add(temporary)
        try:
            temporary.touch(mode=target.stat().st_mode & 0o777 if target.exists() else 0o666)
            yield temporary
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
            _unfinished.discard(temporary)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def discard_unfinished() -> None:
    """Remove the temporary files of `replacing`, for a process that ends without unwinding."""
    for temporary in list(_unfinished):
        temporary.unlink(missing_ok=True)


def csv_text(frame: "pd.DataFrame") -> str:
    """The frame as CSV without its index. Text that a spreadsheet would run gets an apostrophe in front."""
    safe = frame.copy(deep=False)
    for place, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biuf":
            safe.isetitem(place, frame.iloc[:, place].map(_as_text))
    return safe.to_csv(index=False, header=[_as_text(name) for name in frame.columns], lineterminator="\n")


def write_csv(frame: "pd.DataFrame", path: PathLike) -> None:
    with replacing(path) as temporary:
        temporary.write_text(csv_text(frame), encoding="utf-8", newline="")


def _as_text(value: object) -> object:
    return _FORMULA_START.sub("'", value) if isinstance(value, str) else value
