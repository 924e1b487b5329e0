"""The same table, saved in many ways, gives the same numbers."""

import re
from itertools import count, islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evoframe import DataError, Reading, read_table
from evoframe.tables import grid, lines, reading, rows, text

CLEAN = "name,speed [m/s],drag\nA,1.5,2.25\nB,-3,9\nC,0.125,1250.5\n"
NUMBERS = [[1.5, 2.25], [-3, 9], [0.125, 1250.5]]
HEADER, BODY = CLEAN.split("\n", 1)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")

VARIANTS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "spaces": CLEAN.replace(",", "   "),
    "spaces and tabs": "  " + CLEAN.replace(",", " \t "),
    "decimal commas": GERMAN,
    "decimal commas and spaces": GERMAN.replace(";", " "),
    "decimal commas in quotes": 'name,speed [m/s],drag\nA,"1,5","2,25"\nB,-3,9\nC,"0,125","1250,5"\n',
    "grouped by points": GERMAN.replace("1250", "1.250"),
    "grouped by spaces": GERMAN.replace("1250", "1\u00a0250"),
    "grouped by commas": CLEAN.replace("1250.5", '"1,250.5"'),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "quoted": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"').removesuffix('"'),
    "padded": CLEAN.replace(",", " , "),
    "quoted and padded": CLEAN.replace("1.5", ' " 1.5 " '),
    "title": "Drag of a sphere, run 7, tunnel 2, 2024\n\n" + CLEAN,
    "title over spaces": "Drag of spheres\n" + CLEAN.replace(",", " "),
    "details": "Operator,Kim\nRows,3\nRange,0,1250,N\n\n" + CLEAN,
    "comments": "# measured twice\n# 1,2,3\n" + CLEAN.replace("B,", "# calibrated, again\nB,"),
    "header as a comment": "# " + CLEAN.replace(",", " "),
    "group names": "sample,in,out\n" + CLEAN,
    "comment below the header": f"{HEADER}\n# first, second, third\n{BODY}",
    "aligned by tabs": CLEAN.replace(",", "\t").replace("A\t", "A\t\t").replace("-3", "-3\t"),
    "row numbers": f",{HEADER}\n" + "".join(f"{i},{line}\n" for i, line in enumerate(BODY.splitlines())),
    "units": f"name,speed,drag\n,m/s,\n{BODY}",
    "ruler": f"{HEADER}\n----,----,----\n{BODY}",
    "empty rows": "\n" + CLEAN.replace("\nB", "\n\n  \n,,\nB") + ",,\n\n",
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "empty first column": "," + CLEAN.replace("\n", "\n,"),
    "total": CLEAN + "Total,-1.375,1261.75\nStd dev,1.9,587\n",
    "labels with a hash": HEADER + "\n" + BODY.replace("A", "#1").replace("B", "#ff0000"),
    "labels with other delimiters": CLEAN.replace("A", "Jan 5 2024; 10 | 12").replace("B", 'a 5" pipe'),
    "line break in a label": CLEAN.replace("A", '"one\ntwo"'),
    "other notations": CLEAN.replace("-3", "−3.").replace("0.125", "1.25D-01").replace("1.5", "+.15e1"),
}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (path := tmp_path / "table.csv").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return read_table(path, Reading(**options))

    return read


def numbers(table):
    data = table.dataset()
    return np.column_stack([*data.columns, data.target]).tolist()


@pytest.mark.parametrize("content", VARIANTS.values(), ids=VARIANTS)
def test_a_variant_reads_as_the_clean_file(read, content):
    table = read(content)
    assert table.names == ["name", "speed [m/s]", "drag"]
    assert numbers(table) == NUMBERS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["T (°C)", "Größe", "µ", "durée", "€", "±"])
def test_encodings(read, encoding, name):
    assert read(f"{name},y\n1,2\n".encode(encoding)).names == [name, "y"]


def test_a_named_encoding(read):
    assert "Windows-1252" in read("температура,y\n1,2\n".encode("cp1251")).notes[0]
    assert read("температура,y\n1,2\n".encode("cp1251"), encoding="cp1251").names == ["температура", "y"]


@pytest.mark.parametrize("content", ["1,5\n2,6\n", "1 5\n2 6\n", "My data, by hand, 2024\n1;5\n2;6\n"])
def test_no_header(read, content):
    table = read(content)
    assert (table.names, numbers(table)) == (["x0", "x1"], [[1, 5], [2, 6]])
    assert "no header" in " ".join(table.notes)


