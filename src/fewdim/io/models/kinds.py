"""What a model file holds for each kind of estimator: all that prediction needs, and no more.

The names of kinds and fields are the format, and never change. Fields are rebuilt in the order given, so
the size of one may depend on those before it. A field that is added later must be optional.
"""

from dataclasses import dataclass
from math import comb
from typing import Any

import numpy as np

from ...core.linear.class_shapes import ClassShapes
from ...core.linear.views import VIEWS
from ...core.neighbours.votes import KERNELS, TIES
from ...design.covariates import Coding
from ...estimators.base import Classifier
from ...estimators.baseline import Baseline
from ...estimators.dann import DANN, DANNCV
from ...estimators.elimination import VIPEliminator
from ...estimators.f_weighting import FWeighting
from ...estimators.knn import KNN, KNNCV
from ...estimators.lda import LDA
from ...estimators.pairwise import Pairwise
from ...estimators.panel import Panel
from ...estimators.plsda import PLSDA, PLSDACV
from ...estimators.preprocessor import Preprocessor
from ...estimators.projection import BetweenClassProjection
from ...estimators.relief_knn import ReliefKNNCV
from ...estimators.ridge import Member, Ridge
from ...estimators.stepwise import StepwiseLDA
from ...estimators.subspace_knn import SubspaceKNNCV
from ...estimators.svm import LinearSVM
from ...estimators.weighted_knn import WeightedKNNCV
from ...model.covariates import CovariateRule
from ...model.cut_off import CutOff
from ...model.model import Model
from ...model.novelty import Novelty
from ...model.pls_domain import Domain
from ...model.raw_values import RawValues
from ...preprocessing.choices import SCALES, TRANSFORMS
from ...preprocessing.design_steps import CentrePairs, MixSites, RemoveCovariates
from ...preprocessing.spectral_steps import Bands, Interpolate
from ...preprocessing.steps import Fill, Step
from ...stored_fields import (
    Check,
    Field,
    Size,
    floats,
    indices,
    labels,
    mask,
    names,
    number,
    or_none,
    place,
    require,
    text,
    whole,
)

_TINY = 1e-300


def _variables(model: Any) -> int:
    return model.n_features_in_


def _classes(model: Any) -> int:
    return len(model.classes_)


def _pairs(model: Any) -> int:
    return comb(_classes(model), 2)


def _discriminants(model: Any) -> int:
    return 1 if _classes(model) == 2 else _classes(model)


def _components(model: Any) -> int:
    return model.n_components_


def _rows(model: Any) -> int:
    return len(model.row_classes_)


def _weighted_variables(model: Any) -> int:
    return max(1, int(np.count_nonzero(model.scale_weights_)))


def _domain_columns(domain: Any) -> int:
    return len(domain.columns)


def _require_part(part: Any, kind: type, model: Any) -> None:
    """A part works on the same columns as the whole."""
    require(isinstance(part, kind), f"must be a {kind.__name__.lower()}")
    require(_variables(part) == _variables(model), "has another number of variables")


def _preprocessor(part: Any, model: Any) -> Any:
    _require_part(part, Preprocessor, model)
    return part


def _steps(steps: Any, preprocessor: Any) -> Any:
    require(isinstance(steps, list) and all(isinstance(step, Step) for step in steps), "must list steps")
    require(steps and isinstance(steps[0], Fill), "must fill the gaps first")
    require(all(step.n_inputs == preprocessor.observed_.sum() for step in steps), "do not fit the variables")
    return steps


def _method(part: Any, model: Any) -> Any:
    _require_part(part, Classifier, model)
    require(part.classes_.tolist() == model.classes_.tolist(), "has other classes")
    return part


def _pair_methods(parts: Any, model: Any) -> Any:
    require(isinstance(parts, list) and len(parts) == _pairs(model), "must hold one model for each pair")
    for part, pair in zip(parts, model._pairs(), strict=True):
        _require_part(part, Classifier, model)
        require(part.classes_.tolist() == model.classes_[list(pair)].tolist(), "has a pair out of place")
    return parts


