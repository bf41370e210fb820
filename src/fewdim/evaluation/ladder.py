"""Which model takes each size, which is expected to err least, and which to recommend.

Small studies rank many models mostly by luck. So each question has a favourite, the method that does best on
public tables, and another must beat it by more than noise would.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, counted
from .assessment import Assessment
from .judging import Choice
from .methods import BASELINE, PANEL, RIDGE, Method
from .nested import rung_name
from .performance import figure_table

SIZES = (1, 2, 3, 5, 10, 20, 50)
DOUBLING_COST = 0.004  # the error that half the variables are worth
ROWS_COST = 0.01  # the error that a formula, and keeping no training rows, are worth


def ladder_sizes(n_variables: int, limit: int | None) -> list[int]:
    return sorted(size for size in {*SIZES, limit or 1} if size < n_variables)


def sizes_to_fit(methods: dict[str, Method], sizes: list[int]) -> dict[str, list[int]]:
    return {name: [size for size in sizes if size <= method.largest_rung] for name, method in methods.items()}


@dataclass(frozen=True)
class Ladder:
    rungs: dict[int, Choice]  # by the most variables allowed; the last allows all
    recommended: Choice

    @classmethod
    def of(
        cls,
        found: dict[str, Assessment],
        fitted: dict[str, list[int]],
        sizes: list[int],
        n_variables: int,
        limit: int | None,
        seed: int,
    ) -> "Ladder":
        """`found` has the methods, and the sizes that were `fitted` of each."""
        models = {name: own for name, own in found.items() if name != BASELINE} or found
        panels = {PANEL, *(rung_name(PANEL, size) for size in fitted.get(PANEL, []))}
        rungs = {}
        for size in sizes:
            if names := [
                name for method, own in fitted.items() if (name := _largest(method, own, size, models))
            ]:
                rungs[size] = _choose({name: models[name] for name in names}, panels, _rows_price, seed)
        rungs[n_variables] = _choose(models, {RIDGE}, lambda own: 0.0, seed)
        allowed = {name: own for name, own in models.items() if own.n_features <= (limit or n_variables)}
        if not allowed:
            most = counted(limit or 0, "variable")
            raise InputError(f"No method that ran keeps to {most}. Use one that selects, such as {PANEL}.")
        return cls(rungs, _choose(allowed, {RIDGE, *panels}, _price, seed))

    @property
    def best(self) -> Choice:
        return self.rungs[max(self.rungs)]

    def rows(self, *, with_names: bool) -> list[dict[str, Any]]:
        return [
            {"size": size, "method": rung.name, "n_features": rung.found.n_features}
            | rung.figures()
            | {"features": rung.found.model.selected_features_.tolist() if with_names else []}
            | {"n_required": len(rung.found.model.required_features_)}
            for size, rung in self.rungs.items()
        ]

    def table(self) -> pd.DataFrame:
        rows = self.rows(with_names=True)
        table = figure_table({row["size"]: row for row in rows}, "size")
        table.insert(1, "interval", [tuple(row["interval"]) for row in rows])
        return table.assign(
            **{key: [row[key] for row in rows] for key in ("method", "n_features", "n_required", "features")}
        )


def _largest(method: str, sizes: list[int], most: int, models: dict[str, Assessment]) -> str | None:
    """The method's model with the most variables that are allowed."""
    names = [*(rung_name(method, size) for size in sizes if size <= most), *([method] if sizes else [])]
    allowed = [name for name in names if name in models and models[name].n_features <= most]
    return max(allowed, key=lambda name: models[name].n_features, default=None)


def _choose(
    models: dict[str, Assessment], favourites: set[str], price: Callable[[Assessment], float], seed: int
) -> Choice:
    """By error plus price. An outsider must lead the best favourite by the standard error of their gap."""
    handicaps = {name: price(own) for name, own in models.items()}
    if present := [name for name in models if name in favourites]:
        leader = models[min(present, key=lambda name: models[name].balanced_error + handicaps[name])]
        for name in models.keys() - favourites:
            handicaps[name] += _standard_error(models[name], leader)
    return Choice.among(models, handicaps, seed)


def _standard_error(first: Assessment, second: Assessment) -> float:
    """Of the gap in balanced error. Each repeat's counts, because the repeats' luck is much the same."""
    gaps = (first.predictions != first.y).astype(np.float64) - (second.predictions != second.y)
    by_group = first.scorer.by_group((gaps - first.scorer.scores(gaps.T)[:, None]).T)
    return float(np.sqrt(np.square(by_group).sum(axis=0).mean()) / len(first.y))


def _rows_price(found: Assessment) -> float:
    return ROWS_COST if any(member.keeps_rows for member in found.model.members()) else 0.0


def _price(found: Assessment) -> float:
    return DOUBLING_COST * float(np.log2(max(found.n_features, 1))) + _rows_price(found)
