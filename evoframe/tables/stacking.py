"""Several files, sheets or columns as one table, in which each is a group."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from evoframe.dataset import Dataset
from evoframe.encodings import Encoding, Encodings, Labels
from evoframe.errors import DataError
from evoframe.tables.cells import NumberFormat
from evoframe.tables.column import Column
from evoframe.tables.table import Table
from evoframe.tables.writing import cell_name

FILE = "file"


def file_labels(paths: Sequence[str]) -> list[str]:
    """Their bare names or, where those are alike, as much of their paths as differs."""
    whole = [Path(path).resolve() for path in paths]
    if len(set(whole)) < len(whole):
        repeated = next(path for path, own in zip(paths, whole, strict=True) if whole.count(own) > 1)
        raise DataError(f"{repeated} is given twice")
    stems = [Path(path).stem for path in paths]
    if len(Labels.of(stems).names) == len(stems):
        return list(Labels.of(stems).names)
    return [path.relative_to(os.path.commonpath(whole)).as_posix() for path in whole]


def file_column(encodings: Encodings) -> str | None:
    """The column that says which file a row came from."""
    return next((name for name, own in encodings.items() if isinstance(own, Labels) and own.of_files), None)


def with_file_column(table: Table, path: str, encodings: Encodings) -> Table:
    """For a model that was fitted to several files: a table that does not name its rows' file is its own."""
    if (name := file_column(encodings)) is None or name in table.names:
        return table
    labels, whole = encodings[name], Path(path).resolve().as_posix()
    assert isinstance(labels, Labels)
    label = max((own for own in labels.names if whole.endswith(f"/{own}")), key=len, default=Path(path).stem)
    column = Column(name, len(table.columns), NumberFormat())
    column.add(table.row_numbers, [label] * len(table.row_numbers))
    return replace(table, columns=[*table.columns, column])


def stacked(
    tables: Sequence[Table],
    sources: Mapping[str, Labels],
    first: Dataset,
    read: Callable[[Table, Encodings], Dataset],
) -> Dataset:
    """The `sources` are new columns, and there is a table for each combination of their labels, in order.

    `first` is the first table's dataset, and `read` takes the same columns from any.
    """
    encodings: dict[str, Encoding] = dict(first.encodings)
    parts = []
    for table in tables:
        try:
            table.require([*first.names, *(first.target_names or [first.target_name])])
            for name, labels in encodings.items():
                if isinstance(labels, Labels):  # a later file's own labels count on
                    encodings[name] = Labels.of([*labels.names, *table.labels(name)], "" in labels.names)
            parts.append(read(table, encodings))
        except DataError as error:
            raise DataError(f"{table.source}: {error}") from None
    codes = np.array([*product(*(labels.codes.values() for labels in sources.values()))]).T
    names, cells = [*first.names], dict(first.cells)
    row = "".join(filter(str.isdigit, cells[names[0]]))
    for name, labels in sources.items():
        while name in cells:
            name += "_"
        names.append(name)
        cells[name], encodings[name] = cell_name(len(cells), int(row)), labels
    columns = np.hstack([part.columns for part in parts]), codes.repeat([part.rows for part in parts], axis=1)
    return replace(
        first,
        columns=np.vstack(columns),
        target=np.concatenate([part.target for part in parts]),
        weights=np.concatenate([part.weights for part in parts]),
        names=tuple(names),
        row_numbers=np.concatenate([part.row_numbers for part in parts]),
        cells=cells,
        encodings=encodings,
    )
