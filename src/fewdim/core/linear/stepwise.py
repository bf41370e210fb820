"""Stepwise selection for LDA by cross-validated accuracy, without refitting."""

from dataclasses import dataclass

import numpy as np

from ..arrays import TIE, Bools, Floats, Ints, first_best
from ..class_moments import class_moments
from ..compiled import kernel
from ..folds import Folds
from ..probability import class_priors, log_scores
from ..scaling import near_origin
from ..threads import product

DIRECTIONS = ("both", "forward", "backward")


@dataclass(frozen=True)
class Step:
    added: bool
    column: int
    score: float


class _Sweep:
    """Every fold's within-class scatter, with the chosen columns swept out.

    Only the diagonal and the chosen rows are kept, so nothing is p × p. The class means and the held-out
    rows are swept along. Adding a column and removing one are then the same rank-one change to the scores:
    a chosen column's pivot is negative.
    """

    def __init__(self, X: Floats, y: Ints, n_classes: int, folds: Folds, priors: Floats | None) -> None:
        self.X, self.y, self.folds = X, y, folds
        self.moments = class_moments(X, y, n_classes, folds.train)
        self.floor, self.freedom = self.moments.within_floor, self.moments.freedom
        self.log_priors = log_scores(class_priors(self.moments.counts, priors))
        self.centred = near_origin(X, self.moments.centre[0], self.moments.spread[0])
        self.held_out = np.empty_like(X)
        self._restart()

    def _restart(self) -> None:
        self.chosen_rows: dict[int, Floats] = {}
        self.pivots = self.moments.within.copy()
        self.means = self.moments.means.copy()
        np.take(self.moments.centre, self.folds.fold_of, axis=0, out=self.held_out, mode="clip")
        np.subtract(self.X, self.held_out, out=self.held_out)
        self.scores = self.log_priors[self.folds.fold_of]
        self.floored = False

    @property
    def chosen(self) -> list[int]:
        return list(self.chosen_rows)

    def _inverse_pivots(self) -> Floats:
        inverse = 1 / np.maximum(self.pivots, self.floor)
        swept = self.pivots[:, self.chosen]
        inverse[:, self.chosen] = np.divide(1, swept, out=np.zeros_like(swept), where=swept < 0)
        return inverse

    def candidate_scores(self, credit: Floats) -> Floats:
        """For each column, the credit of the rows that are right once it is added or removed."""
        totals = np.zeros(self.X.shape[1])
        gains = self._inverse_pivots() * self.freedom
        _credit_candidates(
            self.held_out, self.means, gains, self.scores, self.y, self.folds.fold_of, credit, totals
        )
        return totals

    def toggle(self, column: int) -> None:
        """Add the column, or remove it if it is chosen."""
        adding = column not in self.chosen
        if not adding and self.floored:  # undoing a floored pivot would cancel most digits
            rest = [other for other in self.chosen if other != column]
            self._restart()
            for other in rest:
                self.toggle(other)
            return
        fold_of, inverse = self.folds.fold_of, self._inverse_pivots()[:, column, None]
        row = self._scatter_row(column) if adding else self.chosen_rows.pop(column)
        self.floored |= adding and bool((self.pivots[:, column] < 1e4 * self.floor[:, column]).any())
        means = self.means[:, :, column]
        slopes = (means * inverse * self.freedom)[fold_of]
        self.scores += slopes * (self.held_out[:, column, None] - means[fold_of] / 2)

        factors = row * inverse
        own = inverse[:, 0] if adding else -inverse[:, 0]
        _sweep_rows(self.held_out, fold_of, factors, own, column)
        numbers, stacked_means = np.arange(len(self.folds)), self.means.reshape(-1, row.shape[1])
        _sweep_rows(stacked_means, numbers.repeat(means.shape[1]), factors, own, column)
        for swept in self.chosen_rows.values():
            _sweep_rows(swept, numbers, factors, own, column)
        self.pivots -= row * factors
        self.pivots[:, column] = factors[:, column] = -inverse[:, 0]
        if adding:
            self.chosen_rows[column] = factors

    def _scatter_row(self, column: int) -> Floats:
        """The swept scatter of an unchosen column with every column, (folds, p)."""
        entries = [row[:, column] for row in self.chosen_rows.values()]
        slopes = np.reshape(entries, (-1, len(self.folds))).T
        used, shift = [column, *self.chosen], self.moments.centre[0]
        combination = np.column_stack([np.ones(len(slopes)), -slopes])
        means = self.moments.means[:, :, used] + (self.moments.centre[:, None, used] - shift[used])
        residuals = combination @ (self.X[:, used] - shift[used]).T
        residuals -= np.einsum("fs,fks->fk", combination, means)[:, self.y]
        residuals *= self.folds.train
        row = product(residuals, self.centred)
        row[:, self.chosen] = slopes
        return row


