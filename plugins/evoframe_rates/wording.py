"""Fitted equations in plain words."""

from collections.abc import Sequence
from dataclasses import replace

from evoframe.formula import Formula
from evoframe_rates.fitted import FittedEquations
from evoframe_rates.terms import structure
from evoframe_rates.variables import Variables

LISTED = 6
POOR_R2 = 0.5


def equation(variables: Variables, state: int, rate: Formula, as_template: bool = False) -> str:
    bare = replace(rate, names=variables.bare_names)
    return f"{variables.left_side(state)} = {bare.template if as_template else bare}"


def doubt(model: FittedEquations) -> str:
    figures = {
        name: fit.r2 if fit.typical_error is not None else 0 for name, fit in model.fits_by_name.items()
    }
    poor = ", ".join(name for name, r2 in figures.items() if r2 is not None and r2 < POOR_R2)
    return poor and f"Solved from the fitted start, the equations explain little of {poor}."


def remarks(model: FittedEquations) -> list[str]:
    fits = model.fits_by_name.items()
    noise = f"The noise is {'; '.join(f'{fit.noise} in {name}' for name, fit in fits)}."
    outliers = [
        f"Set aside as outliers in {name}: {_rows(fit.set_aside)}." for name, fit in fits if fit.set_aside
    ]
    texts = _constants(model), _starts(model), noise, *outliers, _drift(model.drifting), _rivals(model)
    return [text for text in texts if text]


def _constants(model: FittedEquations) -> str:
    rates = enumerate(model.rates)
    templates = [
        equation(model.variables, row, rate, as_template=True) for row, rate in rates if rate.constants
    ]
    return _listed(f"In {'; '.join(templates)}", [*map(str, model.constants)])


def _starts(model: FittedEquations) -> str:
    *names, time = model.variables.bare_names
    lines = []
    for run in model.runs[:LISTED]:
        values = ", ".join(f"{name} = {value:.5g}" for name, value in zip(names, run.states[0], strict=False))
        lines.append(f"{run.label}{': ' * bool(run.label)}{values} at {time} = {run.times[0]:g}")
    if more := len(model.runs) - len(lines):
        lines.append(f"and {more:,} more")
    return _listed("Fitted starts" if model.runs[1:] else "Fitted start", lines)


def _drift(states: Sequence[str]) -> str:
    cause = "either a term is missing, or chance acts on the process itself"
    return f"The course of {', '.join(states)} strays from its equation: {cause}." if states else ""


def _rivals(model: FittedEquations) -> str:
    """Each with only the equations whose terms differ."""
    chosen, lines = structure(tuple(rate.tree for rate in model.rates)), []
    for rival in model.rivals:
        own = structure(tuple(rate.tree for rate in rival.rates))
        rows = [row for row in range(len(own)) if own[row] != chosen[row]]
        equations = (equation(model.variables, row, rival.rates[row]) for row in rows)
        lines.append(f"{rival.probability:4.0%}  {'; '.join(equations)}")
    return _listed(f"Its probability is {model.probability:.0%}. The data also allow", lines)


def _rows(numbers: Sequence[int]) -> str:
    listed = ", ".join(map(str, numbers[:LISTED])) + ", ..." * (len(numbers) > LISTED)
    return f"rows {listed}" if numbers[1:] else f"row {listed}"


def _listed(heading: str, lines: list[str]) -> str:
    return "\n  ".join([f"{heading}:", *lines]) if lines else ""
