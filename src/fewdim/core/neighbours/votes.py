"""Neighbours' votes: kernel weights (Hechenbichler and Schliep 2004), priors and ties."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from ..arrays import TIE, Floats
from ..compiled import kernel
from ..probability import log_scores, make_largest

TIES = ("nearest", "first")


def _optimal(k: int, q: int) -> Floats:
    return 1 + q / 2 - q / (2 * k ** (2 / q)) * np.diff(np.arange(k + 1) ** (1 + 2 / q))


# From the distance u relative to the (k + 1)-th neighbour, k, and the number q of variables.
KERNELS: dict[str, Callable[[Floats, int, int], Floats]] = {
    "rectangular": lambda u, k, q: np.ones(k),
    "triangular": lambda u, k, q: 1 - u,
    "epanechnikov": lambda u, k, q: 1 - u * u,
    "biweight": lambda u, k, q: (1 - u * u) ** 2,
    "triweight": lambda u, k, q: (1 - u * u) ** 2 * (1 - u * u),
    "cos": lambda u, k, q: np.cos(u * (np.pi / 2)),
    "inv": lambda u, k, q: 1 / u,
    "gaussian": lambda u, k, q: np.exp(u * u * (-(ndtri(1 / (2 * (k + 1))) ** 2) / 2)),
    "rank": lambda u, k, q: np.arange(k, 0.0, -1),
    "optimal": lambda u, k, q: _optimal(k, max(q, 1)),
}


@dataclass(frozen=True)
class Ballot:
    """How votes are counted. `labels` are the classes of each query's neighbours, nearest first."""

    class_weights: Floats
    ties: str
    kernel: str = "rectangular"
    n_variables: int = 1

    def _count(self, labels: NDArray, distances: Floats | None, k: int) -> tuple[Floats, NDArray]:
        weights = np.ones((1, k))
        if self.kernel != "rectangular" and distances is not None:
            # A high power can overflow, and the ratio of two infinite distances would be NaN.
            edge = distances[:, min(k, distances.shape[1] - 1), None].clip(1e-6, 1e300)
            relative = (distances[:, :k] / edge).clip(1e-6, 1 - 1e-6)
            weights = np.atleast_2d(KERNELS[self.kernel](relative, k, self.n_variables))
        totals = np.zeros((len(labels), len(self.class_weights)))
        leaders = np.empty((len(labels), k), dtype=np.int32)
        labels = np.require(labels, np.int32, ["C", "W"])
        _tally(labels, weights, self.class_weights.copy(), self.ties == "first", totals, leaders)
        return totals, leaders

    def winners(self, labels: NDArray, distances: Floats | None, max_k: int) -> NDArray:
        """The winning class for every k up to `max_k`, (queries, max_k)."""
        if self.kernel == "rectangular":
            return self._count(labels, distances, max_k)[1]
        return np.column_stack([self.winner(labels, distances, k) for k in range(1, max_k + 1)])

    def winner(self, labels: NDArray, distances: Floats | None, k: int) -> NDArray:
        return self._count(labels, distances, k)[1][:, -1]

    def scores(self, labels: NDArray, distances: Floats | None, k: int, *, smooth: bool) -> Floats:
        """The logarithms of the vote shares; `smooth` spreads one more vote over the classes."""
        totals, leaders = self._count(labels, distances, k)
        shares = totals / totals.sum(axis=1, keepdims=True)
        if smooth:
            shares += 1 / (k * totals.shape[1])
        return make_largest(log_scores(shares), leaders[:, -1])


@kernel
def _tally(
    labels: NDArray,
    weights: Floats,
    class_weights: Floats,
    first_wins: bool,
    totals: Floats,
    leaders: NDArray,
) -> None:
    """Walk outward. A class that only draws level leaves the lead with the one that got there first."""
    for start in range(0, len(labels), 16):  # each vote waits on the one before, so queries take turns
        for i in range(leaders.shape[1]):
            for q in range(start, min(start + 16, len(labels))):
                voter = labels[q, i]
                leader = leaders[q, i - 1] if i else voter
                total = totals[q, voter] + weights[min(q, len(weights) - 1), i] * class_weights[voter]
                totals[q, voter] = total
                margin = -TIE if first_wins & (voter < leader) else TIE
                leaders[q, i] = voter if total > totals[q, leader] * (1 + margin) else leader
