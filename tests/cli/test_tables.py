import json

import pandas as pd
import pytest

import fewdim as fd


def test_inspect_reports_what_would_stop_a_run(fewdim, refused, table):
    table.assign(sex=["f", "m"] * 20).to_csv("two.csv", index=False)
    assert "--target" in refused("compare two.csv")
    assert "--target" in fewdim("inspect two.csv").stdout


def test_inspect_shows_the_groups_that_it_found(fewdim, table):
    table.assign(sample=[f"S{row % 20}" for row in range(40)]).to_csv("paired.csv", index=False)
    assert "in 20 groups; --groups none" in fewdim("inspect paired.csv --target class").stdout


def test_inspect_follows_the_reading_options(fewdim, table):
    table.set_index("sample").assign(x1="n.d.").T.to_csv("turned.csv", sep=";")
    line = "inspect turned.csv --target class --samples-in columns --na n.d. --drop x1,x6 --decimal . --json"
    data = json.loads(fewdim(line).stdout)["data"]
    assert (data["n_samples"], data["classes"]) == (40, {"ill": 20, "well": 20})
    assert data["features"] == ["x2", "x3", "x4", "x5"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("four-gaussians --samples 20 --seed 4", fd.datasets.four_gaussians(5, random_state=4)),
        (
            "wide --samples 9 --variables 7 --informative 2 --classes 3 --shift 2",
            fd.datasets.wide(9, 7, n_informative=2, n_classes=3, shift=2),
        ),
    ],
)
def test_simulate_writes_the_design(fewdim, options, expected):
    assert expected.informative[0] in fewdim(f"simulate {options} --output out.csv").stderr
    written = pd.read_csv("out.csv")
    assert written.pop("class").tolist() == expected.y.tolist()
    pd.testing.assert_frame_equal(written, expected.X)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("spiral", "'four-gaussians'"),
        ("four-gaussians --samples 10", "multiple of 4"),
        ("four-gaussians --variables 9", "fixed"),
        ("wide --variables 0", "at least 1"),
        ("wide --samples 1000000000", "limit"),
    ],
)
def test_simulate_refuses(refused, options, named):
    assert named in refused(f"simulate {options} --output out.csv")
