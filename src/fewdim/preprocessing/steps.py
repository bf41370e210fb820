"""The steps of preprocessing. Each learns from the training rows that it is made with."""

import zlib
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ..core.arrays import Bools, Floats, Ints, ceil_div
from ..core.scaling import column_quantiles, fit_scaling
from ..design.design import Design
from ..stored_fields import Field, floats, whole

_MOST_SNV_COLUMNS = 20_000  # plenty for a spectrum's mean and spread


def n_inputs(step: Any) -> int:
    return step.n_inputs


class Step:
    """Changes rows, and keeps their columns in place."""

    kind: ClassVar[str]  # its name, in options and model files
    words: ClassVar[str]
    fields: ClassVar[list[Field]] = [Field("n_inputs", "n_inputs", whole())]  # what a model file holds
    per_sample: ClassVar[bool] = False  # whether each value depends on the sample's others

    def __init__(self, X: Floats, y: Ints | None, design: Design) -> None:
        self.n_inputs = X.shape[1]

    def apply(self, X: Floats, design: Design, out: Floats | None) -> Floats:
        """The changed rows. `out` is X if that may be overwritten, and otherwise None."""
        raise NotImplementedError

    def apply_to_training(self, X: Floats, y: Ints | None, design: Design, out: Floats | None) -> Floats:
        """The rows that the step was made with, changed. Only here may their classes matter."""
        return self.apply(X, design, out)

    def inputs(self, outputs: Bools) -> Bools:
        """The columns that these outputs are computed from."""
        return np.full_like(outputs, outputs.any()) if self.per_sample else outputs

    def without_sizes(self, values: Floats, raw: Floats) -> Floats:
        """Some columns of raw rows, less what the step takes out of each sample as a whole."""
        return values


class Fill(Step):
    """Gaps get their column's median."""

    kind = "fill"
    fields: ClassVar = [*Step.fields, Field("values", "values", floats(n_inputs))]

    def __init__(self, X: Floats, y: Ints | None, design: Design) -> None:
        super().__init__(X, y, design)
        self.values = column_quantiles(X, 0.5)

    def apply(self, X: Floats, design: Design, out: Floats | None) -> Floats:
        return np.where(np.isnan(X), self.values, X) if np.isnan(X.sum()) else X


class Transform(Step):
    """A step that a coefficient cannot undo."""

    @property
    def unit(self) -> str:
        return f"unit on the {self.kind} scale"


class Log(Transform):
    """The offsets put zeros just below the small values. A negative value counts as zero."""

    kind, words = "log", "logarithm"
    fields: ClassVar = [*Step.fields, Field("offsets", "offsets", floats(n_inputs, low=0))]

    def __init__(self, X: Floats, y: Ints | None, design: Design) -> None:
        super().__init__(X, y, design)
        self.offsets = np.full(self.n_inputs, self._offset(X))

    def _offset(self, X: Floats) -> Floats | float:
        return np.nan_to_num(column_quantiles(X, 0.1, positive=True) / 2, nan=1.0)

    def apply(self, X: Floats, design: Design, out: Floats | None) -> Floats:
        values = np.maximum(X, 0, out=out)
        self._normalise(values)
        values += self.offsets
        return np.log(values, out=values)

    def _normalise(self, values: Floats) -> None:
        pass


class LogShare(Log):
    kind, words, per_sample = "log-share", "logarithm of each sample's shares", True

    @property
    def unit(self) -> str:
        return f"{super().unit} (a log scale)"

    def _offset(self, X: Floats) -> float:
        """A sample's smallest share is its detection limit; the shallow samples set it for all."""
        totals = X.sum(axis=1)
        limits = X.min(axis=1, where=X > 0, initial=np.inf)[totals > 0] / totals[totals > 0]
        return float(np.quantile(limits, 0.9)) if len(limits) else 1.0

    def _normalise(self, values: Floats) -> None:
        values /= np.maximum(values.sum(axis=1, keepdims=True), np.finfo(np.float64).tiny)

    def without_sizes(self, values: Floats, raw: Floats) -> Floats:
        totals = raw.sum(axis=1)
        totals[np.isnan(totals)] = np.nansum(raw[np.isnan(totals)], axis=1)
        return values / np.where(totals > 0, totals, np.nan)[:, None]


class Rarefy(LogShare):
    kind, words = "rarefy", "thinning to one depth, logarithm of each sample's shares"

    def _offset(self, X: Floats) -> float:
        """One count at the depth that samples are thinned to."""
        return 1 / max(float(np.quantile(X.sum(axis=1), 0.05)), 1.0)

    def _normalise(self, values: Floats) -> None:
        """A row seeds its own draw, so it comes out the same alone and in a batch.

        NumPy never changes RandomState's stream, so it also does for a saved model.
        """
        random, depth = np.random.RandomState(), 1 / self.offsets[0]
        for row in values:
            if (total := row.sum()) > depth:
                counts = np.minimum(row, 2.0**62).round().astype("<i8")
                random.seed(zlib.crc32(counts.tobytes()))
                row[:] = random.binomial(counts, depth / total)
        super()._normalise(values)


class CentredLogRatio(LogShare):
    kind, words = "clr", "centred log-ratio"

    def apply(self, X: Floats, design: Design, out: Floats | None) -> Floats:
        values = super().apply(X, design, out)
        values -= values.mean(axis=1, keepdims=True)
        return values


class StandardNormalVariate(Transform):
    kind, words, per_sample = "snv", "standard normal variate", True

    def apply(self, X: Floats, design: Design, out: Floats | None) -> Floats:
        mean, weight = fit_scaling(X.T, "unit")
        return (X - mean[:, None]) * weight[:, None]

    def without_sizes(self, values: Floats, raw: Floats) -> Floats:
        spectra = pd.DataFrame(raw[:, :: ceil_div(raw.shape[1], _MOST_SNV_COLUMNS)].T)
        centres, sizes = spectra.mean().to_numpy(), spectra.std().to_numpy()
        return (values - centres[:, None]) / np.where(sizes > 0, sizes, np.nan)[:, None]


class Scale(Step):
    kind, words = "unit", "unit scaling"
    fields: ClassVar = [
        *Step.fields,
        Field("mean", "mean", floats(n_inputs)),
        Field("weights", "weights", floats(n_inputs, low=0)),
    ]

    def __init__(self, X: Floats, y: Ints | None, design: Design) -> None:
        super().__init__(X, y, design)
        self.mean, self.weights = fit_scaling(X, self.kind)

    def apply(self, X: Floats, design: Design, out: Floats | None) -> Floats:
        scaled = np.subtract(X, self.mean, out=out)
        scaled *= self.weights
        return scaled


class ParetoScale(Scale):
    kind, words = "pareto", "Pareto scaling"


TRANSFORMS = {step.kind: step for step in (Log, LogShare, Rarefy, CentredLogRatio, StandardNormalVariate)}
SCALES = {step.kind: step for step in (Scale, ParetoScale)}
