"""How a method does at a site that it has never seen."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Ints
from ..core.folds import Folds
from ..core.probability import probabilities
from ..estimators.preprocessor import Preprocessor
from ..model.fold import Split
from .assessment import Assessment, FoldFit
from .nested import Validation
from .performance import Performance, figure_table
from .study import Study


@dataclass(frozen=True)
class NewSites:
    """Each site held out in turn. One that leaves the others too little to learn from has no figures."""

    names: list[str]
    sizes: list[int]
    each: list[Performance | None]
    pooled: Performance | None
    known: Performance  # the same method, where every site was in training

    @classmethod
    def of(
        cls, study: Study, found: Assessment, preprocessor: Preprocessor, folds: Folds, n_jobs: int | None
    ) -> "NewSites":
        data, model = study.data, found.model
        sites = data.design.strata(len(data.y))
        splits = _splits(data.y, sites, data.design.groups, folds)
        [fits] = Validation(data, {"": model.estimator}, preprocessor, n_jobs).fit(splits).values()
        scores, is_tested = np.zeros((len(data.y), data.n_classes)), np.zeros(len(data.y), dtype=bool)
        for (_, test), fit in zip(splits, fits, strict=True):
            if isinstance(fit, FoldFit):
                scores[test], is_tested[test] = fit.scores, True
        shares = probabilities(scores, model.temperature_)[None]

        def among(marks: np.ndarray) -> Performance | None:
            if not (rows := np.flatnonzero(marks & is_tested)).size:
                return None
            design, predictions = data.design.subset(rows), scores[None, rows].argmax(axis=2)
            return Performance(data.y[rows], design, predictions, shares[:, rows], ranks=found.ranks)

        each = [among(sites == site) for site in range(len(study.site_names))]
        return cls(study.site_names, np.bincount(sites).tolist(), each, among(is_tested), found)

    def rows(self) -> list[dict[str, Any]]:
        unknown = dict.fromkeys(("balanced_error", "interval", "auc", "auc_interval"))
        return [
            {"name": name, "n_samples": size} | (found.figures() if found else unknown)
            for name, size, found in zip(self.names, self.sizes, self.each, strict=True)
        ]

    def table(self) -> pd.DataFrame:
        table = figure_table({row["name"]: row for row in self.rows()}, "site")
        table.insert(0, "n_samples", self.sizes)
        return table


def _splits(y: Ints, sites: Ints, groups: Ints | None, folds: Folds) -> list[Split]:
    """If a subject was measured at several sites, it is held out along with the site, fold by fold."""
    everything = np.arange(len(y))
    splits = []
    for site in range(sites.max() + 1):
        is_here = sites == site
        is_shared = groups is not None and np.isin(groups[is_here], groups[~is_here]).any()
        for train, test in folds.splits() if is_shared else [(everything, everything)]:
            splits.append((train[~is_here[train]], test[is_here[test]]))
    return [(train, test) for train, test in splits if len(test) and len(np.unique(y[train])) > 1]
