"""Every export is run by the tool that it is meant for, and compared with `predict`."""

import csv
import math
import re
import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import sympy
from python_calamine import load_workbook

from evoframe import Formula, FormulaError
from evoframe.formula import STANDARD, Primitive, PrimitiveSet, parse, tidy
from evoframe.formula.results.display import typeset
from evoframe.formula.tree import Call, Constant, Variable, call, chain, walk
from random_formulas import AWKWARD_NAMES, random_trees, rows_of_either_sign

NAMES = (*AWKWARD_NAMES, "beyond column Z")
TABLE = rows_of_either_sign(len(NAMES)).round(6)
GAP = Primitive(
    "gap", 2, lambda a, b: a - b, forms=dict.fromkeys(("python", "c", "excel", "sympy"), "{0} - {1}")
)
PRIMITIVES = PrimitiveSet([*STANDARD, GAP])
TEXTS = (
    *(
        "7",
        "-E^2",
        "(-E)^2",
        "-2^E",
        "2^-E",
        "2^E^2",
        "(2^E)^I",
        "E - (I - N)",
        "E/(I/N)",
        "E/(I*N)",
        "-(E + I)*N",
    ),
    *(
        "1/3*E + 1/2",
        "3e-7*E",
        "6.674e-11*E + 1e-30",
        "10^30*E",
        "cbrt(E - I)^2",
        "N/cbrt(E - I)",
        "1/sqrt(2*π)*E",
    ),
    *("2*where(E - I, N + 1, N - 1) + 1", "N*gap(E + 1, I + 1)^2"),
)


def as_typed_and_tidied(text):
    tree = parse(text, NAMES, PRIMITIVES)
    return tree, tidy(tree, PRIMITIVES)


TREES = [
    *(Call(p.name, tuple(map(Variable, range(p.arity)))) for p in PRIMITIVES),
    *(tree for text in TEXTS for tree in as_typed_and_tidied(text)),
    chain(
        "add",
        [call("mul", Constant(math.sqrt(1 + column)), Variable(column)) for column in range(len(NAMES))],
    ),
    *(tidy(tree) for tree in random_trees(25, depth=3, columns=len(NAMES))),
]
FORMULAS = [
    formula
    for tree in TREES
    if np.isfinite((formula := Formula(tree, NAMES, PRIMITIVES)).predict(TABLE)).any()
]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def needs(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"{tool} is not installed")


def assert_equal_to_predictions(results):
    for formula, values in zip(FORMULAS, results, strict=True):
        expected = formula.predict(TABLE)
        # IEEE arithmetic lets NaN^0 be 1, while a spreadsheet keeps the error.
        defined = np.isfinite(
            [replace(formula, tree=part).predict(TABLE) for part in walk(formula.tree)]
        ).all(axis=0)
        np.testing.assert_allclose(
            np.asarray(values)[defined], expected[defined], 1e-12, err_msg=formula.text
        )


def run_python(formula, X):
    module = {}
    exec(formula.to_python(), module)
    return module["predict"](X)


def test_python():
    assert_equal_to_predictions(run_python(formula, TABLE) for formula in FORMULAS)


def test_python_matches_a_frames_columns_by_name():
    frame = pd.DataFrame(TABLE, columns=NAMES).iloc[:, ::-1]
    assert_equal_to_predictions(run_python(formula, frame) for formula in FORMULAS)


@pytest.mark.parametrize(
    "convert", [Formula.to_sympy, lambda formula: sympy.sympify(formula.export("sympy"))]
)
def test_sympy(convert):
    symbols = [sympy.Symbol(name) for name in NAMES]
    function = sympy.lambdify(symbols, [convert(formula) for formula in FORMULAS], "numpy", dummify=True)
    assert_equal_to_predictions(values + np.zeros(len(TABLE)) for values in function(*TABLE.T))


@pytest.mark.parametrize(
    "convert", [Formula.to_sympy, lambda formula: sympy.sympify(formula.export("sympy"))]
)
@pytest.mark.parametrize(
    ("text", "around"),
    [
        ("3*exp(0.4*(t - 1960))", 1962),
        ("3*exp(0.4*t - 784.3)", 1962),
        ("5/(1 + exp(-(t - 1960.5)/2))", 1958),
        ("u*exp(20.5*(50 - t)/0.1/u)/exp(t - 50.5)", 50),
        ("exp(0.3*(2.1*(t - 40) - 3)*50)", 41.4),
        ("exp(90.5 - t)^9", 90),
        ("exp(-0.013*(t - 1.7e9))*sin(0.21*(t - 1700000003))", 1.7e9),
        ("tanh(t - 1.7e9 + 0.1 - (u - 1700000001))", 1.7e9),
        ("3.3*(t - 1e12)/7", 1e12),
        ("((t - 1.7e9)/3.7)^3", 1.7e9),
        ("3*1.5^(0.9*(t - 1960.5))", 1962),
        ("2*(t/1960)^150 + (0.0005*t)^-120.5", 1962),
        ("sqrt(exp(t - 1960.5))*tanh(0.7*(t - 1961))", 1962),
    ],
)
def test_sympy_keeps_the_values_of_a_formula_with_large_numbers(convert, text, around):
    formula, rows = Formula.parse(text, ["t", "u"]), around + np.array([[-1.25, 1], [0.5, 2], [1, 3]])
    for tree in (formula.tree, tidy(formula.tree)):
        expected, expression = replace(formula, tree=tree).predict(rows), convert(replace(formula, tree=tree))
        for dummify in (False, True):  # which builds the expression anew
            function = sympy.lambdify(sympy.symbols("t u"), expression, "numpy", dummify=dummify)
            np.testing.assert_allclose(function(*rows.T), expected, rtol=1e-12)
        substituted = expression.subs(dict(zip("tu", rows[0], strict=True)))
        assert float(substituted) == pytest.approx(expected[0], rel=1e-12)


