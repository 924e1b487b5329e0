import re
import tomllib
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest

from evoframe import Axis, Chart, Dataset, Formula, Model, Series, report, run
from evoframe.formula import STANDARD, Primitive, PrimitiveSet
from evoframe.formula.results.model import FormulaModel
from evoframe.report.findings import outlook
from small_fits import table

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
    to_json = from_json = summary = None

    def predict(self, X):
        return np.full((len(X), 2), 6.8)

    def __str__(self):
        return "always 6.8"


def text_of(html):
    body = re.sub(r"<(style|script).*?</\1>", "", html, flags=re.S)
    return " ".join(unescape(re.sub("<.*?>", " ", body.replace("<wbr>", ""))).split())


@pytest.fixture(scope="module")
def result():
    found = run("ifda-1", DATA, overrides={"stop.generations": 5}, seed=7)
    return replace(found, model=FormulaModel(FRONT, 2, DATA.target_name))


@pytest.fixture
def page(tmp_path):
    def write(result, data=DATA):
        report.write_report(tmp_path / "report.html", result, data)
        return (tmp_path / "report.html").read_text()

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


def test_constants_have_errors_and_units_and_latex_is_as_shown(page):
    data = table("3.7*x^2", names=["t [s]"], target="drop [m]", noise=0.5)
    found = run("given-formula", data, overrides={"problem.formula": "a*t^2"}, seed=0)
    text, (_, value, error, _) = text_of(page(found, data)), found.model.formula.constants[0]
    assert f"a {value:.4f} {error:.4f} m/s^2" in text
    assert rf"{value:.4g} \, t^{{2}}" in text and "with drop in m, t in s" in text
    errors = found.model.predict(data.columns.T) - data.target
    assert f"Typical error {np.sqrt(np.mean(errors**2)):.3g} m" in text


def test_the_answer_has_the_law_the_noise_and_the_rivals(result, page):
    data = table("2*x", names="x", noise=0.1)
    data.target[7] += 30
    data = replace(data, row_numbers=np.arange(data.rows) + 2)
    chosen, rival = (
        replace(Formula.parse(text, "x"), probability=p) for text, p in [("2*x", 0.8), ("x^1.5", 0.2)]
    )
    said = {"law": "Hooke", "noise": "Row 9 is wild.", "set_aside": [9], "next_measurement": {"x": 7.0}}
    model = FormulaModel(
        [Formula.parse("6", "x"), chosen], 1, "y", rivals=[rival], hints={"x^c": rival}, **said
    )
    text = text_of(html := page(replace(result, model=model), data))
    for part in "for y: Hooke", "Row 9 is wild.", "rival 1 20% x^1.5", "measurement at x = 7 ", "x^c x^1.5":
        assert text.count(part) == 1
    errors = np.delete(data.target - 2 * data.columns[0], 7)
    assert f"Typical error {np.sqrt(np.mean(errors**2)):.3g} R² without outliers 0.99" in text
    assert {path.count("M") for path in re.findall(r'"crosses".* d="(.*)"', html)} == {1}


def test_the_front_is_a_table(result):
    frame = pd.DataFrame(result.model.front.table())
    assert frame.formula.tolist() == list(map(str, FRONT)) and frame.chosen.tolist() == [False, False, True]
    assert frame.r2.tolist() == [0, 0.5, 1] and frame.inputs[1] == ["t"]


def test_inputs_are_ranked_with_their_ranges(result, page):
    data = table("x + 9*w", names="xzw")
    model = FormulaModel([Formula.parse("x + 9*w", "xzw")], 0, "y")
    rows = re.findall(
        r"(\w) 1\.\d+ 4\.\d+ (\d+%|not used)", text_of(page(replace(result, model=model), data))
    )
    assert [name for name, _ in rows] == ["w", "x", "z"]
    assert [int(share[:-1]) for _, share in rows[:2]] == pytest.approx([90, 10], abs=2)
    assert rows[2][1] == "not used"


@pytest.mark.parametrize(("law", "is_doubted"), [("0", True), ("4*sin(x)*z", False)])
def test_a_network_has_the_yardsticks_and_doubts_of_a_formula(page, law, is_doubted):
    data = table(law, rows=150, noise=1.0)
    text = text_of(page(run("genetic-bp-fast", data, overrides={"stop.generations": 5}, seed=0), data))
    assert ("does not clearly beat the mean" in text) == is_doubted
    fitted, held_out = re.search(r"Typical error (\S+) R² \S+ Held-out error (\S+)", text).groups()
    assert float(fitted) < float(held_out) == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize(
    ("reason", "bests", "verdict"),
    [
        ("time", [9, 7, 5, 3, 1], "is likely to help"),
        ("time", [9, 1, 1, 1, 1], "is unlikely to help"),
        ("stagnation", [9, 7, 5, 3, 3], "is unlikely to help"),
        ("solved", [9, 7, 5, 3, 0], "would not help"),
    ],
)
def test_it_says_whether_more_time_would_help(result, reason, bests, verdict):
    history = [result.history[0]._replace(generation=i, best=best) for i, best in enumerate(bests)]
    assert verdict in outlook(replace(result, reason=reason, history=history, generations=4))


def test_users_text_stays_text_and_nothing_is_loaded(result, page):
    html = page(result)
    assert "<img" not in html and html.count("</script>") == html.count("<script")
    assert not re.search(r"https?:|href=|url\(|@import", html)


def test_another_model_gets_the_parts_that_apply(result, page):
    text = text_of(page(replace(result, model=Mean(), details={}), Dataset.of(X, X, names=NAMES)))
    assert all(part in text for part in ("always 6.8", "Typical error 5.", "Residuals", "Convergence"))
    assert "Expression tree" not in text


def test_a_plugins_model_brings_its_own_charts_and_equations(result, page):
    class Course(Mean):
        predict, doubt = None, "It blows up."

        def yardsticks(self, data):
            return {"Runs": 2}

        def equations(self):
            return {"dx/dt": FRONT[1]}

        def charts(self, data):
            lines = [Series("line", X[:, 0], X[:, 1], group=name) for name in ("prey", "predator")]
            return [Chart("Time course", Axis("t"), Axis("animals"), lines)]

    html = page(replace(result, model=Course()))
    assert all(
        part in text_of(html) for part in ("dx/dt", "It blows up.", "Runs 2", "prey predator", "=4.5*A2")
    )
    assert 'class="group0"' in html and 'class="group1"' in html and "Residuals" not in html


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
