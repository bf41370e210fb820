"""Pretreatments of spectra, whose columns lie in order along an axis."""

from typing import Any, ClassVar

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..core.baseline import asymmetric_baselines
from ..core.scaling import fit_scaling
from ..design.design import Design
from ..errors import InputError
from ..stored_fields import Field, floats, indices, number, require
from .axis import bridged
from .steps import Fill, Stage, Step, Transform, n_inputs

_POINTS_PER_WINDOW, _WINDOWS = 50, (7, 15)
_ABOVE_WEIGHT, _BASELINE_PASSES = 0.01, 10  # stored models depend on both


class Interpolate(Fill):
    """A median would put a spike into a spectrum that lies above or below the others."""

    kind, per_sample = "interpolate", True

    def describe(self) -> str:
        return "values interpolated along each spectrum"

    def apply(self, X: Floats, design: Design, out: Floats | None) -> Floats:
        return np.where(np.isnan(X), self.values + bridged(X - self.values), X) if np.isnan(X.sum()) else X

    def stage(self) -> Stage:
        rule = (
            "x = fill + d, if x is missing; d is x - fill of the nearest measured variable on either side, "
            "interpolated linearly by their places in the list"
        )
        return Stage(self.kind, rule, {"fill": self.values})


class Pretreatment(Transform):
    per_sample = True
    implies_spectra: ClassVar[bool] = True  # whether it makes sense only along an axis


class StandardNormalVariate(Pretreatment):
    kind, words, implies_spectra = "snv", "standard normal variate", False

    def apply(self, X: Floats, design: Design, out: Floats | None) -> Floats:
        mean, weight = fit_scaling(X.T, "unit")
        return (X - mean[:, None]) * weight[:, None]

    def stage(self) -> Stage:
        rule = (
            "x = (x - m) / s; m and s are the mean and standard deviation (divisor n - 1) over all variables"
        )
        return Stage(self.kind, rule)


class ScatterCorrection(Pretreatment):
    kind, words, implies_spectra = "msc", "multiplicative scatter correction", False
    fields: ClassVar = [*Step.fields, Field("reference", "reference", floats(n_inputs))]

    def __init__(self, X: Floats, y: Ints | None, design: Design) -> None:
        super().__init__(X, y, design)
        self.reference = X.mean(axis=0)

    def apply(self, X: Floats, design: Design, out: Floats | None) -> Floats:
        shape, centred = self.reference - self.reference.mean(), X - X.mean(axis=1, keepdims=True)
        slopes = centred @ shape / max(float(shape @ shape), 1e-300)
        is_unrelated = np.abs(slopes) < 1e-12  # as a flat line is
        return centred / np.where(is_unrelated, 1, slopes)[:, None] + self.reference.mean()

    def stage(self) -> Stage:
        rule = "x = (x - a) / b; a + b * reference is the least-squares line of x over all variables"
        return Stage(self.kind, rule, {"reference": self.reference})


def _kernel(value: Any, step: Any) -> Floats:
    kernel = floats(None)(value, step)
    require(len(kernel) % 2 and len(kernel) <= step.n_inputs, "must be an odd number that fits the variables")
    return kernel


