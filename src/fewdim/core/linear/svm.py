"""The linear SVM of tall data, by a primal-dual interior-point method (Ferris and Munson 2002).

Each step solves one system in the variables, and about twenty suffice, however much the classes overlap.
"""

import numpy as np
from scipy.linalg.lapack import dgetrf, dgetrs

from ..arrays import Floats
from ..threads import blocks

_MOST_STEPS, _TOLERANCE = 200, 1e-6


def fit_svm(X: Floats, signs: Floats, costs: Floats) -> Floats | None:
    """The w and b that minimise |w|² / 2 + Σ cost · max(0, 1 − sign · (x·w + b)); None if that fails."""
    n, p = X.shape
    rows = np.empty((n, p + 1))
    np.multiply(X, signs[:, None], out=rows[:, :p])
    rows[:, p] = signs
    penalised, rule = np.append(np.ones(p), 0), np.zeros(p + 1)
    # The duals, and their room below the costs; what a margin has above 1, and what it lacks.
    bounded, slacks = np.array([costs, costs]) / 2, np.ones((2, n))
    for _ in range(_MOST_STEPS):
        margins, imbalance = rows @ rule, bounded[0] @ rows - penalised * rule
        objective = rule[:p] @ rule[:p] / 2 + costs @ np.maximum(1 - margins, 0)
        gap, unmet = np.vdot(bounded, slacks), 1 - margins + slacks[0] - slacks[1]
        if gap < _TOLERANCE * objective and np.abs(unmet).max() < 1e-4:
            return rule
        newton = _Newton(rows, penalised, bounded, slacks, unmet, imbalance)
        # Mehrotra's: how far a plain step would get sets the target of the real one.
        _, along, across, reach = newton.step(np.zeros((2, n)))
        target = (np.vdot(bounded + reach * along, slacks + reach * across) / gap) ** 3 * gap / (2 * n)
        change, along, across, reach = newton.step(target - along * across)
        if not np.isfinite(change).all():
            return None
        rule, bounded, slacks = rule + reach * change, bounded + reach * along, slacks + reach * across
    return None


class _Newton:
    def __init__(
        self,
        rows: Floats,
        penalised: Floats,
        bounded: Floats,
        slacks: Floats,
        unmet: Floats,
        imbalance: Floats,
    ) -> None:
        self.rows, self.bounded, self.slacks, self.unmet, self.imbalance = (
            rows,
            bounded,
            slacks,
            unmet,
            imbalance,
        )
        self.weights = 1 / (slacks / bounded).sum(axis=0)
        system = np.diag(penalised)
        for part in blocks(len(rows), max(500, (1 << 16) // rows.shape[1])):
            weighted = rows[part] * np.sqrt(self.weights[part, None])
            system += weighted.T @ weighted
        self.factor = dgetrf(system)[:2]

    def step(self, products: Floats) -> tuple[Floats, Floats, Floats, float]:
        """Towards `bounded * slacks = products`: the changes of the rule and of these, and how far to go."""
        pulls = products / self.bounded - self.slacks
        needed = self.unmet + pulls[0] - pulls[1]
        change = dgetrs(*self.factor, (self.weights * needed) @ self.rows + self.imbalance)[0]
        along = self.weights * (needed - self.rows @ change) * np.array([[1], [-1]])
        across = pulls - self.slacks / self.bounded * along
        fastest_fall = -min((along / self.bounded).min(), (across / self.slacks).min())
        return change, along, across, 0.995 / max(fastest_fall, 0.995)
