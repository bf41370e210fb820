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
DOUBLING_COST = 0.0025  # the error that half the variables are worth
ROWS_COST = 0.01  # the error that a formula, and keeping no training rows, are worth


Handicaps = dict[str, float]  # the models of one contest


@dataclass(frozen=True)
class Contests:
    """A comparison's choices: one for each size, one for all variables, and the recommendation."""

    sizes: list[int]
    fitted: dict[str, list[int]]  # the sizes that each method has models of
    n_variables: int
    limit: int | None

    @classmethod
    def of(cls, methods: dict[str, Method], n_variables: int, limit: int | None) -> "Contests":
        sizes = sorted(size for size in {*SIZES, limit or 1} if size < n_variables)
        fitted = {name: [size for size in sizes if size <= own.largest_rung] for name, own in methods.items()}
        return cls(sizes, fitted, n_variables, limit)

    def handicaps(
        self, found: dict[str, Assessment], doubt: float = 1.0
    ) -> tuple[dict[int, Handicaps], Handicaps]:
        """By size, and for the recommendation. An outsider must lead by `doubt` standard errors."""
        models = {name: own for name, own in found.items() if name != BASELINE} or found
        panels = {PANEL, *(rung_name(PANEL, size) for size in self.fitted.get(PANEL, []))}
        rungs = {}
        for size in self.sizes:
            if names := [
                name for method, own in self.fitted.items() if (name := _largest(method, own, size, models))
            ]:
                rungs[size] = _handicaps({name: models[name] for name in names}, panels, _rows_price, doubt)
        rungs[self.n_variables] = _handicaps(models, {RIDGE}, lambda own: 0.0, doubt)
        allowed = {name: own for name, own in models.items() if own.n_features <= (self.limit or np.inf)}
        return rungs, _handicaps(allowed, {RIDGE, *panels}, _price, doubt)


@dataclass(frozen=True)
class Ladder:
    rungs: dict[int, Choice]  # by the most variables allowed; the last allows all
    recommended: Choice

    @classmethod
    def of(cls, found: dict[str, Assessment], contests: Contests, seed: int) -> "Ladder":
        """`found` has the methods and their sizes that were tested on all the rows."""
        rungs, recommendation = contests.handicaps(found)
        if not recommendation:
            most = counted(contests.limit or 0, "variable")
            raise InputError(f"No method that ran keeps to {most}. Use one that selects, such as {PANEL}.")
        choices = {size: Choice.among(found, handicaps, seed) for size, handicaps in rungs.items()}
        return cls(choices, Choice.among(found, recommendation, seed))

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


def _handicaps(
    models: dict[str, Assessment], favourites: set[str], price: Callable[[Assessment], float], doubt: float
) -> Handicaps:
    """The price; and for an outsider, the standard error of its gap to the best favourite."""
    handicaps = {name: price(own) for name, own in models.items()}
    if present := [name for name in models if name in favourites]:
        leader = models[min(present, key=lambda name: models[name].balanced_error + handicaps[name])]
        for name in models.keys() - favourites:
            handicaps[name] += doubt * standard_error(models[name], leader)
    return handicaps


def standard_error(first: Assessment, second: Assessment) -> float:
    """Of the gap in balanced error. Each repeat's counts, because the repeats' luck is much the same."""
    shared = slice(min(len(first.predictions), len(second.predictions)))
    gaps = (first.predictions[shared] != first.y).astype(np.float64) - (
        second.predictions[shared] != second.y
    )
    by_group = first.scorer.by_group((gaps - first.scorer.scores(gaps.T)[:, None]).T)
    return float(np.sqrt(np.square(by_group).sum(axis=0).mean()) / len(first.y))


def _rows_price(found: Assessment) -> float:
    return ROWS_COST if found.keeps_rows else 0.0


def _price(found: Assessment) -> float:
    return DOUBLING_COST * float(np.log2(max(found.n_features, 1))) + _rows_price(found)
