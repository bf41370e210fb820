"""The container of a model file: a zip of one JSON manifest and the .npy arrays that it refers to."""

import io
import json
import math
import os
import zipfile
from typing import Any

from numpy.lib import format as npy
from numpy.typing import NDArray

from ... import __version__
from ...errors import InputError
from ..output import PathLike, replacing

FORMAT, VERSION = "fewdim-model", 2
MANIFEST = "fewdim-model.json"

# Larger models are written uncompressed, so no honest file unpacks to more than this or its own size.
_MOST_COMPRESSED_BYTES = 100_000_000
_MOST_MANIFEST_BYTES = 100_000_000
_STORED_TYPES = {"f": "<f8", "i": "<i8", "b": "|b1"}


def write_archive(content: dict[str, Any], path: PathLike) -> None:
    """Write plain values, among which may be arrays. The same content gives the same bytes."""
    arrays: dict[str, NDArray] = {}

    def refer(array: NDArray) -> dict[str, str]:
        name = f"arrays/{len(arrays)}.npy"
        arrays[name] = array.astype(_STORED_TYPES[array.dtype.kind], copy=False)
        return {"npy": name}

    header = {"format": FORMAT, "version": VERSION, "written_by": __version__}
    manifest = json.dumps(header | content, default=refer, allow_nan=False, indent=1).encode()
    if len(manifest) > _MOST_MANIFEST_BYTES:
        raise InputError(f"The model's names take more than {_MOST_MANIFEST_BYTES:,} bytes. Shorten them.")
    size = len(manifest) + sum(array.nbytes + 256 for array in arrays.values())

    def member(name: str) -> zipfile.ZipInfo:
        info = zipfile.ZipInfo(name)
        info.compress_type = zipfile.ZIP_DEFLATED if size <= _MOST_COMPRESSED_BYTES else zipfile.ZIP_STORED
        return info

    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr(member(MANIFEST), manifest)
        for name, array in arrays.items():
            with archive.open(member(name), "w", force_zip64=array.nbytes > 1 << 30) as stream:
                npy.write_array(stream, array, version=(1, 0), allow_pickle=False)


def is_model_file(path: PathLike) -> bool:
    """By the name of the first member, which also survives a file's being cut short."""
    if not os.path.isfile(file := os.path.expanduser(path)):
        return False
    with open(file, "rb") as stream:
        start = stream.read(100)
    return start.startswith(b"PK") and MANIFEST.encode() in start


def read_archive(path: PathLike) -> dict[str, Any]:
    """The manifest, with arrays in place of the references to them."""
    file = os.path.expanduser(path)
    if not os.path.isfile(file):
        raise InputError(f"There is no model file {path}. Check the path.")
    try:
        with zipfile.ZipFile(file) as archive:
            return _contents(archive, os.path.getsize(file))
    except _Newer as error:
        raise InputError(
            f"{path} has model format {error}, and fewdim {__version__} reads up to {VERSION}. "
            "Install a newer fewdim."
        ) from None
    except MemoryError:
        raise
    except PermissionError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}.") from error
    except Exception as error:  # zipfile, zlib, json and NumPy each have several of their own
        raise InputError(
            f"{path} is damaged or not a fewdim model ({str(error)[:150]}). "
            "Give a file written by --save or fewdim.save."
        ) from error


class _Newer(Exception):
    """Carries the version of a format from the future."""


def _contents(archive: zipfile.ZipFile, file_size: int) -> dict[str, Any]:
    unread = {info.filename: info for info in archive.infolist()}
    if sum(info.file_size for info in unread.values()) > max(_MOST_COMPRESSED_BYTES, file_size):
        raise ValueError("it unpacks to far more than its size")

    def take(name: str, limit: float = math.inf) -> bytes:
        """Each member serves once, so that references cannot multiply the size either."""
        if (info := unread.pop(name, None)) is None:
            raise ValueError(f"it lacks {name}")
        if info.file_size > limit or info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{name} is too large, or packed in an unknown way")
        with archive.open(info) as stream:
            return stream.read(info.file_size)

    manifest = take(MANIFEST, _MOST_MANIFEST_BYTES)
    _check_header(json.loads(manifest))
    return json.loads(manifest, object_hook=lambda node: _array(take(node["npy"])) if "npy" in node else node)


def _check_header(manifest: Any) -> None:
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise ValueError("its manifest is of another format")
    version = manifest.get("version")
    if type(version) is not int or version < 1:
        raise ValueError("it has no format version")
    if version > VERSION:
        raise _Newer(version)


def _array(data: bytes) -> NDArray:
    """The header is checked first, because NumPy allocates whatever it claims."""
    stream = io.BytesIO(data)
    if npy.read_magic(stream) != (1, 0):
        raise ValueError("an array is not in .npy format 1.0")
    shape, _, dtype = npy.read_array_header_1_0(stream)
    if (
        dtype.str not in _STORED_TYPES.values()
        or math.prod(shape) * dtype.itemsize != len(data) - stream.tell()
    ):
        raise ValueError("an array has the wrong type or size")
    stream.seek(0)
    return npy.read_array(stream, allow_pickle=False)
