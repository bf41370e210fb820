"""What a model with a design needs to know of new rows: their subjects and their covariates."""

from typing import Any

import numpy as np
import pandas as pd

from ..design.covariates import Coding, encode_covariates
from ..design.design import Design
from ..errors import InputError, counted, listing
from ..estimators.inputs import encode_keys, named_columns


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
