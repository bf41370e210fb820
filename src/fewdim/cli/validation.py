"""`fewdim compare` and `fewdim fit`: check the paths, read, validate, write, print."""

import shlex
import sys
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..errors import InputError
from ..evaluation.cluster import on_cluster
from ..evaluation.comparison import compare, evaluate
from ..evaluation.result import Comparison
from ..io.formats.column_names import split_list
from ..io.output import check_outputs, check_suffix
from ..io.table import Table, read_table
from . import results, terminal, tuning
from .options import Designing, Reading, Selecting, Validating, Writing
from .reading import aliases_of, description, files_named, read_test


@dataclass
class Run:
    data: str
    reading: Reading
    selecting: Selecting
    designing: Designing
    validating: Validating
    writing: Writing

    def compare(self, methods: list[str] | None) -> None:
        self._run(partial(compare, methods=",".join(methods) if methods else None), one_method=False)

    def fit(self, method: str, settings: dict[str, Any]) -> None:
        self._run(partial(evaluate, method=method, settings=settings), one_method=True)

    def _run(self, validate: Callable[..., Comparison], *, one_method: bool) -> None:
        self._check_outputs()
        options, scheduler = self._options(), self.validating.scheduler
        table, test = self._read()
        with (
            nullcontext() if scheduler is None else on_cluster(scheduler),
            terminal.compilation_notice(),
            terminal.progress_bar() as progress,
        ):
            result = validate(table, test=test, progress=progress, **options, **self._design(table))
        for note in [*result.notes, f"Preprocessing: {result.preprocessing}."]:
            terminal.note(note)
        notes = table.notes + ([] if test is None else [f"Test table: {note}" for note in test.notes])
        # Files first, in case the pipe closes; but a full disk must not cost the result either.
        try:
            self._write(result, table, notes)
        finally:
            self._print(result, table, notes, one_method)

    def _check_outputs(self) -> None:
        writing, selecting, validating = self.writing, self.selecting, self.validating
        paths: list[Any] = [path for path in (writing.save, writing.report) if path is not None]
        if writing.export is not None:
            from ..report.export import exported_paths

            paths += exported_paths(writing.export)
        tables = self.data, self.reading.labels, validating.test, validating.test_labels
        inputs = files_named(*tables, selecting.names, selecting.variables, selecting.drop)
        check_outputs(paths, inputs, new_folder=writing.export)
        check_suffix(writing.save, "--save", "a model (--export writes tables)", ".fewdim")
        check_suffix(writing.report, "--report", "a web page", ".html", ".htm")

    def _options(self) -> dict[str, Any]:
        given = self.validating
        if given.repeats != "auto" and not (given.repeats.isdecimal() and int(given.repeats)):
            raise InputError(f"--repeats is 'auto' or a whole number of at least 1, not {given.repeats!r}.")
        if given.jobs == 0:
            raise InputError("--jobs 0 is not possible. Give a number of threads, or -1 for all cores.")
        if given.test is None and (given.test_sheet or given.test_labels or given.absent):
            raise InputError(
                "--test-sheet, --test-labels and --absent describe the table of --test. Name one."
            )
        return {
            "max_variables": given.max_variables,
            "specificity": given.specificity,
            "band_width": given.band_width,
            "scale": given.scale,
            "transform": given.transform,
            "cv": given.folds,
            "repeats": "auto" if given.repeats == "auto" else int(given.repeats),
            "random_state": given.seed,
            "n_jobs": given.jobs,
            "n_permutations": given.permutations,
            "positive": given.positive,
        }

    def _design(self, table: Table) -> dict[str, Any]:
        given = self.designing
        return {
            "site": given.site,
            "covariates": self._covariates(table),
            "paired": given.paired,
            "unchecked": split_list(given.unchecked, lambda name: name in table.metadata or name in table.X),
        }

    def _covariates(self, table: Table) -> list[str]:
        return split_list(self.designing.covariates, lambda name: name in table.metadata)

    def _read(self) -> tuple[Table, Table | None]:
        design = self.designing
        if design.paired and not self.selecting.groups:
            raise InputError("--paired compares samples within subjects. Name their column with --groups.")
        described = [*filter(None, [design.site]), *(design.covariates or [])]
        table = read_table(self.data, metadata=described, **asdict(self.reading), **asdict(self.selecting))
        test = None
        sentences = description(self.data, table)
        if (path := self.validating.test) is not None:
            needs = {
                "metadata": self._covariates(table),
                "groups": table.group_names if design.paired else None,
            }
            test = read_test(path, self.data, table, self.reading, self.selecting, self.validating, **needs)
            sentences += description(path, test)
        pa.default_memory_pool().release_unused()  # what the files' text took
        for sentence in sentences:
            terminal.note(sentence)
        return table, test

    def _write(self, result: Comparison, table: Table, notes: list[str]) -> None:
        writing = self.writing
        if writing.export is not None:  # first, because the other files may be meant for its folder
            from ..report.export import export

            export(result, writing.export)
            terminal.note(f"Wrote tables and figures to {writing.export}.")
        if writing.save is not None:
            from ..io.models.file import save

            subjects = table.group_names if result.model.paired_ else None
            save(result.model, writing.save, target=table.target, aliases=aliases_of(table), groups=subjects)
            terminal.note(f"Wrote the {result.recommended} model to {writing.save}.")
        if writing.report is not None:
            from ..report.page import write_report

            command = shlex.join(["fewdim", *sys.argv[1:]])
            write_report(result, writing.report, title=Path(self.data).name, notes=notes, command=command)
            terminal.note(f"Wrote the report to {writing.report}.")

    def _print(self, result: Comparison, table: Table, notes: list[str], one_method: bool) -> None:
        paths = tuning.paths_of(result.model) if one_method else []
        if not self.writing.json:
            results.print_result(result, one_method, with_formula=self.validating.max_variables is not None)
            if one_method:
                tuning.print_paths(paths)
            return
        content = result.to_dict()
        content["data"] |= {"notes": notes + content["data"]["notes"], "target": table.target}
        terminal.print_json(content | ({"tuning": tuning.as_dicts(paths)} if one_method else {}))
