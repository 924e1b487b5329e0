"""Many networks of one shape at once. Each is a row of weights; signals are `(networks, units, rows)`."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Literal, get_args

import numpy as np

from evoframe import Floats

type Activation = Literal["tanh", "logistic", "relu"]
ACTIVATIONS: tuple[Activation, ...] = get_args(Activation.__value__)


@dataclass(frozen=True)
class Architecture:
    sizes: tuple[int, ...]
    """Inputs, the units of each hidden layer, and outputs."""
    activation: Activation

    @cached_property
    def _edges(self) -> list[int]:
        return [0, *accumulate(units * (inputs + 1) for inputs, units in pairwise(self.sizes))]

    @property
    def weight_count(self) -> int:
        return self._edges[-1]

    def layers(self, weights: Floats) -> list[Floats]:
        """Views of shape `(networks, units, inputs + 1)`. A unit's last weight is its bias."""
        return [
            weights[:, start:stop].reshape(len(weights), units, inputs + 1, *weights.shape[2:])
            for (start, stop), (inputs, units) in zip(
                pairwise(self._edges), pairwise(self.sizes), strict=True
            )
        ]

    @cached_property
    def start_scales(self) -> Floats:
        """For each weight, a deviation that leaves the units neither idle nor saturated."""
        return np.repeat(np.power(self.sizes[:-1], -0.5), np.diff(self._edges))

    def small_weights(self, rng: np.random.Generator, count: int) -> Floats:
        return rng.standard_normal((count, self.weight_count)) * self.start_scales

    def forward(self, layers: list[Floats], inputs: Floats) -> list[Floats]:
        """What enters each layer, then the outputs. The former, like `inputs`, end with a row of ones."""
        signals = [inputs]
        for layer in layers[:-1]:
            signal = np.empty((len(layer), layer.shape[1] + 1, inputs.shape[-1]))
            self._activate(np.matmul(layer, signals[-1], out=signal[:, :-1]))
            signal[:, -1] = 1
            signals.append(signal)
        return [*signals, layers[-1] @ signals[-1]]

    def _activate(self, sums: Floats) -> None:
        if self.activation == "tanh":
            np.tanh(sums, out=sums)
        elif self.activation == "relu":
            np.maximum(sums, 0, out=sums)
        else:
            sums[...] = 0.5 + 0.5 * np.tanh(0.5 * sums)  # unlike the usual form, it cannot overflow

    def derivative(self, values: Floats) -> Floats:
        """The activation's derivative, from its values."""
        if self.activation == "relu":
            return np.sign(values)
        squares = np.square(values)
        return np.subtract(1 if self.activation == "tanh" else values, squares, out=squares)


def softmax(outputs: Floats) -> tuple[Floats, Floats]:
    """The probabilities of the classes, which are the second last axis, and their logarithms."""
    logs = outputs - outputs.max(axis=-2, keepdims=True)
    odds = np.exp(logs)
    total = odds.sum(axis=-2, keepdims=True)
    return odds / total, logs - np.log(total)
