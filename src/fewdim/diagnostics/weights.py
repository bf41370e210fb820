"""How much each variable counts in a fitted model."""

from itertools import combinations
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from ..core.arrays import Floats, Ints
from ..core.class_moments import class_moments
from ..core.scaling import column_moments
from ..errors import InputError
from ..estimators.linear import LinearClassifier
from ..estimators.svm import LinearSVM
from ..evaluation.result import Comparison
from ..preprocessing.transforms import LOGARITHMIC
from .parts import Parts, class_names, class_numbers, pair_name
from .sampling import sample_rows

_MOST_CELLS = 20_000_000
# Importances that took a pass over the data, with the fit they belong to. Several figures need them.
_FOUND: WeakKeyDictionary[Any, tuple[Any, pd.Series]] = WeakKeyDictionary()


def is_linear(parts: Parts) -> bool:
    return isinstance(parts.members[0], LinearClassifier | LinearSVM)


def coefficients(source: Any, *, positive: Any = None) -> pd.DataFrame:
    """A linear model's coefficients with all scaling undone, one column for each contrast.

    `source` is a result, a `Model` or an estimator. "b vs a" is positive towards b; the `positive` class,
    by default the result's, comes first in its pairs. A transform cannot be undone, so `attrs["unit"]`
    says what a coefficient is per.
    """
    parts = Parts.of(source)
    if not is_linear(parts):
        raise InputError(f"{type(parts.method).__name__} has no coefficients. LDA, PLS-DA and the SVM do.")
    favoured = source.positive if isinstance(source, Comparison) else None
    if positive is not None:
        favoured = int(class_numbers(parts.whole.classes_, [positive])[0])
    values, names = _contrasts(parts, favoured)
    if parts.preprocessor is not None and parts.preprocessor.scale_ != "none":
        values *= parts.preprocessor.scale_weights_
    table = pd.DataFrame(values.T + 0.0, parts.index(), names)  # adding zero clears the sign of −0
    table.attrs["unit"] = coefficient_unit(parts)
    return table


def _contrasts(parts: Parts, favoured: int | None = None) -> tuple[Floats, list[str]]:
    """The coefficients of the prepared variables, (contrasts, variables), and the contrasts' names."""
    classes, values = parts.whole.classes_, np.vstack([member.coef_ for member in parts.members])
    if len(classes) > 2 and isinstance(parts.method, LinearClassifier):
        return values - values.mean(axis=0), class_names(classes)
    pairs = list(combinations(range(len(classes)), 2))
    values[[first == favoured for first, _ in pairs]] *= -1
    return values, [pair_name(classes, *(pair[::-1] if pair[0] == favoured else pair)) for pair in pairs]


def coefficient_unit(parts: Parts) -> str:
    transformation = "none" if parts.preprocessor is None else parts.preprocessor.transformation_
    if transformation == "none":
        return "original unit"
    unclear = transformation in LOGARITHMIC and transformation != "log"
    return f"unit on the {transformation} scale" + " (a log scale)" * unclear


def importance(source: Any) -> pd.Series:
    """One non-negative figure for each variable; the series' name says which.

    It is the VIP of a PLS model and the F statistic of F weighting. For other methods `source` must be
    a result: linear ones give their coefficient per standard deviation, and the rest the F statistic.
    Several pairs or classes give their largest.
    """
    parts = Parts.of(source)
    if parts.is_pls:
        name = "VIP" if len(parts.members) == 1 else "Largest VIP among the pairs"
        return parts.series(np.max([member.vip_ for member in parts.members], axis=0), name)
    if hasattr(parts.method, "f_statistics_"):
        return parts.series(parts.method.f_statistics_, "F statistic")
    if not isinstance(source, Comparison):
        raise InputError(
            f"{type(parts.method).__name__} keeps no importances. Give the result of compare or evaluate."
        )
    if source.model not in _FOUND or _FOUND[source.model][0] is not parts.method:
        _FOUND[source.model] = (
            parts.method,
            (_standardised if is_linear(parts) else _f_statistics)(source, parts),
        )
    return _FOUND[source.model][1].copy()


def _standardised(result: Comparison, parts: Parts) -> pd.Series:
    sizes = np.abs(_contrasts(parts)[0]).max(axis=0)
    if result.model.preprocessor_.scale_ != "unit":
        sizes *= column_moments(_prepared_sample(result)[0])[1]
    return parts.series(sizes, "Size of the standardised coefficient")


def _f_statistics(result: Comparison, parts: Parts) -> pd.Series:
    for outcome in result.methods.values():  # F weighting has them already, from the same prepared rows
        if outcome.assessment and hasattr(outcome.assessment.model.estimator_, "f_statistics_"):
            return importance(outcome.assessment.model)
    X, y = _prepared_sample(result)
    name = "F statistic" if len(y) == len(result.study.data.y) else f"F statistic in {len(y):,} samples"
    return parts.series(class_moments(X, y, len(result.classes)).f_statistics()[0], name)


def _prepared_sample(result: Comparison) -> tuple[Floats, Ints]:
    data = result.study.data
    rows = sample_rows(data.y, _MOST_CELLS // data.X.shape[1])
    return result.model.preprocessor_._apply(data.X[rows]), data.y[rows]
