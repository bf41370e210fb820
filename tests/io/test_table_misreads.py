"""Tables that could be read wrongly without anyone's noticing."""

import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewdim.errors import InputError
from fewdim.io.table import read_new_samples, read_table

TABLES = Path(__file__).parent / "tables"
CLASSES = ["ill", "well"] * 15


@pytest.fixture
def save(tmp_path):
    def write(content, name="table.csv"):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return write


def frame(names, seed=0):
    values = np.random.default_rng(seed).lognormal(size=(30, len(names)))
    return pd.DataFrame(values, columns=names).assign(**{"class": CLASSES})


@pytest.mark.parametrize(
    ("name", "labels", "shape", "first_id", "last_name", "metadata"),
    [
        ("indexed.parquet", None, (60, 4), "10002", "alp", []),
        ("genes_by_samples.parquet", "genes_by_samples_labels.csv", (12, 20), "S0", "g19x", []),
        ("cytokines.csv", None, (40, 11), "1", "CRP", []),
        ("summary_rows.csv", None, (40, 5), "S0", "urea", []),
        ("r_names.csv", "r_names_labels.csv", (60, 80), "X10.a", "tax79", []),
        ("replicates_dashed_ids.csv", None, (60, 30), "24-001-1", "M29", []),
        ("replicates_decimal_ids.csv", None, (60, 30), "1.1", "M29", []),
        ("perfect_flag.csv", None, (40, 5), "1", "urea", ["KRAS"]),
        ("flags_as_words.csv", None, (40, 5), "1", "urea", ["smoker", "mut"]),
    ],
)
def test_tables_are_read_rightly(name, labels, shape, first_id, last_name, metadata):
    table = read_table(TABLES / name, "class", labels=labels and TABLES / labels)
    assert (table.X.shape, table.ids[0], table.X.columns[-1]) == (shape, first_id, last_name)
    assert list(table.metadata) == metadata


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("two_labels.csv", {}, "'cancer', 'sex'.*--target"),
        ("decimal_ids.csv", {}, "'1.037' can be read two ways.*--decimal"),
        ("decimal_mixed.csv", {}, "'7.112' can be read two ways"),
        (
            "qc_as_na.tsv",
            {"target": "class", "labels": TABLES / "qc_as_na_labels.tsv"},
            "'NA'.*--classes 'F,M'",
        ),
        ("cytokines.csv", {"target": "klass", "ask": False}, "no column 'klass'"),
    ],
)
def test_what_is_in_doubt_stops(name, options, message):
    with pytest.raises(InputError, match=message):
        read_table(TABLES / name, **options)


@pytest.mark.parametrize(
    ("name", "n_groups"),
    [("replicates_dashed_ids.csv", 20), ("replicates_decimal_ids.csv", 20), ("hospital_ids.csv", None)],
)
def test_the_values_decide_whether_ids_mark_replicates(name, n_groups):
    assert read_table(TABLES / name, "class").summary()["n_groups"] == n_groups


def test_greek_names():
    assert list(read_table(TABLES / "greek_names.csv").X)[:3] == ["TNF-α", "IL-1β", "IFN-γ"]


@given(
    name=st.text("αβγµé°ß細胞Ж-", min_size=1, max_size=5),
    width=st.integers(1, 80),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
)
def test_any_name_reads_back_at_any_size(tmp_path_factory, name, width, encoding):
    path = tmp_path_factory.getbasetemp() / "named.csv"
    frame([f"TNF{name}", *(f"x{n}y" for n in range(width))]).to_csv(path, index=False, encoding=encoding)
    assert read_table(path, "class").X.columns[0] == f"TNF{name}"


