"""A target that is an expression in a table's columns, such as `log(brain)`."""

import re

import numpy as np

from evoframe.errors import DataError
from evoframe.formula.evaluator.prediction import predictor
from evoframe.formula.knowledge.hints import read_guess
from evoframe.formula.primitives import STANDARD
from evoframe.formula.tree import columns_in
from evoframe.tables import Table

_OPERATION = re.compile(r"[-+*/^(]")


def is_expression(text: str, table: Table) -> bool:
    """A column's name comes first, and so does a list of them."""
    is_named = table.has(text) or all(map(table.has, text.split(",")))
    return bool(_OPERATION.search(text)) and not is_named


def add_expression(table: Table, text: str) -> list[str]:
    """Give the table a column named by the text. Returns the columns that went into it."""
    names = table.names
    tree, unknown_names = read_guess(text, names, STANDARD)
    if unknown_names or not (used := columns_in(tree)):
        table.column(text)  # it has the message for a name that is no column
    cells = np.zeros((len(table.row_numbers), len(names)))
    cells[:, used] = table.matrix(sources := [names[column] for column in used])
    is_data = ~np.isnan(cells).any(axis=1) & ~np.isin(table.row_numbers, table.summary_rows)
    values = np.where(is_data, predictor(tree, STANDARD)(cells), np.nan)
    for row in np.flatnonzero(is_data & ~np.isfinite(values))[:1]:
        where = ", ".join(f"{names[column]} is {cells[row, column]:g}" for column in used)
        raise DataError(f"row {table.row_numbers[row]}: the target {text} has no finite value where {where}")
    table.add_column(text, values)
    return sources
