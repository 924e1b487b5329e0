"""Constraints, errors for each case, randomness and noise in a fitness, and starting points."""

import random
from functools import partial

import numpy as np
import pytest
from deap import tools

from engine_examples import global_generators, run_sphere, sphere, sphere_toolbox
from evoframe import Evaluation, InfeasibleWarning, PluginError, RecipeError, fitness, operator, resume, run
from evoframe.engine.parallel import spreading
from evoframe.engine.scoring import evaluator
from long_runs import essence

LONGER = {"stop.generations": 60, "population.parents_compete": True}


def in_a_small_ball(x):
    """Hardly one random genome in a million is feasible, and outside there is no value."""
    excess = ((x - 3) ** 2).sum(axis=-1) - 0.04
    return Evaluation(np.where(excess > 1, np.nan, x.sum(axis=-1)), excess)


@pytest.mark.parametrize("select", ["tournament", "deap.selTournament", "roulette"])
@pytest.mark.parametrize(("batch", "maximise"), [(False, False), (True, True)])
def test_violations_lead_any_selection_to_the_feasible(select, batch, maximise):
    settings = {"fitness": {"batch": batch, "maximise": maximise}, "operators.select.use": select}
    result = run_sphere(LONGER | settings, fitness=in_a_small_ball)
    assert result.feasible and in_a_small_ball(result.best).constraints <= 0
    assert result.value == result.best.sum() == pytest.approx(12.4 if maximise else 11.6, abs=0.3)
    assert np.isinf(result.history[0].best)


def test_with_nothing_feasible_the_nearest_is_given_with_a_warning():
    with pytest.warns(InfeasibleWarning, match="nothing feasible was found .* least violation is 2"):
        result = run_sphere(LONGER, fitness=lambda x: Evaluation(0, [6 - x[0], x[1] + 6, -1]))
    assert (result.feasible, result.violation, result.value) == (False, 2, np.inf)
    assert result.best[:2].tolist() == [5, -5] and len(result.front[0]) == 0


def test_an_equality_holds_within_its_tolerance_and_the_front_is_feasible():
    def on_a_line(x):
        return np.full(2, np.nan) if x[3] > 4 else Evaluation(x[:2], equalities=x[:2].sum(), tolerance=0.5)

    genomes, values = run_sphere(LONGER, fitness=on_a_line).front
    assert len(values) > 1 and np.abs(values.sum(axis=1)).max() <= 0.5 and genomes[:, 3].max() <= 4


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: Evaluation(0, x[0] > 0), "as amounts, not as true or false"),
        (lambda x: Evaluation(0, "none"), "its constraints as numbers"),
        (lambda x: Evaluation(None, 0), "must return a number"),
        (lambda x: Evaluation(0, errors=x[x > 0]), "as many values and errors"),
        (fitness()(lambda x: Evaluation(x[:, 0], [x[:, 0], x[:, 1]])), "np.column_stack"),
    ],
)
def test_a_faulty_evaluation_is_told_the_expected_form(function, message):
    with pytest.raises(PluginError, match=message):
        run_sphere(fitness=function)


def by_gene(x):
    return Evaluation((x**2).sum(), errors=x**2)


def test_errors_are_those_of_the_phenotype_that_was_scored():
    @operator("select")
    def check(rng, costs, count, *, errors, population):
        np.testing.assert_allclose(errors.sum(axis=1), costs[:, 0])
        assert np.isclose(errors, population.genomes**2 / 4).all(axis=1).sum() > 0
        return rng.integers(len(costs), size=count)

    halve = {"use": operator("tune")(lambda rng, phenotypes: phenotypes / 2), "rate": 0.5}
    assert run_sphere({"operators": {"select.use": check, "halve": halve}}, fitness=by_gene).generations == 10


@pytest.mark.parametrize("select", ["lexicase", "deap.selLexicase", tools.selLexicase])
def test_lexicase_picks_the_specialists(select):
    picks = set()
    note = operator("mutate")(lambda rng, genomes: picks.update(map(tuple, genomes)) or genomes)
    specialists, generalist = 4 - 4 * np.eye(4), np.ones(4)
    population = {"size": 5, "start": [*specialists, generalist], "offspring": 60}
    settings = {"population": population, "stop.generations": 1}
    run_sphere(settings | {"operators": {"select.use": select, "mutate.use": note}}, fitness=by_gene)
    assert picks == set(map(tuple, specialists))
    with pytest.raises(RecipeError, match="needs an error for each case"):
        run_sphere({"operators.select.use": select})


