"""A comparison as text: the methods, the conclusion, the variables, the classes."""

from typing import Any

import pandas as pd

from ..diagnostics.variables import variable_table
from ..errors import brief_list, counted
from ..evaluation.conclusion import change_of_panel, stopped_methods
from ..evaluation.result import Comparison, describe_tuning
from ..model.formula import short_formula
from ..model.model import Model
from . import terminal
from .terminal import figure

_LEGEND = "p: McNemar's test against the lowest balanced error. * recommended."
_FIGURES = ["balanced", "95% interval", "AUC", "95% interval"]
_MOST_VARIABLES, _MOST_NAMED = 20, 5
_MOST_CONFUSED_CLASSES, _LONGEST_FORMULA = 8, 50


def print_result(result: Comparison, one_method: bool, *, with_formula: bool) -> None:
    content = result.to_dict()
    terminal.heading(result.conclusion())
    if result.permutation:
        _print_permutation(
            content["permutation"], result.recommended if one_method else "the best method run"
        )
    if result.has_findings and len(content["ladder"]) > 1:
        _print_ladder(result, content["ladder"])
    if result[result.recommended].n_features and not result.is_overturned:
        _print_variables(result)
        if with_formula and result.has_findings:
            _print_formula(result.model)
        _print_classes(result, content["recommended"])
        if content["test"]:
            _print_test(content["test"], [str(name) for name in result.classes])
    _print_designs(content)
    folds, repeats, seed = (content["validation"][key] for key in ("folds", "repeats", "seed"))
    terminal.heading(f"Nested cross-validation: {folds} folds, {counted(repeats, 'repeat')}, seed {seed}")
    _print_methods(content["methods"], None if one_method else result.recommended, stopped_methods(result))
    if figure(result.balanced_error) != figure(result[result.recommended].balanced_error):
        terminal.say("The conclusion allows for the choice among models; this table does not.", "dim")


def _print_formula(model: Model) -> None:
    if (lines := short_formula(model, _LONGEST_FORMULA)) is None:
        return
    terminal.heading("The formula, rounded (--export writes every digit)")
    for line in lines:
        terminal.line(line)


def _print_ladder(result: Comparison, rungs: list[dict[str, Any]]) -> None:
    noun = result.study.noun
    terminal.heading(f"What each number of {noun}s achieves")
    rows, before = [["at most", *_FIGURES[:3], "model", f"{noun}s"]], list[str]()
    for rung in rungs:
        is_all, names = rung is rungs[-1], rung["features"]
        listed = counted(len(names), noun) if is_all else change_of_panel(before, names, _MOST_NAMED)
        rows.append(["all" if is_all else f"{rung['size']:,}", *_figures(rung)[:3], rung["method"], listed])
        before = names
    terminal.table(rows, left=(4, 5))
    advice = (
        "--max-variables K saves the best model within that size; 'fit --method panel' with it, just "
        "that size."
    )
    if result.model.preprocessor_.per_sample and any(
        rung["n_required"] > rung["n_features"] for rung in rungs
    ):
        advice += " Each needs all the variables measured, from which its own are computed."
    terminal.say(advice, "dim")


def _print_designs(content: dict[str, Any]) -> None:
    if sites := content["sites"]:
        terminal.heading("Each site, held out in turn")
        rows = [[site["name"], f"{site['n_samples']:,}", *_figures(site)] for site in sites]
        terminal.table([["site", "samples", *_FIGURES], *rows])
    if covariates := content["covariates"]:
        terminal.heading("What the variables add to the covariates")
        rows = [[name, *_figures(covariates[name])] for name in ("covariates", "variables", "both")]
        terminal.table([["model", *_FIGURES], *rows])


def _figures(own: dict[str, Any]) -> list[str]:
    return [
        figure(own["balanced_error"]),
        _span(own["interval"]),
        figure(own["auc"]),
        _span(own["auc_interval"]),
    ]


def _span(interval: list[float] | None) -> str:
    return "-".join(map(figure, interval or []))


def _print_test(test: dict[str, Any], predicted: list[str]) -> None:
    terminal.heading("The test set")
    terminal.table([["samples", *_FIGURES], [f"{test['n_samples']:,}", *_figures(test)]], left=())
    if len(test["classes"]) <= _MOST_CONFUSED_CLASSES:
        rows = [
            [name, *map(str, counts)] for name, counts in zip(test["classes"], test["confusion"], strict=True)
        ]
        terminal.table([["true, then predicted", *predicted], *rows])


def _cells(row: dict[str, Any]) -> dict[str, str]:
    """A method's figures under their headings."""
    if row["status"] != "ok":
        return {}
    return {
        "error": figure(row["error"]),
        "balanced": figure(row["balanced_error"]),
        "95% interval": _span(row["interval"]),
        "p": terminal.p_value(row["p_value"]),
        "AUC": figure(row["auc"]),
        "vars": f"{row['n_features']:,}",
    } | ({} if row["test_error"] is None else {"test": figure(row["test_balanced_error"])})


