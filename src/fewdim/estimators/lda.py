"""Linear discriminant analysis."""

from typing import Any, Self

from numpy.typing import ArrayLike

from ..core.linear.lda import fit_lda
from .linear import LinearClassifier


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

    def __init__(self, *, priors: Any = None) -> None:
        self.priors = priors

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Fit to X of shape (rows, variables) and one label per row."""
        data = self._training(X, y)
        self._keep_rule(fit_lda(data.X, data.y, data.n_classes, data.priors))
        return self
