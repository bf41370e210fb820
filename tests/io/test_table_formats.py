"""The same table, however it was saved, reads the same or stops with the cause."""

import csv
import gzip
import io
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewdim.errors import InputError
from fewdim.io.formats import delimited
from fewdim.io.table import read_new_samples, read_table

CLEAN = "class,a,b\nx,1.5,20\nx,2.5,7\ny,0.5,1300\ny,4,12\n"
VALUES = [[1.5, 20], [2.5, 7], [0.5, 1300], [4, 12]]


@pytest.fixture
def save(tmp_path):
    def write(content):
        (tmp_path / "table").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "table"

    return write


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        gzip.compress(CLEAN.encode(), mtime=0),
        "sep=,\nMy study\n\n# a comment, with, commas\n" + CLEAN + "\n,,\nEnd of report\n",
        "Exported,today,\n,,\n" + CLEAN,
        "# " + CLEAN.replace("class", "id,class").replace("\nx", "\n,x").replace("\ny", "\n,y"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace(",", " ,  "),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " ").replace(".", ","),
        CLEAN.replace("1300", '"1,300"'),
        CLEAN.replace("1300", "+1.3E+03"),
        CLEAN.replace("1300", "1\u202f300"),
        CLEAN.replace(",", ";").replace(".", ",").replace("1300", "1.300"),
        CLEAN.replace("b\n", "b\n,mg,mg\n"),
        CLEAN.replace("y,0.5", "class,a,b\ny,0.5"),
        '"class" "a" "b"\n"p" "x" 1.5 20\n"q" "x" 2.5 7\n"r" "y" 0.5 1300\n"s" "y" 4 12\n',
        "class,x,x,y,y\na,1.5,2.5,0.5,4\nb,20,7,1300,12\n",
        "id,p,q,r,s,taxon\nclass,x,x,y,y,kind\na,1.5,2.5,0.5,4,k;p\nb,20,7,1300,12,k;q\n",
        ",id,p,q,r,s\n1,class,x,x,y,y\n2,a,1.5,2.5,0.5,4\n3,b,20,7,1300,12\n",
    ],
)
def test_resavings_read_alike(save, content):
    table = read_table(save(content), "class")
    assert table.X.to_dict("split", index=False) == {"columns": ["a", "b"], "data": VALUES}
    assert table.y.tolist() == list("xxyy")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("class,a\n", "no rows below"),
        (CLEAN.replace("2.5", "<LOD"), r"row 3, column 'a': '<LOD'.*--na"),
        (CLEAN.replace("2.5", "inf"), r"row 3, column 'a': 'inf'"),
        ("class,a,b\nx,n.d.,1\nx,n.d.,5\ny,n.d.,2\ny,0.4,2\n", "'n.d.' is not a number"),
        ("class,a,b\nx,1.5 mg,1\nx,2.5 mg,5\ny,3 mg,2\ny,4 mg,2\n", "Remove the unit"),
        (CLEAN.replace("2.5", '"2,5"'), "row 3.*--decimal"),
        ('class,a\nx,"1,234"\ny,"5,678"\n', "row 2.*two ways.*--decimal"),
        ("class\ta\nx\t1.234\ny\t950\n", "two ways"),
        (CLEAN.replace("2.5", "2,5"), "row 3 has 4 cells"),
        (CLEAN.replace("2.5,", ""), "row 3 has 2 cells"),
        (CLEAN.replace("2.5", '"2.5'), "row 3: a quote"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "damaged"),
        (b"PK\x03\x04 and no more", "damaged"),
        (b"\x89PNG\0\0\0", "not text"),
        pytest.param(gzip.compress(b"0," * 40_000_000), "times its size", id="gzip bomb"),
        pytest.param("a," * 2_100_000, "too large", id="too wide"),
    ],
)
def test_bad_files_name_the_cause(save, content, message):
    with pytest.raises(InputError, match=message):
        read_table(save(content), "class")


def test_the_remedies_work(save):
    assert read_table(save('class,a\nx,"1,234"\ny,5\n'), "class", decimal=",").X["a"][0] == 1.234
    assert read_table(save('class,a\nx,"1,234"\ny,5\n'), "class", decimal=".").X["a"][0] == 1234
    content = CLEAN.replace("2.5", "<LOD").replace("1300", "-999.0").replace("12", "Inf")
    assert read_table(save(content), "class", na="<LOD,-999,Inf").summary()["n_missing"] == 3


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="cannot be opened"):
        read_table(tmp_path / "absent.csv")


