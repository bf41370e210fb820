"""A path to cells. The format follows from the first bytes, never from the file's name."""

import gzip
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer

from ...errors import InputError
from ..models.archive import is_model_file
from .cells import Cells
from .delimited import split_text
from .workbooks import parquet_cells, workbook_cells

FilePath = str | os.PathLike[str]

MAX_BYTES = 4_000_000_000
MAX_EXPANSION = 300  # sparse count tables reach about 100
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
FORMATS = "Save it as CSV (UTF-8), Excel or Parquet."


def read_cells(path: FilePath, sheet: str | int | None = None, wanted: str | None = None) -> Cells:
    source = str(path)
    with _explained(source):
        if is_model_file(path):
            raise InputError(f"{source} is a model, not a table. Use it as in 'fewdim predict MODEL DATA'.")
        data = _read_bytes(path)
        if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return workbook_cells(data, source, sheet, wanted)
        if sheet is not None:
            raise InputError(f"{source} is not a workbook, so it has no sheet {sheet!r}.")
        if data.startswith(b"PAR1") and data.endswith(b"PAR1"):
            return parquet_cells(data, source)
        text = _decode(data, source)
        del data
        return split_text(text, source)


def read_lines(path: FilePath) -> list[str]:
    with _explained(str(path)):
        return _decode(_read_bytes(path), str(path)).splitlines()


@contextmanager
def _explained(source: str) -> Iterator[None]:
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except MemoryError as error:
        raise InputError(f"{source} does not fit in memory. Save a part of it.") from error
    except BaseException as error:  # damaged files raise many types, and a Rust panic is no Exception
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{source} cannot be opened: {error.strerror}. Check the path.") from error
        raise InputError(f"{source} is damaged or not a table ({str(error)[:120]!r}). {FORMATS}") from error


def _read_bytes(path: FilePath) -> bytes:
    file = Path(path).expanduser()
    if file.is_char_device():
        raise InputError(f"{path} is a device. Give the path of a file.")
    _check_bytes(file.stat().st_size, str(path))
    data = file.read_bytes()
    return _gunzip(data, str(path)) if data.startswith(b"\x1f\x8b") else data


def _check_bytes(size: int, source: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{source} is too large: the limit is {MAX_BYTES:,} bytes. Save a part of it.")


def _gunzip(data: bytes, source: str) -> bytes:
    packed, unpacked = io.BytesIO(data), io.BytesIO()
    with gzip.open(packed) as stream:
        while unpacked.write(stream.read(16_000_000)):
            _check_bytes(unpacked.tell(), source)
            if unpacked.tell() > max(50_000_000, MAX_EXPANSION * packed.tell()):
                raise InputError(
                    f"{source} unpacks to over {MAX_EXPANSION} times its size, which is the limit. "
                    "If it is a real table, unpack it first."
                )
    return unpacked.getvalue()


def _decode(data: bytes, source: str) -> str:
    # Digits and separators look like noise to the detector, and a few names cannot tell code pages apart.
    match = charset_normalizer.from_bytes(
        data, threshold=100, cp_isolation=ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None or "\0" in str(match):
        raise InputError(f"{source} is not text in a known encoding. {FORMATS}")
    text = str(match).removeprefix("\ufeff").removesuffix("\x1a")
    if not text or text.isspace():
        raise InputError(f"{source} is empty. It needs a row of names and a row for each sample.")
    return text
