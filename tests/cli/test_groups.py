"""Groups and categories, from files to predictions, exports and the report."""

import ctypes
import io
import json
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from evoframe import load_model, read_table
from evoframe.cli import main

LABELS = ['say "when"', "<b>*/\\", "none"]
SLOPES = [2.0, 3.0, 7.0]


def evoframe(*arguments, stdin=None):
    return CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)


def lines(labels):
    x = np.tile(np.arange(1.0, 7), 3)
    y = 1 + np.repeat(SLOPES, 6) * x + np.random.default_rng(0).normal(0, 0.01, 18)
    return pd.DataFrame({"lot no": np.repeat(labels, 6), "x": x, "y": y})


@pytest.fixture(scope="module", params=[LABELS, [308, 17, 1000]], ids=["words", "numbers"])
def saved(request, tmp_path_factory):
    folder, table = tmp_path_factory.mktemp("groups") / "run", lines(request.param)
    options = "--group", "lot no", "--formula", "a + b*x", "--out", folder, "--seed", 0
    return folder, table, evoframe("fit", "-", *options, stdin=table.to_csv(index=False)).stdout


def test_the_answer_has_a_table_of_the_groups(saved):
    folder, table, printed = saved
    assert "b[`lot no`] is typically 4" in printed
    assert all(f"\n  {label} " in printed for label in table["lot no"])
    summary = json.loads(evoframe("resume", folder, "--json").stdout)
    assert summary["template"] == "a + b[`lot no`]*x"
    values = {constant["name"]: constant["value"] for constant in summary["constants"]}
    slopes = {f"b[{label}]": slope for label, slope in zip(table["lot no"][::6], SLOPES, strict=True)}
    assert values == pytest.approx({"a": 1, **slopes}, abs=0.02)
    assert summary["varying"][0]["standard_deviation"] == pytest.approx(np.std(SLOPES, ddof=1), rel=0.01)


def test_predictions_note_a_new_group(saved):
    folder, table, _ = saved
    rows = pd.DataFrame({"x": 2, "lot no": [table["lot no"][17], "new", None]}).to_csv(index=False)
    result = evoframe("predict", folder, "-", stdin=rows)
    np.testing.assert_allclose(pd.read_csv(io.StringIO(result.stdout))["y"], [15, 9, np.nan], atol=0.03)
    assert "as for a typical one: row 3" in result.stderr


def test_exports_give_the_models_values(saved, tmp_path):
    import sympy

    formula, table = load_model(saved[0]).formula, saved[1]
    frame = pd.concat([table, pd.DataFrame({"lot no": [5], "x": [2.0]})])
    expected, rows = formula.predict(frame), formula.rows(frame).copy()
    exec(formula.to_python(), module := {})
    for X in (frame, rows):
        np.testing.assert_allclose(module["predict"](X), expected, rtol=1e-12)
    for expression in (formula.to_sympy(), sympy.sympify(formula.export("sympy"))):
        found = [float(expression.subs({sympy.Symbol("lot no"): int(lot), "x": x})) for lot, x in rows[::6]]
        np.testing.assert_allclose(found, expected[::6], rtol=1e-12)
    assert formula.to_latex(2).count(r"\\") == 3
    assert "b[\\mathrm{lot\\ no}] = \\begin{cases}" in formula.to_latex()
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    (tmp_path / "f.c").write_text(formula.to_c())
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-Werror", "-Wall", "f.c", "-o", "f.so"], cwd=tmp_path, check=True
    )
    predict = ctypes.CDLL(str(tmp_path / "f.so")).predict
    predict.restype = ctypes.c_double
    np.testing.assert_allclose([predict((ctypes.c_double * 2)(*row)) for row in rows], expected, rtol=1e-12)


def test_the_spreadsheet_formula_looks_its_group_up(saved):
    text = evoframe("export", saved[0], "--to", "excel", "--digits", 1).stdout
    assert text.strip() in (
        "=1 + INDEX({4.0, 2.0, 3.0, 7.0}, 1, 1 + SUMPRODUCT(EXACT(TRIM(A2), "
        '{"say ""when""", "<b>*/\\", "none"})*{1, 2, 3}))*B2',
        '=1 + INDEX({4.0, 3.0, 2.0, 7.0}, 1, 1 + SUMPRODUCT(EXACT(TRIM(A2), {"17", "308", "1000"})'
        "*{1, 2, 3}))*B2",
    )


def test_the_report_gives_each_group_a_colour_and_keeps_labels_as_text(saved):
    page = (saved[0] / "report.html").read_text()
    for kind in ("points", "line"):
        assert {*re.findall(rf'class="group(\d)"[^>]* data-kind="{kind}"', page)} == {"0", "1", "2"}
    assert 'class="group3"' not in page
    assert "<b>" not in page
    assert "a new group</option>" in page


