"""Stock DEAP code on our toolbox, and stock DEAP parts in our loop."""

import functools
import pickle
import random
from collections import Counter

import numpy as np
import pytest
from deap import algorithms, base, tools

from engine_examples import run_sphere, sphere, sphere_toolbox
from evoframe import Dataset, EvoframeError, PluginError, build_toolbox, operator, run

WITH_CROSSOVER = {"operators.mate.use": "blend_crossover"}


def counting(calls):
    def decorator(function):
        @functools.wraps(function)
        def wrapper(*arguments, **keywords):
            calls.append(1)
            return function(*arguments, **keywords)

        return wrapper

    return decorator


def scored(toolbox, values):
    individuals = toolbox.population(n=len(values))
    for individual, value in zip(individuals, values, strict=True):
        individual.fitness.values = (value,)
    return individuals


@pytest.mark.parametrize("maximise", [False, True])
@pytest.mark.parametrize(
    "algorithm",
    [algorithms.eaSimple, functools.partial(algorithms.eaMuPlusLambda, mu=20, lambda_=20)],
    ids=["simple", "mu plus lambda"],
)
def test_stock_algorithms_run_on_our_toolbox(algorithm, maximise):
    toolbox = sphere_toolbox({**WITH_CROSSOVER, "fitness.maximise": maximise})
    assert type(toolbox) is base.Toolbox
    random.seed(0)
    fame = tools.HallOfFame(1)
    population, _ = algorithm(
        toolbox.population(), toolbox, cxpb=0.5, mutpb=0.5, ngen=20, halloffame=fame, verbose=False
    )
    assert [one.fitness.values[0] for one in population] == sphere(np.array(population)).tolist()
    assert fame[0].fitness.values[0] > 80 if maximise else fame[0].fitness.values[0] < 0.5


def test_free_standard_slots_stand_for_the_operators_of_their_role():
    shift = operator("mutate")(lambda rng, genomes: genomes / 2)
    toolbox = sphere_toolbox(
        {"operators": {"select": False, "mutate": False, "a.use": shift, "b.use": shift}}
    )
    one, other = toolbox.population(n=2)
    quarter = [gene / 4 for gene in one]
    assert toolbox.mutate(one) == (quarter,)
    assert toolbox.mate(one, other) == (one, other)
    assert len(toolbox.select([one, other], 5)) == 5


def test_individuals_clone_and_pickle_with_their_fitness():
    toolbox = sphere_toolbox()
    (original,) = scored(toolbox, [2.0])
    for copy in toolbox.clone(original), pickle.loads(pickle.dumps(original)):
        assert (type(copy), copy, copy.fitness) == (type(original), original, original.fitness)
        del copy.fitness.values
        assert original.fitness.values == (2.0,)


def test_nan_ranks_last_in_stock_code():
    individuals = scored(sphere_toolbox(), [np.nan, 3, 0.5, np.inf])
    assert tools.selBest(individuals, 2) == [individuals[2], individuals[1]]


def test_stock_operators_run_in_our_loop():
    toolbox = sphere_toolbox({"stop.generations": 30})
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutGaussian, mu=0, sigma=0.3, indpb=0.5)
    toolbox.register("evaluate", lambda individual: (sum(gene**2 for gene in individual),))
    result = run(toolbox)
    assert result.value < 0.1
    assert set(result.slow_path) == {"select", "mate", "mutate", "evaluate"}
    assert run_sphere().slow_path == ()


def test_a_slice_crossover_loses_no_genes():
    overrides = {"operators": {"select": False, "mutate": False, "mate.use": tools.cxTwoPoint}}
    seen = []
    run_sphere(
        {**overrides, "population.elites": 0}, callback=lambda now: seen.append(now.population.genomes)
    )
    assert (seen[0] != seen[-1]).any() and (np.sort(seen[0], axis=0) == np.sort(seen[-1], axis=0)).all()


def test_stock_operators_that_fail_only_together():
    gaussian = {"use": tools.mutGaussian, "mu": 0, "sigma": 50, "indpb": 1}
    bounded = {"use": tools.cxSimulatedBinaryBounded, "eta": 0.5, "low": -5, "up": 5}
    result = run_sphere({"operators": {"mutate": gaussian, "mate": bounded}})
    assert abs(result.population.genomes).max() <= 5


