"""A table, or its parts, as the caller gave them: sorted into variables, labels and what else is known."""

from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..checks.findings import Finding
from ..errors import InputError, counted, listing
from ..estimators.inputs import as_frame, column_names, named_columns, require_unique


@runtime_checkable
class TableLike(Protocol):
    """What `read_table` returns."""

    X: pd.DataFrame
    y: Any
    groups: Any
    ids: NDArray
    metadata: pd.DataFrame
    independent: bool
    grouping: Finding | None


@dataclass(frozen=True)
class Given:
    """Nothing here is checked but the shapes of the frames, whose rows are numbered from 0."""

    X: Any
    y: Any
    groups: Any
    independent: bool  # as the caller declared
    grouping: Finding | None  # how the reader found the groups
    ids: NDArray | None
    metadata: pd.DataFrame  # without the site and the covariates
    site: pd.Series | None
    covariates: pd.DataFrame | None

    @classmethod
    def of(
        cls, X: Any, y: Any, groups: Any, metadata: Any = None, site: Any = None, covariates: Any = None
    ) -> "Given":
        table = X if isinstance(X, TableLike) else None
        independent, grouping = isinstance(groups, str) and groups.lower() == "none", None
        frames = [] if table is None or table.metadata.empty else [table.metadata.reset_index(drop=True)]
        if table is not None:
            X, y = table.X, table.y if y is None else y
            if groups is None:
                groups, independent, grouping = table.groups, table.independent, table.grouping
        require_unique(column_names(X))
        frames += [] if metadata is None else [_by_row(metadata, X, "metadata")]
        about = pd.concat(frames, axis=1) if frames else pd.DataFrame()
        about = about.loc[:, ~about.columns.duplicated(keep="last")]
        sites, covariates = _columns(site, X, about, "site"), _columns(covariates, X, about, "covariates")
        if sites is not None and sites.shape[1] != 1:
            raise InputError("site is one column. To cross several, join their values into one.")
        taken = [name for frame in (sites, covariates) if frame is not None for name in frame.columns]
        if len(set(taken)) < len(taken):
            raise InputError(f"A column is named twice among the site and the covariates: {listing(taken)}.")
        return cls(
            _without(X, taken),
            y,
            None if independent else groups,
            independent,
            grouping,
            ids_of(X) if table is None else table.ids,
            about.drop(columns=taken, errors="ignore"),
            None if sites is None else sites.iloc[:, 0],
            covariates,
        )


def ids_of(X: Any) -> NDArray | None:
    return X.index.to_numpy() if isinstance(X, pd.DataFrame) else None


def as_names(given: Any) -> list[str]:
    """From a list, or from one comma-separated string."""
    names = given.split(",") if isinstance(given, str) else given or []
    return [str(name).strip() for name in names if str(name).strip()]


def _columns(given: Any, X: Any, metadata: pd.DataFrame, option: str) -> pd.DataFrame | None:
    """From their values, or from names in the metadata or in X."""
    is_list = option == "covariates" and isinstance(given, list | tuple)
    if not (isinstance(given, str) or (is_list and all(isinstance(name, str) for name in given))):
        return None if given is None else _by_row(given, X, option)
    variables = column_names(X)
    known = [*metadata.columns, *([] if variables is None else variables)]
    names = [given] if isinstance(given, str) and given in known else as_names(given)
    if unknown := [name for name in names if name not in known]:
        there = f"The metadata has {listing(metadata.columns)}." if metadata.shape[1] else "Give its values."
        raise InputError(f"{option}: there is no column {listing(unknown)}. {there}")
    found = [metadata[[name]] if name in metadata else named_columns(X, [name]) for name in names]
    return pd.concat(found, axis=1) if found else None


def _by_row(values: Any, X: Any, option: str) -> pd.DataFrame:
    """Rows are matched by position, as the labels are."""
    try:
        frame = as_frame(values)
    except ValueError as error:
        raise InputError(f"{option} must have one value, or one row, for each row of X. {error}") from error
    n_rows = np.shape(X)[0] if np.shape(X) else 0
    if len(frame) != n_rows:
        raise InputError(
            f"X has {counted(n_rows, 'row')}, but {option} has {len(frame):,}. Give one per row."
        )
    if isinstance(X, pd.DataFrame) and isinstance(values, pd.DataFrame | pd.Series):
        same_rows = X.index.is_unique and values.index.isin(X.index).all()
        if same_rows and not (values.index.equals(X.index) or isinstance(values.index, pd.RangeIndex)):
            raise InputError(f"{option} has the rows of X in another order. Give {option}.loc[X.index].")
    if list(frame.columns) == ["0"]:  # a bare array
        frame.columns = pd.Index([option])
    return frame


def _without(X: Any, unwanted: list[str]) -> Any:
    names = column_names(X)
    if names is None or not set(unwanted) & set(names):
        return X
    return named_columns(X, [name for name in names if name not in unwanted])
