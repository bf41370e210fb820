"""What a fitted estimator can tell about itself. `Estimator` has one method for each."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..core.arrays import Floats


@dataclass(frozen=True)
class Importance:
    name: str
    values: Floats  # one non-negative figure for each variable


@dataclass(frozen=True)
class TuningPath:
    """The candidates that `fit` tried."""

    columns: Mapping[str, Any]  # each has one entry for each candidate, and one is "tuning_score"
    varied: str  # the column along which the path runs
    chosen: int  # the candidate that was kept
    crossed_with: tuple[str, ...] = ()  # further settings, each tried with every value of `varied`
    loss: str | None = None  # the column that decided, if not the score

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(dict(self.columns))


@dataclass(frozen=True)
class ScoreRule:
    """A linear method in full: its margins are `X @ slopes.T + intercepts`, after clipping to any limits."""

    slopes: Floats  # (margins, variables)
    intercepts: Floats
    # One margin for each class; or for each pair, favouring its second class, which two classes always have.
    margins: Literal["classes", "coupled pairs", "voting pairs"]
    limits: Floats | None = None  # (2, variables)


@dataclass(frozen=True)
class Contrasts:
    """A linear rule. Each row of slopes favours one class against another, or against the rest (None)."""

    slopes: Floats  # (contrasts, variables)
    sides: list[tuple[Any, Any | None]]  # labels
    unit: str = "original unit"

    def names(self) -> list[str]:
        return [f"{favoured} vs {'rest' if other is None else other}" for favoured, other in self.sides]

    def towards(self, label: Any) -> "Contrasts":
        """With that class as the favoured one in its pairs."""
        turned = [other == label for _, other in self.sides]
        sides = [pair[::-1] if turn else pair for pair, turn in zip(self.sides, turned, strict=True)]
        return Contrasts(self.slopes * np.where(turned, -1, 1)[:, None], sides, self.unit)
