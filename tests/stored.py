"""The stored answers and their data. Real tables live outside the project; without them, tests skip."""

import json
import os
from pathlib import Path

import pandas as pd
import pytest

DATA = Path(__file__).parent / "data"
OUTSIDE = Path(os.environ.get("FEWDIM_DATA", Path(__file__).parents[2] / "shared"))


def outside(relative):
    if not (OUTSIDE / relative).exists():
        pytest.skip(f"{relative} is public data that is not part of the project; set FEWDIM_DATA")
    return OUTSIDE / relative


def read_xy(path):
    frame = pd.read_csv(path)
    return frame.drop(columns="class"), frame["class"].to_numpy()


def simulated(name):
    """(X, y, X_test, y_test, answers) of a simulated reference set."""
    answers = json.loads((DATA / f"{name}.json").read_text())
    return *read_xy(DATA / f"{name}_train.csv"), *read_xy(DATA / f"{name}_test.csv"), answers


def real(name):
    """(X, y, answers) of a public table."""
    answers = json.loads(outside(f"reference/{name}.json").read_text())
    return *read_xy(outside(f"data/tables/{name}.csv")), answers
