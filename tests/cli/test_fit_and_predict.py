"""From a table to a formula, and from the saved formula to predictions."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from evoframe import Formula, load_model
from evoframe.cli import main

TESTS = Path(__file__).parent.parent
SLOW = {"sklearn", "sympy", "pandas", "polars", "matplotlib", "scipy.optimize", "evoframe_rates.model"}
QUICK = ["--seed", "0", "--set", "stop.generations=3"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    shutil.copy(TESTS.parent / "docs" / "examples" / "planets.csv", tmp_path)
    shutil.copy(TESTS / "stored" / "formula-version-1.json", tmp_path / "heat.json")
    monkeypatch.chdir(tmp_path)


def evoframe(*arguments, stdin=None):
    return CliRunner().invoke(main, arguments, input=stdin, catch_exceptions=False)


def test_a_fit_finds_keplers_law_without_the_slow_libraries():
    script = (
        "import sys; from evoframe.cli import main; main(sys.argv[1:], standalone_mode=False);"
        f"print(*{SLOW} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, "fit", "planets.csv", "--target", "PERIOD", "--seed", "0"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    answer, *_, imported = done.stdout.splitlines()
    assert answer.startswith("period = ")
    assert answer.endswith("distance^1.5")
    assert imported == ""
    assert "Left out 1 column with text: 'name'" in done.stderr


def test_a_fit_says_how_it_read_the_file_and_warns_of_too_few_rows():
    table = "F [N],r,n [a.u.],T [Nm]\n1,2,5,2\n3,4,7,12\n"
    lines = evoframe("fit", "-", "--unit", "r=m", "--formula", "F*r", stdin=table).stderr.splitlines()
    assert lines[0] == (
        "Read 2 rows. Target: T [Nm] in newton*meter. "
        "Inputs: F [N] in newton, r in meter, n [a.u.] in an unknown unit."
    )
    assert "chance alone" in lines[1]


def test_json_is_all_of_standard_output_and_is_the_saved_model():
    table = "a;b;flow rate\n" + "".join(f"{a};{a % 3};{a / 7:.17f}\n".replace(".", ",") for a in range(1, 9))
    printed = json.loads(evoframe("fit", "-", "--json", "--out", "run", *QUICK, stdin=table).stdout)
    model = load_model("run")
    assert (printed["target"], printed["features"], printed["seed"]) == ("flow rate", ["a", "b"], 0)
    assert [member["formula"] for member in printed["front"]] == [member.text for member in model.front]
    np.testing.assert_allclose(Formula.parse(printed["formula"], ["a", "b"]).predict([[21, 0]]), [3])


def test_columns_are_chosen_by_lists_and_by_names_with_commas():
    table = 'a,b,"c, d",y\n1,2,3,4\n2,3,5,7\n4,1,2,9\n'
    chosen = ["--features", "b,a", "--features", "c, d"]
    printed = json.loads(evoframe("fit", "-", "--json", *chosen, *QUICK, stdin=table).stdout)
    assert printed["features"] == ["b", "a", "c, d"]


def test_a_result_is_replaced_only_when_asked():
    Path("run").mkdir()
    Path("run/model.json").write_text("mine")
    refused = evoframe("fit", "planets.csv", "--out", "run", *QUICK)
    assert (refused.exit_code, refused.stdout, Path("run/model.json").read_text()) == (1, "", "mine")
    assert "--overwrite" in refused.stderr
    assert evoframe("fit", "planets.csv", "--out", "run", "--overwrite", *QUICK).exit_code == 0
    assert load_model("run").target_name == "period"


def test_predict_matches_names_and_keeps_rows_in_place():
    table = "note,ΔT (°C),flow rate,m\nx,0,1,1e7\ny,0,,1\nz,7000,1,1\n,0,2,1e7\n"
    done = evoframe("predict", "heat.json", "-", stdin=table)
    heading, *values = done.stdout.splitlines()
    assert heading == "heat"
    np.testing.assert_allclose(np.array(values, dtype=float), [4, np.nan, np.inf, 13])
    assert "row 3: a value is missing" in done.stderr
    assert "row 4: the model has no finite value" in done.stderr


def test_predict_reads_booleans_and_percentages_and_says_so():
    done = evoframe("predict", "heat.json", "-", stdin="ΔT (°C),flow rate,m\nFALSE,200%,1e7\n")
    assert float(done.stdout.splitlines()[1]) == pytest.approx(13)
    assert "5% is 0.05: 'flow rate'" in done.stderr and "false as 0: 'ΔT (°C)'" in done.stderr


def test_predict_needs_only_the_columns_in_the_formula():
    evoframe("fit", "-", "--out", "run", *QUICK, stdin="a,b,=y\n1,5,2\n2,3,4\n3,9,6\n7,1,14\n")
    assert evoframe("predict", "run", "-", "--out", "new.csv", stdin="a\n10\n").exit_code == 0
    assert Path("new.csv").read_text() == "'=y\n20.0\n"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fitt planets.csv", "did you mean 'fit'"),
        ("fit nowhere.csv", "does not exist"),
        ("fit planets.csv --target perod", "did you mean 'period'"),
        ("fit planets.csv --recipe ifda1", "did you mean 'ifda-1'"),
        ("fit planets.csv --recipe planets.csv", "not valid TOML"),
        ("fit planets.csv --recipe reals", "recipe 'reals'"),
        ("fit planets.csv --set population.sise=5", "did you mean 'size'"),
        ("fit planets.csv --set population.size", "KEY=VALUE"),
        ("fit planets.csv --max-time nan", "positive number of seconds"),
        ("fit planets.csv --jobs 0", "number of jobs"),
        ("fit planets.csv --sheet 2", "not a workbook"),
        ("fit planets.csv --delimiter ab", "one character"),
        ("fit planets.csv --encoding hex", "unknown encoding"),
        ("fit planets.csv --out planets.csv/run", "planets.csv"),
        ("predict nowhere planets.csv", "no saved model"),
        ("predict planets.csv planets.csv", "damaged"),
        ("predict heat.json planets.csv", "needs one column named 'm'"),
        ("predict heat.json planets.csv --out planets.csv", "--overwrite"),
    ],
)
def test_a_mistake_gets_one_message(command, message):
    done = evoframe(*command.split())
    assert (done.exit_code != 0, done.stdout) == (True, "")
    assert message in done.stderr.splitlines()[-1]


def test_the_answer_comes_first_on_one_screen_and_the_front_on_request():
    X = np.random.default_rng(0).uniform(1, 5, (80, 3))
    y = X[:, 0] * X[:, 1] + 4 * np.sin(X[:, 2]) + np.cos(70 * X[:, 0]) + np.exp(X[:, 0]) / 9
    table = "a,b,c,y [m]\n" + "\n".join(",".join(map(str, row)) for row in np.c_[X, y])
    brief = evoframe("fit", "-", "--out", "run", *QUICK, stdin=table).stdout.splitlines()
    model = load_model("run")
    assert brief[0] == str(model) and re.match(r"Typical error [\d.]+ m ", brief[2])
    assert len(brief) <= 24 and brief[-1] == f"--front prints all {len(model.front)} in full."
    whole = evoframe("resume", "run", "--front").stdout.splitlines()[-len(model.front) :]
    assert all(line.endswith(str(formula)) for line, formula in zip(whole, model.front, strict=True))


@pytest.mark.parametrize("arguments", ["predict heat.json heat.csv", "export heat.json --to c"])
def test_a_saved_formula_is_used_without_numba(arguments):
    names = load_model("heat.json").names
    Path("heat.csv").write_text(f"{','.join(names)}\n{','.join('2' * len(names))}\n")
    script = "import sys; from evoframe.cli import main; main(standalone_mode=False); print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script, *arguments.split()], text=True)
    assert {"numpy", "numba"} & set(printed.split()) == {"numpy"}
