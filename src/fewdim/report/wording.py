"""The report's sentences."""

import platform
from importlib.metadata import version

from .. import __version__
from ..diagnostics.sources import (
    is_pls,
)
from ..errors import counted
from ..evaluation.methods import BASELINE
from ..evaluation.notes import Imputed
from ..evaluation.result import Comparison, describe_tuning

# Above this, a diagnostic that reads every cell would take longer than the whole report may.
_HUGE_CELLS = 5_000_000
_LIBRARIES = {"NumPy": "numpy", "SciPy": "scipy", "scikit-learn": "scikit-learn", "Numba": "numba"}

HEADLINES = {
    "beats-baseline": "The classes can be told apart.",
    "no-evidence": "These data do not show that the classes can be told apart.",
    "too-few": "There are too few samples to judge.",
}


def has_findings(result: Comparison) -> bool:
    """Whether the model's variables mean anything."""
    return result.verdict == "beats-baseline" and result[result.recommended].n_features > 0


def is_huge(result: Comparison) -> bool:
    return result.study.data.X.size > _HUGE_CELLS


def selects(result: Comparison) -> bool:
    """Whether the model, or any fold's, left a variable out."""
    found = result[result.recommended]
    sizes = [len(columns) for columns in found.fold_columns if columns is not None]
    return found.model.method.selects and min([found.n_features, *sizes]) < result.study.n_variables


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
    if not has_findings(result):
        return f"{_why_not(result)} {guessing} A weak difference could still show with more samples."
    low, high = map(percent, result.interval)
    description = result.methods[result.recommended].description
    name = description if description == result.recommended else f"{result.recommended} ({description})"
    return (
        f"Use {name} with {_variables_used(result)}. "
        f"Expect it to get {percent(result.balanced_error)} of new samples wrong, with each class counting "
        f"equally (95% interval {low} to {high}). {guessing}"
    )


def _why_not(result: Comparison) -> str:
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
    used, available = result[result.recommended].n_features, result.study.n_variables
    if used < available:
        return f"{used:,} of the {available:,} variables"
    return "the one variable" if used == 1 else "both variables" if used == 2 else f"all {used:,} variables"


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
    sentences = [_data(result), _validation(result), _choice(result), _outcome(result), *_checks(result)]
    libraries = ", ".join(f"{name} {version(package)}" for name, package in _LIBRARIES.items())
    software = f"fewdim {__version__} (Python {platform.python_version()}, {libraries})"
    return " ".join(
        [*filter(None, sentences), f"The analysis used {software} with random seed {result.seed}."]
    )


def _data(result: Comparison) -> str:
    text = f"The data had {data_summary(result)}. Preprocessing: {result.preprocessing}."
    if any(isinstance(note, Imputed) for note in result.notes):
        text += " Missing values were replaced by the variable's median in the training samples."
    return text


def _ran(result: Comparison) -> list[str]:
    return [name for name, outcome in result.methods.items() if outcome.assessment and name != BASELINE]


def _validation(result: Comparison) -> str:
    repeats = f" with {len(result.repeats)} repeats" if len(result.repeats) > 1 else ""
    groups = ", keeping each group within one fold" if result.study.data.design.n_groups else ""
    descriptions = [result.methods[name].description for name in _ran(result) or [BASELINE]]
    return (
        f"We assessed {counted(len(descriptions), 'classifier')} ({'; '.join(descriptions)}) by nested "
        f"{len(result.repeats[0])}-fold cross-validation{repeats}{groups}. Preprocessing, tuning and "
        "variable selection were learned from the training samples of each fold alone. Performance is the "
        "balanced error, the mean of the classes' error rates, with a 95% Agresti–Coull interval on half the "
        "effective sample size."
    )


def _choice(result: Comparison) -> str:
    if len(_ran(result)) < 2 or not has_findings(result):
        return ""
    return (
        "We chose the method with the fewest variables that McNemar's test could not tell from the best "
        "(p > 0.5), and corrected its error for that choice by bootstrapping the out-of-fold predictions."
    )


def _outcome(result: Comparison) -> str:
    chance = f"the {result.chance:.3f} expected by chance"
    if result.verdict == "too-few":
        return f"The data were too few for any error to be shown to lie below {chance}."
    if not has_findings(result):
        return f"The balanced error was not shown to lie below {chance}."
    low, high = result.interval
    return (
        f"The final model, {final_method(result)}, used "
        f"{_variables_used(result)} and had a balanced error of {result.balanced_error:.3f} "
        f"(95% interval {low:.3f} to {high:.3f}), against {chance}."
    )


def _checks(result: Comparison) -> list[str]:
    sentences, on_test = [], result[result.recommended].test_balanced_error
    if on_test is not None and has_findings(result):
        sentences.append(f"On a separate test set, which took no part in the choice, it was {on_test:.3f}.")
    if test := result.permutation:
        count = counted(len(test.null_scores), "permutation")
        sentences.append(
            f"A test with {count} of the labels, each repeating the analysis, gave p = {test.p_value:.2g}."
        )
    return sentences
