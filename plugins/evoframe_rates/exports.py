"""Fitted equations as a Python module for `solve_ivp`, and as LaTeX."""

from dataclasses import replace

from evoframe.formula import Formula, Variable, python_expression, python_identifiers, rounded
from evoframe_rates.fitted import FittedEquations
from evoframe_rates.terms import columns_of

_MODULE = '''\
import numpy as np

STATES = {states!r}
INPUTS = {inputs!r}
START_TIME = {time!r}
START = {start!r}
{legend}

def rates(t, y, *inputs):
    """For `solve_ivp(rates, (START_TIME, end), START)`. Each of INPUTS is a function of t in `args`."""
{variables}    return [
{rates}    ]
'''
_RESERVED = ("t", "y", "inputs")


def python(model: FittedEquations, digits: int | None) -> str:
    variables, first = model.variables, model.runs[0]
    sources = [f"y[{place}]" for place in range(len(variables.states))]
    sources += [*(f"inputs[{place}](t)" for place in range(len(variables.inputs))), "t"]
    names = python_identifiers([*variables.bare_names[:-1], ""], sources, _RESERVED)
    used = sorted(columns_of(rate.tree for rate in model.rates))
    trees = (rate.tree if digits is None else rounded(rate.tree, digits) for rate in model.rates)
    return _MODULE.format(
        states=list(variables.states),
        inputs=list(variables.inputs),
        time=first.times[0],
        legend="".join(f"# {sentence!r}\n" for sentence in model.legend()),
        start=first.states[0],
        variables="".join(f"    {names[i]} = {sources[i]}\n" for i in used if names[i] != sources[i]),
        rates="".join(
            f"        {python_expression(tree, names, model.rates[0].primitives)},\n" for tree in trees
        ),
    )


def latex(model: FittedEquations, digits: int | None) -> str:
    bare = model.variables.bare_names
    *symbols, time = (Formula(Variable(column), bare).to_latex() for column in range(len(bare)))
    lines = (
        rf"\frac{{d {symbol}}}{{d {time}}} &= {replace(rate, names=bare).to_latex(digits)}"
        for symbol, rate in zip(symbols, model.rates, strict=False)
    )
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"


FORMATS = {"python": python, "latex": latex}
