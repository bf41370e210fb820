"""The tuning paths that `fewdim fit` shows after the nested error."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..model.model import Model
from . import terminal

_MOST_ROWS = 20
_GRID_COLUMNS = ["kernel", "neighborhood_size", "shrinkage"]


@dataclass(frozen=True)
class TuningPath:
    classes: list[str]
    steps: pd.DataFrame
    chosen: int

    def to_dict(self) -> dict[str, Any]:
        steps = self.steps.astype(object).where(self.steps.notna(), None)
        return {"classes": self.classes, "chosen": self.chosen, "path": steps.to_dict("records")}


def paths_of(model: Model) -> list[TuningPath]:
    """The method's path, or one for each pair of classes; none if it tunes nothing."""
    return [
        TuningPath([str(name) for name in part.classes_], part.path_, _chosen_row(part))
        for part in getattr(model.estimator_, "estimators_", [model.estimator_])
        if len(getattr(part, "path_", ()))
    ]


def _chosen_row(estimator: Any) -> int:
    """The row whose settings the estimator kept. A stepwise search keeps where it ended."""
    rows = estimator.path_
    if "action" in rows:
        return len(rows) - 1
    for column in rows.columns:
        kept = estimator.support_.sum() if column == "n_features" else getattr(estimator, f"{column}_", None)
        if (rows[column] == kept).any():  # a size that shrank to fit the data matches no row
            rows = rows[rows[column] == kept]
    return int(rows["tuning_score"].idxmax())


def print_paths(paths: list[TuningPath]) -> None:
    if not paths:
        terminal.heading("This method tunes nothing.")
        return
    terminal.heading("Tuning path, on all samples (* chosen)")
    terminal.say("Tuning scores were optimised, so they are not error estimates. Quote the nested error.")
    for path in paths:
        if len(paths) > 1:
            terminal.heading(" against ".join(path.classes))
        shown = _condensed(path, _MOST_ROWS if len(paths) == 1 else _MOST_ROWS // 2)
        rows = [
            ["*" * (place == path.chosen), *(_cell(column, value) for column, value in step.items())]
            for place, step in shown.to_dict("index").items()
        ]
        words = [place + 1 for place, dtype in enumerate(shown.dtypes) if dtype.kind not in "iuf"]
        terminal.table([["", *shown.columns], *rows], left=words)
        if len(shown) < len(path.steps):
            terminal.say(f"{len(shown)} of {len(path.steps):,} rows; --json has them all.", "dim")


def _condensed(path: TuningPath, most: int) -> pd.DataFrame:
    """Evenly spaced rows through the chosen one, with the best row of each other setting of a grid."""
    steps = path.steps.drop(columns="column", errors="ignore")  # the variable's name says more
    if len(steps) <= most:
        return steps
    grid = [column for column in _GRID_COLUMNS if column in steps]
    setting = steps.groupby(grid).ngroup() if grid else pd.Series(0, steps.index)
    along = np.flatnonzero(setting == setting[path.chosen])
    spaced = along[np.linspace(0, len(along) - 1, most - 2).round().astype(int)]
    best = steps["tuning_score"].groupby(setting).idxmax()
    return steps.loc[sorted({*spaced, *best, path.chosen})]


def _cell(column: str, value: Any) -> str:
    if pd.isna(value):
        return ""
    if column == "p_value":
        return terminal.p_value(value)
    if isinstance(value, float):
        return terminal.figure(value) if "tuning" in column else f"{value:.4g}"
    return str(value)
