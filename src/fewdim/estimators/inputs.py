"""Checks that turn users' arrays and labels into what the core takes."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.utils.validation import check_array, column_or_1d

from ..core.arrays import Floats, Ints
from ..errors import InputError, counted, listing

# Sums of squared differences of larger values would overflow.
LARGEST_VALUE = 1e100


def is_frame(X: Any) -> bool:
    """Of pandas, polars or the like."""
    return hasattr(X, "columns")


def column_names(X: Any) -> NDArray[np.object_] | None:
    """A frame's column names as text, wavelengths included; None for an array."""
    if not is_frame(X):
        return None
    names = X.columns.tolist() if isinstance(X.columns, pd.Index) else X.columns
    return np.array([str(name) for name in names], dtype=object)


def as_matrix(X: Any, *, allow_missing: bool = False) -> Floats:
    """X as float64 in C order, copied only if need be. The first cell that is no number is named."""
    values = _plain_values(X)
    try:
        matrix = check_array(values, dtype=np.float64, order="C", ensure_all_finite=False, input_name="X")
    except ValueError as error:
        raise InputError(f"X must be a table of numbers, with one row per sample. {error}") from error
    # Short products run on one thread. A long one would leave BLAS's threads spinning in the way of ours.
    cut = matrix.size // 4096 * 4096
    runs, rest = matrix.ravel()[:cut].reshape(-1, 4096), matrix.ravel()[cut:]
    with np.errstate(all="ignore"):
        if np.vecdot(runs, runs).sum() + rest @ rest < LARGEST_VALUE**2:
            return matrix
    bad = (matrix > LARGEST_VALUE) | (matrix < -LARGEST_VALUE)
    if not allow_missing:
        bad |= np.isnan(matrix)
    if bad.any():
        row, column = divmod(int(bad.argmax()), matrix.shape[1])
        value = matrix[row, column]
        if np.isnan(value):
            problem = "NaN. Fill it in, or use fewdim.compare or fewdim.Model, which impute inside each fold"
        else:
            problem = f"{value}, which is infinite or too large (the limit is {LARGEST_VALUE}). Correct it"
        raise InputError(f"{_cell(X, row, column)} is {problem}.")
    return matrix


def _plain_values(X: Any) -> Any:
    """The cells of X, with NaN for every kind of missing value."""
    if issparse(X):
        raise InputError("X is a sparse matrix, and these methods need a dense one. Give X.toarray().")
    if is_frame(X):
        # One conversion of the whole frame: scikit-learn's checks by column take seconds on wide data.
        cells = X.to_numpy()
        return cells if cells.dtype.kind in "biuf" else _parse_cells(X, cells)
    if isinstance(X, np.ma.MaskedArray):
        return np.where(X.mask, np.nan, X.data)
    return np.where(pd.isna(X), np.nan, X) if isinstance(X, np.ndarray) and X.dtype == object else X


def _parse_cells(X: Any, cells: NDArray) -> Floats:
    if cells.dtype.kind == "c":
        raise InputError("Complex data not supported. Give the real and imaginary parts as columns.")
    numbers = pd.to_numeric(pd.Series(cells.ravel()).astype(object), errors="coerce")
    matrix = numbers.to_numpy(dtype=np.float64, na_value=np.nan).reshape(cells.shape)
    text = np.isnan(matrix) & ~pd.isna(cells)
    if text.any():
        row, column = divmod(int(text.argmax()), cells.shape[1])
        raise InputError(
            f"{_cell(X, row, column)} is {str(cells[row, column])!r}, which is not a number. "
            "Drop that column or correct the cell."
        )
    return matrix


def _cell(X: Any, row: int, column: int) -> str:
    names = column_names(X)
    return f"X at row {row}, column {column if names is None else repr(names[column])}"


def encode_labels(y: ArrayLike | None, n_rows: int) -> tuple[NDArray, Ints]:
    """The sorted classes, and each row's place among them."""
    if y is None:
        raise InputError("This method requires y to be passed, but the target y is None.")
    labels = _keys_with_gaps(y)
    if labels.shape[1:] == (1,):
        labels = column_or_1d(labels, warn=True)
    codes, found = _factorize(labels, n_rows, "y")
    if not all(isinstance(label, str) for label in found):
        found = pd.Series(found).infer_objects().to_numpy() if found.dtype == object else found
        _require_whole_numbers(found)
    classes, places = np.unique(found, return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"y has one class, {listing(classes)}. Telling classes apart takes at least two.")
    return classes, places[codes]


