import json

import numpy as np
import pandas as pd
import pytest

QUICK = "--target class --methods plsda --repeats 1 --jobs 1"


@pytest.fixture
def study(tmp_path):
    rng, rows = np.random.default_rng(0), np.arange(60)
    about = pd.DataFrame(
        {
            "sample": [f"S{row}" for row in rows],
            "class": np.array(["before", "after"])[rows % 2],
            "who": [f"P{row // 2}" for row in rows],
            "ward": np.array(["<b>x", "y", "z"])[rows // 20],
            "age": np.where(rows == 7, np.nan, rng.normal(50, 9, 60).round()),
            "sex": rng.choice(["f", "m"], 60),
        }
    )
    X = pd.DataFrame(rng.normal(size=(60, 8)) + 1.5 * (rows % 2)[:, None]).add_prefix("v")
    pd.concat([about, X], axis=1).to_csv(tmp_path / "all.csv", index=False)
    pd.concat([about["sample"], X], axis=1).to_csv(tmp_path / "values.csv", index=False)
    about[::-1].to_csv(tmp_path / "about.csv", index=False)


@pytest.mark.parametrize("data", ["all.csv", "values.csv --labels about.csv"])
@pytest.mark.parametrize(
    "design", ["--site ward --covariates age,sex", "--groups who --paired --covariates age"]
)
def test_a_saved_model_predicts_as_the_test_set_was_predicted(fewdim, study, data, design):
    test = data.split()[0]
    fewdim(f"compare {data} {QUICK} {design} --test {test} --save m.fewdim --export out")
    said = fewdim(f"predict m.fewdim {data} -o new.csv")
    expected = pd.read_csv("out/test-predictions.csv").drop(columns="class")
    pd.testing.assert_frame_equal(pd.read_csv("new.csv")[expected.columns], expected)
    assert ("paired" in said.stderr) == ("--paired" in design)


def test_sites_and_covariates_reach_every_output(fewdim, study, tmp_path):
    line = f"compare all.csv {QUICK} --site ward --covariates age,sex"
    content = json.loads(fewdim(f"{line} --json --report r.html --export out").stdout)
    assert content["data"]["n_features"] == 8
    assert [site["name"] for site in content["sites"]] == pd.read_csv("out/sites.csv")["site"].tolist()
    assert content["covariates"]["both"]["auc"] == pytest.approx(pd.read_csv("out/covariates.csv")["auc"][2])
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "figure-sites" in page
    assert "<b>x" not in page
    assert "Each site, held out in turn" in fewdim(line).stdout
    fewdim(f"compare all.csv {QUICK} --export out")
    assert not (tmp_path / "out/sites.csv").exists()


def test_a_confounded_result_names_the_cause_and_no_variable(fewdim, tmp_path):
    rows = np.arange(80)
    site = rows % 2 ^ (rows % 5 == 0)
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 8)) + 2 * site[:, None]).add_prefix("marker")
    X.assign(**{"class": rows % 2, "Ort": np.array(["Ulm", "Kiel"])[site]}).to_csv(
        tmp_path / "d.csv", index=False
    )
    text = fewdim(f"compare d.csv {QUICK} --report r.html --export out").stdout
    for output in (text, (tmp_path / "r.html").read_text("utf-8")):
        assert "The result is confounded." in output
        assert "Ort" in output
        assert "marker1" not in output
    assert not (tmp_path / "out/differences.csv").exists()


def test_what_a_design_lacks_is_named(fewdim, refused, study):
    assert "--groups" in refused(f"compare all.csv {QUICK} --paired")
    assert "centre" in refused(f"compare all.csv {QUICK} --site centre")
    fewdim(f"compare all.csv {QUICK} --covariates age --save m.fewdim")
    assert "'age'" in refused("predict m.fewdim values.csv")
    assert "paired" in refused("predict m.fewdim all.csv --groups who")
