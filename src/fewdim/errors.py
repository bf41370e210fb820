"""The one error that users are meant to read, and help in wording it."""

from collections.abc import Iterable


class InputError(ValueError):
    """Data, a file or a parameter cannot be used. The message says where, what, and the remedy."""


def listing(items: Iterable[object], limit: int = 8) -> str:
    """Quote the first few items for a message, and count the rest."""
    quoted = [repr(str(item)) for item in items]
    rest = f" and {len(quoted) - limit:,} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + rest


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A count with its noun: '1 row', '2,000 rows'."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
