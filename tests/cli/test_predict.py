import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fewdim as fd

FIT = "fit data.csv --repeats 1 --folds 2 --jobs 1 --save model --method"


def read(result):
    return pd.read_csv(io.StringIO(result.stdout), keep_default_na=False)


def test_columns_are_matched_by_name_and_only_the_selected_are_needed(fewdim, table):
    fewdim(f"{FIT} stepwise-lda")
    model = fd.load("model")
    table[[*model.required_features_[::-1], "sample"]].to_csv("new.csv", index=False)
    found = read(fewdim("predict model new.csv"))
    assert found.columns.tolist() == ["id", "predicted", "p_ill", "p_well", "outside", "reason", "closest"]
    assert found["id"].tolist() == table["sample"].tolist()
    assert found["predicted"].tolist() == model.predict(table).tolist()
    np.testing.assert_allclose(found[["p_ill", "p_well"]], model.predict_proba(table), rtol=1e-12)


def test_missing_columns_are_listed_or_taken_as_zero(fewdim, refused, table):
    fewdim(f"{FIT} lda")
    table.drop(columns=["x1", "x3"]).to_csv("new.csv", index=False)
    table.assign(x1=0, x3=0).to_csv("zeros.csv", index=False)
    assert "'x1', 'x3'" in refused("predict model new.csv -o out.csv")
    assert fewdim("predict model new.csv --absent zero").stdout == fewdim("predict model zeros.csv").stdout


def test_labels_give_an_error_that_skips_blanks_and_controls(fewdim, table):
    fewdim(f"{FIT} lda")
    table.iloc[:6].assign(**{"class": ["ill", "ILL", "ill", "well", "", "QC"]}).to_csv("new.csv", index=False)
    expected = "Error 0.250 (1 of 4 labelled samples); balanced error 0.500.\n"
    assert expected in fewdim("predict model new.csv").stderr
    assert fewdim("predict model new.csv --output out.csv").stdout == expected
    assert len(pd.read_csv("out.csv")) == 6


def test_a_pls_model_flags_a_sample_outside_its_training_data(fewdim, table):
    fewdim(f"{FIT} plsda")
    table.iloc[:3].assign(x1=[0, 50, 0]).to_csv("new.csv", index=False)
    result = fewdim("predict model new.csv")
    assert read(result)["outside"].tolist() == [False, True, False]
    assert "1 sample ('S1')" in result.stderr


def test_the_baseline_requires_no_column(fewdim, table):
    fewdim(f"{FIT} baseline")
    Path("new.csv").write_text("sample,other\nA,1.5\nB,2.5\n")
    assert read(fewdim("predict model new.csv"))["id"].tolist() == ["A", "B"]


def test_codes_still_match_after_names_were_given(fewdim, table):
    Path("names.csv").write_text("code,name\nx2,alanine\nx5,citrate\n")
    fewdim(f"{FIT} lda --names names.csv")
    assert "alanine" in fd.load("model").required_features_
    table.rename(columns={"x2": "alanine"}).to_csv("new.csv", index=False)
    assert fewdim("predict model data.csv").stdout == fewdim("predict model new.csv").stdout


@pytest.mark.parametrize(
    "classes", [("mild disease", "β"), (6, 18), (False, True), ("NA", "None")], ids=ascii
)
def test_bare_estimators_predict_their_own_labels(fewdim, table, classes):
    labels = np.repeat(classes, 20)
    model = fd.StepwiseLDA().fit(table.iloc[:, 2:], labels)
    fd.save(model, "model")
    table[model.get_feature_names_out()].assign(truth=labels).to_csv("new.csv", index=False)
    result = fewdim("predict model new.csv --target truth")
    assert read(result)["predicted"].tolist() == model.predict(table.iloc[:, 2:]).tolist()
    assert f"Error {1 - model.score(table.iloc[:, 2:], labels):.3f}" in result.stderr


def test_a_transformer_writes_its_outputs(fewdim, table):
    model = fd.BetweenClassProjection().fit(table.iloc[:, 2:], table["class"])
    fd.save(model, "model")
    found = read(fewdim("predict model data.csv"))
    np.testing.assert_allclose(found.iloc[:, 1:], model.transform(table.iloc[:, 2:]))


def test_refusals(fewdim, refused, table):
    fewdim(f"{FIT} lda")
    assert "is an input" in refused("predict model data.csv -o model")
    assert "is an input" in refused("predict model data.csv -o data.csv")
    assert "not a fewdim model" in refused("predict data.csv data.csv")
    assert "fewdim predict model data.csv" in refused("predict data.csv model")
    assert "is a model, not a table" in refused("compare model")
    assert "End its name in .csv" in refused("predict model data.csv -o out.xlsx")
    assert "no labels in 'kind'" in refused("predict model data.csv --target kind")
    fd.save(fd.LDA().fit(table.iloc[:, 2:].to_numpy(), table["class"]), "nameless")
    assert "no column names" in refused("predict nameless data.csv")
    Path("cut").write_bytes(Path("model").read_bytes()[:-40])
    assert "damaged or not a fewdim model" in refused("inspect cut")


def test_inspect_says_what_a_model_holds(fewdim, table):
    fewdim(f"{FIT} weighted-knn --transform snv")
    summary, model = json.loads(fewdim("inspect model --json").stdout)["model"], fd.load("model")
    assert summary["features"] == model.selected_features_.tolist()
    assert summary["required_features"] == table.columns[2:].tolist()
    assert summary["tuned"] == {"n_neighbors": [model.estimator_.n_neighbors_]}
    assert "Holds the training rows" in fewdim("inspect model").stdout
    fewdim(f"{FIT} svm")
    assert "Holds no training rows" in fewdim("inspect model").stdout


def test_samples_that_share_an_id_are_told_apart_by_row(fewdim, table):
    fewdim(f"{FIT} plsda")
    table.iloc[:3].assign(sample=["A", "A", "B"], x1=[0, 50, 50]).to_csv("new.csv", index=False)
    assert "('A (row 2)', 'B')" in fewdim("predict model new.csv").stderr


def test_predictions_that_rest_on_little_say_so(fewdim, table):
    fewdim(f"{FIT} lda")
    assert "decides by" not in fewdim("predict model data.csv --absent zero").stderr
    table.assign(x2=np.nan).rename(columns={"x5": "five"}).to_csv("new.csv", index=False)
    said = fewdim("predict model new.csv --absent zero").stderr
    assert "No sample has a value for 1 of the 6 variables that the model decides by: 'x2'." in said
    assert "Every sample has 0 for 1 of the 6 variables that the model decides by: 'x5'." in said
    assert "Ignored 1 column that the model does not need: 'five'." in said
    fewdim(f"{FIT} baseline")
    assert "every prediction is a guess" in fewdim("predict model data.csv").stderr
