"""A linear model as arithmetic that anyone can repeat: from raw values to probabilities."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations
from textwrap import wrap
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..core.arrays import Bools
from ..errors import InputError, counted
from ..estimators.contract import ScoreRule
from ..preprocessing.steps import Stage
from .covariates import CovariateRule

if TYPE_CHECKING:
    from .model import Model

FORMAT = "fewdim-formula"
_WIDTH = 100

_PAIR_SCORES = {
    "coupled pairs": (
        "each margin m gives its pair's second class 1 / (1 + exp(-m)) wins, and the first the rest of 1; "
        "wins = 1e-7 * (classes - 1) + (1 - 2e-7) * wins; the scores s are those for which every class k has "
        "wins = the sum over the other classes l of 1 / (1 + exp(s_l - s_k))"
    ),
    "voting pairs": (
        "each margin m gives a vote to its pair's second class if m > 0, and else to the first; it adds m to "
        "the second's lead, and -m to the first's; score = votes + lead / (2 + 2 * abs(lead)); "
        "then the first "
        "class with the most votes takes the highest score"
    ),
}


@dataclass(frozen=True, repr=False)
class Formula:
    """What `Model.formula` returns. `print` shows it, and `to_dict` has every digit.

    Attributes
    ----------
    steps : list, each with its `name`, its `rule` in words, numbers `by_variable`, and `constants`
    table : DataFrame with one row for each variable that must be measured, and all its numbers
    """

    classes: list[str]
    variables: list[str]
    steps: list[Stage]
    is_used: Bools  # the other variables serve only to normalise these

    @classmethod
    def of(cls, model: "Model") -> "Formula":
        if (rule := model.method.score_rule()) is None:
            raise InputError(
                f"{type(model.method.template()).__name__} has no formula. Take a linear model, such as "
                "result.panel(10), or use --max-variables or --methods panel,plsda."
            )
        classes, required = [str(name) for name in model.classes_], model.required_variables()
        steps = [*model.preprocessor_.stages(), *_linear_stages(rule, classes, model.positive_)]
        softening = model.method.temperature_ * model.method_temperature_
        if model.covariate_rule_ is not None:
            steps.insert(0, _covariate_terms(model.covariate_rule_, paired=model.paired_))
            steps.append(_covariate_scores(model.covariate_rule_, softening))
            softening = 1.0
        steps += _decision(model, classes, float(softening * model.temperature_))
        if (bands := model.preprocessor_.bands()) is not None:
            members = [model._input_names()[bands == band] for band in bands[model.support_]]
            edges = {"bands_used": [[own[0], own[-1]] for own in members]}
            steps = [replace(step, constants=edges) if step.name == "bands" else step for step in steps]
        steps = [
            replace(step, by_variable={name: row[required] for name, row in step.by_variable.items()})
            for step in steps
        ]
        return cls(classes, model.required_features_.tolist(), steps, model.support_[required])

    @property
    def table(self) -> pd.DataFrame:
        columns = {name: row for step in self.steps for name, row in step.by_variable.items()}
        return pd.DataFrame(columns, pd.Index(self.variables, dtype=object, name="variable"))

    def to_dict(self) -> dict[str, Any]:
        """Plain numbers, text, lists and dictionaries. Lists by variable follow the order of "variables"."""
        steps = [
            {"step": step.name, "rule": step.rule, **step.constants}
            | {name: row.tolist() for name, row in step.by_variable.items()}
            for step in self.steps
        ]
        return {"format": FORMAT, "classes": self.classes, "variables": self.variables, "steps": steps}

    def lines(self, digits: int = 6, *, used_only: bool = True) -> list[str]:
        """The steps, and then the variables' numbers."""
        lines = [f"The classes are {', '.join(self.classes)}. x is each variable's value."]
        for number, step in enumerate(self.steps, 1):
            lines += wrap(f"{number}. {step.rule}", _WIDTH, subsequent_indent="   ")
            for name, value in step.constants.items():
                lines += wrap(f"     {name} = {_written(value, digits)}", _WIDTH, subsequent_indent=" " * 8)
        table = self.table[self.is_used] if used_only else self.table
        columns = [_padded(["variable", *table.index], str.ljust)]
        columns += [
            _padded([str(name), *(_written(value, digits) for value in row)], str.rjust)
            for name, row in table.items()
        ]
        lines += ["", *map("  ".join, zip(*columns, strict=True))]
        if rest := len(self.variables) - len(table):
            lines.append(
                f"The steps also take {counted(rest, 'further variable')}, whose coefficients are 0."
            )
        return lines

    def __repr__(self) -> str:
        return "\n".join(self.lines())


