"""The label column: finding it, tidying its spellings, and choosing the classes."""

import re

import numpy as np
import pandas as pd

from ...errors import InputError, counted, listing
from ..formats.cells import matching
from ..formats.column_names import Finder, NameList, key, split_list
from ..formats.grid import ALL, Grid
from ..formats.numerals import ANY_NUMBER
from . import name_hints as hints
from .measurements import is_whole

CONTROL = r"(?i)(?:pool(?:ed)?[\s_-]*)?(?:qc|blank)s?(?:[\s_-]*\d+)?"
NO_LABEL = r"(?i)|#?n/a|n\.a\.?|#nv|nan|null|<na>|\?"


def plausible_labels(grid: Grid, taken: set[int]) -> list[int]:
    """Columns named like a label, columns of repeating words, and the odd column of a few whole numbers."""
    n_numbers, n_texts = grid.tallies
    by_name = hints.named(grid.header, hints.LABEL)
    by_name = by_name[is_whole(grid.numbers(ALL, by_name))]
    weak = hints.named(grid.header, hints.WEAK_LABEL)
    coded = np.setdiff1d(_coded_columns(grid, most=3 if len(by_name) else 20), grid.with_role("variable"))
    others = np.union1d(np.flatnonzero(n_texts > n_numbers)[:200], coded).astype(int)
    others = np.setdiff1d(others, hints.named(grid.header, *hints.BOOKKEEPING, hints.DATE))
    repeating = [c for c in np.union1d(others, weak).tolist() if _repeats_like_classes(grid.column(c))]
    return sorted({*by_name.tolist(), *repeating} - taken)


def _coded_columns(grid: Grid, most: int) -> np.ndarray:
    """Whole numbers with few values could be classes, unless many variables are like that."""
    top = np.sort(grid.numbers(np.unique(np.linspace(0, grid.n_rows - 1, 60).astype(int))), axis=0)
    n_values = 1 + np.sum(top[1:] > top[:-1], axis=0)
    coded = np.flatnonzero(is_whole(top) & (n_values > 1) & (n_values <= min(10, len(top) / 3)))
    return coded[:0] if len(coded) > most else coded[~matching([grid.names[c] for c in coded], r".*\d")]


def _repeats_like_classes(texts: np.ndarray) -> bool:
    present = texts[texts != ""]
    return 2 * len(present) >= len(texts) and 2 <= len(set(present)) <= len(present) / 2


def only_label(grid: Grid, taken: set[int]) -> int:
    candidates = sorted(set(grid.with_role("label")) - taken) or plausible_labels(grid, taken)
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        found = listing(grid.names[column] for column in candidates)
        raise InputError(f"{grid.source}: the label could be any of {found}. Name it with --target.")
    remedy = "Name it with --target, or give a file of labels with --labels."
    raise InputError(f"{grid.source}: no {grid.noun} among {listing(grid.names)} is like a label. {remedy}")


def unify(labels: np.ndarray, separate: list[str], notes: list[str]) -> np.ndarray:
    """Labels that differ only in case or spaces take their commonest spelling, unless in `separate`."""
    codes, spellings = pd.factorize(labels)
    families: dict[str, list[str]] = {}
    for spelling in spellings[np.argsort(-np.bincount(codes), kind="stable")]:
        families.setdefault(_label_key(spelling), []).append(spelling)
    merged: dict[str, str] = {}
    for family in families.values():
        if len(family) > 1 and len(set(family) & set(separate)) < 2:
            merged |= dict.fromkeys(family, family[0])
            notes.append(f"Read {listing(family)} as one class. To keep them apart, list them in --classes.")
    spellings[:] = [merged.get(spelling, spelling) for spelling in spellings]
    return spellings[codes]


def _label_key(label: str) -> str:
    return key(label).replace(" ", "")


