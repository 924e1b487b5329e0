"""Splits the text of differential equations into each state's order and right-hand side."""

import re

from evoframe import (
    FormulaError,
)
from evoframe.formula import (
    split_header,
)
from evoframe_rates.variables import Variables

_LEFT_SIDE = re.compile(
    r"\s*(?:d(?P<twice>\^?2|²)? ?\(?(?P<name>.+?)\)? ?/ ?d.+|(?P<primed>.+?) ?(?P<primes>''|'|\"|′′|′|″))\s*"
)


def sides_of(text: str, table: Variables) -> dict[str, tuple[int, str]]:
    """The order and the right-hand side of each state's equation."""
    headers, sides = {split_header(name)[0]: name for name in table.measured}, {}
    spelt = {known.casefold(): known for known in headers if len(known) > 2}
    equations = [part for part in re.split(r"[;\n]", text) if part.strip()]
    if len(equations) == len(table.measured) == 1 and "=" not in text:
        return {table.measured[0]: (1, text)}
    for equation in equations:
        left, _, right = equation.partition("=")
        if not (right and (match := _LEFT_SIDE.fullmatch(left))):
            raise FormulaError(
                f"write each equation as x' = ..., x'' = ... or dx/dt = ..., not {equation.strip()!r}"
            )
        name = (match["name"] or match["primed"]).strip("`")
        name = headers.get(name, name)
        if name in sides or name in (table.time, table.group, *table.inputs):
            raise FormulaError(f"{name!r} cannot have {'two equations' if name in sides else 'an equation'}")
        if name not in table.measured and name.casefold() in spelt:
            raise FormulaError(f"{name} is no column; did you mean {spelt[name.casefold()]!r}?")
        sides[name] = 2 if match["twice"] or match["primes"] not in (None, "'", "′") else 1, right
    return sides
