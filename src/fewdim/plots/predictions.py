"""Figures of the out-of-fold predictions."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm

from ..core.arrays import Floats
from ..diagnostics.predictions import roc_curve
from ..evaluation.result import Comparison
from .canvas import ACCENT, GREY, INK, WIDTH, canvas, key
from .classes import class_style
from .text import PLAIN, labels, width

_SHADES = LinearSegmentedColormap.from_list("shares", ["white", ACCENT])
_MOST_NAMED, _MOST_CURVE_POINTS = 26, 3000


def confusion(result: Comparison, method: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Samples by true and predicted class, averaged over the repeats. Shades are shares of the true class."""
    counts = result[method or result.recommended].confusion
    shares, n_classes = counts / counts.sum(axis=1, keepdims=True), len(counts)
    named = np.arange(0, n_classes, -(-n_classes // _MOST_NAMED))
    names = labels(result.classes[named], 1.1 if len(named) < 16 else 0.45)
    widest = max(map(width, names))
    side = WIDTH - widest - 0.6
    upright = widest > side / len(named) - (0.05 if len(named) < 16 else -0.01)
    height, bottom = min(side, 0.9 + 0.35 * n_classes), 0.46 + upright * (widest - 0.1)
    ax = canvas(ax, "Predicted class", "True class", rows=names, height=height, bottom=bottom)
    # The root keeps rare mistakes visible among many classes.
    ax.imshow(shares, cmap=_SHADES, norm=PowerNorm(0.5, 0, 1), interpolation="none", aspect="auto")
    small = PLAIN | {"fontsize": 7.5} if len(named) > 20 else PLAIN
    ax.set_xticks(named, names, rotation=90 * upright, **small)
    ax.set_yticks(named, names, **small)
    ax.set_ylim(n_classes - 0.5, -0.5)
    ax.tick_params(length=0)
    ax.spines[:].set(visible=True, color="#c8c8c8")
    texts = {cell: _count(count) for cell, count in np.ndenumerate(counts) if count and n_classes <= 12}
    if texts and max(map(width, texts.values())) < side / n_classes:
        for (row, column), text in texts.items():
            colour = "white" if shares[row, column] > 0.4 else INK
            ax.text(column, row, text, ha="center", va="center", color=colour, **PLAIN)
    return ax


def _count(count: float) -> str:
    return f"{count:,.0f}" if count >= 100 else f"{count:.1f}".removesuffix(".0")


def roc(result: Comparison, method: str | None = None, *, ax: Axes | None = None) -> Axes:
    """The ROC curve of the positive one of two classes, or of each class against the rest."""
    two = len(result.classes) == 2 and result.positive is not None
    shown = [k for k in range(len(result.classes)) if not two or k == result.positive]
    styles = [class_style(k) | {"linestyle": "-", "linewidth": 1.4 if len(shown) < 9 else 0.8} for k in shown]
    keys = [key(result.classes[k], **style) for k, style in zip(shown, styles, strict=True)]
    ax = canvas(ax, "1 − specificity", "Sensitivity", keys=keys)
    ax.plot([0, 1], [0, 1], color=GREY, linestyle=(0, (4, 3)), linewidth=1)
    for k, style in zip(shown, styles, strict=True):
        false, true = _thinned(
            *roc_curve(result, result.classes[k], method), _MOST_CURVE_POINTS // len(shown)
        )
        ax.plot(false, true, markevery=[int(np.argmax(true - false))], **style)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.03))
    return ax


def _thinned(x: Floats, y: Floats, limit: int) -> tuple[Floats, Floats]:
    """Both ends of every stretch of a rising curve that is 4 / `limit` long."""
    moves = np.diff(((x + y) * limit / 4).astype(int)) > 0
    kept = np.append(True, moves) | np.append(moves, True)
    return x[kept], y[kept]
