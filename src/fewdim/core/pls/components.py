"""PLS-DA for a batch of fits at once: one matrix product per component, then LDA in closed form."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..compiled import summing_kernel
from ..folds import Folds
from ..linear.lda import LinearRule, discriminant, rule_from_scores
from ..threads import blocks, in_threads, product
from .batch import Batch

# XXᵀ squares the condition number: it resolves a component only down to this share of its trace.
_GRAM_RESOLUTION = 1e-7


class Directions(NamedTuple):
    """The components in terms of the scaled variables, each (F, A, p)."""

    weights: Floats  # not normalised
    loadings: Floats  # the variables' products with the scores
    rotations: Floats  # what turns rows into the scores


@dataclass(frozen=True)
class Components:
    """The first A components of each of a batch's F fits. Those past a fit's rank are zero."""

    batch: Batch
    priors: Floats | None
    scores: Floats  # (F, A, n), orthonormal on the training rows
    residuals: Floats  # (F, A, n); a component's weight vector is Xᵀ times this
    triangle: Floats  # (F, A, A); Xw of component a is `triangle[a] @ scores`
    class_sums: Floats  # (F, A, K) of the scores

    def only(self, fits: slice, n_components: int) -> "Components":
        """The first components of some of the fits."""
        part = (fits, slice(n_components))
        triangle = self.triangle[part][..., :n_components]
        arrays = self.scores[part], self.residuals[part], triangle, self.class_sums[part]
        return Components(self.batch.only(fits), self.priors, *arrays)

    def directions(self) -> Directions:
        vectors = np.hstack([self.residuals, self.scores * self.batch.mask[:, None]])
        weights, loadings = np.split(self.batch.correlate(vectors), 2, axis=1)
        # Not `triangle`: beside a huge column, only the products of these very weights cancel their rounding.
        lengths = np.einsum("faa->fa", self.triangle)[..., None]
        overlaps = np.tril(weights @ loadings.swapaxes(1, 2), -1) / lengths
        inverse = np.linalg.inv(overlaps + np.eye(overlaps.shape[1])) / lengths.swapaxes(1, 2)
        return Directions(weights, loadings, inverse @ weights)

    def vip(self, n_features: int, weights: Floats | None = None) -> Floats:
        """Variable importance in projection, (F, p), for fits that use `n_features` columns."""
        weights = self.batch.correlate(self.residuals) if weights is None else weights
        explained = np.vecdot(self.class_sums, self.class_sums)
        lengths = np.vecdot(weights, weights) * explained.sum(axis=1, keepdims=True)
        shares = np.divide(explained, lengths, out=np.zeros_like(lengths), where=lengths > 0)
        return np.sqrt(n_features * np.einsum("fa,faj,faj->fj", shares, weights, weights))

    def coefficient_sizes(self) -> Floats:
        """The size of each scaled variable's regression coefficients on the class indicators, (F, p)."""
        loadings = self.class_sums / np.sqrt(np.maximum(self.batch.counts, 1))[:, None]
        loadings = loadings[..., -self.batch.targets.shape[1] :]
        combinations = np.linalg.solve(self.triangle.swapaxes(1, 2), loadings).swapaxes(1, 2)
        coefficients = self.batch.correlate(combinations @ self.residuals)
        return np.sqrt(np.einsum("fkj,fkj->fj", coefficients, coefficients))

    def rule(self, rotations: Floats) -> LinearRule:
        """The classifier of a single fit on all rows."""
        batch = self.batch
        return rule_from_scores(
            batch.mean, rotations * batch.weights, self.class_sums[0], batch.counts[0], self.priors
        )

    def held_out(self, fit_of: Ints, y: Ints, rows: Ints | None = None) -> "HeldOut":
        """Predictions for the rows (all of them by default), each by the fit that `fit_of` names."""
        if self.batch.held_out is None:
            scores = self.scores[fit_of, :, np.arange(len(y)) if rows is None else rows]
        else:
            scores = self.batch.held_out.project(self.directions().rotations * self.batch.weights[:, None])
        return HeldOut(self, scores, fit_of, y)


