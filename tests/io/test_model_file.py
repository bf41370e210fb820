import io
import json
import runpy
import subprocess
import sys
import zipfile
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

import fewdim as fd
from fewdim.io.models import archive as model_archive
from fewdim.io.models.archive import MANIFEST
from fewdim.io.models.file import read_model_file
from fewdim.io.models.kinds import KIND_NAMES, KINDS

FOLDER = Path(__file__).parent / "models"
STORED = runpy.run_path(str(FOLDER / "stored_models.py"))
ESTIMATORS, counts, outputs = STORED["ESTIMATORS"], STORED["counts"], STORED["outputs"]
X, Y = counts(30, 0)
NEW = counts(9, 2)[0]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.fewdim"


def members(name):
    with zipfile.ZipFile(FOLDER / f"{name}.fewdim") as archive:
        found = {member: archive.read(member) for member in archive.namelist()}
    return json.loads(found.pop(MANIFEST)), found


def repack(path, manifest, arrays):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in {MANIFEST: json.dumps(manifest), **arrays}.items():
            archive.writestr(name, data)
    return path


def npy_bytes(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def test_every_public_estimator_has_a_kind_and_every_kind_a_stored_file():
    public = [getattr(fd, name) for name in fd.__all__ if name[0].isupper()]
    assert {cls for cls in public if issubclass(cls, BaseEstimator)} <= KIND_NAMES.keys()
    estimators = {name for name, kind in KINDS.items() if issubclass(kind.cls, BaseEstimator)}
    assert estimators <= ESTIMATORS.keys() == {f.stem for f in FOLDER.glob("*.fewdim")}


@pytest.mark.parametrize("name", ESTIMATORS)
def test_stored_files_still_give_their_outputs(name):
    expected = json.loads((FOLDER / f"{name}.json").read_text())
    found = outputs(fd.load(FOLDER / f"{name}.fewdim"), pd.DataFrame(expected["X"]))
    for method, values in expected["outputs"].items():
        np.testing.assert_allclose(found[method], values, rtol=1e-7, atol=1e-9)


def test_the_stored_model_of_bands_still_gives_its_outputs():
    expected = json.loads(STORED["LABORATORY"].with_suffix(".json").read_text())
    model, new = fd.load(STORED["LABORATORY"]), pd.DataFrame(expected["X"])
    assert model.predict(new).tolist() == expected["classes"]
    for method, values in outputs(model, new).items():
        np.testing.assert_allclose(values, expected["outputs"][method], rtol=1e-7, atol=1e-9)


def test_the_stored_model_with_a_design_still_gives_its_outputs():
    expected = json.loads(STORED["DESIGNED"].with_suffix(".json").read_text())
    found = fd.load(STORED["DESIGNED"]).predict_proba(pd.DataFrame(expected["X"]), expected["groups"])
    np.testing.assert_allclose(found, expected["outputs"], rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_round_trip_changes_no_output_parameter_or_byte(name, path):
    model = clone(ESTIMATORS[name]).fit(X, Y)
    fd.save(model, path)
    first, loaded = path.read_bytes(), fd.load(path)
    assert outputs(loaded, NEW) == outputs(model, NEW)
    assert repr(clone(loaded)) == repr(model)
    fd.save(loaded, path)
    assert path.read_bytes() == first


def test_every_method_of_compare_gives_identical_probabilities_in_a_new_process(tmp_path):
    gappy = X.assign(empty=np.nan, constant=1.0, d=X["d"].mask(X.index < 3))
    result = fd.compare(gappy, Y, cv=2, repeats=1, n_jobs=1)
    new = NEW.assign(empty=1.0, constant=2.0, d=np.nan)
    new.to_json(tmp_path / "new.json", orient="table")
    for name in result.methods:
        fd.save(result[name].model, tmp_path / f"{name}.fewdim")
    script = """if True:
        import json, pathlib, fewdim, pandas
        X = pandas.read_json("new.json", orient="table")
        files = pathlib.Path().glob("*.fewdim")
        print(json.dumps({file.stem: fewdim.load(file).predict_proba(X).tolist() for file in files}))"""
    found = json.loads(subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path))
    assert found == {name: result[name].model.predict_proba(new).tolist() for name in result.methods}


@pytest.mark.parametrize("classes", [["NA", "None"], ["1", "2"], [6, 18], [1.0, 2.0], [False, True]])
def test_labels_come_back_unchanged(classes, path):
    model = fd.Model(fd.Pairwise(fd.LDA())).fit(X, np.array(classes * 15))
    fd.save(model, path)
    assert repr(fd.load(path).predict(X).tolist()) == repr(model.predict(X).tolist())


def test_the_target_and_aliases_travel_with_the_model(path):
    fd.save(fd.LDA().fit(X, Y), path, target="Group", aliases={"npy": "M1", "β": "M2"})
    saved = read_model_file(path)
    assert (saved.target, saved.aliases) == ("Group", {"npy": "M1", "β": "M2"})


def test_only_neighbour_methods_and_ridge_keep_anything_about_single_rows(path):
    for name in ESTIMATORS:
        shapes = [np.load(io.BytesIO(data)).shape for data in members(name)[1].values()]
        assert any(len(X) in shape for shape in shapes) == ("nn" in name or name == "ridge"), name
    fd.save(fd.PLSDACV(cv=list(StratifiedKFold(3).split(X, Y))).fit(X, Y), path)
    assert fd.load(path).cv == fd.PLSDACV().cv


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (fd.KNN, "not fitted"),
        (lambda: fd.Model(fd.LDA()), "not fitted"),
        (lambda: LogisticRegression().fit(X, Y), "LogisticRegression is not one of"),
        (lambda: fd.Model(LogisticRegression()).fit(X, Y), "LogisticRegression is not one of"),
        (lambda: type("Mine", (fd.LDA,), {})().fit(X, Y), "Mine is not one of"),
        (lambda: "model.fewdim", "str is not one of"),
    ],
)
def test_what_a_file_cannot_hold_is_refused_and_nothing_is_written(make, message, path):
    with pytest.raises(fd.InputError, match=message):
        fd.save(make(), path)
    assert not list(path.parent.iterdir())


