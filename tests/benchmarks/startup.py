"""Times start-up, reading and predicting, each beside its target or a peer.

    python tests/benchmarks/startup.py [--first-fit]

`--first-fit` also times a fit with nothing compiled yet.
"""

import argparse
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

from evoframe import FormulaRegressor

PLANETS = Path(__file__).parents[2] / "docs" / "examples" / "planets.csv"
EVOFRAME = [sys.executable, "-m", "evoframe"]
FIT = [*EVOFRAME, "fit", PLANETS, "--target", "period", "--seed", "0"]
READERS = {
    "evoframe `read_table(...).dataset()`": "import evoframe; evoframe.read_table(path).dataset()",
    "pandas `read_csv`, exact floats": "import pandas; pandas.read_csv(path, float_precision='round_trip')",
    "Polars `read_csv(...).to_numpy()`": "import polars; polars.read_csv(path).to_numpy()",
}


def measure(command, repeats=5, **environment):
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
    return f"{statistics.median(seconds):.2f} s | {usage.ru_maxrss / 1024:.0f} MB"


def starting(folder, first_fit):
    print("| Command | Time | Memory | Target |\n|---|---|---|---|")
    measure([*FIT, "--out", folder / "run"], repeats=1)
    print(f"| `evoframe --help` | {measure([*EVOFRAME, '--help'])} | 0.3 s |")
    print(f"| `evoframe fit` on the planets | {measure(FIT)} | 2 s |")
    print(f"| the same with `--out` | {measure([*FIT, '--out', folder / 'run', '--overwrite'], 3)} | |")
    print(f"| `evoframe predict` | {measure([*EVOFRAME, 'predict', folder / 'run', PLANETS])} | |")
    if first_fit:
        print(f"| the very first fit | {measure(FIT, 1, NUMBA_CACHE_DIR=str(folder / 'cache'))} | 30 s |")


def reading(folder):
    path = folder / "large.csv"
    rng = np.random.default_rng(0)
    with path.open("wb") as file:  # in parts, since a child inherits this process's peak memory
        for part in range(100):
            pl.DataFrame(rng.uniform(1, 5, (10**4, 10))).write_csv(file, include_header=part == 0)
    print(f"\n| A million rows by ten columns, {path.stat().st_size / 1e6:.0f} MB | Time | Memory |")
    print("|---|---|---|")
    for name, code in READERS.items():
        print(f"| {name} | {measure([sys.executable, '-c', f'path = {str(path)!r}; {code}'], 3)} |")


def predicting():
    def by_hand(X):
        return 0.5 * X[:, 0] * X[:, 1] ** 2

    X = np.random.default_rng(0).uniform(1, 5, (10**6, 2))
    model = FormulaRegressor(random_state=0).fit(X[:100], by_hand(X[:100]))
    print(f"\n| Predicting `{model.formula_}` | One row | A million rows |\n|---|---|---|")
    ways = {"NumPy": by_hand, "`Formula`": model.formula_.predict, "`FormulaRegressor`": model.predict}
    for name, predict in ways.items():
        one, all_rows = (
            min(timeit.repeat(lambda p=predict, r=rows: p(r), number=calls)) / calls
            for rows, calls in ((X[:1], 10_000), (X, 5))
        )
        print(f"| {name} | {one * 1e6:.1f} µs | {all_rows * 1e3:.1f} ms |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-fit", action="store_true")
    with tempfile.TemporaryDirectory() as scratch:
        starting(Path(scratch), parser.parse_args().first_fit)
        reading(Path(scratch))
    predicting()
