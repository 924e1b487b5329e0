import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evoframe import Formula, FormulaError
from evoframe.formula import Primitive, PrimitiveSet, parse, parse_with_parameters
from evoframe.formula.text.parsing import MAX_DEPTH, MAX_LENGTH, quote
from evoframe.formula.tree import Constant, Variable, call
from random_formulas import AWKWARD_NAMES


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("x + y*2", 8),
        ("x - y - 1", -2),
        ("12/x/y", 2),
        ("-x^2", -4),
        ("-2**2", -4),
        ("x^y^2", 512),
        ("x^-1*y", 1.5),
        ("x*-y", -6),
        ("+x − y×2", -4),
        (".5e1 + 1.E-1 + 2.", 7.1),
        ("2*pi", 2 * math.pi),
        ("e^-x*y + e", 3 * math.exp(-2) + math.e),
        ("ln(x) + arctan(y) + Abs(-x)", math.log(2) + math.atan(3) + 2),
        ("log10(1000) + log2(8)", 6),
        ("max(x, 7, y) + where(x - y, 1, 2)", 9),
    ],
)
def test_ordinary_notation(text, value):
    assert Formula.parse(text, ["x", "y"]).predict([[2, 3]]) == pytest.approx([value], rel=1e-15)


def test_typed_numbers_are_fixed():
    assert parse("-2.5*x", ["x"]) == call("mul", Constant(-2.5, fixed=True), Variable(0))


def test_a_column_wins_over_a_constant_or_function_of_its_name():
    formula = Formula.parse("pi + e^2 + exp*exp(0)", ["pi", "e", "exp"])
    assert formula.predict([[1, 2, 10]]) == [15]


def test_every_awkward_name_is_its_own_column():
    parsed = [parse(quote(name), AWKWARD_NAMES) for name in AWKWARD_NAMES]
    assert parsed == [Variable(column) for column in range(len(AWKWARD_NAMES))]


def test_other_names_become_parameters_once_each():
    tree, parameters = parse_with_parameters("a*x/(b + x) + a + e*pi", ["x"])
    assert parameters == ("a", "b", "e")
    assert Formula(tree, ["x", *parameters]).predict([[1, 6, 2, 10]]) == [8 + 10 * math.pi]


@pytest.mark.parametrize("text", ["a*x²", "a*`flow rte`", "a*sin"])
def test_a_slip_is_not_taken_for_a_parameter(text):
    with pytest.raises(FormulaError):
        parse_with_parameters(text, ["x", "flow rate"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("distnce^2", "did you mean 'distance'"),
        ("sqr(x)", "did you mean 'sqrt'"),
        ("2x", r"expected an operator such as \* but found 'x' at character 2"),
        ("x(1 + x)", r"write x\*"),
        ("(x + 1", r"expected '\)' but found the end"),
        ("", "expected a number"),
        ("sin(x, x)", "sin takes 1 argument, not 2"),
        ("1e999", "too large"),
        ("`x", "found '`'"),
        ("__import__('os').getcwd()", "expected a number"),
        ("x" + " " * MAX_LENGTH, "the limit is"),
        ("(" * 5000 + "x" + ")" * 5000, "deep"),
        ("-" * 5000 + "x", "deep"),
        ("x^" * 5000 + "x", "deep"),
        ("x+" * 5000 + "x", "deep"),
    ],
    ids=lambda text: text[:20],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(FormulaError, match=message):
        parse(text, ["x", "distance"])


def test_only_the_given_primitives_are_read():
    primitives = PrimitiveSet(["square", Primitive("twice", 1, lambda a: 2 * a)])
    assert parse("twice(x^2)", ["x"], primitives) == call("twice", call("square", Variable(0)))
    with pytest.raises(FormulaError, match="sin is not among the allowed"):
        parse("sin(x)", ["x"], primitives)


def test_the_deepest_formula_allowed_works():
    formula = Formula.parse("x*(" * (MAX_DEPTH - 2) + "x + 0" + ")" * (MAX_DEPTH - 2), ["x"])
    np.testing.assert_allclose(
        Formula.parse(formula.text, ["x"]).predict([2, 1]), [2.0 ** (MAX_DEPTH - 1), 1]
    )


@given(st.text("x1e.+-*/^(),` sinπ", max_size=12))
def test_any_text_is_read_or_refused(text):
    try:
        formula = Formula.parse(text, ["x"])
    except FormulaError as error:
        assert "cannot read the formula" in str(error)
    else:
        assert formula.predict([1, 2]).shape == (2,)
