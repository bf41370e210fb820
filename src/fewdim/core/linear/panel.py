"""Small sets of variables that keep the class means far apart, in a regularised Mahalanobis distance.

The covariance is (1 − shrinkage) S + shrinkage diag(S) + floor · mean(diag S) · I, with S pooled over the
classes. The loss of a set is the sum of about exp(−distance / 2) over the pairs of classes.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from ..arrays import Bools, Floats, Ints, ceil_div, highest, indicators
from ..class_moments import class_moments
from ..compiled import kernel
from .lda import LinearRule

_MOST_PAIRS = 100  # of classes: the closest ones
_LEAST_VARIANCE = 1e-9  # as a share of a variable's total: what a perfect separator, or a copy, counts as
_SMALL, _BEAM, _STARTS = 5, 4, 40


@dataclass(frozen=True)
class Regularisation:
    shrinkage: float
    floor: float  # keeps out variables that hardly vary, such as a taxon that two samples have


class Candidates:
    """The best single variables of some training rows. `places` count these, and `columns` the input's."""

    def __init__(self, X: Floats, y: Ints, n_classes: int, columns: Ints, mean_variance: float) -> None:
        """X has these columns only. The mean variance is that of all the variables."""
        self.columns, self.mean_variance = columns, mean_variance
        members = indicators(y, n_classes)
        sizes = members.sum(axis=0)
        self.present, self.centre = sizes > 0, X.mean(axis=0)
        residuals = np.subtract(X, self.centre, order="C")
        totals = np.einsum("ij,ij->j", residuals, residuals) / len(y)
        self.means = members.T @ residuals / np.maximum(sizes, 1)[:, None]
        residuals -= self.means[y]
        # Halfway between pooling the rows and counting the classes equally.
        weights = (len(y) / self.present.sum() / sizes[y] + 1) / 2 / max(len(y) - self.present.sum(), 1)
        residuals *= np.sqrt(weights)[:, None]
        self.residuals = residuals
        self.variances = np.einsum("ij,ij->j", residuals, residuals) + _LEAST_VARIANCE * totals
        self.gaps = _closest_gaps(self.means[self.present], self.variances)

    @classmethod
    def of_each(cls, X: Floats, y: Ints, n_classes: int, train: Bools, most: int) -> list["Candidates"]:
        """For each mask of training rows, the variables whose class means differ most."""
        moments, found = class_moments(X, y, n_classes, train), []
        variances = np.maximum(moments.within, moments.within_floor) / moments.freedom
        for fold, rows in enumerate(train):
            varying = np.flatnonzero(moments.spread[fold])
            own = variances[fold, varying]
            ratios = moments.means[fold, moments.counts[fold] > 0].var(axis=0)[varying] / own
            columns = varying[highest(ratios[None], most)[0]] if len(varying) > most else varying
            mean_variance = float(own.sum() / max(len(own), 1))
            found.append(cls(X.take(columns, axis=1)[rows], y[rows], n_classes, columns, mean_variance))
        return found

    def _diagonal(self, setting: Regularisation) -> Floats:
        return self.variances + setting.floor * self.mean_variance

    def extended(self, start: list[int], size: int, setting: Regularisation) -> tuple[float, list[int]]:
        """These places and the best additions, one at a time, up to `size`; with their loss."""
        order = np.full(min(size, len(self.columns)), -1, dtype=np.intp)
        order[: len(start)] = start
        kept = 1.0 - setting.shrinkage
        return _forward(self.residuals, self.gaps, self._diagonal(setting), kept, order), order.tolist()

    def searched(self, size: int, setting: Regularisation) -> list[list[int]]:
        """A set of each size from 1. Correlated variables can tell much together and little alone, so the
        small sets come from a beam search with swaps, which starts from all along the variables."""
        sets = [self.extended([], 1, setting)[1]]
        beam = [
            *sets,
            *([place] for place in range(0, len(self.columns), ceil_div(len(self.columns), _STARTS))),
        ]
        for count in range(2, min(size, _SMALL, len(self.columns)) + 1):
            grown = _best_distinct([self.extended(own, count, setting) for own in beam])
            beam = [places for _, places in _best_distinct([self._swapped(*own, setting) for own in grown])]
            sets.append(beam[0])
        order = self.extended(sets[-1], size, setting)[1]
        return sets + [order[:count] for count in range(len(sets) + 1, len(order) + 1)]

    def _swapped(self, loss: float, places: list[int], setting: Regularisation) -> tuple[float, list[int]]:
        """Replace the oldest variable by the best other, until a whole round changes nothing."""
        unchanged = 1  # the newest was the best addition to the rest
        for _ in range(3 * len(places)):
            if unchanged == len(places):
                break
            new_loss, new = self.extended(places[1:], len(places), setting)
            is_better = new_loss < loss * (1 - 1e-3)
            loss, places = (new_loss, new) if is_better else (loss, [*places[1:], places[0]])
            unchanged = 1 if is_better else unchanged + 1
        return loss, places

    def _whitened_means(self, places: list[int], setting: Regularisation) -> tuple[Floats, Floats]:
        """The Cholesky factor of the covariance, and the class means, (places, classes), divided by it."""
        residuals = self.residuals[:, places]
        covariance = (1 - setting.shrinkage) * residuals.T @ residuals
        np.fill_diagonal(covariance, self._diagonal(setting)[places])
        factor = cholesky(covariance, lower=True, check_finite=False)
        return factor, solve_triangular(factor, self.means[:, places].T, lower=True, check_finite=False)

    def nested_scores(self, X: Floats, order: list[int], setting: Regularisation, sizes: Ints) -> Floats:
        """Scores of new rows, (sizes, rows, classes), by the first so many variables of this order."""
        factor, means = self._whitened_means(order, setting)
        rows = (X[:, self.columns[order]] - self.centre[order]).T
        rows = solve_triangular(factor, rows, lower=True, check_finite=False)
        return np.array(
            [rows[:size].T @ means[:size] - np.square(means[:size]).sum(axis=0) / 2 for size in sizes]
        )

    def rule(self, places: list[int], setting: Regularisation) -> LinearRule:
        """With equal priors."""
        factor, means = self._whitened_means(places, setting)
        slopes = solve_triangular(factor.T, means, check_finite=False).T
        return LinearRule(self.centre[places], slopes, -np.square(means).sum(axis=0) / 2, 1.0)