def test_stock_algorithms_are_told_that_they_keep_no_errors():
    for name in "lexicase", "deap.selLexicase":
        toolbox = sphere_toolbox({"operators.select.use": name})
        (one,) = toolbox.population(n=1)
        one.fitness.values = toolbox.evaluate(one)
        with pytest.raises(RecipeError, match="only `run` keeps"):
            toolbox.select([one], 1)


def numpy_noise(x):
    return (x**2).sum(axis=-1) + np.random.normal(size=x.shape[:-1]) * np.random.rand()  # noqa: NPY002


def late_noise(x, draw=random.random):
    return x @ x + (draw() if x @ x < 3 else 0)


def own_noise(x, rng):
    return (x**2).sum(axis=-1) + rng.normal(size=x.shape[:-1]) * rng.random()


RANDOM = [numpy_noise, late_noise, own_noise, fitness()(numpy_noise), fitness()(own_noise)]


@pytest.mark.parametrize("function", RANDOM)
def test_the_seed_fixes_a_random_fitness_however_the_run_is_divided(function, tmp_path, monkeypatch):
    before = global_generators()
    unbroken = run_sphere(fitness=function)
    after = global_generators()
    assert after == before or function is late_noise  # whose first draw is what gives it away
    assert len(set(unbroken.population.costs[:, 0] - sphere(unbroken.population.genomes))) > 10
    monkeypatch.setattr(evaluator, "CHUNK_SECONDS", 0)
    run_sphere({"stop.generations": 6}, fitness=function, out=tmp_path)
    assert essence(resume(tmp_path, fitness=function, overrides={"stop.generations": 10})) == essence(
        unbroken
    )


def test_and_on_other_processes(monkeypatch):
    for name in "WORTH_SENDING", "WORTH_STARTING", "WORTH_WAITING":
        monkeypatch.setattr(spreading, name, 0)
    uniform = partial(random.uniform, 0, 1)
    alone, spread = (run_sphere(fitness=lambda x: x @ x + uniform(), n_jobs=n_jobs) for n_jobs in (1, 2))
    assert essence(alone) == essence(spread)


def test_a_partial_application_gets_arrays_and_keeps_what_it_binds():
    assert run_sphere(fitness=partial(lambda x, rng: x @ x + rng, rng=100)).value > 100


@pytest.mark.parametrize("recipe", ["reals", "de", "cma-es"])
def test_under_noise_the_reported_value_is_no_lucky_draw(recipe):
    box = {"representation": {"size": 2, "low": -5, "high": 5}, "population.size": 20, "stop.generations": 25}
    noisy = fitness()(lambda x, rng: sphere(x) + rng.normal(size=len(x)))
    errors = []
    for seed in range(6):
        result = run(recipe, fitness=noisy, overrides=box | {"fitness.noisy": True}, seed=seed)
        errors.append(result.value - result.best @ result.best)
        assert result.best @ result.best < 0.6 and result.standard_error == pytest.approx(32**-0.5, rel=0.4)
    assert abs(np.mean(errors)) < 0.2
    assert run(recipe, fitness=noisy, overrides=box, seed=0).value < -1.5
    with pytest.raises(RecipeError, match="by luck"):
        run(recipe, fitness=noisy, overrides=box | {"fitness.noisy": True, "stop.target": 0})


def test_under_noise_a_good_solution_is_kept_after_the_population_has_left_it():
    settings = {"population": {"start": [0, 0, 0, 0], "elites": 0}, "operators.mutate.step": 9}
    result = run_sphere(settings | {"fitness.noisy": True}, fitness=own_noise)
    assert result.best.tolist() == [0, 0, 0, 0] and result.population.costs.min() > 3


def test_starting_points_are_in_the_first_population():
    assert run_sphere({"population.start": [0, 0, 0, 0], "stop.generations": 0}).value == 0
    result = run_sphere({"population.start": np.eye(4), "stop.generations": 0}, fitness=lambda x: x[:2])
    assert result.solutions[:4].tolist() == np.eye(4).tolist() and result.evaluations == 20


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"population.start": [0, 0]}, "a solution of 4 genes"),
        ({"population.start": "zero"}, "a solution of 4 genes"),
        ({"population.start": [0, 0, 0, 6]}, "within its bounds"),
        ({"population.start": np.zeros((21, 4))}, "21 do not fit"),
        (
            {
                "population.start": [0, 0, 0, 0.5],
                "representation": {"use": "integers", "size": 4, "low": 0, "high": 1},
            },
            "whole",
        ),
    ],
)
def test_a_bad_starting_point_is_refused(settings, message):
    with pytest.raises(RecipeError, match=f"population.start: .*{message}"):
        run_sphere(settings)
