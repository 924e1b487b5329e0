"""`evoframe recipes`: list the recipes, or print one in full."""

from typing import Any

import click

from evoframe.cli import options
from evoframe.cli.terminal import print_table
from evoframe.errors import EvoframeError
from evoframe.recipe.layers import read
from evoframe.recipe.resolve import load_recipe
from evoframe.registry import registry


@click.command()
@click.argument("name", required=False)
@options.overrides
def recipes(name: str | None, overrides: dict[str, Any]) -> None:
    """List the recipes, or check the recipe NAME (or a file) and print it as TOML to copy and edit."""
    if name is not None:
        click.echo(load_recipe(name, overrides).to_toml(), nl=False)
    elif overrides:
        raise click.UsageError("--set needs the NAME of a recipe")
    else:
        catalogue = registry().recipes
        rows = [(name, str(catalogue.plugin_of(name)), description(name)) for name in sorted(catalogue)]
        print_table(["recipe", "plugin", "description"], rows)


def description(name: str) -> str:
    try:
        return str(read(name).get("description", ""))
    except EvoframeError as error:
        return f"BROKEN: {error}"
