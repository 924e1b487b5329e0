"""Small, noisy tables as a laboratory records them: how often is the law's shape chosen, by default?

python tests/benchmarks/lab_tables.py [--draws 5] [--first 0] [--only NAME,NAME] [--set KEY=VALUE]

The shape is right if, with its constants refitted to clean values, it is exact and at most 4 nodes longer.
"""

import argparse
import time
from typing import NamedTuple

import numpy as np

from evoframe import Dataset, Formula, run
from evoframe.formula import CONSTANT, LITERAL, Programs, fit_constants
from evoframe.recipe.layers import parse_overrides


class Table(NamedTuple):
    law: str
    x: np.ndarray
    noise: float = 0.0
    relative_noise: float = 0.0
    typos: int = 0
    """Values with a misplaced decimal point."""
    columns: int = 1
    """Those after the first are random, from 1 to 9."""


even, log = np.linspace, np.geomspace
YEARS, SECONDS = np.arange(1995.0, 2025), 1.7e9 + 600 * np.arange(40.0)
GROUPS = {
    "even noise": {
        "line": Table("2.3 + 3.1*x", even(0, 10, 10), 0.4),
        "pendulum": Table("2.01*sqrt(x)", even(0.2, 1.4, 9), 0.015),
        "cooling": Table("21.5 + 64*exp(-0.083*x)", even(0, 40, 17), 0.4),
        "parabola": Table("81 - 0.083*(x - 37)^2", even(10, 55, 10), 1.5),
        "saturation": Table("12.3*x/(3.5 + x)", log(0.5, 64, 8), 0.15),
        "peak": Table("0.053 + 0.91*exp(-0.00083*(x - 532)^2)", even(400, 700, 40), 0.01),
        "resonance": Table("0.21 + 3.3/(1 + 0.17*(x - 47)^2)", even(30, 70, 40), 0.04),
        "logistic": Table("97/(1 + 43*exp(-0.47*x))", even(0, 20, 21), 1),
        "ringing": Table("3.1*exp(-0.23*x)*cos(2.7*x + 0.9)", even(0, 10, 60), 0.05),
        "gas": Table("8.3*x/z", even(250, 400, 20), 4, columns=2),
    },
    "noise in proportion": {
        "allometry": Table("3.4*x^0.73", log(0.01, 4000, 30), relative_noise=0.15),
        "diode": Table("1.3e-12*exp(28.6*x)", even(0.3, 0.75, 15), relative_noise=0.03),
        "arrhenius": Table("1.1e13*exp(-12100/x)", even(280, 400, 12), relative_noise=0.05),
        "decay": Table("2100*exp(-0.31*x)", even(0, 20, 14), relative_noise=0.05),
        "enzyme": Table("12.3*x/(3.5 + x)", log(0.5, 64, 8), relative_noise=0.03),
        "drag": Table("0.61*x^2*z", log(0.5, 80, 30), relative_noise=0.08, columns=2),
    },
    "typos": {
        "line, one typo": Table("2.3 + 3.1*x", even(0, 10, 12), 0.2, typos=1),
        "cooling, one typo": Table("21.5 + 64*exp(-0.083*x)", even(0, 40, 17), 0.4, typos=1),
        "gas, two typos": Table("8.3*x/z", even(250, 400, 30), 4, typos=2, columns=2),
    },
    "years and timestamps": {
        "decline": Table("21 + 53*exp(-0.13*(x - 1995))", YEARS, 0.5),
        "adoption": Table("97/(1 + 190*exp(-0.35*(x - 1995)))", YEARS, 1),
        "doubling": Table("2300*exp(0.34*(x - 1995))", YEARS, relative_noise=0.2),
        "logger": Table("3.1 + 8.2*exp(-0.000143*(x - 1.7e9))", SECONDS, 0.05),
        "tide": Table("2.3 + 1.4*sin(0.00057*(x - 1.7e9) + 0.6)", SECONDS, 0.05),
    },
    "curves": {
        "s curve": Table("89.3/(1 + 8100*exp(-0.174*x))", even(20, 80, 7), 0.7),
        "dose": Table("79.3/(1 + 4700/x^4.1)", np.r_[0, 2:9, 10, 15, 20, 30.0], 4),
        "outbreak": Table("3030/(1 + 710000*exp(-0.223*x))", even(30, 65, 36), 2, 0.04),
        "timing": Table("2.47*x^2 + 18.3*x", np.array([1, 4, 10, 25, 120.0]), relative_noise=0.015),
        "valley": Table("3.3 + 0.0203*(x - 38.1)^2", even(2, 75, 10), 0.55),
        "hum": Table("1.1 + 3.1*sin(314.2*x + 0.4)", even(0, 2, 2000), 0.1),
        "narrow peak": Table("0.11 + 5.1*exp(-0.0313*(x - 532.1)^2)", even(400, 699, 300), 0.01),
        "sloped peak": Table("0.0103*x + 2.1*exp(-0.223*(x - 532.1)^2)", even(400, 699, 300), 0.01),
        "hardening": Table("200100*x - 192100*max(x - 0.0101, 0)", even(0, 0.05, 120), relative_noise=0.005),
        "signed": Table("x*z", log(0.1, 100, 300) * (-1) ** np.arange(300), relative_noise=0.02, columns=2),
    },
    "no law": {
        "noise, 8 rows": Table("10.3", even(1, 9, 8), 2, columns=3),
        "noise, 15 rows": Table("10.3", even(1, 9, 15), 2, columns=3),
    },
}


