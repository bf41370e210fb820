"""Which methods stop early: those that are too far behind to win any of the comparison's choices."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from .assessment import Assessment
from .ladder import Contests, standard_error
from .methods import BASELINE, PANEL, RIDGE
from .nested import rung_name
from .stages import Stage

_FAVOURITES_SLACK = 1.2  # a rival that leads ridge by less has mostly been lucky


@dataclass(frozen=True)
class Race:
    contests: Contests
    methods: Collection[str]
    n_rows: int

    def __call__(self, found: dict[str, Assessment], stage: Stage) -> dict[str, str]:
        raced = [name for name in self.methods if name in found and self._may_stop(name, found[name], stage)]
        if not raced:
            return {}
        leader = min(found, key=lambda name: found[name].balanced_error)
        hopeful = self._hopeful(found, stage) | {leader}
        reasons = {}
        for method in raced:
            if hopeful.isdisjoint(
                [method, *(rung_name(method, size) for size in self.contests.fitted[method])]
            ):
                gap = found[method].balanced_error - found[leader].balanced_error
                how = (
                    "clearly behind"
                    if gap > 2 * standard_error(found[method], found[leader])
                    else "unlikely to be chosen"
                )
                reasons[method] = f"stopped after {stage.words}: {how}"
        return reasons

    def _may_stop(self, name: str, found: Assessment, stage: Stage) -> bool:
        """The ladder rests on the panels. A linear method of tall data is quick, and a sample wrongs it."""
        is_wide = self.contests.n_variables > self.n_rows
        suits_sample = is_wide or (found.keeps_rows and name != RIDGE)
        return name not in (BASELINE, PANEL) and (suits_sample or not stage.is_sample)

    def _hopeful(self, found: dict[str, Assessment], stage: Stage) -> set[str]:
        some = next(iter(found.values()))
        chance, hopeful = some.design.chance(some.y), set()
        # An outsider's handicap will be the standard error on all the rows.
        rungs, recommendation = self.contests.handicaps(found, float(np.sqrt(len(some.y) / self.n_rows)))
        for size, handicaps in [*rungs.items(), (self.contests.n_variables, recommendation)]:
            if not handicaps:
                continue
            totals = {name: found[name].balanced_error + extra for name, extra in handicaps.items()}
            winner = min(totals, key=totals.__getitem__)
            hopeful.add(winner)
            if stage.is_ample and size < self.contests.n_variables:
                continue
            error = found[winner].balanced_error
            bar = totals[winner] + stage.learning * max(min(error, chance - error), 0)
            for name, total in totals.items():
                slack = max(stage.slack, _FAVOURITES_SLACK) if name == RIDGE else stage.slack
                if total <= bar + slack * standard_error(found[name], found[winner]):
                    hopeful.add(name)
        return hopeful
