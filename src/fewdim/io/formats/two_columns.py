"""A spectrum as text: a position and a value on each line, below any heading."""

import re

import numpy as np

from ...errors import InputError
from .instruments import Spectrum

_FEWEST_POINTS, _MOST_CHARACTERS = 20, 100_000_000
_GAP = r"#?NaN|#?N/?A"


def _line(mark: str, separator: str) -> re.Pattern[str]:
    number = rf"[-+]?(?:\d+(?:{mark}\d*)?|{mark}\d+)(?:e[-+]?\d+)?"
    return re.compile(rf'(?i)\s*+"?({number})"?(?:{separator})"?({number}|{_GAP})"?[\s;,]*+')


# A comma is the decimal mark only if something else separates the columns.
_LINES = _line("[.,]", r"\s*+[;|]\s*+|\s++"), _line(r"\.", r"\s*+,\s*+")


def two_columns(text: str, source: str, *, is_expected: bool) -> Spectrum | None:
    """None for other text. Unless a spectrum is expected, it must have no heading, and fractions."""
    middle = text[len(text) // 2 :][:1000].split("\n")[1:6]
    pattern = next((own for own in _LINES if sum(bool(own.fullmatch(line)) for line in middle) >= 2), None)
    if pattern is None or len(text) > _MOST_CHARACTERS:
        return None
    lines = text.split("\n")
    found = {
        number: parts.groups() for number, line in enumerate(lines) if (parts := pattern.fullmatch(line))
    }
    cells = [
        [np.nan if re.fullmatch(_GAP, cell, re.I) else float(cell.replace(",", ".")) for cell in own]
        for own in found.values()
    ]
    positions, values = np.array(cells).T
    rising = np.sign(np.diff(positions))
    is_ordered = len(found) >= _FEWEST_POINTS and np.ptp(rising) < 2 and abs(rising.mean()) > 0.9
    is_plain = 0 in found and (positions % 1).any() and (values % 1).any()
    if not (is_ordered and (is_expected or is_plain)):
        return None
    for number in range(min(found), max(found)):
        if number not in found and lines[number].strip():
            raise InputError(
                f"{source}, line {number + 1} is {lines[number][:40]!r}, and not two numbers. Correct it."
            )
    is_new = np.append(True, rising != 0)  # some instruments repeat a point where they change detectors
    return Spectrum(positions[is_new], values[is_new])
