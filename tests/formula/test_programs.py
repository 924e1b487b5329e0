import pickle

import pytest

from evoframe.errors import FormulaError, PluginError
from evoframe.formula import OPCODES, STANDARD, Primitive, PrimitiveSet, Programs, parse

TREES = [parse(text, "xy") for text in ("x", "sin(x) + 2*y", "where(x, 1, y)")]


def test_slicing_and_joining_keep_each_formula():
    programs = Programs.from_trees(TREES, STANDARD)
    joined = Programs.concatenate([Programs.from_trees(TREES[:1], STANDARD), programs[[2, 1]], programs[:0]])
    assert [joined.tree(index, STANDARD) for index in range(len(joined))] == [TREES[0], TREES[2], TREES[1]]


def test_a_set_keeps_its_order_and_the_built_in_opcodes():
    primitives = pickle.loads(pickle.dumps(PrimitiveSet(["square", Primitive("round", 1, round), "add"])))
    assert primitives.codes.tolist() == [OPCODES["square"], len(STANDARD), OPCODES["add"]]
    assert primitives.arities.tolist() == [1, 1, 2]
    assert "exp" not in primitives
    assert primitives["exp"] is STANDARD["exp"]


def test_mistakes_in_a_set_are_named():
    with pytest.raises(FormulaError, match="did you mean 'sqrt'"):
        PrimitiveSet(["sqr"])
    with pytest.raises(PluginError, match="built-in"):
        PrimitiveSet([Primitive("exp", 1, abs)])
    with pytest.raises(PluginError, match="two different"):
        PrimitiveSet([Primitive("f", 1, abs), Primitive("f", 1, round)])
    with pytest.raises(PluginError, match="1 to 3"):
        Primitive("f", 4, max)
