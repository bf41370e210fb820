"""PLS-DA with a fixed dimension, and with one chosen by McNemar's test."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats, Ints
from ..core.pls.batch import pls_batch
from ..core.pls.components import Components, component_limit, fit_components
from ..core.scaling import SCALE_POWERS, project
from ..core.threads import own_threads
from ..parameters import one_of, real_number, whole_number
from .base import CrossValidates, Projector
from .contract import Importance, TuningPath
from .linear import LinearClassifier


class PLSClassifier(LinearClassifier):
    """What the PLS estimators keep of their fit on all rows. Columns that it does not use hold zeros."""

    def _keep_fit(self, fits: Components, n_components: int, columns: Ints | slice = slice(None)) -> float:
        """Keep the last of the fits, and return its separation."""
        fit = fits.only(slice(-1, None), n_components)
        (weights,), (loadings,), (rotations,) = fit.directions()
        scaling = fit.batch.weights[0]
        lengths = np.sqrt(np.vecdot(weights, weights))
        inverse_lengths = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)
        # Scores are conventionally those of unit-length weight vectors.
        score_lengths = np.diag(fit.triangle[0]) * inverse_lengths
        inverse_scores = lengths / np.diag(fit.triangle[0])

        def on_all_columns(values: Floats) -> Floats:
            if isinstance(columns, slice):
                return values.T
            spread = np.zeros((self.n_features_in_, *values.shape[:-1]))
            spread[columns] = values.T
            return spread

        self.n_components_ = n_components
        self.mean_ = on_all_columns(fit.batch.mean)
        self.scale_weights_ = on_all_columns(scaling)
        self.x_weights_ = on_all_columns(weights * inverse_lengths[:, None])
        self.x_loadings_ = on_all_columns(loadings * inverse_scores[:, None])
        self.x_rotations_ = on_all_columns(rotations * score_lengths[:, None])
        self.y_loadings_ = fit.class_sums[0].T * inverse_scores
        self.vip_ = on_all_columns(fit.vip(len(scaling), weights[None])[0])
        self._importance = Importance("VIP", self.vip_)
        rule = fit.rule(rotations)
        self._keep_rule(rule, columns)
        return rule.separation

    def component_scores(self, X: Any) -> Floats:
        """The PLS scores of the rows, (rows, n_components_)."""
        return project(self._new_rows(X), self.mean_, self.x_rotations_ * self.scale_weights_[:, None])


class _PLSProjector(Projector, PLSClassifier):
    def transform(self, X: Any) -> Floats:
        """The PLS scores of the rows, (rows, n_components_)."""
        return self.component_scores(X)

    def _n_outputs(self) -> int:
        return self.n_components_


@dataclass(eq=False, repr=False, kw_only=True)
class PLSDA(_PLSProjector):
    """Partial least squares on the class indicators, then LDA on the scores.

    Parameters
    ----------
    n_components : int
        At most one per variable, and fewer than the rows. Components past the rank are zero.
    scale : "none", "unit" or "pareto"
    priors : None, "equal" or array of shape (classes,)

    Attributes
    ----------
    vip_ : array of shape (variables,)
    coef_, intercept_ : the discriminant in the original units
    x_weights_, x_loadings_, x_rotations_ : arrays of shape (variables, n_components_), in the scaled units
    y_loadings_ : array of shape (classes, n_components_)

    Examples
    --------
    >>> from fewdim import PLSDA, datasets
    >>> data = datasets.wide(40, 100)
    >>> PLSDA(n_components=3).fit_transform(data.X, data.y).shape
    (40, 3)
    """

    n_components: int = 2
    scale: str = "none"
    priors: Any = None

    @own_threads()
    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Fit to X of shape (rows, variables) and one label per row."""
        data = self._training(X, y)
        n_components = min(whole_number("n_components", self.n_components), len(data.y) - 1, data.X.shape[1])
        batch = pls_batch(data.X, data.y, data.n_classes, one_of("scale", self.scale, SCALE_POWERS))
        self._keep_fit(fit_components(batch, n_components, data.priors), n_components)
        return self


@dataclass(eq=False, repr=False, kw_only=True)
class PLSDACV(_PLSProjector, CrossValidates):
    """PLS-DA with the fewest components that McNemar's test cannot tell from the best number.

    Parameters
    ----------
    max_components : int
        Capped by the variables, and by the smallest training fold less 2.
    alpha : float
        1 takes the best dimension; smaller values give simpler models.
    max_loss : float or None
        With few rows, the test can tell no dimension from the best. If set, the dimension is at least the
        first whose held-out loss, a smooth one, is within this of the least.
    cv : int, splitter or list of (train, test) pairs
    scale : "none", "unit" or "pareto"
    priors : None, "equal" or array of shape (classes,)
    scoring : "accuracy" or "balanced_accuracy"

    Attributes
    ----------
    n_components_ : int
    cv_correct_ : bool array of shape (rows, dimensions tried)
    path_ : DataFrame with the columns n_components, tuning_score and p_value
        The scores were optimised, so they are not estimates of accuracy on new samples.
    temperature_ : float
        What `predict_proba` divides the log-posteriors by.
    vip_, coef_, x_weights_, … : as in `PLSDA`

    Examples
    --------
    >>> from fewdim import PLSDACV, datasets
    >>> data = datasets.wide(60, 100, shift=3)
    >>> PLSDACV().fit(data.X, data.y).n_components_
    1
    """

    max_components: int = 20
    alpha: float = 0.5
    max_loss: float | None = None
    cv: Any = 10
    scale: str = "none"
    priors: Any = None
    scoring: str = "accuracy"

    @own_threads()
    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Choose the dimension and fit on all rows. Rows of one group stay in one fold."""
        data = self._training(X, y, groups)
        scorer, alpha = data.scorer(self.scoring), real_number("alpha", self.alpha, 0, 1)
        folds = data.folds(self.cv)
        limit = component_limit(whole_number("max_components", self.max_components), data.X.shape[1], folds)
        batch = pls_batch(data.X, data.y, data.n_classes, one_of("scale", self.scale, SCALE_POWERS), folds)
        fits = fit_components(batch, limit, data.priors)
        held_out = fits.held_out(folds.fold_of, data.y)
        self.cv_correct_ = held_out.correct
        choice, scores, p_values = scorer.choose(self.cv_correct_, alpha)
        if self.max_loss is not None:
            losses = scorer.scores(np.square(np.clip(1 - held_out.margins, 0, 1.5)))
            choice = max(
                choice, int(np.argmax(losses <= losses.min() + real_number("max_loss", self.max_loss)))
            )
        tried = {"n_components": np.arange(1, limit + 1), "tuning_score": scores, "p_value": p_values}
        self._path = TuningPath(tried, "n_components", choice)
        separation = self._keep_fit(fits, choice + 1)
        self._calibrate(held_out.class_scores(choice + 1) * separation, data)
        return self

    def tuned(self) -> dict[str, Any]:
        return {"components": self.n_components_}
