"""Files as instruments, R, LabVIEW, spreadsheets and people write them. Each holds y = x^2."""

import numpy as np
import pytest

from evoframe import DataError, Reading, read_table

X = [0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0]


def lines(form, xs=X):
    return "".join(form.format(i=i, x=x, y=x * x, odd=3 * i * i) + "\n" for i, x in enumerate(xs, 1))


COMMAS, TABS, SPACES, LABELLED = map(lines, ["{x},{y}", "{x}\t{y}", "  {x}   {y}", "s{i},{x},{y}"])
XY, NAMELESS = ("x", "y"), ("x0", "x1")
SEGMENT = (
    "\t\nChannels\t1\t\nSamples\t4\t\nY_Unit_Label\tVolts\t\nX_Dimension\tTime\t\nX0\t0.0E+0\t\n"
    "Delta_X\t0.5\t\n***End_of_Header***\t\t\nX_Value\tVoltage\tComment\n"
)
LABVIEW = "LabVIEW Measurement\t\nWriter_Version\t2\nSeparator\tTab\nOperator\tkim\n***End_of_Header***\t\n"

FILES = {
    "LabVIEW": (LABVIEW + SEGMENT + TABS, ("X_Value", "Voltage")),
    "LabVIEW in segments": (
        LABVIEW + SEGMENT + lines("{x}\t{y}", X[:4]) + SEGMENT + lines("{x}\t{y}", X[4:]),
        ("X_Value", "Voltage"),
    ),
    "LabVIEW without times": ("Samples\t8\t8\n***\t\nX_Value\tx\ty\tComment\n" + lines("\t{x}\t{y}"), XY),
    "R": ('"x" "y"\n' + lines('"{i}" {x} {y}'), XY),
    "R, a subset": ('"x"\t"y"\n' + lines('"{odd}"\t{x}\t{y}'), XY),
    "R with row names": ('"x","y"\n' + lines('"car {i}",{x},{y}'), XY),
    "R printed": ("    x     y\n" + lines("{i} {x} {y}"), XY),
    "spectrometer": (
        "Data from a.txt Node\n\nUser: me\nIntegration Time (sec): 1.0E-1\n>>>>>Begin Spectral Data<<<<<\n"
        + TABS
        + ">>>>>End Spectral Data<<<<<\n",
        NAMELESS,
    ),
    "settings above and below": (
        "TITLE\tfilm\nXUNITS\tNANOMETERS\nYUNITS\tABSORBANCE\nFIRSTX\t0.5\nNPOINTS\t8\nXYDATA\n"
        + TABS
        + "\n[Parameters]\nMode\tAbs\nBandwidth\t2.0 nm\nPoints\t8\n\t4\n",
        NAMELESS,
    ),
    "settings in words": ("Sample,film\nOperator,Kim\n[Data]\n" + COMMAS, NAMELESS),
    "settings right above names": ("Sample,film\nOperator,Kim\nx,y\n" + COMMAS, XY),
    "settings with colons": ("Operator:,Kim\n" + COMMAS, NAMELESS),
    "a count above": ("Scan\n8\nBegin\nof data\n" + COMMAS, NAMELESS),
    "data logger": (
        '"TOA5","Station","CR1000","1234","OS 32"\n"ID","x","y"\n"RN","Volts","Deg C"\n"","Avg","Avg"\n'
        + LABELLED,
        ("x [Volts]", "y [Deg C]"),
    ),
    "oscilloscope": (
        "Record Length,8,,0.5,0.25\nSample Interval,0.5,,1.0,1.0\nSource,CH1,,1.5,2.25\n"
        + lines(",,,{x},{y}", X[3:]),
        ("x3", "x4"),
    ),
    "oscilloscope with a start": (
        "X,CH1,Start,Increment,\nSequence,Volt,-6e-3,1e-5,\n" + lines("{x},{y},"),
        ("X [Sequence]", "CH1 [Volt]"),
    ),
    "results above the data": (
        "Specimen,Peak,Modulus\n1,16,4.2\n\nTime,Load\n(s),(N)\n" + COMMAS,
        ("Time [s]", "Load [N]"),
    ),
    "potentiostat": (
        "TAG\tCV\nRATE\tQUANT\t100\tScan Rate\nCURVE\tTABLE\t8\n\tT\tVf\n\ts\tV vs. Ref.\n"
        + lines("\t{x}\t{y}"),
        ("T [s]", "Vf [V vs. Ref.]"),
    ),
    "a long closing report": (
        "film,,\nx,y,\n" + lines("{x},{y},") + "\nfilm\nCollected: Monday\n" + "Slit (nm),2.0\n" * 30,
        XY,
    ),
    "plot commands": ('# made by a program\n@ title "Energy"\n@TYPE xy\n' + SPACES, NAMELESS),
    "simulation log": ("Memory usage = 2.5 Mbytes\nx y\n" + SPACES + "Loop time of 1.2 on 4 procs\n", XY),
    "units between spaces": ("t (s)  c [J/kg K]\n" + SPACES, ("t (s)", "c [J/kg K]")),
    "Markdown": ("| x | y |\n|---|--:|\n" + lines("| {x} | {y} |"), XY),
    "units": ("Wavelength,Absorbance\nnm,a.u.\n" + COMMAS, ("Wavelength [nm]", "Absorbance [a.u.]")),
    "units and remarks": ("Time\tSignal\ns\tcounts\nrun a\trun b\n" + TABS, ("Time [s]", "Signal [counts]")),
    "rare units": ("Field,Moment\nOe,emu\n" + COMMAS, ("Field [Oe]", "Moment [emu]")),
    "units after a word": ("Zeit,Weg\nin s,in m\n" + COMMAS, ("Zeit [s]", "Weg [m]")),
    "more settings than rows": ("Gain,5,dB\n" * 20 + "\nx,y\n" + COMMAS, XY),
    "units in a comment": ("# x y\n# m s\n" + SPACES, ("x [m]", "y [s]")),
    "a run's name above": ("Run #1,Run #1\nx,y\n" + COMMAS, XY),
    "a run's name below": ("x,y\nRun 1\n" + COMMAS, XY),
    "symbols below words": ("Time,Height\nt,h\n" + COMMAS, ("t", "h")),
    "a detection limit": ("x,y\n<0.01,<0.05\n" + COMMAS + "9,> 50\n", XY),
    "a row in a comment": ("x y\n" + SPACES.replace("  2.5", "#5 9000\n  2.5"), XY),
    "a labelled row in a comment": ("id,x,y\n#s0,5,9000\n" + LABELLED, XY),
    "a remark after a row": ("x y\n" + SPACES.replace("6.25", "6.25 # redone"), XY),
    "a note among the rows": ("x,y\n" + COMMAS.replace("2.5,", "sensor cleaned,\n2.5,"), XY),
    "a source": ("x,y\n" + COMMAS + "Source: Smith, 2020\n", XY),
    "joined files": ("x,y\n" + lines("{x},{y}", X[:3]) + "x,y\n" + lines("{x},{y}", X[3:]), XY),
    "a smaller table below": ("x,y\n" + COMMAS + "\nmass,volume\n3,4\n5,6\n", XY),
    "a smaller table above": ("mass,volume\n3,4\n5,6\n7,9\n\nx,y\n" + COMMAS, XY),
    "a box beside": ("x,y,,Parameter,Value\n0.5,0.25,,c,3\n1,1,,k,6\n" + lines("{x},{y},,,", X[2:]), XY),
    "a box right beside": ("x,y,Parameter,Value\n0.5,0.25,c,3\n" + lines("{x},{y},,", X[1:]), XY),
    "a box on the left": ("g,9.81,,x,y\nm,2,,0.5,0.25\n" + lines(",,,{x},{y}", X[1:]), XY),
    "an empty column between": ("x,,y\n" + lines("{x},,{y}"), XY),
    "years for names": ("country,2019,2020\n" + LABELLED, ("2019", "2020")),
    "on its side": ("Run 3\nx," + ",".join(map(str, X)) + "\ny," + ",".join(str(x * x) for x in X), XY),
    "a total and a note": ("id,x,y\n" + LABELLED + "Total,18,51\nSource: lab book 3\n", XY),
    "a stale total": ("id,x,y\n" + LABELLED + "Total,14,35\n", XY),
    "Summe and Mittelwert": ("id,x,y\n" + LABELLED + "Summe,18,51\nMittelwert,2.25,6.38\nAnzahl,8,8\n", XY),
    "a mean and a deviation": ("id,x,y\n" + LABELLED + "moyenne,2.25,6.375\nécart,1.225,5.646\n", XY),
    "a total with no label": ("x,y\n" + COMMAS + "18,51\n", XY),
    "a total in place of a number": ("x,y\n" + COMMAS + "Итого,51\n", XY),
    "subtotals": (
        "id,x,y\n"
        + lines("a,{x},{y}", X[:4])
        + "all a,5,7.5\n"
        + lines("b,{x},{y}", X[4:])
        + "all b,13,43.5\nall,18,51\n",
        XY,
    ),
    "a fitted line below": ("id,x,y\n" + LABELLED + "\nSlope,4.5,0.3\nError,0.2,0.1\n", XY),
}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (path := tmp_path / "table.txt").write_text(content)
        return read_table(path, Reading(**options))

    return read


