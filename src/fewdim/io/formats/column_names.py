"""Column names: keeping repeated ones apart, and finding the ones that options mean."""

import difflib
import fnmatch
import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property

from ...errors import InputError, counted, listing

NameList = str | int | os.PathLike[str] | Iterable[object]


def key(text: str) -> str:
    """What is left of a name or label when case, spacing, and 1 against 1.0 do not count."""
    plain = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return plain.partition(".")[0] if plain.endswith("0") and re.fullmatch(r"-?\d+\.0+", plain) else plain


def block_merit(title: str) -> list[bool]:
    """Sorts the blocks that hold the same samples, with the most finished values last."""
    return [word in title.lower() for word in ("lfq", "norm", "area", "intensity", "abundance")]


def as_number(name: str) -> float | None:
    return float(name.replace(",", ".")) if re.fullmatch(r"-?\d+(?:[.,]\d+)?", name) else None


def distinct(names: list[str]) -> list[str]:
    """The second 'a' becomes 'a (2)'."""
    taken = set(names)
    if len(taken) == len(names):
        return names
    seen: Counter[str] = Counter()
    result = []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        result.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return result


def left_out(
    names: Collection[str], noun: str, why: str, remedy: str = "", verb: str = "Left out"
) -> list[str]:
    """A note on these, if there are any."""
    sentence = f"{verb} {counted(len(names), noun)} {why}: {listing(names, 20)}. {remedy}"
    return [sentence.strip()] if len(names) else []


def split_list(option: NameList | None, is_known: Callable[[str], bool] = lambda _: False) -> list[str]:
    """The items of a list option. Commas separate items, except inside a known name."""
    if option is None:
        return []
    if not isinstance(option, str) and isinstance(option, Iterable):
        return [item for entry in option for item in split_list(str(entry), is_known)]
    pieces, items = str(option).split(","), []
    while pieces:
        sizes = range(min(len(pieces), 30), 1, -1)
        size = next((n for n in sizes if is_known(",".join(pieces[:n]).strip())), 1)
        items.append(",".join(pieces[:size]).strip())
        del pieces[:size]
    return [item for item in items if item]


class Finder:
    """Finds names exactly or, where only one fits, regardless of case and spaces."""

    def __init__(self, names: Sequence[str], source: str, noun: str = "column") -> None:
        self.names, self.source, self.noun = names, source, noun
        self.exact = dict(zip(names, range(len(names)), strict=True))

    @cached_property
    def _loose(self) -> dict[object, list[int]]:
        places = defaultdict(list)
        for index, name in enumerate(self.names):
            places[self._key(name)].append(index)
        return places

    @staticmethod
    def _key(name: str) -> object:
        number = as_number(name)
        return key(name).lstrip("# ") if number is None else number

    def fits(self, name: str) -> list[int]:
        return [self.exact[name]] if name in self.exact else self._loose.get(self._key(name), [])

    def __contains__(self, name: str) -> bool:
        return bool(self.fits(name))

    def is_one_item(self, text: str) -> bool:
        """Whether text with a comma is a name, or a range between two, rather than a list such as 10,20."""
        if as_number(text) is not None:
            return text in self.exact
        return text in self or (text.count(":") == 1 and all(map(self.is_one_item, text.split(":"))))

    def one(self, name: str, option: str) -> int:
        fits = self.fits(name)
        if len(fits) == 1:
            return fits[0]
        if fits:
            found = listing(self.names[index] for index in fits)
            raise InputError(f"{option} {name!r} fits {found} in {self.source}. Spell it exactly.")
        close = difflib.get_close_matches(name, self.names[:2000], 3)
        hint = f"Did you mean {listing(close)}?" if close else f"Choose from {listing(self.names)}."
        raise InputError(f"{option}: {self.source} has no {self.noun} {name!r}. {hint}")

    def several(self, items: Iterable[str], option: str) -> list[int]:
        """The columns that names, patterns (M*) and ranges (M1:M20, 1100:1800) select, in order."""
        chosen: set[int] = set()
        for item in items:
            expanded = [] if item in self else self._range(item) or self._pattern(item)
            chosen.update(expanded or [self.one(item, option)])
        return sorted(chosen)

    def _pattern(self, item: str) -> list[int]:
        pattern = re.compile(fnmatch.translate(item), re.IGNORECASE)
        return [index for index, name in enumerate(self.names) if pattern.match(name)]

    def _range(self, item: str) -> list[int]:
        for split in re.finditer(r":|\.\.|-", item):
            ends = item[: split.start()].strip(), item[split.end() :].strip()
            limits = [number for end in ends if (number := as_number(end)) is not None]
            if len(limits) == 2:
                numbers = enumerate(map(as_number, self.names))
                return [index for index, x in numbers if x is not None and min(limits) <= x <= max(limits)]
            if all(len(self.fits(end)) == 1 for end in ends):
                first, last = sorted(self.fits(end)[0] for end in ends)
                return list(range(first, last + 1))
        return []
