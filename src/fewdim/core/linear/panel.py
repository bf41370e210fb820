"""Small sets of variables that keep the class means far apart, in a regularised Mahalanobis distance.

The covariance is (1 − shrinkage) S + shrinkage diag(S) + floor · mean(diag S) · I, with S pooled over the
classes. The loss of a set is the sum of about exp(−distance / 2) over the pairs of classes.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints, ceil_div, highest
from ..class_moments import class_moments
from ..compiled import kernel
from ..probability import class_priors
from .lda import LinearRule

_MOST_PAIRS = 100  # of classes: the closest ones
_LEAST_VARIANCE = 1e-9  # as a share of a variable's total: what a perfect separator, or a copy, counts as
_KEPT_PRODUCTS = 251
_SMALL, _BEAM, _STARTS = 5, 4, 40


@dataclass(frozen=True)
class Regularisation:
    shrinkage: float
    floor: float  # keeps out variables that hardly vary, such as a taxon that two samples have


class Candidates:
    """The best single variables of some training rows. `places` count these, and `columns` the input's."""

    def __init__(
        self, X: Floats, rows: Ints, columns: Ints, y: Ints, n_classes: int, mean_variance: float
    ) -> None:
        """From these rows and columns of X and y. The mean variance is that of all the variables."""
        self.columns, self.mean_variance = columns, mean_variance
        y = y[rows]
        sizes = np.bincount(y, minlength=n_classes)
        self.present, n_present = sizes > 0, int(np.count_nonzero(sizes))
        # Halfway between pooling the rows and counting the classes equally.
        weights = (len(y) / n_present / sizes[y] + 1) / 2 / max(len(y) - n_present, 1)
        self.residuals, self.means = np.empty((len(y), len(columns))), np.zeros((n_classes, len(columns)))
        self.centre, self.variances = np.zeros((2, len(columns)))
        outputs = self.residuals, self.means, self.centre, self.variances
        _fill_residuals(np.require(X, requirements=["C", "W"]), rows, columns, y, sizes, weights, *outputs)
        self.gaps = _closest_gaps(self.means[self.present], self.variances)
        # Searches keep coming back to the same variables, whose products with all the others are kept.
        self._products = np.empty((min(_KEPT_PRODUCTS, len(columns)), len(columns)))
        self._owners = np.full(len(self._products), -1, dtype=np.intp)

    @classmethod
    def of_each(cls, X: Floats, y: Ints, n_classes: int, train: Bools, most: int) -> list["Candidates"]:
        """For each mask of training rows, the variables whose class means differ most."""
        moments, found = class_moments(X, y, n_classes, train), []
        variances = np.maximum(moments.within, moments.within_floor) / moments.freedom
        shares = class_priors(moments.counts, np.ones(n_classes))[:, None]
        ratios = (shares @ np.square(moments.means) - np.square(shares @ moments.means))[:, 0] / variances
        for fold, rows in enumerate(train):
            varying = np.flatnonzero(moments.spread[fold])
            columns = (
                np.flatnonzero(highest(np.where(moments.spread[fold] > 0, ratios[fold], -1)[None], most))
                if len(varying) > most
                else varying
            )
            mean_variance = float(variances[fold, varying].sum() / max(len(varying), 1))
            found.append(cls(X, np.flatnonzero(rows), columns, y, n_classes, mean_variance))
        return found

    def _diagonal(self, setting: Regularisation) -> Floats:
        return self.variances + setting.floor * self.mean_variance

    def extended(self, start: list[int], size: int, setting: Regularisation) -> tuple[float, list[int]]:
        """These places and the best additions, one at a time, up to `size`; with their loss."""
        order = np.full(min(size, len(self.columns)), -1, dtype=np.intp)
        order[: len(start)] = start
        kept = 1.0 - setting.shrinkage
        memory = self.residuals, self._products, self._owners
        return _forward(*memory, self.gaps, self._diagonal(setting), kept, order), order.tolist()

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

    def _nested_rules(self, order: list[int], setting: Regularisation) -> tuple[Floats, Floats]:
        """Slopes, (sizes, classes, places), and intercepts for the first 1, 2, … variables of this order."""
        residuals, size = self.residuals.take(order, axis=1), len(order)
        covariance = residuals.T @ residuals * (1 - setting.shrinkage)
        covariance.flat[:: size + 1] = self.variances.take(order) + setting.floor * self.mean_variance
        slopes, intercepts = np.zeros((size, len(self.means), size)), np.zeros((size, len(self.means)))
        _fill_nested_rules(covariance, self.means.take(order, axis=1), slopes, intercepts)
        return slopes, intercepts

    def nested_scores(self, X: Floats, order: list[int], setting: Regularisation, sizes: Ints) -> Floats:
        """Scores, (sizes, classes, rows), by the first so many of this order. X has the candidates only."""
        slopes, intercepts = self._nested_rules(order, setting)
        rows, last = X.take(order, axis=1) - self.centre[order], np.minimum(sizes, len(order)) - 1
        return slopes[last] @ rows.T + intercepts[last, :, None]

    def rules(self, order: list[int], setting: Regularisation) -> list[LinearRule]:
        """For the first 1, 2, … variables of this order, with equal priors."""
        (slopes, intercepts), centre = self._nested_rules(order, setting), self.centre[order]
        return [
            LinearRule(centre[: k + 1], slopes[k, :, : k + 1], intercepts[k], 1.0) for k in range(len(order))
        ]


