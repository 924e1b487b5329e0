"""The classic recipes against stock DEAP and pymoo: speed, and the result at equal evaluations.

    python tests/benchmarks/classic.py [--seeds N] [--population N] [PROBLEM ...]

DEAP runs the same scheme as the recipe (tournament size, rates, parents compete) with its own operators, and
calls the function on one list at a time, in whichever of plain Python and NumPy is quicker. pymoo runs its GA
or NSGA2, with the same kinds of operator. It and evoframe call the function on a whole population.
"""

import argparse
import math
import random
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from deap import algorithms, base, creator, tools
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.core.problem import Problem
from pymoo.operators.crossover.ox import OrderCrossover
from pymoo.operators.crossover.ux import UniformCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.mutation.inversion import InversionMutation
from pymoo.operators.sampling.rnd import BinaryRandomSampling, PermutationRandomSampling
from pymoo.optimize import minimize

import evoframe

CITIES = np.random.default_rng(0).random((100, 2))
DISTANCES = np.linalg.norm(CITIES[:, None] - CITIES, axis=2)
DISTANCE_LISTS = DISTANCES.tolist()


def rastrigin(x):
    return (x * x + 10 - 10 * np.cos(2 * np.pi * x)).sum(axis=-1)


def rastrigin_of_list(x):
    return (sum([v * v + 10 - 10 * math.cos(math.tau * v) for v in x]),)


def tour_length(tours):
    return DISTANCES.take(tours * len(DISTANCES) + np.roll(tours, 1, axis=1)).sum(axis=1)


def tour_length_of_list(tour):
    return (sum([DISTANCE_LISTS[a][b] for a, b in zip(tour, tour[1:] + tour[:1], strict=True)]),)


def zdt1(x):
    g = 1 + 9 * x[:, 1:].mean(axis=1)
    return np.column_stack([x[:, 0], g - np.sqrt(x[:, 0] * g)])


def zdt1_of_list(x):
    g = 1 + 9 * sum(x[1:]) / (len(x) - 1)
    return x[0], g - math.sqrt(x[0] * g)


def distance_to_zdt1_front(values):
    """The inverted generational distance."""
    first = np.linspace(0, 1, 500)
    front = np.column_stack([first, 1 - np.sqrt(first)])
    return np.linalg.norm(front[:, None] - values, axis=2).min(axis=1).mean()


@dataclass
class Case:
    recipe: str
    size: int
    batch: Callable
    single: Callable
    bounds: tuple[float, float] | None = None
    evaluations: int = 30_000
    quality: Callable = np.min


CASES = {
    "onemax-1000": Case(
        "bits", 1000, lambda x: 1000 - x.sum(axis=1), lambda x: (1000 - sum(x),), evaluations=15_000
    ),
    "onemax-100": Case(
        "bits", 100, lambda x: 100 - x.sum(axis=1), lambda x: (100 - sum(x),), evaluations=15_000
    ),
    "rastrigin-30": Case("reals", 30, rastrigin, rastrigin_of_list, (-5.12, 5.12)),
    "rastrigin-300": Case("reals", 300, rastrigin, lambda x: (rastrigin(np.array(x)),), (-5.12, 5.12)),
    "tour-100": Case("permutation", 100, tour_length, tour_length_of_list),
    "zdt1": Case("nsga2", 30, zdt1, zdt1_of_list, (0, 1), quality=distance_to_zdt1_front),
}


def with_evoframe(case, population, seed):
    overrides = {
        "representation": {"size": case.size, **dict(zip(("low", "high"), case.bounds or (), strict=False))},
        "stop": {"generations": False, "evaluations": case.evaluations},
        "population.size": population,
        "fitness.batch": True,
    }
    result = evoframe.run(case.recipe, fitness=case.batch, overrides=overrides, seed=seed)
    return result.generations, result.population.costs


