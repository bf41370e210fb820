"""The design of a study: the one owner of splits, row weights, permutations and the effective size."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.folds import Folds, class_counts_by_group, deal_folds
from ..core.mcnemar import Scorer
from ..errors import InputError
from ..parameters import one_of, whole_number

SCORINGS = ("accuracy", "balanced_accuracy")


@dataclass(frozen=True)
class Design:
    """What is known of the rows besides their variables and classes. By default they are independent."""

    groups: Ints | None = None  # numbered from 0; rows of one group are never split, and count as one

    @property
    def n_groups(self) -> int | None:
        return None if self.groups is None else int(self.groups.max()) + 1

    @property
    def unit(self) -> str:
        """What the independent things are called."""
        return "sample" if self.groups is None else "group"

    def subset(self, rows: Ints) -> "Design":
        return Design(_renumbered(self.groups, rows))

    def units_by_class(self, y: Ints) -> Ints:
        if self.groups is None:
            return np.bincount(y)
        return np.count_nonzero(class_counts_by_group(y, self.groups), axis=0)

    def require_two_groups(self) -> None:
        if self.n_groups == 1:
            raise InputError("All rows are in one group, so none can be held out. Give at least two groups.")

    def deal(self, y: Ints, n_folds: int, rng: np.random.Generator | None = None) -> Folds:
        """Folds with even shares of the classes; in a shuffled order if `rng` is given."""
        return deal_folds(y, n_folds, self.groups, rng)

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
        """What each row counts for, with mean 1. A balanced score gives each class the same total."""
        if one_of("scoring", scoring, SCORINGS) == "accuracy":
            return np.ones(len(y))
        counts = np.bincount(y)
        return len(y) / (np.count_nonzero(counts) * counts[y])

    def scorer(self, y: Ints, scoring: Any = "balanced_accuracy", repeats: int = 1) -> Scorer:
        return Scorer(self.weights(y, scoring), self.groups, repeats)

    def effective_size(self, y: Ints) -> float:
        """The number of independent, equally weighted rows that would give as precise a balanced score."""
        shares = self.scorer(y).by_group(np.ones((len(y), 1))) / len(y)
        return 1 / float(np.sum(shares**2))

    def permuted(self, y: Ints, rng: np.random.Generator) -> Ints:
        """Whole groups change class if each has only one; otherwise the labels move within groups."""
        if self.groups is None:
            return rng.permutation(y)
        counts = class_counts_by_group(y, self.groups)
        if (np.count_nonzero(counts, axis=1) == 1).all():
            return rng.permutation(counts.argmax(axis=1))[self.groups]
        shuffled = np.empty_like(y)
        shuffled[np.argsort(self.groups, kind="stable")] = y[np.lexsort((rng.random(len(y)), self.groups))]
        return shuffled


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
