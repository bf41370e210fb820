"""The model files that every later release must read. Run this file to write those that are missing.

A released file is never rewritten: `--all` is only for a format that no release has used yet.
"""

import json
import sys
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
from simulated import spectra

import fewdim as fd
from fewdim.preprocessing.choices import TRANSFORMS

FOLDER = Path(__file__).parent
DESIGNED = FOLDER / "designs" / "sites-pairs-covariates.fewdim"
LABORATORY = FOLDER / "designs" / "bands-cut-off.fewdim"

ESTIMATORS = {
    "baseline": fd.Baseline(),
    "lda": fd.LDA(priors=[0.2, 0.3, 0.5]),
    "stepwise-lda": fd.StepwiseLDA(),
    "panel": fd.Panel(max_features=3),
    "ridge": fd.Ridge(),
    "relief-knn-cv": fd.ReliefKNNCV(max_features=3),
    "plsda": fd.PLSDA(scale="pareto"),
    "plsda-cv": fd.PLSDACV(),
    "plsda-eliminated": fd.VIPEliminator(),
    "pairwise": fd.Pairwise(fd.VIPEliminator()),
    "linear-svm": fd.LinearSVM(),
    "knn": fd.KNN(p=1, kernel="triangular", ties="first"),
    "knn-cv": fd.KNNCV(kernel=["rectangular", "optimal"], priors="equal"),
    "weighted-knn-cv": fd.WeightedKNNCV(),
    "subspace-knn-cv": fd.SubspaceKNNCV(),
    "dann": fd.DANN(neighborhood_size=15, epsilon=0.3),
    "dann-cv": fd.DANNCV(max_features=3),
    "between-class-projection": fd.BetweenClassProjection(),
    "f-weighting": fd.FWeighting(),
    "preprocessor": fd.Preprocessor(transformation="log"),
    "model": fd.Model(fd.Pairwise(fd.PLSDACV())),
} | {
    f"model-{name}": fd.Model(fd.PLSDACV(), preprocessor=fd.Preprocessor(transformation=name, scale=scale))
    for name, scale in zip(["none", *TRANSFORMS], cycle(["unit", "pareto", "none"]))
}


def counts(n_rows, seed):
    """Five columns of counts, the first three high in one class each."""
    codes = np.arange(n_rows) % 3
    values = np.random.default_rng(seed).poisson(4 + 5 * np.eye(3, 5)[codes])
    X = pd.DataFrame(values, columns=["a", "β", "1100.5", "d", "e"], dtype=float)
    return X, np.array(["mild disease", "NA", "well"], dtype=object)[codes]


def outputs(model, X):
    """Everything that a file promises to reproduce."""
    methods = [name for name in ("predict_proba", "transform", "outlier_scores") if hasattr(model, name)]
    found = {
        name: pd.DataFrame(getattr(model, name)(X)).drop(columns="reason", errors="ignore")
        for name in methods
    }
    return {name: values.to_numpy(dtype=float).tolist() for name, values in found.items()}


def designed_rows(n_rows, seed):
    """Three samples of each subject, with two covariates."""
    X, y = counts(n_rows, seed)
    rng = np.random.default_rng(seed)
    return (
        X.assign(age=X["a"] + rng.integers(9, size=n_rows), sex=rng.choice(["f", "m"], n_rows)),
        y,
        np.arange(n_rows) // 3,
    )


def write_designed():
    X, y, subjects = designed_rows(60, 0)
    design = {"site": subjects % 2, "covariates": "age,sex", "paired": True}
    model = fd.evaluate(X, y, "panel", subjects, **design).model
    fd.save(model, DESIGNED, groups=["subject"])
    new, _, subjects = designed_rows(6, 1)
    expected = {
        "X": new.to_dict("list"),
        "groups": subjects.tolist(),
        "outputs": model.predict_proba(new, subjects).tolist(),
    }
    DESIGNED.with_suffix(".json").write_text(json.dumps(expected) + "\n")


def write_laboratory():
    """Spectra with gaps, bands and a cut-off."""
    (X, y), new = spectra(40), spectra(3, 1)[0]
    model = fd.evaluate(X, y, "panel", transform="snv", band_width=12, specificity=0.9, positive="a").model
    fd.save(model, LABORATORY)
    new.iloc[0, 30] = np.nan
    expected = {"outputs": outputs(model, new), "classes": model.predict(new).tolist()}
    LABORATORY.with_suffix(".json").write_text(json.dumps(expected | {"X": new.to_dict("list")}) + "\n")


def write(name):
    model, new = ESTIMATORS[name].fit(*counts(30, 0)), counts(4, 1)[0]
    fd.save(model, FOLDER / f"{name}.fewdim", target="class")
    expected = {"X": new.to_dict("list"), "outputs": outputs(model, new)}
    (FOLDER / f"{name}.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    if not DESIGNED.exists():
        write_designed()
    if not LABORATORY.exists():
        write_laboratory()
    for name in ESTIMATORS:
        if "--all" in sys.argv or not (FOLDER / f"{name}.fewdim").exists():
            write(name)
