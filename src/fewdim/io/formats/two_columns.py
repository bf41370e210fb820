"""A spectrum as text: a position and a value on each line, below any heading."""

import re

import numpy as np

from ...errors import InputError
from .instruments import Spectrum

_FEWEST_POINTS, _MOST_CHARACTERS = 20, 100_000_000
_GAP = r"[#Nn](?:N?[aA]N|an|N?/?A)"


def _line(mark: str, separator: str) -> str:
    number = rf"[-+]?+(?:\d++(?:{mark}\d*+)?+|{mark}\d++)(?:[eE][-+]?\d++)?+"
    return rf'[ \t"]*+{number}"?+(?:{separator})"?+(?:{number}|{_GAP})[ \t";,]*+$'


# A comma is the decimal mark only if something else separates the columns. With each, how to make it plain.
_DIALECTS = {
    _line("[.,]", r"[ \t]*+[;|][ \t]*+|[ \t]++"): str.maketrans(',;|"', ".   "),
    _line(r"\.", r"[ \t]*+,[ \t]*+"): str.maketrans(',;"', "   "),
}


def two_columns(text: str, source: str, *, is_expected: bool) -> Spectrum | None:
    """None for other text. Unless a spectrum is expected, it must have no heading, and fractions."""
    middle = text[len(text) // 2 : len(text) // 2 + 1000].partition("\n")[2]
    line = next((own for own in _DIALECTS if len(re.findall(f"(?m)^{own}", middle)) >= 3), None)
    if line is None or len(text) > _MOST_CHARACTERS:
        return None
    runs = list(re.finditer(rf"(?m)^(?:{line}(?:\n[ \t]*+$)*+\n?+)++", text))
    body = re.sub(r"(?m),[ \t;,]*+$", "", "\n".join(run[0] for run in runs))
    cells = re.sub(_GAP, "nan", body.translate(_DIALECTS[line])).split()
    positions, values = np.array(cells, dtype=np.float64).reshape(-1, 2).T
    rising = np.sign(np.diff(positions))
    is_ordered = len(positions) >= _FEWEST_POINTS and np.ptp(rising) < 2 and abs(rising.mean()) > 0.9
    is_plain = runs[0].start() == 0 and (positions % 1).any() and (values % 1).any()
    if not (is_ordered and (is_expected or is_plain)):
        return None
    if len(runs) > 1:
        number, stray = text.count("\n", 0, runs[0].end()) + 1, text[runs[0].end() :].partition("\n")[0]
        raise InputError(f"{source}, line {number} is {stray[:40]!r}, and not two numbers. Correct it.")
    is_new = np.append(True, rising != 0)  # some instruments repeat a point where they change detectors
    return Spectrum(positions[is_new], values[is_new])
