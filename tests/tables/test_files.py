"""Workbooks and Parquet."""

import datetime

import numpy as np
import openpyxl
import polars as pl
import pytest

from evoframe import DataError, Reading, read_table

DAY = datetime.date(2024, 1, 2)


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    book.active.append(["Room temperature", 21.5, "°C"])
    sheets = {
        "Run 1": [["Title"], [], [None, "day", "x", "y"], [None, DAY, 1.234, 2], [None, DAY, " 2,5 ", 0.1]],
        "Run 2": [["a", "b"], [1, 2], [3, "#DIV/0!"], [4, 5], [6, "oops"], [7, 8]],
    }
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path := tmp_path / "book.xlsx")
    return path


@pytest.mark.parametrize("decimal", [None, ","])
def test_the_first_sheet_with_a_table_is_read_and_named(workbook, decimal):
    table = read_table(workbook, Reading(decimal=decimal))
    data = table.dataset()
    assert (data.names, data.columns.tolist(), data.target.tolist()) == (("x",), [[1.234, 2.5]], [2, 0.1])
    assert "Read the sheet 'Run 1'" in table.notes[0]


def test_labelled_numbers_are_read_where_there_is_no_other_table(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["name", "distance"])
    book.active.append(["Ceres", 2.77])
    book.save(path := tmp_path / "book.xlsx")
    assert read_table(path).matrix(["distance"]).tolist() == [[2.77]]


@pytest.mark.parametrize("sheet", ["run 2", "3"])
def test_a_chosen_sheet(workbook, sheet):
    with pytest.raises(DataError, match="row 5, column 'b': 'oops'"):
        read_table(workbook, Reading(sheet=sheet)).dataset()


def test_a_misspelt_sheet(workbook):
    with pytest.raises(DataError, match="did you mean 'Run 2'"):
        read_table(workbook, Reading(sheet="Rum 2"))


@pytest.fixture
def sheet(tmp_path):
    def read(rows, merged=(), **cells):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for span in merged:
            book.active.merge_cells(span)
        for place, value in cells.items():
            book.active[place] = value
        book.save(path := tmp_path / "sheet.xlsx")
        return read_table(path)

    return read


@pytest.mark.parametrize("place", ["XFD1048576", "Z1048576"])
def test_a_far_cell_is_refused_before_it_fills_the_memory(sheet, place):
    with pytest.raises(DataError, match=f"the cell {place} lies far"):
        sheet([["x", "y"], [1, 2]], **{place: " "})


def test_a_merged_cell_counts_for_all_its_rows(sheet):
    rows = [
        ["Gas"],
        ["T", "p", "V"],
        [None, "bar", "L"],
        [300, 1, 30],
        [None, 2, 15],
        [350, 5, 7],
        [None, 7, 5],
    ]
    data = sheet(rows, ["A1:C1", "A2:A3", "A4:A5", "A6:A7"]).dataset()
    assert (data.names, data.columns[0].tolist()) == (("T", "p [bar]"), [300, 300, 350, 350])


def test_a_box_beside_the_table_is_left_out(sheet):
    rows = [["x", "y"], *([x, x * x] for x in range(1, 9))]
    data = sheet(rows, D1="Parameter", E1="Value", D2="c", E2=3, D3="k", E3=6).dataset()
    assert (data.names, data.target_name, data.rows) == (("x",), "y", 8)


def test_formulas_without_values_are_refused_if_their_column_is_used(sheet):
    rows = [["m", "v", "E"], *([m, m + 2, f"=A{m}*B{m}"] for m in range(2, 6)), ["Total", "=SUM(B2:B5)"]]
    with pytest.raises(DataError, match=r"row 2, column 'E'.*formula with no saved value"):
        sheet(rows).dataset()
    assert sheet(rows).dataset(ignore=["E"]).target.tolist() == [4, 5, 6, 7]


@pytest.fixture
def parquet(tmp_path):
    columns = {"day": [DAY] * 3, "tags": [[1], [], [2]], "n": [1, None, 3], "y": [0.1, 0.2, np.nan]}
    pl.DataFrame(columns | {"__index_level_0__": [7, 8, 9]}).write_parquet(path := tmp_path / "table.parquet")
    return path


def test_parquet(parquet):
    table = read_table(parquet)
    np.testing.assert_equal(table.matrix(["n", "y"]), [[1, 0.1], [np.nan, 0.2], [3, np.nan]])
    assert table.dataset().names == ("n",)
    assert "'day', 'tags'" in str(table.notes)


def test_booleans_and_percentages_are_the_same_in_every_kind_of_file(tmp_path):
    rows = [[True, 0.091], [False, 0.273], [None, 0.007]] * 400
    book = openpyxl.Workbook()
    for row in [["on", "y"], *rows]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    frame = pl.DataFrame([(on, f"{y:.1%}") for on, y in rows], ["on", "y"], orient="row")
    frame.write_parquet(tmp_path / "t.parquet")
    frame.write_csv(tmp_path / "t.csv")
    for path in tmp_path.iterdir():
        np.testing.assert_equal(read_table(path).matrix(["on", "y"]), np.array(rows, dtype=float))


def test_files_cut_short(workbook, parquet):
    for path, kind in ((workbook, "a workbook"), (parquet, "Parquet")):
        path.write_bytes(path.read_bytes()[:200])
        with pytest.raises(DataError, match=f"cannot be read as {kind}"):
            read_table(path)
