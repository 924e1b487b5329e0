"""Evaluating the same random trees with evoframe and with Operon, and the cost of fitting constants.

python tests/benchmarks/evaluation.py
"""

import time
from functools import partial
from importlib.metadata import version

import numpy as np
import pyoperon

from evoframe.dataset import Dataset
from evoframe.formula import (
    CONSTANT,
    STANDARD,
    Constant,
    Programs,
    Variable,
    call,
    evaluate,
    fit_constants,
    parse,
    walk,
)

FEATURES = 5
OPERATORS = ("add", "sub", "mul", "div", "exp", "sin")
TERMS = ("{}*x{}^2*x{}", "{}*exp(0.3*x{})*x{}", "{}*sin(1.7*x{})/x{}", "{}*x{}^1.3*x{}")


def random_tree(rng, operators):
    if not operators:
        return Variable(int(rng.integers(FEATURES))) if rng.random() < 0.8 else Constant(rng.uniform(-2, 2))
    name = rng.choice(OPERATORS)
    shares = rng.multinomial(operators - 1, rng.dirichlet(np.ones(STANDARD[name].arity)))
    return call(name, *(random_tree(rng, share) for share in shares))


def operon_tree(tree, hashes):
    """Operon keeps its nodes in reversed prefix order."""
    nodes = []
    for node in walk(tree):
        if isinstance(node, Constant):
            nodes.append(pyoperon.Node.Constant(node.value))
        elif isinstance(node, Variable):
            nodes.append(pyoperon.Node.Variable(1.0))
            nodes[-1].HashValue = hashes[node.column]
        else:
            nodes.append(getattr(pyoperon.Node, node.primitive.capitalize())())
    return pyoperon.Tree(nodes[::-1]).UpdateNodes()


def best_seconds(*jobs, budget=4.0):
    """Each job's fastest run. They take turns, so that they meet the same machine."""
    for job in jobs:
        job()
    best, deadline = np.full(len(jobs), np.inf), time.perf_counter() + budget
    while time.perf_counter() < deadline:
        for index, job in enumerate(jobs):
            started = time.perf_counter()
            job()
            best[index] = min(best[index], time.perf_counter() - started)
    return best


def compare_with_operon(rng):
    print(f"Billions of node-rows a second (Operon {version('pyoperon')}, Numba {version('numba')})\n")
    print("| Rows | Trees | Operon, float32 | evoframe, float32 | evoframe, float64 | Values that agree |")
    print("|---|---|---|---|---|---|")
    for rows, count in (20, 1000), (1000, 1000), (100_000, 200):
        trees = [random_tree(rng, 10) for _ in range(count)]
        programs = Programs.from_trees(trees, STANDARD)
        single = rng.uniform(-2, 2, (FEATURES, rows)).astype(np.float32)
        table = pyoperon.Dataset(single.T)  # a view, not a copy
        hashes = [variable.Hash for variable in sorted(table.Variables, key=lambda variable: variable.Index)]
        peers, theirs = [operon_tree(tree, hashes) for tree in trees], np.empty(count * rows, np.float32)
        seconds = best_seconds(
            partial(pyoperon.EvaluateTrees, peers, table, pyoperon.Range(0, rows), theirs, 1),
            partial(evaluate, programs, single, STANDARD, out=np.empty((count, rows), np.float32)),
            partial(evaluate, programs, single.astype(np.float64), STANDARD, out=np.empty((count, rows))),
        )
        agree = np.isclose(evaluate(programs, single, STANDARD).ravel(), theirs, 1e-2, 1e-3, equal_nan=True)
        peer, *ours = programs.lengths.sum() * rows / seconds / 1e9
        figures = " | ".join(f"{speed:.1f} ({speed / peer:.1f}x)" for speed in ours)
        print(f"| {rows:,} | {count:,} | {peer:.2f} | {figures} | {agree.mean():.1%} |")


def time_fitting(rng):
    print("\n| Nodes | Constants | Rows | Microseconds for each iteration |\n|---|---|---|---|")
    names = [f"x{column}" for column in range(FEATURES)]
    for terms, rows in (2, 64), (5, 128), (5, 500), (15, 128), (15, 500):
        data = Dataset.of(rng.uniform(0.5, 3, (rows, FEATURES)), rng.normal(size=rows))
        texts = [
            " + ".join(rng.choice(TERMS).format(1.1, *rng.integers(FEATURES, size=2)) for _ in range(terms))
            for _ in range(100)
        ]
        programs = Programs.from_trees([parse(f"{text} + 0.1", names) for text in texts], STANDARD)
        programs.codes[programs.used & (programs.values % 1 != 0)] = CONSTANT
        short, long = best_seconds(
            *(partial(fit_constants, programs, data, STANDARD, iterations=n, tolerance=0) for n in (1, 6)),
            budget=1,
        )
        sizes = f"{programs.lengths.mean():.0f} | {programs.tunable.sum(axis=1).mean():.0f} | {rows}"
        print(f"| {sizes} | {(long - short) / 5 / len(programs) * 1e6:.1f} |")


if __name__ == "__main__":
    compare_with_operon(np.random.default_rng(0))
    time_fitting(np.random.default_rng(0))
