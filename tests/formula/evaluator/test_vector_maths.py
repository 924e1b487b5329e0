import numpy as np
import pytest

from evoframe.formula import STANDARD, Constant, Programs, Variable, call, evaluate

PRECISIONS = pytest.mark.parametrize("precision", [np.float64, np.float32])


def awkward_numbers(precision):
    """Three columns: every pair of special values, and then random numbers of all sizes."""
    rng, limits = np.random.default_rng(0), np.finfo(precision)
    special = [0, 0.5, 1, 2, 3, np.pi / 2, 88.7, 103, 709.7, 745, 1e22, np.inf, np.nan]
    special += [limits.max, limits.smallest_normal, limits.smallest_subnormal]
    special += [-number for number in special]
    sizes = np.r_[np.full(2000, 2.0), np.full(500, 300.0), 10 ** rng.uniform(-30, 30, 1500)]
    first = np.r_[np.repeat(special, len(special)), rng.normal(size=4000) * sizes]
    second = np.r_[np.tile(special, len(special)), rng.normal(size=4000) * rng.permutation(sizes)]
    return np.array([first, second, second[::-1]], precision)


def values_of(tree, columns):
    return evaluate(Programs.from_trees([tree], STANDARD), columns, STANDARD)[0]


@PRECISIONS
@pytest.mark.parametrize("primitive", STANDARD, ids=STANDARD.names)
def test_primitive_matches_numpy_to_the_last_places(primitive, precision):
    columns, limits = awkward_numbers(precision), np.finfo(precision)
    found = values_of(call(primitive.name, *map(Variable, range(primitive.arity))), columns)
    with np.errstate(all="ignore"):
        expected = primitive.value(*columns[: primitive.arity].astype(np.longdouble)).astype(precision)
    assert found.dtype == precision
    np.testing.assert_allclose(found, expected, rtol=4 * limits.eps, atol=2 * limits.smallest_subnormal)


@PRECISIONS
@pytest.mark.parametrize("exponent", [*np.arange(-6.5, 7.5, 0.5), 1 / 3])
def test_fixed_powers_are_right_for_either_sign(exponent, precision):
    bases = np.array([[-700, -2.5, -1, -0.01, 0, 0.01, 1, 2.5, 700, np.inf, np.nan]], precision)
    found = values_of(call("pow", Variable(0), Constant(exponent, fixed=True)), bases)
    with np.errstate(all="ignore"):
        expected = bases[0].astype(float) ** float(precision(exponent))
    np.testing.assert_allclose(found, expected, rtol=5 * np.finfo(precision).eps)


@pytest.mark.parametrize(
    ("name", "argument", "value"),
    [("exp", 0, 1), ("log", 1, 0), ("sin", 0, 0), ("cos", 0, 1), ("cos", np.pi, -1), ("tanh", 99, 1)],
)
def test_landmarks_are_exact(name, argument, value):
    assert values_of(call(name, Variable(0)), np.array([[argument]], float)) == value


def test_a_row_does_not_depend_on_its_neighbours():
    columns, tree = awkward_numbers(np.float64), call("sin", Variable(0))
    order = np.random.default_rng(1).permutation(columns.shape[1])
    np.testing.assert_array_equal(values_of(tree, columns[:, order]), values_of(tree, columns)[order])
