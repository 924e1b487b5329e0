import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evoframe import Formula, FormulaError
from evoframe.formula import parse, write
from evoframe.formula.tree import Constant, Variable, call, exactly
from random_formulas import AWKWARD_NAMES, random_trees, rows_of_either_sign

NAMES = ("x", "y", "z")
X, Y = Variable(0), Variable(1)


@pytest.mark.parametrize(
    ("given_text", "printed"),
    [
        ("((x*y)*z) + ((x)/y)", "x*y*z + x/y"),
        ("x + -1*y", "x - y"),
        ("x - -2.5*y", "x + 2.5*y"),
        ("x - (y - z)", "x - (y - z)"),
        ("x/(y*z)", "x/(y*z)"),
        ("x/(y/z)", "x/(y/z)"),
        ("-(x + y)", "-(x + y)"),
        ("(-x)^2 - (x^2)", "(-x)^2 - x^2"),
        ("square(x + 1)**-2", "((x + 1)^2)^(-2)"),
        ("3e-07*x + 150000000000", "3e-7*x + 1.5e11"),
    ],
)
def test_only_the_brackets_that_matter(given_text, printed):
    assert write(parse(given_text, NAMES), NAMES) == printed


@pytest.mark.parametrize(
    ("value", "printed"),
    [
        (0.5, "0.5*x/y"),
        (-1 / 3, "-x/(3*y)"),
        (1 / (4 * math.pi), "x/(4*pi*y)"),
        (4 * math.pi**2 / 3, "4*pi^2*x/(3*y)"),
        (1 / math.sqrt(2 * math.pi), "x/(sqrt(2*pi)*y)"),
        (9.80665, "9.80665*x/y"),
    ],
)
def test_fixed_constants_are_spelt_out(value, printed):
    assert write(call("div", call("mul", exactly(value), X), Y), NAMES) == printed


def test_free_constants_are_never_spelt_out():
    assert write(call("pow", X, exactly(1 / 3)), NAMES) == "x^(1/3)"
    assert write(call("pow", X, Constant(1 / 3)), NAMES) == "x^0.3333333333333333"


def test_an_exponent_next_to_a_whole_number_is_not_shown_as_one():
    assert write(call("pow", X, exactly(math.nextafter(2, 3))), NAMES) == "x^2.0000000000000004"


def test_pi_is_not_written_as_a_column_of_that_name():
    assert write(call("mul", exactly(math.pi), X), ["pi"]) == "3.141592653589793*pi"


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_every_float_reads_back(value):
    assert parse(write(Constant(value), ()), ()).value == value


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("where(x - 0.01, 2*y, x)", "x if x <= 0.01; 2*y if x > 0.01"),
        ("where(x - 1, 3, where(x + 1, 2, y))", "y if x <= -1; 2 if -1 < x <= 1; 3 if x > 1"),
        ("where(x - 2, where(x - 1, 3, 2), 1)", "1 if x <= 2; (2 if x <= 1; 3 if x > 1) if x > 2"),
        ("z + where(x*y, 1, 2)", "z + (2 if x*y <= 0; 1 if x*y > 0)"),
        ("max(where(y - x, 1, 2), z)", "max(2 if y <= x; 1 if y > x, z)"),
    ],
)
def test_pieces_read_as_people_write_them(text, shown):
    formula, table = Formula.parse(text, NAMES), rows_of_either_sign(3)
    assert (str(formula), formula.text) == (shown, text)
    np.testing.assert_array_equal(Formula.parse(shown, NAMES).predict(table), formula.predict(table))


@pytest.mark.parametrize(
    "ranges", ["x <= 1", "x <= 1; 2 if x > 2", "x <= 1; 2 if y > 1", "x > 1; 2 if x <= 1"]
)
def test_pieces_must_cover_every_value_once(ranges):
    with pytest.raises(FormulaError, match="from the lowest range up"):
        parse(f"1 if {ranges}", NAMES)


@pytest.mark.parametrize("spell", [str, lambda formula: formula.text])
def test_text_reads_back_to_the_same_values(spell):
    table = rows_of_either_sign(len(AWKWARD_NAMES))
    for tree in random_trees(300, columns=len(AWKWARD_NAMES)):
        formula = Formula(tree, AWKWARD_NAMES)
        reread = Formula.parse(spell(formula), AWKWARD_NAMES)
        np.testing.assert_allclose(
            reread.predict(table), formula.predict(table), 1e-12, 1e-14, err_msg=formula.text
        )