def test_several_files_are_groups(tmp_path):
    files = [tmp_path / f"{name}.csv" for name in ("cold", "mild", "warm")]
    for file, (_, rows) in zip(files, lines([0, 1, 2]).groupby("lot no"), strict=True):
        rows[["y", "x"] if file is files[1] else ["x", "y"]].to_csv(file, index=False)
    fitted = evoframe("fit", *files, "--formula", "a + b*x", "--json", "--out", tmp_path / "run")
    names = [constant["name"] for constant in json.loads(fitted.stdout)["constants"]]
    assert names == ["a", "b[cold]", "b[mild]", "b[warm]"]
    for file, stdin in ((files[2], None), ("-", "file,x\nwarm,1\n")):
        predicted = evoframe("predict", tmp_path / "run", file, stdin=stdin).stdout
        assert float(predicted.split()[1]) == pytest.approx(8, abs=0.03)
    files[1].write_text("x,z\n1,2\n3,4\n")
    assert "mild.csv" in evoframe("fit", *files).stderr


@pytest.mark.parametrize(
    "options", [("--formula", "a + b*dose", "--group", "sheet"), ("--formula", "a + b[sheet]*dose")]
)
def test_a_workbooks_sheets_are_groups(tmp_path, options):
    with pd.ExcelWriter(book := tmp_path / "plates.xlsx") as writer:
        for plate, rows in lines(["P 1", "P 2", "P 3"]).rename(columns={"x": "dose (µM)"}).groupby("lot no"):
            rows[["dose (µM)", "y"]].to_excel(writer, sheet_name=plate, index=False)
        pd.DataFrame({"plate": [1, 2], "mean": [8, 11.5]}).to_excel(writer, sheet_name="Means", index=False)
    fitted = evoframe("fit", book, *options, "--features", "dose", "--json")
    constants = {constant["name"]: constant["value"] for constant in json.loads(fitted.stdout)["constants"]}
    assert constants == pytest.approx({"a": 1, "b[P 1]": 2, "b[P 2]": 3, "b[P 3]": 7}, abs=0.02)
    assert "P 1: Left out the sheet 'Means'" in fitted.stderr


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        ("a b a b a b", ("a", "b")),
        ("none drug none drug none drug", ("none", "drug")),
        ("1 2a 1 2a 2a 2a", ("1", "2a")),
        ("a b NA b a a", ("a", "b", "")),
        ("ann bob cy di ed flo", None),
        ("a a a a a a", None),
        ("_ odd _ _ _ odd", None),
    ],
)
def test_words_that_repeat_are_a_category_and_cost_no_row(tmp_path, cells, labels):
    rows = "".join(f"{x},{cell.strip('_')},{x * x}\n" for x, cell in enumerate(cells.split()))
    (tmp_path / "t.csv").write_text("x,kind,y\n" + rows)
    data = read_table(tmp_path / "t.csv").dataset(categories=True)
    assert (data.rows, ("kind" in data.names and data.encodings["kind"].names) or None) == (6, labels)


def test_a_label_above_its_block_holds_for_the_block(tmp_path):
    (tmp_path / "t.csv").write_text("who,x,y\nann,1,2\n,2,3\n,3,5\nbob,1,4\n,2,7\n,3,9\n")
    data = read_table(tmp_path / "t.csv").dataset(groups=["who"])
    assert data.columns[0].tolist() == [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize("options", [("--group", "column"), ("--formula", "a + b[column]*x")])
def test_a_wide_table_has_a_group_in_each_column(options):
    wide = lines(["A (mV)", "B (mV)", "C (mV)"]).pivot(index="x", columns="lot no", values="y")
    wide.iloc[2, 1] = np.nan
    options = "--formula", "a + b*x", *options, "--seed", 0, "--json"
    summary = json.loads(evoframe("fit", "-", *options, stdin=wide.to_csv()).stdout)
    values = {constant["name"]: constant["value"] for constant in summary["constants"]}
    assert summary["target"] == "value [mV]"
    assert values == pytest.approx({"a": 1, "b[A (mV)]": 2, "b[B (mV)]": 3, "b[C (mV)]": 7}, abs=0.02)


def test_a_wide_table_is_pointed_out_and_other_tables_are_not():
    wide = lines(["Plate 1", "Plate 2", "Plate 3"]).pivot(index="x", columns="lot no", values="y")
    for table, is_wide in (wide, True), (wide.assign(**{"Plate 1": [3, 1, 4, 1, 5, 9]}), False):
        told = evoframe("fit", "-", "--formula", "a + b*x", stdin=table.to_csv()).stderr
        assert ("--group column" in told) == is_wide


def test_sheets_of_repeats_are_fitted_together(tmp_path):
    with pd.ExcelWriter(file := tmp_path / "plates.xlsx") as book:
        for plate, rows in lines(["P", "Q", "R"]).groupby("lot no"):
            repeats = pd.DataFrame({"x": rows.x, "Rep 1": rows.y, "Rep 2": rows.y + 0.01 * (-1) ** rows.x})
            repeats.to_excel(book, sheet_name=plate, index=False)
    options = "--formula", "a + b*x", "--seed", 0, "--json", "--group"
    assert "--group sheet,column" in evoframe("fit", file, *options, "sheet").stderr
    summary = json.loads(evoframe("fit", file, *options, "sheet,column").stdout)
    assert summary["template"] == "a + b[sheet]*x"
    assert [constant["value"] for constant in summary["constants"]] == pytest.approx([1, *SLOPES], abs=0.02)
