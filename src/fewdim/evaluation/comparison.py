"""`compare` and `evaluate`: nested validation of methods on shared outer folds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.mcnemar import Scorer
from ..errors import InputError, listing
from ..estimators.preprocessor import Preprocessor
from . import judging
from .assessment import Assessment
from .held_out import HeldOutTable
from .methods import BASELINE, METHODS, Method, Shape, resolve_methods, with_settings
from .nested import Failure, validate
from .notes import data_notes
from .permutation import Permutations, require_permutations
from .result import Comparison, Outcome, Verdict
from .study import Study, outer_folds, resolve_seed
from .tasks import Progress


def compare(
    X: Any,
    y: Any,
    groups: Any = None,
    methods: Any = None,
    test: Any = None,
    scale: str = "auto",
    transform: str = "auto",
    cv: Any = 5,
    repeats: int | str = "auto",
    random_state: int | None = 0,
    n_jobs: int | None = -1,
    *,
    n_permutations: int = 0,
    positive: Any = None,
    progress: Progress | None = None,
) -> Comparison:
    """Validate methods on the same outer folds, with all learning inside them, and recommend one.

    Parameters
    ----------
    X : frame or array of shape (rows, variables)
        NaN marks a missing value.
    y : one label per row
    groups : one key per row, or a table of keys
        Rows of one group, such as replicates or a subject, are never split.
    methods : list of names, or dict from names to classifiers; None for all of fewdim's
    test : (X, y) or a Table
        Held-out rows on which each method's final model is scored. They take no part in the choice.
    scale, transform : as in `Preprocessor`
    cv : int, splitter or list of (train, test) pairs
    repeats : int or "auto", which is 3, or 1 above 2,000 rows
    random_state : int or None
    n_jobs : int
        The number of workers, which changes no result. They are threads unless a joblib backend is active.
    n_permutations : int
        Each permutation of the labels runs all the methods again, and takes the best.
    positive : the class that sensitivity refers to; by default the second of two
    progress : function called with the number of tasks done, and of all

    Examples
    --------
    >>> from fewdim import compare, datasets
    >>> data = datasets.wide(60, 50, shift=2)
    >>> compare(data.X, data.y, methods=["plsda", "knn"]).verdict
    'beats-baseline'
    """
    seed = resolve_seed(random_state)
    plan = _Plan(test, scale, transform, cv, repeats, n_jobs, n_permutations, positive, progress)
    return _run(Study.of(X, y, groups), resolve_methods(methods, seed), seed, plan, keep_method=False)


def evaluate(
    X: Any,
    y: Any,
    method: Any,
    groups: Any = None,
    *,
    settings: Mapping[str, Any] | None = None,
    random_state: int | None = 0,
    **options: Any,
) -> Comparison:
    """Validate one method, given by name or as a classifier. It is the result's `model`, good or not.

    `settings` change its estimator's parameters. The other options are those of `compare`.
    """
    seed = resolve_seed(random_state)
    [(name, found)] = resolve_methods(
        [method] if isinstance(method, str) else {type(method).__name__: method}, seed
    ).items()
    methods = {name: with_settings(name, found, settings or {})}
    return _run(Study.of(X, y, groups), methods, seed, _Plan(**options), keep_method=True)


@dataclass(frozen=True)
class _Plan:
    test: Any = None
    scale: str = "auto"
    transform: str = "auto"
    cv: Any = 5
    repeats: int | str = "auto"
    n_jobs: int | None = -1
    n_permutations: int = 0
    positive: Any = None
    progress: Progress | None = None


def _run(
    study: Study, methods: dict[str, Method], seed: int, plan: _Plan, *, keep_method: bool
) -> Comparison:
    data = study.data
    preprocessor = Preprocessor(scale=plan.scale, transformation=plan.transform)
    preprocessor.check(data.X)
    require_permutations(plan.n_permutations, 0)
    positive = _positive_class(plan.positive, study)
    test = None if plan.test is None else HeldOutTable.of(plan.test, study)
    repeats = outer_folds(data, plan.cv, plan.repeats, seed)
    notes = data_notes(study, repeats, plan.cv)
    everything = methods if BASELINE in methods else {BASELINE: METHODS[BASELINE]} | methods
    shape = Shape(np.bincount(data.y), study.n_variables)
    skipped = {name: method.reason_to_skip(shape) for name, method in everything.items()}
    estimators = {name: method.build(shape) for name, method in everything.items() if not skipped[name]}
    ran = validate(data, estimators, preprocessor, repeats, plan.n_jobs, plan.progress)
    outcomes = {name: _outcome(method, skipped[name] or ran[name]) for name, method in everything.items()}
    found = {name: outcome.assessment for name, outcome in outcomes.items() if outcome.assessment}
    if not found.keys() & methods.keys() or BASELINE not in found:
        reasons = {name: outcomes[name].reason for name in methods | everything if name not in found}
        lines = [f"{name} could not run: {str(reason).rstrip('.')}." for name, reason in reasons.items()]
        raise InputError(" ".join(lines[:3]))

    scorer, size = data.design.scorer(data.y, repeats=len(repeats)), data.design.effective_size(data.y)
    recommended, quoted, verdict = _conclude(found, scorer, size, data.n_classes, seed)
    if keep_method:
        [recommended] = methods
        quoted = found[recommended].balanced_error
    shown = {name: outcome for name, outcome in outcomes.items() if name in methods or name == recommended}
    _add_tests([found[name] for name in shown if name in found], scorer, size, test)
    notes += test.notes if test else []
    result = Comparison(study, repeats, shown, recommended, quoted, verdict, positive, seed, notes)
    if plan.n_permutations:
        tested = {name: estimators[name] for name in found if name != BASELINE or len(found) == 1}
        permutations = Permutations(data, tested, preprocessor, len(repeats[0]), seed)
        result.permutation = permutations.run(plan.n_permutations, plan.n_jobs, plan.progress)
    return result


def _outcome(method: Method, found: Assessment | Failure | str) -> Outcome:
    if isinstance(found, str):
        return Outcome(method.description, "skipped", found)
    if isinstance(found, Failure):
        return Outcome(method.description, "failed", found.reason)
    return Outcome(method.description, "ok", None, found)


def _conclude(
    found: dict[str, Assessment], scorer: Scorer, size: float, n_classes: int, seed: int
) -> tuple[str, float, Verdict]:
    """The method to recommend, the balanced error to quote for it, and the verdict."""
    chance = 1 - 1 / n_classes
    if judging.interval(0.0, size)[1] >= chance:
        return BASELINE, chance, "too-few"
    names = sorted((name for name in found if name != BASELINE), key=lambda name: found[name].n_features)
    if names:
        losses = np.column_stack([found[name].losses for name in names])
        chosen = names[judging.choose(losses, scorer)]
        if judging.interval(found[chosen].balanced_error, size)[1] < chance:
            return chosen, judging.allowing_for_choice(losses, scorer, size, seed), "beats-baseline"
    return BASELINE, chance, "no-evidence"


def _add_tests(assessments: list[Assessment], scorer: Scorer, size: float, test: HeldOutTable | None) -> None:
    p_values = scorer.choose(np.column_stack([1 - found.losses for found in assessments]), 1.0)[2]
    for found, p_value in zip(assessments, p_values, strict=True):
        found.interval, found.p_value = judging.interval(found.balanced_error, size), float(p_value)
        if test is not None:
            found.test_error, found.test_balanced_error = test.errors(found.model)


def _positive_class(positive: Any, study: Study) -> int | None:
    names = [str(name) for name in study.data.classes]
    if positive is None:
        return 1 if len(names) == 2 else None
    matches = [k for k, name in enumerate(names) if name == str(positive)] or [
        k for k, name in enumerate(names) if name.strip().casefold() == str(positive).strip().casefold()
    ]
    if len(matches) != 1:
        raise InputError(f"The positive class {str(positive)!r} is not one of the classes: {listing(names)}.")
    return matches[0]
