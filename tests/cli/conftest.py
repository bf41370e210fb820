import shlex

import pytest
from typer.testing import CliRunner

from fewdim import datasets
from fewdim.cli.app import app


@pytest.fixture
def fewdim(tmp_path, monkeypatch):
    """Runs a command line in this process, in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "1000")

    def run(line, status=0):
        result = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def refused(fewdim, tmp_path):
    """The message for bad input, after checking that nothing else was printed or written."""

    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def run(line):
        before, result = files(), fewdim(line, status=2)
        assert (result.stdout, files()) == ("", before)
        return result.stderr

    return run


@pytest.fixture
def table(tmp_path):
    """data.csv: 40 samples of the classes 'ill' and 'well', which differ in x2 and x5 of six variables."""
    data = datasets.wide(40, 6, n_informative=2, shift=3)
    frame = data.X.round(4)
    frame.insert(0, "class", ["ill" if label == 1 else "well" for label in data.y])
    frame.insert(0, "sample", [f"S{row}" for row in range(40)])
    frame.to_csv(tmp_path / "data.csv", index=False)
    return frame
