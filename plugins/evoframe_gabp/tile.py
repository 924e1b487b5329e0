"""Back-propagation for a few networks on a few rows. Every result is a sum over the rows."""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from evoframe import Floats
from evoframe_gabp.architecture import Architecture, softmax


class Tile:
    def __init__(
        self,
        architecture: Architecture,
        weights: Floats,
        inputs: Floats,
        targets: Floats,
        shares: Floats,
        classifies: bool,
    ) -> None:
        self._architecture, self._layers = architecture, architecture.layers(weights)
        self._signals = architecture.forward(self._layers, inputs)
        self._targets, self._shares = targets, shares
        self.outputs = self._signals[-1]
        self._logs: Floats | None = None
        if classifies:
            self.outputs, self._logs = softmax(self.outputs)

    def errors(self) -> Floats:
        if self._logs is None:
            losses = np.square(self.outputs - self._targets)
        else:
            losses = -2 * self._targets * self._logs
        errors: Floats = np.vecdot(losses, self._shares).sum(axis=1)
        return errors

    def half_gradients(self) -> Floats:
        pairs = self._backward((self.outputs - self._targets) * self._shares)
        return np.concatenate(
            [(delta @ signal.mT).reshape(len(delta), -1) for delta, signal in pairs], axis=1
        )

    def gauss_newton(self) -> Floats:
        """Half the second deltas, but for the terms that vanish with the errors."""
        return reduce(np.add, (jacobian @ jacobian.mT for jacobian in self.jacobians()))

    def jacobians(self) -> Iterator[Floats]:
        """For each output, its weighted deltas: `(networks, weights, rows)`."""
        count, outputs, rows = self.outputs.shape
        for output, seed in enumerate(np.eye(outputs)[:, :, None]):
            if self._logs is not None:  # a square root of the cross-entropy's own curvature
                seed = (seed - self.outputs) * np.sqrt(self.outputs[:, [output]])
            pairs = self._backward(seed * np.sqrt(self._shares))
            jacobian = np.empty((count, self._architecture.weight_count, rows))
            for (delta, signal), block in zip(pairs, self._architecture.layers(jacobian), strict=True):
                np.multiply(delta[:, :, None], signal[..., None, :, :], out=block)
            yield jacobian

    def normal_equations(self) -> list[Floats]:
        """Both sides of least squares for the last layer."""
        features = self._signals[-2]
        weighted = np.multiply(
            features, self._shares, out=np.empty((len(self.outputs), *features.shape[-2:]))
        )
        return [weighted @ features.mT, weighted @ self._targets.T]

    def _backward(self, deltas: Floats) -> list[tuple[Floats, Floats]]:
        """From deltas at the outputs, each layer's deltas at its sums, with the signals that enter it."""
        pairs = [(deltas, self._signals[-2])]
        for depth in range(len(self._layers) - 1, 0, -1):
            back = self._layers[depth][:, :, :-1].mT
            deltas = back * deltas if back.shape[2] == 1 else back @ deltas  # BLAS is slow at outer products
            deltas *= self._architecture.derivative(self._signals[depth][:, :-1])
            pairs.insert(0, (deltas, self._signals[depth - 1]))
        return pairs
