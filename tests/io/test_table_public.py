"""Public files, exactly as their authors saved them."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from stored import outside

from fewdim.io.table import read_table

TABLES = (
    "coffee colon gastric_nmr glass ionosphere letter microbiome poems sacurine satellite_train sonar srbct"
)


def saved(name):
    return outside(f"data/as_saved/{name}")


@pytest.mark.parametrize(
    ("name", "options", "shape", "sizes"),
    [
        ("metaboanalyst_rows_cachexia.csv", {}, (77, 63), [30, 47]),
        ("metaboanalyst_cols_WAT.csv", {}, (12, 481), [4, 4, 4]),
        ("cimcb_GastricCancer_NMR.xlsx", {"target": "Class"}, (123, 149), [40, 40, 43]),
        (
            "qiime_feature-table.tsv",
            {"target": "body-site", "labels": "qiime_sample-metadata.tsv"},
            (34, 770),
            [8, 8, 9, 9],
        ),
        (
            "r_writetable_ST000291_features.csv",
            {"labels": "r_writetable_ST000291_metadata.csv"},
            (45, 1541),
            [15] * 3,
        ),
        ("semicolon_olive_training.csv", {}, (219, 7), [16, 30, 31, 142]),
        ("semicolon_decimalcomma_wine.csv", {}, (178, 27), [1] * 119 + [59]),
        (
            "spectra_fresh_meats.csv",
            {"target": "meat", "groups": "meat,supplier,sample"},
            (120, 448),
            [40] * 3,
        ),
    ],
)
def test_files_as_saved(name, options, shape, sizes):
    table = read_table(saved(name), **{k: saved(v) if k == "labels" else v for k, v in options.items()})
    assert (table.X.shape, sorted(table.summary()["classes"].values())) == (shape, sizes)


def test_values_and_names_as_saved():
    assert read_table(saved("metaboanalyst_cols_WAT.csv")).X["xanthosine"][0] == 802070
    assert read_table(saved("semicolon_decimalcomma_wine.csv")).X.iloc[0, :3].tolist() == [14.23, 24.82, 73.1]
    assert (
        read_table(saved("cimcb_GastricCancer_NMR.xlsx"), "Class", names="Peak").X["1_3-Dimethylurate"][0]
        == 43
    )


@pytest.mark.parametrize("name", [*TABLES.split(), "kostic_crc", "mayonnaise", "vowel_train"])
def test_clean_tables_keep_every_variable(name):
    path = outside(f"data/tables/{name}.csv")
    frame = pd.read_csv(path)
    table = read_table(path, "class", groups="group" if "group" in frame else None)
    np.testing.assert_allclose(table.X, frame.drop(columns=["class", "group"], errors="ignore"), rtol=1e-12)
    if "group" in frame:
        assert read_table(path, "class").summary()["n_groups"] == frame["group"].nunique()


@pytest.mark.parametrize(
    ("name", "target", "n_groups"),
    [
        ("as_saved/metaboanalyst_rows_cachexia.csv", None, 62),
        ("as_saved/spectra_fresh_meats.csv", "meat", 30),
        ("board/microbes_turnbaugh.parquet", "class", 54),
        ("studies/paired_saliva.csv.gz", "class", 50),
        ("studies/stem_cells.csv.gz", "celltype", None),
        ("studies/site_only.csv.gz", "status", None),
    ],
)
def test_subjects_are_found_and_sites_are_not(name, target, n_groups):
    assert read_table(outside(f"data/{name}"), target).summary()["n_groups"] == n_groups


@pytest.mark.parametrize("load", [datasets.load_breast_cancer, datasets.load_digits, datasets.load_wine])
def test_a_pandas_export_loses_only_its_index(tmp_path, load):
    bunch = load(as_frame=True)
    bunch.frame.to_csv(tmp_path / "export.csv")
    pd.testing.assert_frame_equal(read_table(tmp_path / "export.csv").X, bunch.data)


@pytest.mark.parametrize(
    ("name", "target", "n_variables", "metadata"),
    [
        ("studies/colorectal_covariates.csv.gz", "status", 1754, ["age", "gender", "bmi", "fobt"]),
        ("studies/stem_cells.csv.gz", "celltype", 400, ["study"]),
        ("board/spectra_strawberry.parquet", "class", 235, ["fold"]),
    ],
)
def test_what_stands_beside_the_variables_is_metadata(name, target, n_variables, metadata):
    table = read_table(outside(f"data/{name}"), target, groups="none")
    assert (table.X.shape[1], list(table.metadata)) == (n_variables, metadata)


def test_an_opus_file_equals_its_text_export():
    opus, text = (
        read_table(outside(f"data/instruments/peach_juice.{end}"), ask=False).X for end in ("0", "dpt")
    )
    assert opus.shape == (1, 1816)
    np.testing.assert_allclose(opus.columns.astype(float), text.columns.astype(float), atol=1e-3)
    np.testing.assert_allclose(opus, text, atol=6e-6)


def test_an_spc_file_of_peak_lists_is_one_table():
    assert read_table(outside("data/instruments/m_xyxy.spc"), ask=False).X.shape == (512, 261)
