"""Differential equations: a suite of systems; or short, noisy courses and the standard errors of a given fit.

python tests/benchmarks/rates.py DATA/rates.json [--percent 1]
python tests/benchmarks/rates.py [--seeds 10]

A suite is a JSON list of {name, rates, starts}. A fit sees each start's course at 150 times from 0 to 10.
"""

import argparse
import json
import sys
import time
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import sympy as sp

sys.path.insert(0, str(Path(__file__).parent.parent))

from recovery.expressions import parse, values
from recovery.judge import judge, r2

from evoframe import ODERegressor
from evoframe.formula import Formula
from time_courses import course

YEARS = np.arange(21.0)
SYSTEMS = {
    "predator and prey, 21 rows, 10%": (
        ["0.55*x0 - 0.028*x0*x1", "0.024*x0*x1 - 0.8*x1"],
        [30, 4],
        YEARS,
        10,
    ),
    "predator and prey, 21 rows, 20%": (
        ["0.55*x0 - 0.028*x0*x1", "0.024*x0*x1 - 0.8*x1"],
        [30, 4],
        YEARS,
        20,
    ),
    "logistic growth, 12 rows, 3%": (["0.8*x0 - 0.004*x0^2"], [5], YEARS[:12], 3),
    "saturated removal, 15 rows, 3%": (["-2*x0/(3 + x0)"], [14], YEARS[:15], 3),
}
SAME = 0.3
"""Rates are the truth if they have no more constants, and stay within this share of it far from the data."""


def simulated(texts, start, times, percent, seed):
    truths = [Formula.parse(text, [f"x{i}" for i in range(len(texts))] + ["t"]) for text in texts]
    rates = lambda t, *x: [truth.predict(np.array([[*x, t]]))[0] for truth in truths]  # noqa: E731
    return truths, course(rates, start, times, percent=percent, seed=seed)


def is_truth(rates, truths, states):
    rows = np.random.default_rng(0).uniform(0.01, 5, (200, len(truths) + 1)) * [*states.max(axis=0), 5]
    return len(rates) == len(truths) and all(
        rate.size <= truth.size + 2
        and np.abs(rate.predict(rows) - truth.predict(rows)).mean()
        < SAME * np.abs(truth.predict(rows)).mean()
        for rate, truth in zip(rates, truths, strict=True)
    )


def suite(path, percent):
    """Recovered: the judge passes every rate. Forecast: R2 > 0.9 from midway between the starts."""
    times, recovered, forecast, seconds = np.linspace(0, 10, 150), [], [], []
    for number, system in enumerate(json.loads(path.read_text())):
        names, rng = [f"x{i}" for i in range(len(system["rates"]))], np.random.default_rng([0, number])
        truths, starts = [parse(text, names) for text in system["rates"]], system["starts"]
        rates = sp.lambdify(sp.symbols(["t", *names]), truths)
        clean = np.vstack([course(rates, start, times) for start in starts])
        runs, started = np.repeat(range(len(starts)), len(times)), time.process_time()
        noisy = clean * rng.normal(1, percent / 100, clean.shape)
        fitted = ODERegressor(random_state=0).fit(np.tile(times, len(starts)), noisy, groups=runs)
        seconds.append(time.process_time() - started)

        X, found = rng.permutation(clean), [rate.text for rate in fitted.equations_.values()]
        problems = [SimpleNamespace(fresh_X=X, fresh_y=values(truth, X), truth=truth) for truth in truths]
        is_first_order = len(found) == len(truths)
        recovered.append(is_first_order and all(verdict.recovered for verdict in map(judge, found, problems)))
        true = course(rates, start := np.mean(starts, axis=0), times)
        ahead = fitted.predict(times, start).reshape(true.shape) if is_first_order else np.nan
        forecast.append(r2(true - true.mean(axis=0), ahead - true.mean(axis=0)) > 0.9)
        print(system["name"], recovered[-1], forecast[-1], f"{seconds[-1]:.1f} s", file=sys.stderr)
    print(f"Of {len(seconds)} at {percent:g}% noise: {sum(recovered)} recovered, {sum(forecast)} forecast.")
    print(f"CPU seconds: median {np.median(seconds):.1f}, most {max(seconds):.1f}.")


def recover(seeds):
    print("| Course | Chosen | Chosen or a rival | CPU seconds |\n|---|---|---|---|")
    for name, (texts, start, times, percent) in SYSTEMS.items():
        chosen, listed, seconds = 0, 0, []
        for seed in range(seeds):
            truths, states = simulated(texts, start, times, percent, seed)
            started = time.process_time()
            model = ODERegressor(random_state=seed).fit(times, states).model_
            seconds.append(time.process_time() - started)
            found = [
                is_truth(rates, truths, states) for rates in (model.rates, *(r.rates for r in model.rivals))
            ]
            chosen, listed = chosen + found[0], listed + any(found)
            if not found[0]:
                print(f"{name}, seed {seed}: {'; '.join(map(str, model.rates))}", file=sys.stderr)
        print(f"| {name} | {chosen}/{seeds} | {listed}/{seeds} | {np.median(seconds):.1f} |")


def cover(draws):
    texts, start, times, percent = next(iter(SYSTEMS.values()))
    formula, truth, covered = "x0' = a*x0 - b*x0*x1; x1' = c*x0*x1 - d*x1", [0.55, 0.028, 0.024, 0.8], []
    for seed in range(draws):
        states = simulated(texts, start, times, percent, seed)[1]
        constants = ODERegressor(formula=formula, random_state=seed).fit(times, states).model_.constants
        covered += [
            abs(c.value - true) < 2 * c.standard_error for c, true in zip(constants, truth, strict=True)
        ]
    print(
        f"Given the equations, two standard errors cover {np.mean(covered):.0%} of {len(covered)} constants."
    )


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("suite", type=Path, nargs="?")
    options.add_argument("--percent", type=float, default=1.0)
    options.add_argument("--seeds", type=int, default=10)
    given = options.parse_args()
    warnings.simplefilter("ignore")
    if given.suite:
        suite(given.suite, given.percent)
    else:
        recover(given.seeds)
        cover(5 * given.seeds)
