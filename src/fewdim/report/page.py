"""One self-contained HTML page from a result."""

from collections.abc import Iterable
from dataclasses import replace
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from ..diagnostics import PLSView, pls_view, variable_table
from ..diagnostics.sources import is_pls
from ..errors import InputError
from ..evaluation import conclusion
from ..evaluation.performance import figure_table
from ..evaluation.result import Comparison
from ..io.output import PathLike, check_output, replacing
from . import tables, wording
from .figures import draw_all

_MOST_NOTES, _MOST_NAMED = 50, 5
_SHORT_FORMULA, _MOST_NUMBERS = 50, 10_000


def write_report(
    result: Comparison,
    path: PathLike,
    *,
    title: str | None = None,
    notes: Iterable[str] = (),
    command: str | None = None,
) -> None:
    """Write the report of a comparison as one HTML file that needs no network and no JavaScript.

    Parameters
    ----------
    result : what `compare` or `evaluate` returned
    title : the page's heading, such as the name of the data
    notes : sentences on what was left out when the data were read, such as a table's `notes`
    command : the command line that gave the result
    """
    require_result(result)
    check_output(path)
    view = pls_view(result)
    every_note = list(dict.fromkeys([*([notes] if isinstance(notes, str) else notes), *result.notes]))
    page = _template().render(
        title=tables.text(title or "Can the classes be told apart?"),
        command=command and tables.text(command, 5000),
        notes=[tables.text(note, 2000) for note in every_note[:_MOST_NOTES]],
        more_notes=max(0, len(every_note) - _MOST_NOTES),
        pictures=draw_all(result, view),
        **_always(result, view),
        **(_findings(result) if result.has_findings else {}),
    )
    with replacing(path) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="replace")


def require_result(result: object) -> None:
    if not isinstance(result, Comparison):
        raise InputError(f"This needs the result of compare or evaluate; got {type(result).__name__}.")


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    # Matplotlib has escaped the text in its SVG; only the XML preamble must go.
    environment.filters["inline"] = lambda svg: Markup(svg[svg.index("<svg") :])
    page, style = (files(__package__).joinpath(name).read_text("utf-8") for name in ("page.html", "page.css"))
    return environment.from_string(page, {"style": Markup(style)})


def _always(result: Comparison, view: PLSView) -> dict[str, Any]:
    findings = result.has_findings
    return {
        "result": result,
        "findings": findings,
        "summary": wording.data_summary(result),
        "headline": wording.headline(result),
        "answer": wording.answer(result),
        "objections": [tables.text(sentence, 2000) for sentence in conclusion.objections(result)],
        "remarks": [tables.text(sentence, 2000) for sentence in conclusion.remarks(result)],
        "design_tables": _design_tables(result),
        "method_table": tables.methods(result),
        "class_table": tables.classes(result, with_rates=findings),
        "view_introduction": f"{wording.view_introduction(result)} {view.note}",
        "explained_table": tables.explained(view),
        "methods_paragraph": wording.methods_paragraph(result),
    }


def _design_tables(result: Comparison) -> list[tuple[str, tables.Table]]:
    """With their headings."""
    found = []
    if (sites := result.sites) is not None:
        note = "A site of one class has that class's error, and no AUC." if sites["auc"].hasnans else ""
        found.append(("Each site, held out in turn", tables.figures(sites, "Site", note)))
    if (covariates := result.covariates) is not None:
        p_value = conclusion.p_equals(covariates.attrs["p_value"])
        note = f"On the same folds. A paired test of the gain in Brier score gives {p_value}."
        found.append(("What the variables add to the covariates", tables.figures(covariates, "Model", note)))
    if result.test is not None and result.has_findings:
        frame = figure_table({result.recommended: result.test.figures()}, "").assign(
            n_samples=len(result.test.y)
        )
        found.append(("The test set", tables.figures(frame, "Model")))
        if confusion := tables.test_confusion(result):
            found.append(("Its predictions", confusion))
    return found


def _findings(result: Comparison) -> dict[str, Any]:
    huge, found = wording.is_huge(result), result[result.recommended]
    top = variable_table(result, tables.MOST_VARIABLES, selectivity=not huge)
    regions = result.regions
    ranked = top.index if regions is None else regions.index
    own_error, quoted = wording.percent(found.balanced_error), wording.percent(result.balanced_error)
    return {
        "key_figures": _key_figures(result),
        "leading": [tables.text(name, 60) for name in ranked[:_MOST_NAMED]],
        "noun": "variable" if regions is None else "region",
        "n_used": found.n_features if regions is None or not wording.selects(result) else len(regions),
        "formula": _formula(result),
        "own_error": own_error if own_error != quoted else None,
        "quoted_error": quoted,
        "final_method": wording.final_method(result),
        "too_large": huge and is_pls(result.model),
        "ladder_table": tables.ladder(result) if wording.has_ladder(result) else None,
        "variable_table": tables.regions(result) or tables.variables(result, top),
        "sample_table": tables.samples(result),
    }


def _formula(result: Comparison) -> dict[str, str | None] | None:
    """To read; and in full, unless that would swamp the page."""
    if result.model.method.score_rule() is None:
        return None
    formula = result.model.formula()
    formula = replace(formula, variables=[tables.text(name) for name in formula.variables])
    is_short, fits = formula.is_used.sum() <= _SHORT_FORMULA, formula.table.size <= _MOST_NUMBERS
    return {
        "short": "\n".join(formula.lines()) if is_short else None,
        "whole": "\n".join(formula.lines(15, used_only=False)) if fits else None,
    }


def _key_figures(result: Comparison) -> list[tuple[str, str]]:
    found = result[result.recommended]
    figures = [
        (
            wording.percent(result.balanced_error),
            f"{'validated' if result.verdict == 'test-disagrees' else 'expected'} balanced error",
        ),
        (f"{found.n_features:,}", result.study.noun + ("" if found.n_features == 1 else "s")),
    ]
    if found.auc is not None:
        figures.append((f"{found.auc:.2f}", "AUC"))
    if result.positive is not None:
        rates, name = (
            result.decisions.rates(result.positive),
            tables.text(result.classes[result.positive], 40),
        )
        name += "" if result.threshold is None else ", at the cut-off"
        figures += [
            (wording.percent(rates[rate]), f"observed {rate}, {name}")
            for rate in ("sensitivity", "specificity")
        ]
    if found.test_balanced_error is not None:
        figures.append((wording.percent(found.test_balanced_error), "balanced error on the test set"))
    if result.permutation:
        figures.append((f"{result.permutation.p_value:.2g}", "permutation p-value"))
    return figures
