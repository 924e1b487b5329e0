"""Labels and masks are heeded, whatever holds the numbers and whichever model takes them."""

from collections import namedtuple
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner

from evoframe import DataError, Dataset, Formula, FormulaRegressor, load_model, save_model
from evoframe.cli import main
from evoframe.formula import FormulaModel
from evoframe_gabp import GeneticBPClassifier

RELEASED = Path(__file__).parent / "stored" / "released"
ROW = {"z": 2.0, "other": 7.0, "x": 5.0}
Row = namedtuple("Row", ROW)
FRAME = pd.DataFrame([ROW])
LABELLED = {
    "series": pd.Series(ROW),
    "row of a frame": FRAME.assign(remark="text").iloc[0],
    "dict of numbers": ROW,
    "dict of columns": FRAME.to_dict("list"),
    "pandas": FRAME,
    "polars": pl.DataFrame([ROW]),
    "record array": FRAME.to_records(),
    "record": FRAME.to_records()[0],
    "named tuple": Row(**ROW),
    "list of named tuples": [Row(**ROW)],
    "list of series": [pd.Series(ROW)],
    "list of dicts": [ROW],
}
X = np.arange(1.0, 9)[:, None]
MASKED_Y = np.ma.masked_equal([2, 4, -999, 8, 10, 12, 14, 16], -999)


def proportional():
    return FormulaRegressor(formula="a*x0", random_state=0, overrides={"stop.generations": 1})


@pytest.fixture(scope="module")
def models():
    frame = pd.DataFrame({"x": X[:, 0], "z": X[::-1, 0]})
    estimator = proportional().set_params(formula="a*x/z").fit(frame, frame.x / frame.z)
    return [estimator, *(load_model(RELEASED / name) for name in ("default", "two-targets", "genetic-bp"))]


@pytest.mark.parametrize("container", LABELLED.values(), ids=LABELLED)
def test_labelled_values_are_matched_by_name(models, container):
    for model in models:
        np.testing.assert_array_equal(model.predict(container), model.predict(FRAME[["x", "z"]]))
    assert Formula.parse("x/z", ["x", "z"]).predict(container).tolist() == [2.5]
    assert Formula.parse("7", ["x", "z"]).predict(container).tolist() == [7]


def test_a_series_is_a_column_only_under_the_columns_name():
    double, frame = Formula.parse("2*T", ["T"]), pd.DataFrame({"t": [1, 2], "T": [3, 4]}, index=["a", "b"])
    assert double.predict(frame["T"]).tolist() == double.predict(pd.Series([3, 4])).tolist() == [6, 8]
    assert double.predict(frame.loc["b"]).tolist() == [8]
    with pytest.raises(DataError, match=r"named 'T'.*if 't' is that quantity"):
        double.predict(pd.Series({"t": 1, "pressure": 2}))


def test_given_names_pick_a_frames_columns():
    assert Dataset.of(FRAME[["z", "x"]], [1], names=["x", "z"]).columns.tolist() == [[5], [2]]


def test_masked_rows_are_left_out_of_a_fit():
    assert Dataset.of(X, MASKED_Y).rows == Dataset.of(X, X, weights=MASKED_Y).rows == 7
    assert Dataset.of(np.ma.masked_equal(X, 1), MASKED_Y).target.tolist() == [4, 8, 10, 12, 14, 16]
    for table in (X, pd.DataFrame(X, columns=["x0"]), pl.DataFrame(X, ["x0"])):
        fitted = proportional().fit(table, MASKED_Y, sample_weight=X[:, 0], validation=(table, MASKED_Y))
        assert fitted.formula_.predict([10]) == pytest.approx(20)
        assert fitted.formula_.validation == pytest.approx(0)


def test_a_masked_label_is_no_class():
    classifier = GeneticBPClassifier(random_state=0, overrides={"stop.generations": 0})
    assert classifier.fit(X, np.ma.masked_less([0, 0, -1, 0, 1, 1, 1, 1], 0)).classes_.tolist() == [0, 1]


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_a_masked_input_has_no_prediction(models):
    rows = np.ma.masked_equal([[1, 2], [-999, 2]], -999)
    estimator, *others = models
    for model in others:
        for given in (rows, list(rows)):
            assert np.isnan(model.predict(given)).reshape(2, -1).all(axis=1).tolist() == [False, True]
    with pytest.raises(ValueError, match="NaN"):
        estimator.predict(rows)


def test_dates_are_not_taken_for_numbers():
    with pytest.raises(DataError, match="dates"):
        Formula.parse("2*t", ["t"]).predict(np.array(["2020-01-01"], "datetime64[D]"))


@pytest.mark.parametrize(
    ("own", "header", "near"),
    [
        ("T", "t,Temp", "t"),
        ("T", "T [degF],p", "T [degF]"),
        ("T [K]", "T,p", "T"),
        ("T [K]", "T [k],p", "T [k]"),
    ],
)
def test_a_saved_model_takes_only_its_own_columns_from_a_file(tmp_path, own, header, near):
    save_model(FormulaModel([Formula.parse(f"2*`{own}`", [own])], 0, "y"), tmp_path)
    result = CliRunner().invoke(main, ["predict", str(tmp_path), "-"], input=f"{header}\n1,2\n3,4\n")
    assert (result.exit_code, result.stdout) == (1, "")
    assert f"named {own!r}" in result.stderr
    assert f"if {near!r} is" in result.stderr


@pytest.mark.parametrize("option", ["--validation ", "--set problem.validation="])
def test_so_does_a_validation_table(tmp_path, monkeypatch, option):
    monkeypatch.chdir(tmp_path)
    Path("other.csv").write_text("t,y\n1,2\n3,4\n")
    result = CliRunner().invoke(main, f"fit - {option}other.csv", input="T,y\n1,2\n3,4\n")
    assert result.exit_code == 1
    assert "if 't' is" in result.stderr
