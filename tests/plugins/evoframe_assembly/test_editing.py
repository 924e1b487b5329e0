"""Mutating flat programs, and finding exact ratios of polynomials."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from depth import examples
from evoframe.formula import SQUARED, VARIABLE, Call, PrimitiveSet, Programs, from_tree, parse, walk
from evoframe_assembly import tuning
from evoframe_assembly.assembling.rationals import as_rational
from evoframe_assembly.context import Context, at_work
from evoframe_assembly.editing.mutation import HEAD, Mutation
from evoframe_assembly.normalising import normal
from evoframe_assembly.refining.batches import values_of
from small_fits import problem_for, table


@pytest.mark.parametrize("allowed", ["add mul", "add sub mul div pow exp sin", "add mul where cbrt"])
@examples(5)
@given(seed=st.integers(0, 2**32))
def test_children_are_whole_programs_of_allowed_primitives_and_offered_leaves(allowed, seed):
    primitives, rng = PrimitiveSet(allowed.split()), np.random.default_rng(seed)
    mutation, pool = Mutation(primitives), Programs.from_trees([parse("2*x + 3", ["x"])], primitives)
    for _ in range(25):
        longest = pool.lengths.argsort()[-20:]
        pool = mutation.children(rng, pool, rng.choice(longest, 60), np.array([0, 4]))
    assert tuning.POOL_WIDTH / 2 < pool.lengths.max() <= tuning.POOL_WIDTH
    assert set(pool.values[pool.used & (pool.codes == VARIABLE)]) <= {0, 4}
    for row in range(len(pool)):
        nodes = list(walk(pool.tree(row, primitives)))
        assert len(nodes) == pool.lengths[row]
        assert (nodes[HEAD - 1].value, nodes[-1].value) == (2, 3)
        assert {node.primitive for node in nodes if isinstance(node, Call)} <= set(allowed.split())


def rationals(law, host):
    context = Context(problem_for(table(law, "xzw", rows=250))).under_only(SQUARED)
    rng, form = np.random.default_rng(0), normal(from_tree(parse(host, list("xzw"))))
    with at_work():
        found = [each for _ in range(10) for each in as_rational(rng, form, [], context.data, context)]
        return [values_of(normal(each), context.data, context) for each in found], context.data.target


@pytest.mark.parametrize(
    ("law", "host"),
    [
        ("(x*z - 0.3*w^2)/(1.7 + x*w)", "x + z + w"),
        ("sqrt(x^2 + z^2 - 2*x*z*cos(w))", "x + z + w"),
        ("w^2.5/(1 + 0.4*log(x)^3 + z)", "w^2.51*exp(x + z)"),
    ],
)
def test_an_exact_ratio_of_polynomials_is_found_from_a_rough_host(law, host):
    found, target = rationals(law, host)
    assert found
    np.testing.assert_allclose(found, [target] * len(found), 1e-7)


def test_a_smooth_function_is_not_taken_for_a_ratio_of_polynomials():
    assert rationals("x^z + exp(-w*x)", "x + z + w")[0] == []