@kernel
def _sweep_rows(rows: Floats, owners: Ints, factors: Floats, own: Floats, column: int) -> None:
    for i in range(len(rows)):
        row, factor = rows[i], factors[owners[i]]
        value = row[column]
        for j in range(len(row)):
            row[j] -= value * factor[j]
        row[column] = value * own[owners[i]]


@kernel
def _credit_candidates(
    held_out: Floats,
    means: Floats,
    gains: Floats,
    scores: Floats,
    y: Ints,
    fold_of: Ints,
    credit: Floats,
    totals: Floats,
) -> None:
    p = len(totals)
    earned = np.empty(p)
    for i in range(len(y)):
        x, gain, own_mean = held_out[i], gains[fold_of[i]], means[fold_of[i], y[i]]
        for j in range(p):
            earned[j] = credit[i]
        for k in range(scores.shape[1]):
            if k != y[i]:
                mean, lead = means[fold_of[i], k], scores[i, y[i]] - scores[i, k]
                needed = 1e-10 if k < y[i] else -1e-10  # the first class wins a tie, rounding aside
                for j in range(p):
                    change = gain[j] * (own_mean[j] - mean[j]) * (x[j] - 0.5 * (own_mean[j] + mean[j]))
                    earned[j] = earned[j] if lead + change > needed else 0.0
        for j in range(p):
            totals[j] += earned[j]


def fold_mean_credit(folds: Folds) -> Floats:
    """Row credits whose sum over the correct rows is the mean of the folds' accuracies."""
    return 1 / (len(folds) * np.bincount(folds.fold_of)[folds.fold_of])


@dataclass(frozen=True)
class Search:
    """The rules of a stepwise search."""

    direction: str
    min_improvement: float
    max_features: int

    def run(
        self, X: Floats, y: Ints, n_classes: int, folds: Folds, priors: Floats | None, credit: Floats
    ) -> tuple[Bools, list[Step]]:
        """The selected columns, and the steps that led to them."""
        sweep = _Sweep(X, y, n_classes, folds, priors)
        usable = sweep.moments.spread.max(axis=0) > 0
        if not usable.any():  # a model needs one column, even a constant one
            usable[0] = True
        score, steps = 0.0, list[Step]()
        if self.direction == "backward":
            *others, last = np.flatnonzero(usable).tolist()
            for column in others:
                sweep.toggle(column)
            score = sweep.candidate_scores(credit)[last]  # with the last column, this is the full model
            sweep.toggle(last)
        visited = [frozenset(sweep.chosen)]
        while step := self._next_step(sweep.candidate_scores(credit), usable, visited, score):
            steps.append(step)
            visited.append(visited[-1] ^ {step.column})
            score = step.score
            sweep.toggle(step.column)
        return np.isin(np.arange(X.shape[1]), sweep.chosen), steps

    def _next_step(
        self, scores: Floats, usable: Bools, visited: list[frozenset[int]], current: float
    ) -> Step | None:
        size = len(visited[-1])
        chosen = np.zeros(len(scores), dtype=bool)
        chosen[list(visited[-1])] = True
        fresh = usable.copy()
        for subset in visited:
            if len(change := subset ^ visited[-1]) == 1:
                fresh[list(change)] = False
        may_remove = self.direction != "forward" and size > 1
        may_add = self.direction != "backward" and size < self.max_features
        removals = np.flatnonzero(fresh & chosen & may_remove)
        additions = np.flatnonzero(fresh & ~chosen & may_add)
        options = np.concatenate([removals, additions])
        if not len(options):
            return None
        column = int(options[first_best(scores[options])])
        needed = 0.0 if chosen[column] else self.min_improvement
        forced = size == 0 or size > self.max_features
        accepted = forced or scores[column] - current >= needed - TIE
        return Step(not chosen[column], column, float(scores[column])) if accepted else None
