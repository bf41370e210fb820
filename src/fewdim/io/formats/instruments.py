"""One instrument file to its spectra: OPUS, SPC and JCAMP-DX, through their own libraries."""

import io
import re
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import InputError

_JCAMP_DATA = r"(?i)##(?:XYDATA|XYPOINTS|PEAK TABLE)"


class Spectrum(NamedTuple):
    positions: np.ndarray
    values: np.ndarray


def instrument_spectra(data: bytes, source: str) -> list[Spectrum] | None:
    """None if the file is in none of these formats."""
    for name, sign, read in _FORMATS:
        if re.match(sign, data[:100_000], re.DOTALL):
            try:
                spectra = read(data, source)
            except ModuleNotFoundError as error:
                remedy = 'Run pip install ".[spectra]" in the fewdim folder.'
                raise InputError(
                    f"{source} is {name}, and needs the extra fewdim[spectra]. {remedy}"
                ) from error
            if not spectra or any(len(own.positions) != len(own.values) for own in spectra):
                raise InputError(f"{source} is {name}, but is cut short or has no spectrum. Export it again.")
            return [Spectrum(*(np.asarray(part, dtype=np.float64) for part in own)) for own in spectra]
    return None


def _opus(data: bytes, source: str) -> list[Spectrum]:
    """The result, such as absorbance; or else the sample's single channel. Never the interferograms."""
    from brukeropus import read_opus

    file = read_opus(str(Path(source).expanduser()))
    keys = [key for key in file.all_data_keys if not re.match("ig|ph|pw|rf", key)]
    if not keys:
        return []
    block = getattr(file, min(keys, key=lambda key: key.startswith("sm")))
    return [Spectrum(block.x, values) for values in np.atleast_2d(block.y)]


def _spc(data: bytes, source: str) -> list[Spectrum]:
    from spc_io import SPC

    return [Spectrum(part.xarray, part.yarray) for part in SPC.from_bytes_io(io.BytesIO(data))]


def _jcamp(data: bytes, source: str) -> list[Spectrum]:
    import jcamp

    # The library reads one block, and trips over comments and some repeat counts.
    text = re.sub(r"\$\$.*|\x1a", "", "\n".join(data.decode("latin-1").splitlines()))
    blocks = [block for block in re.split(r"(?i)(?=##TITLE\s*=)", text) if re.search(_JCAMP_DATA, block)]
    with redirect_stdout(io.StringIO()) as printed:  # which is how it reports a failed check
        found = [
            jcamp.read(re.sub(r"(?m)^ *[-+.\d].*", _without_repeats, block).splitlines()) for block in blocks
        ]
    if "Y-Check failed" in printed.getvalue():
        raise InputError(f"{source} is JCAMP-DX, but fails its own check of the values. Export it again.")
    return [Spectrum(block["x"], block["y"]) for block in found]


def _without_repeats(line: re.Match[str]) -> str:
    """A count, whose first digit is one of S to Z or s, says how often the item before it occurs in all."""

    def repeated(parts: re.Match[str]) -> str:
        return parts[1] * int(f"{'STUVWXYZs'.index(parts[2]) + 1}{parts[3]}")

    return re.sub(r"([-+ @%A-Ra-r][\d.]*)([S-Zs])(\d{0,4})", repeated, line[0])


_FORMATS: list[tuple[str, bytes, Callable[[bytes, str], list[Spectrum]]]] = [
    ("an OPUS file", rb"\x0a\x0a\xfe\xfe", _opus),
    ("an SPC file", rb"(?!PK)[^\0][KM].{0,30}\0\0|\0[KM]", _spc),
    (
        "JCAMP-DX",
        rb"(?i)(?:\xef\xbb\xbf)?(?:\s|\$\$[^\n]*+)*+##TITLE\s*=.*##(?:XYDATA|XYPOINTS|PEAK TABLE|NTUPLES)",
        _jcamp,
    ),
]
