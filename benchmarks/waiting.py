"""What the user waits for: the time and peak memory of whole processes, with default settings.

    python benchmarks/waiting.py [--tables FOLDER] [WORD ...]

FOLDER holds the public tables of the scoreboard, with satellite_train.csv and letter.csv. Needs Linux.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

WORK = Path(__file__).parents[1] / "build" / "waiting"
FEWDIM = [sys.executable, "-m", "fewdim"]
SETUP = "import time, numpy as np, pandas as pd, fewdim\n"
# The array is drawn in place, so that the peak is fewdim's.
DRAW = "y = np.arange({n}) % 2; X = np.random.default_rng(0).normal(size=({n}, {p})); X[y == 1, :10] += 1\n"
SPECTRA = """
rng, y, axis = np.random.default_rng(0), np.arange({n}) % 2, np.linspace(400, 4000, {p})
peaks = np.exp(-(((axis - rng.uniform(400, 4000, (30, 1))) / 40) ** 2))
X = rng.normal(1 + 0.05 * np.outer(y, np.arange(30) < 3), 0.05) @ peaks + rng.normal(0, 0.001, ({n}, {p}))
for row, values in enumerate(X):
    np.savetxt(f"{folder}/s{{row}}.dpt", np.c_[axis, values], "%.5f", "\\t")
pd.DataFrame({{"sample": [f"s{{row}}" for row in range({n})], "class": y}}).to_csv("labels.csv", index=False)
np.savetxt("shifted.csv", np.vstack([axis + 0.1, X]), "%.5f", ",")
"""


def measured(command, **environment):
    """Seconds, peak MiB and standard output."""
    start = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)),
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=WORK,
        env=os.environ | environment,
    )
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024, output.decode()


def python(code):
    return [sys.executable, "-c", SETUP + code]


def table_file(n, p):
    """A simulated table with six significant digits, as instruments write them."""
    path = WORK / f"{n}x{p}.csv"
    if not path.exists():
        header = f"'class,' + ','.join(f'v{{j}}' for j in range({p}))"
        write = f"np.savetxt({path.name!r}, np.c_[y, X], '%.6g', ',', header={header}, comments='')"
        measured(python(DRAW.format(n=n, p=p) + write))
    return path


def show(name, seconds, megabytes, remark=""):
    print(f"| {name} | {seconds:.2f} s | {megabytes:,.0f} MiB | {remark} |", flush=True)


def commands(tables):
    measured([*FEWDIM, "simulate", "four-gaussians", "--output", "four.csv"])
    measured([*FEWDIM, "compare", "four.csv"])  # compiles
    measured([*FEWDIM, "fit", "four.csv", "--method", "plsda", "--save", "linear.fewdim"])
    show("`--help`", *measured([*FEWDIM, "--help"])[:2])
    show("`predict`, linear model", *measured([*FEWDIM, "predict", "linear.fewdim", "four.csv"])[:2])
    cold = str(WORK / f"cache-{time.time_ns()}")
    show(
        "`compare`, the very first run", *measured([*FEWDIM, "compare", "four.csv"], NUMBA_CACHE_DIR=cold)[:2]
    )
    show("`compare` four Gaussians", *measured([*FEWDIM, "compare", "four.csv"])[:2])
    for name in (
        ("sacurine", "colon", "microbiome", "srbct", "mayonnaise", "satellite_train", "letter")
        if tables
        else ()
    ):
        options = ["--target", "class"] + ["--groups", "group"] * (name == "mayonnaise")
        show(
            f"`compare` {name}",
            *measured([*FEWDIM, "compare", tables.resolve() / f"{name}.csv", *options])[:2],
        )


def laboratory(_):
    """A model of spectra, and new ones as a table on another axis and as one file each."""
    for n, p in ((100, 1000), (1000, 10_000)):
        folder = WORK / f"spectra{n}"
        folder.mkdir(exist_ok=True)
        measured(python(SPECTRA.format(n=n, p=p, folder=folder.name)))
        options = [
            "--specificity",
            "0.95",
            "--max-variables",
            "5",
            "--save",
            "spectra.fewdim",
            "--export",
            "out",
        ]
        jobs = {
            "`compare` a folder, with a cut-off and the export": [
                "compare",
                folder,
                "--labels",
                "labels.csv",
                *options,
            ],
            "`predict` a table on another axis": ["predict", "spectra.fewdim", "shifted.csv"],
            "`predict` a folder": ["predict", "spectra.fewdim", folder],
        }
        for name, command in jobs.items():
            show(f"{name}, {n:,} × {p:,}", *measured([*FEWDIM, *command])[:2])


def wide(_):
    command = [*FEWDIM, "compare", table_file(200, 50_000), "--target", "class"]
    show("`compare` 200 × 50,000", *measured(command)[:2], "the data are 76 MiB")


def large(n, p):
    def run(_):
        report = "start = time.time(); fewdim.write_report(result, 'large.html'); print(time.time() - start)"
        seconds, megabytes, output = measured(
            python(DRAW.format(n=n, p=p) + f"result = fewdim.compare(X, y)\n{report}")
        )
        size = (WORK / "large.html").stat().st_size / 1000
        remark = f"the data are {n * p / 2**17:.0f} MiB; a report of {size:.0f} kB took {float(output):.1f} s"
        show(f"`fewdim.compare` {n:,} × {p:,}", seconds, megabytes, remark)

    return run


def reading(_):
    for n, p in ((200, 50_000), (500_000, 50)):
        path, timed = (
            table_file(n, p).name,
            "read = {}; start = time.time(); read({}); print(time.time() - start)",
        )
        calls = (
            timed.format("fewdim.read_table", f"{path!r}, 'class'"),
            timed.format("pd.read_csv", repr(path)),
        )
        runs = [[measured(python(call)) for call in calls] for _ in range(5)]
        ours, theirs = (min(float(run[2]) for run in side) for side in zip(*runs, strict=True))
        megabytes = runs[0][0][1]
        show(f"`read_table` {n:,} × {p:,}", ours, megabytes, f"`pandas.read_csv` takes {theirs:.2f} s")


PARTS = {
    "commands": commands,
    "reading": reading,
    "laboratory": laboratory,
    "wide": wide,
    "tallest": large(200_000, 20),
    "widest": large(200, 500_000),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default, all")
    options = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    print("| job | time | peak memory | |\n|---|---|---|---|")
    for part in options.parts or PARTS:
        PARTS[part](options.tables)


if __name__ == "__main__":
    main()
