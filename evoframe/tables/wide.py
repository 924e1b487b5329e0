"""A wide table, which has a column of measurements for each plate, subject or repeat."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evoframe.dataset import Dataset
from evoframe.errors import DataError
from evoframe.tables.names import bare_name, split_header
from evoframe.tables.table import Table
from evoframe.tables.workbook import SHEET

COLUMN = "column"
"""What a user calls the groups of such a table."""
_ALIKE_CORRELATION, _ALIKE_SPREAD, _COMPARED_ROWS = 0.8, 4.0, 2000
_SERIAL = re.compile(r"(\d+|(?<![A-Za-z])[A-Za-z]|[A-Z])$")


def measured_columns(table: Table, inputs: Sequence[str], others: Sequence[str]) -> list[str]:
    """The numbers that have no other role. Unless the inputs are named, the first column is one."""
    taken = [table.column(name) for name in (*inputs, *others)]
    free = [c for c in table.columns if c not in taken and (c.is_numeric or c.holds_times)]
    return [column.name for column in (free if inputs else free[1:]) if column.is_numeric]


def common_name(table: Table, measured: Sequence[str]) -> str:
    """For all the measurements together, with the unit that they share."""
    if len(measured) < 2:
        raise DataError(f"--group {COLUMN} needs two or more columns of measurements, beside the inputs")
    units = {split_header(name)[1] for name in measured}
    name = f"value [{unit}]" if len(units) == 1 and (unit := units.pop()) else "value"
    while name in table.names:
        name = f"_{name}"
    return name


def by_column(table: Table, measured: Sequence[str], common: str) -> Iterator[Table]:
    """For each measured column, the table with a copy of it under the common name."""
    for name, values in zip(measured, table.matrix(measured).T, strict=True):
        source = ", ".join(filter(None, [table.source, name]))
        copy = replace(table, columns=[*table.columns], notes=[], source=source)
        copy.add_column(common, values)
        yield copy


def advice_if_wide(data: Dataset, has_sheets: bool) -> str | None:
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
        f"--group {f'{SHEET},' * has_sheets}{COLUMN} fits one formula in {data.names[0]!r} to them all."
    )
