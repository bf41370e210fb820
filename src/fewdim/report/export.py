"""A result's tables and figures as files."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd

from ..diagnostics import pls_view, variable_table
from ..errors import InputError
from ..evaluation.result import Comparison
from ..io.output import PathLike, csv_text, replacing
from .figures import NAMES, draw_all
from .page import require_result
from .wording import has_findings

# Only a figure that ends so is ever removed: a user's own may have the same name.
_MARK = "<!-- Exported by fewdim -->\n"


def exported_paths(folder: PathLike) -> list[Path]:
    """Every path that `export` may write."""
    return [
        Path(folder, name)
        for name in ("variables.csv", "predictions.csv", *(f"{name}.svg" for name in NAMES))
    ]


def export(result: Comparison, folder: PathLike) -> list[Path]:
    """Write the variable table and the out-of-fold predictions as CSV, and the report's figures as SVG.

    The folder is created if need be. Figures of an earlier export that this result does not have are
    removed, so that two analyses never mix. Returns the paths written.
    """
    require_result(result)
    texts = {"variables.csv": csv_text(_variables(result)), "predictions.csv": csv_text(result.predictions())}
    texts |= {
        f"{name}.svg": picture.svg + _MARK for name, picture in draw_all(result, pls_view(result)).items()
    }
    written = [Path(folder, name) for name in texts]
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:  # no file takes its place until all are written
            for path in written:
                temporary = stack.enter_context(replacing(path))
                temporary.write_text(texts[path.name], encoding="utf-8", errors="replace", newline="")
        for path in set(exported_paths(folder)) - set(written):
            if path.is_file() and path.read_bytes().endswith(_MARK.encode()):
                path.unlink()
    except OSError as error:
        raise InputError(f"Cannot write to the folder {folder}: {error.strerror or error}.") from error
    return written


def _variables(result: Comparison) -> pd.DataFrame:
    if not has_findings(result):  # a ranking of noise would be read as a finding
        missing = np.isnan(result.study.data.X).mean(axis=0)
        return pd.DataFrame({"variable": result.study.names, "missing": missing})
    return variable_table(result).reset_index()