def _domain(part: Any, model: Any) -> Any:
    require(isinstance(part, Domain) and part.columns.max() < _variables(model), "does not fit the model")
    return part


def _of_kind(kind: type) -> Check:
    def check(part: Any, whole: Any) -> Any:
        require(isinstance(part, kind), "is of the wrong kind")
        return part

    return check


def _novelty(part: Any, model: Any) -> Any:
    require(isinstance(part, Novelty) and part.columns.max() < _variables(model), "does not fit the model")
    require(len(part.raw.magnitudes) == model.preprocessor_.observed_.sum(), "has other variables")
    return part


def _shapes(part: Any, novelty: Any) -> Any:
    require(isinstance(part, ClassShapes) and len(part.weights) == len(novelty.columns), "do not fit")
    return part


def _cut_off(part: Any, model: Any) -> Any:
    require(isinstance(part, CutOff) and part.positive < _classes(model), "does not fit the model")
    return part


def _levels(levels: Any, coding: Any) -> Any:
    require(isinstance(levels, list) and all(isinstance(level, str) for level in levels), "must list words")
    return levels


def _codings(codings: Any, rule: Any) -> Any:
    require(
        isinstance(codings, list) and all(isinstance(one, Coding) for one in codings), "must list covariates"
    )
    return codings


def _covariates(rule: Any, model: Any) -> Any:
    require(isinstance(rule, CovariateRule | None), "must be a covariate rule")
    require(rule is None or len(rule.slopes) == _classes(model), "has other classes")
    widths = [len(step.means) for step in model.preprocessor_.steps_ if isinstance(step, RemoveCovariates)]
    require(widths == ([len(rule.means)] if rule else []), "does not fit the preprocessor")
    return rule


def _ridge_members(members: Any, model: Any) -> Any:
    require(
        isinstance(members, list) and members and all(isinstance(own, Member) for own in members),
        "must list members",
    )
    for member in members:
        n_features = len(model.rows_) if member.kernel == "gaussian" else _variables(model)
        require(member.slopes.shape == (n_features, _classes(model)), "do not fit the model")
    return members


def _linear(rules: Size) -> list[Field]:
    return [
        Field("coefficients", "coef_", floats(rules, _variables)),
        Field("intercepts", "intercept_", floats(rules)),
    ]


def _voters(dimensions: Size) -> list[Field]:
    return [
        Field("ties", "ties", text(TIES)),
        Field("class_weights", "class_weights_", floats(_classes, low=_TINY)),
        Field("row_classes", "row_classes_", indices(_classes, np.int32)),
        Field("rows", "rows_", floats(_rows, dimensions)),
        Field("n_neighbors", "n_neighbors_", whole(_rows)),
    ]


_COLUMNS = [
    Field("n_variables", "n_features_in_", whole()),
    Field("variables", "feature_names_in_", names(_variables), optional=True),
]
_LABELLED = [*_COLUMNS, Field("classes", "classes_", labels)]
_SCALING = [
    Field("mean", "mean_", floats(_variables)),
    Field("scale_weights", "scale_weights_", floats(_variables, low=0)),
]
_SUPPORT = Field("support", "support_", mask(_variables))
_TEMPERATURE = Field("temperature", "temperature_", number(_TINY))
_N_COMPONENTS = Field("n_components", "n_components_", whole())

