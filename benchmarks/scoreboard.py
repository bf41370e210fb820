"""Balanced error and variables kept on public tables: fewdim's methods beside their peers.

    python benchmarks/scoreboard.py FOLDER [--redo fewdim|peers]

FOLDER holds NAME.csv for each of TABLES, with the columns `class`, perhaps `group`, and the variables.
Finished cells are kept in build/scoreboard, so an interrupted run resumes.
"""

import argparse
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFECV
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold, StratifiedKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import fewdim

TABLES = "colon srbct sacurine gastric_nmr kostic_crc coffee microbiome sonar ionosphere mayonnaise".split()  # noqa: SIM905
CACHE = Path(__file__).parents[1] / "build" / "scoreboard"
L1 = "L1 logistic"
L1_PREPARED = "L1, our preprocessing"


def splits(y, groups, seed):
    splitter = StratifiedKFold if groups is None else StratifiedGroupKFold
    return list(splitter(5, shuffle=True, random_state=seed).split(y, y, groups))


def fewdim_results(X, y, groups, new):
    """Predictions and numbers of variables of each method, and of whichever `compare` recommends."""
    result = fewdim.compare(X, y, groups, n_jobs=1)
    ran = {name: result[name] for name in result.table.query("status == 'ok'").index}
    ran["compare"] = result[result.recommended]
    return {name: (found.model.predict(new), found.n_features) for name, found in ran.items()}


def peer_results(X, y, groups, new):
    tuning = {"cv": splits(y, groups, 0), "scoring": "balanced_accuracy"}
    standard = make_pipeline(SimpleImputer(strategy="median"), StandardScaler()).fit(X)
    svm = SVC(kernel="linear", class_weight="balanced")

    def lasso(prepare):
        solver = LogisticRegression(l1_ratio=1, solver="liblinear", class_weight="balanced", random_state=0)
        search = GridSearchCV(OneVsRestClassifier(solver), {"estimator__C": np.logspace(-4, 4, 10)}, **tuning)
        search.fit(prepare.transform(X), y)
        used = np.any([part.coef_[0] for part in search.best_estimator_.estimators_], axis=0)
        return search.predict(prepare.transform(new)), int(used.sum())

    def run(model):
        model.fit(standard.transform(X), y)
        return model.predict(standard.transform(new)), int(getattr(model, "n_features_", X.shape[1]))

    return {
        L1: lasso(standard),
        L1_PREPARED: lasso(make_pipeline(fewdim.Preprocessor(), StandardScaler()).fit(X)),
        "RFECV": run(RFECV(svm, step=0.02, **tuning)),
        "tuned kNN": run(GridSearchCV(KNeighborsClassifier(), {"n_neighbors": range(1, 26, 2)}, **tuning)),
        "linear SVM": run(svm),
        "random forest": run(RandomForestClassifier(300, class_weight="balanced", random_state=0)),
    }


SIDES = {"fewdim": fewdim_results, "peers": peer_results}


def score(path, side):
    """Each method's balanced error and median number of variables, over 5 outer folds and 2 repeats."""
    warnings.simplefilter("ignore")
    frame = pd.read_csv(path)
    y = pd.factorize(frame.pop("class"), sort=True)[0]
    groups = pd.factorize(frame.pop("group"))[0] if "group" in frame else None
    X = frame.to_numpy(dtype=float)
    truth, folds = [], []
    for train, test in splits(y, groups, 0) + splits(y, groups, 1):
        truth.append(y[test])
        folds.append(SIDES[side](X[train], y[train], None if groups is None else groups[train], X[test]))
    cells = {}
    for name in set.intersection(*map(set, folds)):
        predicted, counts = zip(*(fold[name] for fold in folds), strict=True)
        error = 1 - balanced_accuracy_score(np.concatenate(truth), np.concatenate(predicted))
        cells[name] = (error, float(np.median(counts)))
    cells = {name: cells[name] for name in folds[0] if name in cells}
    (CACHE / f"{path.stem}.{side}.json").write_text(json.dumps(cells))


def planted_variables(n_seeds=40):
    """Means over simulated tables: informative variables found, and the share of noise among those kept."""
    found, noise = [], []
    for seed in range(n_seeds):
        data = fewdim.datasets.wide(100, 2000, n_informative=10, shift=1, random_state=seed)
        kept = fewdim.VIPEliminator().fit(data.X, data.y).get_feature_names_out()
        found.append(np.isin(kept, data.informative).sum())
        noise.append(1 - found[-1] / len(kept))
    return np.mean(found), np.mean(noise)


def dann_test_error(folder, name):
    train, test = (pd.read_csv(folder / f"{name}_{part}.csv") for part in ("train", "test"))
    y, groups = train.pop("class"), train.pop("group") if "group" in train else None
    return 1 - fewdim.DANNCV().fit(train, y, groups).score(test[train.columns], test["class"])


def print_board():
    cells = {table: {} for table in TABLES}
    for table in TABLES:
        for side in SIDES:
            cells[table] |= json.loads((CACHE / f"{table}.{side}.json").read_text())
    board = pd.DataFrame(cells).reindex(max(cells.values(), key=len))
    errors, counts = (board.map(lambda cell, i=i: cell[i], na_action="ignore") for i in range(2))
    ratios = np.exp(np.log(counts.clip(lower=1) / counts.loc[L1]).mean(axis=1, skipna=False))
    print("| method | mean error | variables / L1's |", " | ".join(TABLES), "|")
    print("|---" * (len(TABLES) + 3) + "|")
    for name, row in board.drop("baseline").iterrows():
        shown = [f"{cell[0]:.3f} / {cell[1]:.0f}" if isinstance(cell, list) else "–" for cell in row]
        means = f"{errors.loc[name].mean():.3f} | {ratios[name]:.2f}" if row.notna().all() else "– | –"
        print(f"| {name} | {means} |", " | ".join(shown), "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--redo", choices=SIDES, action="append", default=[])
    options = parser.parse_args()
    CACHE.mkdir(parents=True, exist_ok=True)
    Parallel(-1)(
        delayed(score)(options.folder / f"{table}.csv", side)
        for side in SIDES
        for table in TABLES
        if side in options.redo or not (CACHE / f"{table}.{side}.json").exists()
    )
    print_board()
    print(
        "\n100 × 2000, 10 informative: {:.1f} found, {:.0%} of those kept are noise".format(
            *planted_variables()
        )
    )
    for name in ("satellite", "vowel"):
        print(f"DANNCV's test error on {name}: {dann_test_error(options.folder, name):.3f}")


if __name__ == "__main__":
    main()
