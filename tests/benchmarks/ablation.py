"""What each step of the default search earns: the same problems in the same time, without that step.

python tests/benchmarks/ablation.py DATA [--seeds 2] [--seconds 1] [STEP ...]
"""

import os

os.environ.update({f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA")})

import argparse
import json
import warnings
from functools import cache
from pathlib import Path

import numpy as np
from recovery.judge import judge, r2
from recovery.problems import load

from evoframe import Dataset, run

LAWS = Path(__file__).with_name("problems") / "laws.json"
NOISY_ROWS, NOISE_PERCENT = 100, 2
STEPS = [
    *("edit", "grow", "assemble_factors", "assemble_terms", "assemble_rational", "mhc_feedback"),
    *("find_substitutions", "insert_curves", "read_residuals", "try_curves", "straighten", "rival_assembly"),
]


@cache
def suites(data, seed):
    exact = load(data / "feynman.json", seed)[-20:] + load("random", seed)[::2]
    noisy = [problem.with_proportional_noise(NOISE_PERCENT) for problem in load(LAWS, seed, NOISY_ROWS)]
    cases = [case for case in json.loads((data / "lab" / "index.json").read_text()) if "group" not in case]
    small = [np.loadtxt(data / "lab" / f"{case['name']}.csv", delimiter=",", skiprows=1) for case in cases]
    return exact, noisy, load(data / "tables", seed), small


def figures(data, seed, seconds, overrides):
    def fitted(X, y):
        return run(
            "default", Dataset.of(X, y), seed=seed, max_time=seconds, overrides=overrides
        ).model.formula

    def recovered(problems):
        return sum(judge(str(fitted(each.X, each.y).to_sympy()), each).recovered for each in problems)

    exact, noisy, large, small = suites(data, seed)
    explained = [r2(each.fresh_y, fitted(each.X, each.y).predict(each.fresh_X)) for each in large]
    scores = [fitted(cells[:, :-1], cells[:, -1]).score for cells in small]
    return recovered(exact), recovered(noisy), np.clip(explained, 0, 1).mean(), np.array(scores)


def main(data, steps, seeds, seconds):
    print("| Without | Exact laws | Noisy laws | Mean test R² | Small tables: better, worse |")
    print("|---" * 5 + "|")
    for step in ("", *steps):
        overrides = {f"operators.{name}": False for name in step.split(",") if name}
        exact, noisy, explained, scores = zip(
            *(figures(data, s, seconds, overrides) for s in range(seeds)), strict=True
        )
        if not step:
            usual = np.array(scores)
        gains = usual - scores  # in nats of evidence
        row = (
            step or "nothing",
            sum(exact),
            sum(noisy),
            f"{np.mean(explained):.3f}",
            f"{(gains > 1).sum()}, {(gains < -1).sum()}",
        )
        print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("data", type=Path)
    cli.add_argument("steps", nargs="*", default=STEPS, help="several at once with commas")
    cli.add_argument("--seeds", type=int, default=2)
    cli.add_argument("--seconds", type=float, default=1.0)
    warnings.simplefilter("ignore")
    main(**vars(cli.parse_args()))
