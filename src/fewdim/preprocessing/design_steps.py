"""Steps that take out of the variables what the study's design explains."""

from typing import Any, ClassVar

import numpy as np

from ..core.arrays import Floats, Ints, dummies, group_means, indicators, orthonormal
from ..design.design import Design
from ..stored_fields import Field, floats
from .steps import Stage, Step, n_inputs


class DesignStep(Step):
    """A step that the design calls for, and no option."""


class CentrePairs(DesignStep):
    kind, words = "pairs", "centring within each subject"

    def apply(self, X: Floats, design: Design, out: Floats | None) -> Floats:
        return design.within_pairs(X)

    def stage(self) -> Stage:
        return Stage(self.kind, "x = x - (its mean over the samples of the same subject)")


class RemoveCovariates(DesignStep):
    """What is left is, within a class, unrelated to the covariates. So its evidence adds to theirs."""

    kind, words = "covariates", "adjustment for the covariates"
    fields: ClassVar = [
        *Step.fields,
        Field("means", "means", floats(None)),
        Field("slopes", "slopes", floats(lambda step: len(step.means), n_inputs)),
    ]

    def __init__(self, X: Floats, y: Any, design: Design) -> None:
        super().__init__(X, y, design)
        self.means = design.covariate_means()
        others = np.hstack([dummies(y), dummies(design.strata(len(y)))])
        self.slopes = _slopes(X, design.centred_covariates(self.means), others, shrink=True)

    def apply(self, X: Floats, design: Design, out: Floats | None) -> Floats:
        return np.subtract(X, design.centred_covariates(self.means) @ self.slopes, out=out)

    def stage(self) -> Stage:
        terms = {f"slope_{number}": slopes for number, slopes in enumerate(self.slopes, 1)}
        return Stage("adjust", "x = x - (the sum of slope_i * c_i over the covariates' terms i)", terms)


class MixSites(DesignStep):
    """Moves training rows between the sites, until every class has the same mix of them.

    A method then sees the sites differ, and learns to look past that, but gains nothing by it. New rows stay
    as they are, so they need no site.
    """

    kind, words = "sites", "evening out the sites among the training classes"

    def apply_to_training(self, X: Floats, y: Any, design: Design, out: Floats | None) -> Floats:
        sites = design.strata(len(y))
        own = dummies(sites)
        moves = indicators(_evened_out(y, sites), own.shape[1]) - own
        # Whole rows cannot give exactly the same mix.
        classes = np.unique(y, return_inverse=True)[1]
        moves -= group_means(own + moves, classes)[classes] - own.mean(axis=0)
        return np.add(X, moves @ _slopes(X, own, dummies(y)), out=out)

    def apply(self, X: Floats, design: Design, out: Floats | None) -> Floats:
        return X

    def stage(self) -> None:
        return None


def _evened_out(y: Ints, sites: Ints) -> Ints:
    """A site for each row, such that every class has the overall mix of them and few rows leave their own."""
    moved, cumulative = sites.copy(), np.bincount(sites).cumsum() / len(sites)
    for k in np.unique(y):
        rows = np.flatnonzero(y == k)
        wanted = np.diff(np.round(cumulative * len(rows)), prepend=0).astype(np.intp)
        surplus = np.bincount(sites[rows], minlength=len(wanted)) - wanted
        leaving = [rows[sites[rows] == site][:count] for site, count in enumerate(surplus.clip(0))]
        moved[np.concatenate(leaving)] = np.repeat(np.arange(len(wanted)), (-surplus).clip(0))
    return moved


def _slopes(X: Floats, causes: Floats, others: Floats, *, shrink: bool = False) -> Floats:
    """Of each variable on the causes, beside the others. What only the others could explain stays theirs."""
    lengths = np.where(causes.any(axis=0), np.linalg.norm(causes, axis=0), 1.0)
    known = orthonormal(others)
    own = (causes - known @ (known.T @ causes)) / lengths
    left, sizes, right = np.linalg.svd(own, full_matrices=False)
    kept = sizes > 1e-8
    effects = left[:, kept].T @ X
    if shrink:
        basis = np.hstack([known, left[:, kept]])
        noise = np.square(X - basis @ (basis.T @ X)).sum(axis=0) / max(len(X) - basis.shape[1], 1)
        effects *= _credible_shares(effects, noise)
    return (right[kept].T / sizes[kept] / lengths[:, None]) @ effects


def _credible_shares(effects: Floats, noise: Floats) -> Floats:
    """How much of each effect is more than noise: judged by all the variables, or alone if it stands out.

    Subtracting the noise of many slopes would plant the covariates in variables that had nothing of them.
    """
    varies = noise > 1e-20 * np.square(effects).sum(axis=0) + 1e-25
    if not varies.any():
        return np.ones_like(effects)
    squares = np.maximum(np.square(effects[:, varies]) / noise[varies], 1e-12)
    limit = 2 * np.log(len(noise) + 1)  # which noise alone hardly reaches
    by_all, by_own = 1 - 1 / squares.clip(max=limit).mean(axis=1, keepdims=True), 1 - limit / squares
    shares = np.ones_like(effects)
    shares[:, varies] = np.maximum(by_all, by_own).clip(0)
    return shares


def steps_for(design: Design) -> list[type[Step]]:
    needed = {
        CentrePairs: design.paired,
        RemoveCovariates: design.covariates is not None,
        MixSites: design.sites is not None,
    }
    return [step for step, is_needed in needed.items() if is_needed]
