"""From the methods' results and the direct test to a verdict."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..checks.difference import ALPHA
from ..checks.findings import Finding
from . import judging
from .assessment import Assessment
from .intervals import rate_interval
from .methods import BASELINE
from .study import Study

Verdict = Literal["beats-baseline", "weak", "no-evidence", "too-few", "confounded", "test-disagrees"]

# What validation must show where the direct test sees nothing, as when variables matter only together.
_SURE_Z, _SURE_P = 2.8, 0.005


@dataclass(frozen=True)
class Choice:
    """The method that would be recommended if there were anything to find."""

    name: str
    error: float  # allows for its having been chosen

    @classmethod
    def among(cls, found: dict[str, Assessment], chance: float, seed: int) -> "Choice":
        names = sorted((name for name in found if name != BASELINE), key=lambda name: found[name].n_features)
        if len(names) < 2:
            [name] = names or [BASELINE]
            return cls(name, found[name].balanced_error)
        losses, scorer = np.column_stack([found[name].losses for name in names]), found[BASELINE].scorer
        name = names[judging.choose(losses, scorer)]
        most = max(chance, found[name].balanced_error)
        return cls(name, min(judging.allowing_for_choice(losses, scorer, seed), most))


def before_checks(
    study: Study, found: Assessment, error: float, p_value: float, gain_p: float | None
) -> Verdict:
    """`p_value` is the direct test's, and `gain_p` that of what the variables add to any covariates."""
    y, design = study.data.y, study.data.design
    chance = design.chance(y)
    if rate_interval(0.0, design.effective_size(y) / 2)[1] >= chance:
        return "too-few"
    if not found.n_features:
        return "no-evidence"
    predicts = found.interval_around(error)[1] < chance
    is_sure = rate_interval(error, found.size, _SURE_Z)[1] < chance
    if gain_p is not None:
        predicts, is_sure = predicts and gain_p <= 0.05, is_sure and gain_p <= _SURE_P
    if is_sure or (predicts and p_value <= ALPHA):
        return "beats-baseline"
    return "weak" if p_value <= ALPHA else "no-evidence"


def after_checks(verdict: Verdict, findings: list[Finding]) -> Verdict:
    overturning = {finding.kind for finding in findings if finding.effect == "overturns"}
    if overturning:
        return "test-disagrees" if "test" in overturning else "confounded"
    is_weakened = verdict == "beats-baseline" and any(finding.effect == "weakens" for finding in findings)
    return "weak" if is_weakened else verdict
