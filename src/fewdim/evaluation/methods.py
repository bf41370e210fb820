"""The methods that `compare` runs, from simple to complex. A new method needs one entry here."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier

from ..core.arrays import Ints
from ..errors import InputError, listing
from ..estimators.baseline import Baseline
from ..estimators.dann import DANNCV
from ..estimators.elimination import VIPEliminator
from ..estimators.foreign import declared
from ..estimators.knn import KNNCV
from ..estimators.lda import LDA
from ..estimators.pairwise import Pairwise
from ..estimators.panel import Panel
from ..estimators.plsda import PLSDACV
from ..estimators.relief_knn import ReliefKNNCV
from ..estimators.ridge import Ridge
from ..estimators.stepwise import StepwiseLDA
from ..estimators.subspace_knn import SubspaceKNNCV
from ..estimators.svm import LinearSVM
from ..estimators.weighted_knn import WeightedKNNCV
from ..parameters import one_of

BASELINE, PANEL, RIDGE = "baseline", "panel", "ridge"

# The ranking is by balanced error, so every method aims at it. Scaling is the preprocessor's job.
_BALANCED: dict[str, Any] = {"priors": "equal", "scoring": "balanced_accuracy"}
_MOST_PAIRWISE_CLASSES = 6
_SMALL_CELLS = 50_000


@dataclass(frozen=True)
class Shape:
    """What a method's settings may depend on: nothing that the variables hold."""

    class_sizes: Ints
    n_features: int
    max_variables: int | None = None

    def at_most(self, size: int) -> int:
        return min(size, self.max_variables or size)


@dataclass(frozen=True)
class Method:
    description: str
    build: Callable[[Shape], Any]
    reason_to_skip: Callable[[Shape], str | None] = lambda shape: None
    largest_rung: int = 0  # for a method that has sizes


def _baseline(shape: Shape) -> Baseline:
    # The tilt names one class for all folds, so that the balanced error is exactly that of chance.
    return Baseline(priors=1 + 1e-9 * (np.arange(len(shape.class_sizes)) == shape.class_sizes.argmax()))


def _by_pairs(estimator: Any, shape: Shape) -> Any:
    """Pairs fit their own boundaries better, but with few rows per variable one shared model is steadier."""
    few_classes = 2 < len(shape.class_sizes) <= _MOST_PAIRWISE_CLASSES
    is_limited = shape.max_variables is not None and declared(estimator).selects  # pairs would each select
    return Pairwise(estimator) if few_classes and not (_too_wide(shape) or is_limited) else estimator


def _too_wide(shape: Shape) -> str | None:
    wide = shape.n_features > shape.class_sizes.sum()
    return f"more variables ({shape.n_features:,}) than rows ({shape.class_sizes.sum():,})" if wide else None


def _eliminator(shape: Shape) -> Any:
    is_large = shape.class_sizes.sum() * shape.n_features > _SMALL_CELLS
    settings: dict[str, Any] = {"quick": True, "cv": 5} if is_large else {}
    return _by_pairs(VIPEliminator(max_features=shape.max_variables, **settings, **_BALANCED), shape)


