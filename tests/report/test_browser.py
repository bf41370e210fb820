"""The report as Chromium lays it out."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fewdim

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--allow-file-access-from-files",
    *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
]
VARIABLES = ["<b>x</b>", "$5", "[red]", "β-alanine", "$a_1$ and $b$", "丙氨酸"]

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on PATH")


def measure(result, folder):
    fewdim.write_report(result, folder / "report.html", title="<b>" + "title" * 30, command="x" * 300)
    harness = Path(shutil.copy(Path(__file__).with_name("measure.html"), folder))
    command = [CHROMIUM, *FLAGS, f"--user-data-dir={folder / 'profile'}", "--dump-dom", harness.as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
    return json.loads(html.unescape(re.search(r"<pre>(.*?)</pre>", dom, re.DOTALL)[1]))


@pytest.mark.parametrize(
    "classes",
    [
        ["_control", "<i>$1$</i>"],
        ["_control", "<i>$1$</i>", *(f"a long name of class {k}, treated" for k in range(24))],
    ],
    ids=["2 classes", "26 classes"],
)
def test_names_are_text_and_no_label_is_clipped_overlapping_or_tiny(tmp_path, classes):
    rng, codes = np.random.default_rng(0), np.arange(156) % len(classes)
    values = rng.normal(size=(156, 7)) + 2 * rng.normal(size=(len(classes), 7))[codes]
    frame = pd.DataFrame(values, columns=[*VARIABLES, "k__Bacteria;p__Firmicutes;" * 8])
    result = fewdim.compare(frame, np.array(classes)[codes], methods="plsda", repeats=1, n_jobs=1)
    phone, desktop = measure(result, tmp_path)
    for view in (phone, desktop):
        assert (view["faults"], view["overflow"], view["injected"]) == ([], 0, 0)
        assert {*VARIABLES, *classes[:2]} <= set(view["labels"]) & set(view["cells"])
