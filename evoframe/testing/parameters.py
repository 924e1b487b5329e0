"""Draws a part's parameters from its signature."""

from collections.abc import Mapping
from inspect import Parameter
from typing import Any

from hypothesis import strategies as st
from pydantic import PydanticUserError, TypeAdapter

from evoframe.parts.parameters import Part, parameters

REACH = 8
"""A range with an open end stops this far from its other end, or at the default if that lies further."""


def drawn_parameters(part: Part, fixed: Mapping[str, Any]) -> st.SearchStrategy[dict[str, Any]]:
    """Only what a type promises is drawn: a bare `float` may have limits that it does not state."""
    required: dict[str, st.SearchStrategy[Any]] = {name: st.just(value) for name, value in fixed.items()}
    optional: dict[str, st.SearchStrategy[Any]] = {}
    for name, parameter in parameters(part).items():
        if name not in fixed and not (values := _values(_schema(parameter), parameter.default)).is_empty:
            (required if parameter.default is parameter.empty else optional)[name] = values
    return st.fixed_dictionaries(required, optional=optional)


def _schema(parameter: Parameter) -> dict[str, Any]:
    try:
        return TypeAdapter(parameter.annotation).json_schema()
    except PydanticUserError:  # no annotation, or a class of the author's own
        return {}


def _values(schema: dict[str, Any], default: Any) -> st.SearchStrategy[Any]:
    match schema:
        case {"$ref": address, "$defs": aliases}:
            return _values({"$defs": aliases} | aliases[address.removeprefix("#/$defs/")], default)
        case {"anyOf": choices}:
            aliases = schema.get("$defs", {})
            return st.one_of([_values({"$defs": aliases} | choice, default) for choice in choices])
        case {"enum": choices}:
            return st.sampled_from(choices)
        case {"type": "boolean"}:
            return st.booleans()
        case {"type": "integer" | "number"}:
            return _numbers(schema, default)
    return st.nothing()


def _numbers(schema: dict[str, Any], default: Any) -> st.SearchStrategy[Any]:
    whole = schema["type"] == "integer"
    margin = 1 if whole else 1e-3
    low = schema["exclusiveMinimum"] + margin if "exclusiveMinimum" in schema else schema.get("minimum")
    high = schema["exclusiveMaximum"] - margin if "exclusiveMaximum" in schema else schema.get("maximum")
    if low is None:
        return st.nothing()
    # Large values are valid, but a count of a million would only make the check slow.
    furthest = max(low + REACH, default) if isinstance(default, int | float) else low + REACH
    high = furthest if high is None else min(high, furthest)
    if low > high:
        return st.nothing()
    if whole:
        return st.integers(int(low), int(high))
    # Faults lie at the ends, which Hypothesis does not always try in a few dozen examples.
    return st.sampled_from([float(low), float(high)]) | st.floats(low, high, allow_subnormal=False)
