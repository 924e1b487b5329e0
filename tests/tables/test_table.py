"""Choosing columns and rows, and reporting what was left out."""

import numpy as np
import pytest

from evoframe import DataError, read_table
from evoframe.engine.checkpoints.origin import join_data, split_data
from evoframe.tables import csv_lines

MESSY = """name,day,x,m,M,w,speed [m/s],remark
a,2024-01-01,1,5,7,1,10,
b,2024-01-02,,5,7,1,20,redone
c,2024-01-03,3,5,7,2,n/a,
d,2024-01-04,4,5,7,0.5,40,
"""


@pytest.fixture
def table(tmp_path):
    (path := tmp_path / "messy.csv").write_text(MESSY)
    return read_table(path)


def test_everything_left_out_is_reported(table):
    data = table.dataset()
    assert (data.names, data.target_name) == (("day", "x", "m", "M", "w"), "speed [m/s]")
    assert data.target.tolist() == [10, 40]
    assert table.notes == [
        "Took 'speed [m/s]', the last column of numbers, as the target.",
        "Left out 2 columns with text: 'name', 'remark'.",
        "Left out 2 rows (3, 4) with missing values: 1 in 'x', 1 in 'speed [m/s]'.",
    ]


def test_a_gap_in_an_unused_column_costs_no_row(table):
    assert table.dataset("w", features=["m"]).rows == 4
    assert table.dataset("w", ignore=["x", "speed"]).names == ("day", "m", "M")


@pytest.mark.parametrize(("asked", "found"), [("X", "x"), ("M", "M"), ("m", "m"), ("SPEED", "speed [m/s]")])
def test_a_name_may_differ_in_case_or_lack_its_unit(table, asked, found):
    assert table.dataset(asked).target_name == found


def test_weights_stay_with_their_rows(table):
    assert table.dataset(weights="w").weights.tolist() == [1, 0.5]
    data = table.dataset(sigma="w")
    assert (data.weights.tolist(), data.names) == ([1, 4], ("day", "x", "m", "M"))


def test_rows_keep_their_numbers_in_the_file(table):
    data = table.dataset(["m", "M"], features=["x"])
    assert data.row_numbers.tolist() == data.by_target()[1].row_numbers.tolist() == [2, 4, 5]
    drawn = join_data(*split_data(data.sample(2)))
    assert (drawn.row_numbers == drawn.columns[0] + 1).all()


def test_several_targets(table):
    assert table.dataset(["x", "w"]).target.tolist() == [[1, 1], [4, 0.5]]


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"target": "sped [m/s]"}, r"did you mean 'speed \[m/s\]'"),
        ({"target": "x", "features": ["x"]}, "'x' is asked for twice"),
        ({"target": "name"}, "row 2, column 'name': 'a' is not a finite number"),
        ({"weights": "w", "sigma": "m"}, "not both"),
        ({"ignore": ["day", "x", "m", "M", "w"]}, "no column of numbers to explain"),
    ],
)
def test_mistakes(table, choice, message):
    with pytest.raises(DataError, match=message):
        table.dataset(**choice)


@pytest.mark.parametrize(
    ("content", "choice", "message"),
    [
        ("a,b,c\n1,2,5 kg\n3,4,6 kg\n", {}, "the default target 'c' has cells such as '5 kg' in row 2"),
        ("a,b,c\n1,2,5 kg\n3,4,6 kg\n", {"target": "c"}, "nor is most of the column; write bare numbers"),
        ("a,b,c\n1,,3\n,5,6\n", {}, "every row has a missing value"),
        ("a,b,s\n1,2,1\n3,4,0\n", {"sigma": "s"}, "row 3, column 's': a standard deviation must be positive"),
        ("ab,AB,c\n1,2,3\n", {"target": "Ab"}, "could be the column 'ab' or 'AB'"),
    ],
)
def test_tables_that_need_a_decision(tmp_path, content, choice, message):
    (path := tmp_path / "table.csv").write_text(content)
    with pytest.raises(DataError, match=message):
        read_table(path).dataset(**choice)


def test_rows_to_predict_from_keep_their_places(table):
    np.testing.assert_equal(table.matrix(["w", "x"]), [[1, 1], [1, np.nan], [2, 3], [0.5, 4]])


def test_written_names_stay_text_and_numbers_exact():
    written = "".join(csv_lines(["=A1", "a,b", "-x"], np.array([[0.1 + 0.2, np.nan, -1e300]])))
    assert written == "'=A1,\"a,b\",'-x\n0.30000000000000004,nan,-1e+300\n"


def censored(folder, values, limit, sign=1):
    """Rows in no order, with a column that plays no part. The sign -1 makes it an upper limit."""
    rng = np.random.default_rng(0)
    cells = [
        f"{'<' if sign > 0 else '>'}{sign * limit}" if value < limit else sign * value for value in values
    ]
    rows = [f"{rng.random()},{t},{cell}" for t, cell in enumerate(cells)]
    (path := folder / "assay.csv").write_text("\n".join(["other,t,c", *rng.permutation(rows)]))
    return read_table(path)


@pytest.mark.parametrize("sign", [1, -1])
def test_what_only_noise_takes_past_a_detection_limit_is_left_out(tmp_path, sign):
    decay = 10 * np.exp(-0.15 * np.arange(80))
    values = decay + np.random.default_rng(0).normal(0, 0.15, 80)
    table = censored(tmp_path, values, 0.15, sign)
    kept = table.dataset().columns[1]
    assert (values[decay < 0.03] > 0.15).any()
    assert {*np.flatnonzero(decay > 0.5)} <= {*kept} <= {*np.flatnonzero(decay > 0.03)}
    assert any("among the limits of 'c'" in note for note in table.notes)


def test_a_clean_cut_at_a_detection_limit_costs_no_measurement(tmp_path):
    assert censored(tmp_path, np.arange(20), 12).dataset().rows == 8


def test_a_narrow_peak_among_limits_keeps_all_but_its_foot(tmp_path):
    peak = 50 * np.exp(-((np.arange(100) - 40.2) ** 2) / 2)
    assert sorted(censored(tmp_path, peak, 0.1).dataset().columns[1]) == [38, 39, 40, 41, 42, 43]
