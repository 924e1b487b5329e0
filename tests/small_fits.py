"""Small tables, and quick fits to them with settings of the recipe's `[problem]`."""

import numpy as np

from evoframe import Dataset, Formula, build_toolbox, run


def table(law, names=("x", "z"), target="y", rows=60, noise=0.0, low=1.0, high=5.0, seed=0):
    """The law is written in x, z and w, whatever the columns are named."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(low, high, (rows, len(names)))
    y = Formula.parse(law, "xzw"[: len(names)]).predict(X) + noise * rng.normal(size=rows)
    return Dataset.of(X, y, names=names, target_name=target)


def fit(data, recipe="default", generations=2, **problem):
    return run(recipe, data, overrides={"problem": problem, "stop.generations": generations}, seed=0).model


def given(formula, data, **problem):
    return fit(data, "given-formula", formula=formula, **problem).formula


def problem_for(data, **problem):
    return build_toolbox("default", data, overrides={"problem": problem}).search.problem


def chosen_from(problem, trees):
    """The model of a search that found these."""
    programs, memory = problem.programs(trees), {}
    problem.observe(programs, problem.scores(programs)[:, None], memory)
    return problem.model(memory)


def agrees(formula, law, tolerance=1e-9):
    X = np.random.default_rng(9).uniform(1, 5, (30, len(formula.names)))
    truth = Formula.parse(law, "xzw"[: len(formula.names)]).predict(X)
    return np.allclose(formula.predict(X), truth, rtol=tolerance, atol=0)
