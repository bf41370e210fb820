"""Figures of the methods side by side, and against chance."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..core.arrays import Floats
from ..errors import InputError
from ..evaluation.assessment import Assessment
from ..evaluation.performance import Performance
from ..evaluation.permutation import PermutationResult
from ..evaluation.result import Comparison
from .canvas import ACCENT, DASHED, FAINT, GREY, INK, MUTED, ROW, canvas, count_axis, key
from .text import PLAIN, labels

_MOST_SITES = 40
_RECOMMENDED: dict[str, Any] = {"color": ACCENT, "marker": "D", "markersize": 6, "zorder": 3}
_OTHER: dict[str, Any] = {"color": GREY, "marker": "o", "markersize": 4.5}


def _assessments(result: Comparison) -> dict[str, Assessment]:
    return {name: outcome.assessment for name, outcome in result.methods.items() if outcome.assessment}


def _style(result: Comparison, name: str) -> dict:
    return _RECOMMENDED if name == result.recommended else _OTHER


def _keys(result: Comparison, *, guessing: bool = True) -> list:
    keys = [key("guessing", **DASHED)] if guessing else []
    if len(result.methods) > 1 and result.has_findings:
        keys.insert(0, key("recommended", linestyle="none", **_RECOMMENDED))
    return keys


def errors(result: Comparison, *, ax: Axes | None = None) -> Axes:
    """Each method's balanced error with its 95% interval, against that of guessing."""
    found = _assessments(result)
    styles = [_style(result, name) for name in found]
    return _error_bars(ax, list(found), list(found.values()), styles, _keys(result), result.chance)


def ladder(result: Comparison, *, ax: Axes | None = None) -> Axes:
    """The balanced error with at most so many variables, with its 95% interval."""
    table, used = result.ladder, result[result.recommended].n_features
    top = 1.3 * max(table["interval_high"].max(), result.interval[1] if result.has_findings else 0)
    keys = [key("95% interval", color=FAINT, linewidth=7, solid_capstyle="butt")]
    keys += [key("guessing", **DASHED)] if result.chance < top else []
    keys += [key("recommended", linestyle="none", **_RECOMMENDED)] if result.has_findings else []
    ax = canvas(ax, "Variables, at most", "Balanced error", keys=keys)
    count_axis(ax, table.index.min(), table.index.max())
    ax.fill_between(table.index, table["interval_low"], table["interval_high"], color=FAINT, linewidth=0)
    ax.plot(table.index, table["balanced_error"], clip_on=False, **_OTHER)
    if result.has_findings:
        ax.plot(used, result.balanced_error, clip_on=False, **_RECOMMENDED)
    ax.axhline(result.chance, **DASHED)
    ax.set_ylim(0, min(top, 1))
    ax.yaxis.set_major_formatter("{x:.0%}" if top > 0.1 else "{x:.1%}")
    return ax


def sites(result: Comparison, *, ax: Axes | None = None) -> Axes:
    """The balanced error at each site when it was held out, with its 95% interval."""
    if result.new_sites is None:
        raise InputError("This result has no sites. Run compare with site.")
    held_out = zip(result.new_sites.names, result.new_sites.each, strict=True)
    tested = [(name, found) for name, found in held_out if found]
    if len(tested) > _MOST_SITES:
        tested = sorted(tested, key=lambda site: -site[1].balanced_error)[:_MOST_SITES]
    names = [*(name for name, _ in tested), "known sites"]
    found: list[Performance] = [*(own for _, own in tested), result.new_sites.known]
    styles = [_OTHER] * len(tested) + [_RECOMMENDED]
    return _error_bars(ax, names, found, styles, [key("guessing", **DASHED)], result.chance)


