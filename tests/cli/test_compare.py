import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fewdim as fd

QUICK = "--repeats 1 --folds 3 --jobs 1"


def save(X, y, **more):
    pd.DataFrame(X).add_prefix("v").assign(**{"class": y}, **more).to_csv("made.csv", index=False)


def test_json_is_the_librarys_result_with_the_readers_notes(fewdim, table):
    table.assign(x1=table["x1"].mask(table.index == 3)).to_csv("data.csv", index=False)
    options = "--methods lda,plsda --seed 3 --scale pareto --positive ILL --permutations 3"
    result = fewdim(f"compare data.csv {options} {QUICK} --json")
    read = fd.read_table("data.csv")
    settings = {"cv": 3, "repeats": 1, "random_state": 3, "n_permutations": 3, "positive": "ill"}
    expected = fd.compare(read.X, read.y, methods=["lda", "plsda"], scale="pareto", **settings).to_dict()
    expected["data"] |= {"notes": read.notes + expected["data"]["notes"], "target": "class"}
    assert json.loads(result.stdout) == expected
    assert result.stderr.startswith("Read data.csv: 40 samples, 6 variables, 1 missing cell.\n")
    for note in ["ill (20), well (20)", "Imputed 1 missing cell", "Pareto scaling"]:
        assert note in result.stderr


def test_the_text_has_every_figure_and_fits_80_columns(fewdim, table, monkeypatch):
    table.iloc[::2].to_csv("test.csv", index=False)
    line = f"compare data.csv --methods plsda-eliminated,knn,stepwise-lda --test test.csv {QUICK}"
    content, wide = json.loads(fewdim(f"{line} --json").stdout), fewdim(line).stdout
    monkeypatch.setenv("COLUMNS", "80")
    narrow = fewdim(line).stdout
    assert max(map(len, narrow.splitlines())) <= 80
    for text in (wide, narrow):
        for method in content["methods"]:
            row = next(row for row in text.splitlines() if row.startswith(method["name"]))
            figures = [method[key] for key in ("error", "balanced_error", "auc", "test_balanced_error")]
            assert all(f"{figure:.3f}" in row for figure in figures + method["interval"])
        assert content["recommended"]["conclusion"] in " ".join(text.split())
        assert f"{content['recommended']['name']}*" in text
        assert f"k {content['methods'][-1]['tuned']['k']}\n" in text
        assert f"%  {content['recommended']['features'][0]}\n" in text
        assert f"sensitivity {content['recommended']['sensitivity']:.3f}" in text


def test_noise_gets_a_table_a_skipped_row_and_a_plain_verdict(fewdim):
    save(np.random.default_rng(0).normal(size=(20, 30)), ["a", "b"] * 10)
    text = fewdim(f"compare made.csv --methods lda --methods plsda --permutations 4 {QUICK}").stdout
    assert "skipped: more variables (30) than rows (20)" in text
    assert "Nothing beats the baseline" in text
    assert "Permutation test of the best method run: p = " in text


def test_many_variables_are_counted_and_many_classes_show_only_recall(fewdim):
    data = fd.datasets.wide(54, 40, n_informative=27, shift=5, n_classes=9)
    save(data.X.assign(flat=0), data.y)
    text = fewdim(f"compare made.csv --methods weighted-knn {QUICK}").stdout
    assert text.count("%  vx") == 20
    assert "more, which --json" in text
    assert "class  samples  recall\n" in text


def test_groups_keep_near_copies_from_leaking(fewdim):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(20, 8)).repeat(3, axis=0) + rng.normal(size=(60, 8)) / 100
    save(X, np.repeat(["a", "b"] * 10, 3), subject=np.repeat([f"P{n}" for n in range(20)], 3))
    line = f"compare made.csv --target class --methods knn {QUICK} --groups"
    assert "Nothing beats" in fewdim(f"{line} subject").stdout
    assert "can be told apart. On new" in fewdim(f"{line} none").stdout


def test_tiny_tables_shrink_or_are_refused_by_name(fewdim, refused, table):
    table.iloc[16:24].to_csv("eight.csv", index=False)
    result = fewdim("compare eight.csv --target class --methods plsda --repeats 1")
    assert "shrink" in result.stderr
    assert "too few to judge" in result.stdout
    table.iloc[10:22].to_csv("rare.csv", index=False)
    assert "'well' has 2 samples" in refused("compare rare.csv --target class")


def test_names_stay_text(fewdim, table):
    names = {"x2": "[red]β :smile:[/x]", "x5": "\x1b[2Jfive\x9b"}
    table.rename(columns=names).replace({"ill": "[bold]ill\x07"}).to_csv("odd.csv", index=False)
    result = fewdim(
        f"fit odd.csv --method stepwise-lda --set min_improvement=0 --variables *smile*,*five*,x1 {QUICK}"
    )
    assert "[red]β :smile:[/x]" in result.stdout
    assert r"\x1b[2Jfive\x9b" in result.stdout
    assert r"[bold]ill\x07" in result.stderr
    assert not set(result.output) & set("\x1b\x07\x9b")


