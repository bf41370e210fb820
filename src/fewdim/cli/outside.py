"""What `fewdim predict` says of samples that are unlike the training data."""

import numpy as np
import pandas as pd

from ..errors import counted, listing
from ..model.raw_values import MISSING, SCALE

NONE_OF_THESE = "none of these"
UNCHECKED = (
    "This model has no check for unfamiliar samples, so none was made: even a flat line would get a class. "
    "A model from 'fewdim compare --save' or 'fewdim fit --save' has one."
)


def alarm(scores: pd.DataFrame, *, is_interpolated: bool) -> str | None:
    """For a table that is mostly outside, with the likely cause."""
    outside = scores[scores["outside"]]
    if 2 * len(outside) <= len(scores):
        return None
    opening = "The sample is" if len(scores) == 1 else f"{len(outside):,} of the {len(scores):,} samples are"
    return (
        f"{opening} outside the training data, so the model does not apply. "
        f"{_cause(outside, is_interpolated)}"
    )


def _cause(outside: pd.DataFrame, is_interpolated: bool) -> str:
    reason = outside["reason"].mode()[0] if "reason" in outside else None
    if reason == MISSING:
        return "The values are mostly missing. Check the file, and leave out columns that were not measured."
    if reason and reason != SCALE and reason.startswith(SCALE):
        return f"The cause is {reason}: check that covariate's unit."
    if reason != SCALE:
        last = "the resolution of their other axis" if is_interpolated else "columns with the wrong names"
        return (
            "The values are unlike any class. The likely cause is another material, instrument, "
            f"batch or pretreatment, or {last}."
        )
    size = float(outside.loc[outside["reason"] == SCALE, "size"].median())
    factor = float(f"{max(size, 1 / size):.2g}")
    cause = "other units, or a logarithm that was taken of only one of the two tables"
    if 50 <= factor <= 200:
        cause = "percentages in place of fractions" if size > 1 else "fractions in place of percentages"
        cause += ", or other units"
    direction = "larger" if size > 1 else "smaller"
    return (
        f"The values are on another scale, about {factor:,g} times {direction}. The likely cause is {cause}."
    )


def summary(scores: pd.DataFrame, names: np.ndarray, *, is_withheld: bool) -> str | None:
    is_outside = scores["outside"].to_numpy()
    if not is_outside.any():
        return None
    sentence = (
        f"Outside the training data: {counted(int(is_outside.sum()), 'sample')} "
        f"({listing(names[is_outside])})."
    )
    if not is_withheld:
        return f"{sentence} Distrust their predictions."
    reasons = ", ".join(
        f"{count:,} {reason}" for reason, count in scores["reason"][is_outside].value_counts().items()
    )
    remark = " About 1 in 25 ordinary samples is outside too." if is_outside.mean() < 0.2 else ""
    return f"{sentence} They get no class ({reasons}).{remark}"


def withheld(results: pd.DataFrame, probabilities: list[str]) -> pd.DataFrame:
    """With no class and no probabilities for the samples that are outside."""
    results = results.assign(closest=results["predicted"], predicted=results["predicted"].astype(object))
    results.loc[results["outside"], "predicted"] = NONE_OF_THESE
    results.loc[results["outside"], probabilities] = np.nan
    return results
