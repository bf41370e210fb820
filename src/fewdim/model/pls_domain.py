"""Whether a sample resembles the rows that a PLS model was trained on."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import chdtri, fdtri

from ..core.arrays import Bools, Floats, Ints
from ..core.scaling import apply_scaling
from ..core.threads import blocks
from ..estimators.base import Training
from ..estimators.plsda import PLSDA, PLSClassifier

CONFIDENCE = 0.99
_MOST_ROWS = 5000


@dataclass(frozen=True)
class Domain:
    """Hotelling's T² within a PLS model and the squared residual Q off it, with their limits."""

    columns: Ints
    mean: Floats
    scale_weights: Floats
    rotations: Floats  # (columns, components), giving scores of unit variance
    loadings: Floats  # (columns, components)
    t2_limit: float = np.inf
    q_limit: float = np.inf

    def distances(self, X: Floats) -> tuple[Floats, Floats]:
        """T² and Q of preprocessed rows."""
        t2, q = np.empty((2, len(X)))
        for rows in blocks(len(X), max(8, (1 << 17) // X.shape[1])):
            residuals = apply_scaling(X[rows].take(self.columns, axis=1), self.mean, self.scale_weights)
            scores = residuals @ self.rotations
            residuals -= scores @ self.loadings.T
            t2[rows], q[rows] = np.vecdot(scores, scores), np.vecdot(residuals, residuals)
        return t2, q


def fit_domain(data: Training, members: list[Any], used: Bools, scaled: str) -> Domain | None:
    """The domain of one PLS model of all classes on the used columns; None unless the members are PLS."""
    if not (isinstance(members[0], PLSClassifier) and used.any()):
        return None
    if len(data.y) > _MOST_ROWS:
        data = data.subset(data.design.sample(data.y, _MOST_ROWS))
    X, y, columns = data.X, data.y, np.flatnonzero(used)
    n_components = max(data.n_classes - 1, *(member.n_components_ for member in members))
    # Preprocessing has scaled already; doing so again shows each fold what new rows are like.
    scale = "unit" if scaled == "unit" else members[0].get_params()["scale"]
    domain = _unlimited(X, y, columns, n_components, scale)
    # A model's own rows lie closer to it than new ones do, so Q's limit comes from held-out rows.
    fitted_t2, residuals = domain.distances(X)
    for train, test in data.design.deal(y, 5).splits():
        if np.ptp(y[train]) > 0:
            without_test = _unlimited(X[train], y[train], columns, n_components, scale)
            _, residuals[test] = without_test.distances(X[test])
    n, a = len(y), max(1, int(domain.rotations.any(axis=0).sum()))
    t2_limit = a * (n * n - 1) / (n * max(n - a, 1)) * fdtri(a, max(n - a, 1), CONFIDENCE)
    rounding = 1e-12 * float(np.vecdot(domain.loadings, domain.loadings).sum())
    q_limit = max(_chi_square_limit(residuals), float(np.quantile(residuals, CONFIDENCE)), rounding)
    t2_limit = max(float(t2_limit), float(np.quantile(fitted_t2, CONFIDENCE)))
    return replace(domain, t2_limit=t2_limit, q_limit=q_limit)


def _unlimited(X: Floats, y: Ints, columns: Ints, n_components: int, scale: str) -> Domain:
    used = X if len(columns) == X.shape[1] else X.take(columns, axis=1)
    model = PLSDA(n_components=n_components, scale=scale).fit(used, y)
    spread = model.component_scores(used).std(axis=0, ddof=1)
    rotations = np.divide(model.x_rotations_, spread, out=np.zeros_like(model.x_rotations_), where=spread > 0)
    return Domain(columns, model.mean_, model.scale_weights_, rotations, model.x_loadings_ * spread)


def _chi_square_limit(values: Floats) -> float:
    """The quantile of the scaled chi-square with the same mean and variance (Box 1954)."""
    mean, variance = values.mean(), values.var(ddof=1)
    if not variance > 1e-12 * mean**2:
        return float(mean)
    return float(variance / (2 * mean) * chdtri(2 * mean**2 / variance, 1 - CONFIDENCE))
