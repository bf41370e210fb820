"""Other people's classifiers under fewdim's contract. Only here is an estimator probed for what it has."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from ..core.arrays import Bools, Floats, Ints
from ..core.probability import LEAST_PROBABILITY, make_largest
from ..errors import InputError
from .base import Classifier, Estimator


def declared(estimator: Any) -> Any:
    """The estimator itself if it is fewdim's, and otherwise what stands in for it."""
    return estimator if isinstance(estimator, Estimator) else _Foreign(estimator)


class _Foreign(Classifier):
    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator
        self.gives_scores = hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")
        self._first = estimator[0] if hasattr(estimator, "steps") else estimator
        self.selects = (
            self._first.selects if isinstance(self._first, Estimator) else hasattr(self._first, "get_support")
        )

    def template(self) -> Any:
        return self.estimator

    @property
    def support_(self) -> Bools:  # type: ignore[override]
        return (
            self._first.used_variables() if isinstance(self._first, Estimator) else self._first.get_support()
        )

    def _scores(self, X: Floats) -> Floats:
        model = self.estimator
        winners = np.searchsorted(model.classes_, model.predict(X))
        scores = np.eye(len(model.classes_))[winners]
        if hasattr(model, "predict_proba"):
            scores = np.log(np.maximum(model.predict_proba(X), LEAST_PROBABILITY), dtype=np.float64)
        elif self.gives_scores:
            margins = np.array(model.decision_function(X), dtype=np.float64)
            scores = np.column_stack([np.zeros(len(X)), margins]) if margins.ndim == 1 else margins
        if scores.shape != (len(X), len(model.classes_)) or not np.isfinite(scores).all():
            raise InputError(f"{type(model).__name__} must give one finite score for each class.")
        return make_largest(scores, winners)


def fit_with_groups(model: Any, X: Any, y: NDArray, groups: Ints | None) -> None:
    """Fit any estimator, and hand the groups to whatever in it cross-validates."""
    model.fit(X, y, **({} if groups is None else dict.fromkeys(_group_arguments(model), groups)))


def _group_arguments(model: Any) -> list[str]:
    if get_config()["enable_metadata_routing"] and get_routing_for_object(model).consumes("fit", ["groups"]):
        return ["groups"]
    if hasattr(model, "steps"):
        return [f"{name}__{argument}" for name, step in model.steps for argument in _group_arguments(step)]
    searches = hasattr(model, "param_grid") or hasattr(model, "param_distributions")
    return ["groups"] if searches or (hasattr(model, "fit") and has_fit_parameter(model, "groups")) else []
