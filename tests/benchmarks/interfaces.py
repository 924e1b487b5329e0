"""Times calls from Python: stopping a search, and the optimisers. commands.py has the command line.

python tests/benchmarks/interfaces.py [PART ...] [--only WORD]
"""

import argparse
import os
import signal
import statistics
import threading
import time
import warnings
from functools import partial

import numpy as np

import evoframe
from evoframe.formula import Primitive

SHAPES = [(8, 1), (1000, 200), (100_000, 10), (1_000_000, 10)]
GENES, BOX = (10, 100, 1000), {"low": -5, "high": 5}
RECIPES = ["default", "ifda-1", "ifda-2", "ifda-tuned", "gep", "tree-gp", "piecewise"]
SOFTPLUS = Primitive("softplus", 1, lambda a: np.log1p(np.exp(a)))
UNCOMPILABLE = Primitive("root", 1, lambda a: statistics.fmean([abs(a) ** 0.5]))
OPTIONS = {
    **{f"{loss} loss": {"loss": loss} for loss in ("absolute", "huber", "relative", "poisson")},
    "a loss in NumPy": {"loss": lambda y, p: np.log(np.cosh(p - y))},
    "a loss in a Python loop": {"loss": lambda y, p: [(a - b) ** 2 for a, b in zip(y, p, strict=True)]},
    "a compiled primitive": {"primitives": ["add", "mul", "div", SOFTPLUS]},
    "a Python primitive": {"primitives": ["add", "mul", "div", UNCOMPILABLE]},
    "constraints and a hint": {"max_size": 15, "required": ["x0"], "hints": ["sqrt(x0)"]},
}
SEARCHES = {
    **{f"`{name}`": (name, {}) for name in [*RECIPES, "genetic-bp", "genetic-bp-fast"]},
    "`given-formula`": ("given-formula", {"problem.formula": "a*x0^b + c*exp(d*x0)"}),
    "`given-formula`, a Python primitive": (
        "given-formula",
        {"problem": {"formula": "a*root(x0 + b)", "primitives": [UNCOMPILABLE]}},
    ),
    **{f"`default`, {name}": ("default", {"problem": option}) for name, option in OPTIONS.items()},
    **{f"`{name}`, huber loss": (name, {"problem.loss": "huber"}) for name in ("ifda-tuned", "gep")},
}


def table(rows, columns, noise=0.02, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(1, 5, (rows, columns))
    a, b, c = (X[:, column % columns] for column in (0, 3, 7))
    return X, (2.7 * a * np.sqrt(b) / (c + 1.3) + np.exp(-0.4 * a)) * rng.normal(1, noise, rows)


def seconds(function):
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def each_search(heading, measure):
    yield heading, *(f"{rows:,} by {columns}" for rows, columns in SHAPES)
    tables = [evoframe.Dataset.of(*table(*shape)) for shape in SHAPES]

    def cells(recipe, overrides):
        search = partial(evoframe.run, recipe, overrides=overrides, seed=0, n_jobs=1)
        search(tables[1], max_time=0.2)  # loads the compiled code
        yield from (f"{measure(partial(search, data)):.2f} s" for data in tables)

    yield from ((name, cells(*search)) for name, search in SEARCHES.items())


def limits():
    return each_search("`run(max_time=1)` takes", lambda search: seconds(partial(search, max_time=1)))


def interrupts():
    def wait(search):
        (timer := threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT))).start()
        taken = seconds(partial(search, max_time=100))
        timer.cancel()  # the fit may be exact before then
        return max(taken - 1, 0)

    return each_search("From Ctrl-C to the result", wait)


def optimisers():
    yield "CPU µs an evaluation, of 20,000; genes", *map(str, GENES)

    def ellipsoid(x):
        return float((x - 0.3) ** 2 @ np.arange(1, len(x) + 1))

    def running(recipe, overrides):
        return evoframe.run(recipe, fitness=ellipsoid, overrides=overrides, seed=0)

    def telling(recipe, overrides):
        study = evoframe.AskTell(recipe, overrides=overrides, seed=0)
        while not study.done:
            study.tell(list(map(ellipsoid, study.ask())))
        return study.result()

    def cells(way, recipe):
        way(recipe, {"representation": {"size": 2, **BOX}, "stop.generations": 3})  # loads the compiled code
        for genes in GENES:
            started = time.process_time()
            result = way(recipe, {"representation": {"size": genes, **BOX}, "stop.evaluations": 20_000})
            yield f"{1e6 * (time.process_time() - started) / result.evaluations:.0f}"

    for recipe in "cma-es", "de", "pso":
        yield f"`{recipe}` in `run`", cells(running, recipe)
        yield f"`{recipe}` in `AskTell`", cells(telling, recipe)


PARTS = {part.__name__: part for part in (limits, interrupts, optimisers)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--only", default="", help="Only the rows whose name holds this.")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for part in options.parts or PARTS:
        heading = next(lines := PARTS[part]())
        print(f"\n| {' | '.join(heading)} |\n{'|---' * len(heading)}|")
        for name, cells in lines:
            if options.only in name:
                print(f"| {name} | {' | '.join(cells)} |", flush=True)
