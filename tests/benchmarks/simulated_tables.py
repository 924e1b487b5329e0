"""Tables of any length for commands.py, one for each kind of fit."""

from functools import partial

import numpy as np
import openpyxl
import polars as pl
from scipy.integrate import solve_ivp


def _draws(rows, columns):
    rng = np.random.default_rng(0)
    return rng, pl.DataFrame({f"x{i}": rng.uniform(1, 5, rows) for i in range(columns)})


def noisy(rows, noise=0.02):
    rng, inputs = _draws(rows, 10)
    a, b, c = inputs.to_numpy().T[:3]
    law = 2.7 * a * np.sqrt(b) / (c + 1.3) + np.exp(-0.4 * a)
    return inputs.with_columns(y=law * rng.normal(1, noise, rows))


def exact(rows):
    return noisy(rows, noise=0)


def untidy(rows):
    table = noisy(rows).with_columns(pl.all().round(3))
    with_gaps = pl.when(pl.col("x1") > 1.4).then("x1")
    return table.with_columns(x1=with_gaps, x2=pl.format("{}%", "x2"))


def _classes(rows, cuts):
    rng, inputs = _draws(rows, 4)
    a, b, c = inputs.to_numpy().T[:3]
    grade = np.digitize(1.5 * a * b / c + rng.logistic(size=rows), cuts)
    return inputs.with_columns(grade=np.array(["low", "high", "top"])[grade])


def two_classes(rows):
    return _classes(rows, [4])


def three_classes(rows):
    return _classes(rows, [3, 6])


def counts(rows):
    rng, inputs = _draws(rows, 4)
    a, b = inputs.to_numpy().T[:2]
    return inputs.with_columns(events=rng.poisson(1.7 * a**2 / b))


def dated(rows):
    rng, days, site = np.random.default_rng(0), np.linspace(0, 40, rows), np.arange(rows) % 3
    when = np.datetime64("2024-03-01", "ms") + (days * 86_400).astype("timedelta64[s]")
    level = 12 + 0.1 * days + 3 * np.sin(2 * np.pi * days + 1) + 2 * (site == 1) + rng.normal(0, 0.3, rows)
    return pl.DataFrame({"when": when, "site": np.array(["north", "south", "east"])[site], "level": level})


def _groups(rows, count):
    rng, group = np.random.default_rng(0), np.arange(rows) % count
    dose, top = rng.uniform(0.1, 10, rows), rng.normal(8, 1.5, count)[group]
    response = top * dose / (1.9 + dose) + rng.normal(0, 0.15, rows)
    return pl.DataFrame({"subject": [f"s{i}" for i in group], "dose": dose, "response": response})


def few_groups(rows):
    return _groups(rows, 10)


def many_groups(rows):
    return _groups(rows, rows // 100)


def course(rows):
    def rates(_, state):
        prey, hunters = state
        return [0.9 * prey - 0.05 * prey * hunters, 0.02 * prey * hunters - 0.6 * hunters]

    times = np.linspace(0, 25, rows)
    states = solve_ivp(rates, (0, 25), [45, 9], t_eval=times, rtol=1e-9).y
    prey, hunters = states * np.random.default_rng(0).normal(1, 0.02, states.shape)
    return pl.DataFrame({"t": times, "prey": prey, "hunters": hunters})


def _write_workbook(table, path):
    sheet = (workbook := openpyxl.Workbook(write_only=True)).create_sheet()
    for row in table.columns, *table.rows():
        sheet.append(row)
    workbook.save(path)


WRITERS = {
    ".csv": pl.DataFrame.write_csv,
    ".semicolons": partial(pl.DataFrame.write_csv, separator=";", decimal_comma=True),
    ".spaces": partial(pl.DataFrame.write_csv, separator=" "),
    ".parquet": pl.DataFrame.write_parquet,
    ".xlsx": _write_workbook,
}
