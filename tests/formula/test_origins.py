import numpy as np
import pytest

from evoframe.formula.origins import Origins


@pytest.mark.parametrize(
    ("least", "most", "origin"),
    [(1995, 2024, 1995), (1905, 2020, 1900), (1700003456, 1700026856, 1700003000), (100.0312, 100.7, 100.03)],
)
def test_an_origin_is_a_round_number_at_the_start(least, most, origin):
    assert Origins(np.array([[1, 5], [least, most], [7, 7], [-5, 5]], float)).by_column == {1: origin}