def _require_whole_numbers(labels: NDArray) -> None:
    # The opening words are scikit-learn's, which other tools match on.
    if labels.dtype.kind not in "biuf":
        raise InputError(
            f"Unknown label type: y is neither all text nor all numbers ({listing(labels)}). Make it text."
        )
    if np.isinf(labels).any():
        raise InputError("y holds an infinite value. Correct it or leave its row out.")
    if (labels % 1).any():
        raise InputError(
            f"Unknown label type: y is continuous ({listing(labels, 3)}). Give classes, as text if need be."
        )


def _keys_with_gaps(keys: Any) -> NDArray:
    """An array in which a missing key stays missing: beside text, NumPy would make it the text 'nan'."""
    values = np.asarray(keys)
    if values.dtype.kind == "U" and not isinstance(keys, np.ndarray):
        objects = np.asarray(keys, dtype=object)
        return objects if np.any(pd.isna(objects)) else values
    return values


def encode_keys(groups: Any, n_rows: int, name: str = "groups") -> Ints | None:
    """Group numbers in order of appearance. The columns of a table combine into one key."""
    if groups is None:
        return None
    keys = _keys_with_gaps(groups)
    columns = [
        _factorize(key, n_rows, name)[0] for key in (keys.T if keys.ndim == 2 and keys.size else [keys])
    ]
    codes = columns[0]
    for column in columns[1:]:
        codes = pd.factorize(codes * n_rows + column)[0]
    return codes


def _factorize(values: NDArray, n_rows: int, name: str) -> tuple[Ints, NDArray]:
    if values.shape != (n_rows,):
        raise InputError(
            f"X has {counted(n_rows, 'row')}, but {name} has shape {values.shape}. Give one per row."
        )
    codes, found = pd.factorize(values)
    if codes.min() < 0:
        raise InputError(f"{name} is missing (NaN) at row {codes.argmin()}. Fill it in or leave the row out.")
    return codes, found.astype(values.dtype)


def resolve_priors(priors: Any, n_classes: int) -> Floats | None:
    """Fixed priors that sum to 1, or None for the training shares."""
    if priors is None:
        return None
    if isinstance(priors, str) and priors == "equal":
        return np.full(n_classes, 1 / n_classes)
    values = np.asarray(priors)
    numeric = values.dtype.kind in "iuf" and values.shape == (n_classes,)
    if not (numeric and np.isfinite(values).all() and (values > 0).all()):
        raise InputError(
            f"priors={priors!r} is not possible. Give None, 'equal', or {n_classes} positive numbers "
            "in the sorted order of the classes."
        )
    return values / values.sum(dtype=np.float64)


def require_unique(names: ArrayLike | None) -> None:
    counts = Counter([] if names is None else np.asarray(names))
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise InputError(
            f"X has more than one column named {listing(repeated)}. Give each a name of its own."
        )


def columns_by_name(X: Any, wanted: NDArray) -> Floats:
    """These columns of a frame, in this order."""
    names = pd.Index(column_names(X), dtype=object)
    places = np.flatnonzero(names.isin(wanted))
    require_unique(names[places])
    found = names[places].get_indexer(pd.Index(wanted, dtype=object))
    if (found < 0).any():
        missing = wanted[found < 0]
        raise InputError(
            f"X lacks {counted(len(missing), 'column')} that the model needs: {listing(missing)}."
        )
    order = places[found].tolist()
    return as_matrix(X.iloc[:, order] if isinstance(X, pd.DataFrame) else X[:, order], allow_missing=True)


def numbers_in(X: Any, places: Ints) -> Floats:
    """These columns of a frame, with NaN for whatever is no usable number."""
    cells = (X.iloc[:, places] if isinstance(X, pd.DataFrame) else X[:, places.tolist()]).to_numpy()
    if cells.dtype.kind not in "biuf":
        flat = pd.to_numeric(pd.Series(cells.ravel(), dtype=object), errors="coerce")
        cells = flat.to_numpy(dtype=np.float64, na_value=np.nan).reshape(cells.shape)
    return np.where(np.abs(cells) <= LARGEST_VALUE, cells, np.nan)


def as_frame(table: Any) -> pd.DataFrame:
    """Any frame, series or mapping of columns, with text for names and the rows numbered from 0."""
    if is_frame(table) and not isinstance(table, pd.DataFrame):
        table = {name: table[name].to_list() for name in table.columns}
    return pd.DataFrame(table).rename(columns=str).reset_index(drop=True)


def named_columns(X: Any, wanted: list[str]) -> pd.DataFrame:
    """These columns of a frame, whatever they hold."""
    names = column_names(X)
    if lacking := [name for name in wanted if names is None or name not in names]:
        raise InputError(
            f"X lacks {listing(lacking)}, which the model needs. Give a frame with those columns too."
        )
    places = [list(np.asarray(names)).index(name) for name in wanted]
    return as_frame(X.iloc[:, places] if isinstance(X, pd.DataFrame) else X[:, places])
