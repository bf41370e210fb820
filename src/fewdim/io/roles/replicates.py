"""Rows that come from one subject: as `--groups` names them, or as the values show."""

import numpy as np
import pandas as pd

from ...checks.findings import Finding
from ...checks.names import suggests_subject
from ...checks.subjects import find_subjects, stems
from ...errors import InputError, counted, listing
from ..formats.column_names import distinct
from ..formats.numerals import MISSING
from .samples import Samples

ID_STEM = "id-stem"


def named_groups(samples: Samples, names: list[str], id_column: int | None, rows: np.ndarray) -> np.ndarray:
    """One key for each row. Rows with nothing in any of the columns are not one big group."""
    columns = [_group_column(samples, name, id_column, rows) for name in names]
    parts = [pd.Series(column, dtype=object) for column in columns]
    if len(parts) > 1:
        parts = [part.str.replace("\\", "\\\\").str.replace("/", "\\/") for part in parts]
    keys = np.array(["/".join(row) for row in zip(*parts, strict=True)], dtype=object)
    empty = np.flatnonzero(np.logical_and.reduce([column == "" for column in columns]))
    if len(empty):
        keys[empty] = [f"(alone {row + 1})" for row in empty]
        alone = samples.ids(id_column)[0][rows[empty]]
        samples.notes.append(f"{counted(len(empty), 'sample')} with no group stand alone: {listing(alone)}.")
    return keys


def _group_column(samples: Samples, name: str, id_column: int | None, rows: np.ndarray) -> np.ndarray:
    if name != ID_STEM or samples.has(name):
        return samples.named_column(name, "--groups")[rows]
    if id_column is None:
        raise InputError(f"--groups {name} needs sample ids. Name their column with --id.")
    return stems(samples.data.column(id_column, rows))


def found_groups(
    numbers: np.ndarray, labels: np.ndarray, ids: np.ndarray | None, metadata: pd.DataFrame, notes: list[str]
) -> tuple[np.ndarray | None, Finding | None]:
    """The groups that the ids and the metadata imply. Each is known by the id of its first sample."""
    for name in filter(suggests_subject, metadata):
        if metadata[name].nunique() == 2:
            notes.append(f"{name!r} has 2 values, too few for groups; the results may not hold for others.")
    present = None if ids is None else np.where(np.isin(ids, MISSING), "", ids)
    codes, finding = find_subjects(numbers, pd.factorize(labels)[0], present, metadata)
    if codes is None or finding is None:
        return None, None
    notes.append(finding.sentence)
    firsts = np.unique(codes, return_index=True)[1]
    names = (firsts + 1).astype(str) if ids is None else ids[firsts]
    return np.array(distinct(names.tolist()), dtype=object)[codes], finding
