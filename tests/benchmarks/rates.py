"""Differential equations from short, noisy courses, and how often standard errors cover the truth.

python tests/benchmarks/rates.py [--seeds 10]
"""

import argparse
import sys
import time
import warnings
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent))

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
    options.add_argument("--seeds", type=int, default=10)
    warnings.simplefilter("ignore")
    recover(seeds := options.parse_args().seeds)
    cover(5 * seeds)
