"""Smooth curves under spectra, by asymmetric least squares (Eilers and Boelens 2005)."""

import numpy as np

from .arrays import Floats
from .compiled import kernel


def asymmetric_baselines(X: Floats, stiffness: float, above: float, passes: int) -> Floats:
    """Each row's baseline. After one pass, a point above it weighs `above`, and others the rest of 1."""
    p = X.shape[1]
    penalty = np.zeros((3, p))  # DᵀD of the second differences D: the diagonal, and the two below it
    for band, products in enumerate(([1, 4, 1], [-2, -2], [1])):
        for start, product in enumerate(products):
            penalty[band, start : start + max(p - 2, 0)] += product * stiffness
    centre = X.mean(axis=1, keepdims=True)
    values, baselines = np.ascontiguousarray(X - centre), np.empty(X.shape)
    _fit_baselines(values, penalty, above, passes, baselines)
    return baselines + centre


@kernel
def _fit_baselines(X: Floats, penalty: Floats, above: float, passes: int, baselines: Floats) -> None:
    """Each pass solves (W + penalty) z = W x, by an LDLᵀ factor with two bands."""
    p = X.shape[1]
    weights = np.empty(p)
    # Two zeros lead, and two follow in z, so that the ends need no cases of their own.
    pivots, near, far, z = np.zeros(p + 2), np.zeros(p + 2), np.zeros(p + 2), np.zeros(p + 4)
    for row in range(len(X)):
        for j in range(p):
            weights[j] = 1.0
        for _ in range(passes):
            for j in range(p):
                i = j + 2
                carried = near[i - 1] ** 2 * pivots[i - 1] + far[i - 2] ** 2 * pivots[i - 2]
                pivots[i] = weights[j] + penalty[0, j] - carried
                near[i] = (penalty[1, j] - far[i - 1] * near[i - 1] * pivots[i - 1]) / pivots[i]
                far[i] = penalty[2, j] / pivots[i]
                z[i] = weights[j] * X[row, j] - near[i - 1] * z[i - 1] - far[i - 2] * z[i - 2]
            for i in range(p + 1, 1, -1):
                z[i] = z[i] / pivots[i] - near[i] * z[i + 1] - far[i] * z[i + 2]
                baselines[row, i - 2] = z[i]
                weights[i - 2] = above if X[row, i - 2] > z[i] else 1 - above