def _dann(shape: Shape) -> DANNCV:
    """Its time grows with the square of the variables, and few rows could not shape a metric of many."""
    size = shape.at_most(int(np.clip(shape.class_sizes.sum() // 4, 20, 60)))
    n_left_out = 5000 if min(size, shape.n_features) <= 40 else max(400, 20 * len(shape.class_sizes))
    return DANNCV(max_features=size, max_left_out=n_left_out, scale="none", **_BALANCED)


METHODS: dict[str, Method] = {
    BASELINE: Method("always guessing the largest class", _baseline),
    PANEL: Method(
        "a shrinkage discriminant on variables chosen to keep the classes apart",
        lambda shape: Panel(max_features=shape.at_most(50), priors="equal"),
        largest_rung=50,
    ),
    "stepwise-lda": Method(
        "linear discriminant analysis with stepwise selection of variables",
        lambda shape: StepwiseLDA(
            min_improvement=0.003, max_features=shape.max_variables, calibrate=False, **_BALANCED
        ),
    ),
    "lda": Method("linear discriminant analysis", lambda shape: LDA(priors="equal"), _too_wide),
    "plsda-eliminated": Method(
        "PLS-DA with backward elimination of variables",
        _eliminator,
    ),
    "plsda": Method(
        "PLS-DA with the number of components chosen by McNemar's test",
        lambda shape: _by_pairs(PLSDACV(max_loss=0.01, **_BALANCED), shape),
    ),
    "svm": Method("a linear support vector machine", lambda shape: LinearSVM(priors="equal")),
    RIDGE: Method(
        "the mean of ridge discriminants on several views of the data", lambda shape: Ridge(priors="equal")
    ),
    "relief-knn": Method(
        "nearest neighbours on variables that may matter only together",
        lambda shape: ReliefKNNCV(max_features=shape.at_most(20), calibrate=False, **_BALANCED),
        largest_rung=20,
    ),
    "projected-knn": Method(
        "nearest neighbours in the directions that separate the class means",
        lambda shape: SubspaceKNNCV(**_BALANCED),
    ),
    "weighted-knn": Method(
        "nearest neighbours on variables weighted by their F statistics",
        lambda shape: WeightedKNNCV(max_features=shape.max_variables, **_BALANCED),
    ),
    "knn": Method("nearest neighbours", lambda shape: KNNCV(scale="none", **_BALANCED)),
    "dann": Method(
        "discriminant adaptive nearest neighbours",
        _dann,
    ),
}


def resolve_methods(methods: Any, seed: int) -> dict[str, Method]:
    """The requested methods: ours from simple to complex, then the user's own in the order given."""
    if methods is None:
        return dict(METHODS)
    if isinstance(methods, str):
        methods = [name for name in methods.split(",") if name.strip()]
    entries: list[tuple[Any, Any]] = []
    if isinstance(methods, Iterable):
        entries = list(methods.items()) if isinstance(methods, Mapping) else [(None, one) for one in methods]
    if not entries:
        raise InputError(
            f"methods must be names, such as {listing(METHODS, 3)}, or map names to classifiers."
        )
    ours: list[tuple[str, str]] = []
    own: dict[str, Method] = {}
    for name, given in entries:
        if name is None or isinstance(given, str):
            known = one_of("method", given.strip().lower() if isinstance(given, str) else given, METHODS)
            ours.append((known, known if name is None else str(name)))
        else:
            own[str(name)] = _users_method(str(name), given, seed)
    ours.sort(key=lambda pair: list(METHODS).index(pair[0]))
    resolved = {name: METHODS[known] for known, name in ours} | own
    if resolved.get(BASELINE, METHODS[BASELINE]) is not METHODS[BASELINE]:
        raise InputError(f"The name {BASELINE!r} is taken. Give your classifier another.")
    return resolved


def _users_method(name: str, estimator: Any, seed: int) -> Method:
    if isinstance(estimator, type) or not (
        hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)
    ):
        raise InputError(
            f"methods[{name!r}] is {estimator!r}. Give a scikit-learn classifier, such as LDA()."
        )
    return Method(type(estimator).__name__, lambda shape: _seeded(estimator, seed))


def _seeded(estimator: Any, seed: int) -> Any:
    """A copy whose unset random states follow the seed."""
    unset = [
        key for key, value in estimator.get_params().items() if key.endswith("random_state") and value is None
    ]
    return clone(estimator).set_params(**dict.fromkeys(unset, seed % 2**32))


def with_settings(name: str, method: Method, settings: Mapping[str, Any]) -> Method:
    """The method with some of its estimator's parameters changed."""

    def build(shape: Shape) -> Any:
        estimator = method.build(shape)
        target = declared(estimator).template()
        if unknown := [key for key in settings if key not in target.get_params()]:
            raise InputError(
                f"{name} has no setting {listing(unknown)}. It has {listing(target.get_params(), 20)}."
            )
        target.set_params(**settings)
        return estimator

    return replace(method, build=build)
