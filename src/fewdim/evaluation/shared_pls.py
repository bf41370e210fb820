"""Cross-validation of tuned PLS-DA with all inner and outer folds in one pass, for permutation tests."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..core.folds import Folds
from ..core.mcnemar import Scorer
from ..core.pls.batch import SharedRows
from ..core.pls.components import component_limit, fit_components
from ..design.design import Design
from ..estimators.plsda import PLSDACV


class _Gathered:
    """Fits that are gathered to be solved together, and the rows that they test."""

    def __init__(self) -> None:
        self.masks: list[Bools] = []
        self.labels: list[Ints] = []
        self.tests: list[tuple[Ints, Ints, Ints]] = []  # fit, row and class
        self.n_fits = 0

    def add(self, y: Ints, rows: Ints, folds: Folds) -> None:
        masks = np.zeros((len(folds), len(y)), dtype=bool)
        masks[:, rows] = folds.train
        self.masks.append(masks)
        self.labels.append(y[None].repeat(len(folds), axis=0))
        self.tests.append((folds.fold_of + self.n_fits, rows, y[rows]))
        self.n_fits += len(folds)


@dataclass(frozen=True)
class NestedPLS:
    """A dimension search, on rows whose XXᵀ serves every labelling."""

    rows: SharedRows
    n_classes: int
    design: Design
    settings: PLSDACV
    priors: Floats | None

    def correct(self, labellings: list[tuple[Ints, Folds]]) -> list[Bools]:
        """For each labelling and its outer folds, whether each row is right under the tuned dimension."""
        gathered = _Gathered()
        searches = [self._plan(y, outer, gathered) for y, outer in labellings]
        batch = self.rows.batch(np.vstack(gathered.labels), self.n_classes, np.vstack(gathered.masks))
        fits = fit_components(batch, max(limit for own in searches for _, limit in own), self.priors)
        fit_of, rows, y = (np.concatenate(parts) for parts in zip(*gathered.tests, strict=True))
        ends = np.cumsum([len(rows) for _, rows, _ in gathered.tests])
        results, found = [], iter(np.split(fits.held_out(fit_of, y, rows).correct, ends))
        for (_, outer), own in zip(labellings, searches, strict=True):
            choices = np.array(
                [scorer.choose(next(found)[:, :limit], self.settings.alpha)[0] for scorer, limit in own]
            )
            results.append(next(found)[np.arange(len(outer.fold_of)), choices[outer.fold_of]])
        return results

    def _plan(self, y: Ints, outer: Folds, gathered: _Gathered) -> list[tuple[Scorer, int]]:
        """Add each outer fold's inner folds, and then the outer folds. Returns how each search is judged."""
        searches = []
        for train in map(np.flatnonzero, outer.train):
            design = self.design.subset(train)
            inner = design.deal(y[train], self.settings.cv)
            gathered.add(y, train, inner)
            limit = component_limit(self.settings.max_components, len(self.rows.mean), inner)
            searches.append((design.scorer(y[train], self.settings.scoring), limit))
        gathered.add(y, np.arange(len(y)), outer)
        return searches
