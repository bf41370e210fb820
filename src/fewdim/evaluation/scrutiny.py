"""Every check that could overturn a result, or that its conclusion must mention."""

from collections.abc import Collection

from ..checks.columns import bookkeeping, left_out, telling_gaps
from ..checks.confounding import Evidence, Suspect, examine
from ..checks.factors import factors_of
from ..checks.findings import Finding
from ..checks.totals import gaps_suspect, only_totals, totals_suspect
from ..errors import InputError, listing
from ..preprocessing.steps import Rarefy
from .assessment import Assessment
from .replicates import advice_on_groups
from .study import Study

TOTALS, GAPS = "totals", "gaps"
_MOST_NAMED, _MOST_ROWS = 3, 10_000


def require_known(unchecked: list[str], study: Study) -> None:
    known = {TOTALS, GAPS, *study.metadata.columns, *study.names} if unchecked else set()
    if unknown := [name for name in unchecked if name not in known]:
        raise InputError(
            f"--unchecked: there is no column {listing(unknown)}. Name a variable, {TOTALS!r}, {GAPS!r} or "
            f"a column of the metadata ({listing(study.metadata.columns) or 'there is none'})."
        )


def scrutinise(
    study: Study, found: Assessment, unchecked: Collection[str], seed: int, *, is_finding: bool
) -> list[Finding]:
    """`found` is the chosen method, and `is_finding` whether the classes seem to differ."""
    rows = study.data.design.sample(study.data.y, _MOST_ROWS)
    study = study.subset(rows) if len(rows) < len(study.ids) else study
    data, units = study.data, study.units
    columns = study.metadata.drop(columns=list(unchecked), errors="ignore")
    factors = [own for name in columns for own in factors_of(name, columns[name], data.y, len(units.y))]
    totals = None if TOTALS in unchecked else _totals(study, found)
    findings: list[Finding | None] = []
    if is_finding:
        gaps = gaps_suspect(data.X, data.y, units) if study.n_missing and GAPS not in unchecked else None
        is_rarefied = found.model.preprocessor_.has(Rarefy)  # which leaves no trace of them
        suspects = [*map(Suspect.of_column, factors), *filter(None, [gaps, None if is_rarefied else totals])]
        findings += _confounders(
            suspects, Evidence(units, found.probabilities[:, rows], data.y, data.design, seed)
        )
        findings.append(bookkeeping(data.X, study.names, found.model.support_, units, unchecked, seed))
    elif totals and study.is_automatic:
        findings.append(only_totals(totals))
    named = {name for finding in findings if finding for name in finding.columns}
    findings.append(left_out([factor for factor in factors if factor.name not in named], units))
    if study.n_missing and GAPS not in unchecked:
        findings.append(telling_gaps(data.X, study.names, units))
    findings.append(advice_on_groups(data.y, data.design))
    return [finding for finding in findings if finding]


def _totals(study: Study, found: Assessment) -> Suspect | None:
    """No suspect if the user chose to keep the totals."""
    preprocessor = found.model.preprocessor_
    if not (study.is_automatic or preprocessor.per_sample):
        return None
    beside = preprocessor.beside_totals()
    return totals_suspect(
        study.data.X[:, ~beside] if beside.any() else study.data.X, study.data.y, study.units
    )


def _confounders(suspects: list[Suspect], evidence: Evidence) -> list[Finding]:
    """The gravest few, and one for each column. Those that leave the lowest AUC come first."""
    gravity = {"overturns": 0, "weakens": 1, "informs": 2}
    found = [finding for suspect in suspects if (finding := examine(suspect, evidence))]
    found.sort(key=lambda finding: (gravity[finding.effect], finding.figures.get("auc_within") or 0))
    by_column: dict[str, Finding] = {}
    for finding in found:
        if finding.effect == found[0].effect:
            by_column.setdefault(finding.columns[0], finding)
    return list(by_column.values())[:_MOST_NAMED]
