"""PLS-DA on the variables that survive backward elimination."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..core.elimination import Tuning, eliminate_by_mcnemar
from ..core.pls import fit_components
from ..core.pls_problem import pls_problem
from ..core.scaling import SCALE_POWERS
from .base import Selector, TakesGroups
from .inputs import one_of, real_number, resolve_folds, whole_number
from .plsda import PLSClassifier


class VIPEliminator(TakesGroups, Selector, PLSClassifier):
    """PLS-DA that drops its least important variables, step by step, and keeps a small subset.

    Parameters
    ----------
    rule : "cv" or "mcnemar"
    """

    def __init__(
        self,
        *,
        rule: str = "mcnemar",
        fraction: float = 0.25,
        vip_limit: float = 1.0,
        keep_alpha: float = 1.0,
        max_components: int = 20,
        alpha: float = 0.5,
        cv: Any = 10,
        scale: str = "none",
        priors: Any = None,
        scoring: str = "accuracy",
    ) -> None:
        self.rule = rule
        self.fraction = fraction
        self.vip_limit = vip_limit
        self.keep_alpha = keep_alpha
        self.max_components = max_components
        self.alpha = alpha
        self.cv = cv
        self.scale = scale
        self.priors = priors
        self.scoring = scoring

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Select variables and fit PLS-DA on them. Rows of one group stay in one fold."""
        data = self._training(X, y, groups)
        one_of("rule", self.rule, ("cv", "mcnemar"))
        scale = one_of("scale", self.scale, SCALE_POWERS)
        fraction = real_number("fraction", self.fraction, 0, 1, above=True)
        vip_limit = real_number("vip_limit", self.vip_limit)
        keep_alpha = real_number("keep_alpha", self.keep_alpha, 0, 1)
        tuning = Tuning(
            data.y,
            resolve_folds(self.cv, data.X, data.y, data.groups),
            data.judge(self.scoring),
            data.priors,
            whole_number("max_components", self.max_components),
            real_number("alpha", self.alpha, 0, 1),
        )
        problem = pls_problem(data.X, data.y, data.n_classes, scale, tuning.folds)
        path = eliminate_by_mcnemar(problem, tuning, fraction, vip_limit, keep_alpha)
        self.path_ = pd.DataFrame(
            [(len(step.columns), step.n_components, step.score, step.p_value) for step in path.steps],
            columns=["n_features", "n_components", "tuning_score", "p_value"],
        )
        kept = path.steps[path.kept]
        self.support_ = np.zeros(self.n_features_in_, dtype=bool)
        self.support_[kept.columns] = True
        final = problem.only(slice(-1, None)).keeping(self.support_[None])[0]
        fits = fit_components(final, kept.n_components, data.priors)
        self._calibrate(path.cv_scores * self._keep_fit(fits, kept.n_components, kept.columns), data)
        return self

    def tuned(self) -> dict[str, Any]:
        return {"components": self.n_components_}
