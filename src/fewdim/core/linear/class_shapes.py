"""Mahalanobis distances to the class means, on any of the variables, from a few shared factors."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, group_means
from .factors import leading_factors

_MOST_FACTORS = 20
_VARIANCE_FLOOR = 0.1  # of the median variance, added to each
_RIDGE = 0.03  # of the mean eigenvalue


@dataclass(frozen=True)
class ClassShapes:
    """Within a class, `X * weights` has the covariance I + factorsᵀ factors."""

    means: Floats  # (K, p)
    weights: Floats  # (p,)
    factors: Floats  # (r, p)

    @classmethod
    def fit(cls, X: Floats, y: Ints) -> "ClassShapes":
        """Every class from 0 up has rows."""
        (n, p), means = X.shape, group_means(X, y)
        residuals = means[y]
        np.subtract(X, residuals, out=residuals)
        variances = np.einsum("ij,ij->j", residuals, residuals) / n
        varying = variances[variances > np.square(1e-12 * means).max(axis=0)]
        typical = np.median(varying) if len(varying) else 1e-6 * np.square(means).max() + 1e-100
        weights = 1 / np.sqrt(variances + _VARIANCE_FLOOR * typical)
        total = float(variances @ weights**2) if len(varying) else p
        # With half as many factors as rows, or fewer, no row can be rebuilt from them.
        rank = max(min(_MOST_FACTORS, (n - len(means)) // 2, p), 1)
        scaled = np.multiply(residuals, weights / np.sqrt(n), out=residuals).astype(np.float32)
        factors = leading_factors(scaled, rank).astype(np.float64)
        explained = np.vecdot(factors, factors)
        rest = max(total - float(explained.sum()), 0) / max(p - rank, 1)
        noise = rest + _RIDGE * total / p
        shares = np.maximum(explained - rest, 0) / np.maximum(explained, 1e-300)
        return cls(means, weights / np.sqrt(noise), factors * np.sqrt(shares / noise)[:, None])

    def with_noise(self, spreads: Floats) -> "ClassShapes":
        """With further, independent variation of each variable."""
        kept = 1 / np.hypot(1, spreads * self.weights)
        return ClassShapes(self.means, self.weights * kept, self.factors * kept)

    def distances(self, X: Floats, columns: Ints | slice) -> tuple[Floats, Floats]:
        """Squared, to each class, on these columns: per variable, and in the span of the class means."""
        means, weights, factors = self.means[:, columns], self.weights[columns], self.factors[:, columns]
        centre = means.mean(axis=0)
        rows, means = (X[:, columns] - centre) * weights, (means - centre) * weights
        # By Woodbury's identity, the inverse covariance is I − sharedᵀ shared.
        shared = np.linalg.inv(np.linalg.cholesky(np.eye(len(factors)) + factors @ factors.T)) @ factors
        slopes, along = means - means @ shared.T @ shared, rows @ shared.T
        products, among = rows @ slopes.T, means @ slopes.T
        lengths = np.vecdot(rows, rows) - np.vecdot(along, along)
        to_means = np.diag(among) - 2 * products
        spreads, axes = np.linalg.eigh(among)
        spans = spreads > 1e-9 * max(spreads[-1], 1e-100)
        in_span = np.square(products @ axes[:, spans]) @ (1 / spreads[spans])
        whole = np.maximum(lengths[:, None] + to_means, 1e-12) / len(weights)
        return whole, np.maximum(in_span[:, None] + to_means, 0)