def with_pymoo(case, population, seed):
    class Function(Problem):
        def _evaluate(self, x, out):
            out["F"] = case.batch(x)

    operators = {
        "bits": (BinaryRandomSampling(), UniformCrossover(), BitflipMutation()),
        "permutation": (PermutationRandomSampling(), OrderCrossover(), InversionMutation()),
    }.get(case.recipe, ())
    several = case.recipe == "nsga2"
    algorithm = (NSGA2 if several else GA)(
        population, **dict(zip(("sampling", "crossover", "mutation"), operators, strict=False))
    )
    low, high = case.bounds or (0, 1 if case.recipe == "bits" else case.size - 1)
    problem = Function(n_var=case.size, n_obj=1 + several, xl=low, xu=high)
    result = minimize(problem, algorithm, ("n_eval", case.evaluations), seed=seed)
    return result.algorithm.n_gen - 2, result.pop.get("F")


creator.create("OneCost", base.Fitness, weights=(-1.0,))
creator.create("TwoCosts", base.Fitness, weights=(-1.0, -1.0))
creator.create("Single", list, fitness=creator.OneCost)
creator.create("Double", list, fitness=creator.TwoCosts)


def with_deap(case, population, seed):
    random.seed(seed)
    toolbox, size = base.Toolbox(), case.size
    if case.recipe == "bits":
        genomes = [random.choices((0, 1), k=size) for _ in range(population)]
        toolbox.register("mate", tools.cxUniform, indpb=0.5)
        toolbox.register("mutate", tools.mutFlipBit, indpb=1 / size)
    elif case.recipe == "permutation":
        genomes = [random.sample(range(size), size) for _ in range(population)]
        toolbox.register("mate", tools.cxOrdered)
        toolbox.register("mutate", tools.mutInversion)
    else:
        genomes = [[random.uniform(*case.bounds) for _ in range(size)] for _ in range(population)]
        bounded = {
            "low": case.bounds[0],
            "up": case.bounds[1],
        }
        toolbox.register("mate", tools.cxSimulatedBinaryBounded, eta=15, **bounded)
        toolbox.register("mutate", tools.mutPolynomialBounded, eta=20, indpb=1 / size, **bounded)
    several = case.recipe == "nsga2"
    survive, rate = tools.selNSGA2 if several else tools.selBest, 0.5 if case.recipe == "permutation" else 1.0
    parents = [(creator.Double if several else creator.Single)(genome) for genome in genomes]
    evaluations, generations = score(parents, case), 0
    parents = survive(parents, population)
    while evaluations < case.evaluations:
        chosen = (
            tools.selTournamentDCD(parents, population)
            if several
            else tools.selTournament(parents, population, 4)
        )
        offspring = algorithms.varAnd(chosen, toolbox, rate, rate)
        evaluations, generations = evaluations + score(offspring, case), generations + 1
        parents = survive(offspring + parents, population)
    return generations, np.array([one.fitness.values for one in parents])


def score(individuals, case):
    unscored = [one for one in individuals if not one.fitness.valid]
    for one in unscored:
        one.fitness.values = case.single(one)
    return len(unscored)


def measure(runner, case, population, seeds):
    speeds, results = [], []
    for seed in range(seeds):
        started = time.process_time()
        generations, values = runner(case, population, seed)
        speeds.append(generations / (time.process_time() - started))
        results.append(case.quality(values))
    return np.median(speeds), np.median(results)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", default=CASES)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--population", type=int, default=300)
    arguments = parser.parse_args()
    print(
        "| Problem | Evaluations | Generations/s: evoframe | DEAP | pymoo | Result: evoframe | DEAP | pymoo |"
    )
    for name in arguments.problems:
        case = CASES[name]
        with_evoframe(case, 1000, 0)  # loads the compiled kernels
        (speed, result), *peers = (
            measure(r, case, arguments.population, arguments.seeds)
            for r in (with_evoframe, with_deap, with_pymoo)
        )
        cells = [
            name,
            f"{case.evaluations:,}",
            f"{speed:,.0f}",
            *(f"{s:.0f} ({speed / s:.0f}x)" for s, _ in peers),
        ]
        print("|", " | ".join([*cells, f"{result:.3g}", *(f"{r:.3g}" for _, r in peers)]), "|", flush=True)


if __name__ == "__main__":
    main()
