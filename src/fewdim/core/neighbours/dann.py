"""Discriminant adaptive nearest neighbours (Hastie and Tibshirani 1996)."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import solve_triangular

from ..arrays import Floats, Ints
from ..compiled import summing_kernel
from ..threads import blocks
from .search import NeighbourIndex, Queries, smallest

# A singular W is shrunk at least this much. A variable that varies in no class of a neighbourhood gets
# this share of the others' variance there, each relative to its variance over all rows.
_LEAST_SHRINKAGE = 1e-6
_FLAT_SHARE = 0.01
_ZERO_VARIANCE = 1e-20


@dataclass(frozen=True)
class Adaptation:
    """The training rows, without constant columns, and how the metric adapts around a query."""

    index: NeighbourIndex
    y: Ints
    variances: Floats
    epsilon: float

    def factors(self, neighbourhoods: Ints, shrinkage: float) -> Floats:
        """For each neighbourhood a matrix F, with FᵀF = W⁻¹ B W⁻¹ + ε W⁻¹ and p triangular rows first."""
        n_classes, p = int(self.y.max()) + 1, len(self.variances)
        factors = np.zeros((len(neighbourhoods), p + min(n_classes, neighbourhoods.shape[1]), p))
        members = np.ascontiguousarray(neighbourhoods)
        height = _fill_factors(
            self.index.rows, self.y, n_classes, self.variances, members, shrinkage, self.epsilon, factors
        )
        return np.ascontiguousarray(factors[:, :height])

    def nearest(self, queries: Queries, neighbourhoods: Ints, shrinkage: float, k: int) -> Ints:
        """Each query's k nearest rows in its own metric."""
        p, size = len(self.variances), neighbourhoods.shape[1]
        if p > max(100, size):
            pairs = zip(queries.points, neighbourhoods, strict=True)
            distances = np.array(
                [self._wide_distances(point, members, shrinkage) for point, members in pairs]
            )
            if queries.groups is not None:
                distances[queries.groups[:, None] == self.index.groups] = np.inf
            return smallest(distances, k)[0]
        found = []
        for part in blocks(len(neighbourhoods), (1 << 17) // (p * (p + 4))):
            adapted = replace(queries[part], factors=self.factors(neighbourhoods[part], shrinkage))
            found.append(self.index.nearest(adapted, k)[0])
        return np.vstack(found)

    def _wide_distances(self, point: Floats, members: Ints, shrinkage: float) -> Floats:
        """W is diagonal plus low rank, so Woodbury's identity applies it without a p × p array."""
        rows, shrinkage = self.index.rows, max(shrinkage, _LEAST_SHRINKAGE)
        within, between = np.empty((2, len(members), rows.shape[1]))
        diagonal = np.empty(rows.shape[1])
        tallies = np.empty((3, self.y.max() + 1))
        n_present = _local_spread(
            rows, self.y, self.variances, members.copy(), within, between, diagonal, tallies
        )
        floor = (diagonal - np.einsum("ij,ij->j", within, within)).clip(0)  # added to flat variables
        root = 1 / np.sqrt(shrinkage * diagonal + (1 - shrinkage) * floor)
        within *= root * np.sqrt(1 - shrinkage)
        core = np.linalg.cholesky(np.eye(len(members)) + within @ within.T)
        gaps = np.vstack([rows - point, between[:n_present]])
        gaps *= root
        explained = solve_triangular(core, within @ gaps.T, lower=True, check_finite=False).T
        n = len(rows)
        along_means = gaps[:n] @ gaps[n:].T - explained[:n] @ explained[n:].T
        sphered = np.vecdot(gaps[:n], gaps[:n]) - np.vecdot(explained[:n], explained[:n])
        return np.vecdot(along_means, along_means) + self.epsilon * np.abs(sphered)


@summing_kernel
def _local_spread(
    rows: Floats,
    y: Ints,
    variances: Floats,
    members: Ints,
    within: Floats,
    between: Floats,
    diagonal: Floats,
    tallies: Floats,
) -> int:
    """Rows whose cross-products are a neighbourhood's W and B, and W's floored diagonal. Returns B's rows."""
    size, p, n_classes = len(members), len(variances), tallies.shape[1]
    slots, counts, weights, n_present = tallies[0], tallies[1], tallies[2], 0
    for k in range(n_classes):
        counts[k] = 0
    for i in members:
        k = y[i]
        if counts[k] == 0:
            slots[k] = n_present
            n_present += 1
            for j in range(p):
                between[int(slots[k]), j] = 0.0
        counts[k] += 1
        slot = int(slots[k])
        for j in range(p):
            between[slot, j] += rows[i, j]
    for k in range(n_classes):
        weights[k] = np.sqrt(counts[k] / (size * max(counts[k] - 1, 1)))
        if counts[k]:
            for j in range(p):
                between[int(slots[k]), j] /= counts[k]
    for j in range(p):
        diagonal[j] = 0.0
    for m in range(size):
        i = members[m]
        slot, weight = int(slots[y[i]]), weights[y[i]]
        for j in range(p):
            residual = weight * (rows[i, j] - between[slot, j])
            within[m, j] = residual
            diagonal[j] += residual * residual
    level = 0.0
    for j in range(p):
        level += diagonal[j] / (variances[j] * p)
    for j in range(p):
        if diagonal[j] <= _ZERO_VARIANCE * variances[j]:
            diagonal[j] = _FLAT_SHARE * variances[j] * (level if level > _ZERO_VARIANCE else 1.0)
        centre = 0.0
        for k in range(n_classes):
            centre += between[int(slots[k]), j] * counts[k] / size if counts[k] else 0.0
        for k in range(n_classes):
            if counts[k]:
                between[int(slots[k]), j] = (between[int(slots[k]), j] - centre) * np.sqrt(counts[k] / size)
    return n_present


@summing_kernel
def _fill_factors(
    rows: Floats,
    y: Ints,
    n_classes: int,
    variances: Floats,
    neighbourhoods: Ints,
    shrinkage: float,
    epsilon: float,
    factors: Floats,
) -> int:
    """With W = LLᵀ and B = GᵀG, F stacks √ε L⁻¹ on G W⁻¹. Returns the most rows that any F needs."""
    size, p = neighbourhoods.shape[1], len(variances)
    within, between, columns = np.empty((size, p)), np.empty((size, p)), np.empty((p, size))
    lower, diagonal, height = np.empty((p, p)), np.empty(p), p
    tallies = np.empty((3, n_classes))
    for q in range(len(neighbourhoods)):
        n_present = _local_spread(rows, y, variances, neighbourhoods[q], within, between, diagonal, tallies)
        for m in range(size):
            for j in range(p):
                columns[j, m] = within[m, j]
        if not _cholesky(columns, diagonal, 1 - shrinkage, lower):
            _cholesky(columns, diagonal, 1 - _LEAST_SHRINKAGE, lower)
        for i in range(p):
            inverse = 1 / lower[i, i]
            factors[q, i, i] = inverse
            for m in range(i):
                step = lower[i, m] * inverse
                for j in range(p):
                    factors[q, i, j] -= step * factors[q, m, j]
        n_means = n_present if n_present > 1 else 0  # B is zero where one class is alone
        for slot in range(n_means):
            height = max(height, p + slot + 1)
            for i in range(p):
                along = 0.0
                for j in range(p):
                    along += factors[q, i, j] * between[slot, j]
                for j in range(p):
                    factors[q, p + slot, j] += along * factors[q, i, j]
        for i in range(p):
            for j in range(p):
                factors[q, i, j] *= np.sqrt(epsilon)
    return height


@summing_kernel
def _cholesky(columns: Floats, diagonal: Floats, kept: float, lower: Floats) -> bool:
    """Factor W, whose off-diagonal entries are `kept` times the columns' products; False if singular."""
    for i in range(len(diagonal)):
        for j in range(i + 1):
            product = earlier = 0.0
            for m in range(columns.shape[1]):
                product += columns[i, m] * columns[j, m]
            for m in range(j):
                earlier += lower[i, m] * lower[j, m]
            if j < i:
                lower[i, j] = (kept * product - earlier) / lower[j, j]
            elif diagonal[i] - earlier > 1e-10 * diagonal[i]:
                lower[i, i] = np.sqrt(diagonal[i] - earlier)
            else:
                return False
    return True
