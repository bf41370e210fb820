"""Printing. Results go to standard output and the rest to standard error; users' text stays text."""

import json
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

# Control characters, line separators, the marks that reverse the text's direction, and undecodable bytes.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_UNLIMITED = 10**9

_results, _notes = Console(), Console(stderr=True)


def plain(text: str) -> str:
    """With anything that a terminal would act on spelled out, as in `\\x1b`."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def width() -> int:
    """That of the terminal or of COLUMNS. A pipe has no limit."""
    return shutil.get_terminal_size((_UNLIMITED, 0)).columns


def line(text: str = "", style: str = "") -> None:
    """One line of the result, never wrapped or cut."""
    _results.print(Text(plain(text), style), soft_wrap=True)


def _wrapped(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(
        plain(text), width(), subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def say(text: str, style: str = "") -> None:
    """A paragraph of the result. Its lines keep the indent of the first."""
    for part in _wrapped(text, " " * (len(text) - len(text.lstrip(" ")))):
        line(part, style)


def heading(text: str) -> None:
    line()
    say(text, "bold")


def note(text: str, style: str = "") -> None:
    _notes.print(Text("\n".join(_wrapped(text, "  ")), style), soft_wrap=True)


def aligned(rows: Sequence[Sequence[str]], left: Collection[int] = (0,)) -> list[str]:
    """The rows as lines of equal width. Columns are set to the right, except for those in `left`."""
    cells = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def padded(place: int, cell: str) -> str:
        gap = " " * (widths[place] - cell_len(cell))
        return cell + gap if place in left else gap + cell

    return ["  ".join(padded(place, cell) for place, cell in enumerate(row)) for row in cells]


def table(rows: Sequence[Sequence[str]], left: Collection[int] = (0,)) -> None:
    """The first row is the header."""
    for place, text in enumerate(aligned(rows, left)):
        line(text.rstrip(), "" if place else "dim")


def figure(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else figure(value)


def print_json(content: dict[str, Any]) -> None:
    print(json.dumps(content, indent=2, allow_nan=False), flush=True)


def print_csv(text: str) -> None:
    """Exact and in UTF-8 for a file or a program; made harmless for a terminal."""
    if sys.stdout.isatty():
        print("\n".join(map(plain, text.split("\n"))), end="", flush=True)
    else:
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
        sys.stdout.buffer.flush()


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """On a terminal, a bar for the folds, and then for the permutations."""
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

    columns = "{task.description}", BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), "left"
    with Progress(*columns, console=_notes, transient=True, disable=not sys.stderr.isatty()) as bar:
        stages = iter(["Validating", "Permuting"])
        task = bar.add_task("Validating", total=None)

        def advance(done: int, total: int) -> None:
            if done == 1:
                bar.reset(task, description=next(stages, None))
            bar.update(task, completed=done, total=total)

        yield advance


def compilation_notice() -> AbstractContextManager[Any]:
    """Say once that kernels are being compiled. Numba sends no event for those that it finds in its cache."""
    from numba.core import event

    pending = iter(["Compiling the fast routines. They are kept, so later runs start sooner."])

    class Notice(event.Listener):
        def on_start(self, _: Any) -> None:
            for message in pending:
                note(message, "dim")

        def on_end(self, _: Any) -> None:
            pass

    return event.install_listener("numba:compile", Notice())
