"""The report's tables, as text."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ..diagnostics import PLSView, class_table, misclassified
from ..errors import brief_list, counted
from ..evaluation.conclusion import change_of_panel, stopped_methods
from ..evaluation.result import Comparison
from ..evaluation.substitutes import CLOSE
from .wording import percent, selects

MOST_VARIABLES, MOST_SAMPLES, MOST_CLASSES = 25, 15, 30
_MOST_CHARACTERS, _MOST_NAMED = 160, 5

_Columns = dict[str, tuple[str, Callable[[Any], str]]]  # a frame's column, its heading and its format


@dataclass(frozen=True)
class Table:
    headings: list[str]
    numeric: list[bool]
    rows: list[list[str]]  # a short row's last cell spans the remaining columns
    note: str = ""
    marked: list[str] = field(default_factory=list)  # the first cells of the rows to stress


def text(value: object, limit: int = _MOST_CHARACTERS) -> str:
    whole = str(value)
    return whole if len(whole) <= limit else f"{whole[: limit // 2]}…{whole[-limit // 2 :]}"


def _number(value: float) -> str:
    if np.isinf(value):
        return "∞"
    return (f"{value:,.0f}" if 1000 <= abs(value) < 1e7 else f"{value:#.3g}".rstrip(".")).replace("-", "−")


def _p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def _ends(frame: pd.DataFrame, name: str) -> list[Any]:
    """The columns name_low and name_high as one."""
    pairs = zip(frame[f"{name}_low"], frame[f"{name}_high"], strict=True)
    return [None if pd.isna(low) else (low, high) for low, high in pairs]


def _percent_span(ends: tuple[float, float]) -> str:
    return f"{100 * ends[0]:.1f}–{percent(ends[1])}"


def _table(frame: pd.DataFrame, first: str, columns: _Columns, note: str = "") -> Table:
    """Those of the columns that the frame has values for."""
    shown = {name: column for name, column in columns.items() if name in frame and frame[name].notna().any()}
    cells = [
        ["–" if pd.isna(value) else show(value) for value in frame[name]] for name, (_, show) in shown.items()
    ]
    return Table(
        [first, *(heading for heading, _ in shown.values())],
        [False, *(show is not text for _, show in shown.values())],
        [list(row) for row in zip(map(text, frame.index), *cells, strict=True)],
        note,
    )


def methods(result: Comparison) -> Table:
    frame = result.table
    frame["interval"] = _ends(frame, "interval")
    columns: _Columns = {
        "balanced_error": ("Balanced error", percent),
        "interval": ("95% interval", _percent_span),
        "n_features": ("Variables", "{:,}".format),
        "error": ("Plain error", percent),
        "auc": ("AUC", "{:.3f}".format),
        "p_value": ("p against best", _p_value),
        "test_balanced_error": ("Balanced test error", percent),
        "tuned": ("Tuned", text),
    }
    several = len(frame) > 1
    frame["tuned"] = frame["tuned"].where(frame["tuned"] != "")
    frame.index = frame.index + np.where((frame["reason"] != "") & (frame["status"] == "ok"), "~", "")
    table = _table(frame if several else frame.drop(columns="p_value"), "Method", columns)
    rows = [
        row if outcome.assessment else [row[0], text(f"{outcome.status}: {outcome.reason}", 400)]
        for row, outcome in zip(table.rows, result.methods.values(), strict=True)
    ]
    note = "Balanced error is the mean of the classes' error rates; plain error counts every sample equally."
    if several:
        note += " A small p (McNemar's test) means that a method is worse than the one with the lowest error."
    note = " ".join([note, *stopped_methods(result)])
    return Table(table.headings, table.numeric, rows, note, [text(result.recommended)] if several else [])


def ladder(result: Comparison) -> Table:
    frame = result.ladder
    panels: list[list[str]] = [[], *frame["features"]]
    names = [change_of_panel(before, own, _MOST_NAMED) for before, own in pairwise(panels[:-1])]
    frame["features"] = [*names, counted(len(panels[-1]), result.study.noun)]
    note = "A + adds to the panel above."
    if result.model.preprocessor_.per_sample and (frame["n_required"] > frame["n_features"]).any():
        note += " Each panel needs all the variables measured, from which its own are computed."
    frame = frame.rename(index={frame.index[-1]: "all"}).drop(columns="interval")
    return figures(frame, "At most", note, method=("Model", text), features=("Variables", text))


def figures(frame: pd.DataFrame, first: str, note: str = "", **further: Any) -> Table:
    """A `figure_table`, such as that of the sites."""
    columns: _Columns = {
        "n_samples": ("Samples", "{:,}".format),
        "balanced_error": ("Balanced error", percent),
        "interval": ("95% interval", _percent_span),
        "auc": ("AUC", "{:.3f}".format),
        "auc_interval": ("95% interval", lambda ends: f"{ends[0]:.3f}–{ends[1]:.3f}"),
    }
    spans = frame.assign(interval=_ends(frame, "interval"), auc_interval=_ends(frame, "auc"))
    return _table(spans, first, columns | further, note)


def test_confusion(result: Comparison) -> Table | None:
    table, found = result.test_table, result.test
    if table is None or found is None or len(table.classes) > MOST_CLASSES:
        return None
    columns: _Columns = {str(k): (text(name, 30), "{:,.0f}".format) for k, name in enumerate(result.classes)}
    frame = pd.DataFrame(found.confusion, table.classes, list(columns))
    return _table(
        frame, "True class", columns, "Test samples by their true class and, across, the predicted one."
    )


def classes(result: Comparison, *, with_rates: bool) -> Table:
    frame = class_table(result)
    columns: _Columns = {"samples": ("Samples", "{:,}".format)}
    note = ""
    if with_rates:
        for name in ("sensitivity", "specificity"):
            frame[f"{name}_interval"] = _ends(frame, name)
            columns |= {name: (name.title(), percent), f"{name}_interval": ("95% interval", _percent_span)}
        note = (
            "Sensitivity is the share of a class that was recognised; specificity, the share of the others "
            "not mistaken for it. "
        )
        if result.threshold is not None:
            note += "Here each sample counts as its likeliest class, and not as the cut-off decides. "
        if len(result.methods) > 1:
            note += "Neither allows for the choice among methods. "
    if len(frame) > MOST_CLASSES:
        frame = frame.sort_values("sensitivity", kind="stable") if with_rates else frame
        note += f"Only the {'hardest' if with_rates else 'first'} {MOST_CLASSES} classes are listed."
    return _table(frame.head(MOST_CLASSES), "Class", columns, note)


def explained(view: PLSView) -> Table:
    names = {"r2x": "R²X", "r2y": "R²Y", "q2": "Q²"}
    columns: _Columns = {
        name: (heading, lambda share: f"{share:.3f}".replace("-", "−")) for name, heading in names.items()
    }
    note = "Cumulative. Picking the highest Q² from this table would make it optimistic."
    frame = view.explained
    return _table(
        frame if len(frame) <= 10 else frame.iloc[np.linspace(0, len(frame) - 1, 10).astype(int)],
        "Components",
        columns,
        note,
    )


def variables(result: Comparison, frame: pd.DataFrame) -> Table:
    """`frame` is the top of the variable table."""
    columns: _Columns = {
        "importance": ("Importance", _number),
        "higher_in": ("Higher in" if len(result.classes) == 2 else "Highest in", text),
        "fold_change": (_fold_change_heading(result), _number),
        "effect_size": ("Effect size", _number),
        "q_value": ("q", _p_value),
        "stability": ("Stability", "{:.0%}".format),
        "missing": ("Missing", "{:.0%}".format),
        "coefficient": ("Coefficient", _number),
        "selectivity_ratio": ("Selectivity ratio", _number),
        "substitutes": ("Substitutes", text),
    }
    shown = frame.copy() if selects(result) else frame.drop(columns="stability")
    if "substitutes" in shown:
        shown["substitutes"] = [brief_list(names, 3) or None for names in shown["substitutes"]]
    return _table(shown, "Variable", columns, _variables_note(result, shown, frame.attrs))


def regions(result: Comparison) -> Table | None:
    if (frame := result.regions) is None:
        return None
    columns: _Columns = {
        "n_variables": ("Points used", "{:,}".format),
        "peak": ("Most important point", text),
        "importance": ("Its importance", _number),
    }
    note = "Neighbouring points stand in for each other, so they count as one region."
    if selects(result):
        columns["stability"] = ("Stability", "{:.0%}".format)
        note += " Stability: the share of the outer folds that also selected a point in it, or next to it."
    else:
        note += " The model uses all points; these are the most important."
    return _table(frame.head(MOST_VARIABLES), "Region", columns, note)


def _fold_change_heading(result: Comparison) -> str:
    """With its direction, or 0.2 beside 'higher in' the other class reads as a contradiction."""
    if result.positive is None:
        return "Fold change"
    below = text(result.classes[1 - result.positive]) if len(result.classes) == 2 else "rest"
    return f"Fold change, {text(result.classes[result.positive])} / {below}"


def _variables_note(result: Comparison, frame: pd.DataFrame, meaning: dict) -> str:
    used, measure = result[result.recommended].n_features, meaning["importance"]
    notes = [f"The top {len(frame)} of the model's {used:,} variables."] if len(frame) < used else []
    notes.append(
        f"Importance: {measure if measure.startswith(('F ', 'VIP')) else measure[0].lower() + measure[1:]}."
    )
    if frame["fold_change"].notna().any():
        above = "the highest class" if result.positive is None else text(result.classes[result.positive])
        notes.append(
            f"Fold change: the mean of {above} over that of the rest; "
            "it means little if the values are logarithms already."
        )
    notes.append(
        "Effect size: the difference in standard deviations within the classes. q: the false discovery rate "
        "among all the variables, each tested on its own."
    )
    if "stability" in frame:
        notes.append(
            "Stability: the share of the outer folds that also selected the variable or a substitute, which "
            f"is one that correlates with it by at least {CLOSE}."
        )
    if "coefficient" in frame:
        notes.append(f"Coefficients are per {meaning['unit']}.")
    if "selectivity_ratio" in frame:
        notes.append("Selectivity ratio: a variable's predictive variance over the rest of its variance.")
    return " ".join(notes)


def samples(result: Comparison) -> Table:
    frame, repeats = misclassified(result), len(result.repeats)
    columns: _Columns = {"class": ("Class", text), "predicted": ("Taken for", text)}
    if repeats > 1:
        columns["wrong"] = ("Wrong", lambda share: f"{round(share * repeats)} of {repeats}")
    columns["probability"] = ("Probability of own class", "{:.2f}".format)
    note = f"{counted(len(frame), 'sample was', 'samples were')} misclassified"
    note += " at least once" if repeats > 1 else ""
    note += f"; these are the worst {MOST_SAMPLES}" if len(frame) > MOST_SAMPLES else ""
    note += ". A label may be wrong, but being hard is no reason to drop a sample."
    if np.array_equal(result.study.ids, np.arange(len(result.study.ids))):
        note += " Rows are numbered from 0."
    return _table(frame.head(MOST_SAMPLES), "Sample", columns, note)