def test_a_header_of_numbers_can_be_named(read):
    table = read("400,500\n1,2\n", header_row=1)
    assert (table.names, numbers(table)) == (["400", "500"], [[1, 2]])


def test_a_single_column_keeps_its_decimal_commas_and_its_gaps(read):
    np.testing.assert_equal(read("x\n1,5\n\n2,5\n\n").matrix(["x"]), [[1.5], [np.nan], [2.5]])
    np.testing.assert_equal(read('x\n1\n""\n').matrix(["x"]), [[1], [np.nan]])


@pytest.mark.parametrize("name", ["%RH", "% moisture", "# of moons", "#", "Na", "m", "2nd"])
def test_names_that_look_like_something_else(read, name):
    assert read(f"{name},V\n1,2\n").names == [name, "V"]


def test_summaries_may_stand_apart_and_be_labelled_in_a_column_of_numbers(read):
    table = read("trial,x,y\n1,1,2\n2,3,4\n3,5,6\n,,\nAvg,3,4\n,,\nSD,2,2\n")
    assert table.dataset().target.tolist() == [2, 4, 6]
    assert "2 rows (6, 8)" in table.notes[-1]


def test_a_category_is_not_a_summary(read):
    assert read("grade,x,y\nAverage,1,2\nGood,3,4\nAverage,5,6\n").dataset().rows == 3


def test_repeated_names_stay_distinct(read):
    assert read("x,x,x_2,\n1,2,3,4\n").names == ["x", "x_3", "x_2", "x3"]


@pytest.mark.parametrize("content", ['x,y\n1,"1,234"\n', "x;y\n1;1,234\n", 'x,y\n1.0,"1,234"\n'])
def test_an_ambiguous_number_is_named_and_an_option_settles_it(read, content):
    with pytest.raises(DataError, match=r"row 2, column 'y': '1,234' is ambiguous; pass --decimal"):
        read(content).dataset()
    assert numbers(read(content, decimal=",")) == [[1, 1.234]]
    assert numbers(read(content, decimal=".")) == [[1, 1234]]


def test_between_semicolons_a_point_may_group_thousands(read):
    with pytest.raises(DataError, match=r"'1\.200' is ambiguous"):
        read("x;y\n1;800\n2;1.200\n").dataset()
    with pytest.raises(DataError, match=r"'1\.200' is ambiguous"):
        read("x;y\n0.5;2,5\n0.7;1.200\n").dataset()
    assert numbers(read("x;y\n0.5;1.200\n")) == [[0.5, 1.2]]


def test_other_cells_show_that_a_comma_is_decimal(read):
    assert numbers(read("x;y\n0,5;1,234\n")) == [[0.5, 1.234]]
    with pytest.raises(DataError, match=r"'1\.234' is ambiguous"):
        read("x;y\n0,5;1.234\n").dataset()


@pytest.mark.parametrize("row", [2, 3, 5])
@pytest.mark.parametrize("word", ["high", "1_000", "inf", "1e999", "5 kg"])
def test_a_stray_word_gives_its_row_and_column(read, row, word):
    lines = ["x,y", "1,2", "3,4", "5,6", "7,8"]
    lines[row - 1] = f"{word},9"
    with pytest.raises(DataError, match=f"row {row}, column 'x': '{word}' is not a finite number"):
        read("\n".join(lines)).dataset()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("x,y\n", "no row of numbers"),
        ("x,y\n1,2\n1,234,5\n3,4\n", "row 3 has 3 cells, but the table has 2 columns"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "row 1 has 2 names for 4 columns"),
        ("1,oops\n2,3\n4,5\n", "row 1, column 'x1': 'oops'"),
        ("x y z\n1 2 3\n4 6\n7 8 9\n", "row 3 has 2 cells"),
        ('x,y,z\n1,2,a\n3,4,"b\n5,6,c\n', "quotation mark is never closed"),
        ("x,y\n1,2\n3,4\n5,6\na,b\n7,8\n", "row 5, column 'x': 'a' is not"),
        (bytes(range(256)) + b"\xd8", "table.csv: "),
        (",".join(["1"] * 10_001), "10,001 columns are more than the limit"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content).dataset()


def test_too_many_cells(read, monkeypatch):
    monkeypatch.setattr(reading, "MAX_CELLS", 5)
    with pytest.raises(DataError, match="limit of 5 cells"):
        read(CLEAN)


@pytest.fixture
def in_blocks(monkeypatch):
    """Sends a small file down the path of a large one."""
    for name in ("_BLOCK_CELLS", "_FEWEST_BLOCK_ROWS"):
        monkeypatch.setattr(grid, name, 4)


