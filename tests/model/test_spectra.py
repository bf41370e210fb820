import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pybaselines import Baseline
from scipy.signal import savgol_filter
from simulated import AXIS, spectra

import fewdim as fd

X, Y = spectra(60)


def prepared(transformation, values=X):
    preprocessor = fd.Preprocessor(transformation=transformation, scale="none").fit(X)
    return preprocessor.transform(values), preprocessor.steps_[-1]


@pytest.fixture(scope="module")
def model():
    return fd.Model(fd.PLSDACV()).fit(X, Y)


@pytest.mark.parametrize("order", [1, 2])
def test_derivatives_are_scipy_s(order):
    ours, step = prepared(f"derivative{order}")
    inner = slice(len(step.kernel) // 2, -(len(step.kernel) // 2))
    assert_allclose(ours[:, inner], savgol_filter(X, len(step.kernel), 2, order)[:, inner], atol=1e-12)


def test_the_baseline_is_that_of_pybaselines():
    ours, step = prepared("baseline")
    theirs = [Baseline().asls(row, step.stiffness, 0.01, max_iter=9, tol=0)[0] for row in X.to_numpy()]
    assert_allclose(ours, X - np.array(theirs), atol=1e-8)


def test_scatter_correction_regresses_new_rows_on_the_training_mean():
    new = spectra(3, 1)[0]
    lines = [np.polyfit(X.mean(), row, 1) for row in new.to_numpy()]
    expected = [(row - offset) / slope for row, (slope, offset) in zip(new.to_numpy(), lines, strict=True)]
    assert_allclose(prepared("msc", new)[0], expected)


def test_whole_spectra_are_pretreated_by_default_and_other_curves_are_not():
    assert fd.Preprocessor().fit(X).transformation_ == "derivative1"
    assert fd.Preprocessor().fit(X - X.mean()).transformation_ == "none"
    assert fd.Preprocessor().fit(X.assign(age=np.arange(60) + 20)).transformation_ == "none"


def test_a_gap_makes_no_spike():
    gapped = X.copy()
    gapped.iloc[:, 50] = np.nan
    assert np.abs(prepared("auto", gapped)[0] - prepared("auto")[0]).max() < 0.005


@pytest.mark.parametrize("chain", ["snv,snv", "snv,log", "snv,", "auto,snv", "smooth", 3])
def test_impossible_chains_are_refused(chain):
    with pytest.raises(fd.InputError, match="transform="):
        fd.Preprocessor(transformation=chain).fit(X)


@pytest.mark.parametrize("spelling", ["X{:.4f}", "{:.1f}", "{:.0f}", "{:.2f} nm", "wl_{:.3f}"])
def test_other_spellings_of_the_axis_change_nothing(model, spelling):
    renamed = X.set_axis([spelling.format(position) for position in AXIS], axis=1).assign(batch2=1)
    with pytest.warns(UserWarning, match="by position"):
        assert_allclose(model.predict_proba(renamed.iloc[:, ::-1]), model.predict_proba(X), atol=1e-12)


@pytest.mark.parametrize("axis", [AXIS + 0.7, AXIS - 1.5, np.arange(990.0, 1250), np.arange(1250, 990, -3.0)])
def test_another_axis_is_interpolated(model, axis):
    new, truth = spectra(40, 1, axis)
    with pytest.warns(UserWarning, match="Interpolated"):
        predicted, scores = model.predict(new), model.outlier_scores(new)
    assert (predicted == truth).all()
    assert scores["outside"].mean() < 0.2


@pytest.mark.parametrize(
    "axis", [AXIS[5:], np.delete(AXIS, range(50, 60)), 1e7 / AXIS, np.arange(900, 1400, 40)]
)
def test_an_axis_that_leaves_a_part_unmeasured_is_refused(model, axis):
    with pytest.raises(fd.InputError, match="not covered"):
        model.predict(spectra(2, 1, axis)[0])


def test_blur_is_forgiven_but_a_foreign_spectrum_is_not(model):
    axis, (new, _) = np.arange(1000.0, 1243, 4), spectra(60, 1, n_classes=3)
    coarse = pd.DataFrame([np.interp(axis, AXIS, row) for row in new.to_numpy()], columns=axis)
    with pytest.warns(UserWarning, match="Interpolated"):
        is_outside = model.outlier_scores(coarse)["outside"].to_numpy().reshape(-1, 3)
    assert is_outside[:, :2].mean() < 0.1
    assert is_outside[:, 2].all()


def test_positions_that_were_cut_off_are_the_same_points(model):
    with pytest.warns(UserWarning, match="by position"):
        assert_allclose(model.predict_proba(X.set_axis(AXIS.astype(int), axis=1)), model.predict_proba(X))


def test_numbered_variables_that_are_no_spectra_are_never_interpolated():
    data = fd.datasets.wide(40, 100)
    with pytest.raises(fd.InputError, match="lacks 1 column"):
        fd.Model(fd.PLSDA()).fit(data.X, data.y).predict(data.X.drop(columns=data.X.columns[50]))


def test_a_test_table_may_have_another_axis():
    result = fd.evaluate(X, Y, "plsda", test=spectra(20, 1, np.arange(995.0, 1245)), repeats=1)
    assert result.test.error == 0
    assert any("Interpolated the test table" in note for note in result.notes)


def test_a_model_of_bands_needs_only_their_means():
    result = fd.compare(X, Y, methods="panel,lda", band_width=20, max_variables=3, repeats=1)
    model, regions = result.model, result.regions
    assert list(result.ladder.index) == [1, 2, 3, 5, 10, 12]
    assert len(regions) <= 3
    assert (regions["end"] - regions["start"]).between(16, 20).all()
    filters = X[model.required_features_].copy()
    for start, end in regions[["start", "end"]].to_numpy():
        inside = filters.columns[pd.Series(filters.columns.astype(float)).between(start, end)]
        filters[inside] = np.tile(filters[inside].mean(axis=1), (len(inside), 1)).T
    assert_allclose(model.predict_proba(filters), model.predict_proba(X), atol=1e-9)
    assert_allclose(model.predict_proba(filters[model.selected_features_]), model.predict_proba(X), atol=1e-9)
    with pytest.raises(fd.InputError, match="named by their wavelengths"):
        fd.compare(X.to_numpy(), Y, band_width=20)


def test_neighbouring_points_are_one_stable_region(tmp_path):
    result = fd.evaluate(X, Y, "panel", max_variables=10, repeats=1)
    top = result.regions.iloc[0]
    assert len(result.regions) < result.regions["n_variables"].sum() == 10
    assert top["stability"] == 1
    assert min(abs(float(top["peak"]) - centre) for centre in (1060, 1110)) < 15
    ax = fd.plots.spectra(result)
    assert ax.get_xlim() == pytest.approx(AXIS[[0, -1]])
    assert len(ax.patches) == len(result.regions)
    fd.write_report(result, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "figure-spectra" in page
    assert "Fold change" not in page


def test_few_rows_do_not_leave_plsda_with_too_few_components():
    rng = np.random.default_rng(0)
    published, guarded = [], []
    for _ in range(20):
        y = np.arange(416) % 4
        loud = rng.normal(size=(416, 6)) * np.geomspace(8, 2, 6) @ rng.normal(size=(6, 100))
        values = loud + rng.normal(size=(4, 100))[y] + rng.normal(size=(416, 100)) * 2
        for scores, guard in ((published, None), (guarded, 0.01)):
            scores.append(fd.PLSDACV(max_loss=guard).fit(values[:16], y[:16]).score(values[16:], y[16:]))
    assert np.mean(guarded) > np.mean(published) + 0.05
