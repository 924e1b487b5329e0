"""The model of differential equations, as users meet it: it prints, draws, exports and is saved."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Self

from pydantic import TypeAdapter

from evoframe import (
    Chart,
    DataError,
    Dataset,
    EvoframeError,
    encodings_from_json,
    encodings_to_json,
)
from evoframe.formula import (
    Formula,
    PrimitiveSource,
    primitive_plugins,
    saved_primitives,
)
from evoframe_rates import exports, wording
from evoframe_rates.charts import charts
from evoframe_rates.fitted import FittedEquations, Rival, Run, StateFit
from evoframe_rates.variables import Variables


class RatesModel(FittedEquations):
    """An equation for the rate of each state, and a start for each run."""

    name = "differential equations"

    def __str__(self) -> str:
        return "\n".join(wording.equation(self.variables, *pair) for pair in enumerate(self.rates))

    def equations(self) -> dict[str, Formula]:
        return {self.variables.left_side(state): rate for state, rate in enumerate(self.rates)}

    def export(self, format: str, digits: int | None = None) -> str:
        if format not in exports.FORMATS:
            raise EvoframeError(
                f"differential equations export to {' or '.join(exports.FORMATS)}, not to {format}"
            )
        return exports.FORMATS[format](self, digits)

    def charts(self, data: Dataset) -> list[Chart]:
        return charts(self, data)

    def yardsticks(self, data: Dataset) -> dict[str, float]:
        return {f"{name} R²": fit.r2 for name, fit in self.fits_by_name.items() if fit.r2 is not None}

    @property
    def doubt(self) -> str:
        return wording.doubt(self)

    def remarks(self) -> list[str]:
        return wording.remarks(self)

    def summary(self) -> dict[str, Any]:
        variables = self.variables
        fits = [*map(asdict, self.fits), *[{}] * len(variables.hidden)]
        targets = [
            {"target": name, **_described(rate), **fit, "drifts": name in self.drifting}
            for name, rate, fit in zip(variables.states, self.rates, fits, strict=True)
        ]
        starts = [
            {
                "run": run.label or None,
                "time": run.times[0],
                "states": dict(zip(variables.states, run.states[0], strict=True)),
            }
            for run in self.runs
        ]
        rivals = [
            {"probability": r.probability, "formulas": [rate.text for rate in r.rates]} for r in self.rivals
        ]
        return {
            "targets": targets,
            "time": variables.time,
            "starts": starts,
            "probability": self.probability,
            "rivals": rivals,
        }

    def to_json(self) -> dict[str, Any]:
        saved = {
            key: TypeAdapter(kind).dump_python(getattr(self, key), mode="json")
            for key, kind in _PLAIN.items()
        }
        systems = [self.rates, *(rival.rates for rival in self.rivals)]
        return saved | {
            "systems": [[rate.to_json() for rate in rates] for rates in systems],
            "probabilities": [self.probability, *(rival.probability for rival in self.rivals)],
            "encodings": encodings_to_json(self.encodings),
            "plugins": primitive_plugins([*rates for rates in systems]),
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any], primitives: Sequence[PrimitiveSource] = ()) -> Self:
        known = saved_primitives(saved["plugins"], primitives)
        chosen, *rivals = (
            Rival(float(probability), [Formula.from_json(rate, known) for rate in rates])
            for probability, rates in zip(saved["probabilities"], saved["systems"], strict=True)
        )
        plain = {key: TypeAdapter(kind).validate_python(saved[key]) for key, kind in _PLAIN.items()}
        encodings = encodings_from_json(saved["encodings"])
        model = cls(
            rates=chosen.rates, probability=chosen.probability, rivals=rivals, encodings=encodings, **plain
        )
        variables = model.variables
        counts = {
            len(model.rates),
            len(model.scales),
            *(len(row) for run in model.runs for row in run.states),
        }
        if (
            counts != {len(variables.states)}
            or {rate.names for rate in model.rates} != {variables.names}
            or len(model.fits) != len(variables.measured)
            or not model.runs
            or not all(0 < len(run.times) == len(run.states) for run in model.runs)
        ):
            raise DataError("the saved model is damaged: its equations, states and starts do not match")
        return model


_PLAIN: dict[str, Any] = {
    "variables": Variables,
    "runs": list[Run],
    "scales": list[float],
    "fits": list[StateFit],
    "drifting": list[str],
    "start": list[float] | None,
}
"""The entries that are saved as they are, and their types."""


def _described(rate: Formula) -> dict[str, Any]:
    constants = [constant._asdict() for constant in rate.constants]
    return {"formula": rate.text, "size": rate.size, "template": rate.template, "constants": constants}
