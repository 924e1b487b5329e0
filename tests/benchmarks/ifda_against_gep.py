"""The published comparison of IFDA with GEP, on the two-column tables in the folders given.

python tests/benchmarks/ifda_against_gep.py DATA/nist DATA/measured --out ifda-gep
"""

import argparse
import math
from pathlib import Path

import numpy as np

import evoframe

RECIPES = {
    "GEP": "gep",
    "IFDA-1": "ifda-1",
    "IFDA-2": "ifda-2",
    "IFDA-1 without MHC": {"extends": "ifda-1", "representation": {"mhc_size": 0}},
}
RULES = {"30 stagnant generations": 30, "100 stagnant generations": 100, "1,000 generations": math.inf}


def measure(result, problem):
    """A stop changes nothing before it, so one run's history gives the result under every rule."""
    columns = {"best_size": result.model.front[-1].size}
    columns["ms"] = 1000 * result.history[-1].seconds / max(1, result.generations)
    for rule, patience in RULES.items():
        improved = result.history[0]
        for record in result.history:
            improved = record if record.best < improved.best else improved
            if record.generation - improved.generation >= patience:
                break
        columns |= {f"error, {rule}": record.best, f"generations, {rule}": record.generation}
    return columns


def f(row, rule):
    """The recipes minimise the sum of squared errors; the publication reports this."""
    return 1 / (1 + row[f"error, {rule}"])


def two_column_tables(folders):
    """Smallest first."""
    lines = {
        file: file.read_text().splitlines() for folder in folders for file in sorted(folder.glob("*.csv"))
    }
    return sorted(
        (file for file in lines if lines[file][0].count(",") == 1), key=lambda file: len(lines[file])
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--tables", type=int, help="use only this many, the smallest")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--out", type=Path, help="keep the runs here, so that the script can be stopped")
    given = parser.parse_args()

    tables = two_column_tables(given.folders)[: given.tables]
    settings = {"seeds": given.seeds, "measure": measure, "n_jobs": given.jobs, "out": given.out}
    stop = {"stop.generations": 1000, "stop.stagnation": None}
    comparison = evoframe.compare(RECIPES, tables, overrides=stop, **settings)
    if comparison.unfinished or any(run.outcome.failed for run in comparison.runs):
        raise SystemExit("some runs failed or were interrupted")
    rows, (short, patient, whole) = comparison.rows, RULES
    best = {
        table.stem: max(f(row, whole) for row in rows if row["problem"] == table.stem) for table in tables
    }

    def line(title, value, form, middle=np.mean):
        cells = (middle([value(row) for row in rows if row["recipe"] == name]) for name in RECIPES)
        print(f"| {title} | {' | '.join(format(cell, form) for cell in cells)} |")

    print(
        f"{len(tables)} tables, {given.seeds} runs each\n\n| | {' | '.join(RECIPES)} |\n|---|---|---|---|---|"
    )
    line(f"Mean f, stopped after {short}", lambda row: f(row, short), ".3f")
    line(f"Mean f after {whole}", lambda row: f(row, whole), ".3f")
    converged = f"Runs that reach 75% of the best f found, stopped after {patient}"
    line(converged, lambda row: f(row, patient) >= 0.75 * best[row["problem"]], ".0%")
    line("Runs that 1,000 generations ended first", lambda row: row[f"generations, {patient}"] == 1000, ".0%")
    line(f"Mean size of the best formula after {whole}", lambda row: row["best_size"], ".1f")
    line("Milliseconds a generation, median", lambda row: row["ms"], ".2f", np.median)

    print("\n| Tables with the lower error | " + " | ".join(RULES) + " |\n|---|---|---|---|")
    overall = [
        [t for t in comparison.tests(f"error, {rule}") if t["problem"] == "all problems"] for rule in RULES
    ]
    for tests in zip(*overall, strict=True):
        cells = (f"{test['lower']} : {test['higher']} (p {test['corrected_p']:.2g})" for test in tests)
        print(f"| {tests[0]['first']} : {tests[0]['second']} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
