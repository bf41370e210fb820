"""The wavelengths in variables' names, and spectra moved from one such axis to another."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..core.threads import blocks
from ..errors import InputError

_UNIT = r"[ _.(\[]*(?:nm|[uµμ]m|ppm|1/cm|cm.{0,3}[1¹])[.)\]]?"
_NAME = re.compile(rf"(?i)\s*([a-z_ .]{{0,15}}?)(-?\d+)(?:[.,_](\d+))?(e[+-]?\d{{1,2}})?({_UNIT})?\s*")
_FEWEST_POINTS, _BLOCK_CELLS = 10, 1 << 18
# In steps of the wanted axis: the widest stretch that is bridged, in an even axis and as a hole in one.
_COARSEST, _WIDEST_HOLE = 10, 3.5


class NotCovered(InputError):
    """A spectrum lacks a part of the axis that a model needs."""


@dataclass(frozen=True)
class Axis:
    """The names that stand for a position, such as 798.9, X798.9 or 798.9 nm, from the lowest up."""

    places: Ints  # among all the names
    positions: Floats
    decimals: int

    @classmethod
    def among(cls, names: Iterable[object]) -> "Axis":
        """Those of the commonest spelling, so that a column such as batch2 stays out."""
        found = {place: parts for place, name in enumerate(names) if (parts := _NAME.fullmatch(str(name)))}
        spellings = {place: parts[1].rstrip(".") for place, parts in found.items()}
        usual = Counter(spellings.values()).most_common(1)
        places = np.array([place for place in found if spellings[place] == usual[0][0]], dtype=np.intp)
        decimals = max((len((found[place][3] or "").rstrip("0")) for place in places), default=0)
        return cls.rising(places, np.array([_position(found[place]) for place in places]), decimals)

    @classmethod
    def rising(cls, places: Ints, positions: Floats, decimals: int = 15) -> "Axis":
        if len(places) and positions[0] > positions[-1]:  # first, to keep the order of equal positions
            places, positions = places[::-1], positions[::-1]
        order = np.argsort(positions, kind="stable")
        return cls(places[order], positions[order], decimals)

    @property
    def step(self) -> float:
        return float(np.median(np.diff(self.positions))) if len(self.places) > 1 else 0.0

    def __str__(self) -> str:
        return f"{len(self.places):,} points from {self.positions[0]:g} to {self.positions[-1]:g}"


def _position(parts: re.Match[str]) -> float:
    prefix, whole, fraction, exponent, _ = parts.groups("")
    return float(f"{whole}.{fraction}{exponent}") * (-1 if prefix == "X." else 1)  # R's spelling of a minus


def positions_of(names: Iterable[object] | None) -> Floats | None:
    """Each name's position, if all have one and they rise or fall throughout."""
    listed = [] if names is None else list(names)
    axis = Axis.among(listed)
    steps = np.diff(axis.places)
    is_ordered = (np.all(steps == 1) or np.all(steps == -1)) and np.diff(axis.positions).all()
    if len(listed) < 2 or len(axis.places) < len(listed) or not is_ordered:
        return None
    return axis.positions[np.argsort(axis.places)]


