"""The published comparison of IFDA with GEP, on the two-column tables in the folders given.

python tests/benchmarks/ifda_against_gep.py DATA/nist DATA/measured --out ifda-gep
"""

import argparse
from pathlib import Path

import numpy as np

import evoframe

RECIPES = {
    "GEP": "gep",
    "IFDA-1": "ifda-1",
    "IFDA-2": "ifda-2",
    "IFDA-1 without MHC": {"extends": "ifda-1", "representation": {"mhc_size": 0}},
}
RULES = {
    "30-stagnant": {"stop.generations": None, "stop.stagnation": 30},
    "1000-generations": {"stop.generations": 1000, "stop.stagnation": None},
    "100-stagnant": {"stop.generations": None, "stop.stagnation": 100},
}


def measure(result, problem):
    """The recipes minimise the sum of squared errors; the publication reports f."""
    return {
        "f": 1 / (1 + result.value),
        "best_size": result.model.front[-1].size,
        "ms": 1000 * result.history[-1].seconds / max(1, result.generations),
    }


def two_column_tables(folders):
    files = [file for folder in folders for file in sorted(folder.glob("*.csv"))]
    return [file for file in files if file.read_text().partition("\n")[0].count(",") == 1]


def line(title, comparison, value, form=".2f", middle=np.mean):
    cells = (middle([value(row) for row in comparison.rows if row["recipe"] == name]) for name in RECIPES)
    print(f"| {title} | {' | '.join(format(cell, form) for cell in cells)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--out", type=Path, help="keep the runs here, so that the script can be stopped")
    given = parser.parse_args()

    tables = two_column_tables(given.folders)
    settings = {"seeds": given.seeds, "measure": measure, "n_jobs": given.jobs}
    by_rule = {}
    for rule, stop in RULES.items():
        out = given.out and given.out / rule
        by_rule[rule] = evoframe.compare(RECIPES, tables, overrides=stop, out=out, **settings)
        if by_rule[rule].unfinished or any(run.outcome.failed for run in by_rule[rule].runs):
            raise SystemExit(f"{rule}: some runs failed or were interrupted")
    short, fixed, patient = by_rule.values()
    rows = [row for comparison in by_rule.values() for row in comparison.rows]
    best = {table.stem: max(row["f"] for row in rows if row["problem"] == table.stem) for table in tables}

    print(
        f"{len(tables)} tables, {given.seeds} runs each\n\n| | {' | '.join(RECIPES)} |\n|---|---|---|---|---|"
    )
    line("Mean f, stopped after 30 stagnant generations", short, lambda row: row["f"], ".3f")
    line("Mean f after 1,000 generations", fixed, lambda row: row["f"], ".3f")
    converged = "Runs that reach 75% of the best f found, stopped after 100 stagnant generations"
    line(converged, patient, lambda row: row["f"] >= 0.75 * best[row["problem"]], ".0%")
    line("Median generations until that stop", patient, lambda row: row["generations"], ".0f", np.median)
    line("Mean size of the best formula after 1,000 generations", fixed, lambda row: row["best_size"], ".1f")
    line("Milliseconds a generation, median", fixed, lambda row: row["ms"], middle=np.median)

    print(
        "\n| Stop | First | Second | Tables where the first has the lower error | the higher | Corrected p |"
    )
    print("|---|---|---|---|---|---|")
    for rule, comparison in by_rule.items():
        for test in comparison.tests("value"):
            if test["problem"] == "all problems":
                cells = rule, *(test[key] for key in ("first", "second", "lower", "higher"))
                print(f"| {' | '.join(map(str, cells))} | {test['corrected_p']:.2g} |")


if __name__ == "__main__":
    main()
