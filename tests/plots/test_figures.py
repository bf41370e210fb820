"""Every figure draws the numbers that it claims to."""

import runpy
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import fewdim
from fewdim import InputError, datasets, diagnostics, plots
from fewdim.evaluation.permutation import PermutationResult
from fewdim.plots.classes import class_style
from fewdim.plots.text import labels, width

DATA = datasets.four_gaussians(25)
X, Y = DATA.X, DATA.y


@pytest.fixture(scope="module")
def result():
    found = fewdim.compare(X, Y, methods="lda,plsda-eliminated,knn", repeats=1, n_jobs=1)
    found.new_sites = fewdim.evaluate(X, Y, "lda", site=np.arange(len(Y)) % 3, repeats=1).new_sites
    test = PermutationResult(0.6, np.array([0.2, 0.25, 0.25, 0.3]), "balanced_accuracy")
    return replace(found, recommended="plsda-eliminated", permutation=test)


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def rows(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def points(ax, marker=None):
    return np.vstack([line.get_xydata() for line in ax.lines if marker in (None, line.get_marker())])


@pytest.mark.parametrize(
    "name",
    [name for name in plots.__all__ if name not in ("eigenvalues", "decision_regions", "neighbourhoods")],
)
def test_a_figure_fits_its_own_canvas_and_leaves_a_given_one_in_place(result, name):
    figure = getattr(plots, name)(result).figure
    drawn = figure.get_tightbbox(FigureCanvasAgg(figure).get_renderer())
    assert (drawn.min > -0.01).all()
    assert (drawn.max < figure.get_size_inches() + 0.01).all()
    ax = Figure().subplots()
    before = ax.get_position().bounds
    assert getattr(plots, name)(result, ax=ax) is ax
    assert ax.has_data()
    assert ax.get_position().bounds == before


def test_the_comparison_shows_each_error_and_interval(result):
    table, ax = result.table, plots.errors(result)
    assert rows(ax) == table.index.tolist()
    assert_allclose([line.get_xdata() for line in ax.lines[1::2]], table[["interval_low", "interval_high"]])
    best = table.loc[result.recommended]
    assert_allclose(points(ax, "D"), [[best["balanced_error"], 1]])
    assert_allclose(points(plots.error_by_size(result), "D"), [[best["n_features"], best["balanced_error"]]])


def test_predictions_and_permutations(result):
    found = result[result.recommended]
    assert sum(float(text.get_text()) for text in plots.confusion(result).texts) == len(Y)
    assert_allclose(plots.confusion(result).images[0].get_array().diagonal(), found.recall)
    areas = [np.trapezoid(*line.get_data()[::-1]) for line in plots.roc(result).lines[1:]]
    assert np.mean(areas) == pytest.approx(found.auc)
    ax = plots.permutations(result)
    assert ax.patches[0].get_data().values.sum() == 4
    assert "true labels (p = 0.2)" in legend(ax)


def test_scores_are_held_out_unless_asked(result):
    view = diagnostics.pls_view(result)
    by_class = np.argsort(view.y, kind="stable")
    assert_allclose(points(plots.scores(result)), view.held_out[by_class, :2])
    assert_allclose(points(plots.scores(view, held_out=False)), view.fitted[by_class, :2])
    assert_allclose(points(plots.explained(view), "D")[:, 1], view.explained["q2"])


@pytest.mark.parametrize(
    ("estimator", "chosen"),
    [
        (fewdim.PLSDACV(alpha=0.01), lambda fit: fit.n_components_),
        (fewdim.VIPEliminator(), lambda fit: fit.support_.sum()),
        (fewdim.KNNCV(kernel=["rectangular", "optimal"]), lambda fit: fit.n_neighbors_),
        (fewdim.SubspaceKNNCV(), lambda fit: fit.n_components_),
    ],
)
def test_tuning_marks_the_chosen_and_the_best(estimator, chosen):
    ax = plots.tuning(estimator.fit(X, Y))
    top = estimator.path_["tuning_score"].max()
    assert points(ax, "D")[0, 0] == chosen(estimator)
    assert points(ax, "o")[0, 1] == pytest.approx(1 - top if "error" in ax.get_ylabel() else top)
    assert "optimistic" in ax.get_ylabel()


def test_steps_have_real_names_pairs_have_lines_and_directions_have_bars():
    assert rows(plots.tuning(fewdim.Model(fewdim.StepwiseLDA()).fit(X[["x5", "x2"]], Y)))[0] == "+ x2"
    assert len(points(plots.tuning(fewdim.Pairwise(fewdim.PLSDACV()).fit(X, Y)), "D")) == 6
    projection = fewdim.BetweenClassProjection().fit(X, Y)
    assert_allclose(
        [bar.get_height() for bar in plots.eigenvalues(projection).patches], projection.eigenvalues_
    )
    assert_allclose(
        points(plots.scores(projection, X, Y)).std(axis=0), projection.transform(X)[:, :2].std(axis=0)
    )


@pytest.mark.parametrize("classes", [["_hidden", "mild disease", "x"], [6, 18, 24], ["NA", "None", "none"]])
def test_a_class_of_two_rows_loses_only_its_ellipse(classes):
    y = np.repeat(classes, [49, 2, 49])
    ax = plots.scores(fewdim.PLSDA().fit(X, y), X, y)
    assert legend(ax) == [str(name) for name in classes]
    assert (len(ax.patches), len(points(ax))) == (2, 100)


def test_a_pair_keeps_its_classes_looks():
    model = fewdim.Pairwise(fewdim.PLSDA()).fit(X, Y)
    ax = plots.scores(model, X, Y, classes=model.classes_[[1, 3]], opls=True)
    assert [line.get_color() for line in ax.lines] == [class_style(k)["color"] for k in (1, 3)]
    assert len({(class_style(k)["color"], class_style(k)["marker"]) for k in range(26)}) == 26


def test_wavelengths_make_a_thinned_line_that_keeps_its_peak_and_names_make_bars():
    y = np.arange(30) % 2
    values = np.random.default_rng(0).normal(size=(30, 50_000))
    values[:, 12_345] += 9 * y
    spectra = pd.DataFrame(values, columns=np.arange(50_000, 0, -1))
    line = plots.importance(fewdim.PLSDA().fit(spectra, y)).lines[1].get_xydata()
    assert len(line) <= 1200
    assert line[line[:, 1].argmax(), 0] == 50_000 - 12_345
    model = fewdim.PLSDA().fit(values, y)
    ax = plots.coefficients(model, top=5)
    assert (rows(ax)[0], len(ax.patches)) == ("x12345", 5)
    assert ax.patches[0].get_width() == model.coef_[0, 12_345]


def test_variables_of_a_result_follow_its_table(result):
    table = diagnostics.variable_table(result)
    for draw, column in ((plots.importance, "importance"), (plots.stability, "stability")):
        ax = draw(result)
        assert rows(ax) == table.index.tolist()
        assert_allclose([bar.get_width() for bar in ax.patches], table[column])
    medians = [line.get_xdata()[0] for line in plots.top_variables(result).lines]
    percentiles = X[table.index[0]].rank() - 0.5
    assert_allclose(medians, percentiles.groupby(Y).median())


def test_outliers_keep_the_flagged_rows_when_thinned():
    model, new = fewdim.Model(fewdim.PLSDA()).fit(X, Y), datasets.four_gaussians(1000, random_state=1)
    flagged = model.outlier_scores(new.X).query("t2 > @model.domain_.t2_limit or q > @model.domain_.q_limit")[
        "t2"
    ]
    drawn = points(plots.outliers(model, new.X), "o")[:, 0]
    assert len(drawn) < 1400
    assert len(flagged) > 10
    assert flagged.isin(drawn).all()


def test_decision_regions_change_where_the_classifier_does():
    frame = pd.DataFrame({"noise": [0, 1, 0, 1], "other": 0, "size": [0, 0, 10, 10]})
    ax = plots.decision_regions(fewdim.KNN(n_neighbors=1), frame, list("aabb"), ("size", 0))
    image = ax.images[0].get_array()
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("size", "noise")
    assert np.flatnonzero(np.diff(image[0, :, 0])).tolist() == [99]


def test_neighbourhoods_stretch_along_the_boundary_and_hold_their_rows():
    plane = np.random.default_rng(0).uniform(-1, 1, (400, 2))
    ax = plots.neighbourhoods(fewdim.DANN(), plane, plane[:, 0] > 0, at=[[0, 0]], n_neighbors=20)
    [ellipse] = ax.patches
    assert abs(abs(ellipse.angle) - 90) < 20
    assert ellipse.width > 1.5 * ellipse.height
    radii = np.hypot(*ellipse.get_patch_transform().inverted().transform(plane).T)
    assert np.count_nonzero(radii < 1 + 1e-9) == 20


def test_long_names_are_shortened_and_stay_apart():
    short = labels(
        [f"severe disease of the liver, stage {stage}, treated twice over" for stage in ("III", "IV")]
    )
    assert max(map(width, short)) <= 1.7
    assert ("III" in short[0], "IV" in short[1]) == (True, True)
    assert labels(["two\nlines\x00"]) == ["two lines "]


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (plots.tuning, "no tuning path"),
        (plots.eigenvalues, "no eigenvalues"),
        (plots.scores, "Give X and y"),
        (plots.outliers, "PLS"),
        (partial(plots.coefficients, contrast="z"), "Choose from"),
        (partial(plots.neighbourhoods, X=X, y=Y), "Give DANN"),
        (partial(plots.decision_regions, X=X, y=Y, variables=("x1", "z")), "no variable 'z'"),
    ],
)
def test_refusals_name_the_remedy(draw, message):
    with pytest.raises(InputError, match=message):
        draw(fewdim.LDA().fit(X, Y))