class FirstDerivative(Pretreatment):
    """Savitzky and Golay's, from parabolas, per step of the axis."""

    kind, words, order = "derivative1", "first derivative", 1
    fields: ClassVar = [*Step.fields, Field("kernel", "kernel", _kernel)]

    def __init__(self, X: Floats, y: Ints | None, design: Design) -> None:
        super().__init__(X, y, design)
        wanted = int(np.clip(self.n_inputs // _POINTS_PER_WINDOW, *_WINDOWS)) + 4 * (self.order - 1)
        reach = min(wanted // 2, (self.n_inputs - 1) // 2)
        if not reach:
            raise InputError(f"{self.kind} needs a spectrum, and these are {self.n_inputs} variables.")
        powers = np.vander(np.arange(-reach, reach + 1), 3, increasing=True)
        self.kernel = np.round(np.linalg.pinv(powers)[self.order] * self.order, 15) + 0.0

    def describe(self) -> str:
        return f"{self.words} (Savitzky-Golay, {len(self.kernel)} points)"

    def apply(self, X: Floats, design: Design, out: Floats | None) -> Floats:
        from scipy.ndimage import correlate1d

        reach, slopes = len(self.kernel) // 2, correlate1d(X, self.kernel)
        slopes[:, :reach], slopes[:, -reach:] = slopes[:, reach, None], slopes[:, -reach - 1, None]
        return slopes

    def stage(self) -> Stage:
        rule = (
            f"x = the sum of {self.kind}_kernel times the {len(self.kernel)} values of x centred on the "
            f"variable; near either end of the list, times the first or last {len(self.kernel)}"
        )
        return Stage(self.kind, rule, constants={f"{self.kind}_kernel": self.kernel.tolist()})


class SecondDerivative(FirstDerivative):
    kind, words, order = "derivative2", "second derivative", 2


class RemoveBaseline(Pretreatment):
    """Eilers and Boelens' asymmetric least squares, for peaks that point upwards."""

    kind, words = "baseline", "baseline correction"
    fields: ClassVar = [*Step.fields, Field("stiffness", "stiffness", number(1, 1e10))]

    def __init__(self, X: Floats, y: Ints | None, design: Design) -> None:
        super().__init__(X, y, design)
        # The baseline then bends over about a fifth of the axis, however finely that is sampled.
        self.stiffness = float(np.clip(1e6 * (self.n_inputs / 1000) ** 4, 1, 1e9))

    def apply(self, X: Floats, design: Design, out: Floats | None) -> Floats:
        return X - asymmetric_baselines(X, self.stiffness, _ABOVE_WEIGHT, _BASELINE_PASSES)

    def stage(self) -> Stage:
        rule = (
            "x = x - z; z minimises sum(w * (x - z)^2) + stiffness * sum((second differences of "
            "z)^2), solved "
            f"{_BASELINE_PASSES} times: first with w = 1, then with w = {_ABOVE_WEIGHT} where x was above z "
            f"and {1 - _ABOVE_WEIGHT} elsewhere"
        )
        return Stage(self.kind, rule, constants={"stiffness": self.stiffness})


def _band_numbers(value: Any, step: Any) -> Ints:
    bands = indices()(value, step)
    is_in_order = bands[0] == 0 and np.isin(np.diff(bands), (0, 1)).all()
    require(len(bands) == step.n_inputs and is_in_order, "must number the variables' bands in order")
    return bands


class Bands(Step):
    """Each band's mean, as a filter measures it, in the place of its middle point. The other points get 0."""

    kind = "bands"
    fields: ClassVar = [
        *Step.fields,
        Field("width", "width", number()),
        Field("bands", "bands", _band_numbers),
    ]

    def __init__(self, positions: Floats, width: float) -> None:
        self.n_inputs, self.width = len(positions), width
        tiles = np.floor((positions - positions.min()) / width + 1e-9)
        self.bands = np.append(0, np.cumsum(np.diff(tiles) != 0))

    def describe(self) -> str:
        return f"means of {self.bands[-1] + 1:,} bands of width {self.width:g}"

    def live_outputs(self) -> Bools:
        sizes = np.bincount(self.bands)
        return np.arange(self.n_inputs) == (sizes.cumsum() - 1 - sizes // 2)[self.bands]

    def inputs(self, outputs: Bools) -> Bools:
        return np.isin(self.bands, self.bands[outputs])

    def apply(self, X: Floats, design: Design, out: Floats | None) -> Floats:
        sizes, means = np.bincount(self.bands), np.zeros_like(X)
        means[:, self.live_outputs()] = np.add.reduceat(X, sizes.cumsum() - sizes, axis=1) / sizes
        return means

    def stage(self) -> Stage:
        return Stage(self.kind, "x = the mean of x over the variables of the same band", {"band": self.bands})
