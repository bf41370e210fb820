"""The steps of a comparison, from the given table to the result."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..checks.findings import Finding
from ..core.folds import Folds
from ..core.threads import own_threads
from ..errors import InputError, listing
from ..estimators.preprocessor import Preprocessor
from ..parameters import real_number, whole_number
from . import verdict as verdicts
from .added_value import AddedValue, gain_p_value, variables_alone
from .assessment import Assessment
from .given import Given, as_names
from .held_out import HeldOutTable, disagreement, unfamiliar
from .judging import Choice
from .ladder import Contests, Ladder
from .methods import BASELINE, METHODS, Method, Shape
from .nested import Failure, Validation, rung_name
from .notes import data_notes
from .operating_point import OperatingPoint
from .permutation import Permutations, require_permutations
from .race import Race
from .replicates import split_replicates
from .result import Comparison, Outcome
from .scrutiny import require_known, scrutinise
from .sites import NewSites
from .study import Study, outer_folds
from .tasks import Progress, n_threads_for


@dataclass(frozen=True)
class Plan:
    """The options of `compare` that say how to validate."""

    test: Any = None
    scale: str = "auto"
    transform: str = "auto"
    cv: Any = 5
    repeats: int | str = "auto"
    n_jobs: int | None = -1
    paired: bool = False
    unchecked: Any = None
    max_variables: int | None = None
    n_permutations: int = 0
    positive: Any = None
    progress: Progress | None = None
    specificity: float | None = None
    band_width: float | None = None
    race: bool = False

    @property
    def preprocessor(self) -> Preprocessor:
        return Preprocessor(scale=self.scale, transformation=self.transform, band_width=self.band_width)


def analyse(
    given: Given, methods: dict[str, Method], seed: int, plan: Plan, *, keep_method: bool
) -> Comparison:
    with own_threads(n_threads_for(plan.n_jobs)):
        return _analyse(given, methods, seed, plan, keep_method=keep_method)


def _analyse(
    given: Given, methods: dict[str, Method], seed: int, plan: Plan, *, keep_method: bool
) -> Comparison:
    require_permutations(plan.n_permutations, 0)
    limit = None if plan.max_variables is None else whole_number("max_variables", plan.max_variables)
    study = Study.of(given, preprocessor=plan.preprocessor, paired=plan.paired)
    require_known(unchecked := as_names(plan.unchecked), study)
    positive = _positive_class(plan.positive, study)
    specificity = _specificity(plan.specificity, positive)
    test = None if plan.test is None else HeldOutTable.of(plan.test, study)
    repeats = outer_folds(study, plan.cv, plan.repeats, seed)

    contests = Contests.of(methods, study.n_candidates, limit)
    outcomes = _validate(study, methods, contests, repeats, plan)
    assessed = {name: outcome.assessment for name, outcome in outcomes.items() if outcome.assessment}
    for own in assessed.values():
        own.positive, own.wanted_specificity = positive, specificity
    found = {name: own for name, own in assessed.items() if own.tested.is_everything}
    ladder = Ladder.of(found, contests, seed)
    choice = Choice.among(found, dict.fromkeys(methods, 0), seed) if keep_method else ladder.recommended
    chosen = choice.found
    if chosen.n_features > (limit or study.n_variables):
        raise InputError(f"{choice.name} does not keep to --max-variables. Use a method that selects.")

    p_value = study.units.p_value(seed)
    added = _added_value(study, found, choice, repeats, plan, seed)
    verdict = verdicts.before_checks(study, chosen, choice.error, p_value, added.p_value if added else None)

    is_finding = verdict in ("beats-baseline", "weak")
    name = choice.name if is_finding or keep_method else BASELINE
    quoted = choice.error if name == choice.name else found[name].balanced_error
    shown = {own: outcome for own, outcome in outcomes.items() if own in methods or own == name}
    _add_tests([assessed[own] for own in shown if own in assessed], test)

    checks: list[Finding | None] = [*study.findings, split_replicates(study.data.design, repeats[0])]
    checks += scrutinise(study, chosen, unchecked, seed, is_finding=is_finding)
    if added and verdict == "no-evidence":
        checks.append(added.only_through_covariates(chosen.model.covariates_))
    if test and chosen.test and is_finding:
        checks += [disagreement(chosen.test, chosen, quoted), unfamiliar(test, chosen.model)]
    findings = [finding for finding in checks if finding]

    notes = data_notes(study, repeats, plan.cv, chosen.model.preprocessor_) + (test.notes if test else [])
    verdict = verdicts.after_checks(verdict, findings)
    result = Comparison(
        study, repeats, shown, name, quoted, verdict, positive, seed, notes, p_value, findings, ladder
    )
    result.added_value, result.test_table = added, test
    if (cut_off := result.model.cut_off_) is not None:
        result.threshold = OperatingPoint.of(found[name], cut_off, repeats, test)
    if study.site_names:
        result.new_sites = NewSites.of(study, chosen, plan.preprocessor, repeats[0], plan.n_jobs)
    if plan.n_permutations:
        ran = [own for own in methods if own in assessed and own != BASELINE] or [BASELINE]
        tested = {own: assessed[own].estimator for own in ran}
        permutations = Permutations(study.data, tested, plan.preprocessor, len(repeats[0]), seed)
        result.permutation = permutations.run(plan.n_permutations, plan.n_jobs, plan.progress)
    return result


def _validate(
    study: Study, methods: dict[str, Method], contests: Contests, repeats: list[Folds], plan: Plan
) -> dict[str, Outcome]:
    """The outcome of each method, and of the baseline, which every verdict needs."""
    everything = methods if BASELINE in methods else {BASELINE: METHODS[BASELINE]} | methods
    shape = Shape(np.bincount(study.data.y), study.n_candidates, plan.max_variables)
    skipped = {name: method.reason_to_skip(shape) for name, method in everything.items()}
    estimators = {name: method.build(shape) for name, method in everything.items() if not skipped[name]}
    validation = Validation(study.data, estimators, plan.preprocessor, plan.n_jobs, contests.fitted)
    ran = validation.run(
        repeats, plan.progress, Race(contests, methods, len(study.ids)) if plan.race else None
    )
    outcomes = {name: _outcome(method, skipped[name] or ran[name]) for name, method in everything.items()}
    reasons = {name: outcomes[name].reason for name in methods | everything if not outcomes[name].assessment}
    if methods.keys() <= reasons.keys() or BASELINE in reasons:
        lines = [f"{name} could not run: {str(reason).rstrip('.')}." for name, reason in reasons.items()]
        raise InputError(" ".join(lines[:3]))
    for name, own in contests.fitted.items():
        rungs = (rung_name(name, size) for size in own)
        outcomes |= {rung: replace(_outcome(methods[name], ran[rung]), method=name) for rung in rungs}
    if study.data.design.covariates is not None:
        outcomes[BASELINE] = replace(
            outcomes[BASELINE], description="logistic regression on the covariates alone"
        )
    return outcomes


def _outcome(method: Method, found: Assessment | Failure | str) -> Outcome:
    if isinstance(found, str):
        return Outcome(method.description, "skipped", found)
    if isinstance(found, Failure):
        return Outcome(method.description, "failed", found.reason)
    return Outcome(method.description, "ok", found.stopped, found)


def _added_value(
    study: Study, found: dict[str, Assessment], choice: Choice, repeats: list[Folds], plan: Plan, seed: int
) -> AddedValue | None:
    if study.data.design.covariates is None:
        return None
    covariates, both = found[BASELINE], choice.found
    alone = variables_alone(study.data, both, plan.preprocessor, repeats, plan.n_jobs)
    models = [own for own in found.values() if own is not covariates] or [covariates]
    return AddedValue(covariates, alone, choice, gain_p_value(covariates, models, seed))


def _add_tests(assessments: list[Assessment], test: HeldOutTable | None) -> None:
    best = min((own for own in assessments if not own.stopped), key=lambda own: round(own.balanced_error, 12))
    for found in assessments:
        found.p_value = float(found.scorer.p_values(best.losses[found.rows], found.losses[:, None])[0])
        found.test = None if test is None else test.performance(found.model, ranks=found.ranks)


def _specificity(given: Any, positive: int | None) -> float | None:
    if given is None:
        return None
    if positive is None:
        raise InputError("--specificity sets one class against the rest. Name that class with --positive.")
    return real_number("specificity", given, 0.01, 0.9999)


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
