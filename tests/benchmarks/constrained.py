"""Recipes against pymoo's DE on the constrained problems g01 to g10, at equal evaluations.

    python tests/benchmarks/constrained.py [--seeds N] [--evaluations N] [METHOD ...]

A method is a recipe's name or `pymoo`. All have their default settings, and call pymoo's own definition of
the problem on a whole population. An equality holds within 1e-4. The gap is the distance above the known
optimum, as a share of it; the figure is the median, with an infeasible run as the worst.
"""

import argparse
import time
from collections import Counter

import numpy as np
from pymoo.algorithms.soo.nonconvex.de import DE
from pymoo.optimize import minimize
from pymoo.problems import get_problem

import evoframe


def with_pymoo(problem, evaluations, seed):
    result = minimize(problem, DE(), ("n_eval", evaluations), seed=seed)
    return np.inf if result.F is None else result.F[0]


def with_recipe(recipe, problem, evaluations, seed):
    def evaluate(genomes):
        value, constraints, equalities = problem.evaluate(genomes, return_values_of=["F", "G", "H"])
        return evoframe.Evaluation(value, constraints, equalities=equalities)

    overrides = {
        "representation": {"low": problem.xl.tolist(), "high": problem.xu.tolist()},
        "stop": {"generations": False, "evaluations": evaluations},
        "fitness.batch": True,
    }
    return evoframe.run(recipe, fitness=evaluate, overrides=overrides, seed=seed).value


def solve(method, *arguments):
    return with_pymoo(*arguments) if method == "pymoo" else with_recipe(method, *arguments)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("methods", nargs="*", default=["de", "pymoo"])
    parser.add_argument("--seeds", type=int, default=6)
    parser.add_argument("--evaluations", type=int, default=30_000)
    given = parser.parse_args()
    seconds = Counter()
    for method in given.methods:
        solve(method, get_problem("g4"), 500, 0)  # loads kernels and modules
    for number in range(1, 11):
        problem, cells = get_problem(f"g{number}"), []
        optimum = problem.pareto_front().min()
        for method in given.methods:
            started = time.process_time()
            values = np.array(
                [solve(method, problem, given.evaluations, seed) for seed in range(given.seeds)]
            )
            seconds[method] += time.process_time() - started
            gap = np.median((values - optimum) / abs(optimum))
            cells.append(f"{method} {np.isfinite(values).sum()}/{given.seeds} feasible, gap {gap:8.1e}")
        print(f"g{number:02}  {'   '.join(cells)}", flush=True)
    for method in given.methods:
        print(f"{method}: {seconds[method] / (10 * given.seeds):.3f} CPU seconds a run")


if __name__ == "__main__":
    main()
