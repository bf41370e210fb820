"""The package as a whole: its layers, and an install that cannot be written to."""

import ast
import os
import shutil
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

import fewdim

SOURCE = Path(fewdim.__file__).parent
LAYERS = [
    "errors",
    "parameters",
    "stored_fields",
    "core",
    "design",
    "preprocessing",
    "estimators",
    "model",
    "checks",
    "datasets",
    "evaluation",
    "io",
    "diagnostics",
    "plots",
    "report",
    "cli",
]


@pytest.mark.parametrize("layer", [layer for layer in LAYERS if (SOURCE / layer).is_dir()])
def test_imports_point_one_way(layer):
    for path in (SOURCE / layer).rglob("*.py"):
        package = ".".join(path.relative_to(SOURCE.parent).parent.parts)
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), package)
                reached = {f"{module}.{name.name}".split(".")[1] for name in node.names}
                above = LAYERS[LAYERS.index(layer) + 1 :]
                assert not (module.startswith("fewdim") and reached & set(above)), (path, module)


def test_every_public_name_exists():
    assert all(getattr(fewdim, name) is not None for name in fewdim.__all__)


def test_reading_a_table_loads_no_methods(tmp_path):
    (tmp_path / "data.csv").write_text("class,a,b\nill,1.5,2\nill,2.5,1\nwell,3.5,7\nwell,4.5,9\n")
    code = "import sys, fewdim; fewdim.read_table('data.csv'); print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split())
    assert "pyarrow" in modules
    assert not modules & {"scipy", "sklearn", "numba"}


def test_kernels_compile_where_no_cache_can_be_written(tmp_path):
    # A file in each folder's place stops root too, which permissions would not.
    copy = shutil.copytree(SOURCE, tmp_path / "fewdim", ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [copy / "core", *(copy / "core").glob("**/")]:
        (blocked := folder / "__pycache__").touch()
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    code = (
        "import fewdim; print(fewdim.__file__, fewdim.PLSDA().fit([[0], [1], [5]], [0, 0, 1]).predict([[6]]))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=os.environ | places, capture_output=True
    )
    assert done.stdout.decode().strip() == f"{copy / '__init__.py'} [1]", done.stderr