@dataclass(frozen=True)
class Resampling:
    """How the points of a given axis yield those of a wanted one."""

    given: Axis
    wanted: Axis
    nearest: Ints  # for each wanted point, among the given
    covered: Bools  # of the wanted points
    same_points: bool  # only their names differ

    @classmethod
    def between(cls, given: Axis, wanted: Axis) -> "Resampling":
        own, points = given.positions, wanted.positions
        after = np.searchsorted(own, points).clip(1, len(own) - 1) if len(own) > 1 else np.zeros(1, np.intp)
        nearest = np.where(points - own[after - 1] < own[after] - points, after - 1, after).clip(0)
        if len(own) == len(points) and _are_rounded(own - points, given, wanted):
            return cls(given, wanted, np.arange(len(own)), np.ones(len(own), dtype=bool), True)
        offsets = own[nearest] - points
        is_exact = np.abs(offsets) <= 1e-6 * wanted.step
        if is_exact.all() or len(own) < _FEWEST_POINTS or not np.diff(own).all():
            return cls(given, wanted, nearest, is_exact, True)
        step = np.minimum(np.abs(np.gradient(points)), 2 * wanted.step) if len(points) > 1 else given.step
        is_within = (own[0] - 1.01 * step <= points) & (points <= own[-1] + 1.01 * step)
        widest = np.clip(2 * given.step, _WIDEST_HOLE * step, _COARSEST * step)
        covered = is_within & ((own[after] - own[after - 1] <= widest) | (np.abs(offsets) <= step / 2))
        is_inside = (own[0] - step / 2 <= points) & (points <= own[-1] + step / 2)
        if np.all(np.diff(nearest[is_inside]) == 1) and _are_rounded(offsets[is_inside], given, wanted):
            return cls(given, wanted, nearest, is_inside, True)
        return cls(given, wanted, nearest, covered, False)

    @property
    def covered_columns(self) -> Bools:
        """In the wanted columns' own order."""
        return self.covered[np.argsort(self.wanted.places)]

    def require(self, needed: Bools, source: str) -> None:
        """`needed` marks the wanted columns, in their own order, that must be covered."""
        lacking = self.wanted.positions[needed[self.wanted.places] & ~self.covered]
        if len(lacking):
            raise NotCovered(
                f"The model's axis is not covered by {source}. That has {self.given}, and the model "
                f"{self.wanted}, of which {len(lacking):,} between {lacking[0]:g} and {lacking[-1]:g} are "
                "needed but have no measurement near. Export the whole range, in the same unit and about as "
                "finely; or fit the model again on the shared range, with --variables."
            )

    def note(self, source: str) -> str:
        if self.same_points:
            return f"Matched the points of {source} to the model's by position; their names differ."
        return f"Interpolated {source} from {self.given} to the model's {self.wanted}."

    def apply(self, values: Floats) -> Floats:
        """From the given axis's columns, lowest first, to the wanted in their own order; NaN if uncovered."""
        moved = values[:, self.nearest]
        if not self.same_points:
            for rows in blocks(len(values), _BLOCK_CELLS // values.shape[1]):
                smooth = _interpolated(self.given.positions, bridged(values[rows]), self.wanted.positions)
                moved[rows] = np.where(np.isnan(moved[rows]), np.nan, smooth)
        moved[:, ~self.covered] = np.nan
        return moved[:, np.argsort(self.wanted.places)]


def _are_rounded(offsets: Floats, given: Axis, wanted: Axis) -> bool:
    """An even offset in more decimals is a shift, and no rounding."""
    half_unit = 0.5 * 10.0 ** -min(given.decimals, wanted.decimals)
    # Cut off, and not rounded, positions fall short by anything up to a whole unit.
    if given.decimals < wanted.decimals and len(given.places) == len(wanted.places) == len(offsets):
        offsets = min(offsets, offsets + half_unit, key=lambda own: np.abs(own).max())
    if not len(offsets) or np.abs(offsets).max() > half_unit * (1 + 1e-6):
        return False
    is_shift = given.decimals > wanted.decimals and np.ptp(offsets) < np.abs(offsets).max()
    return not is_shift


def _interpolated(positions: Floats, values: Floats, points: Floats) -> Floats:
    """A cubic spline, which keeps the peaks' heights; past either end, a straight line."""
    from scipy.interpolate import CubicSpline

    spline = CubicSpline(positions, values, axis=1, bc_type="natural")
    inside = points.clip(*positions[[0, -1]])
    return spline(inside) + spline(inside, 1) * (points - inside)


def bridged(values: Floats) -> Floats:
    """With a straight line across each row's gaps. An empty row gets zeros."""
    gaps, places = np.isnan(values), np.arange(values.shape[1])
    filled = np.where(gaps, 0.0, values)
    for row in np.flatnonzero(gaps.any(axis=1) & ~gaps.all(axis=1)):
        filled[row] = np.interp(places, places[~gaps[row]], values[row, ~gaps[row]])
    return filled


def resampling_of(given_names: Iterable[object], wanted_names: Iterable[object]) -> Resampling | None:
    """None unless the wanted names are one axis, and some of the given are positions too."""
    wanted, given = list(wanted_names), Axis.among(given_names)
    if positions_of(wanted) is None or not len(given.places):
        return None
    return Resampling.between(given, Axis.among(wanted))
