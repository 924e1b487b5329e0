"""Constant fitting against NIST's certified values for 27 nonlinear regression problems.

python tests/benchmarks/nist.py FOLDER

The folder holds index.csv, parameters.csv and one table for each problem.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from evoframe.dataset import Dataset
from evoframe.formula import STANDARD, Formula, fit_parameters, parse

STARTS = ("start1", "start2")


def problems(folder):
    """Each problem's name, its model with the parameters as further columns, its data and its parameters."""
    parameters = pd.read_csv(folder / "parameters.csv")
    for problem in pd.read_csv(folder / "index.csv").itertuples():
        table, own = (
            pd.read_csv(folder / f"{problem.name}.csv"),
            parameters[parameters["name"] == problem.name],
        )
        X, y = table.iloc[:, :-1], table.iloc[:, -1]
        data = Dataset.of(X, y if problem.lhs == "y" else np.log(y), names=X.columns)
        yield problem.name, parse(problem.formula, [*data.names, *own["parameter"]]), data, own


def fit_with_evoframe(model, data, start):
    return fit_parameters(model, start, data, STANDARD, iterations=1000, tolerance=0)[0][0]


def fit_with_scipy(model, data, start):
    formula = Formula(model, [*data.names, *map(str, range(len(start)))])

    def residuals(values):
        return formula.predict(np.c_[data.columns.T, np.tile(values, (data.rows, 1))]) - data.target

    return least_squares(residuals, start, method="lm", x_scale="jac", ftol=1e-15, xtol=1e-15, gtol=1e-15).x


def digits(fit, model, data, parameters, start):
    """The digits on which the worst parameter agrees with the certified value."""
    found = fit(model, data, parameters[start].to_numpy(float))
    error = np.abs(found / parameters["certified"].to_numpy() - 1).max()
    return float(np.clip(-np.log10(error + 1e-11), 0, 11))


def main(folder):
    fits = {"evoframe": fit_with_evoframe, "SciPy": fit_with_scipy}
    table = pd.DataFrame.from_dict(
        {
            name: {
                f"{tool} {start}": digits(fits[tool], *problem, start) for tool in fits for start in STARTS
            }
            for name, *problem in problems(folder)
        },
        orient="index",
    )
    print(table.round(1).to_string())
    print(f"\nProblems with 6 digits or more, of {len(table)}:\n{(table >= 6).sum().to_string()}")


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        main(Path(sys.argv[1]))
