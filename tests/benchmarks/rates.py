"""Differential equations: a suite of systems; or short, noisy courses and the standard errors of a given fit.

python tests/benchmarks/rates.py DATA/rates.json [evoframe] [sindy] [--percent 1] [--every 1]
python tests/benchmarks/rates.py [--seeds 10]

A suite is a JSON list of {name, rates, starts}. A fit sees each start's course at 150 times from 0 to 10.
"""

import argparse
import json
import sys
import time
import warnings
from itertools import product, starmap
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import sympy as sp
from scipy.signal import savgol_filter

sys.path.insert(0, str(Path(__file__).parent.parent))

from recovery.expressions import parse, symbols, values
from recovery.judge import PATIENCE, judge, r2, time_limit

from evoframe import ODERegressor
from evoframe.formula import Formula
from time_courses import course

TIMES, YEARS = np.linspace(0, 10, 150), np.arange(21.0)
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


def evoframe(times, runs):
    """The rates as text in x0, x1 and so on."""
    groups = np.repeat(range(len(runs)), len(times))
    fitted = ODERegressor(random_state=0).fit(np.tile(times, len(runs)), np.vstack(runs), groups=groups)
    return [rate.text for rate in fitted.equations_.values()]


def sindy(times, runs):
    """PySINDy on smoothed slopes. BIC chooses its threshold, and whether waves join its cubic library."""
    import pysindy

    states, slopes = (
        np.vstack([savgol_filter(run, 11, 4, deriv=order, delta=times[1], axis=0) for run in runs])
        for order in (0, 1)
    )

    def fitted(threshold, has_waves):
        library = pysindy.PolynomialLibrary(degree=3)
        library = library + pysindy.FourierLibrary() if has_waves else library
        return pysindy.SINDy(pysindy.STLSQ(threshold), library).fit(states, t=times[1], x_dot=slopes)

    def bic(model):
        variances = np.square(np.asarray(model.predict(states)) - slopes).mean(axis=0)
        return np.log(variances).sum() * len(states) + np.count_nonzero(model.coefficients()) * np.log(
            len(states)
        )

    best = min(starmap(fitted, product([0.001, 0.01, 0.03, 0.1, 0.3], [False, True])), key=bic)
    terms = [parse(name.replace(" ", "*"), []) for name in best.get_feature_names()]
    return [
        str(sum(c * term for c, term in zip(row, terms, strict=True) if c))
        for row in np.asarray(best.coefficients())
    ]


METHODS = {method.__name__: method for method in (evoframe, sindy)}


def solved(texts, start):
    rates = sp.lambdify([sp.Symbol("t"), *symbols(len(texts))], [parse(text, []) for text in texts])
    return course(rates, start, TIMES)


def recovers(found, texts, states):
    truths = [parse(text, []) for text in texts]
    problems = [SimpleNamespace(fresh_X=states, fresh_y=values(one, states), truth=one) for one in truths]
    return len(found) == len(texts) and all(
        verdict.recovered for verdict in map(judge, found, problems, strict=True)
    )


def forecasts(found, texts, start):
    true = solved(texts, start)
    try:
        with time_limit(PATIENCE):
            return r2(true - true.mean(axis=0), solved(found, start) - true.mean(axis=0)) > 0.9
    except Exception:  # the course blows up or stalls
        return False


def suite(path, methods, percent, every):
    """Recovered: the judge passes every rate. Forecast: R2 > 0.9 from midway between the starts."""
    outcomes = {method: [] for method in methods}
    for number, system in list(enumerate(json.loads(path.read_text())))[::every]:
        texts, starts, rng = system["rates"], system["starts"], np.random.default_rng([0, number])
        clean = [solved(texts, start) for start in starts]
        runs = [run * rng.normal(1, percent / 100, run.shape) for run in clean]
        states, midway = rng.permutation(np.vstack(clean)), np.mean(starts, axis=0)
        for method, rows in outcomes.items():
            started = time.process_time()
            found = METHODS[method](TIMES, runs)
            seconds = time.process_time() - started
            rows.append((recovers(found, texts, states), forecasts(found, texts, midway), seconds))
            print(system["name"], method, *rows[-1][:2], f"{seconds:.1f} s", file=sys.stderr)
    print("| Method | Recovered | Forecast | CPU seconds: median, most |\n|---|---|---|---|")
    for method, rows in outcomes.items():
        recovered, forecast, seconds = zip(*rows, strict=True)
        counts = f"{sum(recovered)}/{len(rows)} | {sum(forecast)}/{len(rows)}"
        print(f"| {method} | {counts} | {np.median(seconds):.1f}, {max(seconds):.1f} |")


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
    options.add_argument("methods", nargs="*", default=["evoframe"], help=", ".join(METHODS))
    options.add_argument("--every", type=int, default=1, help="take every so many systems")
    options.add_argument("--percent", type=float, default=1.0)
    options.add_argument("--seeds", type=int, default=10)
    given = options.parse_args()
    warnings.simplefilter("ignore")
    if given.suite:
        suite(given.suite, given.methods, given.percent, given.every)
    else:
        recover(given.seeds)
        cover(5 * given.seeds)
