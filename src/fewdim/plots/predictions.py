"""Figures of the out-of-fold predictions."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from numpy.typing import NDArray

from ..core.arrays import Floats, ceil_div
from ..diagnostics.predictions import roc_band, roc_curve
from ..evaluation.result import Comparison
from .canvas import ACCENT, DASHED, INK, MUTED, WIDTH, canvas, key
from .classes import class_style
from .text import PLAIN, labels, width

_SHADES = LinearSegmentedColormap.from_list("shares", ["white", ACCENT])
_MOST_NAMED, _MOST_CURVE_POINTS, _MOST_BANDS = 26, 3000, 4
_MARGINS, _LINE = 0.6, 0.14  # inches


def confusion(result: Comparison, method: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Samples by true and predicted class, averaged over the repeats. Shades are shares of the true class."""
    counts = result[method or result.recommended].confusion
    ax, side = _class_grid(ax, result.classes)
    # The root keeps rare mistakes visible among many classes.
    shades = (counts / counts.sum(axis=1, keepdims=True)) ** (0.5 if len(counts) > 6 else 1)
    ax.imshow(shades, cmap=_SHADES, vmin=0, vmax=1, interpolation="none", aspect="auto")
    ax.set_ylim(len(counts) - 0.5, -0.5)
    texts = {cell: _count(count) for cell, count in np.ndenumerate(counts) if count and len(counts) <= 12}
    if texts and max(map(width, texts.values())) < side / len(counts):
        for (row, column), text in texts.items():
            colour = "white" if shades[row, column] > 0.6 else INK
            ax.text(column, row, text, ha="center", va="center", color=colour, **PLAIN)
    return ax


def _class_grid(ax: Axes | None, classes: NDArray) -> tuple[Axes, float]:
    """Axes with the classes down and across, and their width in inches."""
    named = np.arange(0, len(classes), ceil_div(len(classes), _MOST_NAMED))
    down = across = labels(classes[named], 1.1)
    widest = max(map(width, down))
    pitch = (WIDTH - widest - _MARGINS) / len(named)
    upright, columns = widest > (pitch - 0.05 if widest > _LINE else pitch), named
    if upright and pitch < _LINE:  # no room even for turned names, so the columns go by number
        down = [f"{name} [{k + 1}]" for name, k in zip(down, named, strict=True)]
        upright, columns = False, named[::4]
        across = [f"[{k + 1}]" for k in columns]
    side = WIDTH - max(map(width, down)) - _MARGINS
    height = max(min(side, 0.9 + 0.35 * len(classes)), _LINE * len(named))
    bottom = 0.36 + widest if upright else 0.46
    ax = canvas(ax, "Predicted class", "True class", rows=down, height=height, bottom=bottom)
    ax.set_xticks(columns, across, rotation=90 if upright else 0, **PLAIN)
    ax.set_yticks(named, down, **PLAIN)
    ax.tick_params(length=0)
    ax.spines[:].set(visible=True, color=MUTED)
    return ax, side


def _count(count: float) -> str:
    return f"{count:,.0f}" if count >= 100 else f"{count:.1f}".removesuffix(".0")


def roc(result: Comparison, method: str | None = None, *, ax: Axes | None = None) -> Axes:
    """The ROC curve of the positive one of two classes, or of each class against the rest.

    Up to four curves get their pointwise 95% bands.
    """
    two = len(result.classes) == 2 and result.positive is not None
    shown = [k for k in range(len(result.classes)) if not two or k == result.positive]
    styles: list[dict[str, Any]] = [
        class_style(k) | {"linestyle": "-", "linewidth": 1.4 if len(shown) < 9 else 0.8} for k in shown
    ]
    keys = [key(result.classes[k], **style) for k, style in zip(shown, styles, strict=True)]
    ax = canvas(ax, "1 − specificity", "Sensitivity", keys=keys)
    ax.plot([0, 1], [0, 1], **DASHED)
    for k, style in zip(shown, styles, strict=True):
        false, true = _thinned(
            *roc_curve(result, result.classes[k], method), _MOST_CURVE_POINTS // len(shown)
        )
        if len(shown) <= _MOST_BANDS:
            band = roc_band(result, result.classes[k], method)
            ax.fill_between(*band, color=style["color"], alpha=0.15, linewidth=0)
        ax.plot(false, true, markevery=[int(np.argmax(true - false))], **style)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.03))
    return ax


def _thinned(x: Floats, y: Floats, limit: int) -> tuple[Floats, Floats]:
    """Both ends of every stretch of a rising curve that is 4 / `limit` long."""
    moves = np.diff(((x + y) * limit / 4).astype(int)) > 0
    kept = np.append(True, moves) | np.append(moves, True)
    return x[kept], y[kept]
