import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evoframe.dataset import Dataset
from evoframe.formula import (
    CONSTANT,
    LITERAL,
    LOSSES,
    STANDARD,
    Programs,
    evaluate,
    fit_constants,
    fit_parameters,
    losses,
    parse,
    parse_with_parameters,
    scale_linearly,
)
from evoframe.formula.loss import as_loss

X = np.linspace(0, 4, 200)
NOISE = np.random.default_rng(0).normal(size=200)


def fit(text, start, x, y, weights=None, **options):
    model, _ = parse_with_parameters(text, ["x"], STANDARD)
    found, reached = fit_parameters(model, start, Dataset.of(x, y, weights), STANDARD, **options)
    return found[0], reached[0]


def tunable(*texts):
    programs = Programs.from_trees([parse(text, ["x"]) for text in texts], STANDARD)
    programs.codes[programs.codes == LITERAL] = CONSTANT
    return programs


@pytest.mark.parametrize(
    ("text", "start", "y", "truth"),
    [
        ("a*exp(b*x) + c", [1, -0.2, 0], 3 * np.exp(-1.3 * X) + 2, [3, -1.3, 2]),
        ("a*x/(b + x)", [0, 1], 5 * X / (0.3 + X), [5, 0.3]),
        ("a*x^b", [1, 1], 2 * X**1.7, [2, 1.7]),
        ("sin(x + a)", [0], np.sin(X + 0.6), [0.6]),
        ("sin(x + a)*b", [1e-25, 1], 2 * np.sin(X + 0.6), [0.6, 2]),
        ("sqrt(x + a)", [0], np.sqrt(X + 0.5), [0.5]),
        ("log(a - x)", [50], np.log(4.001 - X), [4.001]),
        ("a*exp(-a*x)", [0.5], 2 * np.exp(-2 * X), [2]),
        ("a + a*x + b*a*x^2", [1, 1], 2 + 2 * X + 6 * X**2, [2, 3]),
        ("where(x - 1, a*sqrt(x - 1), b*x)", [1, 1], np.where(X > 1, 3 * abs(X - 1) ** 0.5, -X), [3, -1]),
        ("a", [0], np.full(200, 4.2), [4.2]),
    ],
)
def test_exact_data_is_fitted_to_rounding(text, start, y, truth):
    found, reached = fit(text, start, X, y)
    np.testing.assert_allclose(found, truth, rtol=1e-12)
    assert reached < 1e-28 * np.mean(y**2)


@pytest.mark.parametrize("size", [1e-30, 1, 1e30])
@pytest.mark.parametrize("unit", [1e-30, 1, 1e30])
def test_the_scale_of_constants_does_not_matter(size, unit):
    found, _ = fit("a*exp(b*x)", [1, -0.3 / unit], X * unit, size * np.exp(-1.3 * X))
    np.testing.assert_allclose(found, [size, -1.3 / unit], rtol=1e-12)


def test_linear_constants_need_no_iterations():
    y = (2 * X - 3) * np.exp(X) / (1 + X) - 4 * X
    found, _ = fit("a*((b*x + c)*exp(x)/(d + x)) - x*e1", [1, 9, 9, 1, 9], X, y, iterations=0)
    np.testing.assert_allclose(found, [1, 2, -3, 1, 4], rtol=1e-12)


def test_nearly_parallel_terms_are_told_apart():
    years = 2000 + X * 5
    y = 0.01 * (years - 2003) * (years - 2011) * (years - 2018)
    assert fit("a*x^3 + b*x^2 + c*x + d", [1] * 4, years, y)[0][0] == pytest.approx(0.01, rel=1e-6)
    assert fit("a*x + b", [1, 1], 1.7e9 + X, 25 * X)[0][0] == pytest.approx(25, rel=1e-6)


