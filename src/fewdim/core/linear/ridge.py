"""Ridge regression on the class indicators, with every penalty tried on left-out groups at once."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, first_best, group_means, indicators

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


def fit_ridge(features: Floats, y: Ints, n_classes: int, groups: Ints) -> RidgeFit:
    """Classes count equally. The penalty is that whose held-out outputs follow the classes most closely."""
    weights = 1 / np.bincount(y)[y]
    weights /= weights.sum()
    roots, centre = np.sqrt(weights)[:, None], weights @ features
    scaled = (features - centre) * roots
    members = indicators(y, n_classes)
    targets = (members - weights @ members) * roots
    basis, variances = _principal_scores(scaled)
    if not len(variances):
        return RidgeFit(np.zeros((features.shape[1], n_classes)), np.zeros(n_classes), np.zeros_like(targets))
    penalties = _PENALTIES[:, None] * variances.sum()
    held_out = _held_out_outputs(basis, variances / (variances + penalties), roots, targets, groups)
    agreement = np.einsum("lik,ik->l", held_out, targets) / np.sqrt(
        np.square(held_out).sum(axis=(1, 2)) + 1e-30
    )
    best = first_best(agreement.round(8))
    slopes = scaled.T @ (basis @ (basis.T @ targets / (variances + penalties[best])[:, None]))
    return RidgeFit(slopes, -centre @ slopes, held_out[best] / roots)


def _principal_scores(centred: Floats) -> tuple[Floats, Floats]:
    """Orthonormal scores and their sums of squares, from the smaller of the two products."""
    is_wide = len(centred) <= centred.shape[1]
    variances, axes = np.linalg.eigh(centred @ centred.T if is_wide else centred.T @ centred)
    kept = variances > 1e-11 * max(variances[-1], 1e-200)
    return axes[:, kept] if is_wide else centred @ (axes[:, kept] / np.sqrt(variances[kept])), variances[kept]


def _held_out_outputs(
    basis: Floats, shrinkages: Floats, roots: Floats, targets: Floats, groups: Ints
) -> Floats:
    """(penalties, rows, classes), exactly: a group's held-out residuals are (I − H)⁻¹ times its fitted."""
    basis, shrinkages = np.hstack([basis, roots]), np.pad(shrinkages, ((0, 0), (0, 1)), constant_values=1)
    residuals = targets - basis @ (shrinkages[:, :, None] * (basis.T @ targets))
    outputs = np.empty_like(residuals)
    sizes, by_group = np.bincount(groups), np.argsort(groups, kind="stable")
    for size in np.unique(sizes):
        rows = by_group[sizes[groups[by_group]] == size].reshape(-1, size)
        own = basis[rows]
        if size == 1:
            left_out = residuals[:, rows] / (1 - shrinkages @ np.square(own[:, 0]).T)[..., None, None]
        else:
            hats = ((own * shares) @ own.swapaxes(1, 2) for shares in shrinkages)
            left_out = np.array(
                [
                    np.linalg.solve(np.eye(size) - hat, fitted[rows])
                    for hat, fitted in zip(hats, residuals, strict=True)
                ]
            )
        outputs[:, rows] = targets[rows] - left_out
    return outputs
