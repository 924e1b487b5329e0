"""The report in Chromium, as a reader meets it."""

import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from evoframe import Formula, read_table, report, run
from evoframe.formula import STANDARD, FormulaModel
from evoframe.formula.results.rounding import value_and_error
from small_fits import given, table

pytestmark = pytest.mark.skipif(
    not (shutil.which("chromium") and shutil.which("pdftotext")), reason="needs chromium and poppler-utils"
)

PHONE, DESKTOP = 360, 1280
LONG_NAME = "<img src=x onerror=alert(1)> mass of blast furnace slag in each cubic metre of the mixture"
NAMES = ("x", "z", LONG_NAME)
DATA = table("3*x + z^2 + sin(w)", names=NAMES, noise=0.2)
LONG = f"""0.09709*x + 0.03631*z - 0.1244*`{LONG_NAME}` + z*(9.825e-5*x*z + 35.72)/((z + 12.7)*(1 - 0.2706
    *sin(31.74*z/(x*sqrt((2.912/x^2 - 0.4999*cos(0.3458*z) + 1)*(0.09014*sin(0.16*x)
    - 0.2182*sin(0.004194*z*sin(9672/x) - 0.2627*z) + 1))))))"""
PIECES = (
    "1.234*x + 5.678*z^2 if x <= 2.125; 7.891*exp(-0.1234*x*z) + 3.456 if 2.125 < x <= 3.375; z if x > 3.375"
)
EVERY_PRIMITIVE = " + ".join(
    f"{p.name}({', '.join(['x/7', 'z/9', 'x'][: p.arity])})*{1 + place / 8}"
    for place, p in enumerate(STANDARD)
)


@pytest.fixture(scope="module")
def result():
    found = run("given-formula", DATA, overrides={"problem.formula": "a*x"}, seed=0)
    fitted = given(f"a*x + z^b + c*sin(`{LONG_NAME}`)", DATA)
    typed = [Formula.parse(text, NAMES) for text in (PIECES, LONG, EVERY_PRIMITIVE)]
    return replace(found, model=FormulaModel([found.model.formula, fitted, *typed], 1, "y"))


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"]).new_page()


@pytest.fixture
def opened(tab, tmp_path):
    def open_report(result, data=DATA, width=DESKTOP):
        report.write_report(tmp_path / "report.html", result, data)
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto((tmp_path / "report.html").as_uri())
        return tab

    surprises = []
    for event in ("pageerror", "dialog", "console"):
        tab.on(event, lambda surprise: surprises.append(surprise))
    yield open_report
    assert surprises == []


def select(page, member):
    page.locator(f"[name=formula][value='{member}']").dispatch_event("click")


@pytest.mark.parametrize("width", [PHONE, DESKTOP])
def test_nothing_is_cut_off_or_too_small(opened, result, width):
    page = opened(result, width=width)
    for member in range(len(result.model.front)):
        select(page, member)
        too_wide = "all('html, .line, pre, table').filter(e => e.scrollWidth > e.clientWidth + 1).length"
        assert page.evaluate(too_wide) == 0
        sizes = "all('.line').filter(e => e.offsetWidth).map(e => parseFloat(getComputedStyle(e).fontSize))"
        assert min(page.evaluate(sizes)) >= 14
    select(page, 3)
    headline = page.locator(".headline:visible").inner_text()
    assert all(part in headline for part in ("0.09709", "35.72", "9672", "0.2627", "where", LONG_NAME))


def test_a_choice_holds_and_shows_and_its_exports_copy(opened, result):
    page, front = opened(result, width=PHONE), result.model.front
    row = page.locator("tr[data-member='0']")
    row.click()
    assert page.locator(".selection:visible").bounding_box()["y"] < 800
    place = row.bounding_box()["y"]
    for _ in range(2):
        page.keyboard.press("ArrowDown")
    assert row.bounding_box()["y"] == pytest.approx(place, abs=1)
    assert "2.125" in page.locator(".headline:visible").inner_text()

    for _ in range(4):  # past the chart, the text and LaTeX
        page.keyboard.press("Tab")
    assert page.locator(":focus").get_attribute("aria-label") == "Copy for Excel"
    page.keyboard.press("Enter")
    assert page.evaluate("navigator.clipboard.readText()") == front[2].to_excel()
    page.get_by_role("button", name="Back to the chosen").click()
    assert page.evaluate("selected()") == 1 and not page.locator(".selection:visible").count()


