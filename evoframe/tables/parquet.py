"""Parquet files, read by Polars."""

import io

import numpy as np
import polars as pl

from evoframe.errors import DataError
from evoframe.tables.cells import NumberFormat
from evoframe.tables.column import Column, plain_numbers
from evoframe.tables.names import column_names
from evoframe.tables.reading import Reading, check_size
from evoframe.tables.rows import HEAD_ROWS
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
    for position, name in enumerate(column_names(frame.columns)):
        series = frame.to_series(position)
        if series.dtype.is_numeric():
            column = Column(name, position, NumberFormat())
            column.add(rows, series, series.cast(pl.Float64).to_numpy(writable=True))
        else:
            cells = ["" if cell is None else str(cell) for cell in series]
            column = Column(name, position, NumberFormat.of([cells[:HEAD_ROWS]], reading.decimal))
            plain = plain_numbers(cells, column.number_format)
            for part in (slice(HEAD_ROWS), slice(HEAD_ROWS, None)):  # the first rows may show that it is text
                column.add(rows[part], cells[part], plain[part])
        columns.append(column)
    return Table(columns, rows)
