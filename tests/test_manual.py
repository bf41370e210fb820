"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from simulated import spectra
from typer.testing import CliRunner

from fewdim import datasets
from fewdim.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def examples(page):
    """Python blocks and fewdim commands, in order."""
    for language, code in re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
        steps = [code] if language == "python" else re.findall(r"^fewdim (.*)", code, re.M)
        yield from ((language, step) for step in steps)


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    """The files that the examples take for the reader's own."""
    monkeypatch.chdir(tmp_path)
    data = datasets.wide(40, 30, shift=2)
    for name in ("study.csv", "new.csv"):
        data.X.assign(**{"class": data.y}).to_csv(name, index=False)
    X, y = spectra(30)
    X.assign(**{"class": y}).to_csv("spectra.csv", index=False)
    ids = pd.Index([f"S{row}" for row in range(40)], name="sample-id")
    data.X.set_axis(ids).T.to_csv("feature-table.tsv", sep="\t", index_label="#OTU ID")
    pd.DataFrame({"body-site": ["gut", "skin"] * 20}, ids).to_csv("sample-metadata.tsv", sep="\t")


# The cluster's examples need a scheduler; evaluation/test_cluster.py starts one.
@pytest.mark.parametrize(
    "name", [n for n, page in PAGES.items() if n != "clusters.md" and any(examples(page))]
)
@pytest.mark.usefixtures("readers_folder")
def test_examples_run(name):
    names = {}
    for language, step in examples(PAGES[name]):
        if language == "python":
            exec(compile(step, name, "exec"), names)
        else:
            outcome = CliRunner().invoke(app, shlex.split(step, comments=True), catch_exceptions=False)
            assert outcome.exit_code == 0, (step, outcome.output)


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]+)#?([^)]*)\)", PAGES[name].read_text("utf-8")):
        path = PAGES[name].parent / target
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
