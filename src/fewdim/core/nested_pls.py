"""Cross-validation of tuned PLS-DA with all inner and outer folds in one pass, for permutation tests."""

from dataclasses import dataclass

import numpy as np

from .arrays import Bools, Floats, Ints
from .folds import Folds, deal_folds, renumbered
from .mcnemar import Judge, row_weights
from .pls import component_limit, fit_components
from .pls_problem import SharedRows


@dataclass(frozen=True)
class NestedPLS:
    """The settings of a dimension search, on rows whose XXᵀ serves every labelling."""

    rows: SharedRows
    n_classes: int
    groups: Ints | None
    max_components: int
    alpha: float
    n_folds: int
    priors: Floats | None
    scoring: str

    def correct(self, y: Ints, outer: Folds) -> Bools:
        """Whether each row is right, under the dimension that its outer fold's training rows choose."""
        masks, tested, fit_of, searches = [outer.train], [np.arange(len(y))], [outer.fold_of], []
        n_fits = len(outer)
        for train, _ in outer.splits():
            judge = Judge(row_weights(y[train], self.scoring), renumbered(self.groups, train))
            inner = deal_folds(y[train], self.n_folds, judge.groups)
            masks.append(np.zeros((len(inner), len(y)), dtype=bool))
            masks[-1][:, train] = inner.train
            tested.append(train)
            fit_of.append(inner.fold_of + n_fits)
            n_fits += len(inner)
            searches.append((judge, component_limit(self.max_components, len(self.rows.mean), inner)))
        problem = self.rows.problem(y, self.n_classes, np.vstack(masks))
        fits = fit_components(problem, max(limit for _, limit in searches), self.priors)
        rows = np.concatenate(tested)
        correct = fits.held_out(np.concatenate(fit_of), y[rows], rows).correct
        of_outer, *of_inner = np.split(correct, np.cumsum([len(part) for part in tested[:-1]]))
        choices = [
            judge.choose(found[:, :limit], self.alpha)[0]
            for (judge, limit), found in zip(searches, of_inner, strict=True)
        ]
        return of_outer[np.arange(len(y)), np.array(choices)[outer.fold_of]]
