"""PLS-DA on the variables that survive backward elimination."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..core.pls.batch import pls_batch
from ..core.pls.components import fit_components
from ..core.pls.elimination import Tuning, eliminate_by_mcnemar, eliminate_in_folds
from ..core.scaling import SCALE_POWERS
from ..core.threads import own_threads
from ..parameters import one_of, real_number, whole_number
from .base import CrossValidates, Selector
from .contract import TuningPath
from .plsda import PLSClassifier


@dataclass(eq=False, repr=False, kw_only=True)
class VIPEliminator(Selector, PLSClassifier, CrossValidates):
    """PLS-DA that drops its least important variables, step by step, and keeps a small subset.

    Parameters
    ----------
    rule : "cv" or "mcnemar"
        "cv" repeats the elimination in every fold, ranking by regression coefficient, and judges each size
        on rows that did not rank the variables. "mcnemar" is the published rule, which ranks by VIP on
        all rows and tends to prune too far.
    fraction : float
        The share dropped in each step: of all variables left for "cv" (at least half while over 400 are),
        and of those below `vip_limit` for "mcnemar".
    vip_limit, keep_alpha, alpha : float
        Only for "mcnemar". A smaller `keep_alpha` gives fewer variables, and a smaller `alpha` fewer
        components.
    max_features : int or None
        The path passes through this size, and the choice is among the sizes from there down.
    quick : bool
        Only for "cv". Keep a quarter in each step while over 800 variables are left, and try at most three
        components more than the step before chose.
    max_components, cv, scale, priors, scoring : as in `PLSDACV`

    Attributes
    ----------
    support_ : bool array of shape (variables,)
    path_ : DataFrame with the columns n_features, n_components, tuning_score, p_value and tuning_loss
        "cv" goes by the loss. The scores were optimised, so they are no estimates for new samples.
    n_components_, vip_, coef_, x_weights_, … : as in `PLSDA`, with zeros for the dropped variables

    Examples
    --------
    >>> from fewdim import VIPEliminator, datasets
    >>> data = datasets.wide(100, 500, n_informative=3, shift=2)
    >>> set(data.informative) <= set(VIPEliminator().fit(data.X, data.y).get_feature_names_out())
    True
    """

    rule: str = "cv"
    fraction: float = 0.25
    vip_limit: float = 1.0
    keep_alpha: float = 1.0
    max_features: int | None = None
    quick: bool = False
    max_components: int = 20
    alpha: float = 0.5
    cv: Any = 10
    scale: str = "none"
    priors: Any = None
    scoring: str = "accuracy"

    @own_threads()
    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Select variables and fit PLS-DA on them. Rows of one group stay in one fold."""
        data = self._training(X, y, groups)
        one_of("rule", self.rule, ("cv", "mcnemar"))
        scale = one_of("scale", self.scale, SCALE_POWERS)
        fraction = real_number("fraction", self.fraction, 0, 1, above=True)
        vip_limit = real_number("vip_limit", self.vip_limit)
        alpha = real_number("alpha", self.alpha, 0, 1)
        keep_alpha = real_number("keep_alpha", self.keep_alpha, 0, 1)
        tuning = Tuning(
            data.y,
            data.folds(self.cv),
            data.scorer(self.scoring),
            data.priors,
            whole_number("max_components", self.max_components),
            data.X.shape[1] if self.max_features is None else whole_number("max_features", self.max_features),
        )
        batch = pls_batch(data.X, data.y, data.n_classes, scale, tuning.folds, one_gram=not self.quick)
        if self.rule == "cv":
            path = eliminate_in_folds(batch, tuning, fraction, quick=bool(self.quick))
        else:
            path = eliminate_by_mcnemar(batch, tuning, fraction, alpha, vip_limit, keep_alpha)
        tried = {
            "n_features": [len(step.columns) for step in path.steps],
            "n_components": [step.n_components for step in path.steps],
            "tuning_score": [tuning.scorer.scores(step.correct) for step in path.steps],
            "p_value": path.p_values,
            "tuning_loss": [step.fold_losses.sum() for step in path.steps],
        }
        self._path = TuningPath(
            tried, "n_features", path.kept, loss="tuning_loss" if self.rule == "cv" else None
        )
        kept = path.steps[path.kept]
        self.support_ = np.zeros(self.n_features_in_, dtype=bool)
        self.support_[kept.columns] = True
        final = batch.only(slice(-1, None)).keeping(self.support_[None])[0]
        fits = fit_components(final, kept.n_components, data.priors)
        self._calibrate(path.cv_scores * self._keep_fit(fits, kept.n_components, kept.columns), data)
        return self

    def tuned(self) -> dict[str, Any]:
        return {"components": self.n_components_}
