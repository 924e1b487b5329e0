"""A wide table, which has a column of measurements for each plate, subject or repeat."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evoframe.dataset import Dataset
from evoframe.errors import DataError
from evoframe.tables.names import bare_name
from evoframe.tables.table import Table

COLUMN = "column"
"""What a user calls the groups of such a table."""
_ALIKE_CORRELATION, _ALIKE_SPREAD, _COMPARED_ROWS = 0.8, 4.0, 2000
_SERIAL = re.compile(r"(\d+|(?<![A-Za-z])[A-Za-z]|[A-Z])$")


def measured_columns(table: Table, inputs: Sequence[str], others: Sequence[str]) -> list[str]:
    """The numbers that have no other role. Unless the inputs are named, the first column is one."""
    taken = [table.column(name) for name in (*inputs, *others)]
    free = [c for c in table.columns if c not in taken and (c.is_numeric or c.holds_times)]
    return [column.name for column in (free if inputs else free[1:]) if column.is_numeric]


def by_column(table: Table, measured: Sequence[str]) -> tuple[dict[str, Table], str]:
    """For each measured column, the table with a copy of it under one common name; and that name."""
    if len(measured) < 2:
        raise DataError(f"--group {COLUMN} needs two or more columns of measurements, beside the inputs")
    measured = [table.column(name).name for name in measured]
    units = {name.removeprefix(bare_name(name)) for name in measured}
    name = "value" + (units.pop() if len(units) == 1 else "")
    while table.has(name):
        name = f"_{name}"
    tables: dict[str, Table] = {}
    for own, values in zip(measured, table.matrix(measured).T, strict=True):
        tables[own] = replace(table, columns=[*table.columns], notes=[] if tables else table.notes)
        tables[own].add_column(name, values)
    return tables, name


def advice_if_wide(data: Dataset) -> str | None:
    """Where every column after the first runs as the target does."""
    if len(data.names) < 2 or data.target.ndim > 1 or data.classes or data.rows < 3:
        return None
    rows, names = data.sample(_COMPARED_ROWS), [*data.names[1:], data.target_name]
    if len(names) == 2 and len({_SERIAL.sub("", bare_name(name)) for name in names}) > 1:
        return None
    with np.errstate(all="ignore"):
        columns, target = rows.columns[1:], rows.target - rows.target.mean()
        spreads = columns.std(axis=1) / target.std()
        correlations = columns @ target / (target @ target) / spreads
        if not ((correlations > _ALIKE_CORRELATION) & (abs(np.log(spreads)) < np.log(_ALIKE_SPREAD))).all():
            return None
    return (
        f"The columns from {names[0]!r} to {names[-1]!r} look alike. If each is a plate or a repeat, "
        f"--group {COLUMN} fits one formula in {data.names[0]!r} to them all."
    )
