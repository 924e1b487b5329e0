"""`evoframe export`: a saved formula in another language."""

from dataclasses import replace
from pathlib import Path

import click

from evoframe.cli.terminal import note
from evoframe.errors import EvoframeError
from evoframe.formula.exports import FORMATS, excel
from evoframe.formula.results.classes import ClassModel
from evoframe.formula.results.model import FormulaModel
from evoframe.formula.results.targets import FormulaModels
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
@click.option(
    "--class", "label", metavar="NAME", help="The class whose probability it gives.  [default: the last]"
)
def export(saved: Path, format: str, size: int | None, digits: int | None, label: str | None) -> None:
    """Print the formula saved in DIR as code, LaTeX or a spreadsheet formula."""
    model = load_model(saved)
    if isinstance(model, FormulaModels) or (size and isinstance(model, ClassModel) and model.models[1:]):
        raise EvoframeError(
            f"{saved} holds several targets; export each from its folder, as {saved / 'target-1'}"
        )
    if label is not None and not isinstance(model, ClassModel):
        raise EvoframeError(f"--class is for a model of classes, and {saved} holds none")
    if isinstance(model, ClassModel):
        label = str(model.classes[-1]) if label is None else label
        formula = ClassModel([_at_size(step, size) for step in model.models]).formula_for(label)
        note(f"This is the probability of {model.target_name} = {label}; --class chooses another.")
    elif isinstance(model, FormulaModel):
        formula = model.predictor(_at_size(model, size).formula)
    else:
        if size is not None:
            raise EvoframeError(f"--size chooses from a front of formulas, and {saved} holds none")
        click.echo(model.export(format, digits).rstrip("\n"))
        return
    click.echo(formula.export(format, digits).rstrip("\n"))
    if digits and digits < formula.digits and replace(formula, digits=digits).displayed != formula.displayed:
        note(
            f"Warning: --digits {digits} can change the formula's values noticeably; "
            f"--digits {formula.digits} keeps its fit."
        )
    if format == "excel" and (legend := excel.legend(formula.needed_names, formula.names, formula.cells)):
        note(legend)


def _at_size[M: FormulaModel](model: M, size: int | None) -> M:
    if size is None:
        return model
    by_size = {formula.size: place for place, formula in enumerate(model.front)}
    if size not in by_size:
        raise EvoframeError(
            f"no formula has size {size}; the front's sizes are {', '.join(map(str, by_size))}"
        )
    return replace(model, chosen=by_size[size])
