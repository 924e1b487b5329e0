import json
import os
import re
import shutil
import subprocess
import tomllib
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

from evoframe import Dataset, Formula, Model, report, run
from evoframe.formula import STANDARD, Primitive, PrimitiveSet
from evoframe.formula.results.model import FormulaModel
from evoframe.report import charts
from evoframe.report.diagram import lay_out
from evoframe.report.scales import Scale

HOSTILE = '<img src=x onerror="alert(1)"></script>$\\oops$'
NAMES = ("t", HOSTILE)
X = np.random.default_rng(0).uniform(1, 2, (30, 2))
DATA = Dataset.of(X, 3 * X[:, 0] * X[:, 1], names=NAMES, target_name=f"y {HOSTILE}")
FRONT = [
    replace(Formula.parse(text, NAMES), loss=loss, r2=1 - loss / 4)
    for text, loss in (("6.8", 4), ("4.5*t", 2), (f"3*t*`{HOSTILE}`", 0))
]


class Mean(Model):
    name, names, target_name = "mean", NAMES, "y"
    to_json = from_json = None

    def predict(self, X):
        return np.full((len(X), 2), 6.8)

    def summary(self):
        return {"layer_sizes": [2, 5, 2], "weights": list(range(100))}


@pytest.fixture(scope="module")
def result():
    found = run("ifda-1", DATA, overrides={"stop.generations": 5}, seed=7)
    return replace(found, model=FormulaModel(FRONT, 2, DATA.target_name))


@pytest.fixture
def page(tmp_path):
    def write(result, data=DATA):
        report.write_report(tmp_path / "report.html", result, data)
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    return write


def test_it_holds_the_formulas_the_search_and_what_repeats_it(result, page):
    html = page(result)
    blocks = [unescape(block) for block in re.findall(r"<pre[^>]*>(.*?)</pre>", html, re.S)]
    for formula in FRONT:
        assert {formula.text, formula.to_python().strip(), formula.to_c().strip(), formula.to_excel()} <= {
            *blocks
        }
    assert tomllib.loads(blocks[-1])["stop"]["generations"] == 5
    for part in (
        "Strongest fragments",
        "Convergence",
        "Expression tree",
        "--seed 7",
        f"numpy {np.__version__}",
    ):
        assert part in html


def test_it_shows_the_held_out_loss_and_the_standard_errors(page):
    noisy = Dataset.of(X, DATA.target + np.random.default_rng(1).normal(0, 0.1, len(X)), names=["t", "u"])
    found = run("given-formula", noisy, overrides={"problem.formula": "a*t*u"}, seed=0)
    formula, html = found.model.formula, page(found, noisy)
    assert f"<dt>Held out</dt><dd>{formula.held_out:.4g}</dd>" in html
    assert f"+/- {formula.constants[0].standard_error:.2g}" in html


def test_users_text_stays_text_and_nothing_is_loaded(result, page):
    html = page(result)
    assert "<img" not in html and html.count("</script>") == 1
    assert not re.search(r"https?:|href=|url\(|@import", html)


def test_another_model_gets_the_parts_that_apply(result, page):
    html = page(replace(result, model=Mean(), details={}), Dataset.of(X, X, names=NAMES))
    assert "Residuals" in html and "Convergence" in html and "2, 5, 2" in html
    assert "Expression tree" not in html and "98, 99" not in html


