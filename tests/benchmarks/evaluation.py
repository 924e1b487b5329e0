"""Evaluating the same random trees with evoframe and with Operon.

python tests/benchmarks/evaluation.py
"""

from functools import partial

import numpy as np
from recovery import operon
from recovery.operon import fastest
from recovery.processes import PEERS_PYTHON, Process

from evoframe.formula import STANDARD, Constant, Programs, Variable, call, evaluate, walk

FEATURES = 5
OPERATORS = ("add", "sub", "mul", "div", "exp", "sin")


def random_tree(rng, operators):
    if not operators:
        return Variable(int(rng.integers(FEATURES))) if rng.random() < 0.8 else Constant(rng.uniform(-2, 2))
    name = rng.choice(OPERATORS)
    shares = rng.multinomial(operators - 1, rng.dirichlet(np.ones(STANDARD[name].arity)))
    return call(name, *(random_tree(rng, share) for share in shares))


def plain(node):
    if isinstance(node, Constant):
        return float(node.value)
    return node.column if isinstance(node, Variable) else str(node.primitive)


def compare_with_operon(rng):
    peer = Process(PEERS_PYTHON)
    print("Billions of node-rows a second\n")
    print("| Rows | Trees | Operon, float32 | evoframe, float32 | evoframe, float64 | Values that agree |")
    print("|---|---|---|---|---|---|")
    for rows, count in (20, 1000), (1000, 1000), (100_000, 200):
        trees = [random_tree(rng, 10) for _ in range(count)]
        programs = Programs.from_trees(trees, STANDARD)
        single = rng.uniform(-2, 2, (FEATURES, rows)).astype(np.float32)
        their_time, theirs = peer(operon.evaluation, [list(map(plain, walk(tree))) for tree in trees], single)
        our_times = [
            fastest(
                partial(evaluate, programs, columns, STANDARD, out=np.empty((count, rows), columns.dtype))
            )
            for columns in (single, single.astype(np.float64))
        ]
        agree = np.isclose(evaluate(programs, single, STANDARD).ravel(), theirs, 1e-2, 1e-3, equal_nan=True)
        operons, *ours = programs.lengths.sum() * rows / np.array([their_time, *our_times]) / 1e9
        figures = " | ".join(f"{speed:.1f} ({speed / operons:.1f}x)" for speed in ours)
        print(f"| {rows:,} | {count:,} | {operons:.2f} | {figures} | {agree.mean():.1%} |")


if __name__ == "__main__":
    compare_with_operon(np.random.default_rng(0))
