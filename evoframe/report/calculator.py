"""What the page's script needs to repeat `predict` and `interval`."""

from collections.abc import Sequence
from datetime import datetime, time, timedelta
from typing import Any, NamedTuple

lazy from scipy.special import stdtrit

from evoframe.arrays import Floats
from evoframe.encodings import Elapsed
from evoframe.formula.primitives import OPCODES
from evoframe.formula.results.formula import Formula
from evoframe.formula.results.model import FormulaModel
from evoframe.formula.results.rounding import shown
from evoframe.formula.tree import Call, Tree, Variable, primitives_in, walk
from evoframe.report.fit import LEVEL


class Field(NamedTuple):
    """An input's field. Its number is the browser's own number for it, less the origin, over the unit."""

    column: int
    kind: str
    start: str
    low: str
    high: str
    origin: float = 0
    unit: float = 1
    choices: Sequence[tuple[float, str]] = ()
    """For a column of labels: each group's number and name."""


def fields(model: FormulaModel, ranges: Sequence[tuple[float, float]], typical_row: Floats) -> list[Field]:
    def field(column: int) -> Field:
        (low, high), typical = ranges[column], float(typical_row[column])
        encoding = model.encodings.get(model.names[column])
        if lookup := lookups.get(column):
            named = *zip(lookup.codes, lookup.labels, strict=True), (high + 1, "a new group")
            return Field(column, "labels", "", "", "", choices=named)
        if not (isinstance(encoding, Elapsed) and encoding.has_date):
            start = shown(typical) if low <= float(shown(typical)) <= high else repr(typical)
            return Field(column, "number", start, shown(low), shown(high))
        moments = [encoding.moment(number) for number in (typical, low, high)]
        has_times = any(moment.time() != time() for moment in moments)
        start, first, last = (m.isoformat(" ", "seconds") if has_times else str(m.date()) for m in moments)
        origin, later = (
            (encoding.moment(n) - datetime(1970, 1, 1)) / timedelta(milliseconds=1) for n in (0, 1)
        )
        return Field(
            column, "datetime-local" if has_times else "date", start, first, last, origin, later - origin
        )

    formulas = *model.front, *model.rivals
    lookups = {lookup.column: lookup for formula in formulas for lookup in formula.lookups}
    return [
        field(model.names.index(name))
        for name in model.names
        if any(name in f.needed_names for f in formulas)
    ]


def calculation(model: FormulaModel) -> list[dict[str, Any]]:
    """The formulas that the interval allows for; none if one has a function that only Python can run."""
    formulas = [model.formula, *model.rivals]
    if any(primitives_in(formula.tree) - OPCODES.keys() for formula in formulas):
        return []
    return list(map(_formula, formulas))


def _formula(formula: Formula) -> dict[str, Any]:
    known = formula.uncertainty
    constants: list[dict[str, Any]] = [{"spread": spread} for spread in known.spread] if known else []
    for each in formula.varying:
        *spreads, new = each.spreads
        groups = list(zip(each.codes, each.values, spreads, strict=True))
        constants[each.parameter] = {"column": each.column, "groups": groups, "spread": new}
    fitted = iter([constants[tie] for tie in known.ties] if known else [])

    def entry(node: Tree) -> dict[str, Any]:
        if isinstance(node, Call):
            return {"primitive": node.primitive}
        if isinstance(node, Variable):
            return {"column": node.column}
        return {"value": node.value, **({} if node.fixed else next(fitted, {}))}

    entries: dict[str, Any] = {
        "nodes": list(map(entry, walk(formula.tree))),
        "probability": formula.probability,
    }
    if known and known.freedom > 0:
        entries["noise"] = {
            "reach": float(stdtrit(known.freedom, (1 + LEVEL) / 2)),
            "variance": known.noise / known.usual_weight,
            "power": known.noise_power,
            "floor": known.noise_floor,
        }
    return entries
