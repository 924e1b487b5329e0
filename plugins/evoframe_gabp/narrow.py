"""Compiled back-propagation of the squared error, for networks too narrow to keep BLAS busy."""

from math import copysign, factorial

import numpy as np

from evoframe import Floats, Indices, inner, kernel
from evoframe_gabp.architecture import ACTIVATIONS, Architecture

BLOCK = 256
_TANH, _LOGISTIC, _RELU = range(3)
_EXPM1_SERIES = tuple(1 / factorial(n) for n in range(10, 0, -1))


def back_propagate(
    architecture: Architecture, weights: Floats, inputs: Floats, targets: Floats, shares: Floats, derive: bool
) -> list[Floats]:
    """Each network's error, and if `derive` half its gradient."""
    errors, halves = np.zeros(len(weights)), np.zeros(weights.shape)
    signals, deltas = np.empty((2, sum(architecture.sizes), BLOCK))
    shape = np.array(architecture.sizes), ACTIVATIONS.index(architecture.activation)
    weights = np.ascontiguousarray(weights)
    _passes(*shape, weights, inputs, targets, shares, derive, signals, deltas, errors, halves)
    return [errors, halves]


@kernel
def _passes(
    sizes: Indices,
    activation: int,
    weights: Floats,
    inputs: Floats,
    targets: Floats,
    shares: Floats,
    derive: bool,
    signals: Floats,
    deltas: Floats,
    errors: Floats,
    halves: Floats,
) -> None:
    """`signals` and `deltas` hold a block of rows for every unit, from the inputs to the outputs."""
    first_output = len(signals) - sizes[-1]
    for start in range(0, inputs.shape[1], BLOCK):
        rows = min(BLOCK, inputs.shape[1] - start)
        for feature in range(sizes[0]):
            source = inputs[feature, start:]
            for row in range(rows):
                signals[feature, row] = source[row]
        for network in range(len(weights)):
            _forward(sizes, activation, weights[network], signals, rows)
            share = shares[network % len(shares), start:]
            for unit in range(first_output, len(signals)):
                errors[network] += _miss(
                    signals[unit], targets[unit - first_output, start:], share, deltas[unit], rows
                )
            if derive:
                _backward(sizes, activation, weights[network], signals, deltas, rows, halves[network])


@inner
def _forward(sizes: Indices, activation: int, weights: Floats, signals: Floats, rows: int) -> None:
    place, unit = 0, sizes[0]
    for layer in range(1, len(sizes)):
        fan_in, first_source = sizes[layer - 1], unit - sizes[layer - 1]
        for _ in range(sizes[layer]):
            sums, bias = signals[unit], weights[place + fan_in]
            for row in range(rows):
                sums[row] = bias
            for source in range(fan_in):
                _add_multiple(sums, weights[place + source], signals[first_source + source], rows)
            if layer < len(sizes) - 1:
                _activate(sums, activation, rows)
            place, unit = place + fan_in + 1, unit + 1


@inner
def _backward(
    sizes: Indices,
    activation: int,
    weights: Floats,
    signals: Floats,
    deltas: Floats,
    rows: int,
    halves: Floats,
) -> None:
    place, end = len(weights), len(signals)
    for layer in range(len(sizes) - 1, 0, -1):
        fan_in, first = sizes[layer - 1], end - sizes[layer]
        place -= sizes[layer] * (fan_in + 1)
        for source in range(fan_in + 1):
            signal, delta = signals[first - fan_in + source], deltas[first - fan_in + source]
            passes_back = layer > 1 and source < fan_in
            for row in range(rows if passes_back else 0):
                delta[row] = 0.0
            for unit in range(first, end):
                weight = place + (unit - first) * (fan_in + 1) + source
                halves[weight] += (
                    _dot(deltas[unit], signal, rows) if source < fan_in else _sum(deltas[unit], rows)
                )
                if passes_back:
                    _add_multiple(delta, weights[weight], deltas[unit], rows)
            if passes_back:
                _through_activation(delta, signal, activation, rows)
        end = first


@inner
def _miss(outputs: Floats, targets: Floats, shares: Floats, deltas: Floats, rows: int) -> float:
    error = 0.0
    for row in range(rows):
        miss = outputs[row] - targets[row]
        deltas[row] = miss * shares[row]
        error += miss * miss * shares[row]
    return error


@inner
def _activate(sums: Floats, activation: int, rows: int) -> None:
    if activation == _RELU:
        for row in range(rows):
            sums[row] = max(sums[row], 0.0)
        return
    scale, shift = (1.0, 0.0) if activation == _TANH else (0.5, 0.5)
    for row in range(rows):
        sums[row] = shift + scale * _tanh(scale * sums[row])


@inner
def _through_activation(deltas: Floats, values: Floats, activation: int, rows: int) -> None:
    for row in range(rows):
        value = values[row]
        smooth = (1.0 if activation == _TANH else value) - value * value
        deltas[row] *= (1.0 if value > 0 else 0.0) if activation == _RELU else smooth


@kernel(inline="always")
def _tanh(x: float) -> float:
    """Unlike the C library's, this vectorises: `expm1` of a 32nd of `-2|x|`, then doubled five times."""
    small, excess = min(abs(x), 20.0) * (-2 / 32), 0.0
    for coefficient in _EXPM1_SERIES:
        excess = (excess + coefficient) * small
    for _ in range(5):
        excess *= excess + 2
    return copysign(excess / (excess + 2), x)


@inner
def _add_multiple(totals: Floats, factor: float, values: Floats, rows: int) -> None:
    for row in range(rows):
        totals[row] += factor * values[row]


@inner
def _dot(left: Floats, right: Floats, rows: int) -> float:
    total = 0.0
    for row in range(rows):
        total += left[row] * right[row]
    return total


@inner
def _sum(values: Floats, rows: int) -> float:
    total = 0.0
    for row in range(rows):
        total += values[row]
    return total
