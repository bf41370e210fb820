"""`fewdim predict`."""

import shlex
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError, counted, listing
from ..estimators.base import Classifier
from ..estimators.inputs import require_unique
from ..io.models.archive import is_model_file
from ..io.models.file import ModelFile, read_model_file
from ..io.output import check_csv_name, check_output, csv_text, write_csv
from ..io.table import Table, read_new_samples
from ..model.model import Model
from . import terminal
from .options import Reading
from .reading import description, files_named, leave_unscored


def predict_file(
    path: str, data: str, output: str | None, absent: str | None, groups: list[str] | None, reading: Reading
) -> None:
    if is_model_file(data) and not is_model_file(path):
        raise InputError(f"The model comes first: fewdim predict {shlex.join([data, path])}")
    if output is not None:
        check_output(output, files_named(path, data, reading.labels))
        check_csv_name(output)
    saved = read_model_file(path)
    if saved.model.given_names() is None:
        raise InputError(
            f"{path} has no column names to match. Fit the model on a data frame, and save it again."
        )
    require_unique(saved.model.feature_names_in_)
    table = _read(saved, data, absent, groups, reading)
    with terminal.compilation_notice(), np.errstate(all="ignore"):
        results = _results(saved.model, table)
    if output is None:
        terminal.print_csv(csv_text(results))
    else:
        write_csv(results, output)
        terminal.note(f"Wrote {counted(len(results), 'row')} to {output}.")
    if _flags_outliers(saved.model) and results["outside"].any():
        outside = _sample_names(table)[results["outside"].to_numpy()]
        terminal.note(
            f"Outside the training data: {counted(len(outside), 'sample')} ({listing(outside)}). "
            "Distrust their predictions."
        )
    if table.y is not None and isinstance(saved.model, Classifier):
        _report_error(table.y, results["predicted"], terminal.note if output is None else terminal.say)


def _flags_outliers(model: Any) -> bool:
    return isinstance(model, Model) and model.domain_ is not None


def _subject_columns(saved: ModelFile, groups: list[str] | None) -> list[str] | None:
    if not (isinstance(saved.model, Model) and saved.model.paired_):
        if groups:
            raise InputError(
                "--groups is for a paired model, and this one takes each sample alone. Leave it out."
            )
        return None
    need = "The model is paired: it compares the samples of one subject, so it needs them together."
    if not (names := groups or saved.groups):
        raise InputError(f"{need} Name the subjects' column with --groups.")
    terminal.note(f"{need} It finds the subjects in {listing(names)}; --groups names other columns.")
    return names


def _read(
    saved: ModelFile, data: str, absent: str | None, groups: list[str] | None, reading: Reading
) -> Table:
    known = saved.model.classes_.tolist() if isinstance(saved.model, Classifier) else []
    options = asdict(replace(reading, target=reading.target or saved.target))
    table = read_new_samples(
        data,
        saved.model.feature_names_in_[saved.model.required_variables()],
        known_classes=known,
        absent=absent,
        aliases=saved.aliases,
        metadata=saved.model.covariates_ if isinstance(saved.model, Model) else None,
        groups=_subject_columns(saved, groups),
        **options,
    )
    if table.y is None and (reading.target or reading.labels):
        raise InputError(f"{reading.labels or data} has no labels in {options['target']!r}. Check --target.")
    leave_unscored(table, known)
    table.notes += _weak_spots(saved.model, table, absent)
    for sentence in description(data, table):
        terminal.note(sentence)
    return table


def _sample_names(table: Table) -> NDArray:
    """The ids, with the row of the output where an id alone would not tell which sample is meant."""
    names = table.ids.copy()
    rows = np.flatnonzero(pd.Series(names).duplicated(keep=False))
    names[rows] = [f"{names[row]} (row {row + 1})" for row in rows]
    return names


def _weak_spots(model: Any, table: Table, absent: str | None) -> list[str]:
    """Notes on predictions that rest on less than they seem to."""
    used = table.X[model.feature_names_in_[model.used_variables()]]
    if not used.shape[1]:
        if table.metadata.shape[1]:
            return ["The model uses no variable: its predictions come from the covariates alone."]
        return ["The model is the baseline: it uses no variable, so every prediction is a guess."]
    notes, missing = [], used.isna().to_numpy()
    share = f"of the {counted(used.shape[1], 'variable')} that the model decides by"
    if (empty := missing.all(axis=1)).any():
        notes.append(
            f"With no measurement, so the prediction is a guess: {listing(_sample_names(table)[empty])}."
        )
    if len(unmeasured := used.columns[missing.all(axis=0)]):
        notes.append(f"No sample has a value for {len(unmeasured):,} {share}: {listing(unmeasured)}.")
    if absent and len(zeros := used.columns[(used == 0).all()]):
        notes.append(
            f"Every sample has 0 for {len(zeros):,} {share}: {listing(zeros)}. Check that the names match."
        )
    return notes


def _results(model: Any, table: Table) -> pd.DataFrame:
    """The id, the class and the probabilities; for a transformer, the id and its outputs."""
    if isinstance(model, Model):
        X = model.rows(pd.concat([table.X, table.metadata], axis=1), table.groups)
    else:  # a bare selector wants every column, but gives no weight to those that it dropped
        X = table.X.reindex(columns=model.feature_names_in_, fill_value=0.0)
    if isinstance(model, Classifier):
        numbers, names = model.predict_proba(X), [f"p_{name}" for name in model.classes_]
    else:
        numbers, names = model.transform(X), list(model.get_feature_names_out())
    if len(overflowed := table.ids[~np.isfinite(numbers).all(axis=1)]):
        raise InputError(f"The model gives no finite result for {listing(overflowed)}. Check their values.")
    results = pd.DataFrame(numbers, columns=names)
    if isinstance(model, Classifier):
        results.insert(0, "predicted", model.classes_[numbers.argmax(axis=1)])
    results.insert(0, "id", table.ids, allow_duplicates=True)
    if _flags_outliers(model):
        results["outside"] = model.outlier_scores(X)["outside"].to_numpy()
    return results


def _report_error(labels: pd.Series, predicted: pd.Series, show: Callable[[str], None]) -> None:
    from ..evaluation.held_out import error_rates

    labelled = labels.notna().to_numpy()
    if labelled.any():
        truth = labels.to_numpy(dtype=object)[labelled]
        wrong = truth != predicted.to_numpy(dtype=object)[labelled]
        error, balanced = map(terminal.figure, error_rates(wrong, truth))
        count = counted(len(wrong), "labelled sample")
        show(f"Error {error} ({wrong.sum():,} of {count}); balanced error {balanced}.")
