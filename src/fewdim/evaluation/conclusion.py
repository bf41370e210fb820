"""A result in plain words."""

from typing import TYPE_CHECKING

from ..checks.difference import ALPHA, N_PERMUTATIONS
from ..errors import brief_list, counted
from .intervals import growth_to_halve, with_interval

if TYPE_CHECKING:
    from .result import Comparison

_OPENINGS = {
    "beats-baseline": "The classes can be told apart.",
    "weak": "The classes differ, but these {units} cannot show how useful a classifier is.",
    "no-evidence": "Nothing beats the baseline: these data do not show that the classes can be told apart.",
    "too-few": "The {units} are too few to judge: not even a perfect score would beat the baseline.",
    "confounded": "The result is confounded.",
}
_WIDE = 0.2


def conclusion(result: "Comparison") -> str:
    return " ".join([*leading(result), _figure(result), *remarks(result)])


def leading(result: "Comparison") -> list[str]:
    """The verdict, and whatever overturned the finding; a test set first."""
    opening = _OPENINGS.get(result.verdict, "").format(units=f"{result.study.data.design.unit}s")
    return [*filter(None, [opening]), *objections(result)]


def objections(result: "Comparison") -> list[str]:
    grave = [finding for finding in result.checks if finding.effect != "informs"]
    return [finding.sentence for finding in sorted(grave, key=lambda finding: finding.kind != "test")]


def remarks(result: "Comparison") -> list[str]:
    """What follows the model's figure."""
    sentences = (
        []
        if result.is_overturned
        else [_threshold(result), _test_set(result), _new_site(result), _direct_test(result)]
    )
    sentences += [_covariates(result), _inputs(result), _more_samples(result)]
    sentences += [finding.sentence for finding in result.checks if finding.effect == "informs"]
    return [sentence for sentence in sentences if sentence]


def p_equals(p_value: float) -> str:
    return f"p = {p_value:.2g}"


def _figure(result: "Comparison") -> str:
    found = result[result.recommended]
    if found.is_guess:
        return f"Guessing has a balanced error of {result.chance:.3f}."
    figure = with_interval(result.balanced_error, result.interval, f"; guessing gives {result.chance:.3f}")
    method = result.methods[result.recommended].method or result.recommended
    model = f"{method} with {counted(found.n_features, result.study.noun)}"
    if result.model.covariates_:
        model = f"{model} and the covariates" if found.n_features else "the covariates alone"
    if result.verdict == "beats-baseline":
        where = " from these sites" if result.study.site_names else ""
        what = "subjects" if result.model.paired_ else "samples"
        return f"On new {what}{where}, expect {model} to have a balanced error of {figure}."
    if result.verdict == "test-disagrees":
        return f"Within the training samples, the balanced error of {model} is {figure}."
    if result.is_overturned:
        return f"The balanced error of {model}, {figure}, is no evidence about the classes."
    caution = " Treat its variables as leads." if result.verdict == "weak" else ""
    return f"The balanced error of {model} is {figure}.{caution}"


def _threshold(result: "Comparison") -> str | None:
    point = result.threshold
    if point is None or not result.has_findings:
        return None
    cut_off, nested = point.cut_off, point.nested
    sensitivity, specificity = (nested.rate(cut_off.positive, sensitivity=own) for own in (True, False))
    sentence = (
        f"That is for the likeliest class. For a specificity of {cut_off.specificity:g}, the "
        "model calls a sample "
        f"{str(result.classes[cut_off.positive])!r} only above a probability of "
        f"{cut_off.probability:.4g}. Its "
        f"sensitivity is then {with_interval(*sensitivity)}, its specificity {with_interval(*specificity)} "
        f"and its balanced error {nested.balanced_error:.3f}."
    )
    if (needed := cut_off.specificity / (1 - cut_off.specificity)) > point.n_negatives + 1e-6:
        sentence += (
            f" That cut-off is extrapolated: setting it takes {needed:,.0f} negative {nested.design.unit}s."
        )
    rates = point.test.rates(cut_off.positive) if point.test else {}
    on_test = [
        f"{name} {rates[name]:.3f}" for name in ("sensitivity", "specificity") if rates.get(name) is not None
    ]
    return f"{sentence} The test set gives {' and '.join(on_test)}." if on_test else sentence


