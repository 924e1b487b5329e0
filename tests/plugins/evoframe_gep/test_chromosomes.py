import math
import random
from functools import reduce

import numpy as np
import pytest
from deap import algorithms, tools
from hypothesis import given
from hypothesis import strategies as st

from depth import examples
from evoframe import Dataset, PluginError, RecipeError, build_toolbox, run
from evoframe.formula import STANDARD, Constant, Variable, call, write
from evoframe_gep import evoframe_operators
from evoframe_gep.chromosomes import Chromosomes

X = np.linspace(0.5, 4, 20)
CUBIC = Dataset.of(X, X**3 + X, names=["x"])


def read_gene(gene, primitives, head, tail):
    """A gene's tree over one column, built level by level with no help from the plugin."""
    constants = iter([gene[head + 2 * tail + int(index)] for index in gene[head + tail : head + 2 * tail]])
    symbols = iter(gene[: head + tail].astype(int) - len(primitives))

    def level(width):
        nodes = [next(symbols) for _ in range(width)]
        nodes = [primitives[s] if s < 0 else Constant(next(constants)) if s else Variable(0) for s in nodes]
        below = iter(level(sum(getattr(node, "arity", 0) for node in nodes)) if nodes else [])
        return [
            call(node.name, *[next(below) for _ in range(node.arity)]) if node in primitives else node
            for node in nodes
        ]

    return level(1)[0]


@examples(60)
@given(
    Chromosomes.strategy(), st.lists(st.sampled_from(evoframe_operators()), max_size=12), st.integers(0, 99)
)
def test_every_chain_of_operators_keeps_the_invariants_and_decodes_level_by_level(tables, chain, seed):
    search = build_toolbox("gep", CUBIC, overrides=tables, seed=seed).search
    representation, rng, sizes = search.representation, search.state.rng, tables["representation"]
    primitives = [STANDARD[name] for name in tables["problem"]["primitives"]]
    head, pool = sizes["head"], max(2, sizes["pool_size"])
    tail = head * (max(primitive.arity for primitive in primitives) - 1) + 1

    chromosomes = representation.sample(rng, 8, {})
    for step in chain:
        keywords = {} if step.name == "gene_transposition" else {"representation": representation}
        parents = np.split(chromosomes, 2) if step.role == "mate" else [chromosomes]
        chromosomes = np.reshape(step(rng, *parents, **keywords), chromosomes.shape)
        assert chromosomes.shape == (8, sizes["genes"], head + 2 * tail + pool)
        heads, tails, indices, _ = np.split(chromosomes, np.cumsum([head, tail, tail]), axis=2)
        assert set(heads.flat) <= set(range(len(primitives) + 2))
        assert set(tails.flat) <= {len(primitives), len(primitives) + 1}
        assert set(indices.flat) <= set(range(pool))

    programs = representation.decode(chromosomes, {})
    for row, chromosome in enumerate(chromosomes):
        trees = [read_gene(gene, primitives, head, tail) for gene in chromosome]
        assert programs.tree(row, STANDARD) == reduce(lambda a, b: call(sizes["linker"], a, b), trees)


def test_the_published_example():
    data = Dataset.of(np.ones((1, 5)), [1], names=list("abcde"))
    representation = build_toolbox("gep", data, overrides={"representation.genes": 1}).search.representation
    gene = np.zeros((1, 1, 30))
    gene[0, 0, :13] = representation.alphabet.read("+ / Q * c - a b d e a a a")
    assert write(representation.decode(gene, {}).tree(0, STANDARD), data.names) == "a*b/c + sqrt(d - e)"
    assert representation.describe(gene[0], {}) == "[+ / Q * c - | a b d e a a a | 1 1 1 1 1 1 1]"


def test_the_baseline_settings():
    toolbox = build_toolbox("gep", CUBIC, seed=0)
    chromosomes = np.array(toolbox.population())
    assert chromosomes.shape == (300, 3, 6 + 7 + 7 + 10)
    assert (chromosomes[..., 20:22] == [math.e, math.pi]).all() and abs(chromosomes[..., 22:]).max() <= 1


@pytest.mark.parametrize("linker", ["add", "mul"])
@pytest.mark.parametrize("genes", [1, 2, 3, 5])
def test_any_number_of_genes_runs_and_exports(genes, linker):
    overrides = {"representation": {"genes": genes, "linker": linker}, "stop.generations": 20}
    result = run("gep", CUBIC, overrides=overrides, seed=0)
    formula = result.model.formula
    assert result.value < CUBIC.target.var() * CUBIC.rows / 20
    assert float(formula.to_sympy().subs(dict.fromkeys(formula.to_sympy().free_symbols, 2))) == pytest.approx(
        formula.predict([[2.0]])[0]
    )


def test_it_finds_a_cubic():
    assert run("gep", CUBIC, seed=0).model.predict([[10.0]]) == pytest.approx([1010])


def test_it_shares_the_constant_tuning():
    overrides = {"operators": {"linear_scaling": {}, "levenberg_marquardt": {"rate": 0.05}}}
    result = run("gep", Dataset.of(X, 40 + 123.4 * X**2), overrides=overrides, seed=0)
    assert result.model.predict([[10.0]]) == pytest.approx([12380])


def test_stock_easimple_runs_on_the_toolbox_with_a_stock_crossover_of_whole_genes():
    toolbox = build_toolbox("gep", CUBIC, seed=0)
    random.seed(0)
    population = toolbox.population(n=40)
    at_first = np.median([toolbox.evaluate(individual) for individual in population])
    algorithms.eaSimple(population, toolbox, 0.5, 0.3, 3, verbose=False)
    toolbox.register("mate", tools.cxOnePoint)
    algorithms.eaSimple(population, toolbox, 0.5, 0.3, 3, verbose=False)
    assert np.median([individual.fitness.values for individual in population]) < at_first / 2


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"representation.linker": "sqrt"}, "those are add, sub, mul, div, pow"),
        ({"problem.primitives": ["mul"]}, "'add' is not an allowed primitive"),
        ({"representation.genes": 0}, "representation.genes"),
        ({"problem.hints": ["x^2"]}, "no way to use hints"),
        ({"operators.mhc_insert": {}}, "does not suit the representation 'chromosome'"),
    ],
)
def test_what_cannot_work_is_refused_before_the_search(overrides, message):
    with pytest.raises(RecipeError, match=message):
        build_toolbox("gep", CUBIC, overrides=overrides)


@pytest.mark.parametrize(
    ("gene", "fault"),
    [
        ([0, 0, 0, 0, 0, 1, 1], "a tail has a symbol that is not a terminal"),
        ([math.nan, 1, 1, 0, 0, 1, 1], "a head has a symbol that is not in the alphabet"),
        ([0, 2, 1, 2, 0, 1, 1], "a Dc index is out of range"),
    ],
)
def test_a_chromosome_that_cannot_be_read_is_refused_with_its_fault(gene, fault):
    overrides = {"problem.primitives": ["add"], "representation": {"genes": 1, "head": 1, "pool_size": 2}}
    with pytest.raises(PluginError, match=fault):
        build_toolbox("gep", CUBIC, overrides=overrides).evaluate([[*map(float, gene)]])
