"""Is a finding the classes' own, or that of something that goes with them?"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr
from scipy.stats import rankdata

from ..core.arrays import Floats, Ints, dummies, orthonormal
from ..core.ranking import mean_auc
from ..design.design import Design
from .difference import Units
from .factors import Factor, Link
from .findings import Finding, Kind
from .names import suggests_consequence

_LINKED = 0.05  # a factor that goes with the classes no more than this cannot explain them
# A finding that is only a confounder's is sure to be tested, so it must pass at well below 5%.
_SURVIVES = 0.015
_SURE = 0.0005  # for the scores alone, whose test is too bold: folds share rows, and the model was chosen
_ALIASED = 0.9  # of the classes' variance
_WORTH_SAYING = {"totals": 0.1}  # in AUC, or else 0.03. Totals are so often a part of a real difference.


@dataclass(frozen=True)
class Evidence:
    """A finding: the variables by unit, and the held-out probabilities of the chosen method by row."""

    units: Units
    probabilities: Floats  # (repeats, rows, classes)
    y: Ints
    design: Design
    seed: int

    def auc(self, levels: Ints | None = None) -> float | None:
        return mean_auc(
            self.probabilities, self.y, self.design.strata(len(self.y)) if levels is None else levels
        )

    def scores_follow(self, units: Units, targets: Floats) -> float:
        """The one-sided p-value that each class's score rises with its target, beside the units' controls.

        This is the generalised covariance measure of Shah and Peters (2020), summed by group.
        """
        adjust = units.adjustment()
        ranks = units.averaged(rankdata(self.probabilities, axis=1).mean(axis=0))
        products = np.vecdot(adjust(ranks), adjust(targets))
        if units.design.groups is not None:
            products = np.bincount(units.design.groups, products)
        spread = np.sqrt(products @ products)
        return float(ndtr(-products.sum() / spread)) if spread > 0 else 1.0


@dataclass(frozen=True)
class Suspect:
    """A factor, with the words for it."""

    factor: Factor
    kind: Kind
    subject: str  # such as "'site'" or "the samples' totals"
    advice: str

    @classmethod
    def of_column(cls, factor: Factor) -> "Suspect":
        option = "--covariates" if factor.is_number else "--site"
        return cls(factor, "confounder", repr(factor.name), f"To allow for it, use {option} {factor.name!r}.")


def examine(suspect: Suspect, evidence: Evidence) -> Finding | None:
    """Whether the suspect explains the finding, or a part of it."""
    factor, units, seed = suspect.factor, evidence.units, evidence.seed
    link = Link.of(factor, units)
    if link.p_value > _LINKED or (suspect.kind == "confounder" and suggests_consequence(factor.name)):
        return None
    held = units.beside(factor.basis) if factor.is_number else units.within(factor.levels)
    in_classes = units.within(evidence.y)
    # Each explanation is tested beside the other, on the model's scores and on the values themselves.
    scores_by_class = evidence.scores_follow(held, dummies(units.y))
    scores_by_factor = evidence.scores_follow(in_classes, link.prediction)
    if scores_by_class < _SURE:
        return _partly(suspect, evidence) if scores_by_factor < 0.01 else None
    if (by_class := held.p_value(seed)) < _SURVIVES:
        remark = _partly if scores_by_class < _SURVIVES else _only_the_score
        return remark(suspect, evidence) if scores_by_factor < 0.01 else None
    by_factor = min(scores_by_factor, in_classes.p_value(seed, link.prediction))
    if link.share > _ALIASED and not factor.is_number:
        return aliased(factor.name) if factor.is_technical or _varies_like_classes(factor, evidence) else None
    is_plainly_linked = factor.is_technical and link.p_value < 0.001
    return _explained(suspect, evidence) if is_plainly_linked or by_factor < min(by_class, _LINKED) else None


def _varies_like_classes(factor: Factor, evidence: Evidence) -> bool:
    """For levels that each hold one class: whether the classes differ no more than the levels of one class.

    Stages and subtypes usually divide one class only, and share that class's difference from the others.
    """
    units = evidence.units
    levels = units.averaged(factor.basis)
    if (np.count_nonzero(dummies(units.y).T @ levels > 1, axis=1) < 2).any():
        return False
    in_classes = units.within(evidence.y)
    if in_classes.p_value(evidence.seed, levels) > 0.01:
        return False
    adjust = units.adjustment()
    values, between_classes = adjust(units.values), orthonormal(adjust(dummies(units.y)))
    between_levels = orthonormal(in_classes.adjustment()(levels))
    totals = np.einsum("ij,ij->j", values, values)
    by_class, by_level = (np.square(basis.T @ values) for basis in (between_classes, between_levels))
    noise = (totals - by_class.sum(axis=0) - by_level.sum(axis=0)) / max(
        adjust.freedom - len(by_class) - len(by_level), 1
    )
    varies = noise > 1e-12 * totals
    class_excess, level_excess = (
        np.mean(part[:, varies] / noise[varies]) - 1 for part in (by_class, by_level)
    )
    return bool(class_excess < 2 * level_excess)


def _finding(suspect: Suspect, evidence: Evidence, template: str) -> Finding:
    overall, within = evidence.auc(), evidence.auc(suspect.factor.levels)
    figure = "the classes hardly overlap in that respect"
    if within is not None and not (suspect.factor.is_number and _is_one_band(suspect.factor, evidence.y)):
        where = "among samples alike in that respect" if suspect.factor.is_number else "within its levels"
        figure = f"{where} the model's AUC is {within:.2f}, against {overall:.2f} overall"
    sentence = template.format(subject=suspect.subject, figure=figure, advice=suspect.advice)
    return Finding(
        suspect.kind, sentence, [suspect.factor.name], figures={"auc": overall, "auc_within": within}
    )


def _is_one_band(factor: Factor, y: Ints) -> bool:
    """Whether the classes meet in one band at most, where the number still splits them."""
    n_classes = np.count_nonzero(dummies(factor.levels).T @ dummies(y), axis=1)
    return bool(np.count_nonzero(n_classes > 1) <= 1)


def _partly(suspect: Suspect, evidence: Evidence) -> Finding | None:
    template = "The model also draws on {subject}: {figure}. {advice}"
    finding = _finding(suspect, evidence, template)
    overall, within = finding.figures.values()
    return (
        finding if overall and within and overall - within >= _WORTH_SAYING.get(suspect.kind, 0.03) else None
    )


def _only_the_score(suspect: Suspect, evidence: Evidence) -> Finding:
    template = (
        "The classes differ beyond {subject}, but the model's score comes from that: {figure}. {advice}"
    )
    return replace(_finding(suspect, evidence, template), effect="weakens")


def _explained(suspect: Suspect, evidence: Evidence) -> Finding:
    template = "The difference between the classes is explained by {subject}: {figure}. {advice}"
    return replace(_finding(suspect, evidence, template), effect="overturns")


def aliased(name: str) -> Finding:
    sentence = (
        f"Each level of {name!r} holds one class, or nearly, so the two cannot be told apart: the difference "
        "may be that of the levels. Measure the classes side by side; or, if each class has at least three "
        f"levels, use --groups {name!r}."
    )
    return Finding("confounder", sentence, [name], "overturns")
