"""What the covariates alone say about the class."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats
from ..core.scaling import fit_scaling
from ..design.covariates import Coding
from ..design.design import Design
from ..estimators.base import Training


@dataclass(frozen=True)
class CovariateRule:
    """A logistic regression with a slight ridge, whose scores add to those of the adjusted variables."""

    codings: list[Coding]
    means: Floats  # (columns,)
    slopes: Floats  # (classes, columns)
    intercepts: Floats  # (classes,)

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
        return cls(design.codings, means, slopes, intercepts)

    def scores(self, design: Design) -> Floats:
        return design.centred_covariates(self.means) @ self.slopes.T + self.intercepts
