import numpy as np
import pytest

from evoframe import Formula
from evoframe.formula import LITERAL, STANDARD, Programs
from evoframe.formula.origins import Origins


@pytest.mark.parametrize(
    ("least", "most", "origin"),
    [(1995, 2024, 1995), (1905, 2020, 1900), (1700003456, 1700026856, 1700003000), (100.0312, 100.7, 100.03)],
)
def test_an_origin_is_a_round_number_at_the_start(least, most, origin):
    assert Origins(np.array([[1, 5], [least, most], [7, 7], [-5, 5]], float)).by_column == {1: origin}


@pytest.mark.parametrize(
    ("text", "plain", "is_bare"),
    [
        ("exp(2.5*(t - 1995))*x", "exp(2.5*t)*x", 0),
        ("(1995 - t)/(t - 1995) + x", "t/t + x", 0),
        ("(t - 1990)*t + (x - 1995)", "(t - 1990)*t + (x - 1995)", 1),
    ],
)
def test_counting_from_the_origin_is_free_and_a_bare_column_is_not(text, plain, is_bare):
    programs = Programs.from_trees([Formula.parse(text, "xt").tree], STANDARD)
    programs.codes[programs.tunable] = LITERAL
    found, nats = Origins(np.array([[1.0, 5], [1995, 2025]])).counted_from(programs)
    assert str(Formula(found.tree(0, STANDARD), ("x", "t"), STANDARD)) == str(Formula.parse(plain, "xt"))
    assert nats[0] == pytest.approx(is_bare * 2 * np.log(1995 / 30))
