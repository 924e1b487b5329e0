"""Units as a hard rule, and the units that constants carry."""

import numpy as np
import pytest

from evoframe import Formula, FormulaError, RecipeError
from evoframe.formula import Constant, parse, replace_leaves
from evoframe.formula.knowledge.units import as_understood
from random_formulas import random_trees
from small_fits import agrees, fit, given, problem_for, table

MOTION = {"names": ("x [m]", "t [s]"), "target": "v [m/s]"}


def permits(text, names, target, **settings):
    """Numbers with a 7 in them are fitted, and the others exact."""
    problem = problem_for(table("x", names=names, target=target), **settings)
    tree = replace_leaves(
        parse(text, "xzw"[: len(names)]),
        lambda leaf: Constant(leaf.value) if isinstance(leaf, Constant) and "7" in str(leaf.value) else leaf,
    )
    return bool(problem.knowledge.constraints.permit(problem.programs([tree]))[0])


@pytest.mark.parametrize(
    ("text", "with_free_constants", "with_dimensionless_ones"),
    [
        ("x/z", True, True),
        ("7*x/z + x/z/2", True, True),
        ("sqrt(x^2/z^2)", True, True),
        ("(x^3/z^3)^(1/3)", True, True),
        ("x/z*exp(x/x)", True, True),
        ("7*x", True, False),
        ("7*x^1.7", True, False),
        ("x/z + 7", True, False),
        ("7*sin(7*z)", True, False),
        ("7*(x + 7*z)", True, False),
        ("x", False, False),
        ("2*x", False, False),
        ("7*(x + z)", False, False),
        ("7*sin(z)", False, False),
        ("7*log(x)", False, False),
        ("7*x^(7*z)", False, False),
        ("7/(1 + z)", False, False),
    ],
)
def test_the_rule(text, with_free_constants, with_dimensionless_ones):
    assert permits(text, **MOTION) == with_free_constants
    assert permits(text, **MOTION, dimensionless_constants=True) == with_dimensionless_ones


def test_kilometres_and_degrees_need_a_factor():
    lengths = {"names": ("a [km]", "b [m]"), "target": "c [m]", "dimensionless_constants": True}
    assert permits("1000*x + z", **lengths)
    assert not permits("x + z", **lengths)
    angle = {"names": ("a [deg]", "b [m]"), "target": "c [m]", "dimensionless_constants": True}
    assert permits("z*sin(pi*x/180)", **angle)
    assert not permits("z*sin(x)", **angle)


def test_mending_keeps_the_values_and_satisfies_the_rule():
    problem = problem_for(table("x", names=("x [m]", "t [s]", "a [km]"), target="v [m/s]"))
    rule, X = problem.knowledge.constraints.units, problem.data.columns.T
    trees = random_trees(150, depth=3)
    mended = [rule.mended(tree) for tree in trees]
    assert rule.permits(problem.programs(mended)).all()
    for before, after in zip(trees, mended, strict=True):
        np.testing.assert_allclose(Formula(after, "xzw").predict(X), Formula(before, "xzw").predict(X), 1e-9)


def test_units_suggest_groups_and_terms():
    problem = problem_for(table("x", names=("u [m/s]", "t [s]", "a [m/s^2]"), target="s [m]"))
    group, *terms, whole = (Formula(tree, "uta") for tree in problem.knowledge.unit_fragments)
    X = np.array([[2.0, 3.0, 5.0]])
    assert group.predict(X) == pytest.approx(3 * 5 / 2)
    assert sorted(term.predict(X)[0] for term in terms) == pytest.approx([2**2 / 5, 2 * 3, 5 * 3**2])
    assert whole.predict(X) == pytest.approx(0.8 + 6 + 45)


def test_columns_of_unknown_unit_suggest_nothing():
    assert problem_for(table("x", names=("u [m/s]", "z"))).knowledge.unit_fragments == []


def test_a_constant_of_one_stays_to_carry_its_unit():
    formula = fit(table("x + z", names=("x [m]", "t [s]"), target="y [m]")).formula
    assert formula.template == "`x [m]` + c1*`t [s]`"
    assert "1*`t [s]`" in str(formula)
    assert [(c.value, c.unit) for c in formula.constants] == [(pytest.approx(1), "m/s")]


def test_a_logarithm_takes_in_the_offset():
    formula = fit(
        table("3.3*log(x) + 1.7", names=("x [m]",), target="y [K]", noise=0.01), hints=["a*log(x) + b"]
    ).formula
    assert formula.template == "a*log(`x [m]`/x_ref)"
    assert [(c.unit, c.standard_error > 0) for c in formula.constants] == [("K", True), ("m", True)]


@pytest.mark.parametrize("recipe", ["default", "ifda-tuned", "gep"])
@pytest.mark.parametrize("dimensionless", [False, True])
def test_every_member_keeps_the_rule(recipe, dimensionless):
    data = table("x/z + sin(x)", **MOTION, noise=0.1)
    model = fit(data, recipe, dimensionless_constants=dimensionless)
    problem = problem_for(data, dimensionless_constants=dimensionless)
    trees = [parse("x/z + sin(x)", "xz"), *(formula.tree for formula in model.front)]
    is_the_law_permitted, *permitted = problem.knowledge.constraints.permit(problem.programs(trees))
    assert all(permitted) and not is_the_law_permitted


