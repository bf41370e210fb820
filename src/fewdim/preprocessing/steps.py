"""The steps of preprocessing. Each learns from the training rows that it is made with."""

import zlib
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..core.scaling import column_quantiles, fit_scaling
from ..design.design import Design
from ..stored_fields import Check, Field, floats, mask, or_none, require, whole
from .gaps import fill_values
from .oddities import columns_beside, signed_columns


@dataclass(frozen=True)
class Stage:
    """One line of a formula: what happens to each variable's value x, and the numbers that it takes."""

    name: str
    rule: str
    by_variable: dict[str, np.ndarray] = field(default_factory=dict)
    constants: dict[str, Any] = field(default_factory=dict)


def n_inputs(step: Any) -> int:
    return step.n_inputs


def _if_any(name: str, check: Check) -> Field:
    """A field that most tables have no use for. It is then None."""
    return Field(name, name, or_none(check), optional=True)


def _some_columns(value: Any, step: Any) -> Bools:
    columns = mask(n_inputs)(value, step)
    require(not columns.all(), "must leave some columns")
    return columns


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

    def describe(self) -> str:
        return self.words

    def stage(self) -> Stage | None:
        """What `apply` does, in plain arithmetic; None if it leaves new rows as they are."""
        raise NotImplementedError

    def live_outputs(self) -> Bools:
        """The columns that still carry a value."""
        return np.ones(self.n_inputs, dtype=bool)

    def inputs(self, outputs: Bools) -> Bools:
        """The columns that these outputs are computed from."""
        return np.full_like(outputs, outputs.any()) if self.per_sample else outputs

    def without_sizes(self, values: Floats, raw: Floats) -> Floats:
        """Some columns of raw rows, less what the step takes out of each sample as a whole."""
        return values


class Fill(Step):
    """Gaps get their column's median, or a low value where they lie below a detection limit."""

    kind = "fill"
    fields: ClassVar = [
        *Step.fields,
        Field("values", "values", floats(n_inputs)),
        _if_any("low", mask(n_inputs)),
    ]
    low: Bools | None = None  # the columns whose value is not the median

    def __init__(self, X: Floats, y: Ints | None, design: Design) -> None:
        super().__init__(X, y, design)
        self.values, low = fill_values(X)
        self.low = low if low.any() else None

    def describe(self) -> str:
        if self.low is None:
            return "medians"
        if not self.values.any():
            return "zeros"
        words = "values just below the detection limit"
        return (
            words
            if self.low.all()
            else f"{words} in {self.low.sum():,} of the variables, and otherwise medians"
        )

    def apply(self, X: Floats, design: Design, out: Floats | None) -> Floats:
        return np.where(np.isnan(X), self.values, X) if np.isnan(X.sum()) else X

    def stage(self) -> Stage:
        return Stage(self.kind, "x = fill, if x is missing", {"fill": self.values})


class Transform(Step):
    """A step that a coefficient cannot undo."""

    @property
    def unit(self) -> str:
        return f"unit on the {self.kind} scale"


class Log(Transform):
    """The offsets put zeros just below the small values.

    A negative value counts as zero. A signed column is shifted instead, and has its least value as its floor.
    """

    kind, words = "log", "logarithm"
    fields: ClassVar = [
        *Step.fields,
        Field("offsets", "offsets", floats(n_inputs, low=0)),
        _if_any("floors", floats(n_inputs, high=0)),
    ]
    floors: Floats | None = None

    def __init__(self, X: Floats, y: Ints | None, design: Design) -> None:
        super().__init__(X, y, design)
        self.offsets = self._offsets(X)
        if (signed := signed_columns(X)).any():
            self.floors = np.where(signed, X.min(axis=0), 0)
            self.offsets[signed] = np.abs(X[:, signed]).mean(axis=0)

    def _offsets(self, X: Floats) -> Floats:
        return np.nan_to_num(column_quantiles(X, 0.1, positive=True) / 2, nan=1.0)

    def apply(self, X: Floats, design: Design, out: Floats | None) -> Floats:
        if self.floors is not None:
            X = out = np.subtract(X, self.floors, out=out)
        values = np.maximum(X, 0, out=out)
        self._normalise(values)
        values += self.offsets
        return np.log(values, out=values)

    def _normalise(self, values: Floats) -> None:
        pass

    def stage(self) -> Stage:
        floors = {} if self.floors is None else {"floor": self.floors}
        rules = [
            "x = max(x - floor, 0)" if floors else "x = max(x, 0)",
            *self._sharing(),
            "x = ln(x + offset)",
        ]
        return Stage(self.kind, "; ".join(rules), floors | {"offset": self.offsets})

    def _sharing(self) -> list[str]:
        return []


