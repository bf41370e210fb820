"""Which figures a result gets, with their captions."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import matplotlib.style

from .. import plots
from ..diagnostics.sources import is_pls
from ..diagnostics.view import PLSView
from ..errors import listing
from ..evaluation.intervals import with_interval
from ..evaluation.result import Comparison
from ..model.pls_domain import Domain
from ..plots.classes import MOST_POINTS
from ..plots.differences import Q_LIMIT
from ..plots.paths import has_path, projection_of
from ..plots.svg import svg_text
from ..preprocessing.spectral_steps import Pretreatment
from .tables import text
from .wording import has_ladder, is_huge, selects

NAMES = (
    "ladder",
    "errors",
    "error-by-size",
    "permutations",
    "sites",
    "confusion",
    "roc",
    "tuning",
    "eigenvalues",
    "scores-fitted",
    "scores-held-out",
    "explained",
    "opls",
    "outliers",
    "importance",
    "top-variables",
    "stability",
    "coefficients",
    "volcano",
    "spectra",
    "spectra-pretreated",
)

# Matplotlib's settings are global, so two reports at once would restore each other's.
_DRAWING = threading.Lock()


@dataclass(frozen=True)
class Picture:
    title: str
    caption: str
    svg: str


_Plan = tuple[str, Callable[[], Any], str, str]  # name, how to draw it, title, caption


def draw_all(result: Comparison, view: PLSView) -> dict[str, Picture]:
    """The figures by name. They look the same whatever the user's Matplotlib settings."""
    plans = [*_comparison(result), *_scores(result, view), *_spectra(result)]
    if result.has_findings:
        plans += [*_model(result), *_pls(result, view), *_variables(result)]
    with _DRAWING, matplotlib.style.context("default"):
        return {
            name: Picture(title, caption, svg_text(draw().figure, name))
            for name, draw, title, caption in plans
        }


def _comparison(result: Comparison) -> Iterator[_Plan]:
    if has_ladder(result):
        caption = (
            "Each panel was chosen anew in every fold. The last point is the model expected to err least."
        )
        yield "ladder", partial(plots.ladder, result), "Error by number of variables", caption
    caption = "Lower is better. Lines are 95% intervals; one that reaches the dashed line may be guessing."
    yield "errors", partial(plots.errors, result), "Error on held-out samples", caption
    sizes = {outcome.assessment.n_features for outcome in result.methods.values() if outcome.assessment}
    if result.has_findings and len(sizes - {0}) > 1:
        caption = "Methods towards the lower left do more with less."
        yield "error-by-size", partial(plots.error_by_size, result), "Error and number of variables", caption
    if result.new_sites:
        caption = "Each site was predicted by a model of the others. Lines are 95% intervals."
        yield "sites", partial(plots.sites, result), "Error at a new site", caption
    if result.permutation:
        caption = "All tuning and selection were repeated for each shuffle."
        if len(result.methods) > 1:
            caption += " Every score is the best among the methods, so none estimates accuracy."
        yield "permutations", partial(plots.permutations, result), "Permutation test", caption


def _model(result: Comparison) -> Iterator[_Plan]:
    caption = "Held-out samples, averaged over the repeats" if len(result.repeats) > 1 else "Held-out samples"
    caption += ". Darker cells hold more of their true class."
    yield "confusion", partial(plots.confusion, result), "Which classes are confused", caption
    found = result[result.recommended]
    if found.auc is not None and found.auc_interval is not None:
        two = len(result.classes) == 2
        caption = "The area under the curve" if two else "Each class against the rest. The mean area"
        caption += f" is {with_interval(found.auc, found.auc_interval)}. Shading is a pointwise 95% band."
        yield "roc", partial(plots.roc, result), "ROC on held-out samples", caption
    if has_path(result):
        caption = "These scores guided the choice, so they flatter it: they are not error estimates."
        caption += " Small differences are noise, so the choice need not be the best."
        yield "tuning", partial(plots.tuning, result), "How the model was tuned", caption
    if (projection := projection_of(result.model)) and len(projection.eigenvalues_) > 1:
        caption = "The model uses the darker directions."
        yield "eigenvalues", partial(plots.eigenvalues, result), "Directions between the classes", caption


