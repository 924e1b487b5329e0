"""Simulated time courses, and short fits of differential equations to them."""

import numpy as np
from scipy.integrate import solve_ivp

from evoframe import ODERegressor
from evoframe.formula import Formula
from evoframe_rates.terms import structure

BRIEF = {"stop.generations": 1}


def course(rates, start, times, noise=0.0, percent=0.0, seed=0):
    """Shape `(rows, states)`. `rates` takes the time and then each state."""
    solution = solve_ivp(
        lambda t, y: rates(t, *y), times[[0, -1]], start, "LSODA", times, rtol=1e-10, atol=1e-12
    )
    states, rng = solution.y.T, np.random.default_rng(seed)
    return states * rng.normal(1, percent / 100, states.shape) + rng.normal(0, noise, states.shape)


def estimator(generations=1, **parameters):
    return ODERegressor(overrides={"stop.generations": generations}, random_state=0, **parameters)


def has_rates(model, *texts, tolerance=0.05):
    """Whether the equations have just these terms, and about these values along the fitted course."""
    names, run = model.variables.bare_names, model.runs[0]
    rows = np.c_[run.states, np.ones((len(run.times), len(model.variables.inputs))), run.times]
    truths = [Formula.parse(text, names) for text in texts]
    pairs = [
        (rate.predict(rows), truth.predict(rows)) for rate, truth in zip(model.rates, truths, strict=True)
    ]
    counts = [[*map(len, structure(tuple(rate.tree for rate in rates)))] for rates in (model.rates, truths)]
    return counts[0] == counts[1] and all(
        np.abs(a - b).max() <= tolerance * np.abs(b).max() for a, b in pairs
    )