class HeldOut:
    """Rows that are classified, by LDA on 1, 2, … A scores, by fits that did not train on them.

    `margins`, (n, A), is each row's lead over its closest rival class: 0 on the boundary, and 1 at the mean
    of its own.
    """

    def __init__(self, fits: Components, scores: Floats, fit_of: Ints, y: Ints) -> None:
        self.fits, self.scores, self.fit_of, self.y = fits, scores, fit_of, y
        products = np.cumsum(fits.class_sums[..., :, None] * fits.class_sums[..., None, :], axis=1)
        self.model = discriminant(products, fits.batch.counts[:, None], fits.priors)
        self.margins = self._classify(0, scores.shape[1])[0]

    def _classify(self, first: int, last: int) -> tuple[Floats, Floats]:
        model, class_sums = self.model, self.fits.class_sums
        margins, class_scores = np.empty((len(self.y), last)), np.empty((len(self.y), class_sums.shape[2]))
        rules = class_sums, model.mix, model.offset, model.distances

        def fill(rows: slice) -> None:
            tested = self.scores[rows], self.fit_of[rows], self.y[rows]
            _classify(*tested, *rules, first, margins[rows], class_scores[rows])

        in_threads(fill, blocks(len(self.y), 5000))
        return margins, class_scores

    @property
    def correct(self) -> Bools:
        return self.margins > 0

    def class_scores(self, n_components: int) -> Floats:
        """Class scores, (n, K), per unit of each fit's separation.

        Fits of wide data differ a hundredfold in how sure they are, so one temperature suits them only so.
        """
        separation = self.model.separation[self.fit_of, n_components - 1, None]
        return self._classify(n_components - 1, n_components)[1] / separation


def component_limit(max_components: int, n_features: int, folds: Folds) -> int:
    """How many components cross-validation can try."""
    return max(1, min(max_components, n_features, folds.smallest_training - 2))


def fit_components(batch: Batch, n_components: int, priors: Floats | None) -> Components:
    """Orthogonal-scores PLS of the class indicators, advancing all fits together."""
    n_fits, n_responses, n = batch.targets.shape
    residual = batch.targets.copy()
    scores, residuals = np.zeros((2, n_fits, n_components, n))
    triangle = np.tile(np.eye(n_components), (n_fits, 1, 1))
    loadings = np.zeros((n_fits, n_components, n_responses))
    noise = np.einsum("fj,fj->f", batch.weights**2, batch.noise)
    floor = noise * np.einsum("fkn,fkn->f", residual, residual)
    centre = not batch.is_compressed  # compressed rows stand for centred ones
    resolution = 0.0 if batch.gram is None else _GRAM_RESOLUTION * float(np.trace(batch.gram))
    outputs = residuals, scores, triangle, loadings
    for a in range(n_components):
        found = _next_by_gram(batch.gram, resolution, residual) if batch.gram is not None else None
        direction, score, energy = found or _next_directly(batch, residual)
        if not _advance(a, direction, score, energy, floor, batch.mask, centre, residual, *outputs):
            break
    class_sums = np.concatenate([-loadings, loadings], axis=2) if n_responses == 1 else loadings
    return Components(batch, priors, scores, residuals, triangle, class_sums)


def _leading(residual: Floats, products: Floats, left: Floats) -> list[Floats]:
    """Combine the responses of both, (F, k, ·), by the leading eigenvector of RᵀXXᵀR = left · productsᵀ."""
    if residual.shape[1] == 1:
        return [residual[:, 0], products[:, 0]]
    mix = np.linalg.eigh(left @ products.swapaxes(1, 2))[1][:, :, -1]
    mix *= np.sign(mix[np.arange(len(mix)), np.abs(mix).argmax(axis=1), None])
    return [(mix[:, None] @ stack)[:, 0] for stack in (residual, products)]


def _next_directly(batch: Batch, residual: Floats) -> tuple[Floats, Floats, Floats]:
    """Each fit's leading residual r, its score XXᵀr and the squared length of Xᵀr."""
    products = batch.correlate(residual)
    direction, weight = _leading(residual, products, left=products)
    return direction, batch.project(weight), np.vecdot(weight, weight)


