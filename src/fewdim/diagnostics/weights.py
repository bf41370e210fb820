"""How much each variable counts in a fitted model."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from ..core.arrays import Floats, Ints
from ..core.class_moments import class_moments
from ..core.sampling import sample_rows
from ..core.scaling import column_moments
from ..errors import InputError
from ..estimators.contract import Importance
from ..evaluation.result import Comparison
from .sources import class_numbers, fitted, method_name, variable_index

_MOST_CELLS = 20_000_000
# Importances that took a pass over the data, by fitted method. Several figures need them.
_FOUND: WeakKeyDictionary[Any, Importance] = WeakKeyDictionary()


def coefficients(source: Any, *, positive: Any = None) -> pd.DataFrame:
    """A linear model's coefficients with all scaling undone, one column for each contrast.

    `source` is a result, a `Model` or an estimator. "b vs a" is positive towards b; the `positive` class,
    by default the result's, comes first in its pairs. A transform cannot be undone, so `attrs["unit"]`
    says what a coefficient is per.
    """
    model = fitted(source)
    if (rule := model.linear_rule()) is None:
        raise InputError(f"{method_name(model)} has no coefficients. LDA, PLS-DA and the SVM do.")
    favoured = source.positive if isinstance(source, Comparison) else None
    if positive is not None:
        favoured = int(class_numbers(model.classes_, [positive])[0])
    if favoured is not None:
        rule = rule.towards(model.classes_[favoured])
    table = pd.DataFrame(
        rule.slopes.T + 0.0, variable_index(model), rule.names()
    )  # + 0 clears the sign of −0
    table.attrs["unit"] = rule.unit
    return table


def importance(source: Any) -> pd.Series:
    """One non-negative figure for each variable; the series' name says which.

    It is the VIP of a PLS model and the F statistic of F weighting. For other methods `source` must be
    a result: linear ones give their coefficient per standard deviation, and the rest the F statistic.
    Several pairs or classes give their largest.
    """
    model = fitted(source)
    if (found := model.importance()) is None:
        if not isinstance(source, Comparison):
            raise InputError(
                f"{method_name(model)} keeps no importances. Give the result of compare or evaluate."
            )
        if model.estimator_ not in _FOUND:
            _FOUND[model.estimator_] = _standardised(source) if model.linear_rule() else _f_statistics(source)
        found = _FOUND[model.estimator_]
    return pd.Series(found.values, variable_index(model), name=found.name, copy=True)


def _standardised(result: Comparison) -> Importance:
    sizes = np.abs(result.model.method.linear_rule().slopes).max(axis=0)
    if result.model.preprocessor_.scale_ != "unit":
        sizes *= column_moments(_prepared_sample(result)[0])[1]
    return Importance("Size of the standardised coefficient", sizes)


def _f_statistics(result: Comparison) -> Importance:
    X, y = _prepared_sample(result)
    name = "F statistic" if len(y) == len(result.study.data.y) else f"F statistic in {len(y):,} samples"
    return Importance(name, class_moments(X, y, len(result.classes)).f_statistics()[0])


def _prepared_sample(result: Comparison) -> tuple[Floats, Ints]:
    data = result.study.data
    rows = sample_rows(data.y, _MOST_CELLS // data.X.shape[1])
    return result.model.prepare(data.rows.subset(rows)), data.y[rows]
