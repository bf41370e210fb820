"""The tuning paths that `fewdim fit` shows after the nested error."""

from typing import Any

import numpy as np
import pandas as pd

from ..estimators.contract import TuningPath
from ..model.model import Model
from . import terminal

_MOST_ROWS = 20

Paths = list[tuple[list[str], TuningPath]]  # each with the classes that it is about


def paths_of(model: Model) -> Paths:
    """The method's path, or one for each pair of classes; none if it tunes nothing."""
    paths = ((member, member.tuning_path()) for member in model.members())
    return [(list(map(str, member.classes_)), path) for member, path in paths if path and len(path.table())]


def as_dicts(paths: Paths) -> list[dict[str, Any]]:
    return [
        {
            "classes": classes,
            "chosen": path.chosen,
            "path": path.table().replace(np.nan, None).to_dict("records"),
        }
        for classes, path in paths
    ]


def print_paths(paths: Paths) -> None:
    if not paths:
        terminal.heading("This method tunes nothing.")
        return
    terminal.heading("Tuning path, on all samples (* chosen)")
    terminal.say("Tuning scores were optimised, so they are not error estimates. Quote the nested error.")
    for classes, path in paths:
        if len(paths) > 1:
            terminal.heading(" against ".join(classes))
        shown = _condensed(path, _MOST_ROWS if len(paths) == 1 else _MOST_ROWS // 2)
        rows = [
            ["*" if place == path.chosen else "", *(_cell(column, value) for column, value in step.items())]
            for place, step in shown.to_dict("index").items()
        ]
        words = [place + 1 for place, dtype in enumerate(shown.dtypes) if dtype.kind not in "iuf"]
        terminal.table([["", *shown.columns], *rows], left=words)
        if len(shown) < (n_rows := len(path.table())):
            terminal.say(f"{len(shown)} of {n_rows:,} rows; --json has them all.", "dim")


def _condensed(path: TuningPath, most: int) -> pd.DataFrame:
    """Evenly spaced rows through the chosen one, with the best row of each other setting of a grid."""
    steps = path.table().drop(columns="column", errors="ignore")  # the variable's name says more
    if len(steps) <= most:
        return steps
    grid = list(path.crossed_with)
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
