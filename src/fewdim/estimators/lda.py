"""Linear discriminant analysis."""

from dataclasses import dataclass
from typing import Any, Self

from numpy.typing import ArrayLike

from ..core.linear.lda import fit_lda
from .linear import LinearClassifier


@dataclass(eq=False, repr=False, kw_only=True)
class LDA(LinearClassifier):
    """Gaussian classes with one pooled covariance (divisor n − K).

    Parameters
    ----------
    priors : None, "equal" or array of shape (classes,)
        None uses the training shares.

    Attributes
    ----------
    coef_ : array of shape (classes, variables), or (1, variables) for two classes
    intercept_ : array with one entry per row of `coef_`

    Examples
    --------
    >>> from fewdim import LDA
    >>> LDA().fit([[0], [1], [4], [5]], ["low", "low", "high", "high"]).predict([[3]]).tolist()
    ['high']
    """

    priors: Any = None

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Fit to X of shape (rows, variables) and one label per row."""
        data = self._training(X, y)
        self._keep_rule(fit_lda(data.X, data.y, data.n_classes, data.priors))
        return self
