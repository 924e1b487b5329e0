"""One run of an experiment, and the record that it leaves."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from evoframe.dataset import Dataset
from evoframe.engine.result import Result
from evoframe.engine.run import run_toolbox
from evoframe.engine.toolbox import build_toolbox
from evoframe.experiments.design import Case, Pairing
from evoframe.parts.problem import Model
from evoframe.recipe.resolve import plain

type Row = dict[str, Any]
type Measure = Callable[[Result, str], Mapping[str, Any]]
"""From a run's result and its problem's name to further columns."""

MAX_CURVE = 200


@dataclass(frozen=True)
class Outcome:
    columns: dict[str, Any]
    """Numbers and text, or only `error`."""
    fitness: str = ""
    maximise: bool = False
    target: float | None = None
    curve: list[list[float]] = field(default_factory=list)
    """Evaluations, seconds and the best fitness: at improvements, and at the end."""

    @property
    def failed(self) -> bool:
        return "error" in self.columns


class Run(NamedTuple):
    pairing: Pairing
    seed: int
    outcome: Outcome

    @property
    def row(self) -> Row:
        pairing = self.pairing
        labels: Row = {"problem": pairing.problem, "variant": pairing.variant, "recipe": pairing.recipe}
        labels |= {**pairing.settings, "seed": self.seed}
        return labels | self.outcome.columns | labels


@dataclass(frozen=True)
class Trials:
    """All that a worker needs, sent once. A task is then just a pairing's place and a seed."""

    pairings: Sequence[Pairing]
    cases: Mapping[str, Case]
    measure: Measure | None

    def setup(self) -> Callable[[tuple[int, int]], Outcome]:
        return lambda task: self.run(self.pairings[task[0]], seed=task[1])

    def run(self, pairing: Pairing, seed: int) -> Outcome:
        case = self.cases[pairing.problem]
        data, test = case.split(seed)
        toolbox = build_toolbox(pairing.table, data, seed=seed)
        result, search = run_toolbox(toolbox), toolbox.search
        if search.clock.interrupted:  # a run that was cut short must not count as finished
            raise KeyboardInterrupt
        sign = search.signs[0]
        columns = {name: getattr(result, name) for name in ("value", "generations", "evaluations", "seconds")}
        columns["stopped"] = result.reason
        curve = _curve(result)
        if (target := result.recipe.stop.target if case.target is None else case.target) is not None:
            hit = next((point for point in curve if sign * point[2] <= sign * target), [None, None])
            columns |= {
                "reached": hit[0] is not None,
                "evaluations_to_target": hit[0],
                "seconds_to_target": hit[1],
            }
        if result.model is not None and data is not None:
            columns |= _errors(result.model, data) | (_errors(result.model, test, "test_") if test else {})
            summary = result.model.summary().items()
            columns |= {k: v for k, v in summary if k not in columns and isinstance(v, str | int | float)}
        if self.measure:
            columns |= plain(self.measure(result, pairing.problem))
        kept = np.unique(np.linspace(0, len(curve) - 1, MAX_CURVE).round().astype(int))
        return Outcome(
            columns, search.fitness.part.name, bool(sign < 0), target, [curve[row] for row in kept]
        )


def _curve(result: Result) -> list[list[float]]:
    curve: list[list[float]] = []
    for record in result.history:
        if not curve or record.best != curve[-1][2]:
            curve.append([record.evaluations, record.seconds, record.best])
    return [*curve, [result.evaluations, result.seconds, result.value]]


def _errors(model: Model, data: Dataset, prefix: str = "") -> dict[str, float]:
    """Measured from the model's predictions, so that recipes with different fitnesses can be compared."""

    def mean_square(values: Any) -> Any:
        return np.average(np.square(values), axis=0, weights=data.weights).mean()

    with np.errstate(all="ignore"):
        residuals = np.reshape(model.predict(data.columns.T), data.target.shape) - data.target
        error = np.fmin(mean_square(residuals), np.inf)  # a row without a value is the worst case
        variance = mean_square(data.target - np.average(data.target, axis=0, weights=data.weights))
        return {f"{prefix}rmse": float(np.sqrt(error)), f"{prefix}r2": float(1 - error / variance)}
