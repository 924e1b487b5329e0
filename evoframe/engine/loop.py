"""The one loop. Algorithms differ only in the operators that their recipes give each step."""

from collections.abc import Callable

from evoframe.engine.population import Population
from evoframe.engine.search import Search
from evoframe.engine.steps import Steps
from evoframe.engine.stopping import Reason, stop_reason


def evolve(steps: Steps, watch: Callable[[Search], bool | None]) -> Reason:
    """Start or continue until a stop. `watch` sees each generation, and ends the run by returning True."""
    search, state = steps.search, steps.search.state
    if len(state.population):
        state.population = steps.complete(state.population)
    else:
        search.close_generation(first_generation(steps))
    while not (reason := stop_reason(search, asked_to_stop=watch(search))):
        state.generation += 1
        search.close_generation(next_generation(steps, state.population))
    return reason


def first_generation(steps: Steps) -> Population:
    size, given = steps.search.size, steps.starting_points()
    immigrants = steps.immigrate(size - len(given), "start")
    drawn, _ = steps.vary(steps.sample(size - len(given) - len(immigrants)), "start")
    drawn = steps.score(Population.join(given, drawn))
    population = steps.breed(Population.join(immigrants, drawn), "start")
    if len(population) > size:
        population = steps.survive(population, size)
    return steps.adapt(steps.improve(population, "start"), "start")


def next_generation(steps: Steps, population: Population) -> Population:
    settings = steps.search.recipe.population
    population = steps.adapt(steps.review(population))
    size = steps.search.size
    elites, others = population.split(settings.elites)
    immigrants = steps.immigrate(size - len(elites))
    places = size - len(elites) - len(immigrants)

    parents = steps.select(population, settings.offspring or places)
    offspring, unchanged = steps.vary(parents)
    offspring = steps.breed(steps.score(offspring))
    if settings.parents_compete or len(offspring) < places:
        offspring = Population.join(offspring.without(unchanged), others)
    survivors = steps.survive(offspring, places)
    return steps.improve(Population.join(elites, immigrants, survivors))


def finish(steps: Steps) -> Population:
    steps.search.clock.begin_finishing()
    return steps.settle(steps.improve(steps.breed(steps.search.state.population, "finish"), "finish"))
