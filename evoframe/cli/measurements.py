"""The rows that `evoframe fit` is given, from one table or from several files, sheets or columns."""

from collections.abc import Sequence
from dataclasses import replace

import click

from evoframe.cli.table_options import Roles, reported
from evoframe.cli.terminal import note
from evoframe.dataset import Dataset
from evoframe.encodings import Encodings, Labels
from evoframe.formula.knowledge.headers import find_column
from evoframe.formula.runs import fits_formulas
from evoframe.formula.text.parsing import without_indices
from evoframe.recipe.resolve import Recipe
from evoframe.tables import Reading, Table, read_table
from evoframe.tables.files import read_sheets
from evoframe.tables.stacking import FILE, file_column, file_labels, stacked, with_file_column
from evoframe.tables.wide import COLUMN, advice_if_wide, by_column, common_name, measured_columns
from evoframe.tables.workbook import SHEET


def dataset_of(files: Sequence[str], reading: Reading, roles: Roles, recipe: Recipe) -> Dataset:
    """A search takes words that repeat as categories. A given formula takes only those that it names."""
    if files[1:] and not fits_formulas(recipe):
        raise click.UsageError("several files are for formulas; join them in one, with a column for the run")
    formula = recipe.table["problem"].get("formula", "") if fits_formulas(recipe) else None
    indexed = without_indices(formula or "")[1].values()
    in_group = set((roles.group or "").split(","))
    asked = set() if formula is None else {*in_group, *indexed}
    tables, sources = _tables(files, reading, SHEET in asked)
    if COLUMN in asked and not tables[0].has(COLUMN):
        tables, sources[COLUMN], roles = _by_column(tables, roles)
    if in_group <= sources.keys() - {FILE}:
        roles = replace(roles, group=None)
    in_table = [name for name in indexed if name not in sources or name in tables[0].names]
    first = roles.dataset(tables[0], indexed=in_table, categories=formula == "")
    if (
        formula is not None
        and not (roles.features or roles.target)
        and (advice := advice_if_wide(first, SHEET in sources))
    ):
        note(advice)

    def read(table: Table, encodings: Encodings) -> Dataset:
        return first if table is tables[0] else roles.like(first).dataset(table, encodings)

    return stacked(tables, sources, first, read) if sources else first


def _tables(files: Sequence[str], reading: Reading, by_sheet: bool) -> tuple[list[Table], dict[str, Labels]]:
    """If there are several, also the new column that tells them apart, with its labels."""
    if files[1:]:
        labels = Labels(file_labels(files), of_files=True)
        return [replace(read_table(file, reading), source=file) for file in files], {FILE: labels}
    sheets = read_sheets(files[0], reading) if by_sheet else {"": read_table(files[0], reading)}
    if len(sheets) == 1:
        return [*sheets.values()], {}
    return [replace(table, source=name) for name, table in sheets.items()], {SHEET: Labels.of([*sheets])}


def _by_column(tables: list[Table], roles: Roles) -> tuple[list[Table], Labels, Roles]:
    """A table for each column of measurements, their names, and roles that leave the others out."""
    first, copies = tables[0], list[Table]()
    target, features, ignore = roles.lists(first)
    weighting = filter(None, [roles.weights, roles.sigma, roles.trials])
    measured = [first.column(name).name for name in target] or measured_columns(
        first, features, [*ignore, *weighting]
    )
    common = common_name(first, measured)
    for table in tables:
        with reported(table):
            copies += by_column(table, measured, common)
    return copies, Labels.of(measured), replace(roles, target=[common], ignore=[*ignore, *measured])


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
    words = [SHEET, COLUMN] if {*(roles.group or "").split(",")} == {SHEET, COLUMN} else [roles.group]
    asked = (names.get(word) or names.get(word.casefold()) or word for word in words if word)
    named = [data.names[find_column(name, data.names, "--group")] for name in asked]
    return [*named, *filter(None, [file_column(data.encodings)])]
