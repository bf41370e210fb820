"""`fewdim simulate`."""

from typing import Any

from .. import datasets
from ..errors import InputError, counted, listing
from ..io.output import check_csv_name, check_output, write_csv
from ..parameters import one_of
from . import terminal

_MOST_CELLS = 200_000_000


def simulate_file(name: str, output: str, seed: int, n_samples: int | None, sizes: dict[str, Any]) -> None:
    design = datasets.DESIGNS[one_of("design", name, datasets.DESIGNS)]
    check_output(output)
    check_csv_name(output)
    arguments = _wide(n_samples, sizes) if design is datasets.wide else _four_gaussians(n_samples, sizes)
    data = design(**arguments, random_state=seed)
    table = data.X.copy(deep=False)
    table.insert(0, "class", data.y)
    write_csv(table, output)
    terminal.note(
        f"Wrote {counted(len(table), 'sample')} of {counted(data.X.shape[1], 'variable')} to {output}, "
        f"with the labels in 'class'. Informative: {listing(data.informative, 20) or 'none'}."
    )


def _wide(n_samples: int | None, sizes: dict[str, Any]) -> dict[str, Any]:
    sizes = {"n_samples": 100 if n_samples is None else n_samples, "n_features": 2000} | sizes
    _check_cells(sizes["n_samples"], sizes["n_features"])
    return {"n_informative": min(10, sizes["n_features"])} | sizes


def _four_gaussians(n_samples: int | None, sizes: dict[str, Any]) -> dict[str, Any]:
    if sizes:
        raise InputError("four-gaussians has fixed variables and classes. Give only --samples, or use wide.")
    if n_samples is None:
        return {}
    if n_samples < 4 or n_samples % 4:
        raise InputError(f"--samples {n_samples} does not make four equal classes. Give a multiple of 4.")
    _check_cells(n_samples, 5)
    return {"n_per_class": n_samples // 4}


def _check_cells(n_samples: int, n_features: int) -> None:
    if n_samples * n_features > _MOST_CELLS:
        raise InputError(f"{n_samples:,} by {n_features:,} is above the limit of {_MOST_CELLS:,} cells.")
