"""What the page's script needs to repeat `predict` and `interval`."""

from typing import Any

from evoframe.formula.primitives import OPCODES
from evoframe.formula.results.formula import Formula
from evoframe.formula.results.model import FormulaModel
from evoframe.formula.tree import Call, Tree, Variable, primitives_in, walk
from evoframe.report.fit import LEVEL


def calculation(model: FormulaModel) -> list[dict[str, Any]]:
    """The formulas that the interval allows for; none if one has a function that only Python can run."""
    formulas = [model.formula]
    if any(primitives_in(formula.tree) - OPCODES.keys() for formula in formulas):
        return []
    return list(map(_formula, formulas))


def _formula(formula: Formula) -> dict[str, Any]:
    from scipy.special import stdtrit

    known = formula.uncertainty
    spreads = iter([known.spread[tie] for tie in known.ties] if known else [])

    def entry(node: Tree) -> dict[str, Any]:
        if isinstance(node, Call):
            return {"primitive": node.primitive}
        if isinstance(node, Variable):
            return {"column": node.column}
        return {"value": node.value, "spread": [] if node.fixed else next(spreads, [])}

    entries: dict[str, Any] = {"nodes": list(map(entry, walk(formula.tree)))}
    if known and known.freedom > 0:
        entries["noise"] = {
            "reach": float(stdtrit(known.freedom, (1 + LEVEL) / 2)),
            "variance": known.noise / known.usual_weight,
            "power": known.noise_power,
        }
    return entries
