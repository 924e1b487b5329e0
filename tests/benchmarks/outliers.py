"""How many laws each loss recovers when one row in twenty is wild.

python tests/benchmarks/outliers.py SUITE [--seconds 1] [--every 1] [--noise 0] [--runs clean,auto,huber]

A wild row is off by 3 to 30 times the target's root mean square, either way.
"""

import argparse

import numpy as np
from recovery.judge import judge
from recovery.problems import generator, load

from evoframe import Dataset, run

WILD_SHARE = 0.05


def spoilt(problem):
    rng, y = generator(problem.seed, problem.name + "outliers"), problem.y
    errors = rng.choice([-1, 1], len(y)) * rng.uniform(3, 30, len(y)) * np.sqrt(np.mean(y**2))
    return y + errors * (rng.permutation(len(y)) < WILD_SHARE * len(y))


def is_recovered(problem, y, settings, seconds):
    model = run(
        "default", Dataset.of(problem.X, y), overrides={"problem": settings}, max_time=seconds, seed=0
    ).model
    return judge(model.formula.text, problem).recovered


def main(suite, seconds, every, noise, runs):
    problems, clean = [problem.with_noise(noise) for problem in load(suite)[::every]], set()
    for name in runs:
        target, loss = (lambda p: p.y, "squared") if name == "clean" else (spoilt, name)
        found = {p.name for p in problems if is_recovered(p, target(p), {"loss": loss}, seconds)}
        clean = found if name == "clean" else clean
        print(f"{name}: {len(found)}/{len(problems)}, and {len(found & clean)} of clean data's {len(clean)}")


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("suite")
    options.add_argument("--seconds", type=float, default=1)
    options.add_argument("--every", type=int, default=1)
    options.add_argument("--noise", type=float, default=0)
    options.add_argument("--runs", type=lambda text: text.split(","), default="clean,squared,huber")
    main(**vars(options.parse_args()))
