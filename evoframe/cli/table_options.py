"""Options that say how to read a table, and which of its columns to fit."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from functools import wraps
from typing import Any

import click

from evoframe.cli.terminal import note
from evoframe.dataset import Dataset
from evoframe.encodings import Encodings
from evoframe.tables import Reading, Table
lazy from evoframe.formula.knowledge.targets import add_expression, is_expression

type Command = Callable[..., Any]


@dataclass(frozen=True)
class Roles:
    """The columns that the user named, by the part they play."""

    target: Sequence[str]
    features: Sequence[str]
    ignore: Sequence[str]
    weights: str | None
    sigma: str | None
    trials: str | None
    time: str | None
    group: str | None
    inputs: Sequence[str]

    def __post_init__(self) -> None:
        if self.time and self.trials:
            raise click.UsageError("--trials is for a formula, and not for time courses")
        if self.inputs and not self.time:
            raise click.UsageError("--input is for time courses; give --time too")

    def dataset(
        self,
        table: Table,
        encodings: Encodings | None = None,
        indexed: Sequence[str] = (),
        categories: bool = False,
    ) -> Dataset:
        """Choose the columns, and tell the user of all that was left out. `indexed` ones are groups too."""
        with reported(table):
            worked_from = _add_expressions(self.target, table)
            target, features, ignore = self.lists(table)
            named = *target, *features, *ignore, self.weights, self.sigma, self.trials, self.time, self.group
            ignore += sorted(
                worked_from - {table.column(name).name for name in named if name and worked_from}
            )
            if self.time:
                inputs = [*features, *_names(self.inputs, table)]
                return table.courses(self.time, self.group, target, inputs, ignore, self.weights, self.sigma)
            labels: dict[str, Any] = {
                "groups": [*filter(None, [self.group]), *indexed],
                "categories": categories,
            }
            return table.dataset(
                target, features, ignore, self.weights, self.sigma, encodings, self.trials, **labels
            )

    def lists(self, table: Table) -> list[list[str]]:
        """The names of the targets, of the features and of the columns to ignore."""
        return [_names(given, table) for given in (self.target, self.features, self.ignore)]

    def like(self, data: Dataset) -> Roles:
        """For the same columns of another table."""
        return replace(self, target=data.target_names or [data.target_name], features=data.names, ignore=())


@contextmanager
def reported(table: Table) -> Iterator[None]:
    """Print the table's notes once its columns are used, and also before an error that they may explain."""
    try:
        yield
    finally:
        for line in table.notes:
            note(f"{table.source}: {line}" if table.source else line)


def _add_expressions(targets: Sequence[str], table: Table) -> set[str]:
    """Add the targets that are expressions to the table. Their columns are no inputs, unless named so."""
    return {name for text in targets if is_expression(text, table) for name in add_expression(table, text)}


def _names(given: Sequence[str], table: Table) -> list[str]:
    """Split at commas, except in a name that has one."""
    whole = {name.casefold() for name in table.names}
    return [name for text in given for name in ([text] if text.casefold() in whole else text.split(","))]


def gathered(name: str, kind: type, *options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """A decorator that adds options, and passes them to the command as one dataclass called `name`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gather(**values: Any) -> Any:
            group = kind(**{field.name: values.pop(field.name) for field in fields(kind)})
            return command(**values, **{name: group})

        decorated: Command = gather
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)
file = click.argument("file", type=_FILE)
files = click.argument("files", metavar="FILE...", type=_FILE, nargs=-1, required=True)
roles = gathered(
    "roles",
    Roles,
    click.option(
        "--target",
        multiple=True,
        metavar="COLUMN",
        help="What to explain, such as y or log(y).  [default: the last]",
    ),
    click.option("--features", multiple=True, metavar="A,B", help="Use only these columns."),
    click.option("--ignore", multiple=True, metavar="A,B", help="Leave these columns out."),
    click.option("--weights", metavar="COLUMN", help="A column with the weight of each row."),
    click.option("--sigma", metavar="COLUMN", help="A column with the target's standard deviations."),
    click.option("--trials", metavar="COLUMN", help="The target counts successes out of these."),
    click.option("--time", metavar="COLUMN", help="Find differential equations for the other columns."),
    click.option(
        "--group",
        metavar="COLUMN",
        help="The column that names each row's group; or `sheet`, or `column`.",
    ),
    click.option("--input", "inputs", multiple=True, metavar="A,B", help="With --time: driving inputs."),
)
reading = gathered(
    "reading",
    Reading,
    click.option("--sheet", metavar="NAME|N", help="The sheet of a workbook.  [default: the first]"),
    click.option("--header-row", type=int, metavar="N", help="The row of column names; 0 if there is none."),
    click.option("--delimiter", metavar="CHAR", help="What separates cells: a character, tab or space."),
    click.option("--decimal", metavar=".|,", help="The decimal mark; the other one groups thousands."),
    click.option("--encoding", metavar="NAME", help="For text not in UTF-8, UTF-16 or Windows-1252."),
    click.option(
        "--date-order", metavar="dmy|mdy", help="Whether 01/02/2024 has the day or the month first."
    ),
)
