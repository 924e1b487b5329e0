"""Standard errors, intervals and held-out losses, against results worked out independently."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import curve_fit

from evoframe import DataError, Dataset, EvoframeError, Formula, load_model, save_model
from evoframe.formula import Estimate
from evoframe.formula.search import presenting
from small_fits import fit, given, table

LINE = table("2*x + 1", names=["x"], rows=15, noise=0.3)


def errors(formula):
    return [constant.standard_error for constant in formula.constants]


def test_standard_errors_match_scipys_with_weights_and_a_shared_parameter():
    data = table("3*0.5*x/(1 + 0.5*x)", names=["x"], noise=0.05)
    data = replace(data, weights=np.linspace(1, 9, data.rows))
    formula = given("a*b*x/(1 + b*x)", data)
    values, covariance = curve_fit(
        lambda x, a, b: a * b * x / (1 + b * x), data.columns[0], data.target, sigma=data.weights**-0.5
    )
    assert formula.template == "a*b*x/(1 + b*x)"
    assert [constant.value for constant in formula.constants] == pytest.approx(values, rel=1e-6)
    assert errors(formula) == pytest.approx(np.sqrt(covariance.diagonal()), rel=1e-4)


def test_a_lines_interval_is_the_textbook_one():
    x, y, new = LINE.columns[0], LINE.target, np.array([0.0, 3.0, 20.0])
    line = np.polynomial.Polynomial.fit(x, y, 1)
    variance = ((y - line(x)) ** 2).sum() / 13
    half = stats.t.ppf(0.95, 13) * np.sqrt(variance * (1 + 1 / 15 + (new - x.mean()) ** 2 / (15 * x.var())))
    lower, upper = given("a*x + b", LINE).interval(new, level=0.9)
    np.testing.assert_allclose([lower, upper], [line(new) - half, line(new) + half], rtol=1e-7)


@pytest.mark.parametrize("loss", ["squared", "relative", "poisson", "huber", "absolute"])
def test_intervals_cover_new_rows(loss):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 5, 6000)
    mean = 20 * x**2
    y = rng.normal(mean, {"relative": 0.03 * mean, "poisson": np.sqrt(mean)}.get(loss, 2))
    lower, upper = given("a*x0^b", Dataset.of(x[:1500], y[:1500]), loss=loss).interval(x)
    inside = (lower < y) & (y < upper)
    assert 0.93 < inside[x < 3].mean() < 0.97
    assert 0.93 < inside[x > 3].mean() < 0.97


def test_a_heavier_row_has_a_narrower_interval():
    formula = given("a*x + b", LINE)
    lower, upper = formula.interval([3, 3], weights=[1, 100])
    assert upper[1] - lower[1] < (upper[0] - lower[0]) / 2


def test_outliers_do_not_inflate_a_robust_fits_errors():
    clean = table("2*x + 1", names=["x"], rows=400, noise=0.3)
    spoilt = replace(clean, target=clean.target + 500 * (np.arange(400) % 20 == 0))
    assert errors(given("a*x + b", spoilt, loss="huber")) == pytest.approx(
        errors(given("a*x + b", clean)), 0.25
    )


def test_the_held_out_loss_is_that_of_leaving_each_row_out():
    x, y = LINE.columns[0], LINE.target
    misses = [np.polyval(np.polyfit(np.delete(x, i), np.delete(y, i), 1), x[i]) - y[i] for i in range(15)]
    assert given("a*x + b", LINE).held_out == pytest.approx(np.mean(np.square(misses)))


def test_a_sample_of_a_large_table_gives_nearly_the_same_errors(monkeypatch):
    data = table("2*x + 1", names=["x"], rows=9000, noise=0.3)
    whole = given("a*x + b", data)
    monkeypatch.setattr(presenting, "CHOSEN_ROWS", 2000)
    sampled = given("a*x + b", data)
    assert errors(sampled) == pytest.approx(errors(whole), rel=0.05)
    assert sampled.held_out - sampled.loss == pytest.approx(whole.held_out - whole.loss, rel=0.1)


def test_constants_that_the_data_cannot_tell_apart_have_no_error():
    assert [error is None for error in errors(given("a*b*x + c", LINE))] == [True, True, False]


def test_with_no_row_to_spare_nothing_is_claimed():
    formula = given("a*x + b", LINE.take(np.arange(2)))
    assert (errors(formula), formula.held_out) == ([None, None], None)
    with pytest.raises(EvoframeError, match="noise is unknown"):
        formula.interval([1.0])


def test_a_constant_is_shown_to_the_digits_of_its_error():
    assert str(Estimate("g", 9.8123456, 0.00031, "m/s^2")) == "g = 9.81235 +/- 0.00031 m/s^2"
    assert str(Estimate("a", 0.0, 0.0, None)) == "a = 0 +/- 0"


def test_it_is_all_saved(tmp_path):
    model = fit(LINE)
    loaded = load_model(save_model(model, tmp_path))
    assert loaded.summary() == model.summary()
    assert all(formula.held_out >= formula.loss for formula in loaded.front[: loaded.chosen + 1])
    np.testing.assert_array_equal(loaded.formula.interval([2.0]), model.formula.interval([2.0]))


@pytest.mark.parametrize("damage", [{"ties": [0, 5]}, {"names": ["a"]}, {"spread": "wide"}, {"noise": None}])
def test_damaged_uncertainty_is_refused(damage):
    saved = json.loads(json.dumps(given("a*x + b", LINE).to_json()))
    saved["uncertainty"] |= damage
    with pytest.raises(DataError, match="damaged"):
        Formula.from_json(saved)


def test_noise_is_called_what_it_is_and_a_constant_target_is_not():
    noise = fit(table("5", noise=1))
    assert noise.doubt.startswith("Nothing beats the mean")
    assert noise.doubt in noise.remarks()
    assert not noise.summary()["beats_mean"]
    assert not fit(table("4.2")).doubt


def test_a_recipe_names_a_validation_table(tmp_path):
    (tmp_path / "other.csv").write_text("y,x\n3,5\n11,1\n")
    model = fit(LINE, validation=str(tmp_path / "other.csv"))
    assert model.formula.validation == pytest.approx(np.mean((model.predict([5, 1]) - [3, 11]) ** 2))
    assert "does not beat the mean of y on the validation table" in model.doubt