def test_the_test_table_loses_the_classes_that_training_lost(fewdim, table):
    others = table.iloc[:8].assign(**{"class": ["QC", "other"] * 4})
    pd.concat([table.iloc[::2], others]).to_csv("test.csv", index=False)
    line = f"compare data.csv --methods lda --test test.csv {QUICK} --json"
    errors = [
        json.loads(fewdim(line + more).stdout)["methods"][0]["test_error"]
        for more in ("", " --classes ill,well")
    ]
    assert errors == [4 / 24, 0]


def test_report_export_and_model_can_share_a_new_folder(fewdim, table):
    fewdim(f"compare data.csv --methods lda {QUICK} --export a/b --report a/b/r.html --save a/b/m.fewdim")
    assert "Took" in Path("a/b/r.html").read_text(encoding="utf-8")
    assert any("S39" in file.read_text(encoding="utf-8") for file in Path("a/b").glob("*.csv"))
    assert fd.load("a/b/m.fewdim").classes_.tolist() == ["ill", "well"]


def test_an_export_never_replaces_an_input(refused, table):
    from fewdim.report.export import exported_paths

    name = next(iter(exported_paths(".")))
    table.to_csv(name, index=False)
    assert "is an input" in refused(f"compare {name} --export .")


@pytest.mark.parametrize(
    "options",
    [
        "--save data.csv",
        "--report ./keep.txt --variables x1,keep.txt",
        "--save keep.txt --test keep.txt",
        "--save keep.txt --labels keep.txt",
        "--save keep.txt --names keep.txt",
        "--save same --report same",
        "--save same --export same",
        "--save nowhere/model",
        "--save .",
        "--export data.csv/figures",
    ],
)
def test_output_paths_are_checked_before_the_table_is_read(refused, table, options):
    Path("keep.txt").write_text("x2\n")
    message = refused(f"compare data.csv {options}")
    assert message.startswith(("Error: Cannot write", "Error: Will not write", "Error: Two outputs"))


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("absent.csv", "absent.csv"),
        ("data.csv --target kind", "'kind'"),
        ("data.csv --classes ill", "one class"),
        ("data.csv --methods forest", "'forest'"),
        ("data.csv --scale big", "'big'"),
        ("data.csv --transform log", "negative"),
        ("data.csv --repeats 0", "--repeats"),
        ("data.csv --folds 1", "--folds"),
        ("data.csv --jobs 0", "--jobs"),
        ("data.csv --positive sick", "'sick'"),
        ("data.csv --absent zero", "--test"),
        ("data.csv --test unlabelled.csv", "has no labels"),
    ],
)
def test_bad_input_is_named(refused, table, arguments, named):
    table.drop(columns="class").to_csv("unlabelled.csv", index=False)
    assert named in refused(f"compare {arguments} --save model.fewdim")


@pytest.mark.parametrize("options", ["--save other.csv", "--report other.csv", "--report report.PDF"])
def test_an_output_named_for_another_format_is_refused(refused, table, options):
    table.to_csv("other.csv")
    assert "End its name in" in refused(f"compare data.csv {options}")


@pytest.mark.parametrize("method", ["weighted-knn", "plsda"])
def test_the_strongest_variable_is_listed_first_with_its_direction(fewdim, method):
    shifts = np.r_[np.full(29, 2), -9, np.zeros(10)]
    X = np.random.default_rng(0).normal(size=(40, 40)) + np.outer([0, 1] * 20, shifts)
    save(X, ["ill", "well"] * 20)
    text = fewdim(f"compare made.csv --methods {method} {QUICK}").stdout
    first = text.split("  variable\n")[1].splitlines()[0].split()
    assert (first[1], first[-1]) == ("ill", "v29")
    assert "--positive" in text


def test_a_workbook_points_to_the_names_on_its_other_sheet(fewdim, table):
    with pd.ExcelWriter("book.xlsx") as book:
        table.to_excel(book, sheet_name="Data", index=False)
        pd.DataFrame({"code": ["x1"], "Label": ["alanine"]}).to_excel(book, sheet_name="Peak", index=False)
    assert "--names" in fewdim("inspect book.xlsx").stdout
    assert "names from 'Label' in book.xlsx, sheet 'Peak'" in fewdim("inspect book.xlsx --names Peak").stdout


def test_the_ladder_follows_the_conclusion_and_a_limit_decides_what_is_saved(fewdim, table):
    text = fewdim(
        "compare data.csv --methods panel,plsda --repeats 1 --max-variables 1 --save m.fewdim"
    ).stdout
    places = [
        text.index(part) for part in ("told apart", "each number of variables", "The 1 variable of", "Nested")
    ]
    assert places == sorted(places)
    assert len(json.loads(fewdim("inspect m.fewdim --json").stdout)["model"]["required_features"]) == 1
