"""The one error that users are meant to read, and help in wording it."""

from collections.abc import Iterable


class InputError(ValueError):
    """Data, a file or a parameter cannot be used. The message says where, what, and the remedy."""


def listing(items: Iterable[object], limit: int = 8) -> str:
    """Quote the first few items for a message, and count the rest."""
    return brief_list([repr(str(item)) for item in items], limit)


def brief_list(texts: list[str], limit: int) -> str:
    rest = f" and {len(texts) - limit:,} more" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + rest


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A count with its noun: '1 row', '2,000 rows'."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