@pytest.mark.parametrize("selection", [tools.selRoulette, tools.selStochasticUniversalSampling])
@pytest.mark.parametrize("costs", [(1, 10, 100), (0, 0, 0), (-100, -10, -1), (0.5, 3, np.nan)])
def test_stock_roulettes_favour_the_better(selection, costs):
    picks = []
    note = operator("mutate")(lambda rng, genomes: picks.extend(genomes[:, 0]) or genomes)
    three = operator("immigrate")(lambda rng, count: np.arange(3.0)[:, None].repeat(4, axis=1))
    operators = {"select.use": selection, "mutate.use": note, "three": {"use": three, "stage": "start"}}
    overrides = {"population": {"size": 3, "offspring": 600}, "stop.generations": 1, "operators": operators}
    run_sphere(overrides, fitness=lambda genome: costs[int(genome[0])])
    counts = Counter(picks)
    assert counts.total() == 600
    assert counts[0] > counts[1] >= counts[2] if any(costs) else min(counts.values()) > 150


@pytest.mark.parametrize(
    ("slot", "calls"), [("select", 10), ("mate", 90), ("mutate", 190), ("evaluate", 210), ("map", None)]
)
def test_a_decoration_is_not_skipped(slot, calls):
    toolbox, seen = sphere_toolbox(WITH_CROSSOVER), []
    if slot == "map":
        toolbox.register("evaluate", sum)
    toolbox.decorate(slot, counting(seen))
    run(toolbox)
    assert len(seen) == calls if calls else len(seen) > 10


@pytest.mark.parametrize("role", ["mutate", "improve", "breed", "adapt"])
def test_a_decorated_operator_still_gets_its_costs(role):
    seen = []

    @operator(role)
    def check(rng, genomes, *, costs):
        np.testing.assert_array_equal(costs[:, 0], sphere(genomes))
        return None if role == "adapt" else genomes

    toolbox = sphere_toolbox({"operators.check.use": check})
    toolbox.decorate("check", counting(seen))
    run(toolbox)
    assert seen


def test_an_unregistered_operator_no_longer_runs():
    toolbox = sphere_toolbox()
    toolbox.unregister("mutate")
    assert run(toolbox).evaluations == 20


def test_delta_penalty():
    toolbox = sphere_toolbox({"stop.generations": 40})
    toolbox.decorate("evaluate", tools.DeltaPenalty(lambda individual: individual[0] > 2, 1000))
    result = run(toolbox)
    assert result.best[0] > 2 and result.value == pytest.approx(4, abs=0.5)


def test_delta_penalty_keeps_infeasible_formulas_off_the_front():
    x = np.linspace(1, 2, 9)
    overrides = {"population.size": 40, "stop.generations": 5}
    toolbox = build_toolbox("ifda-1", Dataset.of(x, np.exp(x)), overrides=overrides, seed=0)
    (exp,) = toolbox.search.representation.alphabet.read("E")
    toolbox.decorate("evaluate", tools.DeltaPenalty(lambda antibody: exp not in antibody[:21], 1e9))
    front = [str(formula) for formula in run(toolbox).model.front]
    assert len(front) > 1 and not any("exp" in text for text in front)


@pytest.mark.parametrize(
    ("slot", "function", "message"),
    [
        ("mutate", lambda individual: individual, r"must return the tuple \(individual,\)"),
        ("mutate", lambda individual: None, r"must return the tuple \(individual,\)"),
        ("mutate", lambda individual: (individual[1:],), "unchanged length"),
        ("mate", lambda mother, father: (mother,), r"\(child, child\)"),
        ("select", lambda individuals, k: list(range(k)), "a list of the individuals it was given"),
    ],
)
def test_a_faulty_operator_in_deap_s_style_is_told_the_expected_form(slot, function, message):
    toolbox = sphere_toolbox()
    toolbox.register(slot, function)
    with pytest.raises(PluginError, match=message):
        run(toolbox)


def test_tuners_are_refused_where_the_fitness_would_not_see_their_work():
    toolbox = build_toolbox("ifda-tuned", Dataset.of([1, 2], [3, 5]))
    toolbox.decorate("evaluate", counting([]))
    with pytest.raises(PluginError, match="tuners would be lost"):
        run(toolbox)


def test_formulas_need_a_batch_fitness():
    with pytest.raises(PluginError, match="must take a whole batch of Programs"):
        run("ifda-1", Dataset.of([1, 2], [3, 5]), fitness=lambda formula: 1.0)


def test_run_refuses_options_that_a_built_toolbox_would_ignore():
    with pytest.raises(EvoframeError, match="give seed to build_toolbox"):
        run(sphere_toolbox(), seed=1)