def _error_bars(
    ax: Axes | None,
    names: list[str],
    found: Sequence[Performance],
    styles: list[dict],
    keys: list,
    chance: float,
) -> Axes:
    ax = canvas(ax, "Balanced error", keys=keys, rows=names, height=max(0.8, 1.15 * ROW * len(names)))
    ax.axvline(chance, **DASHED)
    for place, (own, style) in enumerate(zip(found, styles, strict=True)):
        ax.plot(own.interval, [place, place], color=style["color"], linewidth=1.5)
        ax.plot(own.balanced_error, place, clip_on=False, **style)
    ax.set_xlim(left=0)
    ax.xaxis.set_major_formatter("{x:.0%}")
    return ax


def error_by_size(result: Comparison, *, ax: Axes | None = None) -> Axes:
    """Each method's balanced error against the number of variables that it uses."""
    found = {name: one for name, one in _assessments(result).items() if one.n_features}
    if not found:
        raise InputError("No method in this result uses any variables.")
    names = sorted(found, key=lambda name: found[name].balanced_error)
    sizes = np.array([found[name].n_features for name in names])
    heights = np.array([found[name].balanced_error for name in names])
    inches = max(2.3, 0.18 * len(names))
    top = 1.15 * max(float(heights.max()), 0.01)  # guessing is often far above, and would flatten the rest
    keys = _keys(result, guessing=result.chance < top)
    ax = canvas(ax, "Variables used", "Balanced error", keys=keys, height=inches, right=1.4)
    count_axis(ax, sizes.min(), sizes.max())
    ax.axhline(result.chance, **DASHED)
    ax.set_ylim(0, top)
    ax.yaxis.set_major_formatter("{x:.0%}" if top > 0.1 else "{x:.1%}")
    places = _spread_out(heights / top, 0.16 / inches)
    for name, label, size, height, place in zip(
        names, labels(names, 1.1), sizes, heights, places, strict=True
    ):
        ax.plot(size, height, clip_on=False, **_style(result, name))
        start = ax.transAxes.inverted().transform(ax.transData.transform((size, height)))
        leader = [start[0], 1, 1.11], [start[1], start[1], place]
        ax.plot(*leader, transform=ax.transAxes, color=MUTED, linewidth=0.6, clip_on=False, zorder=1)
        colour = ACCENT if name == result.recommended else INK
        ax.text(1.13, place, label, transform=ax.transAxes, va="center", color=colour, **PLAIN)
    return ax


def _spread_out(places: Floats, gap: float) -> Floats:
    """Rising places from 0 to 1, moved until they are `gap` apart."""
    steps = gap * np.arange(len(places))
    upward = np.maximum.accumulate(places - steps)
    downward = np.minimum.accumulate((places - steps)[::-1])[::-1]
    return np.clip((upward + downward) / 2, gap / 2, 1 - steps[-1]) + steps


def permutations(source: Comparison | PermutationResult, *, ax: Axes | None = None) -> Axes:
    """The scores with shuffled labels, and the score with the true ones."""
    test = source.permutation if isinstance(source, Comparison) else source
    if test is None:
        raise InputError("This result has no permutation test. Run compare with n_permutations.")
    true: dict[str, Any] = {"color": ACCENT, "linewidth": 2}
    keys = [
        key("shuffled labels", color=MUTED, linewidth=7, solid_capstyle="butt"),
        key(f"true labels (p = {test.p_value:.2g})", **true),
    ]
    ax = canvas(ax, f"Cross-validated {test.scoring.replace('_', ' ')}", "Permutations", keys=keys)
    ax.stairs(*np.histogram(test.null_scores, _bins(test.null_scores)), fill=True, color=MUTED)
    ax.axvline(test.score, **true)
    ax.locator_params(axis="y", integer=True)
    return ax


def _bins(scores: Floats) -> Floats:
    """Scores come in steps, and bins that ignored them would show a comb."""
    steps = np.diff(np.unique(scores.round(9)))
    step = steps.min() if len(steps) else 0.01
    size = step * max(1, np.ceil(np.ptp(scores) / step / min(20, 2 * np.sqrt(len(scores)))))
    return np.arange(scores.min() - step / 2, scores.max() + size, size)
