"""What the page and the exported files hold."""

import html
import re
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeClassifier

import fewdim
from fewdim import InputError, datasets, write_report
from fewdim.report import export as exporting
from fewdim.report import wording
from fewdim.report.export import export, exported_paths

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")

QUICK = {"repeats": 1, "n_jobs": 1}
DATA = datasets.four_gaussians(25)
X, Y = DATA.X.add_prefix("gene "), DATA.y


class Broken(RidgeClassifier):
    def fit(self, X, y):
        raise RuntimeError("<out of order>")


@pytest.fixture
def page(tmp_path):
    def written(result, **options):
        write_report(result, tmp_path / "report.html", **options)
        return (tmp_path / "report.html").read_text("utf-8")

    return written


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def figures(markup):
    return set(re.findall(r'id="figure-([^"]*)"', markup))


@pytest.fixture(scope="module")
def full():
    data = datasets.wide(60, 80, n_informative=5, shift=2)
    frame = data.X.rename(columns={name: f"={name}" for name in data.informative})
    frame.iloc[::7, 1] = np.nan
    methods = {"lda": "lda", "plsda-eliminated": "plsda-eliminated", "mine": Broken()}
    groups = np.arange(60) // 2
    return fewdim.compare(
        frame, data.y, groups, methods, (frame, data.y), repeats=2, n_jobs=1, n_permutations=2
    )


def test_the_page_opens_with_the_answer_and_ends_with_the_methods(page, full):
    markup = page(full, title="A & B", notes=["Left out <id>."], command="fewdim compare 'a b.csv'")
    expected = [
        "A & B",
        "60 samples in 30 groups",
        "The classes can be told apart.",
        f"get {full.balanced_error:.1%} of new samples wrong",
        "observed sensitivity",
        "skipped: more variables",
        "failed: RuntimeError: <out of order>",
        "Its variables",
        "most often misclassified",
        "Left out <id>.",
        "Imputed 9 missing cells",
        "Missing values were replaced",
        "separate test set",
        "2 permutations",
        f"fewdim {fewdim.__version__}",
        "random seed 0",
        "fewdim compare 'a b.csv'",
    ]
    assert re.search(".*".join(map(re.escape, expected)), words(markup))
    assert figures(markup) >= {"permutations", "stability", "coefficients", "outliers", "scores-held-out"}
    ids = re.findall(r' id="([^"]*)"', markup)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'(?:href="|url\()#([^")]*)', markup)) <= set(ids)
    assert not re.search(r'<script|<link|(href|src)="(?!#|data:)', markup)


def test_the_users_matplotlib_settings_neither_matter_nor_change(page):
    result = fewdim.evaluate(X[["gene x2"]], Y, "lda", **QUICK)
    plain = page(result)
    assert "with the one variable" in words(plain)
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black", "svg.fonttype": "path"}):
        before = matplotlib.rcParams.copy()
        assert page(result) == plain
        assert dict.__eq__(matplotlib.rcParams, before)


@pytest.mark.parametrize(
    ("method", "own"),
    [
        ("stepwise-lda", {"tuning", "stability"}),
        ("svm", set()),
        ("projected-knn", {"tuning", "eigenvalues"}),
        ("dann", {"tuning"}),
        (fewdim.Pairwise(fewdim.PLSDACV()), {"tuning", "outliers"}),
        (fewdim.Pairwise(fewdim.StepwiseLDA()), {"stability"}),
        (RidgeClassifier(), set()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_any_method_gets_the_figures_that_it_has(page, method, own):
    shared = {"errors", "confusion", "roc", "importance", "top-variables", "explained", "volcano"}
    markup = page(fewdim.evaluate(X, Y, method, **QUICK))
    assert figures(markup) == shared | own | {"scores-fitted", "scores-held-out"}
    assert "gene x2" in markup


@pytest.mark.parametrize(
    ("run", "n", "headline"),
    [
        (lambda *data: fewdim.compare(*data, methods="plsda,knn", **QUICK), 40, "do not show"),
        (lambda *data: fewdim.evaluate(*data, "stepwise-lda", **QUICK), 40, "do not show"),
        (lambda *data: fewdim.evaluate(*data, "plsda", **QUICK), 6, "too few samples"),
    ],
)
def test_without_evidence_no_variable_is_named(page, run, n, headline):
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(n, 50))).add_prefix("gene ")
    text = words(page(run(noise, np.arange(n) % 2 == 0)))
    assert headline in text
    assert "gene " not in text


def test_many_rows_and_classes_stay_under_two_megabytes(page):
    rng, y = np.random.default_rng(0), np.arange(26_000) % 26
    values = rng.normal(size=(len(y), 4)) + rng.normal(size=(26, 4))[y]
    markup = page(fewdim.evaluate(values, y, fewdim.PLSDA(n_components=3), **QUICK))
    assert len(markup.encode()) < 2_000_000
    assert "of the 26,000 samples" in markup


def test_huge_data_skip_what_reads_every_cell_and_say_so(page, full, monkeypatch):
    monkeypatch.setattr(wording, "_HUGE_CELLS", 100)
    markup = page(full)
    assert "outliers" not in figures(markup)
    assert "leaves out T², Q and the selectivity ratio" in markup


def test_export_writes_tables_and_figures_and_clears_an_earlier_result(tmp_path, full):
    folder = tmp_path / "new" / "out"
    written = export(full, folder)
    assert set(written) == set(folder.iterdir()) <= set(exported_paths(folder))
    variables = pd.read_csv(folder / "variables.csv")
    assert set(variables["variable"]) == {name.replace("=", "'=") for name in full.model.selected_features_}
    assert variables["variable"][0].startswith("'=x")
    assert len(pd.read_csv(folder / "predictions.csv")) == 120
    assert all(ElementTree.parse(path).find(".//{*}text") is not None for path in folder.glob("*.svg"))
    (folder / "roc.svg").write_text("<svg>the user's own</svg>")
    export(fewdim.evaluate(X, Y, "baseline", **QUICK), folder)
    assert list(pd.read_csv(folder / "variables.csv")) == ["variable", "missing"]
    assert ((folder / "importance.svg").exists(), (folder / "roc.svg").exists()) == (False, True)


def test_a_failed_export_leaves_nothing_half_written(tmp_path, full, monkeypatch):
    monkeypatch.setattr(exporting, "draw_all", lambda *_: {})
    (tmp_path / "predictions.csv").mkdir()
    with pytest.raises(InputError, match="it is a folder"):
        export(full, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["predictions.csv"]


def test_refusals_name_the_remedy(tmp_path, full):
    with pytest.raises(InputError, match="result of compare"):
        write_report(full.model, tmp_path / "report.html")
    with pytest.raises(InputError, match="Create it first"):
        write_report(full, tmp_path / "absent" / "report.html")


@pytest.mark.parametrize(("positive", "heading"), [("GC", "GC / HE"), ("HE", "HE / GC")])
def test_the_fold_change_is_headed_by_its_direction(page, positive, heading):
    data = datasets.wide(30, 4, n_informative=2, shift=4)
    labels = np.where(data.y == 1, "GC", "HE")
    result = fewdim.compare(data.X + 20, labels, methods=["lda"], positive=positive, **QUICK)
    assert f"Fold change, {heading}" in words(page(result))
