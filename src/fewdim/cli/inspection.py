"""`fewdim inspect`: how a table is read, or what a model file holds."""

from dataclasses import asdict
from typing import Any

from ..errors import counted, listing
from ..io.models.archive import is_model_file
from ..io.table import read_table
from . import terminal
from .options import Reading, Selecting
from .reading import description

_MOST_NAMES = 20
_CHOICES = ("n_components", "n_neighbors", "kernel", "neighborhood_size", "shrinkage")


def inspect_file(path: str, reading: Reading, selecting: Selecting, as_json: bool) -> None:
    if is_model_file(path):
        summary = _model_summary(path)
        content, sentences = {"model": summary}, _model_sentences(path, summary)
    else:
        table = read_table(path, **asdict(reading), **asdict(selecting), ask=False)
        content = {"data": table.summary() | {"features": table.X.columns.tolist()}}
        sentences = [*description(path, table), f"Variables: {listing(table.X.columns, _MOST_NAMES)}."]
    if as_json:
        terminal.print_json(content)
        return
    for sentence in sentences:
        terminal.say(sentence)
    for line in content.get("model", {}).get("formula") or []:
        terminal.line(line)


def _model_summary(path: str) -> dict[str, Any]:
    # A table needs none of the estimators, which are slow to import.
    from ..io.models.file import read_model_file, stored_part
    from ..model.formula import short_formula
    from ..model.model import Model

    saved = read_model_file(path)
    model, names = saved.model, saved.model._input_names()
    method = model.estimator_ if isinstance(model, Model) else model
    members = [stored_part(member) for member in model.members()]
    cut_off = model.cut_off_ if isinstance(model, Model) else None
    return {
        "format_version": saved.version,
        "written_by": saved.written_by,
        "kind": members[0]["kind"],
        "pairwise": model.members()[0] is not method,
        "tuned": {
            name: [member["fields"][name] for member in members]
            for name in _CHOICES
            if name in members[0]["fields"]
        },
        "preprocessing": model.preprocessor_.describe() if isinstance(model, Model) else None,
        "target": saved.target,
        "classes": [str(name) for name in stored_part(model)["fields"].get("classes", ())],
        "n_features_in": model.n_features_in_,
        "features": names[model.used_variables()].tolist(),
        "required_features": names[model.required_variables()].tolist(),
        "covariates": model.covariates_ if isinstance(model, Model) else [],
        "paired": isinstance(model, Model) and model.paired_,
        "checks_samples": isinstance(model, Model) and (model.novelty_ or model.domain_) is not None,
        "cut_off": cut_off
        and {
            "class": str(model.classes_[cut_off.positive]),
            "probability": cut_off.probability,
            "specificity": cut_off.specificity,
        },
        "formula": short_formula(model, _MOST_NAMES) if isinstance(model, Model) else None,
        "training_rows": model.members()[0].keeps_rows,
    }


def _model_sentences(path: str, summary: dict[str, Any]) -> list[str]:
    tuned = "".join(f"; {name} {', '.join(map(str, values))}" for name, values in summary["tuned"].items())
    used, required = summary["features"], summary["required_features"]
    sentences = [
        f"{path} is a model file of format {summary['format_version']}, from fewdim {summary['written_by']}.",
        f"Method: {summary['kind']}{', for each pair of classes' if summary['pairwise'] else ''}{tuned}.",
        summary["preprocessing"] and f"Preprocessing: {summary['preprocessing']}.",
        summary["classes"] and f"Classes: {listing(summary['classes'], _MOST_NAMES)}.",
        summary["target"] and f"Label column: {summary['target']!r}.",
        f"Uses {len(used):,} of {counted(summary['n_features_in'], 'variable')}"
        + (f": {listing(used, _MOST_NAMES)}." if used else "."),
        len(required) > len(used) and f"Requires {len(required):,}, from which those are computed.",
        summary["covariates"] and f"Requires the covariates {listing(summary['covariates'], _MOST_NAMES)}.",
        summary["paired"] and "Is paired: it requires each subject's samples together.",
        summary["cut_off"]
        and (
            "Calls a sample {class!r} above a probability of {probability:.4g}, for a specificity of "
            "{specificity:g}."
        ).format_map(summary["cut_off"]),
        "Checks whether new samples are like its own."
        if summary["checks_samples"]
        else "Has no check for unfamiliar samples.",
        "Holds the training rows." if summary["training_rows"] else "Holds no training rows.",
    ]
    return [sentence for sentence in sentences if sentence]
