"""A part's signature is its schema: read it, describe it and check settings against it."""

import inspect
from annotationlib import Format
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from evoframe.errors import PluginError, RecipeError, unknown
from evoframe.parts.operator import FIXED_FACTS, ROW_FACTS, RUN_FACTS, Fitness, Operator
from evoframe.parts.problem import Problem
from evoframe.parts.representation import Representation

type Probability = Annotated[float, Field(ge=0, le=1)]
type Count = Annotated[int, Field(ge=1)]
type Positive = Annotated[float, Field(gt=0)]

type Part = Operator | Fitness | type[Representation] | type[Problem]


def parameters(part: Part) -> dict[str, inspect.Parameter]:
    """What a recipe may set."""
    taken = supplied(part)
    return {name: keyword for name, keyword in _keywords(part).items() if name not in taken}


def supplied(part: Part) -> frozenset[str]:
    """What the part asks the loop for."""
    if isinstance(part, type):
        return frozenset()
    bound = getattr(_callable(part), "keywords", ())
    return _offered(part).intersection(_keywords(part)).difference(bound)


def _offered(part: Operator | Fitness) -> frozenset[str]:
    """Any other name is free for a recipe to set."""
    if isinstance(part, Fitness):
        return frozenset({"rng"}).union(RUN_FACTS if part.batch else ())
    if not part.batch:
        return FIXED_FACTS.union(() if part.role in ("select", "survive") else {"population"})
    return RUN_FACTS.union({"immigrate": (), "tune": {"costs"}}.get(part.role, ROW_FACTS))


def help_line(part: Part) -> str:
    """The first paragraph of the docstring."""
    return " ".join(
        (inspect.getdoc(part if isinstance(part, type) else part.function) or "").split("\n\n")[0].split()
    )


def check_settings(part: Part, settings: Mapping[str, Any], where: str) -> dict[str, Any]:
    """The settings, converted to the types that the signature gives."""
    accepted = parameters(part)
    if stray := [key for key in settings if key not in accepted]:
        raise RecipeError(f"{where}: {unknown('key', stray[0], accepted)}")
    if missing := [key for key, p in accepted.items() if p.default is p.empty and key not in settings]:
        raise RecipeError(f"{where}: give a value for {' and '.join(missing)}")
    return {key: _converted(accepted[key], value, f"{where}.{key}") for key, value in settings.items()}


def complaint(error: ValidationError) -> str:
    first = error.errors()[0]
    return f"{first['msg'].removeprefix('Value error, ').replace('Input ', '', 1)}, not {first['input']!r}"


def refuse_truth_as_number(value: Any, converted: Any, where: str) -> None:
    """pydantic reads `true` as 1."""
    if isinstance(value, bool) and type(converted) in (int, float):
        raise RecipeError(f"{where}: should be a number, not {str(value).lower()}")


def _converted(parameter: inspect.Parameter, value: Any, where: str) -> Any:
    expected = parameter.annotation
    if expected is parameter.empty:
        return value
    try:
        # Wrapped in a tuple, because pydantic takes no configuration for a bare dataclass.
        adapter: TypeAdapter[Any] = TypeAdapter(tuple[expected], config=_ANY_CLASS)  # type: ignore[valid-type]
        converted = adapter.validate_python((value,))[0]
    except ValidationError as error:
        keys = [key for key in error.errors()[0]["loc"][1:2] if isinstance(value, Mapping) and key in value]
        raise RecipeError(f"{'.'.join([where, *map(str, keys)])}: {complaint(error)}") from None
    refuse_truth_as_number(value, converted, where)
    return converted


_ANY_CLASS = ConfigDict(arbitrary_types_allowed=True)


def _callable(part: Part) -> Any:
    return part if isinstance(part, type) else _flattened(part.function)


def _flattened(function: Any) -> Any:
    """A toolbox's slot copies the `__wrapped__` of its function, which hides the arguments that it binds."""
    if not isinstance(function, partial):
        return function
    is_copied = vars(function).get("__wrapped__") in (None, getattr(function.func, "__wrapped__", None))
    return partial(_flattened(function.func), *function.args, **function.keywords) if is_copied else function


def _keywords(part: Part) -> dict[str, inspect.Parameter]:
    """The parameters that follow those which the loop passes by position."""
    if isinstance(part, type):
        arguments: tuple[str, ...] = ("data", "n_jobs") if issubclass(part, Problem) else ("problem",)
    else:
        arguments = part.arguments
    try:
        signature = inspect.signature(_callable(part), eval_str=True)
    except NameError:  # an annotation that only a type checker can resolve
        signature = inspect.signature(_callable(part), annotation_format=Format.STRING)
        untyped = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
        signature = signature.replace(parameters=untyped)
    except ValueError:  # a built-in without a signature, such as `max`
        return {}
    try:
        taken = signature.bind_partial(*arguments).arguments
    except TypeError:
        name = part.__name__ if isinstance(part, type) else part.name
        raise PluginError(f"{name} must take the form {name}({', '.join(arguments)}, ...)") from None
    return {
        name: parameter
        for name, parameter in signature.parameters.items()
        if name not in taken and parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }
