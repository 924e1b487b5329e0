"""What each operator does. That it keeps genomes valid is checked by `evoframe.testing`."""

import numpy as np
import pytest

from evoframe_classic import crossovers, draws, mutations, orderings
from evoframe_classic.vectors import Integers, Reals

COUNT, SIZE = 2000, 10
ORDERS = np.tile(np.arange(SIZE), (COUNT, 1))
ZEROS, ONES = np.zeros((COUNT, SIZE)), np.ones((COUNT, SIZE))
REALS = Reals(None, size=SIZE, low=-10, high=10)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("dtype", [float, int])
@pytest.mark.parametrize(
    ("cross", "cuts"),
    [(crossovers.one_point_crossover, {1}), (crossovers.two_point_crossover, {0, 1, 2})],
)
def test_point_crossovers_swap_runs(rng, cross, cuts, dtype):
    daughters, sons = cross(rng, ZEROS.astype(dtype), ONES.astype(dtype))
    assert (daughters + sons == 1).all()
    assert set(np.abs(np.diff(daughters)).sum(axis=1)) == cuts


def test_sbx_has_the_published_spread(rng):
    daughters, sons = crossovers.sbx_crossover(rng, ZEROS, ONES, eta=2, gene_rate=1)
    spreads = np.abs(daughters - sons)
    assert daughters + sons == pytest.approx(ONES)
    assert [(spreads < 0.5).mean(), (spreads > 2).mean()] == pytest.approx([0.5**4, 0.5**4], abs=0.01)


def test_heuristic_crossover_steps_past_the_better_parent_or_gives_the_worse(rng):
    costs = np.ones((COUNT, 1)), np.zeros((COUNT, 1))
    children, better = crossovers.heuristic_crossover(rng, ZEROS, ONES, costs=costs, representation=REALS)
    assert (better == 1).all()
    assert (children.min(), children.max()) == pytest.approx((1, 2), abs=0.01)
    children, _ = crossovers.heuristic_crossover(rng, ZEROS, 10 * ONES, costs=costs, representation=REALS)
    assert (children == 0).all()


def test_non_uniform_mutation_moves_one_gene_less_and_less(rng):
    for progress in (0, 0.5, 1):
        mutants = mutations.non_uniform_mutation(rng, ZEROS, representation=REALS, progress=progress)
        assert np.count_nonzero(mutants, axis=1).max() <= 1
        assert (-mutants.min(), mutants.max()) == pytest.approx([10 * (1 - progress) ** 3] * 2, rel=0.02)


def test_sbx_crosses_genes_at_its_rate_and_to_either_side(rng):
    daughters, _ = crossovers.sbx_crossover(rng, ZEROS, ONES, gene_rate=0.3)
    assert [(daughters != 0).mean(), (daughters > 0.5).mean()] == pytest.approx([0.3, 0.15], abs=0.01)
    assert not crossovers.sbx_crossover(rng, ZEROS, ONES, gene_rate=0)[0].any()


def test_every_cell_has_the_same_chance_and_comes_once(rng):
    picks = [draws.random_cells(rng, ZEROS[:2], 0.6) for _ in range(COUNT)]
    assert all(len(set(cells)) == len(cells) for cells in picks)
    assert np.bincount(np.concatenate(picks)) / COUNT == pytest.approx([0.6] * 2 * SIZE, abs=0.04)


def test_genes_are_brought_within_bounds():
    genomes = np.array([[np.nan, -np.inf, np.inf, 11, 3] * 2])
    assert REALS.confine(genomes).tolist() == [[-10, -10, 10, 10, 3] * 2]


def test_mutations_change_genes_at_their_rate(rng):
    whole = ZEROS.astype(int)
    assert mutations.flip_mutation(rng, whole).mean() == pytest.approx(1 / SIZE, rel=0.1)
    assert mutations.flip_mutation(rng, whole, gene_rate=1).all()
    assert set(mutations.creep_mutation(rng, whole, step=2, gene_rate=1).flat) == {-2, -1, 1, 2}
    integers = Integers(None, size=SIZE, low=-1, high=1)
    assert set(mutations.uniform_mutation(rng, whole, representation=integers).flat) == {-1, 0, 1}
    noise = mutations.gaussian_mutation(rng, ZEROS, representation=REALS, sigma=0.01, gene_rate=1)
    assert noise.std() == pytest.approx(0.2, rel=0.05)
    steps = mutations.polynomial_mutation(rng, ZEROS, representation=REALS, eta=8, gene_rate=1)
    assert np.abs(steps).mean() == pytest.approx(20 / (8 + 2), rel=0.05)


@pytest.mark.parametrize(
    ("cross", "expected"),
    [
        (orderings.order_crossover, [5, 0, 2, 3, 4, 1]),
        (orderings.pmx_crossover, [2, 1, 0, 4, 3, 5]),
    ],
)
def test_worked_examples_of_crossing_orders(rng, monkeypatch, cross, expected):
    monkeypatch.setattr(orderings, "random_runs", lambda *_: (np.array([2]), np.array([3])))
    daughters, _ = cross(rng, np.array([[0, 1, 2, 3, 4, 5]]), np.array([[3, 5, 0, 4, 2, 1]]))
    assert daughters.tolist() == [expected]


def test_cycle_crossover_leaves_each_gene_where_a_parent_had_it(rng):
    fathers = rng.permuted(ORDERS, axis=1)
    daughters, sons = orderings.cycle_crossover(rng, ORDERS, fathers)
    assert (((daughters == ORDERS) & (sons == fathers)) | ((daughters == fathers) & (sons == ORDERS))).all()
    assert ((daughters != ORDERS).any(axis=1) & (daughters != fathers).any(axis=1)).mean() > 0.5


@pytest.mark.parametrize(
    ("mutate", "neighbours"),
    [
        (orderings.swap_mutation, {"1023", "2103", "3120", "0213", "0321", "0132"}),
        (orderings.inversion_mutation, {"1023", "2103", "3210", "0213", "0321", "0132"}),
        (
            orderings.insertion_mutation,
            {"1023", "1203", "1230", "0213", "0231", "2013", "0132", "3012", "0312"},
        ),
    ],
)
def test_every_neighbouring_order_is_reached(rng, mutate, neighbours):
    assert {"".join(map(str, order)) for order in mutate(rng, ORDERS[:200, :4])} == neighbours
