"""Users' names as labels: plain, short and measured."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import takewhile
from typing import Any

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

FONT_SIZE = 8.5
# A name such as $5 or a_b is no formula.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False, "fontsize": FONT_SIZE}
_MOST_CHARACTERS = 80


@contextmanager
def any_glyphs() -> Iterator[None]:
    """Matplotlib's font only measures; the viewer's fonts will have the characters that it lacks."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


@lru_cache(maxsize=4096)
def _advance(character: str) -> float:
    font = FontProperties(family="DejaVu Sans", size=FONT_SIZE)
    with any_glyphs():
        between, without = (
            text_to_path.get_text_width_height_descent(text, font, False)[0]
            for text in (f"|{character}|", "||")
        )
    return (between - without) / 72


def width(text: str) -> float:
    """In inches, in Matplotlib's default font, which is wider than most."""
    return sum(map(_advance, text))


def shortened(name: object, room: float) -> str:
    """One line of at most `room` inches. The middle goes, because names differ at either end."""
    text = whole = "".join(c if c.isprintable() else " " for c in str(name))
    kept = min(len(whole), _MOST_CHARACTERS)
    while kept > 2 and (len(text) > _MOST_CHARACTERS or width(text) > room):
        kept -= 1
        text = f"{whole[: (kept + 1) // 2].rstrip()}…{whole[-(kept // 2) :].lstrip()}"
    return text


def labels(names: Iterable[object], room: float = 1.7) -> list[str]:
    """Shortened names. Those that would then look alike start where they differ."""
    given = list(map(str, names))
    alike = defaultdict(list)
    for name in dict.fromkeys(given):
        alike[shortened(name, room)].append(name)
    found = {}
    for label, group in alike.items():
        start = _parting_point(group)
        for name in group:
            found[name] = label if len(group) == 1 else shortened(f"…{name[start:]}" if start else name, room)
    return [found[name] for name in given]


def _parting_point(names: list[str]) -> int:
    """Where the names first differ; or up to three characters before, to start with a whole word."""
    shared = "".join(
        same[0] for same in takewhile(lambda found: len(set(found)) == 1, zip(*names, strict=False))
    )
    return len(re.sub(r"[^\W_]{0,3}$", "", shared, count=1))
