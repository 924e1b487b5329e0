from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import numpy as np
import pytest

from engine_examples import global_generators, run_sphere, sphere
from evoframe import Dataset, InfeasibleWarning, PluginError, RecipeError, fitness, operator, run

STOCK = {"operators.select.use": "deap.selTournament", "operators.mutate.use": "deap.mutGaussian"}


def spy(role, calls):
    """An operator that changes nothing, and notes the generation and the number of its genomes."""

    @operator(role)
    def note(rng, genomes, *, generation):
        calls.append((generation, len(genomes)))
        return None if role == "adapt" else genomes

    return note


def assert_scores_are_true(result):
    np.testing.assert_array_equal(result.population.costs[:, 0], sphere(result.population.genomes))
    assert result.value == sphere(result.best[None])[0]


@pytest.mark.parametrize(
    ("role", "schedule", "expected"),
    [
        ("mutate", {"every": 4}, [(4, 19), (8, 19)]),
        ("mutate", {"every": 10, "count": 3}, [(10, 3)]),
        ("mutate", {"stage": "start"}, [(0, 20)]),
        ("mutate", {"rate": 0}, []),
        ("improve", {"stage": "finish", "rate": 0.1}, [(10, 2)]),
        ("breed", {"every": 10, "count": 99}, [(10, 19)]),
        ("adapt", {"after_stagnant": 3}, [(4, 20), (7, 20), (10, 20)]),
    ],
)
def test_the_loop_owns_the_schedule(role, schedule, expected):
    calls = []
    run_sphere({"operators.mutate": False, "operators.spy": {"use": spy(role, calls), **schedule}})
    assert calls == expected


@pytest.mark.parametrize(
    ("role", "stages"),
    [
        *((role, {"start", "generation", "finish"}) for role in ("improve", "breed")),
        *((role, {"start", "generation"}) for role in ("mutate", "immigrate", "adapt")),
        *((role, {"generation"}) for role in ("tune", "select", "survive")),
    ],
)
@pytest.mark.parametrize("stage", ["start", "generation", "finish"])
def test_an_operator_runs_at_the_stages_of_its_role_and_is_refused_at_others(role, stages, stage):
    calls = []

    @operator(role)
    def note(rng, first, count=None):
        calls.append(1)
        results = {"adapt": None, "immigrate": np.zeros((1, 4))}
        return results.get(role, first) if count is None else np.arange(count)

    overrides = {"operators.select": False, "operators.note": {"use": note, "stage": stage}}
    if stage in stages:
        run_sphere(overrides)
        assert calls
    else:
        with pytest.raises(RecipeError, match=f"cannot run at the {stage}"):
            run_sphere(overrides)


def test_a_rate_is_each_genome_s_chance():
    calls = []
    run_sphere({"population.size": 1001, "operators.mutate": {"use": spy("mutate", calls), "rate": 0.3}})
    assert np.mean([count for _, count in calls]) == pytest.approx(300, abs=15)


def test_immigrants_are_sure_of_a_place_and_improvements_are_kept_only_if_no_worse():
    worst = operator("immigrate")(lambda rng, count: np.full((count, 4), 9.0))
    worsen = operator("improve")(lambda rng, genomes: np.full_like(genomes, 5.0))
    result = run_sphere({"operators": {"worst": {"use": worst, "count": 2}, "worsen": {"use": worsen}}})
    assert (result.population.costs == 100).sum() == 2  # and they were brought within bounds
    assert_scores_are_true(result)


def test_the_best_ever_survives_without_an_elite():
    result = run_sphere({"population.elites": 0, "operators.mutate.step": 5, "stop.generations": 30})
    assert result.value == min(result.logbook.select("best")) < result.population.costs.min()
    assert_scores_are_true(result)


@pytest.mark.parametrize("role", ["mutate", "improve", "breed", "adapt", "tune"])
def test_an_operator_that_edits_its_inputs_harms_nothing(role):
    def vandal(wrecks):
        @operator(role)
        def edit(rng, genomes, *, costs, population):
            unchanged = None if role == "adapt" else genomes.copy()
            if wrecks:
                genomes[:] = costs[:] = population.genomes[:] = population.costs[:] = 0
            return unchanged

        return run_sphere({"operators.edit": {"use": edit}})

    result = vandal(wrecks=True)
    assert result.logbook == vandal(wrecks=False).logbook
    assert_scores_are_true(result)


