"""A trained network, with the scaling that its data had."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from evoframe import (
    Array,
    DataError,
    Dataset,
    Encodings,
    Floats,
    Model,
    encodings_from_json,
    encodings_to_json,
)
from evoframe_gabp.architecture import ACTIVATIONS, Architecture, softmax

_BLOCK_ROWS = 2048


@dataclass(frozen=True, eq=False)
class Scaling:
    """Each column's mean and deviation. A constant column has the deviation 0, and is scaled to 0."""

    means: Floats
    deviations: Floats

    @classmethod
    def of(cls, columns: Floats, weights: Floats) -> Self:
        sizes = np.abs(columns).max(axis=1, keepdims=True).clip(min=1e-300)  # so that squares stay finite
        shrunk = columns / sizes
        means = np.average(shrunk, axis=1, weights=weights, keepdims=True)
        shrunk -= means
        deviations = np.sqrt(
            np.average(np.square(shrunk, out=shrunk), axis=1, weights=weights, keepdims=True)
        )
        varies = (columns != columns[:, :1]).any(axis=1, keepdims=True)
        return cls(np.where(varies, means * sizes, columns[:, :1]), varies * deviations * sizes)

    def apply(self, columns: Floats) -> Floats:
        """The standardised columns, and then one of ones."""
        scaled = np.ones((len(columns) + 1, columns.shape[1]))
        np.subtract(columns, self.means, out=scaled[:-1])
        scaled[:-1] /= np.where(self.deviations > 0, self.deviations, np.inf)
        return scaled


@dataclass(frozen=True, eq=False)
class Network(Model):
    """A feed-forward network."""

    name = "network"

    architecture: Architecture
    weights: Floats
    input_scaling: Scaling
    output_scaling: Scaling
    names: tuple[str, ...]
    target_name: str
    classes: tuple[float | str, ...] = ()
    """The label that each output stands for; empty for regression."""
    loss: float = np.nan
    """On the data it was fitted to: the mean squared error, or for classes the cross-entropy."""
    held_out: float = np.nan
    """The same for rows that it has not seen, as an estimate."""
    beats_mean: bool = True
    encodings: Encodings = field(default_factory=dict)

    @property
    def doubt(self) -> str:
        if self.beats_mean:
            return ""
        if not np.isfinite(self.held_out):
            return "The network has so many weights that it could fit any values in these rows."
        plain = "the classes' frequencies" if self.classes else f"the mean of {self.target_name}"
        return f"The network does not clearly beat {plain} on held-out rows: it may have fitted only noise."

    def yardsticks(self, data: Dataset) -> dict[str, float]:
        if self.classes:
            right = np.average(self.predict(data.columns.T) == data.target, weights=data.weights)
            figures = {"Accuracy": float(right), "Loss": self.loss, "Held-out loss": self.held_out}
        else:
            figures = super().yardsticks(data) | {"Held-out error": float(np.sqrt(self.held_out))}
        return {name: figure for name, figure in figures.items() if np.isfinite(figure)}

    def predict(self, X: ArrayLike) -> Array:
        """Values, or the label of the likeliest class."""
        outputs = self._outputs(X)
        if self.classes:
            labels = np.array([*self.classes, np.nan])  # among words, NaN becomes the word "nan"
            return labels[np.where(np.isnan(outputs[0]), -1, outputs.argmax(axis=0))]
        return outputs[0] if len(outputs) == 1 else outputs.T

    def probabilities(self, X: ArrayLike) -> Floats:
        """Shape `(rows, classes)`."""
        return softmax(self._outputs(X))[0].T

    def _outputs(self, X: ArrayLike) -> Floats:
        rows = self.input_rows(X)
        layers = self.architecture.layers(self.weights[None])
        outputs = np.empty((self.architecture.sizes[-1], len(rows)))
        for start in range(0, len(rows), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            inputs = self.input_scaling.apply(rows[block].T)
            outputs[:, block] = self.architecture.forward(layers, inputs)[-1][0]
        return self.output_scaling.means + self.output_scaling.deviations * outputs

    def __str__(self) -> str:
        shape = "-".join(map(str, self.architecture.sizes))
        measure = "cross-entropy" if self.classes else "mean squared error"
        return (
            f"{self.target_name} = {shape} {self.architecture.activation} network, {measure} {self.loss:.4g}"
        )

    def summary(self) -> dict[str, Any]:
        shape = self.architecture
        return {
            "layers": shape.sizes,
            "activation": shape.activation,
            "weights": shape.weight_count,
            "loss": self.loss,
            "held_out": self.held_out,
            "beats_mean": self.beats_mean,
        }

    def to_json(self) -> dict[str, Any]:
        return {
            "names": self.names,
            "target": self.target_name,
            "classes": self.classes,
            "encodings": encodings_to_json(self.encodings),
            "activation": self.architecture.activation,
            "layers": [layer[0].tolist() for layer in self.architecture.layers(self.weights[None])],
            "input_scaling": np.hstack([self.input_scaling.means, self.input_scaling.deviations]).tolist(),
            "output_scaling": np.hstack([self.output_scaling.means, self.output_scaling.deviations]).tolist(),
            "loss": self.loss if np.isfinite(self.loss) else None,
            "held_out": self.held_out if np.isfinite(self.held_out) else None,
            "beats_mean": self.beats_mean,
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        names = tuple(map(str, saved["names"]))
        classes = tuple(label if isinstance(label, str) else float(label) for label in saved["classes"])
        tables = [
            np.array(table, float)
            for table in (*saved["layers"], saved["input_scaling"], saved["output_scaling"])
        ]
        *layers, inputs, outputs = tables
        sizes = (len(names), *map(len, layers))
        shapes = [*((units, before + 1) for before, units in pairwise(sizes)), (sizes[0], 2), (sizes[-1], 2)]
        if [table.shape for table in tables] != shapes or len(classes) not in (0, sizes[-1]) or not layers:
            raise DataError("the network's layers do not fit together")
        if saved["activation"] not in ACTIVATIONS or not all(np.isfinite(t).all() for t in tables):
            raise DataError("the network has an unknown activation, or a weight that is not a number")
        return cls(
            Architecture(sizes, saved["activation"]),
            np.concatenate(layers, axis=None),
            Scaling(inputs[:, :1], inputs[:, 1:]),
            Scaling(outputs[:, :1], outputs[:, 1:]),
            names,
            str(saved["target"]),
            classes,
            np.nan if saved["loss"] is None else float(saved["loss"]),
            np.nan if saved.get("held_out") is None else float(saved["held_out"]),
            bool(saved.get("beats_mean", True)),
            encodings_from_json(saved.get("encodings", {})),
        )
