"""Ridge regression on the class indicators, with every penalty tried on left-out groups at once."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Ints, first_best, group_means, indicators
from ..threads import blocks, row_products

_BLOCK_ROWS = 1000
_PENALTIES = np.logspace(1, -6, 15) / 3  # times the total variance; the simplest model first


@dataclass(frozen=True)
class RidgeFit:
    """The outputs, one for each class, are `features @ slopes + intercepts`."""

    slopes: Floats
    intercepts: Floats
    held_out: Floats  # (rows, classes): each row's outputs when its group was left out

    def discriminant(self, y: Ints) -> "RidgeFit":
        """With class scores from LDA on the held-out outputs, so that no class masks another."""
        n_classes = len(self.intercepts)
        means = group_means(self.held_out, y)
        residuals = self.held_out - means[y]
        covariance = residuals.T @ residuals / len(y)
        covariance += np.eye(n_classes) * (
            0.1 * np.trace(covariance) / n_classes + 1e-12 * np.square(means).sum() + 1e-30
        )
        # If held-out rows lean to the wrong class, that is chance, and no reason to turn the outputs round.
        mix = np.linalg.solve(covariance, means.T) if np.trace(means) > 1e-9 else 1e-3 * np.eye(n_classes)
        offsets = -np.einsum("ko,ok->k", means, mix) / 2
        return RidgeFit(self.slopes @ mix, self.intercepts @ mix + offsets, self.held_out @ mix + offsets)


def fit_ridge(
    features: Floats, y: Ints, n_classes: int, groups: Ints, gram: Floats | None = None
) -> RidgeFit:
    """Classes count equally. The penalty is that whose held-out outputs follow the classes most closely.

    The features are roughly centred. `gram` is their product with themselves, if that is at hand.
    """
    if len(features) <= features.shape[1]:
        fit = fit_kernel_ridge(row_products(features) if gram is None else gram, y, n_classes, groups)
        return replace(fit, slopes=features.T @ fit.slopes)
    weights = _row_weights(y)
    centre = weights @ features
    scaled = features - centre
    scaled *= np.sqrt(weights)[:, None]
    variances, axes = _resolved(scaled.T @ scaled)
    axes = axes / np.sqrt(variances)
    for rows in blocks(len(y), _BLOCK_ROWS):  # the scores take the place of the rows
        scaled[rows, : len(variances)] = scaled[rows] @ axes
    coordinates, held_out = _tuned(scaled[:, : len(variances)], variances, y, n_classes, groups)
    slopes = axes @ (coordinates * variances[:, None])
    return RidgeFit(slopes, -centre @ slopes, held_out)


def fit_kernel_ridge(gram: Floats, y: Ints, n_classes: int, groups: Ints) -> RidgeFit:
    """The same from the rows' inner products, which are then also the features of a new row."""
    weights = _row_weights(y)
    roots, means = np.sqrt(weights)[:, None], gram @ weights
    variances, basis = _resolved(
        (gram - means - means[:, None] + weights @ means) * roots * roots.T, gram.max()
    )
    coordinates, held_out = _tuned(basis, variances, y, n_classes, groups)
    duals = basis @ coordinates * roots
    duals -= weights[:, None] * duals.sum(axis=0)
    return RidgeFit(duals, -means @ duals, held_out)


def _row_weights(y: Ints) -> Floats:
    weights = 1 / np.bincount(y)[y]
    return weights / weights.sum()


def _resolved(products: Floats, size: float = 0.0) -> tuple[Floats, Floats]:
    """Eigenvalues and eigenvectors, but for the rounding of the largest, or of terms of this size."""
    variances, axes = np.linalg.eigh(products)
    kept = variances > max(1e-11 * variances[-1], 1e-14 * size, 1e-211)
    return variances[kept], axes[:, kept]


def _tuned(basis: Floats, variances: Floats, y: Ints, n_classes: int, groups: Ints) -> tuple[Floats, Floats]:
    """The dual solution's coordinates on these orthonormal principal scores, and the held-out outputs."""
    weights, members = _row_weights(y), indicators(y, n_classes)
    roots = np.sqrt(weights)[:, None]
    targets = (members - weights @ members) * roots
    if not len(variances):
        return np.zeros((0, n_classes)), np.zeros_like(targets)
    penalties = _PENALTIES[:, None] * variances.sum()
    held_out = _held_out_outputs(basis, variances / (variances + penalties), roots, targets, groups)
    agreement = np.einsum("lki,ik->l", held_out, targets) / np.sqrt(
        np.einsum("lki,lki->l", held_out, held_out) + 1e-30
    )
    best = first_best(agreement.round(8))
    return basis.T @ targets / (variances + penalties[best])[:, None], held_out[best].T / roots


def _held_out_outputs(
    basis: Floats, shrinkages: Floats, roots: Floats, targets: Floats, groups: Ints
) -> Floats:
    """(penalties, classes, rows), exactly: a group's held-out residuals are (I − H)⁻¹ times its fitted."""
    shrunk = shrinkages[:, None] * (targets.T @ basis)
    residuals = (shrunk.reshape(-1, basis.shape[1]) @ basis.T).reshape(*shrunk.shape[:2], -1)
    np.subtract(targets.T, residuals, out=residuals)
    sizes, by_group = np.bincount(groups), np.argsort(groups, kind="stable")
    if sizes.max() == 1:
        for part in blocks(len(basis), _BLOCK_ROWS):
            residuals[..., part] /= (1 - roots[part].T ** 2 - shrinkages @ np.square(basis[part]).T)[:, None]
        return np.subtract(targets.T, residuals, out=residuals)
    for size in np.unique(sizes):
        rows = by_group[sizes[groups[by_group]] == size].reshape(-1, size)
        own, without_mean = basis[rows], np.eye(size) - roots[rows] * roots[rows].swapaxes(1, 2)
        for shares, fitted in zip(shrinkages, residuals, strict=True):
            fitted.T[rows] = np.linalg.solve(
                without_mean - (own * shares) @ own.swapaxes(1, 2), fitted.T[rows]
            )
    return np.subtract(targets.T, residuals, out=residuals)
