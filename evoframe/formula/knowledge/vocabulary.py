"""The primitives that a recipe allows, and what each costs."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from evoframe.errors import PluginError, RecipeError, unknown
from evoframe.formula.primitives import OPCODES, Primitive, PrimitiveSet
from evoframe.registry import registry
lazy from evoframe.formula.evaluator.custom import check_primitive
lazy from evoframe.recipe.resolve import imported

type PrimitiveSource = str | Primitive | Callable[..., Any]
"""A registered name, `module:name`, a `Primitive`, or a plain function of one to three numbers."""


def read_primitives(sources: Sequence[PrimitiveSource], costs: Mapping[str, float]) -> PrimitiveSet:
    if not sources:
        raise RecipeError("problem.primitives: give at least one")
    primitives = [as_primitive(source) for source in sources]
    if stray := [name for name in costs if all(name != primitive.name for primitive in primitives)]:
        raise RecipeError(f"problem.costs: {unknown('primitive', stray[0], [p.name for p in primitives])}")
    allowed = PrimitiveSet(replace(p, cost=costs[p.name]) if p.name in costs else p for p in primitives)
    for primitive in allowed.custom:
        check_primitive(primitive)
    return allowed


def without_costs(primitives: PrimitiveSet) -> PrimitiveSet:
    """For a finished formula, which pickles its built-ins by name."""
    return PrimitiveSet(p.name if p.name in OPCODES else p for p in primitives)


def as_primitive(source: PrimitiveSource) -> Primitive:
    found: Any = source
    if isinstance(source, str):
        found = (
            imported(source, "problem.primitives") if ":" in source else registry().primitives.find(source)
        )
    if isinstance(found, Primitive):
        return found
    try:
        signature = inspect.signature(found, annotation_format=Format.STRING)
        arity = sum(p.default is p.empty for p in signature.parameters.values())
    except TypeError, ValueError:  # NumPy's functions have no signature
        arity = getattr(found, "nin", 0)
    if not arity or not getattr(found, "__name__", "").isidentifier():
        raise PluginError(f"{found!r} needs a name and an arity; pass it as Primitive(name, arity, function)")
    return Primitive(found.__name__, arity, found)
