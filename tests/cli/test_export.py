from dataclasses import replace

import pytest
from click.testing import CliRunner

from evoframe import Formula
from evoframe.cli import main
from evoframe.formula.exports import FORMATS
from evoframe.formula.results.model import FormulaModel
from evoframe.saving import save_model

FRONT = [
    Formula.parse(text, ["moons", "distance"]) for text in ("36.7", "distance^1.5", "distance^1.5 + 0.1")
]


@pytest.fixture
def export(tmp_path):
    save_model(FormulaModel(FRONT, 1, "period"), tmp_path)
    return lambda *options: CliRunner().invoke(main, ["export", str(tmp_path), *options])


@pytest.mark.parametrize("format", FORMATS)
def test_it_prints_the_chosen_formula_and_nothing_else(export, format):
    assert export("--to", format).stdout.strip() == FRONT[1].export(format).strip()


def test_another_member_is_picked_by_size(export):
    outcome = export("--to", "excel", "--size", "5")
    assert outcome.stdout == "=POWER(B2, 1.5) + 0.1\n"
    assert "B2 is 'distance'" in outcome.stderr


@pytest.mark.parametrize(
    ("text", "digits", "warned"),
    [
        ("exp(0.031023331129108*t)", "3", True),
        ("exp(0.031023331129108*t)", "6", False),
        ("t^1.5", "3", False),
    ],
)
def test_too_few_digits_get_a_warning(tmp_path, text, digits, warned):
    save_model(FormulaModel([replace(Formula.parse(text, ["t"]), digits=6)], 0, "y"), tmp_path)
    outcome = CliRunner().invoke(main, ["export", str(tmp_path), "--to", "c", "--digits", digits])
    assert (outcome.exit_code, "--digits 6 keeps its fit" in outcome.stderr) == (0, warned)


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("force,mass,radius\n6,4,2\n5,5,3\n3,7,7\n", "=3*B2/C2"),
        ("Bench 4\n\nname,radius,force,mass\na,2,6,4\nb,3,5,5\nc,7,3,7\n", "=3*D4/B4"),
        (",,,\n,force,mass,radius\n,6,4,2\n,5,5,3\n,3,7,7\n", "=3*C3/D3"),
        ("force,6,5,3,12,9,2\nmass,4,5,7,8,3,6\nradius,2,3,7,2,1,9\n", "=3*B2/B3"),
    ],
)
def test_a_spreadsheet_formula_reads_the_fitted_files_own_cells(tmp_path, table, expected):
    fit = ["fit", "-", "--target", "force", "--formula", "3*mass/radius", "--out", str(tmp_path)]
    for command in (fit, ["resume", str(tmp_path)]):
        assert CliRunner().invoke(main, command, input=table).exit_code == 0
        outcome = CliRunner().invoke(main, ["export", str(tmp_path), "--to", "excel"])
        assert outcome.stdout.strip() == expected
        assert f"{expected[-2:]} is 'radius'" in outcome.stderr
        assert expected in (tmp_path / "report.html").read_text()


def test_a_saved_cell_cannot_carry_code(tmp_path):
    save_model(FormulaModel([replace(Formula.parse("x", ["x"]), cells={"x": "NOW()"})], 0, "y"), tmp_path)
    assert "damaged" in CliRunner().invoke(main, ["export", str(tmp_path), "--to", "excel"]).stderr


def test_a_size_that_is_not_on_the_front_is_refused(export):
    outcome = export("--to", "c", "--size", "4")
    assert outcome.exit_code == 1 and "sizes are 1, 3, 5" in outcome.stderr
