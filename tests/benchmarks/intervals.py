"""How often 95% prediction intervals hold a new measurement, over many simulated experiments.

python tests/benchmarks/intervals.py [EXPERIMENTS]

Each experiment is fitted afresh, and judged on 200 new rows. A search runs a tenth as many.
"""

import sys

import numpy as np

from evoframe import Dataset, run

LAW, NEW_ROWS = "a*x0/(b + x0)", 200
# Rows, loss, and whether the formula is given.
CASES = [
    *((rows, "squared", True) for rows in (8, 30, 300)),
    *((100, loss, True) for loss in ("relative", "poisson", "huber", "absolute")),
    *((rows, "squared", False) for rows in (30, 300)),
]


def experiment(rng, rows, loss):
    x = rng.uniform(0.2, 12, rows)
    mean = 47 * x / (1.8 + x)
    return x, rng.poisson(mean) if loss == "poisson" else rng.normal(
        mean, mean / 20 if loss == "relative" else 1
    )


def coverage(seed, rows, loss, is_given):
    rng = np.random.default_rng(seed)
    recipe, own = ("given-formula", {"problem.formula": LAW}) if is_given else ("default", {})
    overrides = {"problem.loss": loss, "stop.generations": 1 if is_given else 10} | own
    formula = run(
        recipe, Dataset.of(*experiment(rng, rows, loss)), overrides=overrides, seed=seed
    ).model.formula
    x, y = experiment(rng, NEW_ROWS, loss)
    lower, upper = formula.interval(x)
    return np.mean((lower <= y) & (y <= upper))


def main(experiments):
    for rows, loss, is_given in CASES:
        shares = [
            coverage(seed, rows, loss, is_given) for seed in range(experiments // (1 if is_given else 10))
        ]
        mean, error = np.mean(shares), np.std(shares) / np.sqrt(len(shares))
        print(
            f"{'given' if is_given else 'searched'}, {loss}, {rows} rows: {mean:.1%} +/- {error:.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
