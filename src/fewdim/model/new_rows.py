"""What a model needs to know of new rows: their values by name, their subjects and their covariates."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.arrays import Bools, Floats, Ints
from ..design.covariates import Coding, encode_covariates
from ..design.design import Design
from ..errors import InputError, counted, listing
from ..estimators.inputs import column_names, columns_by_name, encode_keys, named_columns, numbers_in
from ..preprocessing.axis import resampling_of


class Matched(NamedTuple):
    values: Floats  # in the model's columns
    given: Bools  # which of these the table has
    note: str | None = None  # if they were matched by position
    is_interpolated: bool = False


def band_readings(X: Any, names: NDArray, bands: Ints, used: Bools) -> Matched | None:
    """If the table has only one value for each band, under the name of its middle point, as filters give."""
    is_given = pd.Index(names, dtype=object).isin(np.asarray(column_names(X)))
    required = np.isin(bands, bands[used])
    if not np.array_equal(is_given & required, used) or np.array_equal(required, used):
        return None
    matrix = np.full((len(X), len(names)), np.nan)
    matrix[:, required] = columns_by_name(X, names[used])[:, np.searchsorted(bands[used], bands[required])]
    return Matched(matrix, required)


def matched_columns(
    X: Any, names: NDArray, required: Bools, *, on_axis: bool, others: bool = False, source: str = "X"
) -> Matched:
    """A frame's values under these names; with `on_axis`, perhaps by their positions.

    Only the required ones are read, unless `others` are wanted too. The rest is NaN.
    """
    own = pd.Index(column_names(X), dtype=object)
    is_given = pd.Index(names, dtype=object).isin(own)
    if on_axis and not is_given[required].all() and (resampling := resampling_of(own, names)):
        resampling.require(required, source)
        values = resampling.apply(columns_by_name(X, own[resampling.given.places].to_numpy()))
        return Matched(
            values, resampling.covered_columns, resampling.note(source), not resampling.same_points
        )
    matrix, further = np.full((len(X), len(names)), np.nan), is_given & ~required & others
    if required.any():
        matrix[:, required] = columns_by_name(X, names[required])
    if further.any():
        firsts = np.flatnonzero(~own.duplicated())
        matrix[:, further] = numbers_in(X, firsts[own[firsts].get_indexer(pd.Index(names[further]))])
    return Matched(matrix, required | further)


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
