import json

import pytest

import fewdim as fd
from fewdim.cli.settings import parse_settings

QUICK = "--repeats 1 --folds 2 --jobs 1"


def test_settings_are_typed():
    given = [
        "k=5",
        "a = 1e-2",
        "b=True",
        "priors=None",
        "scale=none",
        "kernel=rank,cos",
        "max-x=[1, 0.5]",
        "c=[7]",
    ]
    expected = {"k": 5, "a": 0.01, "b": True, "priors": None, "scale": "none", "kernel": ["rank", "cos"]}
    assert repr(parse_settings(given)) == repr(expected | {"max_x": [1, 0.5], "c": [7]})


@pytest.mark.parametrize(
    ("options", "column", "attribute"),
    [
        ("plsda --set max_components=3", "n_components", "n_components_"),
        ("plsda-eliminated", "n_components", "n_components_"),
        ("projected-knn", "n_neighbors", "n_neighbors_"),
        ("weighted-knn", "n_neighbors", "n_neighbors_"),
        ("knn --set kernel=rank,cos", "kernel", "kernel_"),
        ("dann", "n_neighbors", "n_neighbors_"),
    ],
)
def test_the_marked_row_is_what_the_model_kept(fewdim, table, options, column, attribute):
    line = f"fit data.csv --method {options} {QUICK}"
    [tuning] = json.loads(fewdim(f"{line} --json --save model").stdout)["tuning"]
    chosen, model = tuning["path"][tuning["chosen"]], fd.load("model")
    assert chosen[column] == getattr(model.estimator_, attribute)
    assert chosen.get("n_features", model.support_.sum()) == model.support_.sum()
    nested, path = fewdim(line).stdout.split("not error estimates")
    assert "balanced error" in nested
    [marked] = [row for row in path.splitlines() if row.startswith("*")]
    assert {str(chosen[column]), f"{chosen['tuning_score']:.3f}"} <= set(marked.split())
    assert len(path.splitlines()) < 30


def test_each_pair_of_classes_has_its_path(fewdim):
    fewdim("simulate wide --classes 3 --samples 30 --variables 4 -o three.csv")
    text = fewdim(f"fit three.csv --method plsda {QUICK}").stdout
    titles = [row for row in text.splitlines() if " against " in row]
    assert titles == ["1 against 2", "1 against 3", "2 against 3"]


def test_a_method_without_a_path_says_so(fewdim, table):
    text = fewdim(f"fit data.csv --method lda {QUICK}").stdout
    assert "tunes nothing" in text
    assert "uses all the variables (6)" in text


@pytest.mark.parametrize(
    ("setting", "named"), [("depth=3", "no setting 'depth'"), ("alpha", "name=value"), ("alpha=7", "alpha=7")]
)
def test_bad_settings_are_named(refused, table, setting, named):
    assert named in refused(f"fit data.csv --method plsda --set {setting} {QUICK}")
