"""Linear discriminant analysis in closed form, from orthonormal scores.

Let Z hold each class's sum of the scores, divided by the root of its size. The within-class scatter is then
I − ZᵀZ, and Woodbury's identity turns its inverse into that of the K × K matrix I − ZZᵀ.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, indicators
from ..probability import class_priors, log_scores
from ..scaling import apply_scaling, fit_scaling

# The least within-class variance of a direction, as a share of its total.
WITHIN_FLOOR = 1e-11


@dataclass(frozen=True)
class Discriminant:
    """Class scores are `mix @ (class_sums @ scores) + offset`. Leading axes stack several models."""

    mix: Floats  # (..., K, K)
    offset: Floats  # (..., K)
    distances: Floats  # (..., K, K) squared Mahalanobis distances between the class means
    separation: Floats  # (...) one plus the ratio of between- to within-class scatter, summed over directions


@dataclass(frozen=True)
class LinearRule:
    """Class scores are `(X - mean) @ coef.T + intercept`."""

    mean: Floats
    coef: Floats
    intercept: Floats
    separation: float

    def scores(self, X: Floats) -> Floats:
        return (X - self.mean) @ self.coef.T + self.intercept


def discriminant(products: Floats, counts: Floats, priors: Floats | None) -> Discriminant:
    """LDA from the class sizes and the inner products, (..., K, K), of the class sums of the scores."""
    n_classes = counts.shape[-1]
    inverse_root = 1 / np.sqrt(np.maximum(counts, 1))
    per_size = inverse_root[..., :, None] * inverse_root[..., None, :]
    explained = products * per_size
    if n_classes == 2:  # rank one, with R² as its eigenvalue
        fit = explained[..., :1, :1] + explained[..., 1:, 1:]
        gain = explained / np.maximum(1 - fit, WITHIN_FLOOR)
    else:
        fit, axes = np.linalg.eigh(explained)
        gain = (axes * (fit / np.maximum(1 - fit, WITHIN_FLOOR))[..., None, :]) @ axes.swapaxes(-1, -2)
    freedom = np.maximum(counts.sum(axis=-1) - (counts > 0).sum(axis=-1), 1)[..., None]
    per_size = per_size * freedom[..., None]
    inner = gain * per_size  # of the class means, in the within-class metric
    lengths = np.einsum("...kk->...k", inner)
    return Discriminant(
        mix=inner + np.eye(n_classes) * per_size,
        offset=log_scores(class_priors(counts, priors)) - lengths / 2,
        distances=lengths[..., :, None] + lengths[..., None, :] - 2 * inner,
        separation=1 + np.einsum("...kk->...", gain),
    )


def rule_from_scores(
    mean: Floats, rotations: Floats, class_sums: Floats, counts: Floats, priors: Floats | None
) -> LinearRule:
    """LDA on the orthonormal scores `(X - mean) @ rotations.T`, whose class sums are (scores, K)."""
    model = discriminant(class_sums.T @ class_sums, counts, priors)
    return LinearRule(mean, (model.mix @ class_sums.T) @ rotations, model.offset, float(model.separation))


def fit_lda(X: Floats, y: Ints, n_classes: int, priors: Floats | None) -> LinearRule:
    """Gaussian classes with one pooled covariance, in the span of the rows."""
    mean, weight = fit_scaling(X, "unit")
    scaled = apply_scaling(X, mean, weight)
    whitening = _whitening(scaled)
    members = indicators(y, n_classes)
    counts = members.sum(axis=0)
    class_sums = whitening @ (scaled.T @ (members - counts / len(y)))
    return rule_from_scores(mean, whitening * weight, class_sums, counts, priors)


def _whitening(centred: Floats) -> Floats:
    """Rows that turn the centred data into orthonormal scores; directions without variance are dropped."""
    if len(centred) > 2 * centred.shape[1]:
        scatter, axes = np.linalg.eigh(centred.T @ centred)
        if scatter[0] > 1e-4 * scatter[-1]:  # the product squares the condition number
            return axes.T / np.sqrt(scatter)[:, None]
    _, lengths, axes = np.linalg.svd(centred, full_matrices=False)
    kept = lengths > 1e-7 * lengths[0]
    return axes[kept] / lengths[kept, None]
