"""What the prior prefers, and what it rules out."""

import numpy as np
import pytest

from evoframe import Dataset, RecipeError
from evoframe.formula import Constant, parse, replace_leaves
from evoframe.formula.evidence.numbers import simple_numbers
from small_fits import problem_for, table

DATA = table("x", names="xz", noise=0.1)


def programs(problem, *texts):
    """A number with three decimals or more is a fitted one."""

    def freed(leaf):
        return (
            Constant(leaf.value)
            if isinstance(leaf, Constant) and round(leaf.value, 2) != leaf.value
            else leaf
        )

    return problem.programs([replace_leaves(parse(text, problem.data.names), freed) for text in texts])


def nats(*texts, data=DATA, **settings):
    problem = problem_for(data, **settings)
    return problem.objective.prior.nats(programs(problem, *texts))


@pytest.mark.parametrize(
    ("plainer", "other"),
    [
        ("1.234*x*z", "1.234*x*sin(z)"),
        ("1.234*x*sin(z)", "1.234*x*sin(1.234*z)"),
        ("1.234*exp(1.234*x)*log(z)", "1.234*z*exp(1.234*log(x))"),
        ("1.234*x^2", "1.234*x^7"),
        ("0.5*x*z", "0.37*x*z"),
        ("1.234*(x + 1.234*z^2)", "1.234*(x + z^2)"),
        ("1.234/(1 + 1.234*exp(1.234*x))", "1.234*atan(1.234*x^2) + 1.234"),
        ("1.234*exp(1.234*exp(1.234*x))", "1.234*exp(exp(1.234*x))"),
    ],
)
def test_the_plainer_is_likelier(plainer, other):
    assert np.diff(nats(plainer, other)) > 0


@pytest.mark.parametrize(
    "spellings",
    [
        ("1.234*x/(1.234 + x)", "1.234/(1 + 1.234/x)", "x/(1.234*x + 1.234)"),
        ("1.234/(1 + exp(1.234*(x - 1.234)))", "1.234/(1 + 1.234*exp(1.234*x))"),
    ],
)
def test_a_textbook_curve_costs_the_same_however_it_is_spelt(spellings):
    assert np.ptp(known := nats(*spellings)) == 0
    assert (nats(*spellings, curves=False) > known).all()


def test_a_hint_is_likelier_alone_and_as_a_part():
    texts = "1.234*tanh(1.234*x*z)", "1.234*tanh(1.234*x*z) + 1.234*z"
    assert (nats(*texts, hints=["a*tanh(b*x*z)"]) < nats(*texts) - 5).all()


def test_counting_from_the_origin_is_free_and_a_bare_year_is_not():
    years = Dataset.of(np.arange(1995, 2026.0), np.arange(31.0), names=["x"])
    counted, bare = nats("1.234*exp(1.234*(x - 1995))", "1.234*exp(1.234*x)", data=years)
    assert bare - counted == pytest.approx(2 * np.log(1995 / 30))
    assert counted == nats("1.234*exp(1.234*x)", data=table("x", names="x"))


def test_a_recipe_weights_the_terms():
    assert nats("x*sin(z)", prior={"wave": 20}) - nats("x*sin(z)", prior={"wave": 0}) == pytest.approx(20)
    with pytest.raises(RecipeError, match="did you mean 'wave'"):
        nats("x", prior={"waves": 1})


def test_simple_numbers_are_in_order_and_include_the_calendar():
    numbers, _ = simple_numbers()
    assert (np.diff(numbers) > 0).all()
    assert {0.3, 1.5, 2 * np.pi / 365.25, 2 * np.pi / 86_400} <= set(numbers.tolist())


@pytest.mark.parametrize(
    "pole", ["1e-9/(x - 2.3456)", "1e-18/(x - 2.3456)^2", "1e-9*(x - 2.3456)^-1", "1e-9*tan(x)"]
)
def test_a_pole_between_the_rows_is_found_however_narrow(pole):
    problem = problem_for(DATA)
    found = programs(problem, "1.001*x", f"1.001*x + {pole}", "1.001*x + 1e-9/(x + 2.3456)")
    plain, inside, outside = problem.objective.prior.behaviour_nats(found, np.ones(3))
    assert plain == outside == 0
    assert inside > DATA.rows


@pytest.mark.parametrize("loss", ["auto", "squared"])
def test_a_pole_must_be_seen_from_both_sides(loss):
    x, errors = np.linspace(1, 5, 40), np.random.default_rng(0).normal(0, 0.01, 40)
    seen, spike = 1.001 / (x - 2.987), 0.001 / (x - x[20] - 1e-5)
    for pole, text, is_chosen in (
        (seen, "1.001/(x - 2.987)", True),
        (spike, f"0.001/(x - {x[20] + 1e-5})", False),
    ):
        problem = problem_for(Dataset.of(x, pole + errors, names=["x"]), loss=loss)
        assert (np.diff(problem.scores(programs(problem, text, "0.001"))) > 0) == is_chosen


def test_a_rough_formula_does_not_divide_by_a_count_that_may_be_zero():
    problem = problem_for(Dataset.of(np.arange(1.0, 61), np.ones(60), names=["x"]))
    found = programs(problem, "1.001/x", "1.001/(x + 1.001)")
    at_zero, beside = problem.objective.prior.behaviour_nats(found, np.full(2, 0.5))
    assert at_zero > 5 and beside == 0


def test_a_divisor_with_a_huge_power_has_a_price():
    huge, usual = nats("z/x^5000", "z/x^2")
    assert usual < huge < np.inf


def test_a_ratio_that_would_cancel_does_not_pass_for_a_curves_offset():
    peak = "18.7*exp(-5.1*(x - 0.7)^2)"
    known, hiding, spelt_out = nats(
        f"{peak} + 0.9", f"{peak} + 0.9*(x + 71.1)/(x + 2.9)", f"{peak} + 0.9 + 61.4/(x + 2.9)"
    )
    assert known + 5 < spelt_out <= hiding + 3
