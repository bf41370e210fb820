"""What the covariates alone say about the class."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats
from ..core.scaling import fit_scaling
from ..design.covariates import Coding
from ..design.design import Design
from ..estimators.base import Training

_MARGIN = 0.75  # of the range


@dataclass(frozen=True)
class CovariateRule:
    """A logistic regression with a slight ridge, whose scores add to those of the adjusted variables."""

    codings: list[Coding]
    means: Floats  # (columns,)
    slopes: Floats  # (classes, columns)
    intercepts: Floats  # (classes,)
    limits: Floats | None = None  # (2, columns), beyond which a value is on another scale

    @classmethod
    def fit(cls, data: Training) -> "CovariateRule":
        from sklearn.linear_model import LogisticRegression  # slow to import, and not needed to predict

        design = data.design
        means = design.covariate_means()
        values = design.centred_covariates(means)
        scale = fit_scaling(values, "unit")[1]
        solver = LogisticRegression(max_iter=1000).fit(values * scale, data.y, design.weights(data.y))
        # Two classes have one row, for the second.
        classes = solver.classes_[-len(solver.coef_) :]
        slopes, intercepts = np.zeros((data.n_classes, len(means))), np.zeros(data.n_classes)
        slopes[classes], intercepts[classes] = solver.coef_ * scale, solver.intercept_
        given = np.where(np.isnan(np.asarray(design.covariates)), means, np.asarray(design.covariates))
        margins = _MARGIN * np.ptp(given, axis=0)
        limits = np.array([given.min(axis=0) - margins, given.max(axis=0) + margins])
        return cls(design.codings, means, slopes, intercepts, limits)

    def out_of_range(self, design: Design) -> np.ndarray:
        """For each row, the name of a covariate that lies far beyond those of training, or ""."""
        values = np.asarray(design.covariates)
        low, high = (-np.inf, np.inf) if self.limits is None else self.limits
        names = np.array([coding.name for coding in self.codings for _ in range(coding.width)], dtype=object)
        is_number = np.array([not coding.levels for coding in self.codings for _ in range(coding.width)])
        is_beyond = ((values < low) | (values > high)) & is_number
        return np.where(is_beyond.any(axis=1), names[is_beyond.argmax(axis=1)], "")

    def scores(self, design: Design) -> Floats:
        return design.centred_covariates(self.means) @ self.slopes.T + self.intercepts
