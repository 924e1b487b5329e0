import signal

import numpy as np
import pytest

from evoframe import Dataset, build_toolbox, run
from evoframe.formula import Constant, Variable, call, parse, plugin
from small_fits import chosen_from, problem_for, table

ROWS = 30_000


def test_the_search_sees_the_rows_where_formulas_fail():
    X = np.random.default_rng(0).uniform(1, 5, (ROWS, 2))
    X[[11, 222, 3333], 0] = -7, 0, 90
    seen = problem_for(Dataset.of(X, np.arange(ROWS))).data
    assert {11, 222, 3333} <= set(seen.target)
    assert len(set(seen.target)) == seen.rows == 2000


@pytest.mark.parametrize("loss", ["squared", "huber"])
def test_a_formula_that_fails_on_an_unseen_row_gives_way_to_the_next_best(loss):
    X = np.random.default_rng(0).uniform(1, 2, (ROWS, 2))
    X[:, 1] = X[:, 0] - np.random.default_rng(1).uniform(0.1, 1, ROWS)
    y = np.sqrt(X[:, 0] - X[:, 1])
    X[np.setdiff1d(np.arange(ROWS), Dataset.of(X, np.arange(ROWS)).sample(20_000).target)[0]] = 1.4, 1.5
    problem = problem_for(data := Dataset.of(X, y), loss=loss)
    found = [parse(text, data.names) for text in ("sqrt(x0 - x1)", "0.7*(x0 - x1) + 0.3")]
    model = chosen_from(problem, found)
    assert model.formula.r2 > 0.95
    for formula in model.front:
        assert np.isfinite(predictions := formula.predict(X)).all()
        assert formula.loss == pytest.approx(
            problem.objective.loss.mean(y, predictions, data.weights), rel=1e-9
        )


@pytest.mark.parametrize("tuner", ["linear_scaling", "levenberg_marquardt"])
def test_tuners_stop_when_the_clock_expires(tuner):
    search = build_toolbox("ifda-1", table("3*x", rows=ROWS)).search
    problem = search.problem
    programs = problem.programs([call("mul", Constant(2.5), Variable(0))] * 50)
    search.clock.interrupt()
    tuned = getattr(plugin, tuner)(None, programs, problem=problem, clock=search.clock)
    losses = problem.losses(tuned)
    assert len(losses) == 50 and losses[0] < 1e-20 and losses[-1] == problem.losses(programs)[-1]


@pytest.mark.parametrize(
    ("recipe", "problem"), [("default", {}), ("piecewise", {}), ("given-formula", {"formula": "a*x^b + c"})]
)
def test_a_users_loss_is_called_little_after_ctrl_c(recipe, problem, monkeypatch):
    calls = []

    def loss(y, prediction):
        calls.append(None)
        if len(calls) == 200:
            signal.raise_signal(signal.SIGINT)
        return (y - prediction) ** 2

    for grace in "FINISHING_GRACE", "INTERRUPTED_GRACE":  # as if the loss were slow enough to use them up
        monkeypatch.setattr(f"evoframe.engine.clock.{grace}", 0)
    data = table("3*x^1.7 + 2", noise=0.1)
    result = run(recipe, data, overrides={"problem": problem | {"loss": loss}}, seed=0)
    assert result.reason == "interrupted" and np.isfinite(result.model.formula.loss)
    assert len(calls) < 400
