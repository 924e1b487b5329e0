"""Operon's side of evaluation.py and generations.py, for the peers' Python. Each returns its CPU seconds."""

import time
import timeit

import numpy as np

TURNS = 20


def evaluation(formulas, columns):
    """The fastest turn, and the values. A formula is floats, columns and names, in prefix order."""
    import pyoperon

    table = pyoperon.Dataset(columns.T)  # a view, not a copy
    hashes = [variable.Hash for variable in sorted(table.Variables, key=lambda variable: variable.Index)]

    def node(item):
        if isinstance(item, str):
            return getattr(pyoperon.Node, item.capitalize())()
        if isinstance(item, float):
            return pyoperon.Node.Constant(item)
        variable = pyoperon.Node.Variable(1.0)
        variable.HashValue = hashes[item]
        return variable

    trees = [pyoperon.Tree(list(map(node, formula[::-1]))).UpdateNodes() for formula in formulas]
    rows = columns.shape[1]
    values = np.empty(len(trees) * rows, np.float32)
    return fastest(lambda: pyoperon.EvaluateTrees(trees, table, pyoperon.Range(0, rows), values, 1)), values


def fastest(job):
    return min(timeit.repeat(job, timer=time.process_time, number=1, repeat=TURNS))


def generations(X, y, seed, population):
    """The generations and evaluations of a run with IFDA's primitives and largest size, and its time."""
    from pyoperon.sklearn import SymbolicRegressor

    started = time.process_time()
    model = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,pow,sqrt,exp,constant,variable",
        population_size=population,
        generations=1000,
        max_length=21,
        optimizer_iterations=0,
        add_model_scale_term=False,
        add_model_intercept_term=False,
        objectives=["mse"],
        random_state=seed,
    ).fit(X, y)
    return model.stats_["generations"], model.stats_["evaluation_count"], time.process_time() - started
