"""`evoframe plugins`: every part that the plugins supply, with its parameters."""

import inspect
import warnings
from typing import Any

import click

from evoframe.cli.plugins_check import check
from evoframe.cli.plugins_new import new
from evoframe.cli.recipes import description
from evoframe.cli.terminal import print_table
from evoframe.parts.operator import Fitness, Labelled, Operator
from evoframe.parts.parameters import Part, help_line, parameters
from evoframe.parts.representation import Representation
from evoframe.registry import Catalogue, PluginWarning, registry


@click.group(invoke_without_command=True, commands=[new, check])
@click.pass_context
def plugins(ctx: click.Context) -> None:
    """List every part that the plugins supply, or start or check a plugin."""
    if ctx.invoked_subcommand:
        return
    with warnings.catch_warnings(action="ignore", category=PluginWarning):
        installed = registry()
    for title, catalogue in installed.catalogues.items():
        rows = [(name, str(catalogue.plugin_of(name)), _described(catalogue, name)) for name in catalogue]
        print_table([title, "plugin", "description"], rows)
        click.echo()
    click.echo("slow path: called for one individual at a time, as in DEAP.")
    for fault in installed.faults:
        click.echo(f"BROKEN: {fault}")


def _described(catalogue: Catalogue[Any], name: str) -> str:
    try:
        return "\n".join(filter(None, _lines(catalogue.kind, name, catalogue[name])))
    except Exception as error:  # a stranger's part must not end the list
        return f"BROKEN: {error}"


def _lines(kind: str, name: str, part: Any) -> list[str]:
    if kind == "recipe":
        return [description(name)]
    if kind == "curve":
        return [part.formula]
    if kind == "primitive":
        return [f"{name}({', '.join('abcdefgh'[: part.arity])})"]
    if isinstance(part, Operator | Fitness):
        return [_labels(part), help_line(part), _settings("parameters", part)]
    if issubclass(part, Representation):
        return [help_line(part), _settings("parameters", part), _settings("problem", part.problem_type)]
    return [help_line(part)]


def _labels(part: Labelled) -> str:
    role = part.role if isinstance(part, Operator) else "score"
    suits = ", ".join(sorted(part.suits)) or "any representation"
    return f"{role}, for {suits}" + ("" if part.batch else " (slow path)")


def _settings(title: str, part: Part) -> str:
    listed = [
        name if parameter.default is inspect.Parameter.empty else f"{name}={_shown(parameter.default)}"
        for name, parameter in parameters(part).items()
    ]
    return f"{title}: {', '.join(listed)}" if listed else ""


def _shown(default: Any) -> str:
    return str(getattr(default, "name", None) or getattr(default, "__name__", None) or repr(default))
