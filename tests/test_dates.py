"""Dates and clock times are inputs: in files and frames, when predicting, when saved and in exports."""

import datetime as dt
import json

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner

from evoframe import DataError, Formula, FormulaRegressor, Reading, load_model, read_table, save_model
from evoframe.cli import main
from evoframe.dates import read_times
from evoframe.encodings import Elapsed
from evoframe_gabp import GeneticBPRegressor

DAYS = [0, 3, 7, 12, 20, 31]
DATES = [dt.datetime(2024, 1, 20) + dt.timedelta(days) for days in DAYS]
Y = [5 + 2 * days for days in DAYS]


@pytest.fixture
def read(tmp_path):
    def read(cells, delimiter=";", **options):
        rows = [("when", "y"), *((cell, i * i) for i, cell in enumerate(cells))]
        (path := tmp_path / "table.csv").write_text("".join(f"{a}{delimiter}{b}\n" for a, b in rows))
        return read_table(path, Reading(**options)).dataset()

    return read


@pytest.mark.parametrize("delimiter", ";\t")
@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d.%m.%y", "%m/%d/%y", "%d-%m-%Y"),
        *("%d %b %Y", "%d-%b-%y", "%d%b%Y", "%B %d, %Y", "%A, %d %B %Y", "%a %b %d %H:%M:%S %Y"),
        *("%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S.%f", "%m/%d/%Y %I:%M:%S %p"),
    ],
)
def test_spellings_of_dates(read, spelling, delimiter):
    data = read([date.strftime(spelling) for date in DATES], delimiter)
    assert (data.names, data.columns.tolist()) == (("when",), [DAYS])
    assert data.encodings["when"].meaning == "in days since 2024-01-20"


@pytest.mark.parametrize(
    ("cells", "numbers", "meaning"),
    [
        (["10:00:00", "10:00:01.5", "10:00:30"], [0, 1.5, 30], "seconds since 10:00:00"),
        (["11:30 AM", "12:15 PM", "1:00 pm"], [0, 45, 90], "minutes since 11:30:00"),
        (["23:58", "23:59", "00:02"], [0, 1, 4], "minutes since 23:58:00"),
        (["01:00", "12:00", "30:30"], [1, 12, 30.5], "hours since 0:00:00"),
        (["0:05.5", "0:30.0", "1:23.4"], [5.5, 30, 83.4], "seconds since 0:00:00"),
        (["01.02.2024", "02.02.2024", "n/a", "04.02.2024"], [0, 1, 3], "days since 2024-02-01"),
        (["2024-01", "2024-02", "2024-03"], [0, 31, 60], "days since 2024-01-01"),
        (["2000 Q1", "2004 Q1", "2008 Q1"], [0, 4, 8], "years since 2000-01-01"),
        (
            ["2024-03-31T01:00+01:00", "2024-03-31T03:00+02:00"],
            [0, 1],
            "hours since 2024-03-31 01:00:00+01:00",
        ),
        (
            ["2024-01-20 10:00:00.001", "2024-01-20 10:00:00.003"],
            [0, 0.002],
            "seconds since 2024-01-20 10:00:00.001000",
        ),
    ],
)
def test_the_origin_and_the_unit_suit_the_column(read, cells, numbers, meaning):
    data = read(cells)
    assert (data.columns.tolist(), data.encodings["when"].meaning) == ([numbers], f"in {meaning}")


def test_an_ambiguous_day_and_month_is_named_and_an_option_settles_it(read):
    cells = ["01/01/2024", "01/02/2024", "01/03/2024"]
    with pytest.raises(DataError, match=r"row 3, column 'when': '01/02/2024' is ambiguous.*--date-order"):
        read(cells)
    assert read(cells, date_order="dmy").columns.tolist() == [[0, 31, 60]]
    assert read(cells, date_order="mdy").columns.tolist() == [[0, 1, 2]]


@pytest.mark.parametrize("odd", ["01/22/2024", "30/02/2024", "soon", "10:30", "45311"])
def test_a_cell_unlike_its_column_is_named(read, odd):
    with pytest.raises(DataError, match=f"row 4, column 'when': '{odd}'"):
        read(["20/01/2024", "21/01/2024", odd, "23/01/2024"])


def test_workbooks_and_parquet(tmp_path):
    rows = [
        (y, date, dt.time(9, days), dt.timedelta(hours=2 * days))
        for y, date, days in zip(Y, DATES, DAYS, strict=True)
    ]
    names, book = ["y", "day", "clock", "lapse"], openpyxl.Workbook()
    for row in [names, *rows]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    pl.DataFrame(rows, names, orient="row").write_parquet(tmp_path / "t.parquet")
    for path in tmp_path.iterdir():
        assert read_table(path).dataset("y").columns.tolist() == [DAYS, DAYS, [2 * days for days in DAYS]]
        with pytest.raises(DataError, match="default target 'lapse' holds times"):
            read_table(path).dataset()
        assert read_table(path).dataset(ignore=["clock", "lapse"]).target_name == "y"


