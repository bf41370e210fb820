"""Writing files safely: whole or not at all, never over an input, and with text that stays text."""

import os
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError

if TYPE_CHECKING:
    import pandas as pd

PathLike = str | os.PathLike[str]

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> Path:
    """Refuse, before any long work, a path that cannot be written or that is one of the inputs."""
    target = Path(path).resolve()
    if target.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Name a file.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {Path(path).parent}. Create it first.")
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is not an ordinary file. Name another.")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise InputError(f"Cannot write {path}: permission is denied. Choose another place.")
    if target.exists() and any(Path(given).exists() and target.samefile(given) for given in inputs):
        raise InputError(f"Will not write over {path}, which is an input. Choose another name.")
    return target


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A temporary file that takes the place of `path` once the block has ended well."""
    try:
        target = check_output(path)
        temporary = target.with_name(f".fewdim-{secrets.token_hex(6)}.part")
        try:
            temporary.touch(mode=target.stat().st_mode & 0o777 if target.exists() else 0o666)
            yield temporary
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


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
    runs = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return f"'{value}" if runs else value