@pytest.mark.parametrize(("content", "names"), FILES.values(), ids=FILES)
def test_the_table_is_found(read, content, names):
    data = read(content).dataset()
    assert (*data.names, data.target_name) == names
    assert (data.columns.tolist(), data.target.tolist()) == ([X], [x * x for x in X])


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("a detection limit", "'<0.01' in row 2 of 'x'"),
        ("a row in a comment", "Skipped row 6"),
        ("a smaller table below", "Skipped 3 rows (11, 12, 13)"),
        ("a box beside", "beside the table: 'Parameter', 'Value'"),
        ("on its side", "lies on its side"),
        ("a total and a note", "row 10 of totals"),
        ("subtotals", "3 rows (6, 11, 12) of totals"),
    ],
)
def test_what_is_left_out_is_reported(read, name, note):
    table = read(FILES[name][0])
    table.dataset()
    assert note in " ".join(table.notes)


@pytest.mark.parametrize(
    "rows",
    [
        [(x, 0.37 * x) for x in (0, 5, 10, 15, 30, 45, 60)],
        [(2**i, 3 * 2**i) for i in range(14)],
        [(1, 1), (2, 4), (3, 9), (6, 36)],
        [(-1, 1), (1, 2), (-1, 2), (1, 3), (0, 2)],
        [(1, 2), (10, 20), (100, 200), (1000, 2000)][::-1],
    ],
)
@pytest.mark.parametrize("form", ["{1:g},{2:g}", "s{0},{1:g},{2:g}"])
def test_data_are_not_taken_for_a_summary_or_a_header(read, rows, form):
    assert read("\n".join(form.format(i, *row) for i, row in enumerate(rows))).dataset().rows == len(rows)


