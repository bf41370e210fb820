"""`--set name=value`, with values typed as people mean them."""

from contextlib import suppress
from typing import Any

from ..errors import InputError

_WORDS = {"true": True, "false": False, "none": None, "null": None}
_TEXT_SETTINGS = ("scale",)  # for which "none" is a choice, not the absence of one


def parse_settings(pairs: list[str]) -> dict[str, Any]:
    settings = {}
    for pair in pairs:
        name, _, text = (part.strip() for part in pair.partition("="))
        if not name or not text:
            raise InputError(f"--set takes name=value, such as max_components=5, not {pair!r}.")
        name = name.replace("-", "_")
        settings[name] = text if name in _TEXT_SETTINGS else _value(text)
    return settings


def _value(text: str) -> Any:
    if "," in text or text[0] in "[(":
        return [_single(item.strip()) for item in text.strip("[]()").split(",") if item.strip()]
    return _single(text)


def _single(text: str) -> Any:
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return _WORDS.get(text.lower(), text.strip("'\""))