def test_sympy_keeps_a_ratio_of_large_columns_under_its_power():
    expression = sympy.sympify(Formula.parse("(t/u)^12", ["t", "u"]).export("sympy"))
    assert sympy.lambdify(sympy.symbols("t u"), expression)(2e30, 1e30) == 4096


def test_sympy_text_is_plain_where_nothing_is_at_risk():
    text = "2*(t - 3)*exp(1 - t) + (t - 1960)**2 + (3.4e-10/t)**12 + 1000"
    assert Formula.parse(text, ["t"]).export("sympy") == text


def test_python_heeds_a_mask_and_refuses_other_columns():
    formula = Formula.parse("a/b", ["a", "b"])
    np.testing.assert_equal(run_python(formula, np.ma.masked_equal([[1, 2], [-99, 2]], -99)), [0.5, np.nan])
    with pytest.raises(ValueError, match="needs rows of the columns"):
        run_python(formula, [[9, 1, 2]])


@needs("cc")
def test_c(tmp_path):
    functions = [
        f"#define predict f{i}\n{formula.to_c()}#undef predict\n" for i, formula in enumerate(FORMULAS)
    ]
    rows = ", ".join("{" + ", ".join(map(repr, row)) + "}" for row in TABLE.tolist())
    calls = "".join(f'printf("%.17g ", f{i}(table[row]));' for i in range(len(FORMULAS)))
    main = f"""#include <stdio.h>
        static const double table[][{len(NAMES)}] = {{{rows}}};
        int main(void) {{ for (int row = 0; row < {len(TABLE)}; row++) {{ {calls} puts(""); }} }}\n"""
    (tmp_path / "all.c").write_text("".join(functions) + main)
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(["cc", *strict, "all.c", "-o", "all", "-lm"], cwd=tmp_path, check=True)
    assert_equal_to_predictions(np.loadtxt(subprocess.check_output([tmp_path / "all"]).splitlines()).T)


@needs("soffice")
def test_spreadsheet(tmp_path):
    with (tmp_path / "sheet.csv").open("w", newline="") as file:
        for number, row in enumerate(TABLE.tolist(), start=1):
            filled_down = [re.sub(r"(?<=[A-Z])2\b", str(number), formula.to_excel()) for formula in FORMULAS]
            csv.writer(file).writerow([*row, *filled_down])
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    english = "--infilter=CSV:44,34,76,1,,1033"
    command = ["soffice", profile, "--headless", english, "--convert-to", "xlsx", "sheet.csv"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    workbook = load_workbook(tmp_path / "sheet.xlsx")
    sheet = pd.DataFrame(workbook.get_sheet_by_index(0, load_merged_cells=False).to_python())
    assert_equal_to_predictions(sheet.apply(pd.to_numeric, errors="coerce").to_numpy(float).T[len(NAMES) :])


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("q/(4*pi*r^2)", r"\frac{q}{4 \, \pi \, r^{2}}"),
        ("-3e-7*(q + r)^(1/3)*2", r"-3 \times 10^{-7} \, \left(q + r\right)^{\frac{1}{3}} \cdot 2"),
        ("sqrt(abs(q - r))*asin(theta_0)", r"\sqrt{\left|q - r\right|} \, \arcsin\left(\theta_{0}\right)"),
        ("`flow rate`*flow_rate", r"\mathrm{flow\ rate} \cdot \mathrm{flow\_rate}"),
        (
            "where(q - 2, r, 1)",
            r"\begin{cases} 1 & \text{if } q \le 2 \\ r & \text{if } q > 2 \end{cases}",
        ),
        ("`q-r`^2", r"\mathrm{\text{(}q\text{-}r\text{)}}^{2}"),
    ],
)
def test_latex(text, latex):
    assert Formula.parse(text, ["q", "r", "theta_0", "flow rate", "flow_rate", "q-r"]).to_latex() == latex


@pytest.mark.parametrize("write", [Formula.to_latex, typeset])
def test_typeset_names_stay_distinct(write):
    assert len({write(Formula(Variable(column), NAMES)) for column in range(len(NAMES))}) == len(NAMES)


def test_mathml_is_well_formed_whatever_the_names():
    for formula in FORMULAS:
        assert all(
            element.tag.startswith("m") for element in ElementTree.fromstring(typeset(formula, "<y>")).iter()
        )


def test_digits_can_be_cut_on_request():
    formula = Formula(call("mul", Constant(math.e), Variable(0)), ["x"])
    assert formula.to_latex() == r"2.718281828459045 \, x"
    assert formula.export("excel", digits=3) == "=2.72*A2"


def test_a_spreadsheet_nests_64_functions():
    def nested(depth):
        return Formula.parse("sin(x*(1 + " * depth + "x" + "))" * depth, ["x"])

    assert nested(64).to_excel().count("SIN(") == 64
    with pytest.raises(FormulaError, match="at most 64 functions"):
        nested(65).to_excel()


def test_what_cannot_be_exported_is_refused():
    bare = Formula.parse("bare(x)", ["x"], PrimitiveSet([Primitive("bare", 1, abs)]))
    assert bare.to_latex() == r"\operatorname{\mathrm{bare}}\left(x\right)"
    with pytest.raises(FormulaError, match="'bare' has no 'c' entry"):
        bare.to_c()
    with pytest.raises(FormulaError, match="did you mean 'latex'"):
        bare.export("latx")
    with pytest.raises(FormulaError, match="too long for excel"):
        Formula.parse("cbrt(" * 60 + "x" + ")" * 60, ["x"]).to_excel()
