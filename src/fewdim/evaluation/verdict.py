"""From the methods' results and the direct test to a verdict."""

from typing import Literal

from ..checks.difference import ALPHA
from ..checks.findings import Finding
from .assessment import Assessment
from .intervals import rate_interval
from .study import Study

Verdict = Literal["beats-baseline", "weak", "no-evidence", "too-few", "confounded", "test-disagrees"]

# What validation must show where the direct test sees nothing, as when variables matter only together.
_SURE_Z, _SURE_P = 2.8, 0.005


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