@pytest.mark.parametrize(
    ("labels", "classes", "read"),
    [
        (["ill", "well", "N/A"], None, {"ill", "well"}),
        (["ill", "well", "#N/A", "NaN", "null"], None, {"ill", "well"}),
        (["1", "2", "NA"], None, {1, 2}),
        (["SA", "U", "NA"], None, {"SA", "U", "NA"}),
        (["ill", "well", "NA"], "ill,well", {"ill", "well"}),
        (["ill", "well", "NA"], "ill,NA", {"ill", "NA"}),
        (["ill", "well", "N/A"], "ill,N/A", {"ill", "N/A"}),
    ],
)
def test_missing_labels(save, labels, classes, read):
    path = save(frame(["a", "b"]).assign(**{"class": np.resize(labels, 30)}))
    assert set(read_table(path, "class", classes=classes).y) == read


def test_a_variable_in_a_row_may_use_the_other_mark(save):
    with pytest.raises(InputError, match=r"'7\.112' can be read two ways"):
        read_table(save("class;x;x;y;y\npH;7.112;7.212;6.998;7.301\na;1,5;2,25;3;4,5\n"), "class")


def test_thousands_are_proved_by_the_same_column(save):
    path = save("class;a;b\nx;1.037;1,5\nx;900;2,5\ny;1.200;0,5\ny;2.450;1\n")
    assert read_table(path, "class").X["a"].tolist() == [1037, 900, 1200, 2450]


