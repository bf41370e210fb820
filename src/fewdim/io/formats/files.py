"""A path to cells. The format follows from the first bytes, never from the file's name."""

import gzip
import io
import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bs4 import UnicodeDammit

from ...errors import InputError, listing
from ..models.archive import is_model_file
from .cells import Cells, check_bytes
from .containers import omics_cells, parquet_cells
from .delimited import split_arff, split_mwtab, split_text
from .instruments import Spectrum, instrument_spectra
from .two_columns import two_columns
from .workbooks import workbook_cells

FilePath = str | os.PathLike[str]

MAX_EXPANSION = 300  # sparse count tables reach about 100
FORMATS = "Save it as CSV (UTF-8), Excel or Parquet."
_LACK_OF_MEMORY = "allocate memory|failed to map segment|start new thread|launch worker thread"
_AS_CSV = "Export the table from it as CSV"
_UNREAD = [  # how a file starts, what it is, and the way to a table
    (rb"RD[XA]\d\n|[XA]\n\0\0\0", "R data", "Load it in R, and save the table with write.csv()"),
    (
        rb"\$FL[23]|<stata_dta>|[qrs][\1\2]\x01\0|\0{12}\xc2\xea\x81\x60",
        "an SPSS, Stata or SAS file",
        _AS_CSV,
    ),
    (rb"MATLAB \d\.\d MAT", "a MATLAB file", "Save the table with writetable()"),
    (rb"\x93NUMPY|\x80[\x02-\x05]|ARROW1", "a NumPy, pickle or Feather file", "Save it with to_csv()"),
    (rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|.{257}ustar(?:  )?\0", "an archive", "Unpack it"),
    (rb"\x01\xa1F\0i\0|CDF[\1\2]|.*<(?:mzML|mzXML)", "raw mass spectra", "Make a peak table with MZmine"),
    (rb"%PDF-|\s*<(?:\?xml|!DOCTYPE|html|table)|SQLite format", "a PDF, XML, HTML or SQLite file", _AS_CSV),
    (rb"BAM\x01|[@>][^\n]*\n[ACGTN]{20}", "a file of sequences", "Count them first, as with featureCounts"),
    (rb"%%MatrixMarket", "a Matrix Market file", "Save it with its names as .h5ad"),
    (rb"(?:COM\t[^\n]*\s+)*MTD\tmzTab", "mzTab", "Save the rows of its SML or PRT section as CSV"),
    (rb"\^(?:DATABASE|SERIES|DATASET|SAMPLE) = ", "a GEO SOFT file", "Download the series matrix instead"),
    (rb"(?:!Checksum[^\n]*\s)?\^HEADER", "a SomaScan ADAT file", "Export it as CSV with SomaDataIO"),
    (rb'\s*\{\s*"METABOLOMICS WORKBENCH"', "mwTab as JSON", "Download it as mwTab text instead"),
    (rb'\s*[\[{]\s*[\[{"]', "JSON", _AS_CSV),
    (rb" *[\d.]+(?:\t\d+){2,4}\t[UR-]\t[01]\t", "one sample's Kraken report", "Use combine_kreports.py"),
]


class UnknownFormat(InputError):
    """A file that is neither a table nor a spectrum, rather than a damaged one."""


def read_cells(path: FilePath, sheet: str | int | None, wanted: str | None, notes: list[str]) -> Cells:
    if not isinstance(content := read_content(path, sheet, wanted, notes), Cells):
        raise InputError(f"{path} holds spectra, and no labels or names. Give a table.")
    return content


def read_content(
    path: FilePath,
    sheet: str | int | None,
    wanted: str | None,
    notes: list[str],
    *,
    expects_spectrum: bool = False,
) -> Cells | list[Spectrum]:
    source = str(path)
    with _explained(source):
        if is_model_file(path):
            raise UnknownFormat(
                f"{source} is a model, not a table. Use it as in 'fewdim predict MODEL DATA'."
            )
        data = _read_bytes(path)
        if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return workbook_cells(data, source, sheet, wanted, notes)
        if sheet is not None:
            raise InputError(f"{source} is not a workbook, so it has no sheet {sheet!r}.")
        if data.startswith(b"PAR1") and data.endswith(b"PAR1"):
            return parquet_cells(data, source)
        if data.startswith(b"\x89HDF") or (data[:100].lstrip().startswith(b"{") and b'"matrix_type"' in data):
            return omics_cells(data, source)
        for sign, kind, remedy in _UNREAD:
            if re.match(sign, data[:5000], re.DOTALL):
                raise UnknownFormat(f"{source} is {kind}, which fewdim does not read. {remedy}.")
        if (spectra := instrument_spectra(data, source)) is not None:
            return spectra
        text = _decode(data, source)
        del data
        if spectrum := two_columns(text, source, is_expected=expects_spectrum):
            return [spectrum]
        if re.match(r"(?i)(?:\s|%.*)*+@relation\s", text):
            return split_arff(text, source)
        if re.match(r"\s*#METABOLOMICS WORKBENCH", text):
            return split_mwtab(text, source)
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
    except BaseException as error:  # damaged files raise many types, and a Rust panic is no Exception
        if isinstance(error, MemoryError) or re.search(_LACK_OF_MEMORY, str(error)):
            raise InputError(f"{source} does not fit in memory. Save a part of it.") from error
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{source} cannot be opened: {error.strerror}. Check the path.") from error
        raise InputError(f"{source} is damaged or not a table ({str(error)[:120]!r}). {FORMATS}") from error


def _read_bytes(path: FilePath) -> bytes:
    file = Path(path).expanduser()
    if file.is_char_device():
        raise InputError(f"{path} is a device. Give the path of a file.")
    check_bytes(file.stat().st_size, str(path))
    data = file.read_bytes()
    if data.startswith(b"PK\x03\x04"):
        return _unzip(data, str(path))
    return _gunzip(data, str(path)) if data.startswith(b"\x1f\x8b") else data


def _check_unpacked(size: int, packed_size: int, source: str) -> None:
    check_bytes(size, source)
    if size > max(50_000_000, MAX_EXPANSION * packed_size):
        raise InputError(f"{source} unpacks to over {MAX_EXPANSION} times its size. Unpack it first.")


def _unzip(data: bytes, source: str) -> bytes:
    """The table inside a QIIME 2 artifact. A workbook stays as it is."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = archive.namelist()
        if any(name.lower().startswith(("xl/", "content.xml")) for name in names):
            return data
        for member in archive.infolist():
            if re.fullmatch(r"[^/]+/data/feature-table\.biom", member.filename):
                _check_unpacked(member.file_size, member.compress_size, source)
                return archive.open(member).read(member.file_size)
    if any(re.fullmatch(r"[^/]+/metadata\.yaml", name) for name in names):
        raise InputError(f"{source} is from QIIME 2, but is no FeatureTable. Use 'qiime tools export'.")
    raise UnknownFormat(f"{source} is a zip archive of {listing(names, 3)}. Unpack it, and give the table.")


def _gunzip(data: bytes, source: str) -> bytes:
    packed, unpacked = io.BytesIO(data), io.BytesIO()
    with gzip.open(packed) as stream:
        while unpacked.write(stream.read(16_000_000)):
            _check_unpacked(unpacked.tell(), packed.tell(), source)
    return unpacked.getvalue()


def _decode(data: bytes, source: str) -> str:
    text = UnicodeDammit(data or b" ", user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\0" in text:
        raise UnknownFormat(f"{source} is not text in a known encoding. {FORMATS}")
    text = text.removeprefix("\ufeff").removesuffix("\x1a")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
