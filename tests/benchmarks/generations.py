"""Whole generations a second on one core: `ifda-1` against Operon and gplearn, and `gep` against geppy.

    python tests/benchmarks/generations.py [--seeds N] [--rows N ...] [--only NAME ...]

Every population has 300 members. Operon has IFDA's primitives and largest size, with constant tuning and
linear scaling off. geppy has the settings of `gep`, and evaluates whole columns with NumPy. gplearn has no
power or exponential. A run takes CPU time from start to result; the figure is the median over the seeds.
"""

import argparse
import math
import random
import statistics
import time
import warnings
from functools import cache, partial

import geppy
import numpy as np
from deap import base, creator, tools
from gplearn.genetic import SymbolicRegressor as Gplearn
from recovery import operon
from recovery.processes import PEERS_PYTHON, Process

import evoframe

POPULATION = 300
peer = cache(partial(Process, PEERS_PYTHON))


def table(rows):
    """Noise keeps every search from finishing early."""
    rng = np.random.default_rng(0)
    X = rng.uniform(0.5, 3, (rows, 2))
    return X, 2.5 * X[:, 0] ** 2 / (1 + X[:, 1]) + np.exp(-X[:, 0]) + rng.normal(0, 0.05, rows)


def timed(search):
    def with_seconds(X, y, seed):
        started = time.process_time()
        return *search(X, y, seed), time.process_time() - started

    return with_seconds


def ours(recipe, X, y, seed):
    result = evoframe.run(recipe, evoframe.Dataset.of(X, y), overrides={"stop.stagnation": False}, seed=seed)
    return result.generations, result.evaluations


def gplearn(X, y, seed, generations=15):
    functions = "add", "sub", "mul", "div", "sqrt"
    Gplearn(
        population_size=POPULATION, generations=generations, function_set=functions, random_state=seed
    ).fit(X, y)
    return generations, generations * POPULATION


creator.create("Fitness", base.Fitness, weights=(1.0,))
creator.create("Chromosome", geppy.Chromosome, fitness=creator.Fitness)


def with_geppy(X, y, seed, generations=40):
    random.seed(seed)
    primitives = geppy.PrimitiveSet("main", input_names=["a", "b"])
    for function in np.add, np.subtract, np.multiply, np.divide, np.power, np.sqrt, np.exp:
        primitives.add_function(function, function.nin)
    primitives.add_rnc_terminal()
    columns = X.T.copy()

    def constant():
        return random.uniform(-1, 1)

    def fitness(chromosome):
        error = ((geppy.compile_(chromosome, primitives)(*columns) - y) ** 2).sum()
        return (1 / (1 + error) if math.isfinite(error) else 0.0,)

    def gene():
        return geppy.GeneDc(primitives, head_length=6, rnc_gen=constant, rnc_array_length=10)

    toolbox = geppy.Toolbox()
    toolbox.register("evaluate", fitness)
    toolbox.register("select", tools.selRoulette)
    toolbox.register("mut_symbols", geppy.mutate_uniform, pset=primitives, ind_pb=0.044, pb=1)
    toolbox.register("mut_dc", geppy.mutate_uniform_dc, ind_pb=0.044, pb=1)
    toolbox.register("mut_constants", geppy.mutate_rnc_array_dc, rnc_gen=constant, ind_pb=0.044, pb=1)
    toolbox.register("mut_is", geppy.is_transpose, pb=0.1)
    toolbox.register("mut_ris", geppy.ris_transpose, pb=0.1)
    toolbox.register("mut_dc_transpose", geppy.transpose_dc, pb=0.1)
    toolbox.register("mut_gene", geppy.gene_transpose, pb=0.1)
    toolbox.register("cx_one_point", geppy.crossover_one_point, pb=0.3)
    toolbox.register("cx_two_point", geppy.crossover_two_point, pb=0.3)
    toolbox.register("cx_gene", geppy.crossover_gene, pb=0.1)
    population = [creator.Chromosome(gene, 3, linker=lambda *values: sum(values)) for _ in range(POPULATION)]
    _, log = geppy.gep_simple(population, toolbox, n_generations=generations, n_elites=1, verbose=False)
    return generations, sum(log.select("nevals"))


SEARCHES = {
    "ifda-1": timed(partial(ours, "ifda-1")),
    "Operon": lambda X, y, seed: peer()(operon.generations, X, y, seed, POPULATION),
    "gplearn": timed(gplearn),
    "gep": timed(partial(ours, "gep")),
    "geppy": timed(with_geppy),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--rows", type=int, nargs="+", default=[20, 1000])
    parser.add_argument("--only", nargs="+", choices=SEARCHES, default=list(SEARCHES))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for recipe in {"ifda-1", "gep"} & {*options.only}:
        SEARCHES[recipe](*table(20), seed=0)  # compiles the kernels, or loads them

    print("| Rows | Search | Generations a second | Slowest to fastest seed | Evaluations a generation |")
    print("|---|---|---|---|---|")
    for rows in options.rows:
        X, y = table(rows)
        rates, scored = ({name: [] for name in options.only} for _ in range(2))
        for seed in range(options.seeds):
            for name in options.only:  # in turns, so that a busy spell slows all alike
                generations, evaluations, seconds = SEARCHES[name](X, y, seed)
                rates[name].append(generations / seconds)
                scored[name].append(evaluations / generations)
        for name, rate in rates.items():
            spread = f"{min(rate):,.0f} to {max(rate):,.0f}"
            median, each = statistics.median(rate), statistics.mean(scored[name])
            print(f"| {rows:,} | {name} | {median:,.0f} | {spread} | {each:.0f} |", flush=True)


if __name__ == "__main__":
    main()
