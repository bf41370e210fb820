"""The report's sentences."""

import platform
from collections.abc import Iterator
from importlib.metadata import version

from .. import __version__
from ..checks.difference import N_PERMUTATIONS
from ..diagnostics.sources import is_pls
from ..errors import counted
from ..evaluation.conclusion import p_equals
from ..evaluation.ladder import DOUBLING_COST
from ..evaluation.methods import BASELINE
from ..evaluation.notes import Imputed
from ..evaluation.result import Comparison, describe_tuning

# Above this, a diagnostic that reads every cell would take longer than the whole report may.
_HUGE_CELLS = 5_000_000
_LIBRARIES = {"NumPy": "numpy", "SciPy": "scipy", "scikit-learn": "scikit-learn", "Numba": "numba"}

HEADLINES = {
    "beats-baseline": "The classes can be told apart.",
    "weak": "The classes differ, but these samples cannot show how useful a classifier is.",
    "confounded": "The result is confounded.",
    "test-disagrees": "The test set disagrees with the validation.",
    "no-evidence": "These data do not show that the classes can be told apart.",
    "too-few": "There are too few samples to judge.",
}


def has_ladder(result: Comparison) -> bool:
    return result.has_findings and len(result.choices.rungs) > 1


def is_huge(result: Comparison) -> bool:
    return result.study.data.X.size > _HUGE_CELLS


def selects(result: Comparison) -> bool:
    """Whether the model, or any fold's, left a variable out."""
    found = result[result.recommended]
    sizes = [len(columns) for columns in found.fold_columns if columns is not None]
    return found.model.method.selects and min([found.n_features, *sizes]) < result.study.n_candidates


def percent(share: float) -> str:
    return f"{share:.1%}"


def data_summary(result: Comparison) -> str:
    data = result.study.data
    groups = f" in {counted(data.design.n_groups, 'group')}" if data.design.n_groups else ""
    variables = counted(result.study.n_variables, "variable")
    return f"{counted(len(data.y), 'sample')}{groups}, {variables} and {data.n_classes} classes"


def headline(result: Comparison) -> str:
    return HEADLINES[result.verdict].replace("sample", result.study.data.design.unit)


def answer(result: Comparison) -> str:
    """What follows the headline."""
    guessing = f"Guessing gets {percent(result.chance)} wrong."
    if result.verdict == "too-few":
        return f"The classes may or may not differ: not even a perfect score would prove it. {guessing}"
    if result.is_overturned:
        return "The errors below are therefore no evidence about the classes."
    if not result.has_findings:
        return f"{_why_not(result)} {guessing} A weak difference could still show with more samples."
    low, high = map(percent, result.interval)
    description = result.methods[result.recommended].description
    name = description if description == result.recommended else f"{result.recommended} ({description})"
    model, error = f"{name} with {_variables_used(result)}", percent(result.balanced_error)
    terms = f"with each class counting equally (95% interval {low} to {high}). {guessing}"
    if result.verdict == "beats-baseline":
        samples = "new samples from these sites" if result.study.site_names else "new samples"
        return f"Use {model}. Expect it to get {error} of {samples} wrong, {terms}"
    caution = " Treat its variables as leads." if result.verdict == "weak" else ""
    return f"The best model is {model}. It got {error} of the held-out samples wrong, {terms}{caution}"


def _why_not(result: Comparison) -> str:
    if result.model.covariates_:
        return "The variables added nothing clear to the covariates."
    if any(result[name].interval[1] < result.chance for name in _ran(result)):
        return (
            "The lowest error looks better than guessing, but not once the choice of method is allowed for."
        )
    tried = "No method did" if result.recommended == BASELINE else f"{result.recommended} did not do"
    return f"{tried} clearly better than guessing on samples that it had not seen."


def final_method(result: Comparison) -> str:
    """Such as 'nearest neighbours (k = 7)'."""
    tuned = describe_tuning({f"{name} =": value for name, value in result.model.tuned().items()})
    return result.methods[result.recommended].description + (f" ({tuned})" if tuned else "")


def _variables_used(result: Comparison) -> str:
    used, available = result[result.recommended].n_features, result.study.n_candidates
    whole = {1: "the one variable", 2: "both variables"}.get(used, f"all {used:,} variables")
    variables = f"{used:,} of the {available:,} variables" if used < available else whole
    variables = variables.replace("variable", result.study.noun)
    return f"{variables} and the covariates" if result.model.covariates_ else variables


def view_introduction(result: Comparison) -> str:
    """How the PLS model behind the score plots relates to the recommended one."""
    if not result[result.recommended].n_features:
        opening = "These plots show a PLS model of all the variables."
    elif is_pls(result.model) and len(result.model.members()) == 1:
        opening = "These plots show the model's PLS components."
    else:
        actual = (
            "has one PLS model for each pair of classes" if is_pls(result.model) else "is not a PLS model"
        )
        opening = f"The recommended method {actual}, so these plots show one PLS model of its variables."
    return (
        f"{opening} For the held-out scores and Q², preprocessing and PLS were refitted in each outer "
        "fold, on that fold's own variables. Ellipses cover 95% of a class, if it is Gaussian."
    )


