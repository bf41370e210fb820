"""`fewdim predict`."""

import os
import shlex
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError, counted, listing
from ..estimators.base import Classifier
from ..estimators.inputs import require_unique
from ..io.formats.sources import SpectrumFiles, spectra_in
from ..io.models.archive import is_model_file
from ..io.models.file import ModelFile, read_model_file
from ..io.output import check_csv_name, check_output, csv_text, write_csv
from ..io.table import Table, read_new_samples
from ..model.model import Model
from ..preprocessing.axis import NotCovered
from . import outside, terminal
from .decisions import decision_notes, parse_prevalence
from .options import Reading
from .reading import description, files_named, leave_unscored


@dataclass
class Prediction:
    path: str
    data: list[str]
    output: str | None
    prevalence: str | None
    keep_outside: bool
    absent: str | None
    groups: list[str] | None
    reading: Reading

    def run(self) -> None:
        saved, notes = self._open_model(), list[str]()
        model, prevalence = saved.model, parse_prevalence(self.prevalence, saved.model)
        subjects = _subject_columns(saved, self.groups, notes)
        tables = {str(source): self._read(saved, source, subjects, notes) for source in self._sources(model)}
        with terminal.compilation_notice(), np.errstate(all="ignore"):
            results = pd.concat(
                [_results(model, table, prevalence) for table in tables.values()], ignore_index=True
            )
            scores = _outlier_scores(model, list(tables.values()))
        if len(tables) > 1:
            results["file"] = np.repeat(list(tables), [len(table.ids) for table in tables.values()])
        if scores is not None and (
            alarm := outside.alarm(scores, is_interpolated=any(own.interpolated for own in tables.values()))
        ):
            terminal.note(alarm, "red")
        for sentence in [*notes, *decision_notes(model, prevalence)]:
            terminal.note(sentence)
        self._write(model, results, scores)
        labels = [
            pd.Series([None] * len(own.ids)) if own.y is None else own.y.astype(object)
            for own in tables.values()
        ]
        if isinstance(model, Classifier):
            show = terminal.note if self.output is None else terminal.say
            _report_error(pd.concat(labels), results["predicted"], scores, show)

    def _open_model(self) -> ModelFile:
        if is_model_file(self.data[-1]) and not is_model_file(self.path):
            swapped = shlex.join([self.data[-1], self.path, *self.data[:-1]])
            raise InputError(f"The model comes first: fewdim predict {swapped}")
        if self.output is not None:
            check_output(self.output, files_named(self.path, self.data, self.reading.labels))
            check_csv_name(self.output)
        saved = read_model_file(self.path)
        if saved.model.given_names() is None:
            raise InputError(
                f"{self.path} has no column names to match. Fit the model on a data frame, and save it again."
            )
        require_unique(saved.model.feature_names_in_)
        return saved

    def _sources(self, model: Any) -> list[str | SpectrumFiles]:
        """Each table and folder alone, and spectra that follow each other together."""
        paths = list(dict.fromkeys(self.data))
        if len(paths) == 1 or not _takes_spectra(model) or self.reading.sheet:
            return [*paths]
        sources: list[str | SpectrumFiles] = []
        for are_spectra, run in groupby(paths, lambda path: os.path.isfile(path) and bool(spectra_in(path))):
            files = list(run)
            sources += [SpectrumFiles(files)] if are_spectra else files
        return sources

    def _read(
        self, saved: ModelFile, source: str | SpectrumFiles, subjects: list[str] | None, notes: list[str]
    ) -> Table:
        model, reading = saved.model, self.reading
        known = model.classes_.tolist() if isinstance(model, Classifier) else []
        options = asdict(replace(reading, target=reading.target or saved.target))
        checks_all = isinstance(model, Model) and (model.novelty_ is not None or _takes_spectra(model))
        read = partial(
            read_new_samples,
            source,
            known_classes=known,
            absent=self.absent,
            aliases=saved.aliases,
            metadata=model.covariates_ if isinstance(model, Model) else None,
            groups=subjects,
            **options,
        )
        names = model.feature_names_in_
        try:
            table = read(
                required=names[model.required_variables()],
                trained_on=names if checks_all else None,
                on_axis=_takes_spectra(model),
            )
        except NotCovered as error:
            if model.preprocessor_.bands() is None or model.preprocessor_.per_sample:
                raise
            try:
                table = read(required=model.selected_features_, absent=None)
            except InputError:
                raise error from None
            table.notes.append("Took the value at each band's middle point as that band's mean.")
        if table.y is None and (reading.target or reading.labels):
            raise InputError(
                f"{reading.labels or source} has no labels in {options['target']!r}. Check --target."
            )
        leave_unscored(table, known)
        table.notes += _weak_spots(model, table, self.absent)
        notes += description(str(source), table)
        return table

    def _write(self, model: Any, results: pd.DataFrame, scores: pd.DataFrame | None) -> None:
        remark = outside.UNCHECKED if isinstance(model, Classifier) else None
        if scores is not None:
            is_withheld = "reason" in scores and not self.keep_outside
            remark = outside.summary(scores, _sample_names(results["id"].to_numpy()), is_withheld=is_withheld)
            results = results.join(scores.filter(["outside", "reason"]))
            results = outside.withheld(results, _probability_names(model)) if is_withheld else results
        if self.output is None:
            terminal.print_csv(csv_text(results))
        else:
            write_csv(results, self.output)
            terminal.note(f"Wrote {counted(len(results), 'row')} to {self.output}.")
        if remark:
            terminal.note(remark)


