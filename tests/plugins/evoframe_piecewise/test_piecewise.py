"""Two regimes get two pieces with the break in its place, and one regime gets one."""

import numpy as np
import pytest

from evoframe import RecipeError, load_model, resume, run, save_model
from evoframe.formula.tree import primitives_in
from evoframe_piecewise.pieces import Split
from small_fits import agrees, fit, table

QUICK = {f"operators.{name}.generations": 2 for name in ("one_piece", "split_piece", "search_piece")}
KINK = "where(x - 2.3, 4.6*(x/2.3)^0.2, 2*x)"


def briefly(data, generations=1, **options):
    return run(
        "piecewise", data, overrides=QUICK | {"stop.generations": generations}, seed=0, **options
    ).model


@pytest.fixture(scope="module")
def hardening():
    return fit(table(KINK, names=["x"], rows=120), "piecewise")


def test_a_kink_lies_where_the_formulas_meet(hardening):
    assert Split.of(hardening.formula.tree).threshold == pytest.approx(2.3, rel=1e-8)
    assert agrees(hardening.formula, KINK, tolerance=1e-8)


def test_pieces_are_saved_and_exported(hardening, tmp_path):
    X = np.array([[-1.0], [2.0], [4.0]])
    formula = load_model(save_model(hardening, tmp_path)).formula
    exec(formula.to_python(), module := {})
    with np.errstate(invalid="ignore"):
        np.testing.assert_allclose(module["predict"](X), hardening.predict(X), rtol=1e-12)
    assert np.isfinite(formula.interval(X)).all()


def test_a_jump_in_the_second_column_is_found_under_noise():
    data = table("where(z - 3.1, 9*x/z, 2*x)", rows=250, noise=0.05)
    split = Split.of(briefly(data).formula.tree)
    assert (split.column, split.threshold) == (1, pytest.approx(3.1, rel=0.02))
    assert Split.of(split.above) is Split.of(split.below) is None


@pytest.mark.parametrize("noise", [0, 0.05])
def test_one_piece_stays_where_one_is_enough(noise):
    formula = briefly(table("4.7/x", names=["x"], noise=noise)).formula
    assert "where" not in primitives_in(formula.tree)
    assert agrees(formula, "4.7/x", tolerance=0.02)


def test_constraints_and_units_hold_for_the_pieces():
    data = table("where(x - 3, 9/x, x)", names=["x [m]"], target="y [s]", rows=100)
    formula = fit(data, "piecewise", primitives=["mul", "div"], max_size=14).formula
    assert primitives_in(formula.tree) == {"where", "sub", "mul", "div"}
    assert [constant.unit for constant in formula.constants] == ["m", "s*m", "s/m"]


def test_a_run_resumes_to_the_same_result(tmp_path):
    data = table("where(x - 3, 9/x, x)", names=["x"], noise=0.05)
    briefly(data, generations=0, out=tmp_path)
    assert resume(tmp_path, overrides={"stop.generations": 1}).model.front == briefly(data).front


def test_the_recipe_for_a_piece_must_find_formulas():
    with pytest.raises(RecipeError, match="one piece"):
        run("piecewise", table("x"), overrides={"representation.recipe": "piecewise"})
