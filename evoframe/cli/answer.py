"""A fitted model in the terminal: the answer first, and about one screen in all."""

import shutil
import textwrap

import click

from evoframe.cli.terminal import print_table
from evoframe.dataset import Dataset
from evoframe.engine.result import Result
from evoframe.parts.problem import Model
from evoframe.report import findings

_LEAST_LAST_COLUMN = 24


def print_answer(model: Model, result: Result, data: Dataset, whole_front: bool) -> None:
    width = shutil.get_terminal_size().columns
    figures = [f"{name} {figure}" for name, figure in findings.yardsticks(model, data).items()]
    paragraphs = (
        *model.legend(),
        model.doubt,
        _side_by_side(figures, width).replace("²", "2"),
        *model.remarks(),
        findings.outlook(result),
    )
    click.echo(f"{model}\n")
    for paragraph in filter(None, dict.fromkeys(paragraphs)):
        is_laid_out = "\n" in paragraph
        click.echo(paragraph if is_laid_out else textwrap.fill(paragraph, width, break_on_hyphens=False))
    if (rows := model.overview()) and (whole_front or len(rows) > 1):
        whole = [list(row.values()) for row in rows]
        headings = list(rows[0])
        shown = whole if whole_front else _cut_to(width, headings, [whole[row] for row in model.neighbours()])
        click.echo()
        print_table(headings, shown)
        if shown != whole:
            click.echo(f"--front prints all {len(whole)} in full.")


def _side_by_side(items: list[str], width: int) -> str:
    lines = items[:1]
    for item in items[1:]:
        joined = f"{lines[-1]}   {item}"
        lines[-1:] = [joined] if len(joined) <= width else [lines[-1], item]
    return "\n".join(lines)


def _cut_to(width: int, headings: list[str], rows: list[list[str]]) -> list[list[str]]:
    """One line each."""
    taken = sum(2 + max(map(len, column)) for column in [*zip(headings, *rows, strict=True)][:-1])
    room = max(width - taken, _LEAST_LAST_COLUMN)
    return [[*cells, last if len(last) <= room else last[: room - 3] + "..."] for *cells, last in rows]