def _closest_gaps(means: Floats, variances: Floats) -> Floats:
    """The differences between the classes' means, (pairs, places)."""
    first, second = np.triu_indices(len(means), 1)
    products = means / variances @ means.T
    distances = products[first, first] + products[second, second] - 2 * products[first, second]
    closest = np.sort(np.argsort(distances, kind="stable")[: max(_MOST_PAIRS, 2 * len(means))])
    return means[first[closest]] - means[second[closest]]


def _best_distinct(sets: list[tuple[float, list[int]]]) -> list[tuple[float, list[int]]]:
    distinct = {frozenset(places): (loss, places) for loss, places in sets}
    return sorted(distinct.values(), key=lambda own: (float(f"{own[0]:.9g}"), sorted(own[1])))[:_BEAM]


@kernel
def _forward(residuals: Floats, gaps: Floats, diagonal: Floats, kept: float, order: Ints) -> float:
    """Fill each −1 in `order` with the variable that lowers the loss most, and return the last loss.

    Each step is one row of a pivoted Cholesky factor, which leaves every candidate's variance and gaps
    given the variables so far.
    """
    n, m = residuals.shape
    factor, distances = np.zeros((len(order), m)), np.zeros(len(gaps))
    variances, rest = np.empty(m), np.empty(gaps.shape)
    losses, barred = np.zeros(m), np.zeros(m)
    for j in range(m):
        variances[j] = diagonal[j]
        for pair in range(len(gaps)):
            rest[pair, j] = gaps[pair, j]
    loss = 0.0
    for step in range(len(order)):
        if order[step] < 0 or step == len(order) - 1:
            for j in range(m):
                losses[j] = barred[j]
            for pair in range(len(gaps)):
                gap, so_far = rest[pair], distances[pair]
                for j in range(m):
                    # (1 + d / 32)⁻¹⁶ is close to exp(−d / 2), and needs no call.
                    term = 1 / (1 + np.sqrt(so_far + gap[j] * gap[j] / variances[j]) / 32)
                    term *= term
                    term *= term
                    term *= term
                    losses[j] += term * term
        if order[step] < 0:
            order[step] = 0
            for j in range(m):
                if losses[j] < losses[order[step]] * (1 - 1e-10):
                    order[step] = j
        chosen, row = order[step], factor[step]
        loss, barred[chosen] = losses[chosen], np.inf
        if step == len(order) - 1:
            break
        for i in range(n):
            weight, values = kept * residuals[i, chosen], residuals[i]
            for j in range(m):
                row[j] += weight * values[j]
        for earlier in range(step):
            weight, values = factor[earlier, chosen], factor[earlier]
            for j in range(m):
                row[j] -= weight * values[j]
        scale = 1 / np.sqrt(variances[chosen])
        for j in range(m):
            row[j] *= scale
            variances[j] = max(variances[j] - row[j] * row[j], 1e-12 * diagonal[j])
        for pair in range(len(gaps)):
            gap, gain = rest[pair], rest[pair, chosen] * scale
            distances[pair] += gain * gain
            for j in range(m):
                gap[j] -= gain * row[j]
    return loss