def choose_classes(
    labels: np.ndarray, classes: NameList | None, source: str, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The tidied labels, and which rows to keep."""
    spellings = Finder(list(pd.unique(labels)), source)
    wanted = split_list(classes, spellings.is_one_item)
    labels = unify(labels, wanted, notes)
    codes, found = pd.factorize(labels)
    sizes = dict(zip(found, np.bincount(codes).tolist(), strict=True))
    is_missing, is_na = matching(found, NO_LABEL), matching(found, "NA|na")
    is_missing |= is_na & (is_missing | is_na | matching(found, f"{ANY_NUMBER}|{CONTROL}")).all()
    if gaps := [name for name in found[is_missing] if name not in wanted]:
        written = f" ({listing(filter(None, gaps))})" if any(gaps) else ""
        notes.append(f"Left out {counted(sum(map(sizes.pop, gaps)), 'sample')} with no label{written}.")
    names = list(sizes)
    if wanted:
        finder = Finder(names, source, "class")
        kept = {names[finder.one(name, "--classes")] for name in wanted}
    else:
        lone = [name for name in names if sizes[name] == 1 and re.fullmatch(hints.STATISTIC, name.lower())]
        kept = {name for name in names if name not in lone and not re.fullmatch(CONTROL, name)}
        if looks_missing := sorted(kept & {"NA", "na", "None"}):
            notes.append(f"Read as a class, not as missing: {listing(looks_missing)}; see --classes.")
    if others := [name for name in names if name not in kept]:
        count = counted(sum(sizes[name] for name in others), "sample")
        notes.append(f"Left out {count} labelled {listing(others)}; --classes picks the classes.")
    return labels, np.array([name in kept for name in found], dtype=bool)[codes]


def question_about_na(labels: np.ndarray, source: str) -> InputError | None:
    """NA is taken for a class only among codes like it, such as SA and WL."""
    others = sorted(set(labels) - {"NA", "na"})
    are_codes = matching(others, "[A-Z]{1,3}").all() and matching(others, "[A-Z]{2}").any()
    if are_codes or not (count := np.isin(labels, ["NA", "na"]).sum()):
        return None
    return InputError(
        f"{source}: the label 'NA' of {counted(count, 'sample')} may be a class or a missing label. "
        f"Pass --classes {','.join(others[:20])!r} to leave them out, or add NA to that list."
    )


def typed(labels: np.ndarray, name: str) -> pd.Series:
    """Integers if every label is one, so that 2 sorts before 10, and otherwise text."""
    codes, spellings = pd.factorize(labels)
    if all(re.fullmatch(r"(?:0|-?[1-9][0-9]{0,17})(?:\.0+)?", spelling) for spelling in spellings):
        integers = np.array([int(spelling.partition(".")[0]) for spelling in spellings], dtype=np.int64)
        return pd.Series(integers[codes], name=name)
    return pd.Series(labels, name=name, dtype=object)


def as_known(labels: np.ndarray, known: list[object], name: str, notes: list[str]) -> pd.Series:
    """New samples' labels, spelled as the model's classes are. Empty ones become None."""
    labels = unify(labels, [str(label) for label in known], notes)
    present = pd.unique(labels[labels != ""])
    if known:
        exact = {str(label): label for label in known}
        loose = {_label_key(text): label for text, label in exact.items()}
        found = {text: exact.get(text, loose.get(_label_key(text))) for text in present}
        real = present[~matching(present, f"{NO_LABEL}|NA|None")]
        if unknown := [text for text in real if found[text] is None]:
            notes.append(f"The labels {listing(unknown)} are not among the model's classes.")
        found |= dict(zip(unknown, unknown, strict=True))
    else:
        found = dict(zip(present, typed(present, name).tolist(), strict=True))
    series = pd.Series([found.get(text) for text in labels], name=name, dtype=object)
    # An integer beside a missing label would become a float.
    has_one_type = series.notna().all() and not any(isinstance(label, str) for label in found.values())
    return series.infer_objects() if has_one_type else series