def _scores(result: Comparison, view: PLSView) -> Iterator[_Plan]:
    caption = "The model has seen these labels. With many variables, such a plot separates even noise."
    yield "scores-fitted", partial(plots.scores, view, held_out=False), "Fitted scores", caption
    caption = "Each sample is placed by a model that never saw it. Trust this one."
    if result.has_findings:
        caption += " It shows two components only, and the model may use more."
    if len(view.y) > MOST_POINTS:
        caption += f" About {MOST_POINTS:,} samples are drawn."
    yield "scores-held-out", partial(plots.scores, view), "Held-out scores", caption
    caption = (
        "R²X and R²Y are the fitted shares of the variables and of the classes. Q² is R²Y for held-out "
        "samples: near or below 0, nothing is predicted."
    )
    yield "explained", partial(plots.explained, view), "R² and Q²", caption


def _spectra(result: Comparison) -> Iterator[_Plan]:
    preprocessor = result.model.preprocessor_
    if not preprocessor.is_spectral:
        return
    caption = "Each class's mean" + (", with one standard deviation." if len(result.classes) <= 7 else ".")
    yield "spectra", partial(plots.spectra, result), "The spectra", caption
    if preprocessor.has(Pretreatment):
        draw = partial(plots.spectra, result, pretreated=True)
        yield "spectra-pretreated", draw, "As the model sees them", f"After {preprocessor.describe()}."


def _pls(result: Comparison, view: PLSView) -> Iterator[_Plan]:
    if not is_pls(result.model):
        return
    if view.opls_held_out is not None and view.opls_held_out[:, 1].any():
        caption = "The same model, turned so that all that predicts the class lies along the horizontal axis."
        yield "opls", partial(plots.scores, view, opls=True), "OPLS-DA view, held out", caption
    if result.model.domain_ is not None and not is_huge(result):
        caption = f"The limits are those for new samples. {_outside(result, result.model.domain_)}"
        yield "outliers", partial(plots.outliers, result), "Unusual samples", caption


def _outside(result: Comparison, domain: Domain) -> str:
    scores = result.model.outlier_scores(result.study.data.rows)
    ids = result.study.ids[((scores["t2"] > domain.t2_limit) | (scores["q"] > domain.q_limit)).to_numpy()]
    if not len(ids):
        return "No sample lies past one."
    return f"Past a limit, so unlike the rest: {listing((text(name, 40) for name in ids), 6)}."


def _variables(result: Comparison) -> Iterator[_Plan]:
    rule = result.model.linear_rule()
    caption = "From the model fitted on all samples."
    if not (rule or result.model.importance()):
        caption = (
            "This method gives no weights, so this is how well each variable separates the classes alone."
        )
    yield "importance", partial(plots.importance, result), "Importance", caption
    caption = "Each class's median" + (
        ", with a line over its middle half." if len(result.classes) <= 6 else "."
    )
    yield "top-variables", partial(plots.top_variables, result), "The top variables by class", caption
    if selects(result):
        caption = "How often the folds chose each variable or a close substitute. A low share suggests luck."
        yield "stability", partial(plots.stability, result), "Stability of the selection", caption
    if rule and len(result.classes) == 2 and result.positive is not None:
        caption = f"Per {rule.unit}. Positive values point to {text(result.classes[result.positive])}."
        yield "coefficients", partial(plots.coefficients, result), "Coefficients", caption
    n_found = int((result.effects.q_values <= Q_LIMIT).sum())
    caption = f"Each variable on its own, under the design. q is at most {Q_LIMIT} for {n_found:,} of them."
    yield "volcano", partial(plots.volcano, result), "Which variables differ at all", caption
