"""The classes' spectra, and where the model looks."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..diagnostics.spectra import class_spectra
from ..evaluation.result import Comparison
from .canvas import canvas, key
from .classes import colour
from .variables import line_points

_MOST_WITH_SPREAD, _MOST_CLASSES, _MOST_REGIONS = 7, 28, 100
_SHADE = "#f3df9a"
_LINES = ("-", "--", ":", "-.")


def spectra(result: Comparison, *, pretreated: bool = False, ax: Axes | None = None) -> Axes:
    """Each class's mean and standard deviation along the axis, with the model's regions shaded."""
    found = class_spectra(result, pretreated=pretreated)
    regions = result.regions if result.has_findings else None
    classes = result.classes[:_MOST_CLASSES]
    styles: list[dict[str, Any]] = [
        {"color": colour(k), "linestyle": _LINES[k // _MOST_WITH_SPREAD]} for k in range(len(classes))
    ]
    keys = [key(name, **style) for name, style in zip(classes, styles, strict=True)]
    keys += [] if regions is None else [key("the model's regions", color=_SHADE, linewidth=7)]
    x_label = "Wavelength or wavenumber" if found.is_named else "Point"
    ax = canvas(ax, x_label, "Pretreated" if pretreated else "As measured", keys=keys)
    least = np.ptp(found.positions) / 250  # so that a single point shows
    for ends in [] if regions is None else regions[["start", "end"]].to_numpy()[:_MOST_REGIONS]:
        ax.axvspan(ends.min() - least, ends.max() + least, color=_SHADE, linewidth=0, zorder=0)
    for mean, spread, style in zip(found.means, found.spreads, styles, strict=False):
        kept = line_points(mean, 300)
        positions, mean, spread = found.positions[kept], mean[kept], spread[kept]
        if len(classes) <= _MOST_WITH_SPREAD:
            ax.fill_between(
                positions, mean - spread, mean + spread, color=style["color"], alpha=0.15, linewidth=0
            )
        ax.plot(positions, mean, linewidth=0.8, **style)
    ax.set_xlim(found.positions[0], found.positions[-1])
    return ax
