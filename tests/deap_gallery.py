"""Toolboxes as DEAP's users write them, one for each kind of example in its gallery."""

import array
import operator
import random
from functools import partial
from itertools import product

import numpy as np
from deap import base, cma, creator, gp, tools

creator.create("Least", base.Fitness, weights=(-1.0,))
creator.create("Most", base.Fitness, weights=(1.0,))
creator.create("LightAndRich", base.Fitness, weights=(-1.0, 2.0))
creator.create("LeastOfThree", base.Fitness, weights=(-1.0,) * 3)
creator.create("Bag", set, fitness=creator.LightAndRich)
creator.create("Circuit", gp.PrimitiveTree, fitness=creator.Most)
creator.create("Curve", gp.PrimitiveTree, fitness=creator.Least)
creator.create("Agent", array.array, typecode="d", fitness=creator.Least)
creator.create("Bird", np.ndarray, fitness=creator.Least, speed=None, best=None)
creator.create("Point", list, fitness=creator.Least)
creator.create("Design", list, fitness=creator.LeastOfThree)


def bowl(point):
    return (sum((gene - 1) ** 2 for gene in point),)


def with_population(kind, initialiser, *arguments):
    toolbox = base.Toolbox()
    toolbox.register("individual", initialiser, kind, *arguments)
    toolbox.register("population", tools.initRepeat, list, toolbox.individual)
    return toolbox


GOODS = [(3, 4), (4, 5), (2, 3), (5, 8), (9, 10), (1, 1), (6, 7), (7, 11)]
CAPACITY = 15


def knapsack():
    def weigh(bag):
        weight, worth = (sum(GOODS[item][column] for item in bag) for column in (0, 1))
        return (weight, worth) if weight <= CAPACITY else (100, 0)

    def share_out(one, other):
        for item in one ^ other:
            if random.random() < 0.5:
                one ^= {item}
                other ^= {item}
        return one, other

    def repack(bag):
        bag.pop() if bag and random.random() < 0.5 else bag.add(random.randrange(len(GOODS)))
        return (bag,)

    toolbox = with_population(creator.Bag, tools.initRepeat, partial(random.randrange, len(GOODS)), 2)
    toolbox.register("evaluate", weigh)
    toolbox.register("mate", share_out)
    toolbox.register("mutate", repack)
    toolbox.register("select", tools.selNSGA2)
    return toolbox


def trees(kind, pset, score):
    toolbox = with_population(kind, tools.initIterate, partial(gp.genHalfAndHalf, pset, 1, 3))
    toolbox.register("compile", gp.compile, pset=pset)
    toolbox.register("evaluate", lambda tree: (score(toolbox.compile(tree)),))
    toolbox.register("select", tools.selTournament, tournsize=4)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("branch", gp.genGrow, min_=0, max_=2)
    toolbox.register("mutate", gp.mutUniform, expr=toolbox.branch, pset=pset)
    for slot in "mate", "mutate":
        toolbox.decorate(slot, gp.staticLimit(operator.attrgetter("height"), 6))
    return toolbox


def gates():
    pset = gp.PrimitiveSet("gates", 3, "bit")
    for gate in operator.and_, operator.or_, operator.xor:
        pset.addPrimitive(gate, 2)
    pset.addTerminal(1)
    return pset


def even_rows_right(circuit):
    return sum(circuit(*bits) == (sum(bits) + 1) % 2 for bits in product((0, 1), repeat=3))


def parity():
    return trees(creator.Circuit, gates(), even_rows_right)


def typed():
    pset = gp.PrimitiveSetTyped("rule", [float, float], bool)
    pset.renameArguments(ARG0="width", ARG1="height")
    pset.addPrimitive(operator.lt, [float, float], bool)
    pset.addPrimitive(operator.and_, [bool, bool], bool)
    pset.addPrimitive(operator.add, [float, float], float)
    pset.addTerminal(True, bool)
    pset.addEphemeralConstant("level", partial(random.uniform, 0, 2), float)
    shapes = list(product(np.linspace(0, 1, 5).tolist(), repeat=2))
    return trees(creator.Circuit, pset, lambda rule: sum(rule(w, h) == (w + h < 0.9) for w, h in shapes))


def regression():
    pset = gp.PrimitiveSet("curve", 1)
    pset.renameArguments(ARG0="x")
    for function in operator.add, operator.sub, operator.mul:
        pset.addPrimitive(function, 2)
    pset.addEphemeralConstant("small", partial(random.randint, -1, 1))
    return trees(creator.Curve, pset, lambda f: sum((f(x) - x**3 - x) ** 2 for x in range(-3, 4)))


DE_LOOP = {"operators.survive.use": "replace_parents", "population.parents_compete": True}


def differential():
    def trial(agent, population, scale):
        origin, one, other = random.sample(population, 3)
        for gene in random.sample(range(len(agent)), 2):
            agent[gene] = origin[gene] + scale * (one[gene] - other[gene])
        return (agent,)

    toolbox = with_population(creator.Agent, tools.initRepeat, partial(random.uniform, -3, 3), 3)
    toolbox.register("mutate", trial, scale=0.6)
    toolbox.register("evaluate", bowl)
    return toolbox


def swarm():
    def hatch(kind):
        bird = kind(np.random.uniform(-3, 3, 3))  # noqa: NPY002
        bird.speed = np.zeros(3)
        return bird

    def fly(bird, population):
        if bird.best is None or bird.fitness > bird.best.fitness:
            bird.best = creator.Bird(bird)
            bird.best.fitness.values = bird.fitness.values
        leader = max(
            (other if other.best is None else other.best for other in population), key=lambda b: b.fitness
        )
        own, social = np.random.uniform(0, 1.5, (2, 3))  # noqa: NPY002
        bird.speed = 0.6 * bird.speed + own * (bird.best - bird) + social * (leader - bird)
        bird += bird.speed
        return (bird,)

    toolbox = with_population(creator.Bird, hatch)
    toolbox.register("mutate", fly)
    toolbox.register("evaluate", bowl)
    return toolbox


def strategy(sigma=1.0):
    toolbox, own = base.Toolbox(), cma.Strategy([3.0] * 3, sigma, lambda_=12)
    toolbox.register("generate", own.generate, creator.Point)
    toolbox.register("update", own.update)
    toolbox.register("evaluate", bowl)
    return toolbox


def many_objectives():
    def on_a_plane(x):
        return tuple((1 + x[2] ** 2) * share for share in (x[0] * x[1], x[0] * (1 - x[1]), 1 - x[0]))

    toolbox, box = with_population(creator.Design, tools.initRepeat, random.random, 3), {"low": 0, "up": 1}
    toolbox.register("evaluate", on_a_plane)
    toolbox.register("mate", tools.cxSimulatedBinaryBounded, eta=20, **box)
    toolbox.register("mutate", tools.mutPolynomialBounded, eta=20, indpb=0.3, **box)
    toolbox.register("select", tools.selNSGA3, ref_points=tools.uniform_reference_points(3, 4))
    return toolbox
