import tracemalloc
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evoframe
from evoframe import Dataset
from evoframe_gabp.cells import Grid
from evoframe_gabp.division import choose, divide, family
from evoframe_gabp.problem import NetworkProblem
from evoframe_gabp.weights import Weights

generators = st.integers(0, 999).map(np.random.default_rng)
X = np.random.default_rng(0).uniform(-1, 1, (60, 2))
DATA = Dataset.of(X, np.sin(3 * X[:, 0]) + X[:, 1])
BRIEF = {"stop.generations": 8, "operators.seeding.iterations": 20, "operators.final.iterations": 20}


@given(generators, st.integers(1, 30), st.integers(1, 8), st.sampled_from(["random", "k-means"]))
def test_the_subsets_partition_the_samples(rng, rows, subsets, split):
    labels = divide(rng, rng.integers(3, size=(rows, 2)).astype(float), subsets, split)
    sizes = np.bincount(labels)
    assert len(labels) == rows and sizes.all() and len(sizes) <= subsets
    if split == "random":
        assert len(sizes) == min(rows, subsets) and np.ptp(sizes) <= 1


def test_k_means_separates_clusters():
    labels = divide(
        np.random.default_rng(0), np.array([[0.0], [0.1], [0.2], [9], [9.1], [9.2]]), 2, "k-means"
    )
    assert labels.tolist() in ([0, 0, 0, 1, 1, 1], [1, 1, 1, 0, 0, 0])


@given(generators, st.integers(1, 6))
def test_the_family_is_a_monoid_under_union(rng, subsets):
    members = [frozenset(np.flatnonzero(row)) for row in family(rng, subsets)]
    assert len(members) == len(set(members)) == 2**subsets
    assert (members[0], members[-1]) == (frozenset(), frozenset(range(subsets)))
    assert {op for a, b in product(members, repeat=2) for op in (a | b, a & b)} == set(members)


def test_a_large_family_is_sampled():
    members = family(np.random.default_rng(0), 32)
    assert len(np.unique(members, axis=0)) == 64 and members[-1].all()


def test_the_seeds_are_the_best_and_then_the_best_left_for_each_subset():
    by_subset = np.array([[0, 9, 9, 1, 2], [0, 9, 5, 1, 2]])
    assert choose(np.array([1, 0, 2, 3, 4]), by_subset, 4) == [1, 0, 3, 4]


@given(generators, st.floats(0.01, 1e4))
def test_encoding_round_trips_once_the_bounds_are_widened(rng, scale):
    representation = Weights(NetworkProblem(DATA, 1, hidden=[3, 2]))
    memory, weights = representation.start(rng), scale * representation.architecture.small_weights(rng, 3)
    representation.widen_for(weights, memory)
    genomes = representation.encode(weights, memory)
    assert np.abs(genomes).max() <= representation.bound
    layers = representation.architecture.layers(representation.decode(genomes, memory))
    assert np.array_equal(np.hstack([layer.reshape(3, -1) for layer in layers]), weights)


@given(generators, st.sampled_from([1, 2, 3, 100]), st.integers(1, 3), st.integers(1, 8))
def test_an_immigrant_lands_in_an_unvisited_cell_while_one_exists(rng, genes, divisions, count):
    grid, visited, seen = Grid(genes, divisions, 2.0), np.empty(0, np.int64), set()
    for _ in range(12):
        genomes = grid.draw_unvisited(rng, count, visited)
        assert genomes.shape == (count, genes) and np.abs(genomes).max() <= 2
        cells = set(map(tuple, ((genomes + 2) * divisions // 4).tolist()))
        assert len(cells - seen) == min(count, divisions**genes - len(seen))
        visited, seen = grid.marked(visited, genomes), seen | cells
        assert len(visited) == len(seen)


@given(
    st.integers(0, 99), st.integers(3, 20), st.sampled_from([None, "seeding", "immigrants", "mate", "final"])
)
def test_size_and_bounds_hold_and_the_best_never_gets_worse(seed, size, without):
    overrides = BRIEF | {"population.size": size} | ({f"operators.{without}.rate": 0} if without else {})
    populations = []
    watch = lambda progress: populations.append(progress.population)  # noqa: E731
    result = evoframe.run("genetic-bp", DATA, overrides=overrides, seed=seed, callback=watch)
    populations.append(result.population)
    assert {len(population) for population in populations} == {size}
    assert max(np.abs(population.genomes).max() for population in populations) <= 5
    assert (np.diff([population.costs.min() for population in populations]) <= 0).all()
    assert result.model.loss == pytest.approx(result.value * DATA.target.var())


def test_the_fast_recipe_finds_a_rare_optimum_of_the_published_example():
    def surface(a, b):
        bowls = 0.1 * np.exp((2 * a - 0.5) ** 2) + 0.1 * np.exp((2 * b - 0.5) ** 2)
        return bowls + np.sin(2 * np.pi * a) - np.cos(2 * np.pi * b) - (a - 0.75) ** 2 - (b - 0.25) ** 2

    grid, fresh = np.array(list(product(np.linspace(0, 1, 21), repeat=2))), (X + 1) / 2
    data = Dataset.of(grid, surface(*grid.T))
    model = evoframe.run("genetic-bp-fast", data, overrides={"problem.hidden": [5]}, seed=0).model
    assert np.sqrt(np.mean((model.predict(fresh) - surface(*fresh.T)) ** 2)) < 0.01


def test_memory_follows_the_data_and_the_population_not_their_product():
    rows = np.random.default_rng(0).normal(size=(100_000, 2))
    problem = NetworkProblem(Dataset.of(rows, rows[:, 0]), 1, hidden=[98, 98])
    weights = problem.architecture.small_weights(np.random.default_rng(0), 2)
    assert weights.shape[1] > 10_000
    tracemalloc.start()
    problem.whole.with_gradients(weights)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6  # one network's signals on every row would take 160 MB
