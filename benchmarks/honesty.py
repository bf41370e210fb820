"""Do the figures of `compare` hold on new data? The truth is the returned model's error on a fresh sample.

python benchmarks/honesty.py [--runs 100] [--first-seed 0] [--parts figures,traps,permutations]
"""

import argparse

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scenarios import GAUSSIAN, N_INFORMATIVE, SCENARIOS, TRAPS
from sklearn.metrics import roc_auc_score

import fewdim
from fewdim.evaluation.ladder import SIZES

FRESH_PER_CLASS = 1000
FINDINGS = ("beats-baseline", "weak")


def scenario_run(number, seed):
    scenario, rng = SCENARIOS[number], np.random.default_rng([number, seed])
    result = fewdim.compare(*scenario.draw(rng), random_state=seed, n_jobs=1)
    X, y, _ = scenario.draw(rng, FRESH_PER_CLASS)
    probabilities = result.model.predict_proba(X)
    truth = np.mean(probabilities.argmax(axis=1) != y)
    auc, auc_interval = (
        roc_auc_score(np.eye(y.max() + 1)[y], probabilities),
        result[result.recommended].auc_interval,
    )
    discoveries = np.flatnonzero(result.effects.q_values <= 0.1)
    n_real = N_INFORMATIVE if scenario.shift else 0
    is_found = result.verdict in FINDINGS
    return {
        "scenario": str(scenario),
        "signal": scenario.signal,
        "gaussian": scenario in GAUSSIAN,
        "found": is_found,
        "beats baseline": result.verdict == "beats-baseline",
        **rung_coverage(result, X, y),
        "false discoveries": np.sum(discoveries >= n_real) / max(len(discoveries), 1),
    } | (
        {
            "coverage": float(result.interval[0] <= truth <= result.interval[1]),
            "AUC coverage": float(auc_interval[0] <= auc <= auc_interval[1]),
            "width": np.ptp(result.interval),
            "quoted": result.balanced_error,
            "truth": truth,
        }
        if is_found
        else {}
    )


def rung_coverage(result, X, y):
    """Whether each size's interval held, whatever the verdict."""
    ladder = result.ladder
    sizes = [*ladder.index[:-1], "all"]
    truths = [np.mean(result.panel(size).predict(X) != y) for size in ladder.index]
    return {
        f"size {size}": float(low <= truth <= high)
        for size, truth, (low, high) in zip(sizes, truths, ladder["interval"], strict=True)
    }


def trap_run(number, seed):
    trap = TRAPS[number]
    X, y, metadata = trap.draw(np.random.default_rng([len(SCENARIOS) + number, seed]))
    verdict = fewdim.compare(X, y, metadata=metadata, random_state=seed, n_jobs=1).verdict
    return {"study": str(trap)} | {name: verdict == name for name in (*FINDINGS, "confounded", "no-evidence")}


def permutation_run(number, seed):
    X, y, groups = SCENARIOS[number].draw(np.random.default_rng([number, seed]))
    estimator = fewdim.PLSDACV(priors="equal")
    return {"p": fewdim.permutation_test(estimator, X, y, groups, 39, random_state=seed, n_jobs=1).p_value}


def run_all(run, numbers, seeds):
    return pd.DataFrame(Parallel(-1)(delayed(run)(number, seed) for number in numbers for seed in seeds))


def print_means(parts, columns):
    print(f"\n| | {' | '.join(columns)} |\n" + "|---" * (len(columns) + 1) + "|")
    for name, part in parts.items():
        means = part[columns].astype(float).mean()
        cells = (
            f"{mean:.3f}" if column in ("width", "quoted", "truth") else f"{mean:.1%}"
            for column, mean in means.items()
        )
        print(f"| {name} | {' | '.join(cells).replace('nan%', '').replace('nan', '')} |")


def figures(seeds):
    """Coverage, width and errors are those of the runs that returned a model."""
    runs = run_all(scenario_run, range(len(SCENARIOS)), seeds)
    pools = {
        "**all noise**": runs.query("signal == 'noise'"),
        "**weak, Gaussian**": runs.query("signal == 'weak' and gaussian"),
        "**all real signals**": runs.query("signal != 'noise'"),
    }
    columns = [
        "found",
        "beats baseline",
        "coverage",
        "width",
        "quoted",
        "truth",
        "AUC coverage",
        "false discoveries",
    ]
    print_means(dict(list(runs.groupby("scenario", sort=False))) | pools, columns)
    print_means(pools, [f"size {size}" for size in (*SIZES, "all")])


def traps(seeds):
    runs = run_all(trap_run, range(len(TRAPS)), seeds)
    print_means(dict(list(runs.groupby("study", sort=False))), list(runs.columns[1:]))


def permutations(seeds):
    numbers = [number for number, scenario in enumerate(SCENARIOS) if scenario.signal == "noise"]
    p_values = run_all(permutation_run, numbers, seeds)["p"]
    shares = ", ".join(
        f"{np.mean(p_values <= level):.1%} at most {level}" for level in (0.05, 0.1, 0.25, 0.5)
    )
    print(f"\nPermutation p-values on noise: {shares}")


def main():
    parts = {part.__name__: part for part in (figures, traps, permutations)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100, help="data sets in each scenario")
    parser.add_argument("--first-seed", type=int, default=0, help="tune on seeds from 1000, report from 0")
    parser.add_argument("--parts", default=",".join(parts))
    options = parser.parse_args()
    for name in options.parts.split(","):
        parts[name](range(options.first_seed, options.first_seed + options.runs))


if __name__ == "__main__":
    main()
