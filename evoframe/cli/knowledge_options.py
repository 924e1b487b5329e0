"""Options that pass on what the user knows. Each sets one key of the recipe's `[problem]`."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

type Command = Callable[..., Any]


def _listed(ctx: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> list[str] | None:
    return list(texts) or None


def _split(ctx: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> list[str] | None:
    return [name.strip() for text in texts for name in text.split(",") if name.strip()] if texts else None


def pairs(ctx: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, str] | None:
    parts = [text.rpartition("=") for text in texts]
    if stray := [value for name, _, value in parts if not name]:
        raise click.BadParameter(f"expected {option.metavar}, not {stray[0]!r}")
    return {name.strip(): value.strip() for name, _, value in parts} or None


def _ends(text: str) -> list[float | None]:
    """`0:1`, `0:` or `:1`."""
    if text.count(":") != 1:
        raise click.BadParameter(f"expected LOW:HIGH, of which one may be left out, not {text!r}")
    return [click.FLOAT(end) if end.strip() else None for end in text.split(":")]


def _range(ctx: click.Context, option: click.Parameter, text: str | None) -> list[float | None] | None:
    return None if text is None else _ends(text)


def _bounds(ctx: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, Any] | None:
    return {name: _ends(text) for name, text in (pairs(ctx, option, texts) or {}).items()} or None


def _many(
    flag: str, key: str, metavar: str, read: Callable[..., Any], help: str
) -> Callable[[Command], Command]:
    return click.option(flag, key, multiple=True, metavar=metavar, callback=read, help=help)


_OPTIONS = {
    "formula": click.option("--formula", metavar="TEXT", help="Fit only this formula, such as a*x/(b + x)."),
    "bounds": _many("--bound", "bounds", "NAME=LOW:HIGH", _bounds, "Bounds for a parameter of --formula."),
    "starts": _many("--start", "starts", "NAME=VALUE", pairs, "Where a parameter of --formula starts."),
    "hints": _many("--hint", "hints", "TEXT", _listed, "A fragment or a whole guess, such as v^2."),
    "loss": click.option(
        "--loss",
        metavar="NAME",
        help="auto, squared, absolute, huber, relative, poisson, binomial or MODULE:FUNCTION.",
    ),
    "units": _many("--unit", "units", "COLUMN=UNIT", pairs, "A column's unit, such as speed=m/s."),
    "dimensionless_constants": click.option(
        "--dimensionless-constants", is_flag=True, default=None, help="Let no constant carry a unit."
    ),
    "primitives": _many("--primitives", "primitives", "A,B", _split, "Use only these functions."),
    "costs": _many("--cost", "costs", "PRIMITIVE=N", pairs, "What a function counts for.  [default: 1]"),
    "max_size": click.option("--max-size", type=int, metavar="N", help="The largest formula to allow."),
    "nesting": _many("--nesting", "nesting", "OUTER.INNER=N", pairs, "How deep INNER may lie within OUTER."),
    "order": click.option(
        "--order", type=click.IntRange(1, 2), metavar="1|2", help="With --time: the order of the equations."
    ),
    "required": _many("--require", "required", "COLUMN", _listed, "A column that the formula must use."),
    "increasing": _many("--increasing", "increasing", "COLUMN", _listed, "The formula never falls with it."),
    "decreasing": _many("--decreasing", "decreasing", "COLUMN", _listed, "The formula never rises with it."),
    "value_range": click.option(
        "--range", "value_range", metavar="LOW:HIGH", callback=_range, help="The formula stays within these."
    ),
}


def known(command: Command) -> Command:
    """Adds the options, and passes them to the command as the dict `known`."""

    @wraps(command)
    def gather(**values: Any) -> Any:
        given = {key: values.pop(key) for key in _OPTIONS}
        return command(**values, known=given)

    decorated: Command = gather
    for option in reversed(_OPTIONS.values()):
        decorated = option(decorated)
    return decorated
