import json

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.utils.estimator_checks import check_estimator

from evoframe import DataError, RecipeError, load_model, save_model
from evoframe.cli import main
from evoframe_gabp import GeneticBPClassifier, GeneticBPRegressor

X, FRESH = np.random.default_rng(0).uniform(-1, 1, (2, 80, 2))


def brief(estimator=GeneticBPRegressor, *arguments, iterations=10, **keywords):
    steps = {f"operators.{name}.iterations": iterations for name in ("seeding", "train", "final")}
    return estimator(*arguments, random_state=0, overrides={"stop.generations": 1, **steps}, **keywords)


@pytest.mark.parametrize("estimator", [GeneticBPRegressor, GeneticBPClassifier])
def test_scikit_learns_checks(estimator):
    check_estimator(brief(estimator, (3,), iterations=4), on_skip=None)


@pytest.mark.parametrize("activation", ["tanh", "logistic", "relu"])
def test_deep_networks_fit_several_outputs_of_any_scale(activation):
    def outputs(x):
        return np.column_stack([1e-9 * x[:, 0] * x[:, 1], 1e9 + x[:, 0]])

    model = brief(GeneticBPRegressor, (8, 6), activation, iterations=20).fit(1e6 + X, outputs(X))
    assert model.score(1e6 + FRESH, outputs(FRESH)) > 0.95


def test_noise_and_idle_inputs_are_not_learnt():
    rng = np.random.default_rng(1)
    rows, fresh = rng.normal(size=(2, 150, 12))
    model = brief(GeneticBPRegressor, 15).fit(rows, np.tanh(2 * rows[:, 0]) + rng.normal(0, 0.3, 150))
    assert np.std(model.predict(fresh) - np.tanh(2 * fresh[:, 0])) < 0.2


def test_weights_stay_with_their_rows():
    wild = np.arange(len(X)) % 8 == 0
    model = brief().fit(X, np.where(wild, 1e3, 2 * X[:, 0]), sample_weight=~wild)
    assert model.predict(FRESH) == pytest.approx(2 * FRESH[:, 0], abs=0.02)


@pytest.mark.parametrize("rows", [1, 2, 80])
def test_a_constant_target_is_exact(rows):
    assert (brief().fit(X[:rows], np.full(rows, 4.2)).predict(FRESH) == 4.2).all()


@pytest.mark.parametrize("labels", [["no", "yes", "yes", "no"], [7, 3, 3, 7]])
def test_exclusive_or(labels):
    corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    assert brief(GeneticBPClassifier).fit(corners, labels).predict(corners).tolist() == labels


def test_a_saved_classifier_gives_the_numeric_labels(tmp_path):
    model = brief(GeneticBPClassifier).fit(X, np.where(X[:, 0] > 0, 10, 20))
    assert np.array_equal(load_model(save_model(model.model_, tmp_path)).predict(FRESH), model.predict(FRESH))


def test_a_saved_classifier_of_words_gives_the_words(tmp_path):
    model = brief(GeneticBPClassifier).fit(X, np.where(X[:, 0] > 0, "=right", "left, far"))
    saved = load_model(save_model(model.model_, tmp_path))
    assert np.array_equal(saved.predict(FRESH), model.predict(FRESH))
    done = CliRunner().invoke(main, ["predict", str(tmp_path), "-"], input="x0,x1\n0.9,0\n,0\n-0.9,0\n")
    assert done.stdout.splitlines() == ["y", "'=right", "nan", '"left, far"']


def test_a_damaged_network_is_refused(tmp_path):
    file = save_model(brief().fit(X, X[:, 0]).model_, tmp_path)
    saved = json.loads(file.read_text())
    saved["model"]["layers"][0].pop()
    file.write_text(json.dumps(saved))
    with pytest.raises(DataError, match="do not fit together"):
        load_model(file)


@pytest.mark.parametrize("hidden", [(0,), (2.5,), (10_000, 10_000)])
def test_impossible_layers_are_refused(hidden):
    with pytest.raises(RecipeError, match=r"problem\.hidden"):
        brief(GeneticBPRegressor, hidden).fit(X, X[:, 0])


def test_fit_and_predict_on_the_command_line(tmp_path):
    table, y = tmp_path / "table.csv", 100 + 10 * X[:, 0] * X[:, 1]
    np.savetxt(table, np.column_stack([X, y]), delimiter=",", header="a,b,y", comments="")
    options = "--recipe", "genetic-bp", "--set", "stop.generations=5", "--seed", "0", "--json"
    summary = json.loads(
        CliRunner().invoke(main, ["fit", str(table), *options, "--out", tmp_path / "out"]).stdout
    )
    heading, *lines = CliRunner().invoke(main, ["predict", str(tmp_path / "out"), str(table)]).stdout.split()
    assert (heading, summary["layers"]) == ("y", [2, 5, 1])
    assert np.mean((np.array(lines, float) - y) ** 2) == pytest.approx(summary["loss"])
    assert summary["loss"] < 0.01 * y.var()
