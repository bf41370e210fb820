"""The classifier that every other must beat."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from ..core.arrays import TIE, Floats
from ..core.probability import class_priors, make_largest
from .base import Classifier
from .contract import ScoreRule


@dataclass(eq=False, repr=False, kw_only=True)
class Baseline(Classifier):
    """Ignores the variables and predicts the class with the highest prior; on a tie, the larger class.

    Parameters
    ----------
    priors : None, "equal" or array of shape (classes,)
        None uses the training shares.

    Attributes
    ----------
    log_priors_ : array of shape (classes,)
    support_ : array of shape (variables,), all False
    """

    selects = True

    priors: Any = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Count the classes."""
        data = self._training(X, y)
        counts = np.bincount(data.y).astype(np.float64)
        priors = class_priors(counts, data.priors)
        guess = np.argmax(counts * (priors >= priors.max() * (1 - TIE)), keepdims=True)
        self.log_priors_ = make_largest(np.log(priors)[None], guess)[0]
        self.support_ = np.zeros(self.n_features_in_, dtype=bool)
        return self

    def score_rule(self) -> ScoreRule:
        return ScoreRule(np.zeros((len(self.classes_), self.n_features_in_)), self.log_priors_, "classes")

    def _scores(self, X: Floats) -> Floats:
        return np.tile(self.log_priors_, (len(X), 1))
