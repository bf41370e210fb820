import io
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from simulated import AXIS, intensities, spectra

import fewdim as fd

STORED = Path(__file__).parents[1] / "io" / "models"


def frame_of(result):
    return pd.read_csv(io.StringIO(result.stdout))


def as_text(axis, values):
    return "".join(f"{x:.4f}\t{y:.7f}\n" for x, y in zip(axis, values, strict=True)).encode()


def as_german_text(axis, values):
    return b"Probe 7\n\nWellenzahl;Absorption\n" + as_text(axis[::-1], values[::-1]).replace(
        b".", b","
    ).replace(b"\t", b";")


def as_jcamp(axis, values):
    header = f"##TITLE=test\n##JCAMP-DX=4.24\n##FIRSTX={axis[0]}\n##LASTX={axis[-1]}\n##NPOINTS={len(axis)}\n"
    rows = "".join(f"{x:.4f} {y * 1e7:.0f}\n" for x, y in zip(axis, values, strict=True))
    return f"{header}##YFACTOR=1e-7\n##XYDATA=(X++(Y..Y))\n{rows}##END=\n".encode()


def as_spc(axis, values):
    header = struct.pack("<BBBbIddI", 0, 0x4B, 0, -128, len(axis), axis[0], axis[-1], 1).ljust(512, b"\0")
    return header + struct.pack("<Bb", 0, -128).ljust(32, b"\0") + values.astype("<f4").tobytes()


WRITERS = {"dpt": as_text, "csv": as_german_text, "jdx": as_jcamp, "spc": as_spc}


@pytest.fixture
def spectral_model(fewdim):
    model = fd.Model(fd.PLSDACV()).fit(*spectra(60))
    fd.save(model, "model.fewdim")
    return model


@pytest.fixture
def panel(fewdim):
    X, y = intensities(80)
    X.assign(status=y).to_csv("data.csv", index=False)
    return fewdim(
        "fit data.csv --method panel --max-variables 3 --specificity 0.9 --repeats 1 --save model.fewdim"
    )


def test_percentages_get_no_class_and_the_cause_comes_first(fewdim, panel):
    (intensities(20, 1)[0] * 100).to_csv("new.csv", index=False)
    result = fewdim("predict model.fewdim new.csv")
    assert result.stderr.startswith("20 of the 20 samples are outside")
    assert "percentages in place of fractions" in result.stderr.splitlines()[0]
    rows = frame_of(result)
    assert set(rows["predicted"]) == {"none of these"}
    assert rows[["p_a", "p_b"]].isna().all(axis=None)
    assert set(rows["reason"]) == {"another scale"}
    kept = frame_of(fewdim("predict model.fewdim new.csv --keep-outside"))
    assert kept["predicted"].equals(rows["closest"])
    assert kept["p_a"].notna().all()


def test_the_cut_off_decides_and_prevalence_moves_only_the_probabilities(fewdim, refused, panel):
    assert "The formula" in panel.stdout
    assert "For a specificity of 0.9," in panel.stdout
    assert "for a specificity of 0.9" in fewdim("inspect model.fewdim").stdout
    model, line = fd.load("model.fewdim"), "predict model.fewdim data.csv --keep-outside --prevalence"
    X = pd.read_csv("data.csv")
    for text in ("0.02", "2%", "a=0.98", "b=0,02", "b=0.02,a=0.98"):
        rows = frame_of(fewdim(f"{line} {text}"))
        assert (rows["predicted"] == model.predict(X)).all()
        assert_allclose(rows[["p_a", "p_b"]], model.predict_proba(X, prevalence=0.02))
    for text in ("rare", "a=0.1,b=x", "a=0.1,a=0.5", "a=0.1,b"):
        assert "share such as 0.02" in refused(f"{line} {text}")


def test_a_model_without_a_check_says_so(fewdim):
    pd.DataFrame([[1.0, 2, 3, 4, 5]], columns=["a", "β", "1100.5", "d", "e"]).to_csv("new.csv", index=False)
    assert "none was made" in fewdim(f"predict '{STORED / 'lda.fewdim'}' new.csv").stderr


def test_every_format_gives_the_same_prediction(fewdim, spectral_model):
    X = spectra(1, 1)[0]
    for ending, write in WRITERS.items():
        Path(f"one.{ending}").write_bytes(write(AXIS, X.to_numpy()[0]))
    X.to_csv("table.csv", index=False)
    names = [f"one.{ending}" for ending in WRITERS]
    rows = frame_of(fewdim(f"predict model.fewdim {' '.join(names)} table.csv"))
    assert rows["id"].tolist() == [*names, "1"]
    assert_allclose(rows["p_a"], spectral_model.predict_proba(X)[0, 0], atol=1e-5)
    assert frame_of(fewdim("predict model.fewdim one.csv"))["id"].tolist() == ["one.csv"]


