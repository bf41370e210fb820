"""One way into a result, a `Model` or a bare estimator."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from ..core.arrays import Bools, Floats, Ints
from ..errors import InputError, listing
from ..estimators.base import default_names
from ..estimators.pairwise import Pairwise
from ..estimators.plsda import PLSClassifier
from ..estimators.preprocessor import Preprocessor
from ..evaluation.result import Comparison
from ..model.model import Model


@dataclass(frozen=True)
class Parts:
    """A fitted method, and what stands in front of it."""

    whole: Any
    method: Any
    preprocessor: Preprocessor | None

    @classmethod
    def of(cls, source: Any) -> "Parts":
        whole = source.model if isinstance(source, Comparison) else source
        check_is_fitted(whole)
        if isinstance(whole, Model):
            return cls(whole, whole.estimator_, whole.preprocessor_)
        return cls(whole, whole, None)

    @cached_property
    def names(self) -> NDArray:
        given = getattr(self.whole, "feature_names_in_", None)
        return default_names(self.whole.n_features_in_) if given is None else given

    @property
    def support(self) -> Bools:
        return getattr(self.whole, "support_", np.ones(self.whole.n_features_in_, dtype=bool))

    @property
    def members(self) -> list[Any]:
        """The pairs' models, or else the method alone."""
        return self.method.estimators_ if isinstance(self.method, Pairwise) else [self.method]

    @property
    def is_pls(self) -> bool:
        return isinstance(self.members[0], PLSClassifier)

    def pls_members(self) -> list[Any]:
        if not self.is_pls:
            raise InputError(f"This needs a PLS model, such as PLSDACV; got {type(self.method).__name__}.")
        return self.members

    def pls_model(self, classes: ArrayLike | None = None) -> Any:
        """The one PLS model; of a pairwise method, that of these two classes."""
        members = self.pls_members()
        if len(members) == 1:
            return members[0]
        wanted = np.unique(class_numbers(self.whole.classes_, [] if classes is None else classes))
        for member in members:
            if np.array_equal(member.classes_, self.whole.classes_[wanted]):
                return member
        raise InputError("A pairwise method has one model for each pair. Name two classes with classes=.")

    def prepare(self, X: Any) -> Floats:
        """The rows as the method sees them."""
        matrix = self.whole._new_rows(X)
        return matrix if self.preprocessor is None else self.preprocessor._apply(matrix)

    def series(self, values: NDArray, name: str) -> pd.Series:
        return pd.Series(values, self.index(), name=name)

    def index(self) -> pd.Index:
        return pd.Index(self.names, dtype=object, name="variable")


def class_numbers(classes: NDArray, labels: ArrayLike) -> Ints:
    """Each label's place among the classes."""
    given = np.atleast_1d(np.asarray(labels, dtype=object))
    places = pd.Index(classes, dtype=object).get_indexer(pd.Index(given, dtype=object))
    if (places < 0).any():
        raise InputError(f"{str(given[places.argmin()])!r} is not one of the classes: {listing(classes)}.")
    return places


def pair_name(classes: NDArray, first: int, second: int) -> str:
    """The name of a contrast that is positive towards the second class."""
    return f"{classes[second]} vs {classes[first]}"


def class_names(classes: NDArray) -> list[str]:
    """The names of the contrasts of one model: each class against the rest, or the second of two."""
    return [pair_name(classes, 0, 1)] if len(classes) == 2 else [f"{name} vs rest" for name in classes]
