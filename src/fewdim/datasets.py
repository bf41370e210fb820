"""Simulated data whose truth is known: the informative variables and the best possible classifier."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from .core.arrays import Floats, Ints
from .errors import InputError, counted, listing
from .estimators.inputs import as_matrix, column_names
from .parameters import real_number, whole_number


@dataclass(frozen=True)
class _Gaussians:
    """Equally likely classes, each with covariance `spread² · root @ root.T`."""

    means: Floats  # (classes, variables)
    spreads: Floats  # (classes,)
    root: Floats | None = None  # None for independent variables, which spares wide data a p × p array

    def draw(self, codes: Ints, rng: np.random.Generator) -> Floats:
        noise = rng.standard_normal((len(codes), self.means.shape[1]))
        if self.root is not None:
            noise = noise @ self.root.T
        return self.means[codes] + self.spreads[codes, None] * noise

    def log_density(self, X: Floats, code: int) -> Floats:
        """Up to a constant that all classes share."""
        noise = (X - self.means[code]) / self.spreads[code]
        if self.root is not None:
            noise = np.linalg.solve(self.root, noise.T).T
        return -np.einsum("ij,ij->i", noise, noise) / 2 - X.shape[1] * np.log(self.spreads[code])


@dataclass(frozen=True, eq=False)
class Simulated:
    """A sample from a known design.

    Attributes
    ----------
    X : DataFrame of shape (rows, variables)
        The variables, named x1, x2, …
    y : ndarray of shape (rows,)
        The classes, numbered from 1.
    informative : list of str
        The variables whose mean differs between classes.
    """

    X: pd.DataFrame
    y: Ints
    informative: list[str]
    _design: _Gaussians = field(repr=False)

    def bayes_rule(self, X: Any) -> Ints:
        """The most probable class of each row under the true design. No method errs less on average."""
        if (names := column_names(X)) is not None:
            if missing := sorted(set(self.X.columns) - set(names)):
                raise InputError(f"X lacks {listing(missing)}. The Bayes rule needs every variable.")
            X = X[list(self.X.columns)]
        rows = as_matrix(X)
        if rows.shape[1] != self.X.shape[1]:
            raise InputError(
                f"X has {counted(rows.shape[1], 'column')}, but the design has {self.X.shape[1]:,}."
            )
        codes = range(len(self._design.means))
        return np.argmax([self._design.log_density(rows, code) for code in codes], axis=0) + 1


def four_gaussians(n_per_class: int = 100, *, random_state: int | None = 0) -> Simulated:
    """Four overlapping classes in five variables, whose means differ in x1 and x2 only.

    The two middle classes have 0.8 times the spread of the others, so the Bayes rule is quadratic.

    Examples
    --------
    >>> data = four_gaussians(25)
    >>> data.X.shape, data.informative
    ((100, 5), ['x1', 'x2'])
    """
    codes = np.repeat(np.arange(4), whole_number("n_per_class", n_per_class))
    means = np.zeros((4, 5))
    means[:, :2] = [(-1.5, -1.25), (-0.6, -0.2), (0.6, 0.0), (1.5, 1.75)]
    covariance = np.eye(5)
    covariance[0, 1] = covariance[1, 0] = 0.6
    covariance[2, 3] = covariance[3, 2] = 0.4
    root = np.linalg.cholesky(covariance).astype(np.float64)
    design = _Gaussians(means, np.array([1.0, 0.8, 0.8, 1.0]), root)
    return _simulate(design, codes, random_state)


def wide(
    n_samples: int = 100,
    n_features: int = 2000,
    *,
    n_informative: int = 10,
    shift: float = 1.0,
    n_classes: int = 2,
    random_state: int | None = 0,
) -> Simulated:
    """Independent standard normal variables, a few of which tell the classes apart.

    Each informative variable is `shift` standard deviations higher in one class, the classes taking turns.
    `n_informative=0` gives pure noise. Only the noise depends on `random_state`, so two seeds give a
    training set and a test set of one design.

    Examples
    --------
    >>> wide(20, 100, n_informative=2).informative
    ['x26', 'x76']
    """
    n_classes = whole_number("n_classes", n_classes, 2)
    n_samples = whole_number("n_samples", n_samples, n_classes)
    n_features = whole_number("n_features", n_features)
    n_informative = whole_number("n_informative", n_informative, 0)
    if n_informative > n_features:
        raise InputError(
            f"n_informative={n_informative} is not possible. Give at most n_features, {n_features}."
        )
    # Evenly spaced: ties between variables go to the lower column, which would flatter the first few.
    turns = np.arange(n_informative)
    columns = (2 * turns + 1) * n_features // max(2 * n_informative, 1)
    means = np.zeros((n_classes, n_features))
    means[turns % n_classes, columns] = real_number("shift", shift)
    codes = np.sort(np.arange(n_samples) % n_classes)
    return _simulate(_Gaussians(means, np.ones(n_classes)), codes, random_state)


def _simulate(design: _Gaussians, codes: Ints, random_state: int | None) -> Simulated:
    seed = None if random_state is None else whole_number("random_state", random_state, 0)
    names = [f"x{column + 1}" for column in range(design.means.shape[1])]
    X = pd.DataFrame(design.draw(codes, np.random.default_rng(seed)), columns=names, copy=False)
    informative = [names[column] for column in np.flatnonzero(np.ptp(design.means, axis=0))]
    return Simulated(X, codes + 1, informative, design)


DESIGNS: dict[str, Callable[..., Simulated]] = {"four-gaussians": four_gaussians, "wide": wide}
