"""Figures of what a method tried while it tuned itself."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..core.arrays import first_best
from ..diagnostics.parts import Parts
from ..errors import InputError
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
# The first of these columns that a path has is what it varied.
_AXES = {"n_features": "Variables kept", "n_components": "Components", "n_neighbors": "Neighbours, k"}
_MOST_STEPS, _MOST_PAIRS = 30, 45


def has_path(source: Any) -> bool:
    """Whether `tuning` has something to draw."""
    members = Parts.of(source).members
    path = getattr(members[0], "path_", None)
    if not isinstance(path, pd.DataFrame) or "tuning_score" not in path or path.empty:
        return False
    return len(members) == 1 or "action" not in path  # pairs' steps share no axis


def tuning(source: Any, *, ax: Axes | None = None) -> Axes:
    """The tuning path, with the best and the chosen setting: by components, variables, steps or k.

    `source` is a result, a `Model` or an estimator. A pairwise method has one line for each pair.
    The scores were optimised, so they do not estimate the accuracy on new samples.
    """
    parts = Parts.of(source)
    if not has_path(source):
        raise InputError(f"{type(parts.method).__name__} has no tuning path to draw.")
    if "action" in parts.members[0].path_:
        return _steps(parts, ax)
    varied = next(column for column in _AXES if column in parts.members[0].path_)
    alone = len(parts.members) == 1
    keys = [
        key("chosen", **_CHOSEN),
        key("best", **_BEST) if alone else key("one pair of classes", color=GREY),
    ]
    by_loss = alone and getattr(parts.method, "rule", None) == "cv"
    keys += [key("1 − loss, which decides", **_LOSS)] * by_loss
    ax = canvas(
        ax, _AXES[varied], "Tuning error (optimistic)" if varied == "n_neighbors" else _SCORE, keys=keys
    )
    for member in parts.members[:_MOST_PAIRS]:
        _draw_path(ax, member, varied, alone)
    if by_loss:
        ax.plot(parts.method.path_[varied], 1 - parts.method.path_["tuning_loss"], **_LOSS)
    if varied == "n_features":
        sizes = np.concatenate([member.path_[varied] for member in parts.members])
        count_axis(ax, sizes.min(), sizes.max())
    else:
        whole_ticks(ax)
    ax.margins(y=0.08)
    return ax


def _draw_path(ax: Axes, model: Any, varied: str, alone: bool) -> None:
    # Of several kernels or neighbourhoods, each k shows its best.
    scores = model.path_.groupby(varied)["tuning_score"].max()
    shown = 1 - scores if varied == "n_neighbors" else scores
    chosen = model.support_.sum() if varied == "n_features" else getattr(model, f"{varied}_")
    marker = "." if alone and len(scores) < 30 else ""
    ax.plot(shown.index, shown, color=GREY, linewidth=1.3 if alone else 0.7, marker=marker)
    if alone:
        best = first_best(scores.fillna(-np.inf).to_numpy())
        ax.plot(shown.index[best], shown.iloc[best], **_BEST)
    ax.plot(chosen, shown.get(chosen, np.nan), zorder=3, **_CHOSEN)


def _steps(parts: Parts, ax: Axes | None) -> Axes:
    path = parts.method.path_.tail(_MOST_STEPS)
    signs = np.where(path["action"] == "in", "+", "−")
    rows = [f"{sign} {name}" for sign, name in zip(signs, parts.names[path["column"]], strict=True)]
    ax = canvas(ax, _SCORE, keys=[key("chosen", **_CHOSEN)], rows=rows, height=max(0.8, ROW * len(rows)))
    ax.plot(path["tuning_score"], range(len(path)), color=GREY, marker=".")
    ax.plot(path["tuning_score"].iloc[-1], len(path) - 1, **_CHOSEN)
    return ax


def eigenvalues(source: Any, *, ax: Axes | None = None) -> Axes:
    """The between-class variance along each direction of a projection; those in use are darker."""
    method = Parts.of(source).method
    if not hasattr(method, "eigenvalues_"):
        raise InputError(f"{type(method).__name__} has no eigenvalues. BetweenClassProjection does.")
    values = method.eigenvalues_[:50]
    ax = canvas(ax, "Direction", "Between-class variance")
    places = np.arange(1, len(values) + 1)
    ax.bar(places, values, color=np.where(places <= len(method.components_), ACCENT, MUTED))
    ax.set_xlim(0.2, len(values) + 0.8)
    whole_ticks(ax)
    return ax
