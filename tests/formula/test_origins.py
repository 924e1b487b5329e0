import numpy as np
import pytest

from evoframe.formula import parse, write
from evoframe.formula.origins import Origins


@pytest.mark.parametrize(
    ("least", "most", "origin"),
    [(1995, 2024, 1995), (1905, 2020, 1900), (1700003456, 1700026856, 1700003000), (100.0312, 100.7, 100.03)],
)
def test_an_origin_is_a_round_number_at_the_start(least, most, origin):
    assert Origins(np.array([[1, 5], [least, most], [7, 7], [-5, 5]], float)).by_column == {1: origin}


@pytest.mark.parametrize(
    ("counted", "plain"),
    [
        ("exp((t - 1790 - 240)^2)", "exp((t - 2030)^2)"),
        ("log(t - 1790 + 5)", "log(t - 1785)"),
        ("sqrt(240 - (t - 1790))", "sqrt(2030 - t)"),
        ("2*(t - 1790) + 5", "2*(t - 1790) + 5"),
    ],
)
def test_a_shift_is_written_together_with_the_origin(counted, plain):
    assert write(Origins(np.array([[1790.0, 1970]])).absorbed(parse(counted, "t")), "t") == plain
