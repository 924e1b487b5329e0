from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evoframe import Dataset
from evoframe_gabp import objective as tiling
from evoframe_gabp import trainers
from evoframe_gabp.problem import NetworkProblem
from evoframe_gabp.training import train


@st.composite
def objectives(draw, activations=("tanh", "logistic", "relu")):
    """An objective with weighted rows, and three networks for it."""
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    rows, task = draw(st.sampled_from([2, 9, 300])), draw(st.sampled_from(["regression", "classification"]))
    targets = (
        rng.normal(size=(rows, draw(st.integers(1, 3))))
        if task == "regression"
        else rng.integers(3, size=rows)
    )
    data = Dataset.of(rng.normal(size=(rows, draw(st.integers(1, 3)))), targets, rng.uniform(0.1, 2, rows))
    hidden, activation = draw(st.lists(st.integers(1, 4), max_size=3)), draw(st.sampled_from(activations))
    problem = NetworkProblem(data, 1, hidden=hidden, activation=activation, task=task)
    return problem.whole, problem.architecture.small_weights(rng, 3)


def derivatives_of(function, weights, step=1e-6):
    moves = step * np.eye(weights.shape[1])
    return np.stack([(function(weights + m) - function(weights - m)) / (2 * step) for m in moves], axis=-1)


@given(objectives())
def test_gradients_match_finite_differences(case):
    objective, weights = replace(case[0], decay=0.01), case[1]
    # Now and then the longer step crosses a ReLU's kink.
    expected = [
        derivatives_of(lambda w: objective.with_gradients(w)[0], weights, step) for step in (1e-6, 1e-8)
    ]
    assert np.abs(objective.with_gradients(weights)[1] - expected).min(axis=0).max() < 1e-6


@given(objectives(activations=("tanh", "logistic")))
def test_the_curvature_is_exact_at_a_perfect_fit(case):
    objective, weights = case[0], case[1][:1]
    outputs = objective.architecture.forward(objective.architecture.layers(weights), objective.inputs)[-1][0]
    objective = replace(
        objective, targets=np.exp(outputs) / np.exp(outputs).sum(axis=0) if objective.classifies else outputs
    )
    expected = derivatives_of(lambda w: objective.with_gradients(w)[1], weights)
    assert objective.with_curvatures(weights)[2] == pytest.approx(expected, abs=1e-6)


@given(objectives(), st.sampled_from([1e-6, 1, 30]))
def test_compiled_tiled_and_threaded_passes_agree(case, scale):
    objective, weights = case[0], case[1] * scale
    usual = objective.with_gradients(weights)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"MAX_COMPILED_WEIGHTS": 0, "TILE": 1, "MIN_TILE_ROWS": 32}.items():
            patch.setattr(tiling, name, value)
        tiled, threaded = (replace(objective, n_jobs=n).with_gradients(weights) for n in (1, 8))
    for compiled, alone, together in zip(usual, tiled, threaded, strict=True):
        assert compiled == pytest.approx(alone, abs=1e-11 * max(1, np.abs(alone).max()))
        assert np.array_equal(alone, together)


@given(objectives(), st.sampled_from(["bp+", "levenberg-marquardt", "l-bfgs"]))
def test_training_stays_in_bounds_and_loses_nothing(case, method):
    objective, weights = case[0], case[1].clip(-1, 1)
    start = train(None, objective, weights, 1.0, method, 1)
    trained = train(None, objective, weights, 1.0, method, 10)
    assert np.abs(trained).max() <= 1
    assert (objective.errors(trained) <= objective.errors(start) + 1e-20).all()  # rounding, at a perfect fit


@pytest.mark.parametrize(
    ("method", "iterations", "error"),
    [("bp+", 1500, 0.01), ("levenberg-marquardt", 60, 1e-6), ("l-bfgs", 400, 1e-3), ("adam", 800, 0.01)],
)
def test_each_method_learns_a_curve(method, iterations, error):
    rng, x = np.random.default_rng(0), np.linspace(-3, 3, 50)
    problem = NetworkProblem(Dataset.of(x, np.sin(x)), 1, hidden=4)
    trained = train(rng, problem.whole, problem.architecture.small_weights(rng, 2), 1e4, method, iterations)
    assert problem.whole.errors(trained).min() < error


def test_bp_plus_undoes_a_step_that_overshoots_and_shortens_the_next():
    objective = NetworkProblem(
        Dataset.of([-1, 1], [-1, 1]), 1, hidden=[]
    ).whole  # the error is (w - 1)^2 + b^2
    steps = trainers.bp_plus(objective, np.zeros((1, 2)), 100, step=1.25, momentum=0)
    assert [next(steps)[0, 0] for _ in range(3)] == pytest.approx([0, 1.75, 1.75 - 1.5 * 0.875 * 1.05])