def _next_by_gram(gram: Floats, resolution: float, residual: Floats) -> tuple[Floats, Floats, Floats] | None:
    """The same from XXᵀ, or None if some fit's component is too small for it."""
    products = product(residual.reshape(-1, len(gram)), gram).reshape(residual.shape)
    direction, score = _leading(residual, products, left=residual)
    energy = np.vecdot(direction, score)
    unresolved = energy < resolution * np.vecdot(direction, direction)
    return None if unresolved.any() else (direction, score, energy)


@summing_kernel
def _advance(
    a: int,
    direction: Floats,
    raw_scores: Floats,
    energy: Floats,
    floor: Floats,
    masks: Floats,
    centre: bool,
    residual: Floats,
    residuals: Floats,
    scores: Floats,
    triangle: Floats,
    loadings: Floats,
) -> bool:
    """Orthonormalise each fit's new score and deflate its residual. Says whether any fit is still going."""
    n = masks.shape[1]
    masked = np.empty(n)
    going = False
    for f in range(len(masks)):
        mask, score, length = masks[f], raw_scores[f], 0.0
        most_passes = 3 if energy[f] > floor[f] else 0  # none where only rounding is left
        for _ in range(most_passes):
            total = size = before = 0.0
            for i in range(n):
                total += score[i] * mask[i]
                before += score[i] * score[i] * mask[i]
                size += mask[i]
            mean = total / size if centre else 0.0
            for i in range(n):
                score[i] -= mean
                masked[i] = score[i] * mask[i]
            for b in range(a):
                earlier, overlap = scores[f, b], 0.0
                for i in range(n):
                    overlap += earlier[i] * masked[i]
                for i in range(n):
                    score[i] -= overlap * earlier[i]
                triangle[f, a, b] += overlap
            length = 0.0
            for i in range(n):
                length += score[i] * score[i] * mask[i]
            if length > 0.01 * before:  # another pass is needed only where this one cancelled most
                break
        if length > 0:
            going = True
            triangle[f, a, a] = np.sqrt(length)
            inverse = 1 / triangle[f, a, a]
            for i in range(n):
                residuals[f, a, i] = direction[f, i]
                scores[f, a, i] = score[i] * inverse
                masked[i] = score[i] * inverse * mask[i]
        for k in range(residual.shape[1]):
            response, loading = residual[f, k], 0.0
            if length > 0:
                for i in range(n):
                    loading += response[i] * masked[i]
            for i in range(n):  # a finished fit's residual is cleared, so that it stays finished
                response[i] = response[i] - loading * masked[i] if length > 0 else 0.0
            loadings[f, a, k] = loading
    return going


@summing_kernel
def _classify(
    scores: Floats,
    fit_of: Ints,
    y: Ints,
    class_sums: Floats,
    mix: Floats,
    offset: Floats,
    distances: Floats,
    first: int,
    margins: Floats,
    class_scores: Floats,
) -> None:
    """Fill in the margins from dimension `first` on, and the class scores for the last."""
    n_classes = class_sums.shape[2]
    fitted = np.empty(n_classes)
    for i in range(len(y)):
        f, own = fit_of[i], y[i]
        for k in range(n_classes):
            fitted[k] = 0.0
        for a in range(margins.shape[1]):
            for k in range(n_classes):
                fitted[k] += class_sums[f, a, k] * scores[i, a]
            if a < first:
                continue
            for k in range(n_classes):
                total = offset[f, a, k]
                for m in range(n_classes):
                    total += mix[f, a, k, m] * fitted[m]
                class_scores[i, k] = total
            margin = np.inf
            for other in range(n_classes - 1):
                k = other if other < own else other + 1
                lead = (class_scores[i, own] - class_scores[i, k]) / max(distances[f, a, own, k] / 2, 1e-9)
                margin = min(margin, 1e-300 if lead == 0 and k > own else lead)  # a tie goes to the first
            margins[i, a] = margin
