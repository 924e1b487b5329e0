"""Bounds and starts, a target that is an expression, and shapes that are proved."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.optimize import curve_fit

from evoframe import Dataset, Formula, FormulaError, FormulaRegressor, RecipeError, load_model
from evoframe.cli import main
from evoframe.formula import SQUARED, STANDARD, Programs, parse
from evoframe.formula.knowledge.shape import ShapeConstraints
from small_fits import fit, given, table

TIMES = np.linspace(0.25, 24, 30)
NOISE = np.random.default_rng(0).normal(0, 0.05, len(TIMES))
DOSED = Dataset.of(TIMES, 9 * 1.5 / 1.4 * (np.exp(-0.1 * TIMES) - np.exp(-1.5 * TIMES)) + NOISE, names=["t"])
COMPARTMENT = "A*ka/(ka - ke)*(exp(-ke*t) - exp(-ka*t))"


def values(formula):
    return {constant.name: constant.value for constant in formula.constants}


def evoframe(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize(
    ("known", "ka"),
    [
        ({"bounds": {"ka": (0.5, None)}}, 1.5),
        ({"bounds": {"ka": (0, 0.5)}}, 0.1),
        ({"starts": {"ka": 1, "ke": 0.2}}, 1.5),
        ({"starts": {"ka": 0.2}}, 0.1),
    ],
)
def test_bounds_and_starts_choose_among_swapped_rates(known, ka):
    assert values(given(COMPARTMENT, DOSED, **known))["ka"] == pytest.approx(ka, rel=0.05)


def test_the_other_parameters_are_at_their_best_beside_a_bound():
    data = table("4*x/(2 + x)", names=["x"], noise=0.02)
    model = fit(data, "given-formula", formula="a*x/(b + x)", bounds={"b": (0, 1.2)})
    expected, _ = curve_fit(lambda x, a: a * x / (1.2 + x), data.columns[0], data.target)
    assert values(model.formula) == {"a": pytest.approx(expected[0], rel=1e-6), "b": 1.2}
    assert model.notes[0].startswith("b lies at its bound")


@pytest.mark.parametrize(
    ("known", "message"),
    [
        ({"formula": "a*x0", "bounds": {"k": (0, 1)}}, "'k' is no parameter.* are a"),
        ({"formula": "a*x0", "bounds": {"a": (2, 1)}}, "lower bound below"),
        ({"formula": "a*x0", "bounds": {"a": (0, 1)}, "starts": {"a": 3}}, "not within its bounds"),
        ({"bounds": {"a": (0, 1)}}, "given formula"),
        ({"increasing": ["x0"], "decreasing": ["x0"]}, "both"),
        ({"value_range": (1, 0)}, "lower end"),
    ],
)
def test_contradictions_are_refused(known, message):
    with pytest.raises(RecipeError, match=message):
        FormulaRegressor(**known).fit(TIMES[:, None], NOISE)


def test_a_target_may_be_an_expression(tmp_path):
    file = tmp_path / "animals.csv"
    file.write_text("brain [g],body\n" + "".join(f"{3 * x**0.75},{x}\n" for x in range(1, 9)) + ",9\n")
    options = "--formula", "a + b*log(body)", "--bound", "b=0:", "--start", "a=-1", "--validation", file
    out = evoframe(
        "fit", file, "--target", "log(brain)", *options, "--json", "--out", tmp_path / "run"
    ).stdout
    summary = json.loads(out)
    assert (summary["target"], summary["features"], summary["rows"]) == ("log(brain)", ["body"], 8)
    assert load_model(tmp_path / "run").predict([[16]]) == pytest.approx(np.log(24))
    assert (
        "row 2: the target log(body - 1) has no" in evoframe("fit", file, "--target", "log(body - 1)").stderr
    )
    assert "brain [g]" in evoframe("fit", file, "--target", "log(brian)").stderr


def is_proved(text, low=0.0, high=1000.0, **claims):
    box = Dataset.of([[low, 1], [high, 2]], [0, 1], names=["x", "z"])
    programs = Programs.from_trees([parse(text, box.names)], STANDARD)
    return ShapeConstraints(box, STANDARD, SQUARED, **claims).permits(programs)[0]


@pytest.mark.parametrize(
    "text",
    ["x/(0.001 + x)", "z*x^4/(2 + x^4)", "sqrt(x)/(z + sqrt(x))", "x + 0.9*sin(x/9)", "1 - exp(-z*x)", "z"],
)
def test_what_rises_is_proved_to(text):
    assert is_proved(text, increasing=["x"])


@pytest.mark.parametrize(
    "text", ["x - 1e-3*exp(-(1e6*(x - 3.3))^2)", "x - 1e-9/(x - 7.1)", "x + where(x - 500.1, 0, 1e-6)"]
)
def test_a_dip_too_narrow_for_any_sample_is_found(text):
    assert not is_proved(text, increasing=["x"])


def test_ranges_are_proved():
    assert is_proved("x/(0.001 + x)", value_range=(0, 1))
    assert is_proved("x*exp(-x)", value_range=(0, 0.37))
    assert not is_proved("x*exp(-x)", value_range=(0, 0.3678))


@pytest.mark.parametrize("primitive", STANDARD, ids=lambda primitive: primitive.name)
def test_no_false_claim_is_proved_of_any_function(primitive):
    rng, proofs = np.random.default_rng(0), 0
    for _ in range(20):
        arguments = [f"{a:.2f}*x + {b:.2f}" for a, b in rng.uniform(-1, 1.5, (primitive.arity, 2))]
        text, (low, high) = f"{primitive.name}({', '.join(arguments)})", np.sort(rng.uniform(-2, 2, 2))
        y = Formula.parse(text, ["x"]).predict(np.linspace(low, high, 200))
        for claim, sign in ("increasing", 1), ("decreasing", -1):
            if is_proved(text, low, high, **{claim: ["x"]}):
                proofs += 1
                assert (sign * np.diff(y) >= -1e-12).all(), text
        assert not is_proved(text, low, high, value_range=(None, np.nan_to_num(y).max() - 1e-6)), text
    assert proofs


def test_every_formula_of_a_search_keeps_its_shape():
    data = table("1/(1 + exp(9 - 3*x)) + 0.1*sin(5*x)", names=["x"], noise=0.02)
    model = fit(data, increasing=["x"], value_range=(0, 1))
    assert model.formula.r2 > 0.9
    assert "never falls with x" in model.notes[0]
    for formula in *model.front, *model.rivals:
        y = formula.predict(np.linspace(*model.ranges[0], 2000))
        assert (np.diff(y) >= -1e-12).all()
        assert 0 <= y.min() <= y.max() <= 1


def test_a_given_formula_that_breaks_its_shape_is_an_error():
    with pytest.raises(FormulaError, match="never rises with t"):
        given(COMPARTMENT, DOSED, decreasing=["t"])
