"""Do the figures of `compare` hold on new data? The truth is the returned model's error on a fresh sample.

python benchmarks/honesty.py [--runs 100]
"""

import argparse
from dataclasses import dataclass

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import fewdim

FRESH_PER_CLASS = 1000


@dataclass(frozen=True)
class Scenario:
    """Gaussian classes that differ in five variables. Rows of a subject share most of their noise."""

    signal: str
    subjects: tuple[int, ...]  # in each class
    n_features: int
    shift: float = 0.0
    replicates: int = 1
    paired: bool = False  # every subject has one row in each class

    def draw(self, rng, subjects, replicates):
        y = np.repeat(np.arange(len(subjects)), subjects).repeat(replicates)
        groups = np.arange(len(y)) % subjects[0] if self.paired else np.arange(len(y)) // replicates
        X = rng.normal(size=(len(y), self.n_features))
        if shared := 0.5 if self.paired else 0.9 * (self.replicates > 1):
            X = np.sqrt(1 - shared) * X + np.sqrt(shared) * rng.normal(size=X.shape)[groups]
        pattern = np.array([[0, 0, 0, 0, 0], [1, 1, 1, 1, 1], [1, 1, 0, -1, -1], [-1, 0, 1, 1, -1]])
        X[:, :5] += self.shift * pattern[y]
        return X, y, groups if shared else None

    def __str__(self):
        design = ", paired" * self.paired + ", triplicates" * (self.replicates == 3)
        sizes = " + ".join(str(count * self.replicates) for count in self.subjects)
        return f"{self.signal}, {sizes} × {self.n_features}{design}"


SCENARIOS = [
    Scenario("noise", (20, 20), 2000),
    Scenario("noise", (80, 20), 50),
    Scenario("noise", (15, 15, 15, 15), 5),
    Scenario("noise", (15, 15), 200, replicates=3),
    Scenario("weak", (15, 15), 20, 0.7),
    Scenario("weak", (160, 40), 5, 0.35),
    Scenario("weak", (30, 30, 30, 30), 100, 0.5),
    Scenario("weak", (40, 40), 500, 0.8, paired=True),
    Scenario("weak", (20, 20), 50, 0.7, replicates=3),
    Scenario("separable", (25, 25), 1000, 2.5),
]


def one_run(number, seed):
    scenario, rng = SCENARIOS[number], np.random.default_rng([number, seed])
    result = fewdim.compare(
        *scenario.draw(rng, scenario.subjects, scenario.replicates), random_state=seed, n_jobs=1
    )
    X, y, _ = scenario.draw(rng, (FRESH_PER_CLASS,) * len(scenario.subjects), 1)
    truth = np.mean(result.model.predict(X) != y)
    methods = [result[name] for name in result.table.query("status == 'ok'").index.drop("baseline")]
    few = slice(None, None, 10)
    return {
        "scenario": str(scenario),
        "signal": scenario.signal,
        "covered": result.interval[0] <= truth <= result.interval[1],
        "width": result.interval[1] - result.interval[0],
        "quoted": result.balanced_error,
        "truth": truth,
        "beats baseline": result.verdict == "beats-baseline",
        "mean of methods": np.mean([found.balanced_error for found in methods]),
        # Of the method whose probabilities stray most in this run
        "drift": max(np.abs(m.model.predict_proba(X[few]) - 1 / len(result.classes)).mean() for m in methods),
    }


def noise_p_value(number, seed):
    scenario = SCENARIOS[number]
    X, y, groups = scenario.draw(
        np.random.default_rng([number, seed]), scenario.subjects, scenario.replicates
    )
    test = fewdim.permutation_test(
        fewdim.PLSDACV(priors="equal"), X, y, groups, 39, random_state=seed, n_jobs=1
    )
    return test.p_value


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100, help="data sets in each scenario")
    seeds = range(parser.parse_args().runs)
    runs = pd.DataFrame(
        Parallel(-1)(delayed(one_run)(number, seed) for number in range(len(SCENARIOS)) for seed in seeds)
    )
    print(
        "| scenario | coverage | width | quoted | truth | beats baseline | coverage when it does |\n"
        + "|---" * 7
        + "|"
    )
    pools = {
        "**all noise**": runs.query("signal == 'noise'"),
        "**all weak**": runs.query("signal == 'weak'"),
        "**all**": runs,
    }
    for name, part in (dict(list(runs.groupby("scenario", sort=False))) | pools).items():
        mean = part.mean(numeric_only=True)
        figures = f"{mean.covered:.1%} | {mean.width:.3f} | {mean.quoted:.3f} | {mean.truth:.3f}"
        claims = part[part["beats baseline"]]
        print(
            f"| {name} | {figures} | {len(claims) / len(part):.1%} | {claims.covered.sum()}/{len(claims)} |"
        )
    noise = runs.query("signal == 'noise'").groupby("scenario", sort=False)
    print(
        "\nOn noise: the methods' mean balanced error, and the worst method's mean distance from the priors"
    )
    print(noise[["mean of methods", "drift"]].mean().round(3).to_string())
    numbers = [number for number, scenario in enumerate(SCENARIOS) if scenario.signal == "noise"]
    p_values = np.array(
        Parallel(-1)(delayed(noise_p_value)(number, seed) for number in numbers for seed in seeds)
    )
    shares = ", ".join(
        f"{np.mean(p_values <= level):.1%} at most {level}" for level in (0.05, 0.1, 0.25, 0.5)
    )
    print(f"\nPermutation p-values on noise: {shares}")


if __name__ == "__main__":
    main()
