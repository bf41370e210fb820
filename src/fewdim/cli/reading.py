"""What commands say about the tables that they read, and which files those are."""

import os
import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ..core.arrays import ceil_div
from ..errors import InputError, counted, listing
from ..io.roles.labels import CONTROL
from ..io.table import Table, read_new_samples
from .options import Reading, Selecting, Validating

_MOST_CLASSES_LISTED = 30


def description(path: str, table: Table) -> list[str]:
    """What was read, as sentences, with the reader's notes last."""
    summary = table.summary()
    counts = [counted(summary["n_samples"], "sample"), counted(summary["n_features"], "variable")]
    if summary["n_groups"] is not None:
        counts.append(counted(summary["n_groups"], "group"))
    sentences = [f"Read {path}: {', '.join(counts)}, {counted(summary['n_missing'], 'missing cell')}."]
    if classes := [f"{name} ({size:,})" for name, size in summary["classes"].items()]:
        rest = len(classes) - _MOST_CLASSES_LISTED
        shown = ", ".join(classes[:_MOST_CLASSES_LISTED])
        if rest > 0:
            shown += f" and {rest:,} more"
        sentences.append(f"{counted(len(classes), 'class', 'classes')} in {table.target!r}: {shown}.")
    return sentences + table.notes


def files_named(*options: str | list[str] | None) -> list[str]:
    """The existing files that these options may mean. An item of a list of names can be a file of them.

    A folder means the files in it.
    """
    given = [item for option in options for item in ([option] if isinstance(option, str) else option or [])]
    items = given + [part.strip() for item in given for part in item.split(",")]
    paths = [Path(os.path.expanduser(item)) for item in items if item]
    return [
        str(file)
        for path in paths
        for file in (path.iterdir() if os.path.isdir(path) else [path])
        if os.path.isfile(file)
    ]


def aliases_of(table: Table) -> dict[str, str]:
    """From each name that `--names` gave to the code in the file."""
    return {name: code for code, name in table.display_names.items()}


def read_test(
    path: str,
    data: str,
    training: Table,
    reading: Reading,
    selecting: Selecting,
    validating: Validating,
    **needs: Any,
) -> Table:
    """The held-out table, read as the training table was. `needs` names its covariates and subjects."""
    from ..estimators.preprocessor import Preprocessor  # slow to import, and `inspect` needs none of it

    same_format = Path(path).suffix.lower() == Path(data).suffix.lower()
    options = replace(
        reading,
        target=training.target,
        sheet=validating.test_sheet or (reading.sheet if same_format else None),
        labels=validating.test_labels or reading.labels,
    )
    known = pd.unique(training.y)
    preprocessor = Preprocessor(transformation=validating.transform, band_width=validating.band_width)
    test = read_new_samples(
        path,
        training.X.columns,
        on_axis=preprocessor.fit(training.X.iloc[:: ceil_div(len(training.X), 500)]).is_spectral,
        known_classes=known,
        absent=validating.absent,
        aliases=aliases_of(training),
        **needs,
        **asdict(options),
    )
    if test.y is None:
        raise InputError(
            f"--test: {path} has no labels in {training.target!r}. For those use 'fewdim predict'."
        )
    if test.X.equals(training.X):
        test.notes.append(f"{path} holds the training samples, so its error says nothing about new ones.")
    leave_unscored(test, list(known), all_others=bool(selecting.classes))
    return test


def leave_unscored(table: Table, known: list[object], *, all_others: bool = False) -> None:
    """Clear the labels that training would have left out too: QC and Blank, or all but the known ones."""
    if table.y is None:
        return
    others = [label for label in table.y.dropna().unique() if label not in known]
    if unscored := [label for label in others if all_others or re.fullmatch(CONTROL, str(label))]:
        cleared = table.y.isin(unscored)
        table.y = table.y.astype(object).mask(cleared, None)
        table.notes.append(f"Not scored: {counted(int(cleared.sum()), 'sample')} of {listing(unscored)}.")
