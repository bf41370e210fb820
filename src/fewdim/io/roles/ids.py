"""Sample ids: which column holds them, and which of two files' ids mean the same sample."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from difflib import SequenceMatcher
from itertools import product

import numpy as np

from ..formats.cells import matching
from ..formats.column_names import block_merit, key
from ..formats.grid import ALL, Grid
from . import name_hints as hints
from .measurements import is_whole, text_columns

_DATE = r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.](?:\d\d?|\pL{3})[-/.](?:\d\d){1,2})(?:[ T].*)?"
_FILE_TYPE = r"(?:aligned)?\.(?:mzx?ml|raw|wiff|cdf|cel|[bs]am|fastq|fq|gz|txt|tsv|sorted\w*|out)\b"


def find_id(grid: Grid, taken: set[int], lowest: float) -> int | None:
    """The column named most like a sample id, or else a column of distinct words, or else the row names."""
    n_numbers, n_texts = grid.tallies
    taken = taken | set(grid.with_role("variable"))

    def named(*patterns: str) -> list[int]:
        return hints.named(grid.header, *patterns)[:10].tolist()

    by_name = named(hints.SAMPLE_ID) + named(hints.SUBJECT, hints.ANY_ID)
    by_name = [c for c in by_name if grid.header[c].lower() != "group"]  # which is as often a treatment
    wordy = text_columns(grid, np.flatnonzero(n_texts > n_numbers)[:5], np.arange(grid.n_rows))
    others = [c for c in wordy if not matching(grid.column(c, slice(0, 20)), f"{_DATE}|").all()]
    others += [c for c in named(hints.ROW_NAMES) if c == 0 or is_whole(grid.numbers(ALL, [c]))]
    top = np.nan_to_num(grid.numbers(slice(0, 20)))
    if grid.header[0] == "1" and is_whole(top)[0] and np.median(top[:, 0]) > top[:, 1:].max(initial=0):
        others.append(0)  # without a header, ids show as whole numbers that exceed the measurements
    declared = [c for c in grid.with_role("id") if grid.header[c] or not by_name]
    first = [0] if 0 in others else []
    for candidates, least in (declared, 0), (by_name, 1), (by_name, 0), (others, 0.9), (first, lowest):
        for column in candidates:
            is_filled = n_numbers[column] + n_texts[column] >= lowest * grid.n_rows / 2
            if column not in taken and is_filled and len(set(grid.column(column))) >= least * grid.n_rows:
                return column
    return None


def plain(text: str) -> str:
    """An id's words, without what R's names and the endings of file names change."""
    words = re.findall(r"[^\W_]+|\+|-$", re.sub(_FILE_TYPE, "", key(text)))
    return re.sub(r"^x(?=\d)", "", " ".join(words))


def contained(outer: Iterable[str], inner: Collection[str]) -> dict[str, str]:
    """From plain names to the plain ids within them. Where each id has several names, one block is taken."""
    sizes = sorted({len(id.split()) for id in inner}, reverse=True)
    blocks: dict[str, dict[str, str]] = defaultdict(dict)
    longest: dict[str, str] = {}
    for name in outer:
        words = name.split()
        for size, start in product(sizes, range(len(words))[-20:]):
            if (id := " ".join(words[start : start + size])) in inner:
                form = " ".join([*words[:start], "*", *words[start + size :]])
                blocks[form][name] = id
                if not id.isdigit():  # which may occur by chance among a name's other numbers
                    blocks[re.sub(r"\d+", "#", form)][name] = id
                longest.setdefault(name, id)
    if _is_one_each(longest) and not any(map(str.isdigit, longest.values())):
        return longest
    forms = [form for form, block in blocks.items() if _is_one_each(block)]
    return blocks[max(forms, key=lambda form: (len(blocks[form]), block_merit(form)))]


def _is_one_each(ids: dict[str, str]) -> bool:
    return len(set(ids.values())) == len(ids)


def closest_pair(ours: Iterable[str], theirs: Iterable[str]) -> str:
    pairs = product(list(filter(None, ours))[:500], list(filter(None, theirs))[:10])
    best = max(pairs, key=lambda ids: SequenceMatcher(None, key(ids[0]), key(ids[1])).ratio(), default=None)
    return "" if best is None else f" The closest pair is {best[0]!r} and {best[1]!r}."
