"""The published examples, all on antibody A. An operator is run on many copies to see all that it can do."""

from collections import Counter

import numpy as np
import pytest

from evoframe import Dataset, build_toolbox
from evoframe_ifda.antibodies import POOL
from evoframe_ifda.fragments import mhc_set, stored

A = "Q / * x * - ? x ? ? x"
A_INDICES = [2, 3, 1, 3, 7, 8]
A_POOL = [1.5, 2.34, 5.6, 0.8, 1.2, 3.14, 9.36, 10]
X = np.array([0.5, 1.0, 2.0])


class Example:
    def __init__(self, recipe="ifda-1", **overrides):
        overrides = {"representation.operators": 5, "representation.pool_size": 8, **overrides}
        self.toolbox = build_toolbox(recipe, Dataset.of(X, X, names=["x"]), overrides=overrides, seed=0)
        self.representation = self.toolbox.search.representation
        self.alphabet = self.representation.alphabet
        self.memory = self.toolbox.search.state.memory
        self.memory[POOL] = np.array(A_POOL)

    def antibodies(self, *regions, indices=A_INDICES):
        return np.array([[*self.alphabet.read(g), *np.subtract(indices, 1)] for g in regions], np.int32)

    def set_fragments(self, strengths):
        self.memory.update(stored({self.alphabet.read(text): value for text, value in strengths.items()}))

    def fragments(self):
        return {self.alphabet.write(fragment): value for fragment, value in mhc_set(self.memory).items()}

    def apply(self, slot, antibodies, **keywords):
        return getattr(self.toolbox, slot).func.apply(self.toolbox.search.state.rng, antibodies, **keywords)

    def children(self, slot, count=20_000):
        return self.apply(slot, self.antibodies(A).repeat(count, axis=0))

    def regions(self, slot):
        return Counter(self.alphabet.write(child[:11]) for child in self.children(slot).tolist())

    def shapes(self, slot, start, fragment):
        """Children with the fragment at `start`, with `o` for an operator and `t` for a terminal."""
        self.set_fragments({fragment: 1.0})
        symbols = list(self.alphabet.read(fragment))
        children = self.children(slot, 2000)[:, :11]
        children = children[(children[:, start - 1 : start - 1 + len(symbols)] == symbols).all(axis=1)]
        return {"".join(row) for row in np.where(children < self.alphabet.first_terminal, "o", "t")}


@pytest.fixture
def example():
    return Example()


def test_a_is_valid_and_leaves_its_last_symbol_unexpressed(example):
    antibody = example.antibodies(A)
    assert not list(example.representation.violations(antibody[0], example.memory))
    assert example.representation.describe(antibody[0], example.memory) == f"{A} | 2 3 1 3 7 8"
    assert example.representation.decode(antibody, example.memory).lengths.tolist() == [10]


def test_a_decodes_to_the_published_formula_and_is_scored_by_its_squared_errors(example):
    expected = np.sqrt(X * ((2.34 - X) * 5.6) / 1.5)
    (cost,) = example.toolbox.evaluate(example.antibodies(A)[0].tolist())
    assert cost == pytest.approx(((expected - X) ** 2).sum(), rel=1e-12)


def test_mutation_of_points_3_and_8(example):
    assert "Q / x x * - ? / ? ? x" in example.regions("mutate")


def test_mutation_changes_its_points_and_no_others(example):
    changed = example.children("mutate") != example.antibodies(A)
    assert set(changed.sum(axis=1)) == {2}
    assert changed.any(axis=0).all()


def test_replacement_at_1_makes_the_terminal_nearest_the_start_an_operator(example):
    example.set_fragments({"E - x": 1.0})
    at_1 = {region for region in example.regions("mhc_replace") if region.startswith("E - x")}
    assert at_1 == {f"E - x {operator} * - ? x ? ? x" for operator in "+-*/^QE"}


def test_insertion_at_5_makes_positions_8_and_9_terminals(example):
    example.set_fragments({"E - x": 1.0})
    at_5 = {region for region in example.regions("mhc_insert") if region[8:13] == "E - x"}
    assert at_5 == {f"Q / * x E - x {a} {b} ? x" for a in "x?" for b in "x?"}


