"""The filter and the collocation, against dense algebra and SciPy."""

import numpy as np
import pytest
from scipy.optimize import least_squares

from evoframe import ODERegressor
from evoframe_rates.kalman import Filter
from evoframe_rates.subsets import Selection
from time_courses import course

ONCE = {"overrides": {"stop.generations": 0}, "random_state": 0}


def test_the_filter_agrees_with_the_joint_normal_distribution():
    rng, intervals, states = np.random.default_rng(0), 6, 2
    transitions, kicks = rng.normal(size=(2, intervals, states, states))
    pushes, kick_variances, noise = rng.uniform(0.5, 2, (3, intervals, states))
    noise[[1, 2, 2], [0, 0, 1]] = np.nan
    means, effects = np.zeros((intervals, states)), np.zeros((intervals, states, intervals, states))
    for k in range(intervals):
        means[k] = transitions[k] @ means[k - 1] + pushes[k]
        effects[k] = np.tensordot(transitions[k], effects[k - 1], 1)
        effects[k, :, k] = kicks[k] * np.sqrt(kick_variances[k])
    effects, seen = effects.reshape(means.size, -1), ~np.isnan(noise.ravel())
    covariance = effects @ effects.T
    root = np.linalg.cholesky(covariance[seen][:, seen] + np.diag(noise.ravel()[seen]))
    pulls = np.linalg.solve(root @ root.T, -means.ravel()[seen])

    found = Filter(transitions, kicks, kick_variances, noise)
    smoothed = found.smoothed(pushes)
    np.testing.assert_allclose(found.innovations(pushes[..., None])[:, 0], root.T @ pulls)
    np.testing.assert_allclose(found.variances[found.measured], root.diagonal() ** 2)
    np.testing.assert_allclose(smoothed.states.ravel(), means.ravel() + covariance[:, seen] @ pulls)
    np.testing.assert_allclose(
        smoothed.noise_precisions.ravel()[seen], np.linalg.inv(root @ root.T).diagonal()
    )


def test_estimates_and_standard_errors_are_those_of_least_squares():
    t = np.linspace(0, 8, 40)
    x = course(lambda t, x: [-3 * x / (2 + x)], [14], t, noise=0.1)[:, 0]
    model = ODERegressor(formula="x0' = -V*x0/(K + x0)", **ONCE).fit(t, x).model_
    peer = least_squares(
        lambda p: course(lambda t, x: [-p[0] * x / (p[1] + x)], p[2:], t)[:, 0] - x,
        [3, 2, 14],
        diff_step=1e-6,
    )
    errors = np.sqrt(np.linalg.inv(peer.jac.T @ peer.jac).diagonal() * 2 * peer.cost / (len(t) - 3))
    assert [*(c.value for c in model.constants), *model.runs[0].states[0]] == pytest.approx(peer.x, rel=1e-3)
    assert [c.standard_error for c in model.constants] == pytest.approx(errors[:2], rel=0.02)


def test_a_chaotic_course_is_fitted_whole():
    t = np.linspace(0, 15, 150)
    states = course(
        lambda t, x, y, z: [10 * (y - x), x * (28 - z) - y, x * y - 2.5 * z], [1, 4, 9], t, noise=0.2
    )
    formula = "x0' = s*(x1 - x0); x1' = x0*(r - x2) - x1; x2' = x0*x1 - b*x2"
    model = ODERegressor(formula=formula, **ONCE).fit(t, states).model_
    assert [constant.value for constant in model.constants] == pytest.approx([10, 28, 2.5], rel=0.01)
    assert not model.drifting


def test_a_stiff_system_is_fitted_and_solved():
    t = np.r_[0, np.geomspace(1e-5, 10, 40)]
    states = course(lambda t, a, b: [4000 * (b - a), -0.5 * a], [0, 1], t)
    fitted = ODERegressor(formula="x0' = k*(x1 - x0); x1' = -m*x0", **ONCE).fit(t, states)
    assert [constant.value for constant in fitted.model_.constants] == pytest.approx([4000, 0.5], rel=1e-4)
    np.testing.assert_allclose(fitted.predict(t), states, atol=1e-4)


def test_the_selection_drops_a_column_that_only_imitates_two_others():
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(30, 200))
    target = columns[3] + columns[7] + rng.normal(0, 0.01, 200)
    columns[0] = target + rng.normal(0, 0.2, 200)
    selection = Selection(columns, target, np.full(30, 8.0), np.ones(200, bool), most=4)
    assert selection.best([], width=2, kinds=np.arange(30), each=1)[0] == (3, 7)
