"""How much each variable counts in a model of a study."""

import numpy as np

from ..core.class_moments import class_moments
from ..core.sampling import sample_rows
from ..core.scaling import column_moments
from ..estimators.base import Training
from ..estimators.contract import Importance
from ..model.model import Model

_MOST_CELLS = 20_000_000


def importance_in(model: Model, data: Training) -> Importance:
    """The method's own measure; or else its standardised coefficients; or else the F statistic."""
    if (own := model.importance()) is not None:
        return own
    rows = sample_rows(data.y, _MOST_CELLS // data.X.shape[1])
    if (rule := model.method.linear_rule()) is not None:
        sizes = np.abs(rule.slopes).max(axis=0)
        if model.preprocessor_.scale_ != "unit":
            sizes *= column_moments(model.prepare(data.rows.subset(rows)))[1]
        return Importance("Size of the standardised coefficient", sizes)
    moments = class_moments(model.prepare(data.rows.subset(rows)), data.y[rows], data.n_classes)
    name = "F statistic" if len(rows) == len(data.y) else f"F statistic in {len(rows):,} samples"
    return Importance(name, moments.f_statistics()[0])
