"""Sample ids, and signs that several rows come from one subject."""

import numpy as np
import pandas as pd

from ...errors import counted, listing
from ..formats.cells import matching
from ..formats.numerals import ANY_NUMBER, MISSING
from . import name_hints as hints

DATE_TEXT = r"\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}.*"


def _blocks(texts: np.ndarray) -> np.ndarray:
    """A code for each row that rows with the same text share. Each missing cell is a block of its own."""
    codes, uniques = pd.factorize(texts)
    missing = pd.Index(uniques, dtype=object).isin(MISSING)[codes]
    return pd.factorize(np.where(missing, -1 - np.arange(len(codes)), codes))[0]


def _within(inner: np.ndarray, outer: np.ndarray) -> bool:
    """Whether each block of `inner` lies in one block of `outer`."""
    chosen = np.zeros(inner.max() + 1, outer.dtype)
    chosen[inner] = outer
    return bool((chosen[inner] == outer).all())


def _looks_like_subjects(name: str, texts: np.ndarray, classes: np.ndarray) -> bool:
    codes = _blocks(texts)
    sizes = np.bincount(codes)
    is_nested = _within(codes, classes)
    if len(sizes) < 3 or sizes.max() == 1 or _within(classes, codes):
        return False
    if len(hints.named([name], hints.SUBJECT, hints.SAMPLE_ID)):
        return True
    mostly_repeats = 2 * sizes[sizes > 1].sum() >= len(codes)
    if (
        not mostly_repeats
        or len(sizes) < 4
        or sizes.mean() > min(len(sizes), 30)
        or 3 * sizes.max() > len(codes)
    ):
        return False
    sample = texts[:50]
    if len(hints.named([name], hints.RUN, hints.DATE)) or matching(sample, DATE_TEXT).mean() > 0.5:
        return is_nested
    # Ages and doses repeat too, but unevenly and across the classes.
    is_even = np.bincount(sizes).max() >= 0.8 * len(sizes)
    return bool(is_nested or is_even or matching(sample, ANY_NUMBER).mean() < 0.5)


def question(source: str, suspects: dict[str, np.ndarray]) -> str:
    name, texts = next(iter(suspects.items()))
    others = f" The same holds for {listing(list(suspects)[1:])}." if len(suspects) > 1 else ""
    return (
        f"{source}: {name!r} has {counted(int(_blocks(texts).max()) + 1, 'value')} in {len(texts):,} "
        f"samples, so some may be replicates or share a subject. Separating them would make the error look "
        f"too low.{others} Pass --groups {name!r} to keep them together (several names combine into one "
        "key), or --groups none if the samples are independent."
    )


def combine(columns: list[np.ndarray], ids: np.ndarray, notes: list[str]) -> np.ndarray:
    """One group key for each row. Rows with nothing in any of the columns are not one big group."""
    parts = [pd.Series(column, dtype=object) for column in columns]
    if len(parts) > 1:
        parts = [part.str.replace("\\", "\\\\").str.replace("/", "\\/") for part in parts]
    keys = np.array(["/".join(row) for row in zip(*parts, strict=True)], dtype=object)
    empty = np.flatnonzero(np.logical_and.reduce([column == "" for column in columns]))
    if len(empty):
        keys[empty] = [f"(alone {row + 1})" for row in empty]
        notes.append(f"{counted(len(empty), 'sample')} with no group stand alone: {listing(ids[empty])}.")
    return keys


def infer(
    ids: tuple[str, np.ndarray] | None, columns: dict[str, np.ndarray], classes: np.ndarray, notes: list[str]
) -> tuple[np.ndarray | None, dict[str, np.ndarray]]:
    """The groups that repeated ids imply, and the columns that may mark replicates besides."""
    keys, suspects, firsts = None, {}, np.arange(len(classes))
    if ids is not None:
        name, texts = ids
        codes = _blocks(texts)
        repeats = 1 < codes.max() < len(codes) - 1
        if repeats and not _within(codes, classes):
            suspects[name] = texts
        elif repeats and not _within(classes, codes):
            keys = combine([np.where(np.isin(texts, MISSING), "", texts)], texts, [])
            firsts = np.unique(codes, return_index=True)[1]
            notes.append(
                f"Samples with the same {name!r} are replicates and are kept together, in "
                f"{counted(len(firsts), 'group')}; --groups overrides this."
            )
    for name, texts in columns.items():
        if _looks_like_subjects(name, texts[firsts], classes[firsts]):
            suspects[name] = texts
        elif len(hints.named([name], hints.SUBJECT)) and _blocks(texts).max() == 1:
            notes.append(
                f"{name!r} has only 2 values, too few for groups; the results may not hold for others."
            )
    return keys, suspects