def _print_methods(rows: list[dict[str, Any]], recommended: str | None, stopped: list[str]) -> None:
    cells = [_cells(row) for row in rows]
    headings = [heading for heading in max(cells, key=len) if recommended or heading != "p"]
    names = [
        row["name"] + ("*" if row["name"] == recommended else "~" if row.get("stopped") else "")
        for row in rows
    ]
    body = [[name, *(own.get(key, "") for key in headings)] for name, own in zip(names, cells, strict=True)]
    header, *lines = terminal.aligned([["method", *headings], *body])
    tuned = [describe_tuning(row.get("tuned", {})).replace("–", "-") for row in rows]
    beside = any(tuned) and len(header) + 2 + max(map(len, ["tuned", *tuned])) <= terminal.width()
    terminal.line(f"{header}  tuned" if beside else header, "dim")
    for row, name, text, choice in zip(rows, names, lines, tuned, strict=True):
        if row["status"] == "ok":
            terminal.line(
                (f"{text}  {choice}" if beside else text).rstrip(),
                "bold" if row["name"] == recommended else "",
            )
        else:
            terminal.say(f"{name.ljust(max(map(len, ['method', *names])))}  {row['status']}: {row['reason']}")
    if recommended:
        terminal.say(_LEGEND, "dim")
    for sentence in stopped and [*stopped, "A method that --methods names runs in full."]:
        terminal.say(sentence, "dim")
    if "test" in headings:
        terminal.say("test: the balanced error on the test set.", "dim")
    if any(tuned) and not beside:
        terminal.line()
        choices = [[row["name"], choice] for row, choice in zip(rows, tuned, strict=True) if choice]
        terminal.table([["method", "tuned"], *choices], left=(0, 1))


def _print_permutation(test: dict[str, Any], subject: str) -> None:
    count = counted(test["n_permutations"], "permutation")
    terminal.say(f"Permutation test of {subject}: p = {test['p_value']:.3g}, from {count}.")


def _print_variables(result: Comparison) -> None:
    used, noun, regions = result[result.recommended].n_features, result.study.noun, result.regions
    selects = used < result.study.n_candidates
    if selects:
        terminal.heading(f"The {counted(used, noun)} of {result.recommended}")
    else:
        terminal.heading(f"{result.recommended} uses all the {noun}s ({used:,}).")
    if not (selects or result.has_findings):
        return
    if regions is None:
        _print_ranking(variable_table(result, _MOST_VARIABLES, selectivity=False), selects)
    else:
        _print_regions(regions.head(_MOST_VARIABLES), result.importance.name, selects)
    if (rest := (used if regions is None else len(regions)) - _MOST_VARIABLES) > 0:
        terminal.say(f"and {rest:,} more, which --json and --export list.")


def _print_regions(regions: pd.DataFrame, importance: str, with_stability: bool) -> None:
    legend = f"Neighbouring points count as one region. Importance: {importance}, at the peak."
    columns = {"importance": [f"{value:,.2f}" for value in regions["importance"]]}
    if with_stability:
        legend += " Stability: the share of the outer folds that also chose a point in it, or next to it."
        columns["stability"] = [f"{share:.0%}" for share in regions["stability"]]
    columns |= {
        "points": list(map(str, regions["n_variables"])),
        "peak": list(regions["peak"]),
        "region": list(regions.index),
    }
    terminal.say(legend, "dim")
    terminal.table([list(columns), *zip(*columns.values(), strict=True)], left=(len(columns) - 1,))


def _print_ranking(top: pd.DataFrame, with_stability: bool) -> None:
    legend = f"Importance: {top.attrs['importance']}. q: the false discovery rate of the variable on its own."
    columns = {
        "importance": [f"{value:,.2f}" for value in top["importance"]],
        "highest in": list(map(str, top["higher_in"])),
        "q": list(map(terminal.p_value, top["q_value"])),
    }
    if with_stability:
        legend += " Stability: the share of the outer folds that also chose it, or a close substitute."
        columns["stability"] = [f"{share:.0%}" for share in top["stability"]]
    others = top["substitutes"] if "substitutes" in top else [[]] * len(top)
    columns["variable"] = [
        f"{name} (or {brief_list(own, 2)})" if own else str(name)
        for name, own in zip(top.index, others, strict=True)
    ]
    terminal.say(legend, "dim")
    terminal.table([list(columns), *zip(*columns.values(), strict=True)], left=(1, len(columns) - 1))


def _print_classes(result: Comparison, recommended: dict[str, Any]) -> None:
    found, names = result.decisions, [str(name) for name in result.classes]
    rows = [["class", "samples", "recall"]] + [
        [name, f"{counts.sum():,.0f}", figure(recall)]
        for name, counts, recall in zip(names, found.confusion, found.recall, strict=True)
    ]
    terminal.heading("Held-out samples by true class" + (", at the cut-off" if result.threshold else ""))
    if len(names) <= _MOST_CONFUSED_CLASSES:
        averaged = len(result.repeats) > 1
        meaning = "On the right, what they were predicted as"
        terminal.say(f"{meaning} (mean of the repeats)." if averaged else f"{meaning}.", "dim")
        rows = _with_confusion(rows, [[f"{n:,.{int(averaged)}f}" for n in row] for row in found.confusion])
    terminal.table(rows)
    if "positive" in recommended:
        rates = ", ".join(
            f"{name} {figure(recommended[name])} ({_span(recommended[f'{name}_interval'])})"
            for name in ("sensitivity", "specificity")
        )
        terminal.say(f"With {recommended['positive']!r} as positive: {rates}. --positive names the class.")
    if recommended["auc"] is not None:
        terminal.say(f"AUC {figure(recommended['auc'])} ({_span(recommended['auc_interval'])}).")


def _with_confusion(rows: list[list[str]], counts: list[list[str]]) -> list[list[str]]:
    """The columns are headed by the classes' names, or by numbers where the names are too wide."""
    header, body = rows[0], [row + own for row, own in zip(rows[1:], counts, strict=True)]
    named = [header + [row[0] for row in body], *body]
    if len(terminal.aligned(named)[0]) <= terminal.width():
        return named
    numbers = [f"({place + 1})" for place in range(len(body))]
    return [header + numbers] + [[f"{n} {row[0]}", *row[1:]] for n, row in zip(numbers, body, strict=True)]
