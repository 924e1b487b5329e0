"""Whole fits by the default recipe, limited by work and repeated over seeds."""

import numpy as np
import pytest

from evoframe import Dataset, Formula, load_recipe, run
from evoframe.engine.schedule import ScheduledOperator
from evoframe.engine.steps import Steps
from small_fits import agrees, table

OPERATORS = [name for name in load_recipe("default").table["operators"] if name not in ("select", "survive")]


@pytest.fixture(params=range(2))
def seed(request):
    return request.param


def found(data, seed, generations=30, **overrides):
    return run(
        "default", data, overrides={"stop.generations": generations, **overrides}, seed=seed
    ).model.formula


def assert_recovered(law, X, seed):
    """Right on rows that the search has not seen, and hardly longer than the law."""
    truth = Formula.parse(law, names := list("xzwabcde"[: X.shape[1]]))
    y = truth.predict(X)
    formula = found(Dataset.of(X[20:], y[20:], names=names), seed)
    np.testing.assert_allclose(formula.predict(X), y, 1e-7, 1e-9 * np.abs(y).mean(), err_msg=formula.text)
    assert formula.size <= truth.size + 2, formula.text


@pytest.mark.parametrize(
    "law",
    [
        "1.7*x^3*sqrt(z)/w^2",
        "0.8*x^1.37/z",
        "3.1*x*z - 1.4*w^2 + 6.5",
        "x*z/(x + 2.6*w)",
        "4.2*z*exp(-0.63*x)",
        "w*sin(1.3*x)",
        "w*sin(1.3*x + 0.6)",
        "x*sqrt(z + 1.7)/(w + 0.8)^3",
    ],
)
def test_laws_of_each_kind_are_recovered(law, seed):
    assert_recovered(law, np.random.default_rng(seed).uniform(1, 5, (120, 3)), seed)


COLUMNS = {
    "signed": lambda X: X - 3,
    "negative": lambda X: -X,
    "holding zeros": lambda X: X * (X > 2),
    "integer": np.round,
    "with a constant": lambda X: np.c_[X, np.full(len(X), 7.0)],
    "with a duplicate": lambda X: np.c_[X, X[:, 0]],
    "with one in two units": lambda X: np.c_[X, 2.54 * X[:, 0]],
    "with a product of two": lambda X: np.c_[X, X[:, 0] * X[:, 2]],
    "with a reciprocal": lambda X: np.c_[X, 1 / X[:, 1]],
    "with a sum of two": lambda X: np.c_[X, X[:, 0] + X[:, 2]],
    "with irrelevant ones": lambda X: np.c_[X, np.random.default_rng(7).uniform(1, 5, (len(X), 5))],
}


@pytest.mark.parametrize("law", ["1.7*x*z^2", "1.7*x*z - w^2"])
@pytest.mark.parametrize("kind", COLUMNS)
def test_awkward_columns_are_no_obstacle(kind, law, seed):
    assert_recovered(law, COLUMNS[kind](np.random.default_rng(seed).uniform(1, 5, (120, 3))), seed)


@pytest.mark.parametrize("law", ["1.7*x*z^2", "1.7e30*x + 2.3e-30*z", "z*exp(-6.3e29*x)"])
def test_extreme_magnitudes_are_no_obstacle(law, seed):
    assert_recovered(law, np.random.default_rng(seed).uniform(1, 5, (120, 2)) * [1e-30, 1e30], seed)


@pytest.mark.parametrize(
    ("law", "names", "text"),
    [
        ("x*z*z/2", "mv", "0.5*m*v^2"),
        ("3.141592653589793*x*x*z", "rh", "pi*r^2*h"),
        ("x/z/z/12.566370614359172", "pr", "p/(4*pi*r^2)"),
        ("x - z", "ab", "a - b"),
    ],
)
def test_the_answer_is_what_a_person_would_write(law, names, text, seed):
    assert str(found(table(law, names, seed=seed), seed)) == text


@pytest.mark.parametrize("rows", [30, 100])
def test_pure_noise_gives_a_constant(rows, seed):
    assert found(table("3", noise=1, rows=rows, seed=seed), seed, generations=4).size == 1


@pytest.mark.parametrize(("law", "noise"), [("0", 0), ("2*x", 0.3)])
def test_a_lone_spike_is_not_explained_by_a_pole_on_its_row(law, noise, seed):
    data = table(law, noise=noise, seed=seed)
    X, y = data.columns.T, data.target + 60 * (np.arange(data.rows) == 0)
    formula = found(Dataset.of(X, y), seed, generations=6)
    assert np.abs(formula.predict(X * [1.001, 0.999]) - formula.predict(X)).max() < 10, formula.text


