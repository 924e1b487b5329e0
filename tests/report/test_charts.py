from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

from evoframe import Axis, Chart, Dataset, Formula, Series, report, run
from evoframe.formula import STANDARD, FormulaModel
from evoframe.report import charts, equation, svg
from evoframe.report.diagram import tree_diagram
from evoframe.report.fit import ModelOnData
from evoframe.report.rivals import rival_charts
from evoframe.report.scales import Scale
from random_formulas import random_trees
from small_fits import given, table


def exact(law, names="x"):
    return ModelOnData(Formula.parse(law, names), table(law, names=names))


def drawn(chart, kind):
    return next(series for series in chart.series if series.kind == kind)


def test_one_input_gives_a_curve_and_several_give_predicted_against_measured():
    curve = drawn(charts.fit_chart(exact("4.5*z", "xz")), "line")
    np.testing.assert_allclose(curve.y, 4.5 * curve.x)
    fit = ModelOnData(Formula.parse("x*z", "xz"), data := table("x*z + 2"))
    points = drawn(charts.fit_chart(fit), "points")
    np.testing.assert_allclose([points.x, points.y], [data.target, data.target - 2])
    np.testing.assert_allclose(drawn(charts.residual_chart(fit), "points").y, 2)


def test_rows_are_moved_to_the_other_inputs_medians():
    chart = charts.input_chart(fit := exact("x + 9*z", "xz"), 0)
    for series in drawn(chart, "points"), drawn(chart, "line"):
        np.testing.assert_allclose(series.y, series.x + 9 * fit.typical_row[1])


def test_the_band_is_the_interval():
    formula = given("a*x + b", data := table("2*x + 1", names="x", noise=0.3))
    band = drawn(charts.fit_chart(ModelOnData(formula, data)), "band")
    lower, upper = formula.interval(band.x[: len(band.x) // 2])
    np.testing.assert_allclose(band.y[:-1], np.r_[lower, upper[::-1]])


@pytest.mark.parametrize(
    ("law", "log"), [("3*x^0.75", True), ("3/x", True), ("3*x", False), ("x^2 + 1", False)]
)
def test_a_power_law_has_logarithmic_axes(law, log):
    chart = charts.fit_chart(exact(law))
    assert (chart.x.log, chart.y.log) == (log, log)


def test_rivals_are_drawn_through_the_place_where_they_part():
    chosen, rival = (Formula.parse(text, "xz") for text in ("x + z", "x + z + z^3/500"))
    model = FormulaModel([chosen], 0, "y", rivals=[rival], next_measurement={"x": 2, "z": 7})
    together, apart = rival_charts(ModelOnData(model, table("x + z")), model)
    curve, gap = drawn(together, "dashed"), drawn(apart, "dashed")
    assert (together.x.label, together.caption, curve.x[-1]) == ("z", "At x = 2.", 7)
    np.testing.assert_allclose([curve.y - curve.x - 2, gap.y], [curve.x**3 / 500] * 2)


def test_a_break_is_marked_and_the_curve_does_not_bridge_it():
    fit = exact("x if x <= 2.5; 9 if x > 2.5")
    for chart in charts.fit_chart(fit), charts.residual_chart(fit):
        assert drawn(chart, "threshold").x.tolist() == [2.5]
    curve = drawn(charts.fit_chart(fit), "line").y
    (gap,) = np.flatnonzero(np.isnan(curve))
    assert (curve[gap - 1], curve[gap + 1]) == (2.5, 9)


@pytest.mark.parametrize("law", ["sin(40*x)", "exp(-((x - 3)/0.02)^2)", "abs(x - 2)"])
def test_a_thinned_curve_stays_within_a_pixel(law):
    x = np.linspace(1, 5, 1000)
    line = Series("line", x, Formula.parse(law, "x").predict(x))
    (mark,) = svg.geometry(Chart("", Axis("x"), Axis("y"), [line]))["marks"]
    kept = svg._thinned(mark.points)
    assert np.abs(np.interp(mark.points[:, 0], *kept.T) - mark.points[:, 1]).max() < 1


@pytest.mark.parametrize(
    ("values", "log", "labels"),
    [
        ([0, 0.1, 0.2, 0.3, 0.4, 0.5], False, ["0", "0.1", "0.2", "0.3", "0.4", "0.5"]),
        ([-2e-7, -1e-7, 0, 1e-7, 2e-7], False, ["−2e−7", "−1e−7", "0", "1e−7", "2e−7"]),
        ([10, 100, 1e3, 1e4, 1e5], True, ["10", "100", "1000", "10⁴", "10⁵"]),
        ([2, 5, 10, 20], True, ["2", "5", "10", "20"]),
        ([0.8, 0.9, 1, 1.1, 1.2], True, ["0.8", "0.9", "1", "1.1", "1.2"]),
    ],
)
def test_ticks_are_round_and_in_place(values, log, labels):
    values = np.array(values, float)
    scale = Scale(Axis("x", log), [values], 0, 110)
    assert scale.ticks() == list(zip(scale(values).round(1), labels, strict=True))
    assert scale(values[[0, -1]]) == pytest.approx([5, 105])


def test_a_chain_of_products_is_one_node_of_the_tree():
    _, *tags = tree_diagram(Formula.parse("2*t*sin(t) + 1", "t")).series
    assert sorted(tag.label for tag in tags) == sorted(["+", "×", "2", "t", "sin", "t", "1"])


def test_named_parts_lose_nothing_and_fit_a_phone():
    for tree in random_trees(40, depth=6, columns=3):
        *_, narrow = equation.layouts("y", tree, ["x", "z", "flow rate"], STANDARD, "AB")
        lines = [ElementTree.fromstring(f"<m>{''.join(line)}</m>") for line in narrow.lines]
        letters = ["".join(line[0].itertext()) for line in lines[1:]]
        right_sides = "".join(text for line in lines for part in line[1:] for text in part.itertext())
        assert len(set(letters)) == len(letters) and all(letter in right_sides for letter in letters)
        assert narrow.width <= 1.25 * equation.NARROW


def test_matplotlib_draws_the_same_charts():
    pyplot.switch_backend("agg")
    names, X = ["$\\oops$", "z"], table("x").columns.T
    data = Dataset.of(X, np.where(X[:, 1] > 3, 9, X[:, 0]) + np.sin(9 * X[:, 1]) / 9, names=names)
    result = run("given-formula", data, overrides={"problem.formula": "where(z - 3, a, `$\\oops$`)"}, seed=0)
    swapped, formula = pd.DataFrame(X, columns=names).iloc[:, ::-1], result.model.formula
    figure, (fit, residuals, along, front, convergence, tree) = pyplot.subplots(1, 6)
    assert report.plot_fit(formula, swapped, pd.Series(data.target, name=names[0]), fit) is figure
    report.plot_residuals(result.model, X, data.target, residuals)
    report.plot_input(result.model, X, data.target, "z", along)
    report.plot_front(result.model.front, front)
    report.plot_convergence(result, convergence)
    report.plot_tree(formula, tree)
    figure.canvas.draw()
    pyplot.close(figure)
    np.testing.assert_allclose(fit.lines[1].get_ydata(), formula.predict(X))
    assert [text.get_text() for text in along.get_legend().texts] == [
        "95% interval",
        "prediction",
        "break at 3",
    ]
    assert front.lines[1].get_xydata().tolist() == [[formula.size, formula.loss]]
    assert convergence.lines[1].get_ydata() == [result.history[-1].best]
    assert {*names, "where"} < {text.get_text() for text in tree.texts}
