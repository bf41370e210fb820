"""One colour and marker for each class, in every figure."""

from typing import Any

import numpy as np
from matplotlib import patches
from matplotlib.axes import Axes
from numpy.typing import NDArray

from ..core.arrays import Floats, Ints
from ..core.sampling import sample_rows
from ..diagnostics.ellipses import Ellipse
from .canvas import Keys, key

# Okabe and Ito's colours without the yellow, which is lost on white. 7 and 10 share no factor, so 70
# classes differ in colour or marker.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#333333")
_MARKERS = "o^sDvPX<>*"
MOST_POINTS = 1000


def colour(k: int) -> str:
    return _COLOURS[k % len(_COLOURS)]


def class_style(k: int, size: float = 5) -> dict[str, Any]:
    marker = _MARKERS[k % len(_MARKERS)]
    size *= {"*": 1.5, "s": 0.9, "D": 0.85, "o": 1}.get(marker, 1.15)  # to look equally heavy
    return {
        "color": colour(k),
        "marker": marker,
        "markersize": size,
        "markeredgewidth": 0,
        "linestyle": "none",
    }


def class_keys(classes: NDArray, y: Ints | None = None) -> Keys:
    """Legend entries for the classes; given `y`, for those that occur in it."""
    return [
        key(classes[k], **class_style(k, 6)) for k in (range(len(classes)) if y is None else np.unique(y))
    ]


def draw_points(ax: Axes, points: Floats, y: Ints, always: NDArray | None = None) -> None:
    """At most about a thousand of the points, and those of the rows in `always`."""
    rows = sample_rows(y, MOST_POINTS)
    rows = rows if always is None else np.union1d(rows, always)
    for k in np.unique(y):
        own = points[rows[y[rows] == k]]
        ax.plot(*own.T, alpha=0.8, **class_style(k, 4.5 if len(rows) < 400 else 3))


def draw_ellipse(ax: Axes, ellipse: Ellipse, **style: Any) -> None:
    centre = (ellipse.centre[0], ellipse.centre[1])
    ax.add_artist(patches.Ellipse(centre, ellipse.width, ellipse.height, angle=ellipse.angle, **style))
    # `add_patch` finds the same limits by solving for the extremes of every curve, slowly.
    cos, sin = np.cos(np.radians(ellipse.angle)), np.sin(np.radians(ellipse.angle))
    reach = np.hypot(ellipse.width * np.array([cos, sin]), ellipse.height * np.array([sin, cos])) / 2
    ax.update_datalim([ellipse.centre - reach, ellipse.centre + reach])
