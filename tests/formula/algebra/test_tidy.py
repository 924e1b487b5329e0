import numpy as np
import pytest

from evoframe import Formula
from evoframe.formula import STANDARD, PrimitiveSet, parse, size, tidy, write
from evoframe.formula.tree import Constant, Variable, call, exactly, primitives_in, walk
from random_formulas import random_trees, rows_of_either_sign

NAMES = ("x", "y", "z")
X = Variable(0)
POSITIVE = abs(rows_of_either_sign().T) + 0.1


def tidied(text, primitives=STANDARD, columns=None):
    return write(tidy(parse(text, NAMES, primitives), primitives, columns), NAMES)


def free_constants(tree):
    return sum(isinstance(node, Constant) and not node.fixed for node in walk(tree))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("y*x*y/2", "0.5*x*y^2"),
        ("x*sqrt(x)", "x^1.5"),
        ("x/4/pi/y", "x/(4*pi*y)"),
        ("exp(-x^2/2)/sqrt(2*pi)", "exp(-0.5*x^2)/sqrt(2*pi)"),
        ("1*x + 0*y + z^0 - 1", "x"),
        ("2*(x + 1) + 3", "2*x + 5"),
        ("(x + y) - (y + x)", "0"),
        ("-x + y", "y - x"),
        ("1 + x + x*x", "x^2 + x + 1"),
        ("x/(y/z)", "x*z/y"),
        ("z*(-x - y)", "-z*(x + y)"),
        ("0.1*x + 0.2*x", "0.3*x"),
        ("sqrt(2)*x^0.5*y^0.5*z^-0.5", "sqrt(2*x*y/z)"),
        ("2*pi*sqrt(x)/sqrt(y)", "2*pi*sqrt(x/y)"),
        ("sqrt(x*y)^2*z", "x*y*z"),
        ("cos(-x) - 2*sin(-y)", "cos(x) + 2*sin(y)"),
        ("log(exp(x)) + abs(exp(y)) + where(1, z, x)", "x + z + exp(y)"),
        ("3*(x - 1e9)", "3*(x - 1e9)"),
        ("sqrt(x^2)", "sqrt(x^2)"),
        ("1e200*(x*1e200) + (y + y + 0*z)^2", "1e200*(1e200*x) + 4*y^2"),
    ],
)
def test_what_a_person_would_write(text, expected):
    assert tidied(text) == expected


def test_the_signs_of_the_data_are_used():
    assert tidied("sqrt(x^2)*abs(y)", columns=POSITIVE) == "x*y"


def test_a_rewriting_that_loses_the_values_is_refused():
    columns = np.full((3, 2), 1e80)
    assert tidied("(x/y)^5", columns=columns) == "(x/y)^5"


def test_a_constant_is_fixed_only_if_all_its_sources_were():
    assert tidy(call("mul", exactly(2), call("mul", X, exactly(3)))) == call("mul", exactly(6), X)
    assert tidy(call("mul", exactly(2), call("mul", X, Constant(3.0)))) == call("mul", Constant(6.0), X)
    assert tidy(call("pow", X, Constant(2.0))) == call("pow", X, Constant(2.0))


def test_no_forbidden_primitive_comes_in():
    assert tidied("x*y*x + 0*z", PrimitiveSet(["add", "mul"])) == "x*x*y"
    few = PrimitiveSet(["add", "div", "sqrt"])
    for tree in random_trees(100, primitives=few.names):
        assert primitives_in(tidy(tree, few)) <= {*few.names}


@pytest.mark.parametrize("columns", [None, POSITIVE], ids=["blind", "with data"])
def test_values_stay_and_nothing_grows(columns):
    table = rows_of_either_sign() if columns is None else columns.T
    for tree in random_trees(400):
        new = tidy(tree, columns=columns)
        before, after = (Formula(version, NAMES).predict(table) for version in (tree, new))
        defined = np.isfinite(before)
        np.testing.assert_allclose(after[defined], before[defined], 1e-8, 1e-11, err_msg=write(tree, NAMES))
        assert size(new) <= size(tree)
        assert free_constants(new) <= free_constants(tree)