@pytest.mark.parametrize("rows", [3000, 3001, 3002])
def test_a_long_table_keeps_its_rows_that_lie_at_the_mean(read, rows):
    content = "".join(f"{1.5 + row % 3},{2.5 - row % 3}\n" for row in range(rows))
    assert read("x,y\n" + content).dataset().rows == rows


def test_random_tables_keep_their_rows(read):
    rng = np.random.default_rng(0)
    for _ in range(150):
        x = rng.uniform(0, 10, rng.integers(4, 25))
        rows = np.column_stack([x, x ** rng.integers(1, 3) + rng.normal(0, 0.3, len(x))]).round(
            rng.integers(3)
        )
        content = "".join(f"s{i},{a},{b}\n" for i, (a, b) in enumerate(rows))
        assert read("id,x,y\n" + content).dataset().rows == len(x)


def test_a_model_without_units_still_finds_its_columns_above_a_row_of_units(read):
    table = read(FILES["units"][0])
    table.require(["Wavelength", "Absorbance [a.u.]"])
    assert table.matrix(["Wavelength"]).ravel().tolist() == X


def test_replicates_may_be_numbered(read):
    assert read("conc,1,2,3\n" + lines("{x},{y},{y},{y}")).names == ["conc", "1", "2", "3"]


def test_the_header_row_chooses_among_tables(read):
    data = read(FILES["results above the data"][0], header_row=1).dataset()
    assert (data.names, data.target.tolist()) == (("Specimen", "Peak"), [4.2])


def test_a_point_may_group_thousands_where_the_column_runs_into_them(read):
    with pytest.raises(DataError, match=r"row 3, column 'y': '1\.248' is ambiguous"):
        read("x\ty\n1\t312\n2\t1.248\n3\t2.808\n").dataset()
    assert read("x\ty\n1\t1\n2\t1.414\n3\t1.732\n4\t2\n").dataset().target[1] == 1.414
