"""Whole fits to tables of the kinds that trip formula finders."""

import gc
import signal
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sympy

from evoframe import Dataset, Formula, run
from evoframe.engine import search
from evoframe.formula.evaluator import dispatch
from long_runs import essence
from random_formulas import AWKWARD_NAMES
from small_fits import agrees, fit, given, table

RECIPES = ["default", "ifda-1", "ifda-tuned", "gep"]


def test_a_tiny_constant_keeps_its_digits():
    assert str(fit(table("3e-7*x")).formula) == "3e-7*x"


def test_division_by_small_numbers_is_plain_division():
    assert str(fit(table("x/z", names="uv", low=0.5e-4, high=2e-4)).formula) == "u/v"


def test_astronomical_values_do_not_overflow():
    m, r = 10 ** np.random.default_rng(0).uniform([22, 6], [30, 9], (60, 2)).T
    model = fit(Dataset.of(np.c_[m, r], 6.7e-11 * m / r**2, names=["m", "r"]))
    assert str(model.formula) == "6.7e-11*m/r^2"


@pytest.mark.parametrize("rows", [1, 2, 30])
@pytest.mark.parametrize("recipe", [*RECIPES, "tree-gp", "piecewise"])
def test_a_constant_target_is_solved_at_once(recipe, rows):
    result = run(recipe, table("4.2", rows=rows), seed=0)
    assert (str(result.model.formula), result.reason, result.generations) == ("4.2", "solved", 0)
    assert result.model.predict(np.zeros((5, 2))).tolist() == [4.2] * 5


def test_a_constant_target_is_searched_where_a_constant_will_not_do():
    data = table("4.2")
    assert run("gep", data, overrides={"problem.required": ["x"], "stop.generations": 1}, seed=0).generations
    assert agrees(given("a + b*x", data), "4.2")


@pytest.mark.parametrize("recipe", RECIPES)
def test_each_loss_is_that_of_the_printed_formula_despite_a_large_offset(recipe):
    data = table("4000 + 25*x", noise=1)
    for formula in fit(data, recipe).front:
        errors = Formula.parse(formula.text, data.names).predict(data.columns.T) - data.target
        assert formula.loss == pytest.approx(np.mean(errors**2), rel=1e-9)


@pytest.mark.parametrize("recipe", RECIPES)
def test_negative_inputs_under_powers_logarithms_and_roots_give_finite_results(recipe):
    data = table("x*z + x^3", noise=0.5, low=-3, high=3)
    front = fit(data, recipe, primitives=["add", "mul", "pow", "log", "sqrt"]).front
    assert len(front) > 1
    assert all(np.isfinite(formula.predict(data.columns.T)).all() for formula in front)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_fronts_exports_agree_on_new_rows_whatever_the_names():
    names = AWKWARD_NAMES[:8]
    X = np.random.default_rng(0).uniform(1, 3, (80, len(names)))
    y = X[:, 4] / X[:, 5] + X[:, [0, 1, 2, 3, 6, 7]].sum(axis=1) + np.sin(np.arange(80)) / 100
    new = np.r_[np.random.default_rng(1).uniform(-3, 3, (20, len(names))), X[:5], np.eye(len(names))]
    front = fit(Dataset.of(X, y, names=names)).front
    assert len(front) > 1
    for formula in front:
        exec(formula.to_python(), module := {})
        symbolic = sympy.lambdify([*map(sympy.Symbol, names)], formula.to_sympy(), dummify=True)
        expected = formula.predict(new)
        defined = np.isfinite(expected)
        np.testing.assert_allclose(module["predict"](new)[defined], expected[defined], 1e-12)
        np.testing.assert_array_equal(Formula.parse(formula.text, names).predict(new), expected)
        np.testing.assert_allclose(symbolic(*X.T), formula.predict(X), 1e-9)


@pytest.mark.parametrize("size", [1, 2, 3, 7, 25])
@pytest.mark.parametrize("recipe", ["default", "tree-gp", "genetic-bp", "genetic-bp-fast"])
def test_any_population_size_gives_a_model(recipe, size):
    data = table("3*x/z", noise=0.01, rows=20)
    overrides = {"population": {"size": size, "elites": min(1, size - 1)}, "stop.generations": 1}
    result = run(recipe, data, overrides=overrides, seed=0)
    assert len(result.population) >= size
    assert np.isfinite(result.model.predict(data.columns.T)).all()


@pytest.mark.parametrize("recipe", ["default", "ifda-tuned"])
def test_one_seed_gives_one_fit_on_any_number_of_threads_and_beside_other_fits(recipe, monkeypatch):
    monkeypatch.setattr(dispatch, "WORTH_A_THREAD", 2000)
    data = table("x^2/(1 + z)", noise=0.05)

    def fitted(n_jobs):
        return essence(run(recipe, data, overrides={"stop.generations": 2}, seed=3, n_jobs=n_jobs))

    alone = fitted(1)
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(fitted, [2, 4])) == [alone, alone]


def test_memory_stays_flat(monkeypatch):
    monkeypatch.setattr(search, "MAX_RECORDS", 20)
    clear_pythons_caches = getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache
    held = []

    def watch(progress):
        if progress.generation == 100:
            tracemalloc.start()
        elif progress.generation in (500, 1500):
            gc.collect()
            clear_pythons_caches()
            held.append(tracemalloc.get_traced_memory()[0])

    overrides = {"population.size": 10, "stop": {"generations": 1500, "stagnation": False}}
    try:
        run("ifda-1", table("x/z", noise=1, rows=200), overrides=overrides, seed=0, callback=watch)
    finally:
        tracemalloc.stop()
    assert held[1] - held[0] < 1000 * 16  # less than one small object a generation


@pytest.mark.parametrize("recipe", ["default", "ifda-1"])
def test_ctrl_c_in_a_python_loss_is_heeded_within_the_generation(recipe):
    armed = []

    def loss(y, prediction):
        if armed:
            armed.clear()
            signal.raise_signal(signal.SIGINT)
        return (prediction - y) ** 2

    def watch(progress):
        if progress.generation == 0:
            armed.append(True)

    result = run(recipe, table("3*x/z", noise=0.1), overrides={"problem.loss": loss}, seed=0, callback=watch)
    assert (result.reason, result.generations) == ("interrupted", 1)
    assert np.isfinite(result.model.formula.loss)


def test_ctrl_c_on_a_million_rows_gives_the_best_so_far():
    def watch(progress):
        if progress.generation == 0:
            signal.raise_signal(signal.SIGINT)

    data = table("3*x/z", noise=0.1, rows=1_000_000)
    result = run("default", data, seed=0, callback=watch)
    assert (result.reason, result.generations <= 1) == ("interrupted", True)
    assert result.model.formula.r2 > 0.5
    errors = result.model.predict(data.columns.T) - data.target
    assert result.model.formula.loss == pytest.approx(np.mean(errors**2))
