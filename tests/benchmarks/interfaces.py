"""Times calls from Python: stopping, DEAP's own loop and predicting. commands.py has the command line.

python tests/benchmarks/interfaces.py [PART ...] [--only WORD]
"""

import argparse
import os
import signal
import statistics
import threading
import time
import timeit
import warnings
from functools import partial

import numpy as np
from deap import algorithms

import evoframe
from evoframe.formula import Primitive

SHAPES = [(8, 1), (1000, 200), (100_000, 10), (1_000_000, 10)]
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
IN_NUMPY = {
    "2.5*x0^1.5": lambda X: 2.5 * X[:, 0] ** 1.5,
    "0.5*x0*x1^2": lambda X: 0.5 * X[:, 0] * X[:, 1] ** 2,
    "x0*x1/(4*pi*x2^2) + 1.3*x3": lambda X: X[:, 0] * X[:, 1] / (4 * np.pi * X[:, 2] ** 2) + 1.3 * X[:, 3],
    "1.7*exp(-0.3*x0)*sin(2.1*x1 + 0.4) + sqrt(x2/x3)": lambda X: (
        1.7 * np.exp(-0.3 * X[:, 0]) * np.sin(2.1 * X[:, 1] + 0.4) + np.sqrt(X[:, 2] / X[:, 3])
    ),
    "0.5*x0*softplus(x1)": lambda X: 0.5 * X[:, 0] * np.log1p(np.exp(X[:, 1])),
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


def deap_loop():
    yield "Candidates a second, 300 a generation", "8 rows", "1,000 rows", "100,000 rows"
    tables = [evoframe.Dataset.of(*table(rows, 3)) for rows in (8, 1000, 100_000)]

    def stock(recipe, data):
        toolbox = evoframe.build_toolbox(recipe, data, seed=0)
        log = algorithms.eaSimple(toolbox.population(300), toolbox, 0.5, 0.5, 5, verbose=False)[1]
        return sum(log.select("nevals"))

    def own(recipe, data):
        return evoframe.run(recipe, data, overrides={"stop.generations": 50}, seed=0, n_jobs=1).evaluations

    def rates(loop, recipe):
        loop(recipe, tables[1])  # loads the compiled code
        for data in tables:
            started = time.perf_counter()
            yield f"{loop(recipe, data) / (time.perf_counter() - started):,.0f}"

    for recipe in "ifda-1", "gep":
        yield f"`{recipe}` in `run`", rates(own, recipe)
        yield f"`{recipe}` in DEAP's `eaSimple`", rates(stock, recipe)


def predicting():
    yield "Formula", "Rows", "NumPy, µs", "`Formula`, µs", "`FormulaRegressor`, µs"
    for text, in_numpy in IN_NUMPY.items():
        X = np.random.default_rng(0).uniform(1, 2, (1_000_000, 4))
        model = evoframe.FormulaRegressor(formula=text, primitives=[SOFTPLUS]).fit(X[:50], in_numpy(X[:50]))
        for rows in (X[:1], X[:1000], X):
            np.testing.assert_allclose(model.predict(rows), in_numpy(rows), rtol=1e-12)
            calls, ways = max(1, 2000 // len(rows)), (in_numpy, model.formula_.predict, model.predict)
            # In alternation, so that all meet the same machine.
            turns = [[timeit.timeit(partial(way, rows), number=calls) for way in ways] for _ in range(15)]
            yield f"`{text}`", f"{len(rows):,}", *(f"{1e6 * t / calls:,.1f}" for t in np.min(turns, axis=0))


PARTS = {part.__name__: part for part in (limits, interrupts, deap_loop, predicting)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--only", default="", help="Only the rows whose name holds this.")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for part in options.parts or PARTS:
        heading = next(lines := PARTS[part]())
        print(f"\n| {' | '.join(heading)} |\n{'|---' * len(heading)}|")
        for name, *cells in lines:
            if options.only in name:
                cells = cells if isinstance(cells[0], str) else cells[0]
                print(f"| {name} | {' | '.join(cells)} |", flush=True)