@pytest.mark.parametrize("rows", [2, 3])
@pytest.mark.parametrize("names", ["x", "xzw"])
def test_a_few_rows_of_noise_give_a_constant(rows, names):
    assert found(table("3", names, rows=rows, noise=1), 0, generations=2).size == 1


def test_constant_columns_explain_nothing():
    y = np.random.default_rng(0).normal(5, 1, 20)
    assert found(Dataset.of(np.tile([0.0, 1.0, 7.0], (20, 1)), y), 0, generations=2).size == 1


def test_two_columns_are_found_among_two_hundred(seed):
    X = np.random.default_rng(seed).uniform(1, 5, (60, 200))
    assert str(found(Dataset.of(X, X[:, 7] * X[:, 150]), seed)) == "x7*x150"


def test_the_scale_of_the_weights_does_not_matter():
    data = table("x/(1 + z)")
    heavy = Dataset.of(data.columns.T, data.target, weights=np.full(data.rows, 1e300), names=data.names)
    assert agrees(found(heavy, 0), "x/(1 + z)")


@pytest.mark.parametrize("operator", OPERATORS)
def test_each_operator_can_be_switched_off(operator, monkeypatch):
    called, call, apply = set(), ScheduledOperator.__call__, Steps._apply

    def noting(task, *arguments, **keywords):
        called.add(task.name)
        return call(task, *arguments, **keywords)

    monkeypatch.setattr(ScheduledOperator, "__call__", noting)
    monkeypatch.setattr(
        Steps, "_apply", lambda s, task, *rest: called.add(task.name) or apply(s, task, *rest)
    )
    data = table("3*x/z", "xzw", noise=0.01)
    assert agrees(found(data, 0, generations=2, operators={operator: False}), "3*x/z", 0.01)
    assert set(OPERATORS) - called == {operator}


def test_the_search_gives_up_sooner_once_only_noise_is_left():
    data, limits = table("3*x/z", noise=0.01), {"stop.stagnation": 6}
    brief, patient = (
        run("default", data, seed=0, overrides=limits | {"operators.diagnose.patience": share})
        for share in (0.3, 1)
    )
    assert brief.reason == patient.reason == "stagnation"
    assert patient.generations - brief.generations >= 4


def test_any_number_of_threads_gives_the_same_result():
    data = table("x/(1 + z) + sin(w)", "xzw", rows=600, noise=0.05)
    one, three = (run("default", data, seed=0, overrides={"stop.generations": 1}, n_jobs=n) for n in (1, 3))
    assert one.population.genomes.tolist() == three.population.genomes.tolist()
    assert one.model.formula.text == three.model.formula.text


@pytest.mark.parametrize(
    ("primitives", "law"),
    [
        ("add mul", "x*x*z - 1.7*z"),
        ("add mul cbrt", "1.7*z*cbrt(x)"),
        ("add sub mul pow", "1.7*x/z"),
        ("add sub mul div", "1.7*x^3/z^2"),
        ("add sub mul div cos", "z*cos(x)"),
        ("add sub mul div cos", "z*sin(x)"),
    ],
)
def test_few_primitives_still_fit(primitives, law, seed):
    formula = found(table(law, seed=seed), seed, 6, problem={"primitives": primitives.split()})
    assert agrees(formula, law), formula.text
    assert "sin" not in formula.text
    assert "div" in primitives or "/" not in formula.text


@pytest.mark.parametrize(
    "law", ["x - tanh(0.29*x)", "(x + tanh(z) + 0.48)^2", "w*log((x + 0.3)*z)/x", "w*x*z/(exp(0.2*x*z) - 1)"]
)
def test_editing_alone_recovers_nested_and_repeated_parts(law):
    X = np.random.default_rng(0).uniform(1, 5, (120, 3))
    truth = Formula.parse(law, names := list("xzw"))
    others = dict.fromkeys([name for name in OPERATORS if "assembl" in name or name == "grow"], False)
    formula = found(Dataset.of(X, truth.predict(X), names=names), 0, operators=others)
    np.testing.assert_allclose(formula.predict(X + 1), truth.predict(X + 1), 1e-7, err_msg=formula.text)


def test_peaks_do_not_patch_a_smooth_curve_digit_by_digit():
    data = table("log(x*(x + 0.27))/x", "x", rows=200)
    assert found(data, 0, generations=2, operators={"edit": False}).size < 100


def test_a_bracket_takes_the_minus_sign():
    assert str(found(table("z/(exp(x) - 1)"), 0)) == "z/(exp(x) - 1)"
