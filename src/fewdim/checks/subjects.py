"""Rows that ids or metadata tie to one subject. The values decide whether they do resemble each other.

The reader calls this too, so it needs neither scikit-learn nor Numba.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Floats, Ints, ceil_div, crossed, group_means
from ..errors import counted, listing
from .findings import Finding
from .names import suggests_subject

FEWEST_PER_CLASS = 3
# Fewer and larger blocks are sites or subtypes, which the check for confounding deals with.
_MANY_BLOCKS, _SMALL_BLOCK = 10, 6
_MOST_PAIRS, _MOST_COLUMNS, _MOST_ROWS = 500, 1000, 2500
_STANDARD_ERRORS = 2.8

# A last part is set off by a separator, or follows a digit as in 12a and P07rep2.
_LAST_PART = r"(?i)[\s_.#(-]+[^\s_.#(-]+$|(\d)(?:[a-z]|r(?:ep|un)?\d+)$"
# Other places for a stem: up to the first, second or third number, or after the first.
_STEM_PATTERNS = [
    *(rf"^(\D*\d+(?:\D+\d+){{{further}}})\D.*$" for further in (0, 1, 2)),
    r"^\D*\d+\D(.*\d.*)$",
]


@dataclass(frozen=True)
class _Candidate:
    words: str  # what its rows share
    column: str
    keys: Ints  # in the order of their values, so that neighbouring keys are alike; −1 for none
    is_named: bool  # as a subject or a sample
    n_rivals: int = 1  # how many such are tried, of which one could pass by chance


@dataclass
class _Rows:
    X: Floats
    y: Ints

    def likeness(self, needed: Ints) -> tuple[Ints, Floats]:
        """Ascending rows that include those needed, and how alike each pair of them is."""
        if len(self.y) <= _MOST_ROWS:
            return np.arange(len(self.y)), self._likeness_of_all
        rows = np.union1d(needed, np.random.default_rng(0).choice(len(self.y), _MOST_PAIRS, replace=False))
        return rows, _likeness(self.X[rows], self.y[rows])

    @cached_property
    def _likeness_of_all(self) -> Floats:
        return _likeness(self.X, self.y)


def find_subjects(
    X: Floats, y: Ints, ids: np.ndarray | None, metadata: pd.DataFrame
) -> tuple[Ints | None, Finding | None]:
    """The groups that the ids and the metadata imply, and the sentence that says so."""
    groups, used = np.arange(len(y)), list[_Candidate]()
    rows = _Rows(X[:, :: ceil_div(X.shape[1], _MOST_COLUMNS)], y)
    for candidate in _candidates(ids, metadata):
        if (keys := _confirmed(candidate, rows)) is not None:
            wider = joined(groups, keys)
            # Too few subjects must be refused later. Two kinds of block that merge into too few are not kept.
            is_usable = are_many(wider, y) or (candidate.is_named and wider.max() == keys.max())
            if wider.max() < groups.max() and is_usable:
                groups = wider
                used.append(candidate)
    if not used:
        return None, None
    sentence = (
        f"Samples with {' or '.join(candidate.words for candidate in used)} are not independent, so they "
        f"were kept together, in {counted(int(groups.max()) + 1, 'group')}; --groups none overrides this."
    )
    return groups, Finding("replicates", sentence, [candidate.column for candidate in used])


def joined(first: Ints, second: Ints) -> Ints:
    """The finest groups that split none of either, numbered in order of appearance."""
    leaders = np.arange(len(first))
    while True:
        before = leaders
        for codes in (first, second):
            least = np.full(codes.max() + 1, len(codes))
            np.minimum.at(least, codes, leaders)
            leaders = least[codes]
        if np.array_equal(leaders := leaders[leaders], before):
            return pd.factorize(leaders)[0]


def stems(ids: np.ndarray) -> np.ndarray:
    """Each id without its last part. An ending that all share, such as '.mzML', is no part."""
    shared = len(os.path.commonprefix([text[::-1] for text in ids]))  # noqa: RUF071 (these are no paths)
    whole = pa.array([text[: len(text) - shared] for text in ids], pa.string())
    cut = pc.replace_substring_regex(whole, _LAST_PART, r"\1", max_replacements=1)
    # Beside 'sample_1_b', the number in 'sample_2' names a sample, not a replicate.
    numbered = pc.match_substring_regex(cut, r"\d")
    n_unnumbered_stems = len(cut.filter(pc.invert(numbered)).unique())
    is_stem = numbered if 2 * numbered.true_count > n_unnumbered_stems else pc.not_equal(cut, "")
    return pc.if_else(is_stem, cut, whole).to_numpy(zero_copy_only=False)


def _candidates(ids: np.ndarray | None, metadata: pd.DataFrame) -> Iterator[_Candidate]:
    columns = {str(name): _keys(column) for name, column in metadata.items()}
    n_fine = sum(len(keys) / _SMALL_BLOCK <= keys.max() + 1 < np.sum(keys >= 0) for keys in columns.values())
    for name, keys in columns.items():
        yield _Candidate(f"the same {name!r}", name, keys, suggests_subject(name), max(int(n_fine), 1))
    if ids is None:
        return
    is_missing = ids == ""
    yield _Candidate("the same id", "id", np.where(is_missing, -1, _keys(ids)), True)
    whole = pa.array(ids, pa.string())
    if not pc.any(pc.match_substring_regex(whole, r"\d\D|[\W_]")).as_py():  # such as S1, S2, …
        return
    for cut in [
        stems(ids),
        *(pc.replace_substring_regex(whole, pattern, r"\1") for pattern in _STEM_PATTERNS),
    ]:
        keys = np.where(is_missing, -1, _keys(np.asarray(cut)))
        example = ids[keys == np.bincount(keys[~is_missing]).argmax()][:2]
        yield _Candidate(f"one stem in their ids ({listing(example)})", "id", keys, False)


def _keys(values: pd.Series | np.ndarray) -> Ints:
    values = pd.Series(values)
    return pd.factorize(
        values if values.dtype.kind in "iufM" else values.astype("string[pyarrow]"), sort=True
    )[0]


def _confirmed(candidate: _Candidate, rows: _Rows) -> Ints | None:
    """The candidate's blocks, or their parts within the classes, if they are subjects."""
    keys, y = candidate.keys, rows.y
    keys = crossed(keys, np.where(keys < 0, np.arange(len(y)), 0))  # a gap stands alone
    within_classes = crossed(y, keys)
    if keys.max() + 1 == len(y):
        return None
    if not are_many(keys, y):
        is_finer_than_classes = keys.max() >= 2 and within_classes.max() > y.max()
        return keys if candidate.is_named and is_finer_than_classes else None
    is_small = len(y) <= _SMALL_BLOCK * (keys.max() + 1)
    n_crossings = within_classes.max() - keys.max()
    is_nested = n_crossings <= 0.1 * (keys.max() + 1)  # a wrong label or two aside
    if is_nested and candidate.is_named:
        return keys
    is_suggested = candidate.is_named or candidate.column.casefold() == "group"  # as often a treatment
    if not (is_small or is_suggested or (is_nested and keys.max() >= _MANY_BLOCKS)):
        return None
    bar = np.sqrt(_STANDARD_ERRORS**2 + 2 * np.log(candidate.n_rivals))
    if is_nested:
        return keys if _resemble(rows, bar, keys, np.argsort(keys, kind="stable")) else None
    firsts = np.unique(within_classes, return_index=True)[1]
    if _resemble(rows, bar, keys, firsts[np.argsort(keys[firsts], kind="stable")]):
        return keys
    if _resemble(rows, bar, within_classes, np.argsort(within_classes, kind="stable")):
        # Either the numbers start again in each class, or a few subjects or families span classes.
        return within_classes if 2 * n_crossings > keys.max() else keys
    return keys if candidate.is_named else None  # keeping strangers together does little harm


