"""The table of a recommended model's variables."""

import numpy as np
import pandas as pd

from ..core.arrays import Bools, Floats, Ints, indicators
from ..core.sampling import sample_rows
from ..evaluation.result import Comparison
from ..parameters import whole_number
from ..preprocessing.spectral_steps import Pretreatment
from .pls import selectivity_ratio
from .sources import is_pls, variable_index
from .weights import coefficients, importance

_MOST_RANKED_ROWS = 20_000


def variable_table(result: Comparison, top: int | None = None, *, selectivity: bool = True) -> pd.DataFrame:
    """The variables that the recommended model uses, the most important first; at most `top` of them.

    The columns are importance (`attrs["importance"]` says which), higher_in, fold_change, those of
    `differences`, missing and stability, which counts close substitutes; for a panel, a list of these
    substitutes; for a linear model of two classes, coefficient (per `attrs["unit"]`); and for a PLS model
    selectivity_ratio, which takes a pass over all the data unless `selectivity` is False.

    The fold change is the mean of the positive class, or else of the highest, over the mean of the other
    classes' means. It is NaN for a variable with negative values, and for spectra.
    """
    model, data, ranking = result.model, result.study.data, importance(result)
    columns = ranked_columns(ranking, model.support_, top)
    values = model.preprocessor_.comparable(data.X, columns)
    means = _class_means(values, data.y, data.n_classes)
    highest = np.nan_to_num(means, nan=-np.inf).argmax(axis=0)
    above = highest if result.positive is None else np.full(len(columns), result.positive)
    signed = (
        (values < 0).any(axis=0) | model.preprocessor_.is_spectral | model.preprocessor_.has(Pretreatment)
    )
    table = pd.DataFrame(
        {
            "importance": ranking.to_numpy()[columns],
            "higher_in": result.classes[highest],
            "fold_change": np.where(signed, np.nan, _fold_changes(means, above)),
            **{name: values[columns] for name, values in _effects(result).items()},
            "missing": np.isnan(data.X.take(columns, axis=1)).mean(axis=0),
            "stability": result.stability_by_column[columns],
        },
        ranking.index[columns],
    )
    table.attrs["importance"] = ranking.name
    if result.substitutes:
        table["substitutes"] = [result.study.names[result.substitutes[column]].tolist() for column in columns]
    if model.linear_rule() and data.n_classes == 2:
        found = coefficients(result)
        table["coefficient"], table.attrs["unit"] = found.to_numpy()[columns, 0], found.attrs["unit"]
    if is_pls(model) and selectivity:
        ratios = selectivity_ratio(result.model, data.rows, result.classes[data.y])
        table["selectivity_ratio"] = ratios.to_numpy()[columns].max(axis=1)
    return table


def differences(result: Comparison) -> pd.DataFrame:
    """Each variable's own difference between the classes, the clearest first.

    The columns are effect_size, p_value and q_value (the false discovery rate), from a linear model of the
    transformed values that respects groups, pairs, sites and covariates; and in_model. The effect size is in
    standard deviations within the classes: the positive one of two less the other, or else the widest gap.
    """
    table = pd.DataFrame(_effects(result) | {"in_model": result.model.support_}, variable_index(result.model))
    return table.sort_values("p_value", kind="stable")


def _effects(result: Comparison) -> dict[str, Floats]:
    effects, sign = result.effects, -1 if len(result.classes) == 2 and result.positive == 0 else 1
    return {"effect_size": sign * effects.sizes, "p_value": effects.p_values, "q_value": effects.q_values}


def ranked_columns(ranking: pd.Series, support: Bools, top: int | None) -> Ints:
    used = np.flatnonzero(support)
    order = np.argsort(-ranking.to_numpy()[used], kind="stable")
    return used[order[: None if top is None else whole_number("top", top)]]


def _class_means(values: Floats, y: Ints, n_classes: int) -> Floats:
    """NaN where a class has no value."""
    members, present = indicators(y, n_classes).T, ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return (members @ np.where(present, values, 0)) / (members @ present)


def _fold_changes(means: Floats, above: Ints) -> Floats:
    others = (np.arange(len(means))[:, None] != above) & ~np.isnan(means)
    with np.errstate(divide="ignore", invalid="ignore"):
        return means[above, np.arange(len(above))] * others.sum(axis=0) / means.sum(axis=0, where=others)


def class_quartiles(result: Comparison, columns: Ints) -> Floats:
    """Each class's quartiles as percentiles of all samples, (classes, 3, columns); NaN without values."""
    y = result.study.data.y
    rows = sample_rows(y, _MOST_RANKED_ROWS)
    values = result.model.preprocessor_.comparable(result.study.data.X, columns)
    ranks = pd.DataFrame(values[rows]).rank()
    percentiles = 100 * (ranks - 0.5) / ranks.count()
    quartiles = percentiles.groupby(y[rows]).quantile(np.array([0.25, 0.5, 0.75]))
    return quartiles.to_numpy().reshape(len(result.classes), 3, len(columns))