_LDA = [*_LABELLED, *_linear(_discriminants)]
_PLSDA = [
    *_LDA,
    *_SCALING,
    _N_COMPONENTS,
    Field("rotations", "x_rotations_", floats(_variables, _components)),
]
_NEIGHBOURS = [*_LABELLED, *_SCALING, *_voters(_weighted_variables)]
# The power comes first, because setting the rows builds their index with it.
_KNN = [Field("power", "p", number(1, 10)), Field("kernel", "kernel_", text(KERNELS)), *_NEIGHBOURS]
_DANN = [
    *_NEIGHBOURS,
    _SUPPORT,
    Field("variances", "variances_", floats(_weighted_variables, low=_TINY, high=1e300)),
    Field("neighborhood_size", "neighborhood_size_", whole(_rows)),
    Field("shrinkage", "shrinkage_", number(0, 1)),
    Field("epsilon", "epsilon", number(_TINY, 1e150)),
]
_SUBSPACE = [
    *_LABELLED,
    *_SCALING,
    _N_COMPONENTS,
    Field("components", "components_", floats(_components, _variables)),
    *_voters(_components),
]
_RIDGE = [
    *_LABELLED,
    Field("log_priors", "log_priors_", floats(_classes)),
    Field("rows", "rows_", floats(None, _variables)),
    Field("members", "members_", _ridge_members),
]
_RIDGE_MEMBER = [
    Field("view", "view", text(VIEWS)),
    Field("kernel", "kernel", text(("linear", "gaussian"))),
    Field("slopes", "slopes", floats(None, None)),
    Field("intercepts", "intercepts", floats(lambda member: member.slopes.shape[1])),
    Field("weight", "weight", number(_TINY, 1)),
]
_PREPROCESSOR = [
    *_COLUMNS,
    Field("data_kind", "kind_", text()),
    Field("observed", "observed_", mask(_variables)),
    Field("steps", "steps_", _steps),
]
_STEPS: list[type[Step]] = [
    Fill,
    Interpolate,
    Bands,
    *TRANSFORMS.values(),
    CentrePairs,
    RemoveCovariates,
    MixSites,
    *SCALES.values(),
]
_STEP_NAMES = {"baseline": "baseline-correction"}  # where a method has the name already
_COVARIATE_RULE = [
    Field("codings", "codings", _codings),
    Field("means", "means", floats(lambda rule: sum(coding.width for coding in rule.codings))),
    Field("slopes", "slopes", floats(None, lambda rule: len(rule.means))),
    Field("intercepts", "intercepts", floats(lambda rule: len(rule.slopes))),
    Field("limits", "limits", or_none(floats(lambda _: 2, lambda rule: len(rule.means))), optional=True),
]
_DOMAIN = [
    Field("columns", "columns", indices()),
    Field("mean", "mean", floats(_domain_columns)),
    Field("scale_weights", "scale_weights", floats(_domain_columns, low=0)),
    Field("rotations", "rotations", floats(_domain_columns, None)),
    Field("loadings", "loadings", floats(_domain_columns, lambda domain: domain.rotations.shape[1])),
    Field("t2_limit", "t2_limit", number()),
    Field("q_limit", "q_limit", number()),
]
_RAW_VALUES = [
    Field("magnitudes", "magnitudes", floats(None, low=0)),
    Field("extremes", "extremes", floats(lambda _: 2, lambda raw: len(raw.magnitudes), low=0)),
    Field("size_range", "size_range", floats(lambda _: 2)),
    Field("gap_share", "gap_share", number(0, 1)),
    Field("negative_share", "negative_share", number(0, 1)),
    Field("flat_share", "flat_share", number(0, 1)),
    Field("resemblance", "resemblance", number(-2, 2)),
]
_CLASS_SHAPES = [
    Field("weights", "weights", floats(None, low=0)),
    Field("means", "means", floats(None, lambda shapes: len(shapes.weights))),
    Field("factors", "factors", floats(None, lambda shapes: len(shapes.weights), low=-1e6, high=1e6)),
]
_NOVELTY = [
    Field("raw", "raw", _of_kind(RawValues)),
    Field("columns", "columns", indices()),
    Field("shapes", "shapes", _shapes),
    Field("counts", "counts", floats(None, low=1)),
    Field("mix", "mix", number()),
    Field("limits", "limits", floats(lambda own: len(own.counts), lambda own: len(own.shapes.means))),
]
_CUT_OFF = [
    Field("positive", "positive", place()),
    Field("specificity", "specificity", number(0, 1)),
    Field("log_odds", "log_odds", number(-1e300)),
]
_MODEL = [
    *_LABELLED,
    _SUPPORT,
    _TEMPERATURE,
    Field("preprocessor", "preprocessor_", _preprocessor),
    Field("method", "estimator_", _method),
    Field("domain", "domain_", or_none(_domain)),
    Field("covariates", "covariate_rule_", _covariates),
    Field("method_temperature", "method_temperature_", number(_TINY)),
    Field("novelty", "novelty_", or_none(_novelty), optional=True),
    Field("priors", "priors_", or_none(floats(_classes, low=_TINY)), optional=True),
    Field("positive", "positive_", or_none(place(_classes)), optional=True),
    Field("cut_off", "cut_off_", or_none(_cut_off), optional=True),
]


