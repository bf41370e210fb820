"""Which columns are measurements, and their values."""

import numpy as np
import pandas as pd

from ...errors import InputError, listing
from ..formats.cells import matching
from ..formats.column_names import left_out
from ..formats.grid import ALL, Grid
from ..formats.numerals import ANY_NUMBER
from . import name_hints as hints

TEXT = "text or dates"
BOOKKEEPING = "named like an id, a batch or a date"
COUNTER = "numbering the rows or subjects"
RECODING = "a recoding of the label"
OTHER_KIND = "unlike the other variables in kind"
DECLARED = "metadata"

NEARLY_A_NUMBER = rf"[<>≤≥~(]?=?\s*(?:{ANY_NUMBER})\s*[%)]?"
WITH_UNIT = rf"[$€£]\s*(?:{ANY_NUMBER})|(?:(?:{ANY_NUMBER})\s+|-?\d+[.,]\d+)[^\d\s.,]\S*"
# In fewer rows, some of thousands of count columns look like a counter or the label by chance.
ROWS_TO_RULE_OUT_CHANCE = 20


@np.errstate(over="ignore", invalid="ignore")  # differences of huge numbers
def non_measurements(
    grid: Grid, columns: np.ndarray, rows: np.ndarray, classes: np.ndarray | None
) -> dict[int, str]:
    """The columns that are no measurements, each with the reason. `classes` codes the rows' labels."""
    reasons = dict.fromkeys(set(grid.with_role("id", "label", "metadata")) & set(columns), DECLARED)

    def rest() -> np.ndarray:
        return columns[~np.isin(columns, list(reasons))]

    def suspects() -> np.ndarray:
        return rest() if len(rows) >= ROWS_TO_RULE_OUT_CHANCE else _edges(rest())

    reasons |= dict.fromkeys(text_columns(grid, rest(), rows), TEXT)
    if grid.with_role("variable"):  # people add their own columns to an export
        reasons |= dict.fromkeys(_bookkeeping(grid, _edges(rest()), rows), BOOKKEEPING)
    else:
        reasons |= dict.fromkeys(_counters(grid, suspects()), COUNTER)
        reasons |= dict.fromkeys(_bookkeeping(grid, rest(), rows), BOOKKEEPING)
    if classes is not None:
        reasons |= dict.fromkeys(_recodings(grid, suspects(), rows, classes), RECODING)
    return reasons | dict.fromkeys(_other_kinds(grid, rest(), rows), OTHER_KIND)


def _other_kinds(grid: Grid, columns: np.ndarray, rows: np.ndarray) -> list[int]:
    """What stands beside shares, taxa or an axis, and demographics or other numbers beside a series."""
    header = [grid.header[column] for column in columns]
    shape, members = hints.series(header)
    found = columns[hints.named(header, hints.DEMOGRAPHIC)] if len(members) or len(columns) > 50 else []
    if grid.with_role("variable"):  # a tool's features may be named in several ways
        return list(map(int, found))
    found = np.union1d(found, np.setdiff1d(_beside_shares(grid, columns, rows), columns[members]))
    if len(members) and len(outer := np.r_[columns[: members[0]], columns[members[-1] + 1 :]]) <= 20:
        are_counts = is_whole(grid.numbers(rows[:20], columns[members])).all()
        is_other = (is_whole(grid.numbers(rows, outer)) != are_counts) & (len(members) >= 20)
        are_peaks = matching([header[members[0]]], r".*\d[_/]\d.*")  # a mass and a time
        is_other |= matching([shape], f"{hints.AXIS}|{hints.TAXON}") & ~are_peaks
        found = np.union1d(found, outer[is_other])
    return found.astype(int).tolist()