def test_nor_does_a_selection_a_fitness_or_a_callback():
    @operator("select")
    def select(rng, costs, count, *, population):
        costs[:] = population.genomes[:] = population.costs[:] = 0
        return np.arange(count)

    @fitness()
    def score(genomes):
        values, genomes[:] = sphere(genomes), 0
        return values

    def watch(progress):
        progress.population.genomes[:] = 0

    result = run_sphere({"operators.select.use": select}, fitness=score, callback=watch)
    assert result.value > 0
    assert_scores_are_true(result)


@pytest.mark.parametrize("maximise", [False, True])
def test_nan_ranks_last_in_any_order(maximise):
    sign = -1 if maximise else 1
    for order in permutations([np.nan, 3, 0.5, np.inf]):
        values = iter(sign * np.array(order))
        overrides = {"population.size": 4, "stop.generations": 0, "fitness.maximise": maximise}
        assert run_sphere(overrides, fitness=lambda _, values=values: next(values)).value == sign * 0.5


def test_a_fitness_that_is_never_finite_still_ends_and_says_so():
    with pytest.warns(InfeasibleWarning, match="no usable value in 210 evaluations"):
        result = run_sphere(fitness=lambda _: np.nan)
    assert (result.value, result.feasible) == (np.inf, False)


def test_several_objectives_give_a_front():
    both = fitness(maximise=(False, True))(lambda genomes: genomes[:, [0, 0]])
    genomes, values = run_sphere(fitness=both).front
    assert len(values) > 1 and (values == genomes[:, [0, 0]]).all()


@pytest.mark.parametrize("size", [1, 2, 3, 7, 25])
@pytest.mark.parametrize("recipe", ["ifda-2", "gep"])
def test_odd_population_sizes(recipe, size):
    data = Dataset.of([1, 2, 3, 4, 5], [3, 1, 4, 1, 5])
    overrides = {"population": {"size": size, "elites": min(1, size - 1)}, "stop.generations": 45}
    assert len(run(recipe, data, overrides=overrides, seed=0).population) == size


def test_one_seed_gives_one_result_in_threads_too_and_leaves_the_global_generators_alone():
    before = global_generators()
    with ThreadPoolExecutor(3) as threads:
        one, same, other = threads.map(lambda seed: run_sphere(STOCK, seed).logbook, [1, 1, 2])
    assert one == same == run_sphere(STOCK, 1).logbook != other
    assert global_generators() == before


def test_a_run_without_a_seed_reports_the_one_that_repeats_it():
    result = run_sphere(seed=None)
    assert run_sphere(seed=result.seed).logbook == result.logbook


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda: 1, r"must take the form <lambda>\(individual, ...\)"),
        (lambda genome: None, "must return a number, but returned None"),
        (lambda genome: "low", "must return a number"),
        (lambda genome: [], "must return a number"),
        (lambda genome: [1.0] * (1 + int(genome[0] > 0)), "must return"),
        (fitness()(lambda genomes: 1.0), "a number for each of its"),
        (fitness()(lambda genomes: genomes[0]), "a number for each of its"),
        (fitness()(lambda genomes: genomes.T), "for each of its"),
        (fitness(maximise=(True, False))(sphere.function), "2 numbers for each"),
    ],
)
def test_a_faulty_fitness_is_told_the_expected_form(function, message):
    with pytest.raises(PluginError, match=message):
        run_sphere(fitness=function)


@pytest.mark.parametrize(
    ("role", "function", "message"),
    [
        ("mutate", lambda genomes: genomes, r"form <lambda>\(rng, genomes, ...\)"),
        ("mutate", lambda rng, genomes: None, r"float64 of shape \(19, 4\), but returned None"),
        ("mutate", lambda rng, genomes: genomes[:, 1:], r"returned float64 of shape \(19, 3\)"),
        ("mate", lambda rng, mothers, fathers: mothers, "two arrays of children"),
        ("breed", lambda rng, genomes: genomes[0], r"returned float64 of shape \(4,\)"),
        ("survive", lambda rng, costs, count: costs[:, 0], "19 indices below 19"),
        ("survive", lambda rng, costs, count: costs.argsort(), r"not int64 of shape \(19, 1\)"),
        ("survive", lambda rng, costs, count: np.arange(count) + 1, "19 indices below 19"),
        ("survive", lambda rng, costs, count: np.arange(count) - 99, "19 indices below 19"),
        ("adapt", lambda rng, genomes: genomes, "a mask of 20 genomes, or None"),
        ("tune", lambda rng, phenotypes: None, "must return 20 phenotypes"),
    ],
)
def test_a_faulty_operator_is_told_the_expected_form(role, function, message):
    with pytest.raises(PluginError, match=message):
        run_sphere({"operators.faulty.use": operator(role)(function)})