@pytest.mark.parametrize("variant", [v for v, content in VARIANTS.items() if content.startswith(HEADER)])
def test_a_large_file_reads_as_a_small_one(read, in_blocks, variant):
    header, *body = VARIANTS[variant].partition("Total")[0].splitlines()
    body = body[1:] if variant == "ruler" else body
    assert numbers(read("\n".join([header, *body * 6]))) == NUMBERS * 6


@pytest.mark.parametrize("cell", ["oops", "inf", '"1,234"', "1,2"])
def test_a_fault_far_down_a_large_file_gives_its_row(read, in_blocks, cell):
    with pytest.raises(DataError, match="row 24"):
        read("x,y\n" + "1.5,2\n" * 20 + f"\n3,\n{cell},4\n5,6\n").dataset()


@pytest.mark.parametrize("cell", ["1e999", "-Infinity", "+nan", "0x10", "1_000", "1e", "1.5 kg"])
def test_a_cell_far_down_a_large_file_is_named_as_it_is_written(read, in_blocks, cell):
    with pytest.raises(DataError, match=re.escape(f"row 22, column 'y': '{cell}'")):
        read("x,y\n" + "1.5,2\n" * 20 + f"3,{cell}\n5,6\n").dataset()


def test_gaps_and_a_total_far_down_a_large_file(read, in_blocks):
    table = read("x,y,note\n" + "0,2,\n" * 20 + "3,,\nNaN,1,\n , ,\n" + "0,2,\n" * 5 + "Total,50,\n")
    assert numbers(table) == [[0, 2]] * 25
    assert "row 30 of totals" in str(table.notes) and "3 rows (22, 23, 24) with missing" in str(table.notes)


def test_a_point_that_may_group_thousands_is_noticed_far_down_a_large_file(read, in_blocks):
    with pytest.raises(DataError, match=r"row 32, column 'y': '1\.000' is ambiguous"):
        read("x;y\n" + "1;999\n" * 30 + "2;1.000\n").dataset()


ODD_LINES = [
    *["", ",,", "3,4", "3,4,5,6", "3,4,5,", "2020 was wet", "#7,1,2", "# a comment", "Total,50,60", "a,b,c"],
    *[
        "x,y,z",
        "1990,2000,2010",
        " 1, 2, 3",
        ",1,2",
        "1,,n/a",
        "1,oops,5%",
        "x^2,1,2",
        "\ufeff1,2,3",
        '1,"2",3',
    ],
]


@pytest.mark.parametrize("header", ["x,y,z", '"x","y","z"', "1990,2000,2010", "A title\n\nx,y,z\nm,s,kg"])
def test_lines_split_at_once_read_as_they_do_one_by_one(read, in_blocks, monkeypatch, header):
    monkeypatch.setattr(lines, "_STRETCH_CHARACTERS", 20)
    monkeypatch.setattr(lines, "_FEWEST_LINES", 1)
    frames, add_frame = [], grid._Grid._add_frame
    monkeypatch.setattr(grid._Grid, "_add_frame", lambda *given: frames.append(add_frame(*given)))

    def outcome(content, head_rows):
        monkeypatch.setattr(rows, "HEAD_ROWS", 12)
        monkeypatch.setattr(text, "HEAD_ROWS", head_rows)
        try:
            table = read(content, delimiter=",")
        except DataError as error:
            return str(error)
        columns = [(c.name, repr(c.values.tolist()), c.unread, c.forms) for c in table.columns]
        return columns, table.row_numbers.tolist(), table.notes, table.summary_rows

    @given(st.lists(st.tuples(st.integers(0, 9), st.sampled_from(ODD_LINES)), max_size=4), st.booleans())
    def check(pieces, ends_with_a_break):
        usual = (f"{i % 7}.5,{i},-{i * i}" for i in count())
        body = [line for length, odd in [(24, "1,2,3"), *pieces] for line in [*islice(usual, length), odd]]
        content = "\n".join([header, *body]) + "\n" * ends_with_a_break
        assert outcome(content, head_rows=12) == outcome(content, head_rows=1000)

    check()
    assert frames


def test_every_float_survives(tmp_path, in_blocks):
    @given(st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 2), min_size=1))
    def check(rows):
        (path := tmp_path / "floats.csv").write_text("x,y\n" + "".join(f"{x},{y}\n" for x, y in rows))
        assert numbers(read_table(path)) == [list(row) for row in rows]

    check()