def _beside_shares(grid: Grid, columns: np.ndarray, rows: np.ndarray) -> list[int]:
    """The fewest outer columns without which the others have the same sum in most samples."""
    if len(columns) < 10 or len(rows) < 6:
        return []
    numbers, most = np.nan_to_num(grid.numbers(rows[:60], columns)), min(20, len(columns) // 4)
    ends = [(left, right) for left in range(most + 1) for right in range(most + 1 - left)]
    starts, stops = np.array([(left, len(columns) - right) for left, right in sorted(ends, key=sum)]).T
    running = np.pad(numbers.cumsum(axis=1), ((0, 0), (1, 0)))
    sums = running[:, stops] - running[:, starts]
    scatter = np.quantile(np.abs(sums - np.median(sums, axis=0)), 0.9, axis=0)
    best = np.argmax(scatter <= 2 * scatter.min() + 1e-9 * np.abs(sums).max())
    inner = numbers[:, starts[best] : stops[best]]
    scatter_by_chance = np.linalg.norm(np.quantile(np.abs(inner - np.median(inner, axis=0)), 0.9, axis=0))
    is_closed = scatter[best] < 0.05 * scatter_by_chance
    return [*columns[: starts[best]], *columns[stops[best] :]] if is_closed else []


def text_columns(grid: Grid, columns: np.ndarray, rows: np.ndarray) -> list[int]:
    """Columns of words. Numbers among stray words, however many of one kind, do not make one."""
    worded = np.intersect1d(columns, np.flatnonzero(grid.is_text(rows).any(axis=0)))
    n_numbers = np.sum(~np.isnan(grid.numbers(rows, worded)), axis=0)
    mostly = grid.is_text(rows, worded).sum(axis=0) > n_numbers
    worded, n_numbers = worded[mostly], n_numbers[mostly]
    # Only so many are looked into, as a table of genotypes has nothing else.
    failed = [_holds_failed_numbers(grid, c, rows, n) for c, n in zip(worded[:200], n_numbers, strict=False)]
    return worded[~np.append(failed, n_numbers[200:]).astype(bool)].tolist()


def _holds_failed_numbers(grid: Grid, column: int, rows: np.ndarray, n_numbers: int) -> bool:
    words = pd.unique(grid.column(column, rows[grid.is_text(rows, [column])[:, 0]][:1000]))
    is_varied = len(words) > min(10, len(rows) / 2)  # unlike doses and time points
    pattern = f"{NEARLY_A_NUMBER}|{WITH_UNIT}" if is_varied else NEARLY_A_NUMBER
    return bool(matching(words, pattern).mean() >= 0.9 or (n_numbers and len(words) <= 2))


def _edges(columns: np.ndarray) -> np.ndarray:
    """Where people put their bookkeeping."""
    return np.union1d(columns[:5], columns[-3:])


def is_whole(numbers: np.ndarray) -> np.ndarray:
    """Which columns hold only whole numbers, missing cells aside."""
    return ~(np.abs(numbers - np.rint(numbers)) > 0).any(axis=0)


def _bookkeeping(grid: Grid, columns: np.ndarray, rows: np.ndarray) -> list[int]:
    """The name alone is not enough: an 'index' with fractions is a measurement."""
    header = [grid.header[column] for column in columns]
    by_name = columns[hints.named(header, *hints.BOOKKEEPING)]
    certain = columns[hints.named(header, hints.DATE, hints.SAMPLE_ID)]
    found = np.union1d(by_name[is_whole(grid.numbers(rows, by_name))], certain).tolist()
    # A variable may lack its name: in a list of them, or between others.
    return [c for c in found if grid.header[c] or not (grid.is_turned or columns[0] < c < columns[-1])]


def _counters(grid: Grid, columns: np.ndarray) -> list[int]:
    top = grid.numbers(slice(0, 24))
    steps = np.diff(top, axis=0)
    # Cheap signs first, since a count table has thousands of whole-number columns.
    n_repeats = np.sum(np.diff(np.sort(top, axis=0), axis=0) == 0, axis=0)
    is_dense = (n_repeats == 0) & (np.fmax.reduce(top) - np.fmin.reduce(top) < 1.25 * grid.n_rows)
    is_steady = np.maximum((steps == 1).sum(axis=0), (steps == steps[:1]).sum(axis=0) * (n_repeats == 0))
    is_stair = ((steps == 0) | (steps == 1)).all(axis=0) & (steps == 1).any(axis=0)
    likely = is_dense | is_stair | (2 * is_steady >= len(steps))
    likely[_edges(columns)] = True
    likely &= is_whole(top)
    return [c for c in columns[likely[columns]].tolist() if _is_counter(grid.numbers(ALL, [c])[:, 0])]


def _is_counter(numbers: np.ndarray) -> bool:
    numbers = numbers[~np.isnan(numbers)]
    if len(numbers) < 4 or not is_whole(numbers):
        return False
    steps = np.diff(numbers)
    if len(numbers) < 10:
        return bool((steps == 1).all() and (numbers[0] in (0, 1) or len(numbers) > 5))
    sizes = np.unique(numbers, return_counts=True)[1]
    counts_up = np.mean(steps == 1) >= 0.7  # with gaps, or starting again in each class
    is_even = steps[0] != 0 and (steps == steps[0]).all()
    is_run_order = sizes.max() == 1 and np.ptp(numbers) < 1.1 * len(numbers)
    least_blocks = 5 if np.isin(steps, (0, 1)).all() else 8
    numbers_blocks = len(sizes) >= least_blocks and 1 < sizes.min() == sizes.max()
    return bool(counts_up or is_even or is_run_order or numbers_blocks)


def _recodings(grid: Grid, columns: np.ndarray, rows: np.ndarray, classes: np.ndarray) -> list[int]:
    """Columns that vary between classes and never within one."""
    repeated = np.bincount(classes)[classes] > 1
    order = np.argsort(classes[repeated], kind="stable")
    rows, classes = rows[repeated][order], classes[repeated][order]
    pairs = np.flatnonzero(np.diff(classes) == 0)
    if len(pairs) < 3:
        return []
    for batch in np.split(pairs, [4, 32, 256]):  # most columns fail on the first few pairs of classmates
        differs = np.abs(grid.numbers(rows[batch], columns) - grid.numbers(rows[batch + 1], columns)) > 0
        columns = columns[~differs.any(axis=0)]
    numbers = grid.numbers(rows, columns)
    varies = np.fmax.reduce(numbers) > np.fmin.reduce(numbers)
    return columns[varies & (np.isnan(numbers).mean(axis=0) <= 0.2)].tolist()


def describe(grid: Grid, reasons: dict[int, str]) -> list[str]:
    notes = []
    for reason in dict.fromkeys(reasons.values()):
        names = [grid.names[column] for column in sorted(reasons) if reasons[column] == reason]
        remedy = "" if reason in (TEXT, DECLARED) else "--variables overrides this."
        notes += left_out(names, grid.noun, f"as {reason}", remedy)
    return notes


def values(grid: Grid, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The numbers of these cells. Text among them stops the reading."""
    require_numbers(grid, rows, columns)
    return np.require(grid.numbers(rows, columns), requirements="O")


def require_numbers(grid: Grid, rows: np.ndarray, columns: np.ndarray) -> None:
    if (stray := grid.is_text(rows, columns)).any():
        raise _stray_text(grid, rows, columns, stray)


def _stray_text(grid: Grid, rows: np.ndarray, columns: np.ndarray, stray: np.ndarray) -> InputError:
    affected = np.flatnonzero(stray.any(axis=1))[:10]
    places = [(rows[row], column) for row in affected for column in columns[stray[row]][:5]]
    word, *others = dict.fromkeys(grid.column(column, [row])[0] for row, column in places)
    remedy = f"If it means a missing value, pass --na {word[:40]!r}; otherwise correct it, or use --drop."
    if matching([word], rf"{WITH_UNIT}|(?:{ANY_NUMBER})\s*%")[0]:
        remedy = "Remove the unit from the cells, or use --drop."
    elif matching([word], ANY_NUMBER)[0] and "e" not in word.lower():
        remedy = "Its decimal mark differs from the other numbers'. Correct it, or pass --decimal."
    if len(places) > 1:
        remedy += f" In all, {stray.sum():,} cells hold text, such as {listing([word, *others], 5)}."
    return InputError(f"{grid.place(*places[0])}: {word[:40]!r} is not a number. {remedy}")
