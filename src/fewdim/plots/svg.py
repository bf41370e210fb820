"""Figures as SVG in which text stays text."""

import re
from io import StringIO

import matplotlib
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from .text import any_glyphs

_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))


def svg_text(figure: Figure, name: str) -> str:
    """An SVG document. Its ids follow from `name`, so figures with different names can share a page."""
    buffer, canvas, dpi = StringIO(), figure.canvas, figure.dpi
    try:
        with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": name}), any_glyphs():
            FigureCanvasSVG(figure).print_svg(buffer, metadata=_NO_METADATA)
    finally:  # printing takes the figure over
        figure.set_canvas(canvas)
        figure.dpi = dpi
    # Nothing refers to the groups' ids, and they repeat from figure to figure.
    return re.sub(r'<g id="[^"]*"', "<g", buffer.getvalue())
