"""Results go to standard output; progress and notes go to standard error."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click
lazy from rich.console import Console
lazy from rich.table import Column, Table


def note(message: str) -> None:
    click.echo(message, err=True)


def strict_json(summary: Mapping[str, Any]) -> str:
    """JSON in which NaN and infinity are null."""
    return json.dumps(json.loads(json.dumps(summary), parse_constant=lambda name: None), indent=2)


def print_json(summary: Mapping[str, Any]) -> None:
    click.echo(strict_json(summary))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]], title: str | None = None) -> None:
    """Print aligned columns. Cells stay plain text, and are wrapped only on a terminal and never cut."""
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 100_000
    columns = [Column(heading, overflow="fold") for heading in headings]
    table = Table(*columns, title=title, title_justify="left", box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    with console.capture() as captured:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))
