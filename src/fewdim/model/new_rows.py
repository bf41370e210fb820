"""What a model needs to know of new rows: their values by name, their subjects and their covariates."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.arrays import Bools, Floats
from ..design.covariates import Coding, encode_covariates
from ..design.design import Design
from ..errors import InputError, counted, listing
from ..estimators.inputs import column_names, columns_by_name, encode_keys, named_columns, numbers_in
from ..preprocessing.axis import resampling_of


def matched_columns(
    X: Any, names: NDArray, required: Bools, *, on_axis: bool, others: bool = False, source: str = "X"
) -> tuple[Floats, Bools, str | None]:
    """A frame's values under these names, which of them it has, and a note if they came from another axis.

    Only the required ones are read, unless `others` are wanted too. The rest is NaN.
    """
    own = pd.Index(column_names(X), dtype=object)
    is_given = pd.Index(names, dtype=object).isin(own)
    if on_axis and not is_given[required].all() and (resampling := resampling_of(own, names)):
        resampling.require(required, source)
        values = resampling.apply(columns_by_name(X, own[resampling.given.places].to_numpy()))
        return values, resampling.covered[np.argsort(resampling.wanted.places)], resampling.note(source)
    matrix, further = np.full((len(X), len(names)), np.nan), is_given & ~required & others
    if required.any():
        matrix[:, required] = columns_by_name(X, names[required])
    if further.any():
        firsts = np.flatnonzero(~own.duplicated())
        matrix[:, further] = numbers_in(X, firsts[own[firsts].get_indexer(pd.Index(names[further]))])
    return matrix, required | further, None


def design_of_new_rows(X: Any, groups: Any, n_rows: int, codings: list[Coding], *, paired: bool) -> Design:
    """The covariates are columns of the frame X."""
    covariates = None
    if codings:
        covariates = encode_covariates(codings, named_columns(X, [coding.name for coding in codings]))
    if not paired:
        return Design(covariates=covariates)
    if groups is None:
        raise InputError(
            "The model is paired: it compares the samples of one subject with each other. Give each "
            "subject's samples together, and name their subjects with groups."
        )
    subjects: Any = encode_keys(groups, n_rows)
    if (alone := np.bincount(subjects)[subjects] == 1).any():
        names = pd.DataFrame(np.asarray(groups, dtype=object)[alone]).astype(str).agg("/".join, axis=1)
        raise InputError(
            f"The model is paired, so it needs a subject's samples together, but "
            f"{counted(len(names), 'subject has', 'subjects have')} only one: {listing(names)}. "
            "Add the others, or leave these out."
        )
    return Design(subjects, paired=True, covariates=covariates)
