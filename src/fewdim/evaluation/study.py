"""The checked data of a comparison, and its outer folds."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..checks.confounding import aliased
from ..checks.difference import Units
from ..checks.findings import Finding
from ..checks.subjects import FEWEST_PER_CLASS, find_subjects, joined
from ..core.arrays import Floats, Ints
from ..core.folds import Folds
from ..core.threads import lazy
from ..design.covariates import MOST_COVARIATES, Coding, encode_covariates, spellings
from ..design.design import Design
from ..errors import InputError, counted, listing
from ..estimators.base import Training, default_names
from ..estimators.inputs import as_matrix, column_names, encode_keys, encode_labels
from ..estimators.preprocessor import Preprocessor, observed_columns
from ..parameters import whole_number
from ..preprocessing.spectral_steps import Pretreatment
from .given import Given
from .replicates import advice_on_groups, with_near_copies, with_ordered_replicates

MOST_CLASSES = 200
MOST_SITES = 200
MOST_REPEATS = 100
_ONE_REPEAT_ABOVE = 2000


@dataclass(frozen=True)
class Study:
    """Labelled rows that are enough to validate on."""

    data: Training
    ids: NDArray
    metadata: pd.DataFrame  # what else is known of the rows, and may explain a finding
    independent: bool  # as the caller declared
    declared_groups: Ints | None  # `data.design` also has those that were found
    preprocessor: Preprocessor  # as asked for, and fitted to all the rows
    site_names: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    @classmethod
    def of(cls, given: Given, *, preprocessor: Preprocessor, paired: bool = False) -> "Study":
        matrix = as_matrix(given.X, allow_missing=True)
        preprocessor.check(matrix)
        classes, y = encode_labels(given.y, len(matrix))
        groups = encode_keys(given.groups, len(matrix))
        data = Training(matrix, y, classes, Design(groups), names=column_names(given.X))
        ids = np.arange(len(y)) if given.ids is None else given.ids
        findings = [given.grouping] if given.grouping else []
        _require_enough(data, findings)
        fitted = replace(preprocessor, scale="auto")
        fitted.learn(matrix, y, Design(), data.names)
        study = cls(data, ids, given.metadata, given.independent, groups, fitted, findings=findings)
        if given.site is not None:
            study = study._with_sites(given.site)
        if given.covariates is not None:
            study = study._with_covariates(given.covariates)
        if paired:
            study = study._paired()
        if not given.independent:
            study = study._with_replicates()
        _require_enough(study.data, study.findings)
        return study

    def _with(self, finding: Finding | None = None, **changes: Any) -> "Study":
        """With these changes to the design."""
        data = replace(self.data, design=replace(self.data.design, **changes))
        return replace(self, data=data, findings=[*self.findings, *filter(None, [finding])])

    def _with_sites(self, column: pd.Series) -> "Study":
        name = str(column.name)
        if column.isna().any():
            lacking = listing(self.ids[column.isna().to_numpy()])
            raise InputError(f"The site {name!r} is missing for {lacking}. Fill it in, or leave them out.")
        sites = pd.factorize(spellings(column), sort=True)[0]
        if not 2 <= (n_sites := sites.max() + 1) <= min(MOST_SITES, len(sites) / 2):
            raise InputError(
                f"The site {name!r} has {counted(n_sites, 'value')} in {len(sites):,} samples, but there "
                f"must be 2 to {MOST_SITES} sites, of several samples each. For subjects use --groups, "
                "and for numbers such as age, --covariates."
            )
        if joined(self.data.y, sites).max() > 0:  # no chain of sites links all the classes
            return self._with(aliased(name))
        firsts = column.iloc[np.unique(sites, return_index=True)[1]]
        names = [str(value).strip().removesuffix(".0") for value in firsts]
        return replace(self._with(sites=sites), site_names=names)

    def _with_covariates(self, frame: pd.DataFrame) -> "Study":
        if frame.shape[1] > MOST_COVARIATES:
            raise InputError(f"There are {frame.shape[1]:,} covariates, and the limit is {MOST_COVARIATES}.")
        codings = [Coding.of(str(name), column) for name, column in frame.items()]
        return self._with(covariates=encode_covariates(codings, frame), codings=codings)

    def _paired(self) -> "Study":
        """Without the subjects that have only one class, and so nothing to compare."""
        data = self.data
        if data.design.groups is None:
            raise InputError("--paired compares samples within subjects. Name the subjects with --groups.")
        is_paired = data.design.mixes_classes(data.y)
        if is_paired.all():
            return self._with(paired=True)
        if not (rows := np.flatnonzero(is_paired)).size:
            raise InputError(
                "--paired needs groups that hold several classes, but each has one. Leave it out."
            )
        sentence = (
            f"Left out, because the subject has one class only: {counted(len(data.y) - len(rows), 'sample')} "
            f"({listing(self.ids[~is_paired], 3)})."
        )
        return self.subset(rows)._with(Finding("design", sentence), paired=True)

    def subset(self, rows: Ints) -> "Study":
        sites, declared = self.data.design.sites, Design(self.declared_groups).subset(rows).groups
        return replace(
            self,
            data=self.data.subset(rows),
            ids=self.ids[rows],
            metadata=self.metadata.reindex(rows).reset_index(drop=True),
            declared_groups=declared,
            site_names=[] if sites is None else [self.site_names[site] for site in pd.unique(sites[rows])],
        )

    def _with_replicates(self) -> "Study":
        data, study = self.data, self
        if data.design.groups is None:
            is_text = self.ids.dtype.kind in "OU" and all(isinstance(name, str) for name in self.ids)
            groups, finding = find_subjects(data.X, data.y, self.ids if is_text else None, self.metadata)
            study = self._with(finding, groups=groups)
        values = self.prepared()
        if self.is_automatic and self.preprocessor.has(
            Pretreatment
        ):  # a derivative is mostly a replicate's noise
            values = Preprocessor(transformation="none").learn(data.X, data.y, Design())
        design, finding = with_near_copies(values, data.y, study.data.design, self.ids)
        study = study._with(finding, groups=design.groups)
        if data.design.groups is None:
            design, finding = with_ordered_replicates(data.X, data.y, design, self.ids)
            study = study._with(finding, groups=design.groups)
        return study

    def prepared(self) -> Floats:
        """All the rows, for checks and tests. No model is fitted to these."""
        return self.preprocessor.apply(self.data.X, Design())

    @property
    def is_automatic(self) -> bool:
        """Whether the transform follows from the data alone."""
        return self.preprocessor.transformation == "auto" and self.preprocessor.band_width is None

    @property
    def noun(self) -> str:
        """What the candidates are called."""
        return "variable" if self.preprocessor.band_width is None else "band"

    @lazy
    def n_candidates(self) -> int:
        """What a method can choose from: the variables, or the bands."""
        return int(self.preprocessor.live_outputs().sum())

    @lazy
    def units(self) -> Units:
        return Units.of(self.prepared(), self.data.y, self.data.design)

    @property
    def names(self) -> NDArray[np.object_]:
        return default_names(self.data.X.shape[1]) if self.data.names is None else self.data.names

    @lazy
    def n_variables(self) -> int:
        """Those that have a value."""
        return int(observed_columns(self.data.X).sum())

    @lazy
    def n_missing(self) -> int:
        """The gaps in those variables."""
        X = self.data.X
        return int(np.count_nonzero(np.isnan(X))) - len(X) * (X.shape[1] - self.n_variables)


def _require_enough(data: Training, findings: list[Finding]) -> None:
    unit, counts = "sample", np.bincount(data.y, minlength=data.n_classes)
    if counts.min() >= FEWEST_PER_CLASS and data.n_classes <= MOST_CLASSES:
        unit, counts = data.design.unit, data.design.units_by_class(data.y)
    small = np.flatnonzero(counts < FEWEST_PER_CLASS)
    if len(small):
        shown = ", ".join(f"{str(data.classes[k])!r} has {counted(int(counts[k]), unit)}" for k in small[:5])
        if len(small) > 5:
            once = counted(int(np.sum(counts == 1)), "label occurs", "labels occur")
            shown += f", and so do {len(small) - 5:,} more ({once} once: is this the right label column?)"
        remedy = f"Add {unit}s, or leave such a class out: drop its rows, or name the others with --classes."
        advice = advice_on_groups(data.y, data.design) if unit == "group" else None
        context = [finding.sentence for finding in (*findings, advice) if finding]
        need = f"Validation needs at least {FEWEST_PER_CLASS} {unit}s in every class, but class {shown}."
        raise InputError(" ".join([need, remedy, *context]))
    if data.n_classes > MOST_CLASSES:
        raise InputError(
            f"There are {data.n_classes:,} classes, and the limit is {MOST_CLASSES}. "
            "Check the label column, or pick some with --classes."
        )


def outer_folds(study: Study, cv: Any, repeats: Any, seed: int) -> list[Folds]:
    """One set of folds for each repeat. Splits that are given explicitly are used once."""
    data = study.data
    automatic = isinstance(repeats, str) and repeats == "auto"
    if not isinstance(cv, int | np.integer):
        if not automatic and whole_number("repeats", repeats) > 1:
            raise InputError("Given splits cannot be repeated. Give cv as a number, or leave repeats out.")
        folds = Design(study.declared_groups).folds(cv, data.X, data.y)
        if any(np.ptp(data.y[train]) == 0 for train in folds.train):
            raise InputError("A split of cv trains on one class only. Use a number or StratifiedKFold.")
        return [folds]
    count = (1 if len(data.y) > _ONE_REPEAT_ABOVE else 3) if automatic else whole_number("repeats", repeats)
    if count > MOST_REPEATS:
        raise InputError(f"repeats={count} is above the limit of {MOST_REPEATS}. Ten are plenty.")
    rng = np.random.default_rng(seed)
    return [data.design.deal(data.y, whole_number("cv", cv, 2), rng) for _ in range(count)]


def resolve_seed(random_state: Any) -> int:
    """The seed as a number that can be reported; None draws one."""
    if random_state is None:
        return int(np.random.default_rng().integers(2**31))
    return whole_number("random_state", random_state, 0)
