"""What a laboratory relies on: "none of these", and a requested specificity.

python benchmarks/laboratory.py FOLDER      FOLDER/board holds the scoreboard's tables
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scenarios import Scenario
from scoreboard import parts, print_table

import fewdim

TUNED_ON = ["meats", "nir_coffee", "beef", "su", "christensen", "sorlie"]
STUDIES = [
    Scenario("strong", (15, 15), 200, 1.5),
    Scenario("strong", (30, 30), 1000, 1.3),
    Scenario("weak", (100, 40), 20, 0.6),
    Scenario("strong", (25, 25), 100, 1.2, design="triplicates"),
    Scenario("strong", (40, 40), 100, 1.0, values="heavy tails"),
    Scenario("strong", (50, 50), 200, 1.0, values="sparse counts"),
]
N_RUNS = 30


def fitted(frame):
    return fewdim.Model(fewdim.PLSDA(), cv=2).fit(*parts(frame))


def outside(model, X):
    return model.outlier_scores(X)["outside"].to_numpy()


def nonsense(X, rng):
    values = X.to_numpy(dtype=float)
    is_small = np.abs(values).max() < 30
    return {
        "flat": np.full(X.shape, values.mean()),
        "noise": rng.normal(values.mean(), values.std(), X.shape),
        "× 100": values * 100,
        "unlogged": 10**values if is_small else np.log10(np.abs(values) + 1e-6),
        "missing": np.where(rng.random(X.shape) < 0.99, np.nan, values),
    }


def novelty(path):
    """The shares that are outside: of held-out rows, of nonsense made from them, and of a left-out class."""
    frame, flags, rng = pd.read_parquet(path), {}, np.random.default_rng(0)
    for fold, test in frame.groupby("fold"):
        model, X = fitted(frame[frame["fold"] != fold]), parts(test)[0]
        for name, values in {"known": X, **nonsense(X, rng)}.items():
            flags.setdefault(name, []).extend(outside(model, pd.DataFrame(values, columns=X.columns)))
    if frame["class"].nunique() > 2:
        flags["new class"] = [
            outside(fitted(frame[frame["class"] != name]), parts(new)[0]).mean()
            for name, new in frame.groupby("class")
        ]
    return {name: np.mean(own) for name, own in flags.items()}


def operating_point(study, seed):
    rng = np.random.default_rng(seed)
    result = fewdim.compare(*study.draw(rng), specificity=0.95, n_jobs=1, random_state=seed)
    if not result.has_findings:
        return {}
    X, y, _ = study.draw(rng, fresh=1000)
    is_called, (low, high) = result.model.predict(X) == 1, result.threshold.to_dict()["sensitivity_interval"]
    sensitivity = is_called[y == 1].mean()
    return {
        "specificity": 1 - is_called[y == 0].mean(),
        "sensitivity": sensitivity,
        "covered": 1.0 * (low <= sensitivity <= high),
    }


def main(folder):
    paths = {path.stem.split("_", 1)[1]: path for path in sorted(Path(folder, "board").glob("*.parquet"))}
    shares = pd.DataFrame(Parallel(-1)(delayed(novelty)(path) for path in paths.values()), paths)
    shares.loc["the six"], shares.loc["all"] = shares.loc[TUNED_ON].mean(), shares.mean()
    print_table(shares)
    runs = {
        study: Parallel(-1)(delayed(operating_point)(study, seed) for seed in range(N_RUNS))
        for study in STUDIES
    }
    means = pd.DataFrame({str(study): pd.DataFrame(own).mean() for study, own in runs.items()}).T
    means.loc["mean"] = means.mean()
    print_table(means)


if __name__ == "__main__":
    main(sys.argv[1])
