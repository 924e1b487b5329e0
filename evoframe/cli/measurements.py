"""The rows that `evoframe fit` is given, from one table or from several files, sheets or columns."""

from collections.abc import Sequence
from dataclasses import replace

import click

from evoframe.cli.table_options import Roles
from evoframe.cli.terminal import note
from evoframe.dataset import Dataset
from evoframe.encodings import Encodings, Labels
from evoframe.formula.knowledge.headers import find_column
from evoframe.formula.runs import fits_formulas
from evoframe.formula.text.parsing import without_indices
from evoframe.recipe.resolve import Recipe
from evoframe.tables import Reading, Table, read_table
from evoframe.tables.files import read_sheets
from evoframe.tables.stacking import file_column, file_labels, stacked, with_file_column
from evoframe.tables.wide import COLUMN, advice_if_wide, by_column, measured_columns
from evoframe.tables.workbook import SHEET


def dataset_of(files: Sequence[str], reading: Reading, roles: Roles, recipe: Recipe) -> Dataset:
    """A search takes words that repeat as categories. A given formula takes only those that it names."""
    if files[1:] and not fits_formulas(recipe):
        raise click.UsageError("several files are for formulas; join them in one, with a column for the run")
    formula = recipe.table["problem"].get("formula", "") if fits_formulas(recipe) else None
    indexed = without_indices(formula or "")[1].values()
    asked = () if formula is None else (roles.group, *indexed)
    tables, column, sources = _tables(files, reading, SHEET in asked)
    leading = next(iter(tables.values()))
    if COLUMN in asked and not column and not leading.has(COLUMN):
        tables, roles = _by_column(leading, roles)
        column, sources = COLUMN, Labels.of(list(tables))
    if column:
        tables = {source: replace(table, source=source) for source, table in tables.items()}
        leading = next(iter(tables.values()))
    if column in (SHEET, COLUMN) and column == roles.group:
        roles = replace(roles, group=None)
    in_table = [name for name in indexed if name != column or name in leading.names]
    first = roles.dataset(leading, indexed=in_table, categories=formula == "")
    if not column:
        if formula is not None and not (roles.features or roles.target) and (advice := advice_if_wide(first)):
            note(advice)
        return first

    def read(table: Table, encodings: Encodings) -> Dataset:
        return first if table is leading else roles.like(first).dataset(table, encodings)

    return stacked(tables, column, sources, first, read)


def _tables(files: Sequence[str], reading: Reading, by_sheet: bool) -> tuple[dict[str, Table], str, Labels]:
    """By their sources. If there are several, also the new column that tells them apart, and its labels."""
    if files[1:]:
        labels = Labels(file_labels(files), of_files=True)
        return {file: read_table(file, reading) for file in files}, "file", labels
    sheets = read_sheets(files[0], reading) if by_sheet else {"": read_table(files[0], reading)}
    return sheets, SHEET if len(sheets) > 1 else "", Labels.of(list(sheets))


def _by_column(table: Table, roles: Roles) -> tuple[dict[str, Table], Roles]:
    """A table for each column of measurements, and the roles that leave the other such columns out."""
    target, features, ignore = roles.lists(table)
    weighting = filter(None, [roles.weights, roles.sigma, roles.trials])
    measured = target or measured_columns(table, features, [*ignore, *weighting])
    tables, name = by_column(table, measured)
    return tables, replace(roles, target=[name], ignore=[*ignore, *measured])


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
