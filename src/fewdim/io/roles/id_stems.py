"""Replicates that show only inside distinct sample ids, such as s1_a and s1_b."""

import os

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import counted, listing

KEYWORD = "id-stem"

# A last part is set off by a separator, or follows a digit as in 12a and P07rep2.
_LAST_PART = r"(?i)[\s_.#(-]+[^\s_.#(-]+$|(\d)(?:[a-z]|r(?:ep|un)?\d+)$"
_LEAST_PURE_SHARE = 0.9  # so that one mislabelled replicate does not hide the rest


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


def replicate_note(name: str, ids: np.ndarray, classes: np.ndarray) -> str | None:
    """What to say if the stems mark replicates: they repeat, each within one class, and are not its name."""
    firsts = ~pd.Series(ids).duplicated().to_numpy()  # equal ids are kept together already
    ids, classes = ids[firsts], classes[firsts]
    codes, names = pd.factorize(stems(ids))
    blocks = pd.Series(classes).groupby(codes).agg(["size", "nunique"])
    repeated, n_classes = blocks[blocks["size"] > 1], len(np.unique(classes))
    # A few large blocks, such as ill_male and ill_female, are the study's design.
    is_design = len(blocks) <= n_classes or len(blocks) < min(3 * n_classes, blocks["size"].mean())
    if (
        n_classes < 2
        or is_design
        or len(repeated) < 3
        or (repeated["nunique"] == 1).mean() < _LEAST_PURE_SHARE
    ):
        return None
    first = repeated.index[0]
    return (
        f"Ids in {name!r} such as {listing(ids[codes == first][:3])} differ only in their last part, so they "
        f"are kept together as replicates, in {counted(len(names), 'group')}. Pass --groups none if the "
        "samples are independent."
    )