def methods_paragraph(result: Comparison) -> str:
    """For a paper."""
    sentences = [
        _data(result),
        _validation(result),
        *_design(result),
        _choice(result),
        _outcome(result),
        *_checks(result),
    ]
    libraries = ", ".join(f"{name} {version(package)}" for name, package in _LIBRARIES.items())
    software = f"fewdim {__version__} (Python {platform.python_version()}, {libraries})"
    return " ".join(
        [*filter(None, sentences), f"The analysis used {software} with random seed {result.seed}."]
    )


def _data(result: Comparison) -> str:
    text = f"The data had {data_summary(result)}. Preprocessing: {result.preprocessing}."
    if any(isinstance(note, Imputed) for note in result.notes):
        fill = result.model.preprocessor_.describe_gaps()
        text += f" Missing values were replaced by {fill}, learned from the training samples."
    return text


def _ran(result: Comparison) -> list[str]:
    return [
        name
        for name, outcome in result.methods.items()
        if outcome.assessment and name != BASELINE and not outcome.method
    ]


def _validation(result: Comparison) -> str:
    repeats = f" with {len(result.repeats)} repeats" if len(result.repeats) > 1 else ""
    groups = ", keeping each group within one fold" if result.study.data.design.n_groups else ""
    descriptions = [result.methods[name].description for name in _ran(result) or [BASELINE]]
    is_raced = any(result[name].stopped for name in _ran(result))
    return (
        f"We assessed {counted(len(descriptions), 'classifier')} ({'; '.join(descriptions)}) by nested "
        f"{len(result.repeats[0])}-fold cross-validation{repeats}{groups}. Preprocessing, tuning and "
        "variable selection were learned from the training samples of each fold alone. Performance is the "
        "balanced error, the mean of the classes' error rates, with a 95% Agresti–Coull interval on the "
        "effective sample size, reduced for the overlap of the training sets."
    ) + (" Classifiers that were too far behind to be chosen were stopped early." if is_raced else "")


def _design(result: Comparison) -> Iterator[str]:
    design = result.study.data.design
    if design.paired:
        yield "Samples were centred within their subjects."
    if design.sites is not None:
        yield (
            f"The {len(result.study.site_names)} sites were evened out among the training classes, and "
            "errors and AUCs compare samples of one site only. Each site was also held out in turn."
        )
    if design.codings:
        yield (
            f"Variables were adjusted linearly for {', '.join(coding.name for coding in design.codings)}, "
            "and the classifier's calibrated scores were added to a logistic regression on these."
        )
    yield (
        f"A permutation test for any difference, on the largest shares of the variables' variances that the "
        f"classes explain ({N_PERMUTATIONS} permutations within the design), gave {p_equals(result.p_value)}."
    )


def _choice(result: Comparison) -> str:
    if len(_ran(result)) < 2 or not result.has_findings:
        return ""
    return (
        f"We chose the model with the least error plus {DOUBLING_COST} for each doubling of its variables. "
        "Methods other than the panels and the ridge ensemble had to lead by a standard error. The error "
        "was corrected for that choice by bootstrapping the out-of-fold predictions."
    )


def _outcome(result: Comparison) -> str:
    chance = f"the {result.chance:.3f} expected by chance"
    if result.verdict == "too-few":
        return f"The data were too few for any error to be shown to lie below {chance}."
    if result.is_overturned:
        return "The result was confounded, and is no evidence about the classes."
    if not result.has_findings:
        return f"The balanced error was not shown to lie below {chance}."
    low, high = result.interval
    return (
        f"The final model, {final_method(result)}, used "
        f"{_variables_used(result)} and had a balanced error of {result.balanced_error:.3f} "
        f"(95% interval {low:.3f} to {high:.3f}), against {chance}."
    )


def _checks(result: Comparison) -> list[str]:
    sentences, on_test = [], result[result.recommended].test_balanced_error
    if on_test is not None and result.has_findings:
        sentences.append(f"On a separate test set, which took no part in the choice, it was {on_test:.3f}.")
    if result.threshold is not None and result.has_findings:
        sentences.append(
            f"The cut-off for a specificity of {result.threshold.cut_off.specificity:g} was set on held-out "
            "scores; its sensitivity was estimated in each fold with the cut-off of the other folds."
        )
    if test := result.permutation:
        count = counted(len(test.null_scores), "permutation")
        sentences.append(
            f"A test with {count} of the labels, each repeating the analysis, gave p = {test.p_value:.2g}."
        )
    return sentences
