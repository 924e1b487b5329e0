"""Times start-up, reading and predicting, each beside its target or a peer.

python tests/benchmarks/startup.py [starting] [compiling] [reading] [predicting]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import polars as pl

import evoframe

PLANETS = Path(__file__).parents[2] / "docs" / "examples" / "planets.csv"
EVOFRAME = [sys.executable, "-m", "evoframe"]
FIT = [*EVOFRAME, "fit", PLANETS, "--target", "period", "--seed", "0"]
READERS = {
    "evoframe `read_table(...).dataset()`": "import evoframe; evoframe.read_table(path).dataset()",
    "pandas `read_csv`, exact floats": "import pandas; pandas.read_csv(path, float_precision='round_trip')",
    "Polars `read_csv(...).to_numpy()`": "import polars; polars.read_csv(path).to_numpy()",
}


def measure(command, repeats=3, **environment):
    """A whole process's median seconds and peak megabytes."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        process = subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=os.environ | environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"failed: {command}")
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), usage.ru_maxrss / 1024


def starting(folder):
    exact = folder / "exact.csv"
    exact.write_text(
        "m,v,energy\n" + "".join(f"{m},{v},{m * v**2 / 2}\n" for m in range(1, 6) for v in range(1, 6))
    )
    measure([*FIT, "--out", folder / "run"], repeats=1)
    commands = {
        "`evoframe --help`": ([*EVOFRAME, "--help"], "0.3 s"),
        "`evoframe fit`, 25 exact rows": ([*EVOFRAME, "fit", exact], "2 s"),
        "`evoframe fit`, the planets": (FIT, "2 s"),
        "`evoframe predict`, the planets": ([*EVOFRAME, "predict", folder / "run", PLANETS], ""),
    }
    print("| Command | Time | Target |\n|---|---|---|")
    for name, (command, target) in commands.items():
        print(f"| {name} | {measure(command)[0]:.2f} s | {target} |")


def compiling(folder):
    seconds, _ = measure(FIT, repeats=1, NUMBA_CACHE_DIR=str(folder / "cache"))
    print(f"| The very first fit, the planets | {seconds:.1f} s | 30 s |")


def reading(folder):
    path = folder / "large.csv"
    rng = np.random.default_rng(0)
    with path.open("wb") as file:  # in parts, since a child inherits this process's peak memory
        for part in range(100):
            pl.DataFrame(rng.uniform(1, 5, (10**4, 10))).write_csv(file, include_header=part == 0)
    print(f"\n| A million rows by ten columns, {path.stat().st_size / 1e6:.0f} MB | Time | Memory |")
    print("|---|---|---|")
    for name, code in READERS.items():
        seconds, megabytes = measure([sys.executable, "-c", f"path = {str(path)!r}; {code}"])
        print(f"| {name} | {seconds:.1f} s | {megabytes:.0f} MB |")


def predicting(folder):
    def by_hand(X):
        return 0.5 * X[:, 0] * X[:, 1] ** 2

    X = np.random.default_rng(0).uniform(1, 5, (10**6, 2))
    model = evoframe.FormulaRegressor(random_state=0).fit(X[:100], by_hand(X[:100]))
    print(f"\n| Predicting `{model.formula_}` | One row | A million rows |\n|---|---|---|")
    ways = {"NumPy": by_hand, "`Formula`": model.formula_.predict, "`FormulaRegressor`": model.predict}
    for name, predict in ways.items():
        one, all_rows = (
            min(timeit.repeat(lambda p=predict, r=rows: p(r), number=calls)) / calls
            for rows, calls in ((X[:1], 10_000), (X, 5))
        )
        print(f"| {name} | {one * 1e6:.1f} µs | {all_rows * 1e3:.1f} ms |")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (starting, compiling, reading, predicting)}
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or parts:
            parts[name](Path(scratch))