def test_tables_on_another_axis_are_interpolated_or_refused(fewdim, refused, spectral_model):
    X, y = spectra(10, 1, np.arange(995.5, 1245))
    X.add_prefix("X").to_csv("rows.csv", index=False)
    X.T.add_prefix("sample ").rename_axis("nm").to_csv("columns.csv")
    for name in ("rows.csv", "columns.csv"):
        result = fewdim(f"predict model.fewdim {name} --keep-outside")
        assert "Interpolated" in result.stderr
        assert (frame_of(result)["predicted"] == y).all()
    X.iloc[:, 40:].to_csv("short.csv", index=False)
    message = refused("predict model.fewdim short.csv --absent zero")
    assert "not covered by short.csv" in message
    assert "--absent" not in message


@pytest.mark.parametrize("with_ending", [True, False])
def test_a_folder_of_spectra_is_a_table(fewdim, refused, with_ending):
    (X, y), folder = spectra(24), Path("spectra")
    folder.mkdir()
    names = [f"s{row}.{list(WRITERS)[row % 4]}" for row in range(24)]
    for name, values in zip(names, X.to_numpy(), strict=True):
        (folder / name).write_bytes(WRITERS[name[-3:]](AXIS, values))
    (folder / "notes.txt").write_text("Measured on a Tuesday.")
    ids = names if with_ending else [name[:-4] for name in names]
    pd.DataFrame({"sample": ids, "class": y})[::-1].to_csv(folder / "labels.csv", index=False)
    table = fd.read_table(folder, labels=folder / "labels.csv")
    assert (table.y == y).all()
    assert_allclose(table.X.sort_index(axis=1, key=lambda names: names.astype(float)), X, atol=1e-3)
    assert any("notes.txt" in note for note in table.notes)
    assert "--labels" in refused("compare spectra")
    fewdim("fit spectra --labels spectra/labels.csv --method plsda --repeats 1 --save model.fewdim")
    assert "Error 0.000" in fewdim("predict model.fewdim spectra --labels spectra/labels.csv").stderr
    (folder / "s3.spc").write_bytes(as_spc(AXIS, X.to_numpy()[0])[:600])
    assert "s3.spc" in refused("compare spectra --labels spectra/labels.csv")


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(".", ",").replace("\t", " "),
        lambda text: text.replace("\t", ", ").replace("\n", ", \r\n"),
        lambda text: f"##TITLE=one\n##XUNITS=1/CM\n{text}End of data\n",
        lambda text: text + text.splitlines()[-1],
    ],
)
def test_two_columns_as_instruments_write_them(fewdim, refused, spectral_model, change):
    text = as_text(AXIS, spectra(1, 1)[0].to_numpy()[0]).decode()
    Path("a.txt").write_text(text)
    Path("b.txt").write_text(change(text))
    assert frame_of(fewdim("predict model.fewdim a.txt b.txt"))["p_a"].nunique() == 1
    Path("b.txt").write_text(text.replace("\n", "\nover\n", 3))
    assert "b.txt, line 2" in refused("predict model.fewdim a.txt b.txt")
    assert "which is an input" in refused("predict model.fewdim . --output a.txt")


def test_compressed_jcamp_with_comments_and_several_blocks(tmp_path):
    def block(data, count):
        return (
            f"##TITLE=t\n##FIRSTX=1\n##LASTX={count}\n##NPOINTS={count}\n##YFACTOR=0.5 $$ "
            f"half\n##XYDATA=(X++(Y..Y))\n{data}\n##END=\n"
        )

    (tmp_path / "two.jdx").write_text(
        "$$ made\n" + block("1A00%S2J $$ flat", 14) + block("1A00XB00Z", 14) + "\x1a"
    )
    values = fd.read_table(tmp_path / "two.jdx", ask=False).X.to_numpy().tolist()
    assert values == [[50] * 13 + [50.5], [50] * 6 + [100] * 8]


def test_replicate_files_share_the_label_of_their_stem(tmp_path):
    (X, y), folder = spectra(12), tmp_path / "spectra"
    folder.mkdir()
    for row, values in enumerate(X.to_numpy()):
        (folder / f"s{row % 6}.{row // 6}").write_bytes(as_text(AXIS, values))
    pd.DataFrame({"id": [f"s{row}" for row in range(6)], "class": y[:6]}).to_csv(
        tmp_path / "labels.csv", index=False
    )
    assert (
        pd.Series(fd.read_table(folder, labels=tmp_path / "labels.csv").groups).value_counts().tolist()
        == [2] * 6
    )


@pytest.mark.parametrize("gap", ["NaN", "nan", "#NaN", "NA", "#N/A"])
def test_a_point_without_a_value_is_a_gap(tmp_path, gap):
    lines = as_text(AXIS, np.sin(AXIS)).decode().splitlines()
    lines[30] = f"  {AXIS[30]:.4f}\t{gap}"
    (tmp_path / "one.dpt").write_text("\n".join(lines))
    values = fd.read_table(tmp_path / "one.dpt", ask=False).X.to_numpy()[0]
    assert_allclose(values, np.where(np.arange(len(AXIS)) == 30, np.nan, np.sin(AXIS)), atol=1e-6)
