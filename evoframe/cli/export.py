"""`evoframe export`: a saved formula in another language."""

from pathlib import Path

import click

from evoframe.cli.terminal import note
from evoframe.errors import EvoframeError
from evoframe.formula.exports import FORMATS, excel
from evoframe.formula.results.formula import Formula
from evoframe.formula.results.model import FormulaModel
from evoframe.formula.results.targets import FormulaModels
from evoframe.formula.text.printing import rounded
from evoframe.saving import load_model


@click.command()
@click.argument("saved", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--to", "format", required=True, type=click.Choice(list(FORMATS), case_sensitive=False))
@click.option("--size", type=int, metavar="N", help="The front's formula of this size, not the chosen one.")
@click.option(
    "--digits",
    type=click.IntRange(1, 17),
    metavar="N",
    help="Round the constants to N digits, which changes the values.",
)
def export(saved: Path, format: str, size: int | None, digits: int | None) -> None:
    """Print the formula saved in DIR as code, LaTeX or a spreadsheet formula."""
    model = load_model(saved)
    if isinstance(model, FormulaModels):
        raise EvoframeError(
            f"{saved} holds several targets; export each from its folder, as {saved / 'target-1'}"
        )
    if not isinstance(model, FormulaModel):
        if size is not None:
            raise EvoframeError(f"--size chooses from a front of formulas, and {saved} holds none")
        click.echo(model.export(format, digits).rstrip("\n"))
        return
    formula = model.formula if size is None else _of_size(model.front, size)
    click.echo(formula.export(format, digits).rstrip("\n"))
    if digits and digits < formula.digits and rounded(formula.tree, digits) != formula.displayed:
        note(
            f"Warning: --digits {digits} can change the formula's values noticeably; "
            f"--digits {formula.digits} keeps its fit."
        )
    if format == "excel" and (legend := excel.legend(formula.tree, formula.names, formula.cells)):
        note(legend)


def _of_size(front: list[Formula], size: int) -> Formula:
    by_size = {formula.size: formula for formula in front}
    if size not in by_size:
        raise EvoframeError(
            f"no formula has size {size}; the front's sizes are {', '.join(map(str, by_size))}"
        )
    return by_size[size]
