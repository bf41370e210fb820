"""Figures of a PLS model: scores, explained variance and outliers."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from numpy.typing import ArrayLike, NDArray

from ..core.arrays import Floats, Ints
from ..diagnostics.ellipses import class_ellipse
from ..diagnostics.pls import opls_scores
from ..diagnostics.sources import (
    class_numbers,
    fitted,
    pls_member,
)
from ..diagnostics.view import PLSView, pls_view
from ..errors import InputError
from ..estimators.projection import BetweenClassAxes
from ..evaluation.result import Comparison
from ..model.model import Model
from .canvas import ACCENT, DASHED, GREY, MUTED, ROW, canvas, key, whole_ticks
from .classes import class_keys, colour, draw_ellipse, draw_points

_MOST_FLAGGED = 300


def scores(
    source: Any,
    X: Any = None,
    y: ArrayLike | None = None,
    *,
    classes: ArrayLike | None = None,
    held_out: bool = True,
    opls: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """The first two scores, with each class's 95% ellipse.

    Parameters
    ----------
    source : a result or its `pls_view`; or a fitted PLS model or projection, with X and y
    classes : the classes to show, such as one pair
    held_out : bool
        For a result, whether each row is scored by a model that never saw it. Fitted scores separate even
        noise.
    opls : bool
        For two classes, show the predictive and the first orthogonal score.
    """
    if isinstance(source, Comparison):
        source = pls_view(source, classes=classes)
    if isinstance(source, PLSView):
        points, codes, names = _view_scores(source, held_out, opls), source.y, source.classes
        kind = ", held out" if held_out else ", fitted"
    else:
        points, codes, names = _model_scores(source, X, y, classes, opls)
        kind = ""
    if classes is not None:
        shown = np.isin(codes, class_numbers(names, classes))
        points, codes = points[shown], codes[shown]
    first, second = ("Predictive score", "Orthogonal score") if opls else ("Component 1", "Component 2")
    if points.shape[1] < 2 or not points[:, 1].any():
        return _strips(ax, first + kind, points[:, 0], codes, names)
    ax = canvas(ax, first + kind, second + kind, keys=class_keys(names, codes), height=2.7)
    _ellipses(ax, points[:, :2], codes)
    draw_points(ax, points[:, :2], codes)
    return ax


def _view_scores(view: PLSView, held_out: bool, opls: bool) -> Floats:
    if not opls:
        return view.held_out if held_out else view.fitted
    points = view.opls_held_out if held_out else view.opls_fitted
    if points is None:
        raise InputError("OPLS-DA is for two classes. Name them with classes=.")
    return points


def _model_scores(model: Any, X: Any, y: Any, classes: Any, opls: bool) -> tuple[Floats, Ints, NDArray]:
    if X is None or y is None:
        raise InputError("A model keeps no samples. Give X and y as well, or give the result of compare.")
    model = fitted(model)
    if opls:
        points = opls_scores(model, X, y, classes=classes).to_numpy()
    elif isinstance(axes := model.members()[0], BetweenClassAxes):
        points = axes.on_axes(model.prepare(X))
    else:
        points = pls_member(model, classes).component_scores(model.prepare(X))
    return points, class_numbers(model.classes_, y), model.classes_


def _ellipses(ax: Axes, points: Floats, y: Ints) -> None:
    present = np.unique(y)
    for k in present:
        if ellipse := class_ellipse(points[y == k]):
            fill = to_rgba(colour(k), 0.08 if len(present) <= 8 else 0)
            draw_ellipse(ax, ellipse, edgecolor=to_rgba(colour(k), 0.7), facecolor=fill, linewidth=0.8)


def _strips(ax: Axes | None, label: str, values: Floats, y: Ints, classes: NDArray) -> Axes:
    """A single score, with one band for each class."""
    present, bands = np.unique(y, return_inverse=True)
    ax = canvas(ax, label, rows=list(classes[present]), height=max(1.4, ROW * len(present)))
    jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(y))
    draw_points(ax, np.column_stack([values, bands + jitter]), y)
    return ax


def explained(source: Comparison | PLSView, *, ax: Axes | None = None) -> Axes:
    """Cumulative R²X and R²Y, which are fitted, and Q², which is held out."""
    table = (pls_view(source) if isinstance(source, Comparison) else source).explained
    lines: dict[str, tuple[str, dict[str, Any]]] = {
        "r2x": ("R²X", {"color": GREY, "marker": "s", "linestyle": ":", "markersize": 3}),
        "r2y": ("R²Y", {"color": GREY, "marker": "o", "markersize": 4}),
        "q2": ("Q², held out", {"color": ACCENT, "marker": "D", "markersize": 4}),
    }
    ax = canvas(
        ax, "Components", "Share of variance", keys=[key(name, **style) for name, style in lines.values()]
    )
    ax.axhline(0, color=MUTED, linewidth=0.8)
    for column, (_, style) in lines.items():
        ax.plot(table.index, table[column], linewidth=1.3, **style)
    ax.set_ylim(top=1.04)
    ax.set_xlim(0.5, len(table) + 0.5)
    whole_ticks(ax)
    return ax


def outliers(source: Any, X: Any = None, y: ArrayLike | None = None, *, ax: Axes | None = None) -> Axes:
    """Hotelling's T² against the Q residual, with their 99% limits.

    `source` is a result whose model is PLS, or such a `Model` with the rows X and, if known, their classes.
    """
    model = fitted(source)
    if isinstance(source, Comparison) and X is None:
        X, y = source.study.data.rows, source.classes[source.study.data.y]
    if X is None or not isinstance(model, Model) or model.domain_ is None:
        raise InputError("Outliers need a result whose model is PLS, or such a Model and the rows X.")
    table, domain = model.outlier_scores(X), model.domain_
    codes = np.zeros(len(table), dtype=np.intp) if y is None else class_numbers(model.classes_, y)
    keys = [*([] if y is None else class_keys(model.classes_, codes)), key("99% limit", **DASHED)]
    ax = canvas(ax, "Hotelling's T² (within the model)", "Q residual (off the model)", keys=keys)
    points = table[["t2", "q"]].to_numpy()
    excess = (points / [domain.t2_limit, domain.q_limit]).max(axis=1)
    farthest = np.argsort(-excess)
    draw_points(ax, points, codes, always=farthest[: min(int(np.sum(excess > 1)), _MOST_FLAGGED)])
    ax.axvline(domain.t2_limit, **DASHED)
    ax.axhline(domain.q_limit, **DASHED)
    return ax
