"""The rows that `evoframe fit` is given, from one file or from several."""

from collections.abc import Sequence

import click

from evoframe.cli.table_options import Roles
from evoframe.dataset import Dataset
from evoframe.encodings import Encodings
from evoframe.formula.knowledge.headers import find_column
from evoframe.formula.search.runs import fits_formulas
from evoframe.formula.text.parsing import without_indices
from evoframe.recipe.resolve import Recipe
from evoframe.tables import Reading, Table, read_table
from evoframe.tables.stacking import file_column, stacked, with_file_column


def dataset_of(files: Sequence[str], reading: Reading, roles: Roles, recipe: Recipe) -> Dataset:
    """A search takes words that repeat as categories. A given formula takes only those that it names."""
    if files[1:] and not fits_formulas(recipe):
        raise click.UsageError("several files are for formulas; join them in one, with a column for the run")
    formula = recipe.table["problem"].get("formula", "") if fits_formulas(recipe) else None
    tables = [read_table(file, reading) for file in files]
    indexed = without_indices(formula or "")[1].values()
    in_table = [name for name in indexed if not files[1:] or name != "file" or name in tables[0].names]
    first = roles.dataset(tables[0], indexed=in_table, categories=formula == "")
    if not files[1:]:
        return first

    def read(table: Table, encodings: Encodings) -> Dataset:
        return first if table is tables[0] else roles.like(first).dataset(table, encodings)

    return stacked(files, tables, first, read)


def dataset_like(data: Dataset, file: str, reading: Reading, roles: Roles) -> Dataset:
    """The same columns of another file."""
    table, same = with_file_column(read_table(file, reading), file, data.encodings), roles.like(data)
    table.require(
        [*same.features, *(name for name in same.target if name not in roles.target or name in data.cells)]
    )
    return same.dataset(table, data.encodings)


def named_groups(data: Dataset, roles: Roles) -> list[str]:
    """The columns by which the user has asked constants to vary."""
    names = {name.casefold(): name for name in data.names} | {name: name for name in data.names}
    asked = roles.group and (names.get(roles.group) or names.get(roles.group.casefold()) or roles.group)
    named = [data.names[find_column(asked, data.names, "--group")]] if asked else []
    return [*named, *filter(None, [file_column(data.encodings)])]
