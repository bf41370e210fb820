"""All that a model can tell of whether new rows are like its training data."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..core.arrays import Bools
from ..errors import InputError
from ..estimators.base import Rows
from .raw_values import MISSING, SCALE

if TYPE_CHECKING:
    from .model import Model

_SHARPENING = 0.35  # of the second differences: about what sampling half as finely takes away


def outside_table(model: "Model", rows: Rows, given: Bools, interpolated: bool) -> pd.DataFrame:
    """What `Model.outlier_scores` returns. The new table had the `given` variables."""
    prepared, columns = model.preprocessor_.apply(*rows), dict[str, np.ndarray]()
    if (domain := model.domain_) is not None:
        t2, q = domain.distances(prepared)
        columns = {"t2": t2, "q": q, "outside": (t2 > domain.t2_limit) | (q > domain.q_limit)}
    if model.novelty_ is None:
        if not columns:
            raise InputError("This model file has no check for unfamiliar samples. Fit the model again.")
        return pd.DataFrame(columns)
    sample = rows.X, prepared, given, model.preprocessor_, model.support_
    found = model.novelty_.judge(*sample)
    if interpolated and found["outside"].any():
        lenient, is_steady = model.novelty_.allowing_for_blur().judge(*sample), _withstand_blur(model, rows)
        found = {name: np.where(is_steady, lenient[name], values) for name, values in found.items()}
    if model.covariate_rule_ is not None:
        names = model.covariate_rule_.out_of_range(rows.design)
        reasons = np.where(
            (names != "") & (found["reason"] != MISSING), f"{SCALE} of " + names, found["reason"]
        )
        found |= {"reason": reasons, "outside": reasons != ""}
    return pd.DataFrame(columns | found)


def _withstand_blur(model: "Model", rows: Rows) -> Bools:
    """Which spectra keep their class if their peaks are a little sharper or softer."""
    bends = _SHARPENING * np.nan_to_num(np.diff(np.pad(rows.X, ((0, 0), (1, 1)), mode="edge"), 2))
    sharper, plain, softer = (model.predict(rows._replace(X=rows.X + sign * bends)) for sign in (-1, 0, 1))
    return (sharper == plain) & (softer == plain)