def _takes_spectra(model: Any) -> bool:
    return isinstance(model, Model) and model.preprocessor_.is_spectral


def _subject_columns(saved: ModelFile, groups: list[str] | None, notes: list[str]) -> list[str] | None:
    if not (isinstance(saved.model, Model) and saved.model.paired_):
        if groups:
            raise InputError(
                "--groups is for a paired model, and this one takes each sample alone. Leave it out."
            )
        return None
    need = "The model is paired: it compares the samples of one subject, so it needs them together."
    if not (names := groups or saved.groups):
        raise InputError(f"{need} Name the subjects' column with --groups.")
    notes.append(f"{need} It finds the subjects in {listing(names)}; --groups names other columns.")
    return names


def _sample_names(ids: NDArray) -> NDArray:
    """The ids, with the row of the output where an id alone would not tell which sample is meant."""
    names = ids.copy()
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
            f"With no measurement, so the prediction is a guess: {listing(_sample_names(table.ids)[empty])}."
        )
    if len(unmeasured := used.columns[missing.all(axis=0)]):
        notes.append(f"No sample has a value for {len(unmeasured):,} {share}: {listing(unmeasured)}.")
    if absent and len(zeros := used.columns[(used == 0).all()]):
        notes.append(
            f"Every sample has 0 for {len(zeros):,} {share}: {listing(zeros)}. Check that the names match."
        )
    return notes


def _frame(model: Any, table: Table) -> pd.DataFrame:
    if isinstance(model, Model):
        return pd.concat([table.X, table.metadata], axis=1)
    # A bare selector wants every column, but gives no weight to those that it dropped.
    return table.X.reindex(columns=model.feature_names_in_, fill_value=0.0)


def _probability_names(model: Classifier) -> list[str]:
    return [f"p_{name}" for name in model.classes_]


def _results(model: Any, table: Table, prevalence: Any) -> pd.DataFrame:
    """The id, the class and the probabilities; for a transformer, the id and its outputs."""
    X, options = _frame(model, table), {}
    if isinstance(model, Model):
        X, options = model.rows(X, table.groups), {"prevalence": prevalence}
    if isinstance(model, Classifier):
        numbers, names = model.predict_proba(X, **options), _probability_names(model)
    else:
        numbers, names = model.transform(X), list(model.get_feature_names_out())
    if len(overflowed := table.ids[~np.isfinite(numbers).all(axis=1)]):
        raise InputError(f"The model gives no finite result for {listing(overflowed)}. Check their values.")
    results = pd.DataFrame(numbers, columns=names)
    if isinstance(model, Classifier):
        has_cut_off = isinstance(model, Model) and model.cut_off_ is not None
        results.insert(
            0, "predicted", model.predict(X) if has_cut_off else model.classes_[numbers.argmax(axis=1)]
        )
    results.insert(0, "id", table.ids, allow_duplicates=True)
    return results


def _outlier_scores(model: Any, tables: list[Table]) -> pd.DataFrame | None:
    if not isinstance(model, Model) or (model.novelty_ is None and model.domain_ is None):
        return None
    return pd.concat(
        [
            model.outlier_scores(_frame(model, own), own.groups, interpolated=own.interpolated)
            for own in tables
        ],
        ignore_index=True,
    )


def _report_error(
    labels: pd.Series, predicted: pd.Series, scores: pd.DataFrame | None, show: Callable[[str], None]
) -> None:
    labelled = labels.notna().to_numpy()
    if not labelled.any():
        return
    from ..evaluation.held_out import error_rates

    truth = labels.to_numpy(dtype=object)[labelled]
    wrong = truth != predicted.to_numpy(dtype=object)[labelled]
    error, balanced = map(terminal.figure, error_rates(wrong, truth))
    count = counted(len(wrong), "labelled sample")
    remark = (
        " Samples that are outside count as their closest class."
        if scores is not None and scores["outside"][labelled].any()
        else ""
    )
    show(f"Error {error} ({wrong.sum():,} of {count}); balanced error {balanced}.{remark}")