def _test_set(result: "Comparison") -> str | None:
    test = result.test
    if test is None or not result.has_findings or any(finding.kind == "test" for finding in result.checks):
        return None
    return f"On the test set the balanced error is {with_interval(test.balanced_error, test.interval)}."


def _new_site(result: "Comparison") -> str | None:
    sites = result.new_sites
    if sites is None or sites.pooled is None or not result.has_findings:
        return None
    errors = [found.balanced_error for found in sites.each if found]
    return (
        f"At a site that it had not seen, the balanced error was {sites.pooled.balanced_error:.3f} "
        f"(from {min(errors):.3f} to {max(errors):.3f} in {counted(len(errors), 'site')})."
    )


def _direct_test(result: "Comparison") -> str:
    p_value, design = result.p_value, result.study.data.design
    held = {"the sites": design.sites is not None, "the covariates": design.covariates is not None}
    beside = " and ".join(name for name, is_held in held.items() if is_held)
    test = "A permutation test for any difference" + (f" beyond {beside}" if beside else "")
    figure = p_equals(p_value)
    if p_value * (N_PERMUTATIONS + 1) < 1.5:
        figure += ", the least that it can"
    elif result.verdict == "beats-baseline" and p_value > ALPHA:
        figure += ", but it looks only at the means of single variables"
    elif ALPHA < p_value <= 0.05:
        figure += f", and a finding needs {ALPHA}"
    return f"{test} gives {figure}."


def _covariates(result: "Comparison") -> str | None:
    added = result.added_value
    if added is None or added.covariates.auc is None or added.both.found.auc is None:
        return None
    gain = "add to them" if added.p_value <= 0.05 else "add nothing clear to them"
    return (
        f"The covariates alone have an AUC of {added.covariates.auc:.2f}, and with this model's variables "
        f"{added.both.found.auc:.2f}. Over all the models tried, the variables {gain} "
        f"({p_equals(added.p_value)})."
    )


def _inputs(result: "Comparison") -> str | None:
    model = result.model
    needed = int(model.required_variables().sum())
    if not (result.has_findings and model.preprocessor_.per_sample) or needed <= model.support_.sum():
        return None
    if model.preprocessor_.is_spectral:
        return "The model needs the whole spectrum. For an instrument with a few filters, use --band-width."
    return (
        f"The model needs all {needed:,} variables measured, because it relates each to the whole sample. "
        "For an assay of its own variables alone, use --transform log or none."
    )


def _more_samples(result: "Comparison") -> str | None:
    if (more := result.more_samples) is None:
        return None
    return f"Roughly {more:,} more {result.study.data.design.unit}s would halve the interval."


def samples_to_halve(result: "Comparison") -> int | None:
    low, high = result.interval
    if not (result.verdict == "weak" or (result.verdict == "beats-baseline" and high - low > _WIDE)):
        return None
    data, growth = result.study.data, growth_to_halve(result.balanced_error, result[result.recommended].size)
    return int(float(f"{(growth - 1) * (data.design.n_groups or len(data.y)):.2g}"))


def stopped_methods(result: "Comparison") -> list[str]:
    """Footnotes for the methods' table, in which ~ marks them."""
    reasons = {name: own.reason for name, own in result.methods.items() if own.assessment and own.reason}
    return [
        f"~ {', '.join(name for name in reasons if reasons[name] == reason)}: {reason}."
        for reason in dict.fromkeys(reasons.values())
    ]


def change_of_panel(before: list[str], names: list[str], most: int) -> str:
    """A panel's names; or only the new ones, if it extends the panel before."""
    if not before or not set(before) <= set(names):
        return brief_list(names, most)
    added = [name for name in names if name not in before]
    return f"+ {brief_list(added, most)}" if added else "the same"
