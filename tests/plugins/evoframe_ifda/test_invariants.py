"""The invariants, checked here by rules of our own over random primitives, sizes and chains of operators."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from depth import examples
from evoframe import Dataset, PluginError, build_toolbox
from evoframe.formula import STANDARD, evaluate
from evoframe_ifda.antibodies import POOL, Antibodies

SLOTS = ["mutate", "mhc_replace", "mhc_insert", "shift", "exchange", "renew_mhc", "renew_pool"]
# Rounding errors stay small through these, so that values can be compared.
SMOOTH = ["add", "sub", "mul", "square", "tanh", "atan", "abs", "min", "max", "where"]
TABLE = np.random.default_rng(0).uniform(-1, 1, (7, 3))


def evolved(tables, columns, slots, seed):
    """Yields the search and its antibodies, at first and after each operator."""
    toolbox = build_toolbox(
        "ifda-1", Dataset.of(TABLE[:, :columns], TABLE[:, 0]), overrides=tables, seed=seed
    )
    search, rng = toolbox.search, toolbox.search.state.rng
    antibodies = search.representation.sample(rng, 12, search.state.memory)
    yield search, antibodies
    for slot in slots:
        if slot.startswith("renew"):
            getattr(toolbox, slot)(antibodies.copy(), costs=rng.random((12, 1)))
        else:
            antibodies = getattr(toolbox, slot).func.apply(rng, antibodies)
        yield search, antibodies


def interpret(symbols, indices, primitives, pool):
    symbol = next(symbols)
    if symbol < len(primitives):
        primitive = primitives[symbol]
        return primitive.value(
            *[interpret(symbols, indices, primitives, pool) for _ in range(primitive.arity)]
        )
    return TABLE[:, symbol - len(primitives)] if symbol < len(primitives) + 3 else pool[next(indices)]


chains = st.lists(st.sampled_from(SLOTS), max_size=12)


@examples(80)
@given(Antibodies.strategy(), st.integers(1, 3), chains, st.integers(0, 99))
def test_every_chain_of_operators_keeps_the_invariants(tables, columns, slots, seed):
    arities = [STANDARD[name].arity for name in tables["problem"]["primitives"]]
    operators = tables["representation"]["operators"]
    length = max(arities) * operators + 1
    for search, antibodies in evolved(tables, columns, slots, seed):
        assert antibodies.shape == (12, 2 * length - operators)
        symbols, indices = np.split(antibodies, [length], axis=1)
        assert ((symbols < len(arities)).sum(axis=1) == operators).all()
        assert (symbols[:, 0] < len(arities)).all()
        assert antibodies.min() >= 0 and symbols.max() <= len(arities) + columns
        assert indices.max() < len(search.state.memory[POOL])

        programs = search.representation.decode(antibodies, search.state.memory)
        open_places = 1 + np.cumsum(np.array([*arities, 0, 0, 0, 0])[symbols] - 1, axis=1)
        assert (open_places == 0).any(axis=1).all()
        assert programs.lengths.tolist() == ((open_places == 0).argmax(axis=1) + 1).tolist()


@given(
    st.lists(st.sampled_from(SMOOTH), min_size=1, unique=True), st.integers(1, 8), chains, st.integers(0, 99)
)
def test_the_compiled_result_equals_an_independent_evaluation(names, operators, slots, seed):
    tables = {"problem.primitives": names, "representation.operators": operators}
    *_, (search, antibodies) = evolved(tables, 3, slots, seed)
    primitives, pool = [STANDARD[name] for name in names], search.state.memory[POOL]
    programs = search.representation.decode(antibodies, search.state.memory)
    for antibody, values in zip(
        antibodies, evaluate(programs, TABLE.T, search.problem.primitives), strict=True
    ):
        symbols, indices = np.split(antibody, [search.representation.layout.length])
        expected = interpret(iter(symbols), iter(indices), primitives, pool)
        np.testing.assert_allclose(values, expected, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize(
    ("genome", "fault"),
    [
        ([0, 0, 0, 0, 0], "it has 3 operators, not 1"),
        ([0, 99, 1, 0, 0], "a symbol is not in the alphabet"),
        ([0, 2, 1, 10, 0], "an index is not in the pool"),
        ([0, 2, 1, -1, 0], "an index is not in the pool"),
    ],
)
def test_an_antibody_that_cannot_be_read_is_refused_with_its_fault(genome, fault):
    overrides = {"problem.primitives": ["add"], "representation.operators": 1}
    toolbox = build_toolbox("ifda-1", Dataset.of([1, 2], [1, 2]), overrides=overrides)
    with pytest.raises(PluginError, match=fault):
        toolbox.evaluate(genome)
