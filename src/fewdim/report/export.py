"""A result's tables and figures as files."""

import json
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd

from ..diagnostics import differences, pls_view, variable_table
from ..errors import InputError, brief_list
from ..evaluation.result import Comparison
from ..io.output import PathLike, csv_text, replacing
from ..model.formula import FORMAT
from .figures import NAMES, draw_all
from .page import require_result

_MOST_LISTED = 100
# Only a figure that ends so is ever removed: a user's own may have the same name.
_MARK = "<!-- Exported by fewdim -->\n"
# Likewise, only a file that starts so.
_OPTIONAL_FILES = {
    "differences.csv": "variable,effect_size,p_value,q_value,in_model",
    "test-predictions.csv": "id,class,predicted,p_",
    "ladder.csv": "size,balanced_error,interval_low",
    "sites.csv": "site,n_samples,balanced_error,interval_low",
    "covariates.csv": "model,balanced_error,interval_low",
    "regions.csv": "region,start,end,n_variables",
    "formula.csv": "variable,fill",
    "formula.json": f'{{"format": "{FORMAT}"',
    "formula.txt": "The classes are ",
}


def exported_paths(folder: PathLike) -> list[Path]:
    """Every path that `export` may write."""
    names = ["variables.csv", "predictions.csv", *_OPTIONAL_FILES, *(f"{name}.svg" for name in NAMES)]
    return [Path(folder, name) for name in names]


def export(result: Comparison, folder: PathLike) -> list[Path]:
    """Write the tables and the predictions as CSV, any formula, and the report's figures as SVG.

    The folder is created if need be. Files of an earlier export that this result does not have are
    removed, so that two analyses never mix. Returns the paths written.
    """
    require_result(result)
    texts = {name: csv_text(table) for name, table in _tables(result).items()}
    if result.has_findings and result.model.method.score_rule() is not None:
        formula = result.model.formula()
        texts["formula.json"] = json.dumps(formula.to_dict(), allow_nan=False) + "\n"
        texts["formula.csv"] = csv_text(formula.table.reset_index())
        texts["formula.txt"] = "\n".join([*formula.lines(17, used_only=False), ""])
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
            if path.is_file() and _was_exported(path):
                path.unlink()
    except OSError as error:
        raise InputError(f"Cannot write to the folder {folder}: {error.strerror or error}.") from error
    return written


def _was_exported(path: Path) -> bool:
    text = path.read_text("utf-8-sig", errors="replace")
    return (
        text.startswith(_OPTIONAL_FILES[path.name]) if path.name in _OPTIONAL_FILES else text.endswith(_MARK)
    )


def _tables(result: Comparison) -> dict[str, pd.DataFrame]:
    tables = {"variables.csv": _variables(result), "predictions.csv": result.predictions()}
    if not result.is_overturned:  # the differences would be the confounder's
        tables["differences.csv"] = differences(result).reset_index()
    if result.has_findings:
        ladder = result.ladder.drop(columns="interval").reset_index()
        tables["ladder.csv"] = ladder.assign(
            features=[brief_list(own, _MOST_LISTED) for own in ladder["features"]]
        )
    if result.test is not None:
        tables["test-predictions.csv"] = result.test_predictions()
    regions = result.regions if result.has_findings else None
    for name, table in {
        "sites.csv": result.sites,
        "covariates.csv": result.covariates,
        "regions.csv": regions,
    }.items():
        if table is not None:
            tables[name] = table.reset_index()
    return tables


def _variables(result: Comparison) -> pd.DataFrame:
    if not result.has_findings:  # a ranking of noise would be read as a finding
        missing = np.isnan(result.study.data.X).mean(axis=0)
        return pd.DataFrame({"variable": result.study.names, "missing": missing})
    table = variable_table(result).reset_index()
    if result.regions is not None:
        table = table.drop(columns="fold_change")
    if "substitutes" in table:
        table["substitutes"] = [brief_list(names, _MOST_LISTED) for names in table["substitutes"]]
    return table
