"""A result in plain words, for the terminal and the page alike."""

import math

import numpy as np

from evoframe.dataset import Dataset
from evoframe.engine.result import Result
from evoframe.formula.results.rounding import shown, shown_r2
from evoframe.parts.problem import Model
from evoframe.tables.names import split_header

_LATE = 0.5
"""A search that gained after this share of its generations was still improving."""
_NOTABLE_GAIN = 0.01
"""As a share of all that a search gained."""


def yardsticks(model: Model, data: Dataset) -> dict[str, str]:
    unit = split_header(data.target_name)[1] if data.target.ndim == 1 else None

    def written(name: str, value: float) -> str:
        if name.endswith("error"):
            return f"{shown(value, 3)} {unit or ''}".rstrip()
        if name.endswith(" %"):
            return f"{shown(100 * value, 2)}%"
        return shown_r2(value) if "R²" in name else shown(value)

    return {name.removesuffix(" %"): written(name, value) for name, value in model.yardsticks(data).items()}


def outlook(result: Result) -> str:
    """Whether more time is likely to help."""
    if result.reason == "solved":
        return "The fit is exact, so more time would not help."
    if result.reason == "target":
        return "The search stopped at its target; without one, more time may help."
    if result.reason != "stagnation" and _was_improving(result):
        return "The search was still improving, so more time (--max-time) is likely to help."
    return "The search had stopped improving, so more time is unlikely to help."


def _was_improving(result: Result) -> bool:
    bests = [record.best for record in result.history if math.isfinite(record.best)]
    earlier = [r.best for r in result.history if r.generation <= _LATE * result.generations]
    if result.generations < 2 or not bests or not math.isfinite(earlier[-1]):
        return True
    return abs(bests[-1] - earlier[-1]) > _NOTABLE_GAIN * min(np.ptp(bests), abs(earlier[-1]))
