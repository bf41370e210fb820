"""Which column is the label, the id, a group or a measurement, in training and in new samples."""

import json

import numpy as np
import pandas as pd
import pytest

from fewdim.errors import InputError
from fewdim.io.table import read_new_samples, read_table

N = 40
RNG = np.random.default_rng(0)
LABELS = np.repeat(["ill", "well"], N // 2)
MIXED = pd.DataFrame(RNG.normal(size=(N, 3)), columns=["alanine", "1,3-diol", "pH"])
SERIES = pd.DataFrame(RNG.normal(size=(N, 12)), columns=[f"M{number}" for number in range(1, 13)])
TWICE = SERIES.iloc[np.arange(N) // 2].reset_index(drop=True) + 0.3 * SERIES.to_numpy()[::-1]
IDS = [f"s{number}" for number in range(N)]


@pytest.fixture
def save(tmp_path):
    def write(frame=MIXED, name="table.csv", **columns):
        frame.assign(**{"class": LABELS} | columns).to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return write


def notes(table):
    return " ".join(table.notes)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", np.arange(N) + 500),
        ("n", np.tile(np.arange(N // 2), 2)),
        ("n", np.delete(np.arange(N + 3), [4, 9, 30])),
        ("n", RNG.permutation(N)),
        ("pig", RNG.permutation(np.repeat(RNG.choice(9000, 10, replace=False), 4))),
        ("", RNG.choice(9000, N, replace=False)),
        ("PatientID", RNG.choice(9000, N, replace=False)),
        ("Injection order", RNG.choice(9000, N, replace=False)),
        ("batch", RNG.integers(3, size=N)),
        ("scan_date", 45000 + RNG.random(N)),
        ("sick", (LABELS == "ill") * 0.5),
        ("comment", RNG.choice(["fine", "late", "redo"], N)),
    ],
)
def test_what_is_no_measurement_is_left_out_and_named(save, name, values):
    table = read_table(save(**{name: values}), "class", groups="none")
    assert list(table.X) == list(MIXED)
    assert repr(name or "unnamed 5") in notes(table)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("age", np.sort(RNG.integers(20, 70, N))),
        ("weight", np.sort(RNG.random(N))),
        ("smoker", RNG.integers(2, size=N)),
        ("NO", RNG.integers(500, size=N)),
        ("y", RNG.integers(500, size=N)),
        ("lipid", RNG.integers(500, size=N)),
        ("index", RNG.random(N)),
        ("nothing", np.nan),
    ],
)
def test_measurements_stay(save, name, values):
    assert list(read_table(save(**{name: values}), "class").X) == [*MIXED, name]


def test_an_odd_name_beside_a_series_needs_asking_for(save):
    path = save(SERIES, Age=RNG.integers(20, 70, N), sample=RNG.choice(9000, N, replace=False))
    assert list(read_table(path, "class").X) == list(SERIES)
    assert list(read_table(path, "class", variables="age,M1?,sample").X) == [
        "M10",
        "M11",
        "M12",
        "Age",
        "sample",
    ]


def test_ways_to_name_variables(save, tmp_path):
    (tmp_path / "wanted.txt").write_text("pH\n1,3-diol\n")
    for option in ("1,3-diol, PH", ["1,3-diol", "pH"], "1,3-diol:pH", str(tmp_path / "wanted.txt")):
        assert list(read_table(save(), variables=option).X) == ["1,3-diol", "pH"]
        assert list(read_table(save(), drop=option).X) == ["alanine"]
    spectra = SERIES.set_axis(np.arange(1000.5, 1012), axis=1)
    assert list(read_table(save(spectra), variables="1001-1003").X) == ["1001.5", "1002.5"]
    with pytest.raises(InputError, match=r"--drop.*Did you mean 'alanine'"):
        read_table(save(), drop="alanin")


def test_the_matrix_is_one_block(save):
    table = read_table(save())
    assert np.shares_memory(table.X.to_numpy(), table.X.to_numpy())
    assert json.loads(json.dumps(table.summary()))["classes"] == {"ill": 20, "well": 20}


def test_an_unclear_label_stops_reading_but_not_inspection(save):
    path = save(sex=["f", "m"] * 20)
    with pytest.raises(InputError, match=r"'class', 'sex'.*--target"):
        read_table(path)
    assert read_table(path, ask=False).y is None
    assert read_table(path, " SEX").target == "sex"


def test_label_spellings(save):
    path = save(**{"class": ["nil", "None", "Aa", "Aa", "aa ", "", "QC", "blank"] * 5})
    table = read_table(path, "class")
    assert table.summary()["classes"] == {"Aa": 15, "None": 5, "nil": 5}
    assert all(
        part in notes(table) for part in ("5 samples with no label", "10 samples labelled", "one class")
    )
    assert set(read_table(path, "class", classes="Aa,aa,qc").y) == {"Aa", "aa", "QC"}


@pytest.mark.parametrize(("written", "read"), [(["10", "2.0"], [2, 10]), (["01", "2"], ["01", "2"])])
def test_only_plain_integers_become_numbers(save, written, read):
    labels = sorted(set(read_table(save(**{"class": written * 20})).y.tolist()))
    assert list(map(repr, labels)) == list(map(repr, read))


def test_ids_that_repeat_within_a_class_are_groups(save):
    assert read_table(save(sample=np.repeat(IDS[:20], 2))).summary()["n_groups"] == 20


@pytest.mark.parametrize(
    "columns",
    [
        {"sample": IDS[:20] * 2},
        {"sample": IDS, "Proband": np.repeat([310, 17, 95, 4], 10)},
        {"id": IDS, "donor": [7, 3, 9, 5] * 10},
    ],
)
def test_a_repeated_id_or_subject_is_kept_together(save, columns):
    path, name = save(**columns), list(columns)[-1]
    table = read_table(path, "class")
    assert pd.factorize(table.groups)[0].tolist() == pd.factorize(pd.Series(columns[name]))[0].tolist()
    assert (table.grouping.sentence, table.group_names) == (table.notes[-1], [])
    assert read_table(path, "class", groups="none").groups is None
    named = read_table(path, "class", groups=name)
    assert named.groups.tolist() == list(map(str, columns[name]))
    assert (named.grouping, named.group_names) == (None, [name])


def test_another_column_marks_replicates_only_if_the_values_agree(save):
    columns = {"sample": IDS, "tree": np.repeat(IDS[:20], 2)}
    assert read_table(save(SERIES, **columns), "class").groups is None
    assert read_table(save(TWICE, **columns), "class").grouping.columns == ["tree"]


def test_samples_without_an_id_are_not_one_group(save):
    ids = ["" if n % 10 == 0 else "NA" if n % 10 == 1 else f"s_{n}" for n in range(N)]
    assert read_table(save(sample=ids), "class").groups is None


def test_new_samples_have_the_groups_that_are_named(save):
    path = save(sample=[f"P{n % 20}_{LABELS[n]}" for n in range(N)], ward=list("ab") * 20)
    assert read_new_samples(path, ["pH"]).groups is None
    assert read_new_samples(path, ["pH"], groups="none").groups is None
    assert read_new_samples(path, ["pH"], groups="id-stem,ward").groups[[0, 1, 20]].tolist() == [
        "P0/a",
        "P1/b",
        "P0/a",
    ]


def test_what_options_leave_out_is_metadata_unless_it_is_more_of_the_same(save):
    path = save(SERIES.assign(CRP=RNG.random(N), ferritin=RNG.random(N)))
    assert list(read_table(path, "class", drop="M1,CRP").metadata) == ["CRP"]
    assert list(read_table(path, "class", variables="CRP").metadata) == ["ferritin"]
    many = pd.DataFrame(RNG.random((N, 64)), columns=[a + b for a in "bcdfghjk" for b in "bcdfghjk"])
    assert list(read_table(save(many), "class", variables="bb,bc").metadata) == []


def test_labels_are_joined_by_id(save, tmp_path):
    sheet = pd.DataFrame({"name": IDS, "state": LABELS, "weight": RNG.random(N)}).iloc[:0:-1]
    sheet.reset_index(drop=True).to_csv(tmp_path / "labels.csv")
    MIXED.assign(sample=IDS).to_csv(tmp_path / "rows.csv")
    MIXED.set_axis(IDS).T.to_csv(tmp_path / "columns.csv")
    for name in ("rows.csv", "columns.csv"):
        table = read_table(tmp_path / name, labels=tmp_path / "labels.csv")
        assert (table.y.tolist(), table.ids.tolist(), list(table.X)) == (
            list(LABELS[1:]),
            IDS[1:],
            list(MIXED),
        )
        assert "'s0'" in notes(table)
    MIXED.to_csv(tmp_path / "rows.csv")
    with pytest.raises(InputError, match="never by position"):
        read_table(tmp_path / "rows.csv", labels=tmp_path / "labels.csv")
    pd.concat([sheet, sheet[:1].assign(state="ill")]).to_csv(tmp_path / "labels.csv", index=False)
    with pytest.raises(InputError, match="more than one label to 's39'"):
        read_table(tmp_path / "columns.csv", labels=tmp_path / "labels.csv")


def test_shown_names_and_their_codes(save, tmp_path):
    (tmp_path / "names.csv").write_text("code,compound\nM1,urea\nM2,urea\n")
    path = save(SERIES)
    table = read_table(path, names=tmp_path / "names.csv", variables="urea,M2,M3")
    assert (list(table.X), table.display_names) == (
        ["urea", "urea (2)", "M3"],
        {"M1": "urea", "M2": "urea (2)"},
    )
    aliases = {name: code for code, name in table.display_names.items()}
    pd.testing.assert_frame_equal(read_new_samples(path, table.X.columns, aliases=aliases).X, table.X)


@pytest.mark.parametrize(
    "text", ["id,c,note,a,a,B\nnew,3,<LOD,1,4,2\n", "id,new,taxon\nc,3,k\na,1,k\na,4,k\nB,2,k\n"]
)
def test_new_samples_are_matched_by_name(tmp_path, text):
    path = tmp_path / "new.csv"
    path.write_text(text)
    table = read_new_samples(path, ["a", "b", "c", "a (2)"], target="class")
    assert (table.X.to_numpy().tolist(), table.ids.tolist(), table.y) == ([[1, 2, 3, 4]], ["new"], None)
    with pytest.raises(InputError, match=r"'d', 'e'.*--absent zero"):
        read_new_samples(path, ["a", "d", "e"])
    assert read_new_samples(path, ["d", "c"], absent="zero").X.to_numpy().tolist() == [[0, 3]]
    with pytest.raises(InputError, match="none of the variables"):
        read_new_samples(path, ["d"], absent="zero")


@pytest.mark.parametrize(
    ("known", "expected"),
    [(np.array([1, 2]), [1, 2, None, "QC", "ILL"]), (["1", "ill"], ["1", "2.0", None, "QC", "ill"])],
)
def test_new_samples_keep_every_row(save, known, expected):
    path = save(**{"class": ["1", "2.0", "", "QC", "ILL"] * 8}, patient=IDS[:20] * 2)
    assert read_new_samples(path, ["pH"], target="Class", known_classes=known).y.tolist() == expected * 8


@pytest.mark.parametrize(
    "form",
    ["s{0}_{2}", "P{0:02}_rep{1}", "P{0}rep{1}", "{0}{2}", "m-{0}-{1}.mzML", "oil {0} ({1})", "tree{3}_{1}"],
)
def test_replicates_inside_distinct_ids_are_kept_together(save, form):
    ids = [form.format(n // 2, n % 2 + 1, "ab"[n % 2], chr(65 + n // 2)) for n in range(N)]
    assert read_table(save(SERIES, sample=ids)).groups is None
    path = save(TWICE, sample=ids)
    assert "in 20 groups; --groups none" in notes(read_table(path, ask=False))
    for groups in (None, "id-stem"):
        assert pd.factorize(read_table(path, groups=groups).groups)[0].tolist() == [n // 2 for n in range(N)]
    assert read_table(path, groups="none").groups is None


def test_a_few_repeated_measurements_inside_ids_are_kept_together(save):
    path = save(TWICE, sample=[f"sample_{n - 1}_b" if n % 10 == 1 else f"sample_{n}" for n in range(N)])
    assert read_table(path).summary()["n_groups"] == 36


@pytest.mark.parametrize(
    "ids",
    [
        [f"sample_{n}" for n in range(N)],
        [f"{LABELS[n]}_{n % 20}" for n in range(N)],
        [f"{LABELS[n]}_{'MF'[n % 2]}_{n}" for n in range(N)],
        [f"{n % 20}_{LABELS[n]}" for n in range(N)],
        [f"plate{n % 8}_{n}" for n in range(N)],
        [f"{'ABCDEFGH'[n // 5]}{n % 5 + 1}" for n in range(N)],
        [f"TCGA-{n}-01A" for n in range(N)],
    ],
    ids=lambda ids: ids[1],
)
def test_ids_that_only_number_the_samples_are_no_groups(save, ids):
    assert read_table(save(sample=ids)).groups is None


def test_stems_need_ids(save):
    with pytest.raises(InputError, match="needs sample ids"):
        read_table(save(), groups="id-stem")
