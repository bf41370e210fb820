"""Parquet, BIOM and AnnData files to cells, through their own libraries."""

import io
import json
import warnings
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from .cells import Cells, check_bytes, check_size, frame_cells


def parquet_cells(data: bytes, source: str) -> Cells:
    from pyarrow import BufferReader, parquet

    file = parquet.ParquetFile(BufferReader(data))
    check_size(source, file.metadata.num_rows, file.metadata.num_columns)
    return frame_cells(source, file.read().to_pandas(integer_object_nulls=True))


def omics_cells(data: bytes, source: str) -> Cells:
    try:
        import h5py
        from anndata.io import read_elem
        from biom import Table
    except ModuleNotFoundError as error:
        remedy = 'Run pip install ".[omics]" in the fewdim folder.'
        raise InputError(
            f"{source} is BIOM or AnnData, and needs the extra fewdim[omics]. {remedy}"
        ) from error
    if b"HDF" not in data[:4]:
        return _biom_cells(Table.from_json(json.loads(data)), source)
    with h5py.File(io.BytesIO(data), "r+") as file:
        sizes = []
        file.visititems(lambda _, part: sizes.append(part.nbytes if isinstance(part, h5py.Dataset) else 0))
        check_bytes(sum(sizes), source)
        if "X" in file and "obs" in file:
            if "encoding-type" not in file.attrs:
                return _old_anndata_cells(data, source)
            matrix, samples, variables = (read_elem(file[part]) for part in ("X", "obs", "var"))
            return _matrix_cells(matrix, samples, variables.index, source)
        if "observation" not in file:
            raise InputError(f"{source} is HDF5, but neither BIOM nor AnnData with an X. Export it as CSV.")
        # Some programs omit the empty parts, which the library demands.
        file.attrs.update(
            dict.fromkeys({"id", "type", "generated-by", "creation-date"} - set(file.attrs), "")
        )
        for axis, part in product(("sample", "observation"), ("metadata", "group-metadata")):
            file[axis].require_group(part)
        return _biom_cells(Table.from_hdf5(file), source)


def _old_anndata_cells(data: bytes, source: str) -> Cells:
    """Files from before anndata 0.8 cannot be read in parts."""
    from anndata import read_h5ad

    with warnings.catch_warnings(action="ignore"):  # which advise saving the file again
        whole = read_h5ad(io.BytesIO(data))
    return _matrix_cells(whole.X, whole.obs, whole.var_names, source)


def _biom_cells(table: Any, source: str) -> Cells:
    about = pd.DataFrame([dict(entry or {}) for entry in table.metadata() or []], table.ids())
    return _matrix_cells(table.matrix_data.T, about, table.ids("observation"), source)


def _matrix_cells(matrix: Any, about: pd.DataFrame, variables: Any, source: str) -> Cells:
    check_size(source, *matrix.shape)
    dense = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
    return frame_cells(source, about.rename_axis("sample"), pd.DataFrame(dense, columns=variables))
