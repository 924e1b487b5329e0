"""Parquet files, read by Polars."""

import io

import numpy as np
import polars as pl

from evoframe.errors import DataError
from evoframe.tables.cells import Notation
from evoframe.tables.column import Column, plain_numbers
from evoframe.tables.grid import HEAD_ROWS
from evoframe.tables.layout import column_names
from evoframe.tables.reading import Reading, check_size
from evoframe.tables.table import Table


def read_parquet(content: bytes, reading: Reading) -> Table:
    try:
        # pandas stores a frame's row labels as columns with such names.
        scan = pl.scan_parquet(io.BytesIO(content)).select(pl.exclude(r"^__index_level_\d+__$"))
        check_size(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        frame = scan.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise DataError(f"it cannot be read as Parquet: {str(error).splitlines()[0]}") from None
    if frame.is_empty():
        raise DataError("there is no row of numbers")
    rows = np.arange(1, frame.height + 1, dtype=np.intp)
    columns = []
    for name, series in zip(column_names(frame.columns, frame.width), frame, strict=True):
        if series.dtype.is_numeric():
            column, values = Column(name, Notation()), series.cast(pl.Float64).to_numpy(writable=True)
        else:
            if series.dtype not in (pl.String, pl.Boolean):
                series = pl.Series([None if cell is None else str(cell) for cell in series])
            series = series.cast(pl.String)
            column = Column(name, Notation.of(series.drop_nulls().head(HEAD_ROWS), reading.decimal))
            (values,) = plain_numbers(series.to_frame(), column.notation)
        for part in (slice(HEAD_ROWS), slice(HEAD_ROWS, None)):  # the first rows show how to read the rest
            column.add_series(rows[part], series[part], values[part])
        columns.append(column)
    return Table(columns, rows)