def predicted(page, row):
    for field in page.locator("#predict input:visible").all():
        field.fill(str(row[int(field.get_attribute("data-column"))]))
    return [float(number) for number in page.evaluate("all('output data').map(data => data.value)")]


def expected(model, row):
    return [model.predict([row])[0], *np.ravel(model.interval([row]))]


def test_the_fields_give_predict_and_interval(opened, result):
    page = opened(result)
    for row, outside in ([2.5, 3, 4], 0), ([-2.5, 3, 40], 2):
        assert predicted(page, row) == pytest.approx(expected(result.model, row), rel=1e-7)
        assert page.locator(".outside:visible").count() == outside
        assert ("outside the fitted range" in page.locator("output").inner_text()) == bool(outside)
    for member in 2, 3, 4:
        select(page, member)
        assert predicted(page, [2.5, 3, 4])[0] == pytest.approx(
            result.model.front[member].predict([2.5, 3, 4])[0]
        )
    predicted(page, [-2.5, 3, 4])
    assert page.locator("output").inner_text() == "The formula has no value here."


@pytest.mark.parametrize(("power", "floor"), [(0, 0.0), (1, 0.0), (2, 0.0), (1, 0.5), (2, 0.5)])
def test_the_interval_allows_for_rivals_under_every_kind_of_noise(opened, result, power, floor):
    def contender(formula, probability):
        known = replace(formula.uncertainty, noise_power=power, noise_floor=floor, noise=0.01)
        return replace(formula, uncertainty=known, probability=probability)

    rivals = [contender(given(text, DATA), 0.15) for text in ("a*x + b*z^2", "a*sqrt(x) + b*z^2")]
    model = FormulaModel([contender(result.model.formula, 0.7)], 0, "y", rivals=rivals)
    page = opened(replace(result, model=model))
    for row in [2.5, 3, 4], [-9, 2, 4]:
        assert predicted(page, row) == pytest.approx(expected(model, row), rel=1e-6)


@pytest.mark.parametrize(("clock", "typed"), [("", "2024-03-01"), (" 06:30", "2024-03-01T18:45")])
def test_a_date_is_typed_as_a_date(opened, tmp_path, clock, typed):
    rows = [f"2024-01-{day}{clock},{3 * day + day % 2}" for day in range(10, 30)]
    (tmp_path / "dated.csv").write_text("\n".join(["day,y", *rows]))
    data = read_table(tmp_path / "dated.csv").dataset()
    found = run("given-formula", data, overrides={"problem.formula": "a*day + b"}, seed=0)
    page = opened(found, data)
    assert predicted(page, [typed])[0] == pytest.approx(found.model.predict({"day": [typed]})[0])
    assert "outside the fitted 2024-01-10" in page.locator(".fields").inner_text()


def test_the_dark_scheme_is_followed_and_a_saved_chart_is_light(opened, result):
    page = opened(result)
    page.emulate_media(color_scheme="dark")
    paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
    dots = page.evaluate("getComputedStyle(all('[data-kind=points]')[0]).stroke")
    with page.expect_download() as saving:
        page.get_by_role("button", name="Save Fit as SVG").click()
    page.emulate_media(color_scheme="light")
    assert (paper, dots) == ("rgb(20, 24, 31)", "rgb(116, 174, 240)")
    assert ElementTree.parse(saving.value.path()).find(".//*[@data-kind='points']").get("color") == "#2563a8"


def test_print_is_complete(opened, result):
    front = [*result.model.front, *[Formula.parse(f"x + {number}.75", NAMES) for number in range(20)]]
    page = opened(replace(result, model=FormulaModel(front, 1, "y")))

    def printed():
        text = subprocess.run(
            ["pdftotext", "-raw", "-", "-"], input=page.pdf(), capture_output=True, check=True
        )
        return "".join(text.stdout.decode().split())

    text = printed()
    errors = ["".join(value_and_error(*constant[1:3])) for constant in front[1].constants]
    for part in *errors, *map(str, front), *result.recipe.to_toml().splitlines():
        assert "".join(part.split()) in text
    select(page, 3)
    headline = printed().partition("Typicalerror")[0]
    assert all(number in headline for number in ("0.09709", "35.72", "12.7", "31.74", "9672", "0.2627"))
