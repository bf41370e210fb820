"""Simulated studies whose truth is known, for honesty.py."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

N_INFORMATIVE = 5
PATTERN = np.array([[0, 0, 0, 0, 0], [1, 1, 1, 1, 1], [1, 1, 0, -1, -1], [-1, 0, 1, 1, -1]])


@dataclass(frozen=True)
class Scenario:
    """Classes that differ in their first five variables. Rows of a subject share most of their noise."""

    signal: str
    subjects: tuple[int, ...]  # in each class
    n_features: int
    shift: float = 0.0
    design: str = ""  # "paired", "triplicates" or "unequal groups"
    values: str = ""  # "heavy tails", "correlated" or "sparse counts"; otherwise Gaussian

    def draw(self, rng, fresh=None):
        """X, y and groups; or, given `fresh`, so many new subjects of each class, without replicates."""
        subjects = self.subjects if fresh is None else (fresh,) * len(self.subjects)
        y = np.repeat(np.arange(len(subjects)), subjects)
        groups = np.arange(len(y)) % subjects[0] if self.design == "paired" else np.arange(len(y))
        if fresh is None and self.design in ("triplicates", "unequal groups"):
            sizes = 3 if self.design == "triplicates" else rng.choice([1, 1, 2, 3, 8], len(y))
            y, groups = y.repeat(sizes), groups.repeat(sizes)
        X = self._noise(rng, len(y))
        if self.design:
            shared = 0.5 if self.design == "paired" else 0.9
            X = np.sqrt(1 - shared) * X + np.sqrt(shared) * self._noise(rng, len(y))[groups]
        X[:, :N_INFORMATIVE] += self.shift * PATTERN[y, : self.n_features]
        return self._measured(rng, X), y, groups if self.design else None

    def _noise(self, rng, n_rows):
        shape = (n_rows, self.n_features)
        if self.values == "heavy tails":
            return rng.standard_t(3, shape) / np.sqrt(3)
        noise = rng.normal(size=shape)
        if self.values == "correlated":
            loadings = np.random.default_rng(0).normal(size=(3, self.n_features))
            return (noise + rng.normal(size=(n_rows, 3)) @ loadings) / np.sqrt(1 + (loadings**2).sum(axis=0))
        return noise

    def _measured(self, rng, X):
        if self.values != "sparse counts":
            return X
        abundances = np.random.default_rng(0).normal(0, 2, self.n_features)
        abundances[:N_INFORMATIVE] = 2
        shares = np.exp(abundances + X)
        depths = rng.lognormal(np.log(1000), 0.4, (len(X), 1))
        return rng.poisson(depths * shares / shares.sum(axis=1, keepdims=True)).astype(float)

    def __str__(self):
        size = f"{' + '.join(map(str, self.subjects))} × {self.n_features}"
        return ", ".join(filter(None, [self.signal, size, self.design, self.values]))


GAUSSIAN = [
    Scenario("noise", (20, 20), 2000),
    Scenario("noise", (80, 20), 50),
    Scenario("noise", (15, 15, 15, 15), 5),
    Scenario("noise", (15, 15), 200, design="triplicates"),
    Scenario("weak", (15, 15), 20, 0.7),
    Scenario("weak", (160, 40), 5, 0.35),
    Scenario("weak", (30, 30, 30, 30), 100, 0.5),
    Scenario("weak", (40, 40), 500, 0.8, design="paired"),
    Scenario("weak", (20, 20), 50, 0.7, design="triplicates"),
    Scenario("separable", (25, 25), 1000, 2.5),
]
AWKWARD = [
    Scenario("noise", (30, 20), 100, values="heavy tails"),
    Scenario("noise", (25, 25), 200, values="correlated"),
    Scenario("noise", (30, 30), 300, values="sparse counts"),
    Scenario("noise", (20, 15), 50, design="unequal groups"),
    Scenario("weak", (30, 20), 100, 0.6, values="heavy tails"),
    Scenario("weak", (25, 25), 200, 0.6, values="correlated"),
    Scenario("weak", (30, 30), 300, 0.9, values="sparse counts"),
    Scenario("weak", (25, 20), 50, 0.8, design="unequal groups"),
]
SCENARIOS = GAUSSIAN + AWKWARD


@dataclass(frozen=True)
class Trap:
    """80 subjects × 100 variables, in which something besides the class is at work.

    A site that follows the class for 80% of the subjects, or an age that is 1.5 standard deviations higher in
    one class, moves every variable. Replicates have no ids. Ten more columns of metadata mean nothing.
    """

    cause: str  # "site", "covariate" or "replicates"
    shift: float = 0.0

    def draw(self, rng):
        """X, y and metadata."""
        y = np.arange(80) % 2
        X = rng.normal(size=(80, 100))
        X[:, :N_INFORMATIVE] += self.shift * y[:, None]
        metadata = pd.DataFrame(
            {f"word {c}": rng.choice(list("abcdef")[: c + 2], 80) for c in range(5)}
            | {f"number {c}": rng.normal(size=80) for c in range(5)}
        )
        if self.cause == "replicates":
            rows = rng.permutation(np.arange(30).repeat(3))
            return X[rows] + rng.normal(0, 0.33, (90, 100)), y[rows], None
        if self.cause == "site":
            cause = y ^ (rng.random(80) < 0.2)
            metadata["origin"] = np.where(cause, "north", "south")
        else:
            metadata["years"] = cause = rng.normal(size=80) + 1.5 * y
        return X + np.outer(cause, rng.normal(0, 0.7, 100)), y, metadata

    def __str__(self):
        return f"a real signal and a confounded {self.cause}" if self.shift else f"{self.cause} alone"


TRAPS = [Trap("site"), Trap("covariate"), Trap("replicates"), Trap("site", 1.2), Trap("covariate", 1.2)]