class LogShare(Log):
    """Columns beside the shares, such as age, stay out of the totals and get a plain logarithm."""

    kind, words, per_sample = "log-share", "logarithm of each sample's shares", True
    fields: ClassVar = [*Log.fields, _if_any("beside", _some_columns)]
    beside: Bools | None = None

    def __init__(self, X: Floats, y: Ints | None, design: Design) -> None:
        beside = columns_beside(X)
        self.beside = beside if beside.any() and not beside.all() else None
        super().__init__(X, y, design)

    @property
    def unit(self) -> str:
        return f"{super().unit} (a log scale)"

    @property
    def parts(self) -> Bools | slice:
        """The columns that make up the totals."""
        return slice(None) if self.beside is None else ~self.beside

    def _offsets(self, X: Floats) -> Floats:
        parts = X[:, self.parts]
        offsets = np.full(self.n_inputs, self._limit(parts if parts.min() >= 0 else np.maximum(parts, 0)))
        if self.beside is not None:
            offsets[self.beside] = super()._offsets(X[:, self.beside])
        return offsets

    def _limit(self, parts: Floats) -> float:
        """A sample's smallest share is its detection limit; the shallow samples set it for all."""
        totals = parts.sum(axis=1)
        limits = parts.min(axis=1, where=parts > 0, initial=np.inf)[totals > 0] / totals[totals > 0]
        return float(np.quantile(limits, 0.9)) if len(limits) else 1.0

    def _normalise(self, values: Floats) -> None:
        if self.beside is None:
            self._to_shares(values)
        else:
            parts = values.compress(~self.beside, axis=1)
            self._to_shares(parts)
            values[:, self.parts] = parts

    def _to_shares(self, parts: Floats) -> None:
        parts /= np.maximum(parts.sum(axis=1, keepdims=True), np.finfo(np.float64).tiny)

    def stage(self) -> Stage:
        stage = super().stage()
        if self.beside is None:
            return stage
        rule = f"Totals and means are of the variables with in_total = 1, and change only these: {stage.rule}"
        return Stage(self.kind, rule, stage.by_variable | {"in_total": 1 - self.beside.astype(int)})

    def _sharing(self) -> list[str]:
        return ["x = x / (the total of x over all variables), unless that is 0"]

    def without_sizes(self, values: Floats, raw: Floats) -> Floats:
        parts = raw[:, self.parts]
        totals = parts.sum(axis=1, where=parts > 0)
        return values / np.where(totals > 0, totals, np.nan)[:, None]


class Rarefy(LogShare):
    kind, words = "rarefy", "thinning to one depth, logarithm of each sample's shares"

    def _limit(self, parts: Floats) -> float:
        """One count at the depth that samples are thinned to."""
        return 1 / max(float(np.quantile(parts.sum(axis=1), 0.05)), 1.0)

    def _to_shares(self, parts: Floats) -> None:
        """A row seeds its own draw, so it comes out the same alone and in a batch.

        NumPy never changes RandomState's stream, so it also does for a saved model.
        """
        random, depth = np.random.RandomState(), 1 / self.offsets[self.parts][0]
        for row in parts:
            if (total := row.sum()) > depth:
                counts = np.minimum(row, 2.0**62).round().astype("<i8")
                random.seed(zlib.crc32(counts.tobytes()))
                row[:] = random.binomial(counts, depth / total)
        super()._to_shares(parts)

    def _sharing(self) -> list[str]:
        thinning = (
            "if the total of x is above 1 / offset: x = numpy.random.RandomState(seed).binomial(round(x), "
            "1 / offset / total), where seed is the CRC-32 of round(x) as little-endian 64-bit integers"
        )
        return [thinning, *super()._sharing()]


class CentredLogRatio(LogShare):
    kind, words = "clr", "centred log-ratio"

    def apply(self, X: Floats, design: Design, out: Floats | None) -> Floats:
        values = super().apply(X, design, out)
        values[:, self.parts] -= values[:, self.parts].mean(axis=1, keepdims=True)
        return values

    def stage(self) -> Stage:
        stage = super().stage()
        return Stage(
            self.kind, f"{stage.rule}; x = x - (the mean of x over all variables)", stage.by_variable
        )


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

    def stage(self) -> Stage:
        return Stage("scale", "x = (x - centre) * weight", {"centre": self.mean, "weight": self.weights})


class ParetoScale(Scale):
    kind, words = "pareto", "Pareto scaling"
