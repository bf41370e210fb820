"""Figures of the variables: as a line over numeric names such as wavelengths, and otherwise as bars."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .. import diagnostics
from ..core.arrays import Floats, Ints, ceil_div
from ..diagnostics.sources import (
    fitted,
    variable_index,
)
from ..diagnostics.variables import class_quartiles, ranked_columns
from ..errors import InputError, listing
from ..evaluation.result import Comparison
from ..model.model import Model
from ..preprocessing.axis import positions_of
from .canvas import ACCENT, DASHED, FAINT, MUTED, ROW, canvas
from .classes import class_keys, class_style, colour
from .text import shortened

_FEWEST_FOR_A_LINE = 20
_MOST_DODGED_CLASSES = 6


def importance(source: Any, *, top: int = 15, ax: Axes | None = None) -> Axes:
    """`diagnostics.importance` of a result, a `Model` or an estimator: VIP, F or the coefficients' size."""
    values = diagnostics.importance(source)
    ax, is_line = _profile(ax, values, fitted(source), str(values.name), top)
    if values.name == "VIP":  # its mean square is 1
        (ax.axhline if is_line else ax.axvline)(1, **DASHED)
    return ax


def coefficients(source: Any, *, contrast: str | None = None, top: int = 15, ax: Axes | None = None) -> Axes:
    """One column of `diagnostics.coefficients`, by default the first.

    Their sizes depend on the variables' units, so the bars of a result are ranked by importance.
    """
    table = diagnostics.coefficients(source)
    if contrast is not None and contrast not in table:
        raise InputError(f"There is no contrast {contrast!r}. Choose from {listing(table)}.")
    values = table[contrast or table.columns[0]]
    ranking = diagnostics.importance(source) if isinstance(source, Comparison) else values.abs()
    label = f"Coefficient, {shortened(values.name, 1.4)}"
    return _profile(ax, values, fitted(source), label, top, ranking)[0]


def stability(result: Comparison, *, top: int = 15, ax: Axes | None = None) -> Axes:
    """The share of the outer folds that selected each variable, or a close substitute for it."""
    shares = pd.Series(result.stability_by_column, variable_index(result.model))
    ax, is_line = _profile(ax, shares, result.model, "Share of folds", top, diagnostics.importance(result))
    (ax.set_ylim if is_line else ax.set_xlim)(0, 1.02)
    return ax


def _profile(
    ax: Axes | None, values: pd.Series, model: Any, label: str, top: int, ranking: pd.Series | None = None
) -> tuple[Axes, bool]:
    """Draw one figure per variable, and say whether that made a line."""
    used, is_spectral = model.used_variables(), isinstance(model, Model) and model.preprocessor_.is_spectral
    positions = _numeric_positions(values.index, is_spectral)
    if positions is not None:
        ax = canvas(ax, "Variable", label)
        kept = line_points(values.to_numpy())
        ax.axhline(0, color=MUTED, linewidth=0.8)
        ax.plot(positions[kept], values.to_numpy()[kept], color=ACCENT, linewidth=0.9)
        ax.set_xlim(positions[0], positions[-1])  # wavenumbers fall from left to right
        return ax, True
    if not used.any():
        raise InputError("This model uses no variables.")
    columns = ranked_columns(values if ranking is None else ranking, used, top)
    ax = canvas(ax, label, rows=list(values.index[columns]), height=max(0.6, ROW * len(columns)))
    ax.barh(range(len(columns)), values.iloc[columns], height=0.65, color=ACCENT)
    return ax, False


def _numeric_positions(names: pd.Index, is_spectral: bool) -> Floats | None:
    """Of many names that rise or fall throughout. x1, x2, … are positions only in spectra."""
    if len(names) < _FEWEST_FOR_A_LINE or not (is_spectral or str(names[0]).lstrip("-")[:1].isdecimal()):
        return None
    return positions_of(names)


def line_points(values: Floats, n_stretches: int = 600) -> Ints:
    """The lowest and highest point of each stretch of a line, so that thinning loses no peak."""
    size = ceil_div(len(values), n_stretches)
    stretches = np.pad(values, (0, -len(values) % size), mode="edge").reshape(-1, size)
    starts = size * np.arange(len(stretches))
    return np.union1d(starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1))


def top_variables(result: Comparison, *, top: int = 6, ax: Axes | None = None) -> Axes:
    """Each class's median and quartiles of the most important variables, as percentiles of all samples."""
    ranking, n_classes = diagnostics.importance(result), len(result.classes)
    columns = ranked_columns(ranking, result.model.support_, top)
    if not len(columns):
        raise InputError("This model uses no variables.")
    dodged = n_classes <= _MOST_DODGED_CLASSES
    height = len(columns) * (max(0.42, 0.09 * n_classes) if dodged else 0.42)
    names, keys = list(ranking.index[columns]), class_keys(result.classes)
    ax = canvas(ax, "Percentile among all samples", keys=keys, rows=names, height=max(height, 0.8))
    places = np.arange(len(columns))
    ax.hlines(places[1:] - 0.5, -3, 103, color=FAINT, linewidth=0.8)
    for k, (low, median, high) in enumerate(class_quartiles(result, columns)):
        heights = places + 0.75 * ((k + 0.5) / n_classes - 0.5)
        if dodged:
            ax.hlines(heights, low, high, color=colour(k), linewidth=1.3)
        ax.plot(median, heights, **class_style(k, 5 if dodged else 4))
    ax.set_xlim(-3, 103)
    ax.set_xticks([0, 25, 50, 75, 100])
    return ax