def measured(table, truth, rng):
    X = np.c_[table.x, rng.uniform(1, 9, (len(table.x), table.columns - 1))]
    y = truth.predict(X) * np.exp(table.relative_noise * rng.normal(size=len(X)))
    y += table.noise * rng.normal(size=len(X))
    y[rng.choice(len(X), table.typos, replace=False)] *= 10
    return Dataset.of(X, y, names=truth.names)


def has_the_shape(formula, truth, data, rng):
    X = rng.uniform(data.columns.min(axis=1), data.columns.max(axis=1), (200, len(data.names)))
    y = truth.predict(X)
    programs = Programs.from_trees([formula.tree] * 2, formula.primitives)
    held = np.isin(np.abs(programs.values), (1, 2, 3, 4)) & [[True], [False]]  # whole powers held, and freed
    programs.codes[(programs.codes == LITERAL) & ~held] = CONSTANT
    clean = Dataset.of(X, y, weights=1 / (y**2 + np.median(y**2)))
    _, losses = fit_constants(programs, clean, formula.primitives, iterations=500, tolerance=0)
    return losses.min() < 1e-14 * np.median(y**2) and formula.size <= truth.size + 4 * (truth.size > 1)


def attempt(table, draw, overrides):
    rng, truth = np.random.default_rng(draw), Formula.parse(table.law, "xzw"[: table.columns])
    data, start = measured(table, truth, rng), time.process_time()
    model = run("default", data, seed=draw, overrides=overrides).model
    seconds, is_right = time.process_time() - start, has_the_shape(model.formula, truth, data, rng)
    if not is_right:
        print(f"    draw {draw}, {model.formula}")
    return is_right, seconds


if __name__ == "__main__":
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("--draws", type=int, default=5, help="of the noise, for each table")
    cli.add_argument("--first", type=int, default=0, help="the first draw's seed")
    cli.add_argument("--only", type=lambda names: names.split(","), metavar="NAME,NAME")
    cli.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change the recipe")
    settings = cli.parse_args()
    draws, overrides = range(settings.first, settings.first + settings.draws), parse_overrides(settings.set)
    for group, tables in GROUPS.items():
        verdicts = []
        for name, table in tables.items():
            if not settings.only or any(name.startswith(start) for start in settings.only):
                right, seconds = zip(*(attempt(table, draw, overrides) for draw in draws), strict=True)
                print(f"  {name}: {sum(right)} of {len(right)}, {np.median(seconds):.1f} s", flush=True)
                verdicts += right
        if verdicts:
            print(f"{group}: {sum(verdicts)} of {len(verdicts)}")
