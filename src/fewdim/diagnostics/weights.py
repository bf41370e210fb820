"""How much each variable counts in a fitted model."""

from typing import Any

import pandas as pd

from ..errors import InputError
from ..evaluation.result import Comparison
from .sources import class_numbers, fitted, method_name, variable_index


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
    found = source.importance if isinstance(source, Comparison) else model.importance()
    if found is None:
        raise InputError(
            f"{method_name(model)} keeps no importances. Give the result of compare or evaluate."
        )
    return pd.Series(found.values, variable_index(model), name=found.name, copy=True)
