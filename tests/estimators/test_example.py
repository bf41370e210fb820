"""The four-Gaussians example prints the published errors."""

import runpy
from pathlib import Path


def test_the_example_prints_the_published_errors(capsys):
    runpy.run_path(Path(__file__).parents[2] / "examples" / "four_gaussians.py")
    table, choices = capsys.readouterr().out.split("\n\n")
    assert dict(line.rsplit(maxsplit=1) for line in table.splitlines()[1:]) == {
        "LDA": "0.321",
        "stepwise LDA": "0.312",
        "linear SVM": "0.325",
        "kNN": "0.388",
        "1 dimension, kNN": "0.424",
        "2 dimensions, kNN": "0.358",
        "DANN": "0.347",
        "F weighting, kNN": "0.342",
        "Bayes rule": "0.308",
    }
    assert "keeps x1, x2." in choices
    assert "k = 17, and k = 16" in choices
