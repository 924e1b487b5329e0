import math

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from evoframe import Formula
from evoframe.formula import STANDARD, Primitive, PrimitiveSet, parse, tidy
from evoframe.formula.tree import Constant, Variable, call
from random_formulas import AWKWARD_NAMES

NAMES = ("x", "y", "z")


def values(formula, rows):
    return sympy.lambdify(sympy.symbols(formula.names), formula.to_sympy(), "numpy")(*np.transpose(rows))


@pytest.mark.parametrize(
    "text", ["x*y**2/2", "x/(4*pi*y)", "x**(3/2) - 1", "x*(y + z)", "sin(x)/(1 + y)", "exp(-x)*y", "7"]
)
def test_fixed_constants_are_exact_and_the_form_is_sympys_own(text):
    assert Formula(tidy(parse(text, NAMES)), NAMES).to_sympy() == sympy.sympify(text)


@pytest.mark.parametrize(
    "text", ["x - y", "x/y", "1/x", "2.1*x*y^2 + z + 1", "x/sqrt(1 - y^2/z^2)", "exp(-x*y)", "x*x*y", "x^y"]
)
def test_size_is_sympys_count(text):
    assert Formula.parse(text, NAMES).size == len(list(sympy.preorder_traversal(sympy.sympify(text))))


@given(st.floats(allow_nan=False, allow_infinity=False).filter(bool))
def test_free_constants_keep_every_digit(value):
    number = Formula(call("mul", Constant(value), Variable(0)), ["x"]).to_sympy().as_coeff_Mul()[0]
    assert float(number) == float(str(number)) == value


def test_names_stay_symbols():
    symbols = [Formula(Variable(column), AWKWARD_NAMES).to_sympy() for column in range(len(AWKWARD_NAMES))]
    assert symbols == [sympy.Symbol(name) for name in AWKWARD_NAMES]


@pytest.mark.parametrize("text", ["1.1*y/(1 + exp(1000.1 - x))", "y*exp(1000.1 - x)^2", "3.3*(x*1e6 - 1e9)"])
def test_sympy_does_not_rewrite_it_into_overflow_or_cancellation(text):
    formula, rows = Formula.parse(text, NAMES), [[1000 + 2**-30, 2, 3]]
    np.testing.assert_allclose(values(formula, rows), formula.predict(rows), rtol=1e-13)


def test_deep_nesting_of_abs_min_and_max_does_not_hang():
    formula = Formula.parse("abs(min(x, max(y - z, " * 15 + "x" + ")))" * 15, NAMES)
    assert str(formula.to_sympy()).count("Max") == 15


def test_a_users_primitive_works_with_or_without_a_form():
    soft = Primitive("soft", 1, math.log1p, forms={"sympy": "log(1 + {0})"})
    primitives = PrimitiveSet([*STANDARD, soft, Primitive("bare", 2, math.hypot)])
    formula = Formula.parse("soft(x*y) + bare(y, z)", NAMES, primitives)
    assert str(formula.to_sympy()) == "bare(y, z) + log(x*y + 1)"
    assert values(formula, [[1, 3, 4]]) == pytest.approx([math.log(4) + 5])