def test_units_as_an_option_and_a_name_with_a_dot():
    data = table("0.5*x*z^2", names=("body.mass", "v"))
    units = {"body.mass": "kg", "v": "m s-1", "y": "J"}
    assert agrees(fit(data, units=units, dimensionless_constants=True).formula, "0.5*x*z^2")
    assert given("a*v^2", data, units=units | {"y": "m"}).constants[0].unit == "s^2/m"


@pytest.mark.parametrize(
    ("formula", "names", "target", "units"),
    [
        ("a*x/(b + x)", ["x [mmol/L]"], "y [mg/h]", ["mg/h", "mmol/l"]),
        ("a*exp(-b*x)", ["x [min]"], "y [kPa]", ["kPa", "1/min"]),
        ("a*x^b", ["x [m]"], "y [s]", ["s/m^2", ""]),
        ("a/b*exp(-((x - c)/b)^2)", ["x [nm]"], "y [V]", ["V*nm", "nm", "nm"]),
        ("a*(0.001*z + x)", ["x [km]", "z [m]"], "y [s]", ["s/km"]),
        ("a*(x + b)", ["x [°C]"], "y [Pa]", ["Pa/°C", "°C"]),
        ("a*x*z", ["x [USD]", "z [kg/m3]"], "y [kg]", ["m^3/[USD]"]),
    ],
)
def test_constants_show_their_units(formula, names, target, units):
    fitted = given(formula, table("3*x^2", names=names, target=target))
    assert [constant.unit for constant in fitted.constants] == units


@pytest.mark.parametrize("unit", ["a.u.", "apples/day", "0", "9^9^9^9", "m^9^9^9^9", "(", "$", "m" * 200])
def test_a_header_that_is_no_unit_leaves_a_plain_fit(unit):
    assert problem_for(table("x", names=(f"x [{unit}]", "z"))).knowledge.units is None


@pytest.mark.parametrize(
    ("spellings", "meaning"),
    [
        (["J/kg K", "J/kgK", "J/kg·K", "J/kg.K", "J/(kg K)", "J kg-1 K-1"], "in joule/(kilogram*kelvin)"),
        (["W/mK", "W/m-K", "W/(mK)", "W/m/K"], "in watt/(meter*kelvin)"),
        (["W/m2K", "W/m²K"], "in watt/(meter^2*kelvin)"),
        (["Nm", "N m", "N-m"], "in newton*meter"),
        (["mPas", "mPa·s"], "in millipascal*second"),
        (["deg C", "Deg C", "degrees C", "ºC", "℃"], "in degree_Celsius"),
        (["ms-2", "ms⁻²", "m/s2", "m/s**2"], "in meter/second^2"),
        (["%RH", "wt%", "% w/w"], "in percent"),
        (["pcs", "-"], "with no unit"),
        (["ms-1"], "in an ambiguous unit (m/s or 1/ms)"),
        (["J/kg*K"], "in an ambiguous unit (J/(kg*K) or J*K/kg)"),
        (["ppt", "pct", "a.u."], "in an unknown unit"),
        (["mK"], "in millikelvin"),
        (["mV/ms"], "in millivolt/millisecond"),
        (["pF"], "in picofarad"),
    ],
)
def test_units_as_people_write_them(spellings, meaning):
    headers = [f"x [{unit}]" for unit in spellings]
    assert as_understood(headers, True) == [f"{header} {meaning}" for header in headers]


def test_units_can_be_switched_off():
    assert problem_for(table("x", **MOTION), units=False).knowledge.units is None


def test_a_given_formula_overrules_headers_but_not_given_units():
    data = table("2*log(x)", names=["x [m]"], target="y [s]")
    assert given("a*log(x)", data).constants[0].unit is None
    with pytest.raises(FormulaError, match="agree"):
        given("a*log(x)", data, units={"x": "m"})


@pytest.mark.parametrize(
    ("names", "settings", "message"),
    [
        (("x", "z"), {"units": {"x": "metres per sec0nd"}}, "cannot read"),
        (("x", "z"), {"units": {"xx": "m"}}, "did you mean 'x'"),
        (("x", "z"), {"dimensionless_constants": True}, "need units"),
        (("x [USD]", "z [m]"), {"dimensionless_constants": True}, "cannot read 'USD'"),
        (("x [degC]", "z [m]"), {"dimensionless_constants": True}, "absolute zero"),
        (("x [m]", "z [m]"), {"dimensionless_constants": True, "units": {"y": "kg"}}, "no product"),
    ],
)
def test_mistakes_are_refused(names, settings, message):
    with pytest.raises(RecipeError, match=message):
        problem_for(table("x", names=names), **settings)


def test_round_brackets_hold_a_unit_only_if_it_is_a_usual_one():
    headers = ["Time (s)", "Dose (µM)", "c (mg/mL)", "Mass (dry)", "Plate (1)", "log(s)"]
    units = " in second", " in micromolar", " in milligram/milliliter", "", "", ""
    assert as_understood(headers, True) == [*map(str.__add__, headers, units, strict=True)]
    rate = given("k*Time", table("2*x", names=["Time (s)"], target="Volume (mL)")).constants[0]
    assert rate.unit == "ml/s"