@pytest.mark.parametrize("slot", ["mhc_replace", "mhc_insert"])
@pytest.mark.parametrize(
    ("fragment", "starts"), [("E + x", range(1, 10)), ("x + E", range(2, 10)), ("E + E + E", [1])]
)
def test_where_a_fragment_may_start(example, slot, fragment, starts):
    example.set_fragments({fragment: 1.0})
    found = {region.find(fragment) // 2 + 1 for region in example.regions(slot)}
    assert found == set(starts)


def test_repair_looks_to_the_left_when_it_must_and_spares_the_root(example):
    assert example.shapes("mhc_replace", 8, "+ + + +") == {"ottttttoooo"}


def test_fragments_are_drawn_by_strength(example):
    example.set_fragments({"+ + x": 3.0, "^ ^ x": 1.0, "E E x": 0.0})
    regions = example.regions("mhc_insert")
    shares = [sum(n for g, n in regions.items() if f in g) / regions.total() for f in example.fragments()]
    assert shares == pytest.approx([0.75, 0.25, 0], abs=0.02)


def test_shift_of_3_to_5_to_position_2(example):
    assert "Q * x * / - ? x ? ? x" in example.regions("shift")


def test_exchange_of_3_and_7(example):
    assert "Q / ? x * - * x ? ? x" in example.regions("exchange")


@pytest.mark.parametrize("slot", ["shift", "exchange"])
def test_shift_and_exchange_reorder_one_region_or_the_other(example, slot):
    children, parent = example.children(slot), example.antibodies(A)
    changed = []
    for region in slice(11), slice(11, None):
        assert (np.sort(children[:, region]) == np.sort(parent[:, region])).all()
        changed.append((children[:, region] != parent[:, region]).any(axis=1))
    assert changed[0].any() and changed[1].any() and not (changed[0] & changed[1]).any()


def test_the_candidates_from_a(example):
    example.set_fragments({})
    example.apply("renew_mhc", example.antibodies(A), costs=np.array([[1.0]]))
    assert example.fragments() == dict.fromkeys(["Q / *", "/ * x", "* x *", "* - ?", "- ? x"], 0.5)


def test_renewal_keeps_the_strongest_by_the_fitness_of_the_good_antibodies():
    example = Example(**{"representation.mhc_size": 3})
    example.set_fragments({"E E E": 9.0, "x * - ?": 1.0})
    antibodies = example.antibodies(A, "+ + x x * - ? x * - ?", "E E E E E x x x x x x")
    example.apply("renew_mhc", antibodies, costs=np.array([[1.0], [3.0], [4.0]]), good=0.67)
    assert example.fragments() == {"x * - ?": 0.75, "* - ?": 0.75, "- ? x": 0.75}
    rows = example.representation.details(example.memory)["Strongest fragments"]
    assert rows[0] == {"fragment": "x * - ?", "share of strength": pytest.approx(1 / 3)}


def test_the_more_good_antibodies_use_a_constant_the_less_it_mutates(example):
    # Of the three good ones, all use constants 2 and 3, and one uses 1. Index 7 is never expressed.
    antibodies = np.vstack([example.antibodies(A), example.antibodies(A, A, indices=[2, 3, 3, 7, 7, 7])])
    antibodies = np.vstack([antibodies, example.antibodies(A, indices=[4] * 6)])
    costs, changes = np.arange(4.0)[:, None], []
    for _ in range(800):
        example.memory[POOL] = np.array(A_POOL)
        stale = example.apply("renew_pool", antibodies, costs=costs, good=0.75)
        changes.append(changed := example.memory[POOL] != A_POOL)
        assert stale.tolist() == [changed[:3].any(), *[changed[1:3].any()] * 2, changed[3]]
    assert np.mean(changes, axis=0) == pytest.approx([1 / 2, 1 / 4, 1 / 4, 1, 1, 1, 1, 1], abs=0.06)
