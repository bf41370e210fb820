"""What diagnostics and figures take: a result, a `Model` or a bare estimator."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from ..core.arrays import Ints
from ..errors import InputError, listing
from ..estimators.base import Estimator
from ..estimators.plsda import PLSClassifier
from ..evaluation.result import Comparison


def fitted(source: Any) -> Any:
    """The estimator that the source stands for."""
    model = source.model if isinstance(source, Comparison) else source
    if not isinstance(model, Estimator):
        raise InputError(f"Give a result or one of fewdim's estimators, not a {type(model).__name__}.")
    check_is_fitted(model)
    return model


def method_name(model: Estimator) -> str:
    return type(model.template()).__name__


def is_pls(model: Estimator) -> bool:
    return isinstance(model.members()[0], PLSClassifier)


def pls_members(model: Estimator) -> list[Any]:
    if not is_pls(model):
        raise InputError(f"This needs a PLS model, such as PLSDACV; got {method_name(model)}.")
    return model.members()


def pls_member(model: Any, classes: ArrayLike | None = None) -> Any:
    """The one PLS model; of a pairwise method, that of these two classes."""
    members = pls_members(model)
    if len(members) == 1:
        return members[0]
    wanted = np.unique(class_numbers(model.classes_, [] if classes is None else classes))
    for member in members:
        if np.array_equal(member.classes_, model.classes_[wanted]):
            return member
    raise InputError("A pairwise method has one model for each pair. Name two classes with classes=.")


def variable_index(model: Estimator) -> pd.Index:
    return pd.Index(model._input_names(), dtype=object, name="variable")


def class_numbers(classes: NDArray, labels: ArrayLike) -> Ints:
    """Each label's place among the classes."""
    given = np.atleast_1d(np.asarray(labels, dtype=object))
    places = pd.Index(classes, dtype=object).get_indexer(pd.Index(given, dtype=object))
    if (places < 0).any():
        raise InputError(f"{str(given[places.argmin()])!r} is not one of the classes: {listing(classes)}.")
    return places