@dataclass(frozen=True)
class Kind:
    cls: type
    fields: list[Field]


KINDS = {
    "model": Kind(Model, _MODEL),
    "preprocessor": Kind(Preprocessor, _PREPROCESSOR),
    "pls-domain": Kind(Domain, _DOMAIN),
    "novelty": Kind(Novelty, _NOVELTY),
    "raw-values": Kind(RawValues, _RAW_VALUES),
    "class-shapes": Kind(ClassShapes, _CLASS_SHAPES),
    "cut-off": Kind(CutOff, _CUT_OFF),
    "covariate-rule": Kind(CovariateRule, _COVARIATE_RULE),
    "covariate": Kind(Coding, [Field("name", "name", text()), Field("levels", "levels", _levels)]),
    "pairwise": Kind(Pairwise, [*_LABELLED, _TEMPERATURE, Field("pairs", "estimators_", _pair_methods)]),
    "baseline": Kind(Baseline, [*_LABELLED, _SUPPORT, Field("log_priors", "log_priors_", floats(_classes))]),
    "lda": Kind(LDA, _LDA),
    "stepwise-lda": Kind(StepwiseLDA, [*_LDA, _SUPPORT, _TEMPERATURE]),
    "panel": Kind(
        Panel,
        [*_LDA, _SUPPORT, _TEMPERATURE, Field("limits", "limits_", or_none(floats(lambda _: 2, _variables)))],
    ),
    "ridge": Kind(Ridge, _RIDGE),
    "ridge-member": Kind(Member, _RIDGE_MEMBER),
    "relief-knn-cv": Kind(ReliefKNNCV, [*_NEIGHBOURS, _SUPPORT, _TEMPERATURE]),
    "plsda": Kind(PLSDA, _PLSDA),
    "plsda-cv": Kind(PLSDACV, [*_PLSDA, _TEMPERATURE]),
    "plsda-eliminated": Kind(VIPEliminator, [*_PLSDA, _SUPPORT, _TEMPERATURE]),
    "linear-svm": Kind(LinearSVM, [*_LABELLED, *_linear(_pairs)]),
    "knn": Kind(KNN, _KNN),
    "knn-cv": Kind(KNNCV, [*_KNN, _TEMPERATURE]),
    "weighted-knn-cv": Kind(WeightedKNNCV, [*_NEIGHBOURS, _SUPPORT, _TEMPERATURE]),
    "subspace-knn-cv": Kind(SubspaceKNNCV, [*_SUBSPACE, _TEMPERATURE]),
    "dann": Kind(DANN, _DANN),
    "dann-cv": Kind(DANNCV, [*_DANN, _TEMPERATURE]),
    "between-class-projection": Kind(
        BetweenClassProjection,
        [*_LABELLED, *_SCALING, Field("components", "components_", floats(None, _variables))],
    ),
    "f-weighting": Kind(FWeighting, [*_LABELLED, *_SCALING]),
} | {_STEP_NAMES.get(step.kind, step.kind): Kind(step, step.fields) for step in _STEPS}
KIND_NAMES = {kind.cls: name for name, kind in KINDS.items()}
