"""Steps that take out of the variables what the study's design explains."""

from typing import Any, ClassVar

import numpy as np

from ..core.arrays import Floats, Ints, dummies, group_means
from ..design.design import Design
from ..stored_fields import Field, floats
from .steps import Step, n_inputs


class DesignStep(Step):
    """A step that the design calls for, and no option."""


class CentrePairs(DesignStep):
    kind, words = "pairs", "centring within each subject"

    def apply(self, X: Floats, design: Design, out: Floats | None) -> Floats:
        return design.within_pairs(X)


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
        self.slopes = _slopes(X, design.centred_covariates(self.means), others)

    def apply(self, X: Floats, design: Design, out: Floats | None) -> Floats:
        return np.subtract(X, design.centred_covariates(self.means) @ self.slopes, out=out)


class MixSites(DesignStep):
    """Moves training rows between the sites, until every class has the same mix of them.

    A method then sees the sites differ, and learns to look past that, but gains nothing by it. New rows stay
    as they are, so they need no site.
    """

    kind, words = "sites", "evening out the sites among the training classes"

    def apply_to_training(self, X: Floats, y: Any, design: Design, out: Floats | None) -> Floats:
        sites = design.strata(len(y))
        own = dummies(sites)
        moves = own[_evenly_placed(y, sites)] - own
        # Whole rows cannot give exactly the same mix.
        classes = np.unique(y, return_inverse=True)[1]
        moves -= group_means(own + moves, classes)[classes] - own.mean(axis=0)
        return np.add(X, moves @ _slopes(X, own, dummies(y)), out=out)

    def apply(self, X: Floats, design: Design, out: Floats | None) -> Floats:
        return X


def _evenly_placed(y: Ints, sites: Ints) -> Ints:
    """For each row, the one that stands, in the order of the sites, where it stands within its class."""
    by_site, partners = np.argsort(sites, kind="stable"), np.empty_like(y)
    for k in np.unique(y):
        rows = by_site[y[by_site] == k]
        partners[rows] = by_site[((np.arange(len(rows)) + 0.5) / len(rows) * len(y)).astype(np.intp)]
    return partners


def _slopes(X: Floats, causes: Floats, others: Floats) -> Floats:
    """Of each variable on the causes, beside the others. What only the others could explain stays theirs."""
    lengths = np.where(causes.any(axis=0), np.linalg.norm(causes, axis=0), 1.0)
    own = (causes - others @ np.linalg.lstsq(others, causes)[0]) / lengths
    left, sizes, right = np.linalg.svd(own, full_matrices=False)
    kept = sizes > 1e-8
    return (right[kept].T / sizes[kept] / lengths[:, None]) @ (left[:, kept].T @ X)


def steps_for(design: Design) -> list[type[Step]]:
    needed = {
        CentrePairs: design.paired,
        RemoveCovariates: design.covariates is not None,
        MixSites: design.sites is not None,
    }
    return [step for step, is_needed in needed.items() if is_needed]
