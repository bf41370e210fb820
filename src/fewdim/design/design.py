"""The design of a study: the one owner of splits, row weights, permutations and the effective size."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Bools, Floats, Ints, crossed, group_means
from ..core.folds import Folds, class_counts_by_group, deal_folds, stratum_sizes
from ..core.mcnemar import Scorer
from ..core.probability import class_weights
from ..core.sampling import sample_rows
from ..errors import InputError
from ..parameters import one_of, whole_number
from .covariates import Coding

_SMALL_GROUP = 50
SCORINGS = ("accuracy", "balanced_accuracy")


@dataclass(frozen=True)
class Design:
    """What is known of the rows besides their variables and classes. By default they are independent."""

    groups: Ints | None = None  # numbered from 0; rows of one group are never split, and count as one
    paired: bool = False  # whether each row is compared with the others of its group
    sites: Ints | None = None  # numbered from 0; classes are compared only within a site
    covariates: Floats | None = None  # (rows, columns), with NaN for a gap
    codings: list[Coding] = field(default_factory=list)  # what those columns stand for

    @property
    def n_groups(self) -> int | None:
        return None if self.groups is None else int(self.groups.max()) + 1

    @property
    def unit(self) -> str:
        """What the independent things are called."""
        return "sample" if self.groups is None else "group"

    def subset(self, rows: Ints) -> "Design":
        covariates = None if self.covariates is None else self.covariates[rows]
        groups, sites = _renumbered(self.groups, rows), _renumbered(self.sites, rows)
        return replace(self, groups=groups, sites=sites, covariates=covariates)

    def sample(self, y: Ints, limit: int) -> Ints:
        """About `limit` rows, with no class lost. Small groups stay whole."""
        if self.groups is None or len(y) > _SMALL_GROUP * (self.groups.max() + 1):
            return sample_rows(y, limit)
        firsts = np.unique(self.groups, return_index=True)[1]
        is_kept = np.isin(self.groups, sample_rows(y[firsts], limit * len(firsts) // len(y)))
        is_kept[np.unique(y, return_index=True)[1]] = True
        return np.flatnonzero(is_kept)

    def strata(self, n_rows: int) -> Ints:
        """The sets of rows within which classes are compared: the sites, or all rows."""
        return np.zeros(n_rows, dtype=np.intp) if self.sites is None else self.sites

    def mixes_classes(self, y: Ints) -> Bools:
        """Which rows share their group with another class."""
        if self.groups is None:
            return np.zeros(len(y), dtype=bool)
        return np.count_nonzero(class_counts_by_group(y, self.groups), axis=1)[self.groups] > 1

    def within_pairs(self, values: Floats) -> Floats:
        """Each row less the mean of its group, if the design is paired."""
        return (
            values - group_means(values, self.groups)[self.groups]
            if self.paired and self.groups is not None
            else values
        )

    def centred_covariates(self, means: Floats) -> Floats:
        """As a model sees them: a gap counts as the mean."""
        return self.within_pairs(np.nan_to_num(np.asarray(self.covariates) - means))

    def covariate_means(self) -> Floats:
        return pd.DataFrame(self.covariates).mean().fillna(0).to_numpy(copy=True)

    def units_by_class(self, y: Ints) -> Ints:
        if self.groups is None:
            return np.bincount(y)
        return np.count_nonzero(class_counts_by_group(y, self.groups), axis=0)

    def require_two_groups(self) -> None:
        if self.n_groups == 1:
            raise InputError("All rows are in one group, so none can be held out. Give at least two groups.")

    def deal(self, y: Ints, n_folds: int, rng: np.random.Generator | None = None) -> Folds:
        """Folds with even shares of each class and site; in a shuffled order if `rng` is given."""
        cells = y if self.sites is None else y * (self.sites.max() + 1) + self.sites
        return deal_folds(cells, n_folds, self.groups, rng)

    def folds(self, cv: Any, X: Floats, y: Ints) -> Folds:
        """Folds from a count, a scikit-learn splitter or (train, test) pairs."""
        self.require_two_groups()
        is_splitter = hasattr(cv, "split")
        if isinstance(cv, str) or not (is_splitter or isinstance(cv, Iterable)):
            return self.deal(y, whole_number("cv", cv, 2))
        try:
            splits = list(cv.split(X, y, self.groups) if is_splitter else cv)
        except ValueError as error:
            raise InputError(f"cv cannot split these rows: {error}") from error
        folds = _given_folds(splits, len(y))
        if self.splits_a_group(folds):
            raise InputError(
                "cv puts rows of one group on both sides of a split. Use a number or GroupKFold."
            )
        return folds

    def splits_a_group(self, folds: Folds) -> bool:
        groups = self.groups
        return groups is not None and any(np.isin(groups[a], groups[b]).any() for a, b in folds.splits())

    def weights(self, y: Ints, scoring: Any = "balanced_accuracy") -> Floats:
        """What each row counts for, with mean 1.

        A balanced score gives the classes of a site equal totals, so that knowing the site gains nothing.
        A site counts for as much as it can tell about the classes: nothing, if it has only one.
        """
        if one_of("scoring", scoring, SCORINGS) == "accuracy":
            return np.ones(len(y))
        if (strata := self.sites) is None:
            return class_weights(y, y.max() + 1, np.ones(y.max() + 1))[y]
        counts = class_counts_by_group(y, strata)
        n_classes = np.count_nonzero(counts, axis=1)
        totals = stratum_sizes(counts)
        shares = totals / totals.sum() if totals.any() else counts.sum(axis=1) / len(y)
        return len(y) * shares[strata] / (n_classes[strata] * counts[strata, y])

    def chance(self, y: Ints) -> float:
        """The balanced error of the best guess that ignores the variables."""
        counts = class_counts_by_group(y, self.strata(len(y)))
        sizes = stratum_sizes(counts)
        return float(1 - (sizes / sizes.sum()) @ (1 / np.count_nonzero(counts, axis=1)))

    def scorer(self, y: Ints, scoring: Any = "balanced_accuracy", repeats: int = 1) -> Scorer:
        return Scorer(self.weights(y, scoring), self.groups, repeats)

    def effective_size(self, y: Ints) -> float:
        """The number of independent, equally weighted rows that would give as precise a balanced score."""
        shares = self.scorer(y).by_group(np.ones((len(y), 1))) / len(y)
        return 1 / float(np.sum(shares**2))

    def pools(self, y: Ints) -> Ints:
        """The sets of rows among which, if the classes do not differ, the labels could as well be swapped."""
        strata = self.strata(len(y))
        if self.groups is None:
            return strata
        return crossed(np.where(self.mixes_classes(y), self.groups + 1, 0), strata)

    def shuffles(self, y: Ints, rng: np.random.Generator, count: int) -> Ints:
        """For each of `count` permutations and each row, the row whose class it takes.

        Labels move within a group that has several classes. Other groups trade classes as wholes. Nothing
        moves between sites.
        """
        leaders = rows = np.arange(len(y))
        if self.groups is None and self.sites is None:
            return rng.permuted(np.tile(rows, (count, 1)), axis=1)
        if self.groups is not None:
            firsts = np.unique(self.groups, return_index=True)[1]
            leaders = np.where(self.mixes_classes(y), rows, firsts[self.groups])
        movers, places = np.unique(leaders, return_inverse=True)
        pools = self.pools(y)[movers]
        if not pools.any():
            return rng.permuted(np.tile(movers, (count, 1)), axis=1)[:, places]
        shuffled = np.argsort(pools + rng.random((count, len(movers))), axis=1)
        return movers[shuffled[:, np.argsort(pools, kind="stable").argsort()[places]]]


def _renumbered(codes: Ints | None, rows: Ints) -> Ints | None:
    """The codes of some rows, numbered again from 0 in order of appearance."""
    if codes is None:
        return None
    _, first, places = np.unique(codes[rows], return_index=True, return_inverse=True)
    return first.argsort().argsort()[places]


def _given_folds(splits: list[Any], n_rows: int) -> Folds:
    train, test = np.zeros((2, len(splits), n_rows), dtype=bool)
    try:
        for fold, (train_rows, test_rows) in enumerate(splits):
            train[fold, train_rows] = test[fold, test_rows] = True
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(f"cv must hold (train, test) pairs of row numbers below {n_rows}.") from error
    if (test.sum(axis=0) != 1).any() or (train & test).any() or not train.any(axis=1).all():
        raise InputError(
            "cv must test every row exactly once, each time after training on other rows. "
            "Use a number of folds or a K-fold splitter; a generator of splits serves one fit only."
        )
    return Folds(test.argmax(axis=0), train).restricted_to(np.arange(n_rows))
