"""Balanced error on public tables: the ladder, the best model and the recommended one, beside their peers.

    python benchmarks/scoreboard.py FOLDER [--seed N] [--redo]

FOLDER/board holds NAME.parquet, with the columns `fold`, `class`, perhaps `group`, and the variables; and
peers.csv, with the peers' errors on those folds. FOLDER/tables holds satellite's and vowel's two parts.
--seed deals other folds, on which the peers' figures are only a guide. Finished tables are kept in
build/scoreboard, so an interrupted run resumes.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedGroupKFold

import fewdim
from fewdim.evaluation.methods import METHODS

SIZES = (1, 2, 3, 5, 10, 20)
CACHE = Path(__file__).parents[1] / "build" / "scoreboard"


def parts(frame):
    X = frame.drop(columns=["fold", "class", "group"], errors="ignore")
    return X, frame["class"], frame.get("group")


def models(result):
    methods = {
        name: result[name].model for name in result.table.query("status == 'ok'").index if name in METHODS
    }
    rungs = {str(size): result.panel(size) for size in (*SIZES, 50)}
    return rungs | {"best": result.best, "recommended": result.model} | methods


def score(path, seed, cached):
    """Each model's pooled balanced error and its numbers of variables, with `compare` run in every fold."""
    frame = pd.read_parquet(path)
    if seed is not None:
        splitter = StratifiedGroupKFold(5, shuffle=True, random_state=seed)
        for fold, (_, test) in enumerate(
            splitter.split(frame, frame["class"], frame.get("group", frame.index))
        ):
            frame.iloc[test, frame.columns.get_loc("fold")] = fold
    truth, folds, verdicts = [], [], []
    for fold, test in frame.groupby("fold"):
        result = fewdim.compare(*parts(frame[frame["fold"] != fold]), n_jobs=1)
        X, y, _ = parts(test)
        truth += y.tolist()
        verdicts.append(result.verdict)
        folds.append(
            {name: (model.predict(X), int(model.support_.sum())) for name, model in models(result).items()}
        )
    cells = {}
    for name in (name for name in folds[0] if all(name in fold for fold in folds)):
        predicted, counts = zip(*(fold[name] for fold in folds), strict=True)
        cells[name] = 1 - balanced_accuracy_score(truth, np.concatenate(predicted)), counts
    cached.write_text(json.dumps({"cells": cells, "verdicts": verdicts}))


def geometric_mean(counts):
    return float(np.exp(np.mean(np.log(np.maximum(counts, 1)))))


def print_table(frame):
    print(f"\n| | {' | '.join(map(str, frame.columns))} |\n" + "|---" * (frame.shape[1] + 1) + "|")
    for name, row in frame.iterrows():
        print(f"| {name} | {' | '.join(cell if isinstance(cell, str) else f'{cell:.3f}' for cell in row)} |")


def print_board(tables, peers):
    errors = pd.DataFrame(
        {name: {own: cell[0] for own, cell in found["cells"].items()} for name, found in tables.items()}
    )
    counts = pd.DataFrame(
        {
            name: {own: geometric_mean(cell[1]) for own, cell in found["cells"].items()}
            for name, found in tables.items()
        }
    )
    shared, sizes = peers["table"].unique(), list(map(str, SIZES))
    ladder = peers.pivot_table("balanced_error", "method", "size")[sizes].dropna()
    ladder.loc["**fewdim's ladder**"] = errors.loc[sizes, shared].mean(axis=1)
    print_table(ladder.assign(mean=ladder.mean(axis=1)).sort_values("mean"))
    tuned = peers.query("size == 'tuned'").groupby("method")
    own = errors[shared].drop(index=sizes).dropna()
    means = pd.concat([own.mean(axis=1), tuned["balanced_error"].mean().add_prefix("peer: ")])
    used = pd.concat(
        [
            counts.loc[own.index, shared].apply(geometric_mean, axis=1),
            tuned["variables"].agg(geometric_mean).add_prefix("peer: "),
        ]
    )
    print_table(
        pd.DataFrame({"balanced error": means, "variables": used.map("{:,.0f}".format)}).sort_values(
            "balanced error"
        )
    )
    by_table = errors.loc[["1", "5", "20", "best", "recommended"]].T
    print_table(by_table.assign(variables=counts.loc["recommended"].map("{:,.0f}".format)))
    print(
        "\nVerdicts:",
        pd.Series([verdict for found in tables.values() for verdict in found["verdicts"]])
        .value_counts()
        .to_dict(),
    )


def print_test_errors(folder):
    for name in ("satellite", "vowel"):
        train, test = (pd.read_csv(folder / f"{name}_{part}.csv") for part in ("train", "test"))
        result = fewdim.compare(*parts(train), test=parts(test)[:2])
        print(f"Test error on {name}: {result.test.error:.3f} by {result.recommended}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int)
    parser.add_argument("--redo", action="store_true")
    options = parser.parse_args()
    CACHE.mkdir(parents=True, exist_ok=True)
    paths = sorted((options.folder / "board").glob("*.parquet"), key=lambda path: -path.stat().st_size)
    cached = {path: CACHE / f"{path.stem}.{options.seed}.json" for path in paths}
    Parallel(-1)(
        delayed(score)(path, options.seed, cached[path])
        for path in paths
        if options.redo or not cached[path].exists()
    )
    tables = {path.stem: json.loads(cached[path].read_text()) for path in sorted(paths)}
    print_board(tables, pd.read_csv(options.folder / "board" / "peers.csv", dtype={"size": str}))
    print_test_errors(options.folder / "tables")


if __name__ == "__main__":
    main()
