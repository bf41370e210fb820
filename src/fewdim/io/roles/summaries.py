"""Rows and columns that only sum up the others, such as means, totals and higher ranks of taxa."""

import re
import warnings

import numpy as np

from ...errors import InputError, counted, listing
from ..formats.cells import matching
from ..formats.grid import ALL, Grid
from . import name_hints as hints

RANKS = ("domain", "kingdom", "phylum", "class", "order", "family", "genus", "species")


def summary_samples(numbers: np.ndarray, ids: np.ndarray, labels: np.ndarray | None) -> np.ndarray:
    """Rows named `Mean ill` and the like. A name such as `SD 3` counts only if its values are a statistic."""
    labels = np.full(len(ids), "", dtype=object) if labels is None else labels
    is_named = matching(ids + " " + labels, rf"(?i)(?:.*\PL)?(?:{hints.STATISTIC}|se|min|max)\PL.*")
    found, numbers = np.zeros(len(ids), bool), numbers[:, :300]
    rests = [id.replace(label, "") for id, label in zip(ids[is_named], labels[is_named], strict=True)]
    found[is_named] = matching(rests, rf"(?i)[\W_]*(?:{hints.STATISTIC})[\W_]*")
    for members in [
        ~is_named,
        *(~is_named & (labels == label) for label in list(dict.fromkeys(labels))[:20]),
    ]:
        if is_named.any() and members.sum() > 2 and numbers.shape[1] > 2:
            found[is_named] |= _are_statistics(numbers[is_named], numbers[members])
    return found


def _are_statistics(rows: np.ndarray, samples: np.ndarray) -> np.ndarray:
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of empty and constant columns
        sd = np.nanstd(samples, axis=0, ddof=1)
        usual = [f(samples, axis=0) for f in (np.nanmean, np.nanmedian, np.nansum, np.nanmin, np.nanmax)]
        statistics = [*usual, sd, sd / np.sqrt(len(samples)), 100 * sd / usual[0]]
        misfits = [np.nanmean(((rows - statistic) / sd)[:, sd > 0] ** 2, axis=1) for statistic in statistics]
        return np.nanmin(misfits, axis=0) < 0.05**2


def summary_variables(grid: Grid, columns: np.ndarray, rows: np.ndarray) -> list[int]:
    """Decoys, the tallies that read counters append, and a total of all the other columns."""
    header = [grid.header[column] for column in columns]
    found = columns[hints.named(header, *hints.NO_VARIABLE)].tolist()
    for index in hints.named(header, r"(?i)(?:grand.)?(?:total|sum)\b.*")[:5]:
        numbers = np.nan_to_num(grid.numbers(rows[:200], columns))
        if len(columns) > 3 and np.allclose(numbers.sum(axis=1), 2 * numbers[:, index], rtol=1e-3):
            found.append(columns[index])
    return found


def other_ranks(grid: Grid, rank: str | None, notes: list[str]) -> tuple[set[int], set[int]]:
    """Among nested taxa, the columns of the ranks not chosen, and those that are no taxa at all."""
    lineages = [
        re.sub(r"\.+(?=[a-z]__)", "|", name) if "__" in name else "" for name in grid.header
    ]  # from R
    lasts = map(re.compile(r"(?:^|[|;] ?)([a-z-]\d*)__[^|;]*$").search, lineages)
    codes = {column: last[1] for column, last in enumerate(lasts) if last}
    present = [name for name in RANKS if name[0] in {*codes.values(), grid.rank}]
    is_nested = len(set(codes.values())) > 1 and present and _is_nested(grid, {lineages[c]: c for c in codes})
    choices = present if is_nested or len(present) == 1 else []
    if rank is not None and rank.lower() not in choices:
        remedy = f"Choose from {listing(choices)}" if choices else "Sum the taxa to that rank first"
        raise InputError(f"--rank: {grid.source} has no totals for the rank {rank!r}. {remedy}.")
    if not is_nested:
        return set(), set()
    rank = (rank or present[-1]).lower()
    others = {column for column, code in codes.items() if code != rank[0]}
    notes.append(f"Took the {rank} rank, not the {counted(len(others), grid.noun)} of others; see --rank.")
    return others, set(range(len(grid.names))) - set(codes)


def _is_nested(grid: Grid, taxa: dict[str, int]) -> bool:
    """Whether parents include their children. Some tables list under a parent only what has no lower name."""
    parents = {c: taxa.get(re.sub(r"[|;][^|;]*$", "", name), c) for name, c in list(taxa.items())[-500:]}
    pairs = [grid.numbers(ALL, [parent, child]) for child, parent in parents.items() if parent != child]
    if not pairs:  # as in Kraken's names, which are no lineages
        return bool(grid.with_role("variable")) and not any(re.search("[|;].?.__", n) for n in taxa)
    parent, child = np.vstack(pairs).T
    return bool(np.sum(parent < 0.99 * child) <= 0.1 * np.sum(child > 0))
