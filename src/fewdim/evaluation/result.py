"""The result of a comparison: figures for every method, and what to conclude."""

from dataclasses import dataclass
from html import escape
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.folds import Folds
from ..errors import counted
from ..model.model import Model
from .assessment import Assessment
from .permutation import PermutationResult
from .study import Study

Verdict = Literal["beats-baseline", "no-evidence", "too-few"]

_VERDICTS = {
    "beats-baseline": "The classes can be told apart.",
    "no-evidence": "Nothing beats the baseline: these data do not show that the classes can be told apart.",
    "too-few": "The {unit} are too few to judge: not even a perfect score would beat the baseline.",
}
_FIGURES = (
    "error",
    "balanced_error",
    "interval",
    "n_features",
    "p_value",
    "auc",
    "test_error",
    "test_balanced_error",
)


@dataclass(frozen=True)
class Outcome:
    """One method's row. Only a method whose status is "ok" has an assessment."""

    description: str
    status: Literal["ok", "skipped", "failed"]
    reason: str | None = None
    assessment: Assessment | None = None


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
    interval : the recommended method's own 95% interval
    verdict : "beats-baseline", "no-evidence" or "too-few"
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
    permutation: PermutationResult | None = None

    def __getitem__(self, name: str) -> Assessment:
        outcome = self.methods[name]
        if outcome.assessment is None:
            raise KeyError(f"{name} has no results ({outcome.status}: {outcome.reason})")
        return outcome.assessment

    @property
    def model(self) -> Model:
        return self[self.recommended].model

    @property
    def interval(self) -> tuple[float, float]:
        return self[self.recommended].interval

    @property
    def classes(self) -> NDArray:
        return self.study.data.classes

    @property
    def chance(self) -> float:
        """The balanced error of any guess that ignores the variables."""
        return 1 - 1 / len(self.classes)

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

    @property
    def stability(self) -> pd.Series:
        """For each variable of the recommended model, the share of outer folds that also used it."""
        support = self.model.support_
        shares = pd.Series(
            self[self.recommended].stability[support], self.study.names[support], name="stability"
        )
        return shares.sort_values(ascending=False, kind="stable")

    @property
    def table(self) -> pd.DataFrame:
        rows = self._rows()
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
        found, n_repeats = self[method or self.recommended], len(self.repeats)
        columns = {
            "id": np.tile(self.study.ids, n_repeats),
            "repeat": np.repeat(np.arange(n_repeats), len(found.y)),
            "fold": self.folds.ravel(),
            "class": np.tile(self.classes[found.y], n_repeats),
            "predicted": self.classes[found.predictions.ravel()],
        }
        return pd.DataFrame(
            columns
            | {f"p_{name}": found.probabilities[..., k].ravel() for k, name in enumerate(self.classes)}
        )

    def conclusion(self) -> str:
        """The answer in plain words."""
        low, high = self.interval
        context = f"95% interval {low:.3f} to {high:.3f}; guessing gives {self.chance:.3f}"
        figure = f"{self.balanced_error:.3f} ({context})"
        model = f"{self.recommended} with {counted(self[self.recommended].n_features, 'variable')}"
        opening = _VERDICTS[self.verdict].format(unit=f"{self.study.data.design.unit}s")
        if self.verdict == "beats-baseline":
            return f"{opening} On new samples, expect {model} to have a balanced error of {figure}."
        if not self[self.recommended].n_features:
            return f"{opening} Guessing has a balanced error of {self.chance:.3f}."
        return f"{opening} The balanced error of {model} is {figure}."

    def _rows(self) -> list[dict[str, Any]]:
        return [
            {"name": name, "status": outcome.status, "reason": outcome.reason}
            | (outcome.assessment.to_dict() if outcome.assessment else dict.fromkeys(_FIGURES))
            for name, outcome in self.methods.items()
        ]

    def _data_summary(self) -> dict[str, Any]:
        data = self.study.data
        return {
            "n_samples": len(data.y),
            "n_features": self.study.n_variables,
            "classes": dict(zip(map(str, self.classes), np.bincount(data.y).tolist(), strict=True)),
            "n_groups": data.design.n_groups,
            "n_missing": self.study.n_missing,
            "notes": list(self.notes),
        }

    def to_dict(self) -> dict[str, Any]:
        """Plain numbers, text, lists and dictionaries: what `--json` prints."""
        found, preprocessor = self[self.recommended], self.model.preprocessor_
        stability = self.stability
        recommended = {
            "name": self.recommended,
            "balanced_error": self.balanced_error,
            "interval": list(self.interval),
            "features": stability.index.tolist(),
            "stability": stability.to_dict(),
            "verdict": self.verdict,
            "conclusion": self.conclusion(),
        }
        if self.positive is not None:
            recommended["positive"] = str(self.classes[self.positive])
            recommended["sensitivity"] = float(found.recall[self.positive])
            recommended["specificity"] = float(found.specificity[self.positive])
        return {
            "data": self._data_summary(),
            "validation": {"folds": len(self.repeats[0]), "repeats": len(self.repeats), "seed": self.seed},
            "preprocessing": {
                "kind": preprocessor.kind_,
                "transform": preprocessor.transformation_,
                "scale": preprocessor.scale_,
                "description": self.preprocessing,
            },
            "methods": self._rows(),
            "recommended": recommended,
            "permutation": self.permutation and self.permutation.to_dict(),
        }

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
