"""Recipes against pycma on BBOB's 24 noiseless functions: how many are solved to 1e-8, and how fast.

    python tests/benchmarks/bbob.py [--instances N] [--dimensions N] [--functions N ...] [METHOD ...]

A method is a recipe's name or `pycma`, which restarts with a doubled population from a random place, as
`cma-es` does. Each calls the function on one point at a time, and stops once it has reached the target.
"""

import argparse
import time
from collections import Counter

import cma
import cocoex
import numpy as np

import evoframe


def with_pycma(problem, evaluations, seed):
    rng = np.random.default_rng(seed)
    options = {
        "maxfevals": evaluations,
        "seed": seed,
        "verbose": -9,
        "termination_callback": lambda _: problem.final_target_hit,
    }
    cma.fmin2(problem, lambda: rng.uniform(-4, 4, problem.dimension), 2.0, options, restarts=9)


def with_recipe(recipe, problem, evaluations, seed):
    overrides = {
        "representation": {"size": problem.dimension, "low": -5, "high": 5},
        "stop": {"generations": False, "evaluations": evaluations},
    }
    evoframe.run(
        recipe,
        fitness=problem,
        overrides=overrides,
        seed=seed,
        callback=lambda _: problem.final_target_hit,
    )


def solve(method, *arguments):
    return with_pycma(*arguments) if method == "pycma" else with_recipe(method, *arguments)


class Budgeted:
    """A generation may run past the budget, but a hit there does not count."""

    def __init__(self, problem, evaluations):
        self.problem, self.dimension, self.budget = problem, problem.dimension, evaluations
        self.evaluations, self.final_target_hit = 0, False

    def __call__(self, x):
        value = self.problem(x)
        self.evaluations += 1
        self.final_target_hit |= self.evaluations <= self.budget and self.problem.final_target_hit
        return value


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("methods", nargs="*", default=["cma-es", "pycma"])
    parser.add_argument("--instances", type=int, default=3)
    parser.add_argument("--dimensions", type=int, default=10)
    parser.add_argument("--evaluations", type=int, default=50_000)
    parser.add_argument("--functions", type=int, nargs="+", default=range(1, 25))
    given = parser.parse_args()
    suite = cocoex.Suite("bbob", f"instances: 1-{given.instances}", f"dimensions: {given.dimensions}")
    for method in given.methods:  # loads kernels and modules
        solve(method, Budgeted(suite[0], 100), 100, 1)
    solved, evaluations, seconds = Counter(), Counter(), Counter()
    for function in given.functions:
        cells = []
        for method in given.methods:
            hits = []
            for instance in range(1, given.instances + 1):
                raw = suite.get_problem_by_function_dimension_instance(function, given.dimensions, instance)
                problem, started = Budgeted(raw, given.evaluations), time.process_time()
                solve(method, problem, given.evaluations, instance)
                seconds[method] += time.process_time() - started
                evaluations[method] += problem.evaluations
                solved[method] += problem.final_target_hit
                hits.append(f"{problem.evaluations:6}" if problem.final_target_hit else "     -")
                raw.free()
            cells.append(f"{method} {' '.join(hits)}")
        print(f"f{function:<2}  {'   '.join(cells)}", flush=True)
    for method in given.methods:
        speed = evaluations[method] / seconds[method]
        print(
            f"{method}: {solved[method] / given.instances:.1f} solved, {speed:,.0f} evaluations a CPU second"
        )


if __name__ == "__main__":
    main()