def are_many(keys: Ints, y: Ints) -> bool:
    """Whether each class has several blocks. A rare class may have too few rows for that."""
    has_several = _blocks_by_class(keys, y) >= FEWEST_PER_CLASS
    is_rare = np.bincount(y) < FEWEST_PER_CLASS * len(y) / (keys.max() + 1)
    return bool(has_several.any() and (has_several | is_rare).all())


def _blocks_by_class(keys: Ints, y: Ints) -> Ints:
    return np.bincount(y[np.unique(crossed(keys, y), return_index=True)[1]])


def _resemble(rows: _Rows, bar: float, keys: Ints, order: Ints) -> bool:
    """Whether neighbours in this order are more alike if they share their key, by `bar` standard errors.

    They must beat random pairs, and also neighbours with different keys, which a trend would make alike.
    """
    pairs = np.column_stack([order[:-1], order[1:]])
    is_shared = keys[pairs[:, 0]] == keys[pairs[:, 1]]
    sharing, bordering = (
        part[:: ceil_div(len(part), _MOST_PAIRS) or 1] for part in (pairs[is_shared], pairs[~is_shared])
    )
    if len(sharing) < 3 or not len(bordering):
        return False
    known, likeness = rows.likeness(np.vstack([sharing, bordering]))
    first, second = np.random.default_rng(0).integers(len(known), size=(2, 2 * _MOST_PAIRS))
    spread = likeness[first, second][keys[known[first]] != keys[known[second]]].std()
    shared, beside = (likeness[*np.searchsorted(known, part).T].mean() for part in (sharing, bordering))
    return bool(shared > bar * spread / np.sqrt(len(sharing)) and shared > 1.5 * beside)


def _likeness(X: Floats, y: Ints) -> Floats:
    profiles = profiles_of(X, y)
    return profiles @ profiles.T + (y[:, None] == y) * classmate_bonus(y)


def classmate_bonus(y: Ints) -> Floats:
    """What a row's cosine with a classmate gets added, because classmates point away from each other."""
    return 1 / np.maximum(np.bincount(y)[y] - 1, 1)


def profiles_of(X: Floats, y: Ints) -> Floats:
    """How each row departs from its class, as a direction. Ranks need no transform, and suit any data."""
    ranks = pd.DataFrame(X).rank(pct=True)
    values, classes = np.where(ranks.isna(), ranks.mean().fillna(0), ranks), pd.factorize(y)[0]
    values = values - group_means(values, classes)[classes]
    if values.shape[1] >= 20:  # a sample's depth or dilution would drown the rest
        values -= values.mean(axis=1, keepdims=True)
    return values / np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-12)