@pytest.mark.parametrize("stored", [b"<v></v>", b"<v>0</v>"])
def test_a_formula_without_a_value_is_no_zero(tmp_path, stored):
    book = openpyxl.Workbook()
    for row in [["class", "a"], ["x", 1], ["y", "=B2*2"]]:
        book.active.append(row)
    book.save(tmp_path / "written.xlsx")
    with zipfile.ZipFile(tmp_path / "written.xlsx") as old, zipfile.ZipFile(tmp_path / "t.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"<v />", b"<v></v>").replace(b"<v></v>", stored))
    with pytest.raises(InputError, match="formula in B3 has no stored value"):
        read_table(tmp_path / "t.xlsx", "class")


@pytest.mark.parametrize("index", [pd.RangeIndex(100, 130, name="eid"), pd.Index(np.arange(30)[::-1] * 7)])
def test_a_parquet_index_is_the_id(tmp_path, index):
    frame(["a", "b"]).set_axis(index).to_parquet(tmp_path / "t.parquet")
    table = read_table(tmp_path / "t.parquet")
    assert (list(table.X), table.ids.tolist()) == (["a", "b"], list(map(str, index)))


def test_variables_without_a_name_stay(save):
    assert read_table(save("id,p,q,r,s\nclass,x,x,y,y\na,1,5,3,9\n,7,2,8,4\nb,1,1,3,2\n")).X.shape == (4, 3)


SERIES = [f"M{number}" for number in range(1, 31)]


def test_values_decide_what_is_another_kind(save):
    rng = np.random.default_rng(1)
    extra = {"CRP": rng.random(30), "Age (years)": rng.random(30), "ward": rng.integers(4, size=30)}
    table = read_table(save(frame(SERIES).assign(**extra)), "class", groups="none")
    assert (list(table.X), list(table.metadata)) == ([*SERIES, "CRP"], ["Age (years)", "ward"])
    spectra = frame([str(1100 + 2 * step) for step in range(12)]).assign(moisture=rng.random(30))
    assert list(read_table(save(spectra), "class").metadata) == ["moisture"]


@pytest.mark.parametrize("names", [SERIES, [f"k__Z;p__{a}{b};__" for a in "bcdfg" for b in "aeiouy"]])
def test_a_measurement_beside_counts_is_metadata(save, names):
    table = frame([*names, "pH"])
    table[names] = (50 * table[names]).round()
    assert list(read_table(save(table), "class").metadata) == ["pH"]


def test_named_compounds_beside_unknown_peaks_stay(save):
    names = ["glucose", *(f"{100 + n}.5/{n}.25" for n in range(30)), "Sex hormone-binding globulin"]
    assert list(read_table(save(frame(names)), "class").X) == names


@given(seed=st.integers(0, 1000), before=st.integers(0, 2), after=st.integers(0, 2), digits=st.integers(2, 9))
def test_what_stands_beside_shares_is_metadata(tmp_path_factory, seed, before, after, digits):
    taxa = [f"taxon {letter}" for letter in "abcdefghijklmnop"]
    others = ["pH", "depth"][:before], ["salt", "heat"][:after]
    table = frame([*others[0], *taxa, *others[1]], seed)
    table[taxa] = (100 * table[taxa].div(table[taxa].sum(axis=1), axis=0)).round(digits)
    table.to_csv(path := tmp_path_factory.getbasetemp() / "shares.csv", index=False)
    read = read_table(path, "class")
    assert (list(read.X), list(read.metadata)) == (taxa, others[0] + others[1])


def test_a_summary_row_is_known_by_its_values(save):
    rats = [f"SD {n}" if n in (1, 3, 5) else f"W {n}" for n in range(30)]
    table = frame(["a", "b", "c", "d"]).assign(rat=rats)
    mean = table[table["class"] == "ill"].mean(numeric_only=True).round(3)
    table.loc[30] = {**mean, "class": "ill", "rat": "Avg. of the sick (n=15)"}
    assert read_table(save(table), "class", groups="none").ids.tolist() == rats


def test_summary_rows_are_predicted_but_not_scored():
    new = read_new_samples(TABLES / "summary_rows.csv", ["urea"], target="class")
    assert new.y.isna().tolist() == [False] * 40 + [True] * 4


@pytest.mark.parametrize(
    "above",
    [",Class,x,x,y,y\n", ",Class,x,,y,\n", ",Batch,1,2,1,2\n,Class,x,x,y,y\n", "Study 7\n,Class,x,x,y,y\n"],
)
def test_the_label_may_be_above_the_header(save, above):
    table = read_table(save(above + "name,mass,p,q,r,s\na,99.5,1,5,3,9\nb,88.5,7,2,8,4\n"), "Class")
    assert (table.y.tolist(), table.ids.tolist(), list(table.X)) == (list("xxyy"), list("pqrs"), ["a", "b"])


def test_kinds_of_variables_above_the_header_are_no_metadata(save):
    table = read_table(save(",Kind,acid,acid,base\nid,class,a,b,c\np,x,1.5,2,3\nq,y,4,5,7\n"), "class")
    assert (list(table.X), list(table.metadata)) == (["a", "b", "c"], [])


@pytest.mark.parametrize("labels", [CLASSES, [0, 1] * 15])
def test_a_file_without_a_header_keeps_its_first_sample(save, labels):
    table = read_table(
        save(frame(list("abcd")).assign(**{"class": labels}).to_csv(index=False, header=False)), "5"
    )
    assert (table.X.shape, table.y.tolist()) == ((30, 4), labels)


@pytest.mark.parametrize("names", [[0, 1, 2, 3], [4.5, 3.5, 2.5, 1.5], [310.2, 118.1, 204.9, 166.0]])
def test_numbers_may_be_a_header(save, names):
    assert read_table(save(frame(names).rename(columns={"class": ""}).iloc[:, ::-1]), ask=False).X.shape == (
        30,
        4,
    )


@given(
    before=st.sampled_from(["", "X", "Area: ", "/data/run 7/", "C:\\raw\\2031_"]),
    after=st.sampled_from(["", ".mzML", "_R1.fastq.gz", " (F)"]),
    order=st.permutations(range(12)),
    swap=st.booleans(),
)
def test_ids_are_found_within_longer_names(tmp_path_factory, before, after, order, swap):
    folder = tmp_path_factory.getbasetemp()
    ours, theirs = [f"{before}{n}-a{after}" for n in range(12)], [f"{n}-a" for n in range(12)]
    ours, theirs = (theirs, ours) if swap else (ours, theirs)
    pd.DataFrame([np.arange(12) ** 2 / 7], ["gene"], ours).to_csv(folder / "data.csv")
    pd.DataFrame({"id": theirs, "class": range(12)}).iloc[list(order)].to_csv(folder / "ids.csv", index=False)
    assert read_table(folder / "data.csv", "class", labels=folder / "ids.csv").y.tolist() == list(range(12))


def test_one_of_several_blocks_is_taken_and_named(save):
    names = [f"{id} {block}" for block in ("Spectral Count", "MaxLFQ Intensity") for id in "pqrs"]
    path = save(f"Protein,{','.join(names)}\na,1,1,2,2,10,25,30,45\nb,3,1,2,1,50,60,75,80\n")
    table = read_table(path, "class", labels=save("id,class\np,x\nq,x\nr,y\ns,y\n", "labels.csv"))
    assert table.X["a"].tolist() == [10, 25, 30, 45]
    assert "'p MaxLFQ Intensity'" in table.notes[0]


def test_ids_that_differ_in_a_sign_are_not_confused(save):
    path = save("id,a\nm1+,1.5\nm1-,2.5\nm2+,3.5\nm2-,4\n")
    table = read_table(path, "class", labels=save("id,class\nm1+,x\nm2+,x\nm2-,y\n", "labels.csv"))
    assert table.ids.tolist() == ["m1+", "m2+", "m2-"]


def test_the_closest_pair_is_shown(save):
    path = save("gene,P001,P002,P003\na,1,5,3\nb,7,2,8\n")
    with pytest.raises(InputError, match="closest pair is 'P001' and 'P01'"):
        read_table(path, "class", labels=save("id,class\nP01,x\nP02,y\nP03,y\n", "labels.csv"))
    table = read_table(path, "class", labels=save("id,class\nP001,x\nP002,y\nPOO3,y\n", "labels.csv"))
    assert "closest pair is 'P003' and 'POO3'" in " ".join(table.notes)


def test_an_empty_row_of_new_samples_keeps_its_place(save):
    new = read_new_samples(save("a,b\n1,2\n,\n\n3,4\n,\n"), ["a", "b"])
    np.testing.assert_array_equal(new.X, [[1, 2], [np.nan, np.nan], [3, 4]])


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("sample", ["7", "", "", "2"]),
        ("tube", ["k", "k", "m", "m"]),
        ("Sample", ["1.1", "1.10", "2.1", "2.2"]),
    ],
)
def test_new_samples_keep_their_ids(save, name, ids):
    assert read_new_samples(save(pd.DataFrame({name: ids, "a": [1.5, 2, 9, 4]})), ["a"]).ids.tolist() == ids