def test_pyplot_is_never_imported():
    code = (
        "import sys, fewdim; model = fewdim.LDA().fit([[0], [1], [4], [5]], [0, 0, 1, 1]);"
        "fewdim.write_report;"
        "svg = fewdim.plots.coefficients(model).figure._repr_svg_();"
        "print('x0</text>' in svg, 'matplotlib.pyplot' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["True", "False"]


@pytest.mark.parametrize("arguments", [(X, Y, fewdim.LDA()), (fewdim.LDA, X, Y)])
def test_decision_regions_ask_for_a_classifier_first(arguments):
    with pytest.raises(InputError, match="classifier first"):
        plots.decision_regions(*arguments)


def test_the_lesson_draws_its_sheet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = runpy.run_path(Path(__file__).parents[2] / "examples" / "four_gaussians_figures.py")
    assert all(ax.has_data() for ax in names["sheet"].axes)
    assert (tmp_path / "four_gaussians.png").read_bytes().startswith(b"\x89PNG")


def test_the_volcano_and_the_sites_show_their_tables(result):
    table = diagnostics.differences(result)
    drawn = points(plots.volcano(result), "o")
    assert_allclose(drawn[np.argsort(-drawn[:, 1])], np.c_[table["effect_size"], -np.log10(table["p_value"])])
    ax = plots.sites(result)
    assert rows(ax) == ["0", "1", "2", "known sites"]
    assert_allclose(points(ax, "o")[:, 0], result.sites["balanced_error"])


def test_the_roc_band_holds_the_curve(result):
    grid, low, high = diagnostics.roc_band(result, result.classes[0])
    curve = np.interp(grid, *diagnostics.roc_curve(result, result.classes[0]))
    assert (low <= curve + 1e-9).all()
    assert (curve <= high + 1e-9).all()
    assert 0.05 < np.mean(high - low) < 0.4
