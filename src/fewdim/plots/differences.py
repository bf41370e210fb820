"""Every variable's own difference between the classes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..core.arrays import ceil_div
from ..diagnostics.variables import differences
from ..evaluation.result import Comparison
from .canvas import ACCENT, DASHED, INK, MUTED, canvas, key
from .text import PLAIN, labels

Q_LIMIT = 0.1
_MOST_POINTS, _MOST_NAMED = 2000, 5
_IN_MODEL: dict[str, Any] = {"color": ACCENT, "marker": "o", "markersize": 3.5, "linestyle": "none"}
_OTHER: dict[str, Any] = {"color": MUTED, "marker": "o", "markersize": 2.5, "linestyle": "none"}


def volcano(result: Comparison, *, ax: Axes | None = None) -> Axes:
    """Effect size against p-value. Of very many variables, the clearest 1,000 and a sample of the rest."""
    table = differences(result).dropna(subset="effect_size")
    table["height"] = -np.log10(table["p_value"].clip(lower=1e-300))
    discoveries = table[table["q_value"] <= Q_LIMIT]
    keys = [key("in the model", **_IN_MODEL), key("others", **_OTHER)]
    keys += [key(f"q = {Q_LIMIT}", **DASHED)] if len(discoveries) else []
    ax = canvas(ax, "Effect size, in standard deviations", "−log10 p", keys=keys, right=1.2)
    clearest = min(_MOST_POINTS // 2, len(table))
    shown = table.iloc[np.r_[:clearest, clearest : len(table) : ceil_div(len(table) + 1, _MOST_POINTS // 2)]]
    for style, points in ((_OTHER, shown[~shown["in_model"]]), (_IN_MODEL, shown[shown["in_model"]])):
        ax.plot(points["effect_size"], points["height"], markeredgewidth=0, **style)
    if len(discoveries):
        ax.axhline(discoveries["height"].min(), **DASHED)
    ax.set_ylim(bottom=0)
    named = discoveries.head(_MOST_NAMED)
    leader = {"arrowstyle": "-", "color": MUTED, "linewidth": 0.6, "relpos": (0, 0.5)}
    for place, (name, point) in enumerate(zip(labels(named.index, 1.05), named.itertuples(), strict=True)):
        spot = point.effect_size, point.height
        beside = 1.04, 0.96 - 0.09 * place
        ax.annotate(
            name, spot, beside, textcoords="axes fraction", arrowprops=leader, va="center", color=INK, **PLAIN
        )
    return ax
