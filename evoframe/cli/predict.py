"""`evoframe predict`: a saved model's value for every row of a table."""

import sys
from contextlib import suppress
from pathlib import Path

import click
import numpy as np

from evoframe.arrays import Array
from evoframe.cli import knowledge_options, options, table_options
from evoframe.cli.terminal import note
from evoframe.errors import DataError, EvoframeError
from evoframe.parts.problem import Model
from evoframe.saving import is_taken, load_model, write_atomically
from evoframe.tables import Reading, Table, csv_lines, read_table
from evoframe.tables.advice import count_rows
from evoframe.tables.stacking import with_file_column


@click.command()
@click.argument("saved", metavar="DIR", type=click.Path(path_type=Path))
@table_options.file
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="Write here, not to standard output."
)
@click.option(
    "--interval",
    "level",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="LEVEL",
    help="Add the bounds of a formula's prediction interval, such as 0.95.",
)
@click.option(
    "--start",
    multiple=True,
    metavar="STATE=VALUE",
    callback=knowledge_options.pairs,
    help="For differential equations: a state at the earliest time. May be repeated.",
)
@options.overwrite
@table_options.reading
def predict(
    saved: Path,
    file: str,
    out: Path | None,
    level: float | None,
    start: dict[str, str] | None,
    overwrite: bool,
    reading: Reading,
) -> None:
    """Apply the model saved in DIR to the table in FILE, and print CSV.

    Columns are matched by name. Each row of FILE gets one line, in order; it is nan if a value is missing.
    """
    if out and is_taken(out) and not overwrite:
        raise EvoframeError(f"{out} exists already; choose another --out, or pass --overwrite")
    model = load_model(saved)
    table = with_file_column(read_table(file, reading), file, model.encodings)
    if start:
        model = model.starting_from({name: click.FLOAT(value) for name, value in start.items()})
    values, details = _predictions(model, table, level)
    headings = _headings(model, values.shape[1] // (3 if level else 1))
    headings += [f"{name} {bound}" for bound in ("lower", "upper") for name in headings if level]
    lines = csv_lines([*headings, *details], values, *(column[:, None] for column in details.values()))
    if out:
        write_atomically(out, "".join(lines))
    else:
        sys.stdout.writelines(lines)


def _predictions(model: Model, table: Table, level: float | None) -> tuple[Array, dict[str, Array]]:
    """A column for each output; with a `level`, then their lower and their upper bounds. Also the details."""
    X = np.full((len(table.row_numbers), len(model.names)), np.nan, order="F")
    needed = [model.names.index(name) for name in model.needed_names]
    with table_options.reported(table):
        table.require(model.needed_names)
        read = [*model.needed_names, *(name for name in model.optional_names if name in table.names)]
        X[:, [model.names.index(name) for name in read]] = table.matrix(read, model.encodings)
    for column in set(range(len(model.names))).difference(needed) if level else ():
        with suppress(DataError):  # a rival formula may use it
            table.require([model.names[column]])
            X[:, [column]] = table.matrix([model.names[column]], model.encodings)
    incomplete = np.isnan(X[:, needed]).any(axis=1)
    X[incomplete] = 0 if incomplete.all() else X[incomplete.argmin()]  # a row twice changes no other's value
    if (outside := model.outside(X) & ~incomplete).any():
        note(f"Outside the range that was fitted: {count_rows(table.row_numbers[outside])}.")
    if (are_new := model.in_new_groups(X) & ~incomplete).any():
        note(f"In a new group, so predicted as for a typical one: {count_rows(table.row_numbers[are_new])}.")
    values = np.reshape(model.predict(X), (len(X), -1))
    if level:
        values = np.column_stack([values, *model.interval(X, level)])
    are_words = values.dtype.kind == "U"
    undefined = ~incomplete & (values == "nan" if are_words else ~np.isfinite(values)).any(axis=1)
    for rows, cause in (
        (incomplete, "a value is missing"),
        (undefined, "the model has no finite value there"),
    ):
        if rows.any():
            note(f"No prediction for {count_rows(table.row_numbers[rows])}: {cause}.")
    details = {name: np.where(incomplete, np.nan, column) for name, column in model.details(X).items()}
    return np.where(np.expand_dims(incomplete, 1), "nan" if are_words else np.nan, values), details


def _headings(model: Model, outputs: int) -> list[str]:
    """Several targets' names are kept joined by commas."""
    if outputs == 1:
        return [model.output_name]
    names = list(getattr(model, "target_names", model.target_name.split(", ")))
    return names if len(names) == outputs else [f"{model.target_name}{i}" for i in range(outputs)]
