"""The base of the classifiers whose scores are linear in the variables."""

from typing import Any

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.linear.lda import LinearRule
from .base import Classifier
from .contract import Contrasts, ScoreRule


class LinearClassifier(Classifier):
    """Scores are `X @ coef_.T + intercept_`. As in scikit-learn, two classes have one row: the log-odds."""

    def _keep_rule(self, rule: LinearRule, columns: Ints | slice = slice(None)) -> None:
        """Keep a rule that was fitted on these columns of the input."""
        coef, intercept = rule.coef, rule.intercept
        if len(coef) == 2:
            coef, intercept = np.diff(coef, axis=0), np.diff(intercept)
        self.coef_ = np.zeros((len(coef), self.n_features_in_))
        self.coef_[:, columns] = coef
        self.intercept_ = intercept - coef @ rule.mean

    def _scores(self, X: Floats) -> Floats:
        return self._with_first_class(X @ self.coef_.T + self.intercept_)

    def _with_first_class(self, scores: Floats) -> Floats:
        return np.column_stack([np.zeros(len(scores)), scores]) if len(self.classes_) == 2 else scores

    def linear_rule(self) -> Contrasts:
        if len(self.classes_) == 2:
            return Contrasts(self.coef_, [(self.classes_[1], self.classes_[0])])
        return Contrasts(self.coef_ - self.coef_.mean(axis=0), [(label, None) for label in self.classes_])

    def score_rule(self) -> ScoreRule:
        return ScoreRule(
            self.coef_, self.intercept_, "coupled pairs" if len(self.classes_) == 2 else "classes"
        )

    def decision_function(self, X: Any) -> Floats:
        """Textbook log-posteriors, with no temperature: the log-odds of the second of two classes, or
        (rows, classes) up to a constant per row."""
        scores = self._scores(self._new_rows(X))
        return scores[:, 1] if len(self.classes_) == 2 else scores