def test_missing_foreign_and_newer_files_are_refused(path):
    with pytest.raises(fd.InputError, match="no model file"):
        fd.load(path)
    X.to_pickle(path)
    with pytest.raises(fd.InputError, match="not a fewdim model"):
        fd.load(path)
    with pytest.raises(fd.InputError, match=r"format 99.*newer fewdim"):
        fd.load(repack(path, members("lda")[0] | {"version": 99}, {}))


def test_an_unknown_parameter_is_passed_over_but_an_unknown_field_is_not(path):
    manifest, arrays = members("lda")
    manifest["model"]["parameters"]["retired"] = 1
    assert type(fd.load(repack(path, manifest, arrays))) is fd.LDA
    manifest["model"]["fields"]["offset"] = 1
    with pytest.raises(fd.InputError, match="unknown field 'offset'"):
        fd.load(repack(path, manifest, arrays))


@pytest.mark.parametrize(
    ("field", "change"),
    [
        ("row_classes", lambda array: array + 1),
        ("row_classes", lambda array: array - 1),
        ("row_classes", lambda array: array + 2**32),
        ("row_classes", lambda array: array.astype(float)),
        ("rows", lambda array: array[:-1]),
        ("rows", lambda array: array[:, :-1]),
        ("rows", lambda array: array * np.nan),
        ("rows", lambda array: array.astype(object)),
        ("variances", lambda array: array[:-1]),
        ("class_weights", lambda array: array[:-1]),
        ("class_weights", lambda array: array * 0),
        ("scale_weights", lambda array: array * (np.arange(5) > 0)),
    ],
)
def test_arrays_that_would_mislead_a_kernel_are_refused(field, change, path):
    manifest, arrays = members("dann")
    member = manifest["model"]["fields"][field]["npy"]
    arrays[member] = npy_bytes(change(np.load(io.BytesIO(arrays[member]))))
    with pytest.raises(fd.InputError, match="damaged"):
        fd.load(repack(path, manifest, arrays))


def test_sizes_are_limited_but_a_large_model_still_loads(path, monkeypatch):
    manifest, arrays = members("lda")
    arrays["arrays/0.npy"] = arrays["arrays/0.npy"].replace(b"5), }" + b" " * 12, b"5" + b"0" * 12 + b"), }")
    with pytest.raises(fd.InputError, match="wrong type or size"):
        fd.load(repack(path, manifest, arrays))
    monkeypatch.setattr(model_archive, "_MOST_COMPRESSED_BYTES", 10_000)
    with pytest.raises(fd.InputError, match="unpacks to far more"):
        fd.load(repack(path, manifest, {"arrays/0.npy": bytes(100_000)}))
    fd.save(fd.Baseline().fit(np.zeros((2, 20_000)), [0, 1]), path)
    assert fd.load(path).n_features_in_ == 20_000


def assert_finite_or_refused(path):
    try:
        model = fd.load(path)
        with np.errstate(all="ignore"):
            found = outputs(model, NEW.to_numpy())
    except fd.InputError:
        return
    assert all(np.isfinite(values).all() for values in found.values())


def places(node, trail=()):
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    return [place for key, child in children for place in [(*trail, key), *places(child, (*trail, key))]]


@settings(max_examples=200)
@given(st.sampled_from(list(ESTIMATORS)), st.data())
def test_damaged_bytes(tmp_path, name, data):
    content = bytearray((FOLDER / f"{name}.fewdim").read_bytes())
    start = data.draw(st.integers(0, len(content) - 1))
    content[start : start + data.draw(st.sampled_from([1, 4, 10**6]))] = data.draw(st.binary(max_size=4))
    (tmp_path / "damaged").write_bytes(content)
    assert_finite_or_refused(tmp_path / "damaged")


VALUES = st.one_of(
    st.sampled_from([None, True, [], {}, [[]], 10**400, 1e-300, 1e149, "", "none", "log", "clr", *KINDS]),
    st.integers(-1, 40),
    st.floats(),
    st.integers(0, 12).map(lambda number: {"npy": f"arrays/{number}.npy"}),
)


@settings(max_examples=500)
@given(st.sampled_from(list(ESTIMATORS)), VALUES, st.booleans(), st.data())
def test_damaged_manifests(tmp_path, name, value, remove, data):
    manifest, arrays = members(name)
    *trail, key = data.draw(st.sampled_from(places(manifest)))
    parent = reduce(getitem, trail, manifest)
    parent[key] = value
    if remove:
        del parent[key]
    assert_finite_or_refused(repack(tmp_path / "damaged", manifest, arrays))