def test_from_a_fit_to_predictions_in_another_spelling(tmp_path):
    def evoframe(*arguments, stdin=None):
        return CliRunner().invoke(main, arguments, input=stdin, catch_exceptions=False)

    table, run = (
        "day,y\n" + "".join(f"{d:%d/%m/%Y},{y}\n" for d, y in zip(DATES, Y, strict=True)),
        tmp_path / "run",
    )
    (later := tmp_path / "later.csv").write_text("day,y\n2024-02-29,85\n2024-03-01,87\n")
    options = ["--formula", "a + b*day", "--validation", str(later), "--out", str(run)]
    fitted = evoframe("fit", "-", *options, stdin=table)
    assert "day in days since 2024-01-20" in fitted.stderr
    for text in (fitted.stdout, (run / "report.html").read_text()):
        assert "day is in days since 2024-01-20" in text
    resumed = json.loads(evoframe("resume", str(run), "--json").stdout)
    assert resumed["encodings"] == {"day": "in days since 2024-01-20"}
    assert resumed["validation"] == pytest.approx(0, abs=1e-9)

    predicted = evoframe("predict", str(run), "-", stdin="day\n19 Jan 2024 12:00\n\n30 Jan 2024\n").stdout
    np.testing.assert_allclose([float(line) for line in predicted.split()[1:]], [4, np.nan, 25])
    for cell, message in (("45311", "takes dates or times"), ("10:30", "takes a date")):
        assert message in evoframe("predict", str(run), "-", stdin=f"day\n{cell}\n").stderr


FRAMES = {
    "pandas": lambda dates: pd.DataFrame({"day": dates}),
    "pandas, as text": lambda dates: pd.DataFrame({"day": [f"{date:%d %b %Y}" for date in dates]}),
    "pandas, in a zone": lambda dates: pd.DataFrame({"day": pd.to_datetime(dates).tz_localize("Etc/GMT-2")}),
    "a series": lambda dates: pd.Series(dates, name="day"),
    "Polars": lambda dates: pl.DataFrame({"day": [date.date() for date in dates]}),
    "Polars, in a zone": lambda dates: pl.Series("day", dates).dt.replace_time_zone("Etc/GMT-2").to_frame(),
}


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_frames(frame, tmp_path):
    estimator = FormulaRegressor(formula="a + b*day").fit(frame(DATES), Y)
    saved = load_model(save_model(estimator.model_, tmp_path))
    for model in (estimator, saved):
        for other in FRAMES.values():
            np.testing.assert_allclose(model.predict(other(DATES[2:])), Y[2:])
        np.testing.assert_allclose(model.predict({"day": "2024-01-30"}), [25])
        with pytest.raises(DataError, match="not a date"):
            model.predict(pd.DataFrame({"day": [45311.0]}))


def test_a_network_keeps_its_dates(tmp_path):
    frame = pd.DataFrame({"day": DATES, "x": DAYS[::-1]})
    estimator = GeneticBPRegressor(2, overrides={"stop.generations": 1}, random_state=0).fit(frame, Y)
    saved = load_model(save_model(estimator.model_, tmp_path))
    np.testing.assert_allclose(saved.predict(frame[3:]), estimator.predict(frame)[3:])
    assert frame["day"].tolist() == DATES


@pytest.mark.parametrize(
    ("encoding", "cells", "meaning"),
    [
        (Elapsed(1_705_708_800 + 1800.0, "hours"), DATES, "in hours since 2024-01-20 00:30:00"),
        (
            Elapsed(82_800.0, "minutes", False, None, True),
            [dt.time(23, 30), dt.time(1)],
            "in minutes since 23:00:00",
        ),
        (Elapsed(0.0, "hours", False), [dt.timedelta(2), dt.timedelta(0, 90)], "in hours since 0:00:00"),
    ],
)
def test_exports(encoding, cells, meaning):
    import sympy

    formula = Formula(Formula.parse("x + 2*t", "xt").tree, "xt", encodings={"t": encoding})
    for format in ("python", "c", "latex", "sympy"):
        assert meaning in formula.export(format)
    assert sympy.sympify(formula.export("sympy")) == formula.to_sympy()
    exec(formula.to_python(), module := {})
    for frame in (pd.DataFrame({"t": cells, "x": 1.0}), pl.DataFrame({"t": cells, "x": 1.0})):
        np.testing.assert_allclose(module["predict"](frame), formula.predict(frame), rtol=1e-12)


def test_the_spreadsheet_formula_reads_a_date_cell():
    formula = Formula(Formula.parse("2*t", "t").tree, "t", encodings={"t": Elapsed(1_705_710_600.0, "hours")})
    assert formula.to_excel() == "=2*(ROUND((A2 - DATE(2024, 1, 20))*86400 - 1800.0, 5)/3600)"


def test_a_log_is_read_to_the_fraction_across_hours_and_a_bad_cell_is_named_by_its_own_row():
    seconds = np.arange(0, 90_000, 431.25)
    texts = [f"{text}+01:00" for text in np.datetime64("1970-01-01") + (1000 * seconds).astype("m8[ms]")]
    assert read_times(texts, str).seconds.tolist() == (seconds - 3600).tolist()
    texts[150] = "1970-01-01T17:58:07.5.5+01:00"
    with pytest.raises(DataError, match=r"^150: '1970-01-01T17:58:07\.5\.5"):
        read_times(texts, str)