def test_redundant_constants_reach_the_same_optimum():
    y = 3 * np.exp(-X) + 0.1 * NOISE
    _, least = fit("a*exp(b*x) + c", [1, -0.5, 0], X, y)
    _, reached = fit("a*b*exp(c*x*d + f) + g + h", [1, 2, -1, 0.5, 0.1, 1, 1], X, y)
    assert reached == pytest.approx(least, rel=1e-9)


def test_the_exponent_of_a_negative_base_stays_while_the_rest_moves():
    found, _ = fit("(x - a)^b", [1, 2], X, (X - 1.5) ** 2)
    np.testing.assert_allclose(found, [1.5, 2], rtol=1e-12)


def test_more_constants_than_rows():
    assert fit("a*x^2 + b*exp(c*x) + d", [1] * 4, [1.0, 2.0], [5.0, -3.0])[1] < 1e-28


def test_weights_count_as_repeated_rows():
    y, counts = np.exp(-X) + 0.1 * NOISE, np.arange(200) % 3
    weighted = fit("a*exp(b*x)", [1, -2], X, y, counts, tolerance=0)
    repeated = fit("a*exp(b*x)", [1, -2], X.repeat(counts), y.repeat(counts), tolerance=0)
    np.testing.assert_allclose(np.r_[weighted], np.r_[repeated], rtol=1e-7)


@given(st.lists(st.floats(-5, 5), min_size=4, max_size=4), st.sampled_from(list(LOSSES.values())))
def test_fitting_never_makes_worse_and_reports_the_true_loss(numbers, loss):
    texts = ["{}*exp({}*x) + {}/({} + x)", "log({} + {}*x)^{} + {}", "tan({}*x + {})*abs({} - x)^{}", "x"]
    programs = tunable(*(text.format(*(f"({n})" for n in numbers)) for text in texts))
    data, start = Dataset.of(X, 3 + np.sin(X) + 0.1 * NOISE), programs.values.copy()
    fitted, reached = fit_constants(programs, data, STANDARD, loss, iterations=10)
    np.testing.assert_array_equal(programs.values, start)
    np.testing.assert_array_equal(reached, losses(fitted, data, STANDARD, loss))
    assert (reached <= losses(programs, data, STANDARD, loss)).all()


@pytest.mark.parametrize(
    "loss",
    ["absolute", "relative", "poisson", lambda y, p: (y - p) ** 4, lambda y, p: np.log1p((y - p) ** 2)],
)
def test_each_loss_is_minimised(loss):
    loss, y = as_loss(loss), 1.0 + np.random.default_rng(1).poisson(20 * np.exp(-0.5 * X))
    found, reached = fit("a*exp(b*x)", [-5, -0.1], X, y, loss=loss)
    neighbours = found * np.random.default_rng(2).normal(1, 0.003, (50, 2))
    assert reached <= loss.mean(y, neighbours[:, :1] * np.exp(neighbours[:, 1:] * X), np.ones(200)).min()


@pytest.mark.parametrize(("noise", "error"), [(0, 1e-12), (0.01, 0.01)])
def test_huber_shrugs_off_wild_rows(noise, error):
    y = 3 * np.exp(-1.3 * X) + 2 + noise * NOISE
    y[::20] += 1000 * abs(NOISE[::20])
    found, reached = fit("a*exp(b*x) + c", [1, -0.5, 0], X, y, loss=LOSSES["huber"])
    np.testing.assert_allclose(found, [3, -1.3, 2], rtol=error)
    assert noise or reached < 1e-26


def test_linear_scaling_is_stable_and_leaves_inner_constants_tunable():
    programs, data = tunable("x + 1e9", "1e-40*x", "3", "log(x - 1)"), Dataset.of(X, 4000 + 25 * X)
    scaled = scale_linearly(programs, data, STANDARD)
    expected = [data.target, data.target, np.full(200, 4050)]
    np.testing.assert_allclose(evaluate(scaled[:3], data.columns, STANDARD), expected, rtol=1e-8)
    assert losses(scaled, data, STANDARD)[3] == np.inf
    assert scaled.values[0, scaled.tunable[0]] == pytest.approx([25, 1e9, 4000 - 25e9])
