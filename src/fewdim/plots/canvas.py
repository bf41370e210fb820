"""Axes with their margins worked out beforehand: Matplotlib's layout engines draw everything twice."""

from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ..core.arrays import ceil_div
from .svg import svg_text
from .text import FONT_SIZE, PLAIN, labels, shortened, width

INK, GREY, MUTED, FAINT, ACCENT = "#222222", "#767676", "#bdbdbd", "#e4e4e4", "#1f4e79"
DASHED: dict[str, Any] = {"color": GREY, "linestyle": (0, (4, 3)), "linewidth": 1}

# Inches. The width is a journal's column, and about a phone's screen, so text keeps its size on both.
WIDTH, ROW = 4.0, 0.2
_LEFT, _RIGHT, _TOP, _BOTTOM = 0.68, 0.2, 0.2, 0.46
_KEY_ROW, _KEY_HANDLE = 0.175, 0.36
_MOST_KEYS = 30

Keys = Sequence[tuple[Artist, object]]


class _Figure(Figure):
    def _repr_svg_(self) -> str:
        """Notebooks show the figure without pyplot."""
        return svg_text(self, "figure")


def key(name: object, **style: Any) -> tuple[Artist, object]:
    """A legend entry."""
    return Line2D([], [], **style), name


def canvas(
    ax: Axes | None,
    x_label: str,
    y_label: str = "",
    *,
    keys: Keys = (),
    rows: Sequence[object] | None = None,
    height: float = 2.3,
    bottom: float = _BOTTOM,
    right: float = _RIGHT,
) -> Axes:
    """Labelled axes with a legend above. `rows` names the places 0, 1, … from the top down.

    The height and margins, in inches, apply to new axes only.
    """
    row_labels = None if rows is None else labels(rows)
    handles, names = _legend_entries(keys)
    n_columns = _legend_columns(names)
    anchor: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1.02)}
    if ax is None:
        left = _LEFT if row_labels is None else max(map(width, row_labels)) + (0.4 if y_label else 0.18)
        top = _TOP + _KEY_ROW * ceil_div(len(names), n_columns)
        ax = _new_axes(max(left, 0.3), right, bottom, height, top)
        anchor = {"loc": "upper center", "bbox_to_anchor": (0.5, 1), "bbox_transform": ax.figure.transFigure}
    _style(ax, x_label, y_label)
    if row_labels is not None:
        ax.set_yticks(range(len(row_labels)), row_labels, **PLAIN)
        ax.set_ylim(len(row_labels) - 0.4, -0.6)
        ax.tick_params(axis="y", length=0, pad=5)
    if names:
        _legend(ax, handles, names, ncols=n_columns, **anchor)
    return ax


def _new_axes(left: float, right: float, bottom: float, height: float, top: float) -> Axes:
    total = bottom + height + top
    figure = _Figure((WIDTH, total))
    figure.set_layout_engine("none")
    return figure.add_axes((left / WIDTH, bottom / total, 1 - (left + right) / WIDTH, height / total))


def _style(ax: Axes, x_label: str, y_label: str) -> None:
    box, own = ax.get_position(), isinstance(ax.figure, _Figure)
    # A label is centred on the axes, so it has twice the room that lies to the right of their middle.
    ax.set_xlabel(shortened(x_label, WIDTH * min(2 - box.x0 - box.x1, 1)) if own else x_label, **PLAIN)
    ax.set_ylabel(y_label, **PLAIN)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(GREY)
    ax.tick_params(labelsize=FONT_SIZE, length=3, color=GREY)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(
            MaxNLocator(4 if axis is ax.xaxis and box.width < 0.6 else 6, steps=[1, 2, 5, 10])
        )
        axis.get_offset_text().set_fontsize(FONT_SIZE)
    ax.ticklabel_format(scilimits=(-3, 4), useOffset=False)


def _legend_entries(keys: Keys) -> tuple[list[Artist], list[str]]:
    if len(keys) > _MOST_KEYS:
        keys = [*keys[: _MOST_KEYS - 1], key(f"{len(keys) - _MOST_KEYS + 1} more", linestyle="none")]
    return [handle for handle, _ in keys], labels((name for _, name in keys), 1.6 if len(keys) > 3 else 3.0)


def _legend_columns(names: list[str]) -> int:
    widths = [width(name) + _KEY_HANDLE for name in names]
    return max(1, len(names) if sum(widths) < WIDTH else int(WIDTH / max(widths)))


def _legend(ax: Axes, handles: list[Artist], names: list[str], **placement: Any) -> None:
    # Matplotlib leaves out labels that start with an underscore, so the names go in afterwards.
    legend = ax.legend(
        handles,
        ["name"] * len(names),
        fontsize=FONT_SIZE,
        frameon=False,
        borderaxespad=0,
        borderpad=0.35,
        handlelength=1.5,
        handletextpad=0.4,
        columnspacing=1.0,
        labelspacing=0.4,
        **placement,
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, **PLAIN)


def whole_ticks(ax: Axes) -> None:
    ax.xaxis.set_major_locator(MaxNLocator(7, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))


def count_axis(ax: Axes, low: float, high: float) -> None:
    """A logarithmic x axis of counts, with few and plain ticks."""
    multiples = (1, 2, 5) if high < 50 * low else (1,)
    ticks = [
        m * 10**power for power in range(9) for m in multiples if low / 2.5 <= m * 10**power <= high * 1.3
    ]
    ax.set_xscale("log")
    ax.minorticks_off()
    if high > 30_000 and len(ticks) > 3:
        ticks = ticks[::2]
    ax.set_xticks(ticks, [f"{tick:,}" for tick in ticks], **PLAIN)
    ax.set_xlim(min(low, ticks[0]) / 1.3, high * 1.4)
