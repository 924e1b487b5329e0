"""Fitting a network to a table: the scaled data, the rows held out, and the best network so far."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from evoframe import Count, DataError, Dataset, Floats, Mask, Memory, Problem, RecipeError, fitness
from evoframe_gabp.architecture import Activation, Architecture
from evoframe_gabp.assessment import assess
from evoframe_gabp.model import Network, Scaling
from evoframe_gabp.objective import Objective

MAX_WEIGHTS = 2_000_000
MAX_CLASSES = 1000
MIN_ROWS_TO_HOLD_OUT = 25
MAX_HELD_OUT = 5000
HELD_OUT_SAY = 0.632
"""The held-out rows' part in the cost. Were it all, selection would overfit those few rows."""


class NetworkProblem(Problem):
    """Train a feed-forward network. Only the cost sees the share `held_out` of the rows, not the trainers."""

    def __init__(
        self,
        data: Dataset | None,
        n_jobs: int,
        *,
        hidden: Sequence[Count] | Count = (5,),
        activation: Activation = "tanh",
        task: Literal["regression", "classification"] = "regression",
        held_out: Annotated[float, Field(ge=0, le=0.5)] = 0.0,
    ) -> None:
        super().__init__(data, n_jobs)
        if data is None or not data.names:
            raise DataError("a network needs data with a target and at least one other column")
        self.data, self._input_scaling = data, Scaling.of(data.columns, data.weights)
        self.classes = _classes(data) if task == "classification" or data.classes else np.empty(0)
        if len(self.classes):
            targets = (data.target == self.classes[:, None]).astype(float)
            self._output_scaling = Scaling(np.zeros((len(targets), 1)), np.ones((len(targets), 1)))
        else:
            columns = data.target.reshape(data.rows, -1).T
            self._output_scaling = Scaling.of(columns, data.weights)
            targets = self._output_scaling.apply(columns)[:-1]
        sizes = len(data.names), *np.ravel(hidden).tolist(), len(targets)
        self.architecture = Architecture(sizes, activation)
        if (size := self.architecture.weight_count) > MAX_WEIGHTS:
            raise RecipeError(f"problem.hidden: that is {size:,} weights, and the limit is {MAX_WEIGHTS:,}")
        inputs, shares = self._input_scaling.apply(data.columns), data.weights[None] / data.weights.sum()
        self.whole = Objective(self.architecture, inputs, targets, shares, bool(len(self.classes)), n_jobs)
        self.training = self.checking = self.judging = self.whole
        """The rows that trainers see, those held out, and the blend of both that gives the cost."""
        if (held := _held_rows(data, held_out)).any():
            self.training = self.whole.on(np.flatnonzero(~held))
            self.checking = self.whole.on(np.flatnonzero(held))
            seen = self.training.sample(np.random.default_rng(0), MAX_HELD_OUT)
            self.judging = _blend(self.checking, seen)

    def observe(self, phenotypes: Floats, costs: Floats, memory: Memory) -> None:
        best = costs[:, 0].argmin()
        if "network" not in memory or costs[best, 0] < memory["network.cost"]:
            memory["network"], memory["network.cost"] = phenotypes[best].copy(), np.array(costs[best, 0])

    def absorb(self, memory: Memory, other: Memory) -> None:
        if "network" in other:
            self.observe(other["network"][None], other["network.cost"].reshape(1, 1), memory)

    def model(self, memory: Memory) -> Network:
        data, weights = self.data, memory["network"]
        scalings = self._input_scaling, self._output_scaling
        labels = tuple(data.classes[int(value)] if data.classes else value for value in self.classes.tolist())
        network = Network(self.architecture, weights, *scalings, data.names, data.target_name, labels)
        if network.classes:
            loss = float(self.whole.errors(weights[None])[0]) / 2
        else:
            with np.errstate(over="ignore"):
                squares = np.square(network.predict(data.columns.T) - data.target)
            loss = float(np.average(squares, axis=0, weights=data.weights).mean())
        growth, beats_mean = assess(self.whole, weights)
        return replace(
            network, loss=loss, held_out=loss * growth, beats_mean=beats_mean, encodings=data.encodings
        )


@fitness(suits="network")
def network_error(weights: Floats, *, problem: NetworkProblem) -> Floats:
    """The mean squared error of the standardised targets; for classes, twice the cross-entropy."""
    return problem.judging.errors(weights)


@fitness(suits="network")
def log_network_error(weights: Floats, *, problem: NetworkProblem) -> Floats:
    """The logarithm of `network_error`, which makes `stop.tolerance` a share of the error."""
    return np.log(problem.judging.errors(weights) + 1e-300)


def _classes(data: Dataset) -> Floats:
    classes = np.unique(data.target)
    if data.target.ndim != 1 or len(classes) > MAX_CLASSES:
        raise DataError(f"classification needs one target column with at most {MAX_CLASSES} different values")
    return classes


def _held_rows(data: Dataset, share: float) -> Mask:
    """Evenly spaced in the order of the target, so that every class and every range has its part."""
    held, count = np.zeros(data.rows, bool), min(MAX_HELD_OUT, int(share * data.rows))
    if count and data.rows >= MIN_ROWS_TO_HOLD_OUT:
        rows = np.random.default_rng(0).choice(data.rows, min(data.rows, 10 * MAX_HELD_OUT), replace=False)
        order = rows[data.target.reshape(data.rows, -1)[rows, 0].argsort(kind="stable")]
        held[order[((np.arange(count) + 0.5) * len(rows) / count).astype(int)]] = True
    return held


def _blend(held: Objective, seen: Objective) -> Objective:
    return replace(
        held,
        inputs=np.hstack([held.inputs, seen.inputs]),
        targets=np.hstack([held.targets, seen.targets]),
        shares=np.hstack([HELD_OUT_SAY * held.shares, (1 - HELD_OUT_SAY) * seen.shares]),
    )
