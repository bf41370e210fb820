"""The result of a comparison: figures for every method, and what to conclude."""

from dataclasses import dataclass
from html import escape
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..checks.difference import Effects
from ..checks.findings import Finding
from ..core.arrays import Floats, Ints
from ..core.folds import Folds
from ..core.threads import lazy
from ..errors import InputError
from ..estimators.contract import Importance
from ..model.model import Model
from ..parameters import whole_number
from . import conclusion, summary
from .added_value import AddedValue
from .assessment import Assessment
from .held_out import HeldOutTable
from .importance import importance_in
from .ladder import Ladder
from .methods import PANEL
from .operating_point import OperatingPoint
from .performance import Performance, figure_table
from .permutation import PermutationResult
from .regions import Regions
from .sites import NewSites
from .study import Study
from .substitutes import LARGEST_PANEL, find_substitutes, stability_with
from .verdict import Verdict


@dataclass(frozen=True)
class Outcome:
    """One method's row. With the status "ok" it has an assessment, and a reason only if it stopped early."""

    description: str
    status: Literal["ok", "skipped", "failed"]
    reason: str | None = None
    assessment: Assessment | None = None
    method: str | None = None  # whose smaller size this is


@dataclass(repr=False)
class Comparison:
    """What `compare` and `evaluate` return.

    Attributes
    ----------
    table : DataFrame, one row per method
    recommended : str
    model : Model
        The recommended method, fitted on all rows.
    balanced_error : the figure to quote for `model`, which allows for its having been chosen
    interval : the 95% interval around that figure
    verdict : "beats-baseline", "weak", "no-evidence", "too-few", "confounded" or "test-disagrees"
    ladder : DataFrame indexed by size: the nested error, interval and AUC with at most so many variables
        `panel(size)` is a row's model, and `best` that of the last.
    p_value : that of the direct permutation test for any difference between the classes
    checks : list of `Finding`: what the checks found, all of which `conclusion()` says
    sites : DataFrame with one row for each site, held out in turn; or None
    covariates : DataFrame with the rows "covariates", "variables" and "both"; or None
    threshold : with `specificity`, the model's `cut_off` and its `nested` performance; or None
    regions : for spectra, a DataFrame of the stretches of the axis that the model rests on; or None
    test : the recommended model's `Performance` on the test set, or None
    folds : int array of shape (repeats, rows), the outer fold that held each row out
    methods : dict from name to `Outcome`; `result[name]` is its `Assessment`
    permutation : PermutationResult or None
    notes : list of str
    """

    study: Study
    repeats: list[Folds]
    methods: dict[str, Outcome]
    recommended: str
    balanced_error: float
    verdict: Verdict
    positive: int | None  # the class that sensitivity refers to
    seed: int
    notes: list[str]
    p_value: float
    checks: list[Finding]
    choices: Ladder
    new_sites: NewSites | None = None
    added_value: AddedValue | None = None
    test_table: HeldOutTable | None = None
    permutation: PermutationResult | None = None
    threshold: OperatingPoint | None = None

    def __getitem__(self, name: str) -> Assessment:
        outcome = self.methods[name]
        if outcome.assessment is None:
            raise KeyError(f"{name} has no results ({outcome.status}: {outcome.reason})")
        return outcome.assessment

    @property
    def model(self) -> Model:
        return self[self.recommended].model

    @property
    def best(self) -> Model:
        """The model that is expected to err least, whatever its size."""
        return self.choices.best.found.model

    @property
    def ladder(self) -> pd.DataFrame:
        return self.choices.table()

    def panel(self, size: int) -> Model:
        """The model of the ladder with at most so many variables, whatever the verdict."""
        sizes = [own for own in self.choices.rungs if own <= whole_number("size", size)]
        if not sizes:
            raise InputError(f"This result has no model that small. Include {PANEL!r} among the methods.")
        return self.choices.rungs[max(sizes)].found.model

    @property
    def interval(self) -> tuple[float, float]:
        return self[self.recommended].interval_around(self.balanced_error)

    @property
    def is_overturned(self) -> bool:
        """Whether something other than the classes explains the result."""
        return any(finding.effect == "overturns" and finding.kind != "test" for finding in self.checks)

    @property
    def has_findings(self) -> bool:
        """Whether the model's variables mean anything."""
        claims = self.verdict in ("beats-baseline", "weak", "test-disagrees")
        return claims and not self.is_overturned and self[self.recommended].n_features > 0

    @property
    def more_samples(self) -> int | None:
        """Roughly how many more samples, or groups, would halve an interval that is wide or weak."""
        return conclusion.samples_to_halve(self)

    @property
    def test(self) -> Performance | None:
        return self[self.recommended].test

    @property
    def decisions(self) -> Performance:
        """How the model's own decisions did on held-out rows: at its cut-off, if it has one."""
        return self[self.recommended] if self.threshold is None else self.threshold.nested

    @property
    def sites(self) -> pd.DataFrame | None:
        return None if self.new_sites is None else self.new_sites.table()

    @property
    def covariates(self) -> pd.DataFrame | None:
        if self.added_value is None:
            return None
        table = figure_table(self.added_value.rows(), "model")
        table.attrs["p_value"] = self.added_value.p_value
        return table

    @property
    def classes(self) -> NDArray:
        return self.study.data.classes

    @property
    def chance(self) -> float:
        """The balanced error of any guess that ignores the variables."""
        return self.study.data.design.chance(self.study.data.y)

    @property
    def preprocessing(self) -> str:
        """What the model applies, why, and how many outer folds decided otherwise."""
        final, in_folds = self.model.preprocessor_, self[self.recommended].fold_preprocessing
        words = final.describe()
        if "auto" in (final.scale, final.transformation):
            words += f" (the data look like {final.kind_})"
        if others := len(in_folds) - in_folds.count(final.describe()):
            words += f"; {others} of the {len(in_folds)} outer folds chose otherwise"
        return words

    @property
    def folds(self) -> NDArray:
        return np.array([folds.fold_of for folds in self.repeats])

    @lazy
    def effects(self) -> Effects:
        """Each variable on its own, under the design. `diagnostics.differences` shows them."""
        return self.study.units.effects(self.seed)

    @lazy
    def substitutes(self) -> dict[int, Ints]:
        """From each column of a panel to those that are close to it. Empty unless the model selects."""
        panel = np.flatnonzero(self.model.support_)
        is_panel = 0 < len(panel) < self.study.n_candidates and len(panel) <= LARGEST_PANEL
        return find_substitutes(self.study.units, panel) if is_panel and self._regions is None else {}

    @lazy
    def stability_by_column(self) -> Floats:
        uses = self[self.recommended].fold_uses
        shares = stability_with(self.substitutes, uses)
        if (regions := self._regions) is not None:
            for members, share in zip(regions.members, regions.stability(uses), strict=True):
                shares[members] = np.maximum(shares[members], share)
        return shares

    @lazy
    def importance(self) -> Importance:
        return importance_in(self.model, self.study.data)

    @lazy
    def _regions(self) -> Regions | None:
        if not (self.model.preprocessor_.is_spectral and self.model.support_.any()):
            return None
        return Regions.of(self[self.recommended], self.importance.values)

    @property
    def regions(self) -> pd.DataFrame | None:
        uses = self[self.recommended].fold_uses
        return self._regions and self._regions.table(self.study.names, self.importance.values, uses)

    @property
    def stability(self) -> pd.Series:
        """For each variable of the model, the share of outer folds that used it or a close substitute."""
        support = self.model.support_
        shares = pd.Series(self.stability_by_column[support], self.study.names[support], name="stability")
        return shares.sort_values(ascending=False, kind="stable")

    @property
    def table(self) -> pd.DataFrame:
        rows = summary.method_rows(self)
        for row in rows:
            row["interval_low"], row["interval_high"] = row["interval"] or (None, None)
            row["tuned"] = describe_tuning(row.get("tuned", {}))
        numbers = ["error", "balanced_error", "interval_low", "interval_high", "n_features", "p_value", "auc"]
        if self[self.recommended].test_error is not None:
            numbers += ["test_error", "test_balanced_error"]
        table = pd.DataFrame(rows, index=pd.Index(list(self.methods), name="method"))
        types = dict.fromkeys(numbers, "float64") | {"n_features": "Int64"}
        return table[["status", *numbers, "tuned", "reason"]].astype(types).fillna({"reason": ""})

    def predictions(self, method: str | None = None) -> pd.DataFrame:
        """Every out-of-fold prediction and probability of a method; by default, the recommended one."""
        found = self[method or self.recommended]
        n_repeats = len(found.predictions)
        columns = {
            "id": np.tile(self.study.ids[found.rows], n_repeats),
            "repeat": np.repeat(np.arange(n_repeats), len(found.y)),
            "fold": self.folds[:n_repeats, found.rows].ravel(),
            "class": np.tile(self.classes[found.y], n_repeats),
            "predicted": self.classes[found.predictions.ravel()],
        }
        return pd.DataFrame(columns | self._probability_columns(found))

    def test_predictions(self) -> pd.DataFrame:
        """The recommended model's prediction and probabilities for each labelled row of the test set."""
        table, found = self.test_table, self.test if self.threshold is None else self.threshold.test
        if table is None or found is None:
            raise InputError("This result has no test set. Run compare with test.")
        columns = {
            "id": table.ids,
            "class": table.classes[table.y],
            "predicted": self.classes[found.predictions[0]],
        }
        return pd.DataFrame(columns | self._probability_columns(found))

    def _probability_columns(self, found: Performance) -> dict[str, Floats]:
        return {f"p_{name}": found.probabilities[..., k].ravel() for k, name in enumerate(self.classes)}

    def conclusion(self) -> str:
        """The answer in plain words, with all that the checks found."""
        return conclusion.conclusion(self)

    def to_dict(self) -> dict[str, Any]:
        """Plain numbers, text, lists and dictionaries: what `--json` prints."""
        return summary.summary(self)

    def __repr__(self) -> str:
        table = self.table.drop(columns="reason").to_string(float_format="{:.3f}".format)
        return f"{table}\n\n{self.conclusion()}"

    def _repr_html_(self) -> str:
        table = self.table.to_html(float_format="{:.3f}".format, na_rep="")
        # The class keeps a notebook's MathJax away from dollar signs in names.
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}<p>{escape(self.conclusion())}</p></div>'


def describe_tuning(tuned: dict[str, Any]) -> str:
    """Such as 'components 2–5, k 7'. Pairwise models give the range over their pairs."""

    def value(chosen: Any) -> str:
        low, high = (min(chosen), max(chosen)) if isinstance(chosen, list) else (chosen, chosen)
        return f"{low}" if low == high else f"{low}–{high}"

    return ", ".join(f"{name} {value(chosen)}" for name, chosen in tuned.items())
