"""Rows that are not independent although nobody said so, and what to tell the user about groups."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..checks.findings import Finding
from ..checks.near_copies import near_copies
from ..checks.row_order import replicates_by_order
from ..checks.subjects import joined
from ..core.arrays import Floats, Ints
from ..core.folds import Folds
from ..design.design import Design
from ..errors import counted, listing

_LARGEST_SUBJECT = 12  # on average; larger groups that hold several classes are sites
_HARMLESS_SHARE = 0.1


def with_near_copies(
    prepared: Floats, y: Ints, design: Design, ids: NDArray
) -> tuple[Design, Finding | None]:
    """The design with duplicates and near-copies joined into groups."""
    copies = near_copies(prepared, y)
    before = np.arange(len(y)) if design.groups is None else design.groups
    groups = joined(before, copies)
    if groups.max() == before.max():
        return design, None
    firsts = np.unique(copies, return_index=True)[1][copies]
    example = int(np.argmax(before != before[firsts]))
    n_copies = int(np.count_nonzero(np.bincount(copies)[copies] > 1))
    sentence = (
        f"{n_copies:,} rows are duplicates or near-copies of others, such as "
        f"{listing(ids[[firsts[example], example]])}. They were kept together, which leaves "
        f"{counted(int(groups.max()) + 1, 'group')}; --groups none turns this off."
    )
    return replace(design, groups=groups), Finding("replicates", sentence)


def with_ordered_replicates(
    X: Floats, y: Ints, design: Design, ids: NDArray
) -> tuple[Design, Finding | None]:
    """The design with the groups that the order of the rows shows."""
    if (found := replicates_by_order(X, y)) is None:
        return design, None
    groups = found if design.groups is None else joined(design.groups, found)
    if groups.max() + 1 == design.n_groups:
        return design, None
    sentence = (
        f"Rows resemble each other in a regular pattern, such as {listing(ids[found == 0], 4)}. They were "
        f"kept together, in {counted(int(groups.max()) + 1, 'group')}; --groups none turns this off."
    )
    return replace(design, groups=groups), Finding("replicates", sentence)


def split_replicates(design: Design, folds: Folds) -> Finding | None:
    """Splits that the caller gave are kept, even where they separate the replicates that were found."""
    groups = design.groups
    if groups is None or not design.splits_a_group(folds):
        return None
    seen = sum(int(np.isin(groups[test], groups[train]).sum()) for train, test in folds.splits())
    sentence = (
        f"The splits in cv test {counted(seen, 'row')} after training on their replicates, so the errors are "
        "too low. Give cv as a number, or groups='none' if the rows are independent."
    )
    return Finding(
        "replicates", sentence, effect="overturns" if seen > _HARMLESS_SHARE * len(groups) else "informs"
    )


def advice_on_groups(y: Ints, design: Design) -> Finding | None:
    """Groups that span the classes are subjects, which can be paired, or else sites."""
    if design.n_groups is None or design.paired or design.mixes_classes(y).mean() < 0.5:
        return None
    if len(y) <= _LARGEST_SUBJECT * design.n_groups:
        advice = "Most groups hold several classes. If they are subjects, --paired compares within each"
        return Finding("design", f"{advice}, which is often more precise.")
    advice = "The groups are large and hold several classes. If they are sites, cohorts or batches, name them"
    return Finding("design", f"{advice} with --site in place of --groups: then every sample counts.")