def _closest_gaps(means: Floats, variances: Floats) -> Floats:
    """The differences between the classes' means, (pairs, places)."""
    if len(means) == 2:
        return means[:1] - means[1:]
    first, second = np.triu_indices(len(means), 1)
    products = means / variances @ means.T
    distances = products[first, first] + products[second, second] - 2 * products[first, second]
    closest = np.sort(np.argsort(distances, kind="stable")[: max(_MOST_PAIRS, 2 * len(means))])
    return means[first[closest]] - means[second[closest]]


def _best_distinct(sets: list[tuple[float, list[int]]]) -> list[tuple[float, list[int]]]:
    distinct = {frozenset(places): (loss, places) for loss, places in sets}
    return sorted(distinct.values(), key=lambda own: (float(f"{own[0]:.9g}"), sorted(own[1])))[:_BEAM]


@kernel
def _fill_residuals(
    X: Floats,
    rows: Ints,
    columns: Ints,
    y: Ints,
    sizes: Ints,
    weights: Floats,
    residuals: Floats,
    means: Floats,
    centre: Floats,
    variances: Floats,
) -> None:
    """The weighted residuals from the class means, which are given less the centre."""
    n, m = residuals.shape
    for i in range(n):
        given, own = X[rows[i]], residuals[i]
        for j in range(m):
            own[j] = given[np.uintp(columns[j])]
        for j in range(m):
            centre[j] += own[j] * (1 / n)
    for i in range(n):
        own, mean, share = residuals[i], means[y[i]], 1 / sizes[y[i]]
        for j in range(m):
            own[j] -= centre[j]
            mean[j] += own[j] * share
    for i in range(n):
        own, mean, root = residuals[i], means[y[i]], np.sqrt(weights[i])
        for j in range(m):
            residual = (own[j] - mean[j]) * root
            variances[j] += residual * residual + own[j] * own[j] * (_LEAST_VARIANCE / n)
            own[j] = residual


@kernel
def _fill_nested_rules(covariance: Floats, means: Floats, slopes: Floats, intercepts: Floats) -> None:
    """Each row of the inverse Cholesky factor is what one more variable adds to the rule."""
    size = len(covariance)
    inverse = np.zeros((size, size))
    for i in range(size):
        row, variance = inverse[i], covariance[i, i]
        row[i] = 1.0
        for earlier in range(i):
            overlap = 0.0
            for j in range(earlier + 1):
                overlap += inverse[earlier, j] * covariance[i, j]
            variance -= overlap * overlap
            for j in range(earlier + 1):
                row[j] -= overlap * inverse[earlier, j]
        for j in range(i + 1):
            row[j] /= np.sqrt(max(variance, 1e-12 * covariance[i, i]))
        for k in range(len(means)):
            mean = 0.0
            for j in range(i + 1):
                mean += row[j] * means[k, j]
            intercepts[i, k] = intercepts[max(i - 1, 0), k] - mean * mean / 2
            for j in range(i + 1):
                slopes[i, k, j] = slopes[max(i - 1, 0), k, j] + mean * row[j]


@kernel
def _forward(
    residuals: Floats,
    products: Floats,
    owners: Ints,
    gaps: Floats,
    diagonal: Floats,
    kept: float,
    order: Ints,
) -> float:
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
            best, bar = 0, losses[0] * (1 - 1e-10)
            for j in range(m):
                if losses[j] < bar:
                    best, bar = j, losses[j] * (1 - 1e-10)
            order[step] = best
        chosen, row = order[step], factor[step]
        loss, barred[chosen] = losses[chosen], np.inf
        if step == len(order) - 1:
            break
        known = products[chosen % len(owners)]
        if owners[chosen % len(owners)] != chosen:
            owners[chosen % len(owners)] = chosen
            known.fill(0.0)
            for i in range(n):
                weight, values = residuals[i, chosen], residuals[i]
                for j in range(m):
                    known[j] += weight * values[j]
        for j in range(m):
            row[j] = kept * known[j]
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
