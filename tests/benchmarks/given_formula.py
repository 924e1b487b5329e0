"""`--formula` with no starting values, and its standard errors, against NIST's 27 certified results.

python tests/benchmarks/given_formula.py FOLDER [SEEDS]

SciPy runs beside it from all ones, which is where its `curve_fit` starts by default.
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from nist import fit_with_scipy, problems

from evoframe import Formula, run


def at_optimum(formula, X, data, certified):
    """Within six digits of the certified sum of squares, or as close as rounding lets it be."""
    return ((formula.predict(X) - data.target) ** 2).sum() <= certified * (1 + 1e-6) + 1e-26


def error_digits(formula, parameters):
    """Of the worst standard error. They are sorted, since like terms may trade places."""
    found = np.sort([constant.standard_error or np.inf for constant in formula.constants])
    return -np.log10(np.abs(found / np.sort(parameters["certified_sd"]) - 1).max() + 1e-11)


def main(folder, seeds):
    index, rows = pd.read_csv(folder / "index.csv", index_col="name"), []
    for name, model, data, parameters in problems(folder):
        text, certified = index.loc[name, ["formula", "certified_rss"]]
        for seed in range(seeds):
            started = time.process_time()
            formula = run("given-formula", data, overrides={"problem.formula": text}, seed=seed).model.formula
            seconds, solved = (
                time.process_time() - started,
                at_optimum(formula, data.columns.T, data, certified),
            )
            rows.append(
                (name, seed, solved, error_digits(formula, parameters) if solved else np.nan, seconds)
            )
        try:
            values = fit_with_scipy(model, data, np.ones(len(parameters)))
            peer = Formula(model, [*data.names, *parameters["parameter"]])
            X = np.c_[data.columns.T, np.tile(values, (data.rows, 1))]
            index.loc[name, "scipy"] = at_optimum(peer, X, data, certified)
        except ValueError:  # it has no value at the start
            index.loc[name, "scipy"] = False
    table = pd.DataFrame(rows, columns=["name", "seed", "solved", "error digits", "seconds"])
    print(table.drop(columns="seed").groupby("name").mean().round(2).to_string())
    by_seed = table.assign(four=table["error digits"] >= 4).groupby("seed")
    print(f"At the optimum, of 27, by seed: {by_seed['solved'].sum().tolist()}; SciPy {sum(index.scipy)}")
    print(f"And with standard errors to 4 digits: {by_seed['four'].sum().tolist()}")
    print(f"Seconds: median {table['seconds'].median():.2f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 3)
