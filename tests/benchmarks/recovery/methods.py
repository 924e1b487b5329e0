"""evoframe and its peers, each on one thread and in a process of its own.

A method returns its chosen formula and the others on its front, as text in x0, x1 and so on.
The peers are the packages pyoperon, rils-rols and pysr, in the Python that processes.py names.
"""

import time
from functools import partial
from typing import NamedTuple

import numpy as np
from recovery.expressions import parse, values
from recovery.problems import Problem
from recovery.processes import OUR_PYTHON, PEERS_PYTHON, Process

FUNCTIONS = ["sin", "cos", "exp", "log", "sqrt", "square"]
PATIENCE = 120
"""Seconds past its limit, after which a method has hung or crashed."""


def evoframe(problem, seconds, **settings):
    from evoframe import FormulaRegressor

    model = FormulaRegressor(max_time=seconds, n_jobs=1, random_state=problem.seed, **settings)
    model.fit(problem.X, problem.y)
    front = (str(formula.to_sympy()) for formula in model.front_)  # written later, off the clock
    return str(model.formula_.to_sympy()), front


def operon(problem, seconds):
    from pyoperon.sklearn import SymbolicRegressor

    model = SymbolicRegressor(
        allowed_symbols=",".join(["add,sub,mul,div,constant,variable", *FUNCTIONS, "pow,tanh"]),
        objectives=["r2", "length"],
        optimizer_iterations=5,
        max_length=40 if problem.truth is None else 25,
        population_size=500,
        generations=10**6,
        max_evaluations=10**12,
        max_time=int(seconds),
        n_threads=1,
        random_state=problem.seed,
        model_selection_criterion="bayesian_information_criterion",
        epsilon=1e-7,
    ).fit(problem.X, problem.y)
    names = [f"x{i}" for i in range(problem.X.shape[1])]
    trees = [model.model_, *(solution["tree"] for solution in model.pareto_front_)]
    chosen, *front = (model.get_model_string(tree, 9, names) for tree in trees)
    return chosen, front


def rils(problem, seconds):
    from rils_rols.rils_rols import RILSROLSRegressor

    model = RILSROLSRegressor(max_fit_calls=10**9, max_time=int(seconds), random_state=problem.seed)
    model.fit(problem.X, problem.y)
    return str(model.model_simp), [model.model]


def pysr(problem, seconds):
    """For version 0.16, which conda-forge ships with all its Julia packages."""
    from pysr import PySRRegressor
    from sklearn.utils.validation import validate_data

    class Regressor(PySRRegressor):
        _validate_data = validate_data  # a method until scikit-learn 1.6

    repeatable = {"procs": 0, "multithreading": False, "deterministic": True, "random_state": problem.seed}
    quiet = {"progress": False, "verbosity": 0, "update": False, "temp_equation_file": True}
    model = Regressor(
        binary_operators=list("+-*/^"),
        unary_operators=FUNCTIONS,
        constraints={"^": (-1, 1)},  # an exponent is a leaf
        maxsize=30,
        precision=64,
        niterations=10**6,
        timeout_in_seconds=seconds,
        early_stop_condition=float(1e-18 * problem.y.var()),  # an exact answer need not wait for the limit
        **repeatable,
        **quiet,
    ).fit(problem.X, problem.y)
    return str(model.sympy()), map(str, model.equations_["sympy_format"])


METHODS = {method.__name__: method for method in (evoframe, operon, rils, pysr)}


class Answer(NamedTuple):
    text: str
    """The chosen formula, or why it failed."""
    front: list[str]
    seconds: float
    failed: bool = False


class Worker:
    """A method in its process, which starts anew after a crash."""

    def __init__(self, name, **settings):
        self._method = partial(METHODS[name], **settings)
        self._python = OUR_PYTHON if name == "evoframe" else PEERS_PYTHON
        self._start()

    def __call__(self, problem, seconds):
        patience = (seconds or 0) + PATIENCE
        try:
            return self._process(_timed, self._method, problem, seconds, patience=patience)
        except EOFError:
            self._start()
            return Answer("no answer", [], patience, failed=True)

    def _start(self):
        """Imports and compiling are no part of any problem's time."""
        self._process = Process(self._python)
        X, truth = np.random.default_rng(0).uniform(1, 2, (50, 2)), parse("sin(3*x0)/x1", [])
        exact = Problem("warm-up", 0, X, values(truth, X), len(X), truth)
        for problem in exact, exact.with_noise(0.1):
            if (answer := self._process(_timed, self._method, problem, 2)).failed:
                raise SystemExit(f"{self._method.func.__name__} does not run: {answer.text}")


def _timed(method, problem, seconds):
    started = time.perf_counter()
    try:
        text, front = method(problem, seconds)
        taken = time.perf_counter() - started
        return Answer(text, list(front), taken)
    except Exception as error:
        return Answer(repr(error), [], time.perf_counter() - started, failed=True)