def short_formula(model: "Model", most_variables: int) -> list[str] | None:
    """The formula's lines, if the model has one that is short enough to read."""
    if model.method.score_rule() is None or not 0 < model.support_.sum() <= most_variables:
        return None
    return model.formula().lines()


def _padded(cells: list[str], pad: Callable[[str, int], str]) -> list[str]:
    width = min(max(map(len, cells)), _WIDTH // 2)
    return [pad(cell, width) for cell in cells]


def _written(value: Any, digits: int) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_written(item, digits) for item in value)}]"
    return value if isinstance(value, str) else f"{value:.{digits}g}"


def _linear_stages(rule: ScoreRule, classes: list[str], positive: int | None) -> list[Stage]:
    stages = []
    if rule.limits is not None:
        stages.append(
            Stage("clip", "x = min(max(x, low), high)", {"low": rule.limits[0], "high": rule.limits[1]})
        )
    total = "intercept + (the sum of coefficient * x over the variables)"
    if len(rule.slopes) == 1:
        scored, sign = (0, -1) if positive == 0 else (1, 1)
        words = f"the score of {classes[scored]} = {total}; that of {classes[1 - scored]} = 0"
        constants = {"scored": classes[scored], "intercept": sign * float(rule.intercepts[0])}
        return [*stages, Stage("log-odds", words, {"coefficient": sign * rule.slopes[0] + 0.0}, constants)]
    slopes = {f"coefficient_{number}": row for number, row in enumerate(rule.slopes, 1)}
    intercepts = {"intercepts": rule.intercepts.tolist()}
    if rule.margins == "classes":
        return [*stages, Stage("scores", f"the score of each class = its {total}", slopes, intercepts)]
    pairs = {"pairs": [list(pair) for pair in combinations(classes, 2)]}
    margins = Stage("margins", f"the margin of each pair = its {total}", slopes, pairs | intercepts)
    return [*stages, margins, Stage(rule.margins, _PAIR_SCORES[rule.margins])]


def _covariate_terms(rule: CovariateRule, *, paired: bool) -> Stage:
    terms = [
        [coding.name, *level] for coding in rule.codings for level in [[own] for own in coding.levels] or [[]]
    ]
    words = (
        "each term is a covariate's number, or 1 if it has that word (in any case) and else 0; "
        "c_i = term i - its mean, or 0 if the covariate is missing"
    )
    words += "; c_i = c_i - (its mean over the samples of the same subject)" if paired else ""
    return Stage("covariates", words, constants={"terms": terms, "means": rule.means.tolist()})


def _covariate_scores(rule: CovariateRule, softening: float) -> Stage:
    words = (
        "each class's score = score / softening + its covariate_intercept + (the sum of its "
        "covariate_slopes * c)"
    )
    constants = {
        "softening": float(softening),
        "covariate_intercepts": rule.intercepts.tolist(),
        "covariate_slopes": rule.slopes.tolist(),
    }
    return Stage("add covariates", words, constants=constants)


def _decision(model: "Model", classes: list[str], temperature: float) -> list[Stage]:
    words = "each class's probability = exp(score / temperature) / (the sum of that over the classes)"
    stages = [Stage("probabilities", words, constants={"temperature": temperature})]
    if (cut_off := model.cut_off_) is not None:
        words = "the class is positive if its probability is above cut_off, and else the likeliest other"
        constants = {"positive": classes[cut_off.positive], "cut_off": cut_off.probability}
        stages.append(Stage("decision", words, constants=constants))
    return stages
