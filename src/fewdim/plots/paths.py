"""Figures of what a method tried while it tuned itself."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..core.arrays import first_best
from ..diagnostics.sources import (
    fitted,
    method_name,
)
from ..errors import InputError
from ..estimators.base import Estimator
from ..estimators.contract import TuningPath
from ..estimators.projection import BetweenClassAxes
from .canvas import ACCENT, GREY, MUTED, ROW, canvas, count_axis, key, whole_ticks

_CHOSEN: dict[str, Any] = {"color": ACCENT, "marker": "D", "markersize": 5.5, "linestyle": "none"}
_BEST: dict[str, Any] = {
    "color": GREY,
    "marker": "o",
    "markersize": 11,
    "fillstyle": "none",
    "linestyle": "none",
}
_LOSS: dict[str, Any] = {"color": ACCENT, "linestyle": "--", "linewidth": 1}
_SCORE = "Tuning score (optimistic)"
_AXES = {"n_features": "Variables kept", "n_components": "Components", "n_neighbors": "Neighbours, k"}
_MOST_STEPS, _MOST_PAIRS = 30, 45


def has_path(source: Any) -> bool:
    """Whether `tuning` has something to draw."""
    members = fitted(source).members()
    path = members[0].tuning_path()
    if path is None or not len(path.columns["tuning_score"]):
        return False
    return len(members) == 1 or path.varied != "action"  # pairs' steps share no axis


def tuning(source: Any, *, ax: Axes | None = None) -> Axes:
    """The tuning path, with the best and the chosen setting: by components, variables, steps or k.

    `source` is a result, a `Model` or an estimator. A pairwise method has one line for each pair.
    The scores were optimised, so they do not estimate the accuracy on new samples.
    """
    model = fitted(source)
    if not has_path(model):
        raise InputError(f"{method_name(model)} has no tuning path to draw.")
    paths = [member.tuning_path() for member in model.members()]
    varied, alone = paths[0].varied, len(paths) == 1
    if varied == "action":
        return _steps(paths[0].table(), ax)
    keys = [
        key("chosen", **_CHOSEN),
        key("best", **_BEST) if alone else key("one pair of classes", color=GREY),
    ]
    if loss := alone and paths[0].loss:
        keys.append(key("1 − loss, which decides", **_LOSS))
    y_label = "Tuning error (optimistic)" if varied == "n_neighbors" else _SCORE
    ax = canvas(ax, _AXES.get(varied, varied), y_label, keys=keys)
    for path in paths[:_MOST_PAIRS]:
        _draw_path(ax, path, alone)
    if loss:
        ax.plot(paths[0].columns[varied], np.subtract(1, paths[0].columns[loss]), **_LOSS)
    if varied == "n_features":
        sizes = np.concatenate([path.columns[varied] for path in paths])
        count_axis(ax, sizes.min(), sizes.max())
    else:
        whole_ticks(ax)
    ax.margins(y=0.08)
    return ax


def _draw_path(ax: Axes, path: TuningPath, alone: bool) -> None:
    # Of several kernels or neighbourhoods, each k shows its best.
    scores = path.table().groupby(path.varied)["tuning_score"].max()
    shown = 1 - scores if path.varied == "n_neighbors" else scores
    chosen = path.columns[path.varied][path.chosen]
    marker = "." if alone and len(scores) < 30 else ""
    ax.plot(shown.index, shown, color=GREY, linewidth=1.3 if alone else 0.7, marker=marker)
    if alone:
        best = first_best(scores.fillna(-np.inf).to_numpy())
        ax.plot(shown.index[best], shown.iloc[best], **_BEST)
    ax.plot(chosen, shown.get(chosen, np.nan), zorder=3, **_CHOSEN)


def _steps(taken: pd.DataFrame, ax: Axes | None) -> Axes:
    path = taken.tail(_MOST_STEPS)
    signs = np.where(path["action"] == "in", "+", "−")
    rows = [f"{sign} {name}" for sign, name in zip(signs, path["variable"], strict=True)]
    ax = canvas(ax, _SCORE, keys=[key("chosen", **_CHOSEN)], rows=rows, height=max(0.8, ROW * len(rows)))
    ax.plot(path["tuning_score"], range(len(path)), color=GREY, marker=".")
    ax.plot(path["tuning_score"].iloc[-1], len(path) - 1, **_CHOSEN)
    return ax


def projection_of(model: Estimator) -> BetweenClassAxes | None:
    """The method, if it is one projection and still has its eigenvalues."""
    [method, *others] = model.members()
    return (
        method if isinstance(method, BetweenClassAxes) and len(method.eigenvalues_) and not others else None
    )


def eigenvalues(source: Any, *, ax: Axes | None = None) -> Axes:
    """The between-class variance along each direction of a projection; those in use are darker."""
    model = fitted(source)
    if not (method := projection_of(model)):
        raise InputError(f"{method_name(model)} has no eigenvalues. BetweenClassProjection does.")
    values = method.eigenvalues_[:50]
    ax = canvas(ax, "Direction", "Between-class variance")
    places = np.arange(1, len(values) + 1)
    ax.bar(places, values, color=np.where(places <= len(method.components_), ACCENT, MUTED))
    ax.set_xlim(0.2, len(values) + 0.8)
    whole_ticks(ax)
    return ax