def test_workbooks_and_parquet(tmp_path):
    frame = pd.read_csv(io.StringIO(CLEAN)).assign(id=2**60 + np.arange(4), day=pd.Timestamp("2020-01-02"))
    frame.to_parquet(tmp_path / "t.parquet")
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"Read me": ["first"] * 50}).to_excel(book, sheet_name="About")
        frame.to_excel(book, sheet_name="Data", startrow=2, startcol=1)
    for name in ("t.parquet", "t.xlsx"):
        assert read_table(tmp_path / name, "class", groups="none").X.to_numpy().tolist() == VALUES
    assert read_table(tmp_path / "t.parquet", "class").ids[1] == str(2**60 + 1)
    with pytest.raises(InputError, match="Its sheets are 'About', 'Data'"):
        read_table(tmp_path / "t.xlsx", sheet="Results")


def test_oversized_workbooks_are_refused(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["ZZ100000"] = "near", "far"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="too large"):
        read_table(tmp_path / "t.xlsx")
    with zipfile.ZipFile(tmp_path / "t.xlsx", "a") as archive:
        archive.writestr("padding", " " * 100_000)
    monkeypatch.setattr("fewdim.io.formats.workbooks.MAX_WORKBOOK_BYTES", 100_000)
    with pytest.raises(InputError, match="unpacks to over"):
        read_table(tmp_path / "t.xlsx")


def test_reading_does_not_load_the_methods():
    code = "import sys, fewdim.io.table; sys.exit(bool({'sklearn', 'numba'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@settings(max_examples=100)
@given(
    seed=st.integers(0, 1000),
    separator=st.sampled_from(",;\t| "),
    mark=st.sampled_from(".,"),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    title=st.sampled_from(["", "Results", "# made by me, today"]),
    turned=st.booleans(),
    block=st.sampled_from([20, 10_000]),
)
def test_a_written_table_reads_back(
    tmp_path_factory, seed, separator, mark, ending, encoding, quoting, title, turned, block
):
    rng = np.random.default_rng(seed)
    names = ["1,3-Diol", 'µ "g"', "Größe; cm", "two\nlines"]
    values = rng.normal(size=(6, 4)) * 10.0 ** rng.integers(-6, 7, size=4)
    values[rng.integers(6), rng.integers(4)] = np.nan
    labels = ["None", "très malade"] * 3
    rows = [["id", "class", *names]]
    for index, row in enumerate(values.tolist()):
        rows.append([f"00{index}", labels[index], *(repr(x).replace(".", mark) for x in row)])
    text = io.StringIO(newline="")
    text.write(title + ending)
    writer = csv.writer(text, delimiter=separator, lineterminator="\r\n", quoting=quoting)
    writer.writerows(zip(*rows, strict=True) if turned else rows)
    path = tmp_path_factory.getbasetemp() / "written"
    path.write_bytes(text.getvalue().replace("\r\n", ending).encode(encoding))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK_CHARACTERS", block)
        table = read_table(path, "class")
    np.testing.assert_array_equal(table.X.to_numpy(), values)
    assert list(table.X) == [name.replace("\n", " ") for name in names]
    assert (table.y.tolist(), table.ids[0]) == (labels, "000")


CELLS = ["", " ", "class", "id", "a", "x", "y", "QC", "NA", "0", "1", "2", "1.5", "1,234", "1e999", '"', "#"]
ODD_ROWS = st.integers(1, 4).flatmap(
    lambda width: st.lists(st.lists(st.sampled_from(CELLS), min_size=width, max_size=width + 1), max_size=6)
)


@settings(max_examples=150)
@given(
    rows=ODD_ROWS,
    trim=st.booleans(),
    separator=st.sampled_from(",; "),
    target=st.sampled_from([None, "class"]),
    samples_in=st.sampled_from([None, "columns"]),
)
@pytest.mark.filterwarnings("error")
def test_degenerate_files_give_a_table_or_an_input_error(
    tmp_path_factory, rows, trim, separator, target, samples_in
):
    path = tmp_path_factory.getbasetemp() / "degenerate"
    width = min(map(len, rows), default=0) if trim else None
    path.write_text("\n".join(separator.join(row[:width]) for row in rows))
    for read in (
        lambda: read_table(path, target, samples_in=samples_in),
        lambda: read_table(path, target, samples_in=samples_in, ask=False),
        lambda: read_table(path, target, labels=path, ask=False),
        lambda: read_table(path, target, names=path, ask=False),
        lambda: read_new_samples(path, ["a", "x"], absent="zero", target=target, known_classes=[0, 1]),
    ):
        try:
            table = read()
        except InputError:
            continue
        assert table.summary()["n_samples"] == len(table.ids) > 0
        assert not np.isinf(table.X.to_numpy()).any()