def test_a_primitive_without_forms_costs_only_those_exports(result, page):
    formula = Formula.parse("bare(t)", NAMES, PrimitiveSet([*STANDARD, Primitive("bare", 1, abs)]))
    html = page(replace(result, model=FormulaModel([formula], 0, "y")))
    assert html.count("Not available") == 4 and "<mi>bare</mi>" in html


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "t", [[1.0], [0, 0], [-1e150, 1e150], [1e-200, 1, 1e200], [1, 1 + 1e-15], np.linspace(-1, 1, 100_000)]
)
def test_any_range_gives_a_small_page_with_finite_coordinates(result, page, t):
    front = [Formula.parse(text, ["t"]) for text in ("0", "t", "1/(t - 0.5)")]
    html = page(replace(result, model=FormulaModel(front, 1, "y")), Dataset.of(t, t, names=["t"]))
    assert not re.search(r' (d|c?[xy])="[^"]*(nan|inf)', html) and len(html) < 200_000


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_clicking_a_formula_shows_its_fit(result, page, tmp_path):
    clicks = """<script>
        const shown = () => [...document.querySelectorAll("[data-panel]")]
            .filter(panel => panel.querySelector(".chart .points").getBoundingClientRect().width > 0)
            .map(panel => panel.querySelector("pre").textContent);
        const seen = [shown()];
        for (const mark of ['tr[data-member="1"]', 'circle[data-member="0"]']) {
            document.querySelector(mark).dispatchEvent(new MouseEvent("click"));
            seen.push(shown());
        }
        document.title = JSON.stringify(seen);
    </script>"""
    (tmp_path / "clicked.html").write_text(page(result) + clicks, encoding="utf-8")
    flags = ["--headless", "--disable-background-networking", f"--user-data-dir={tmp_path}", "--dump-dom"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    command = ["chromium", *flags, (tmp_path / "clicked.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, encoding="utf-8", timeout=120).stdout
    seen = json.loads(unescape(re.search("<title>(.*)</title>", dom)[1]))
    assert seen == [[formula.text] for formula in reversed(FRONT)]


def test_one_input_gives_a_curve_and_several_give_predicted_against_measured():
    _, curve = charts.fit_chart(FRONT[1], DATA).series
    np.testing.assert_allclose(curve.y, 4.5 * curve.x)
    _, points = charts.fit_chart(FRONT[2], DATA).series
    np.testing.assert_allclose([points.x, points.y], [DATA.target, DATA.target])
    _, residuals = charts.residual_chart(FRONT[1], DATA).series
    np.testing.assert_allclose(residuals.y, DATA.target - 4.5 * X[:, 0])


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([0, 0.5], ["0", "0.1", "0.2", "0.3", "0.4", "0.5"]),
        ([-2e-7, 2e-7], ["−2e−7", "−1e−7", "0", "1e−7", "2e−7"]),
        ([10, 100, 1e5], ["10", "100", "1000", "10⁴", "10⁵"]),
    ],
)
def test_ticks_are_round_and_in_place(values, labels):
    values = np.array(values, float)
    scale = Scale(charts.Axis.suiting("x", values), [values], 0, 110)
    assert scale.ticks() == list(zip(np.linspace(5, 105, len(labels)), labels, strict=True))


def test_a_chain_of_products_is_one_node_of_the_tree():
    nodes = lay_out(Formula.parse("2*t*sin(t) + 1", NAMES))
    labels = {(node.right, node.row): node.label for node in nodes}
    branches = [(labels[node.stem], node.label) for node in sorted(nodes, key=lambda n: n.row) if node.stem]
    assert [child for parent, child in branches if parent == "×"] == ["2", "t", "sin"]
    assert [child for parent, child in branches if parent == "+"] == ["×", "1"]


def test_matplotlib_draws_the_same_charts(result):
    pyplot.switch_backend("agg")
    swapped = pd.DataFrame(X, columns=NAMES).iloc[:, ::-1]
    figure, (fit, residuals, front, convergence, tree) = pyplot.subplots(1, 5)
    assert report.plot_fit(FRONT[2], swapped, pd.Series(DATA.target, name=HOSTILE), fit) is figure
    report.plot_residuals(result.model, X, DATA.target, residuals)
    report.plot_front(FRONT, front)
    report.plot_convergence(result, convergence)
    report.plot_tree(FRONT[2], tree)
    figure.canvas.draw()
    pyplot.close(figure)
    np.testing.assert_allclose(fit.lines[1].get_ydata(), DATA.target)
    assert front.lines[1].get_xydata().tolist() == [[1, 4], [3, 2], [4, 0]]
    assert convergence.lines[1].get_ydata() == [result.history[-1].best]
    assert {text.get_text() for text in tree.texts} == {"×", "3", *NAMES}