@pytest.mark.parametrize("copies", [1, 12])
@pytest.mark.parametrize(
    ("header", "body", "expected"),
    [
        ("on,y", "True,2\nFALSE,3\n true ,4\n,5\n", [[1, 2], [0, 3], [1, 4]]),
        ("a,b", "true,false\nfalse,true\n", [[1, 0], [0, 1]]),
        ("T,y", "1,9.1%\n2,-0.7 %\n3,1e1%\n4,NA\n", [[1, 0.091], [2, -0.007], [3, 0.1]]),
        ("a;b", "9,1%;1,234\u00a0%\n5%;100%\n", [[0.091, 0.01234], [0.05, 1]]),
        ("a,b", "5%,True\n", [[0.05, 1]]),
        ("true,95%", "1,2\n3,4\n", [[1, 2], [3, 4]]),
    ],
)
def test_booleans_and_percentages(read, in_blocks, header, body, expected, copies):
    table = read(f"{header}\n{body * copies}")
    assert (table.names, numbers(table)) == (re.split("[,;]", header), expected * copies)


@pytest.mark.parametrize("copies", [2, 30])
@pytest.mark.parametrize(
    ("usual", "odd", "message"),
    [
        ("9.1%", "18.2", "'18.2' is a plain number, but '9.1%' in row 2 is a percentage"),
        ("0.5", "7%", "'7%' is a percentage, but '0.5' in row 2 is a plain number"),
        ("0.5", "True", "'True' is true or false, but '0.5' in row 2"),
        ("9.1%", '"1,234%"', "'1,234%' is ambiguous"),
    ],
)
def test_a_column_keeps_to_one_form(read, in_blocks, usual, odd, message, copies):
    with pytest.raises(DataError, match=re.escape(f"row {copies + 2}, column 'y': {message}")):
        read("x,y\n" + f"1,{usual}\n" * copies + f"2,{odd}\n3,{usual}\n").dataset()


@pytest.mark.parametrize("summary", ["Mean,0.5,3,\n", ",,,\nR2,,0.99,\nSlope:,1,2,0.1\nLOD,,,7\n"])
def test_a_summary_may_hold_any_form_in_any_column(read, summary):
    table = read("x,on,y,note\n1,true,2%,\n2,false,4%,redo\n3,true,6%,\n" + summary)
    assert numbers(table) == [[1, 1, 0.02], [2, 0, 0.04], [3, 1, 0.06]]


def test_other_rows_below_a_blank_one_are_not_taken_for_a_summary(read):
    assert read("part,x,y\nR1,1,2\n\nR2,3,4\n").dataset().rows == 2


@pytest.mark.parametrize("first", ["0.4", "pending", ""])
@pytest.mark.parametrize("cell", ["(0.53)", "5 kg", "¥5", "USD 5", "−.5 V", "≈ 5", "about 0.5", "5±1"])
def test_the_default_target_does_not_shift_past_numbers_in_another_form(read, first, cell):
    table = read(f"a,b,y,note\n1,2,{first},ok\n3,4,{cell},\n5,6,{cell},\n")
    with pytest.raises(DataError, match=re.escape(f"target 'y' has cells such as '{cell}' in row 3")):
        table.dataset()
    assert table.dataset("b").names == ("a",)


def test_the_default_target_shifts_only_past_words_alone(read):
    assert read("a,b,id\n1,2,S1\n3,4,see run 3\n").dataset().target_name == "b"
    with pytest.raises(DataError, match="target 'y' has numbers, but mostly words such as 'ND' in row 2"):
        read("a,b,y\n1,2,ND\n3,4,ND\n5,6,0.5\n").dataset()


@pytest.mark.parametrize("content", ['x,y\n1,"1,234.5"\n2,"1,688"\n', "x;y\n1;1.234,5\n2;1.688\n"])
def test_a_cell_with_both_marks_settles_the_others(read, content):
    assert numbers(read(content)) == [[1, 1234.5], [2, 1688]]


def test_labels_that_look_the_same_are_one_and_near_misses_are_noted(read):
    labels = ["Zürich", "Zu\u0308rich", "New  York", "New York", "Zürich", "New York", "Zürich", "new york"]
    rows = [f"{label},{x},{x**2}" for x, label in enumerate(labels)]
    table = read("\n".join(["site,x,y", *rows, "Total,28,140"]))
    assert table.dataset(categories=True).encodings["site"].names == ("Zürich", "New  York", "new york")
    assert any("'New  York' and 'new york' count as two groups" in note for note in table.notes)


def test_a_unit_is_not_repeated_from_the_row_below(read):
    assert read("t (s),v\ns,m/s\n1,2\n3,4\n").names == ["t (s)", "v [m/s]"]