def test_named_metadata_has_no_other_role(save):
    site, dose = np.resize(["north", "south", ""], 30), np.random.default_rng(2).random(30)
    path = save(frame(["a", "b"]).assign(site=site, dose=dose, name=[f"n{n}" for n in range(30)]))
    table = read_table(path, metadata="Site,dose,name", variables="a,dose")
    assert (list(table.X), table.target, table.id_name) == (["a"], "class", None)
    assert list(table.metadata) == ["Site", "dose", "name", "b"]
    assert (table.metadata["Site"][:3].tolist(), table.metadata["dose"].dtype) == (
        ["north", "south", None],
        float,
    )
    with pytest.raises(InputError, match="no column 'ward'"):
        read_table(path, "class", metadata="ward")


def test_new_samples_have_exactly_the_named_metadata(save):
    path = save("id,a,age,note\np,1.5,30,k\nq,2.5,41,m\nr,3,52,k\n")
    labels = save('id;class;bmi\nq;y;"22,5"\np;x;30\n', "labels.csv")
    new = read_new_samples(path, ["a"], target="class", labels=labels, metadata=["bmi", "age"])
    pd.testing.assert_frame_equal(
        new.metadata, pd.DataFrame({"bmi": [30, 22.5, None], "age": [30.0, 41, 52]})
    )
    with pytest.raises(InputError, match="no column 'bmi'"):
        read_new_samples(path, ["a"], metadata="bmi")


def test_independence_is_recorded(save):
    path = save(frame(["a", "b"]))
    assert (read_table(path).independent, read_table(path, groups="none").independent) == (False, True)
