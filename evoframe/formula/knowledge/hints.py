"""Reads the formulas that a user suggests."""

from collections import Counter
from collections.abc import Sequence

from evoframe.errors import FormulaError
from evoframe.formula.exact import exact_form
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.text.parsing import parse, parse_with_parameters, quote, without_indices
from evoframe.formula.tree import (
    Constant,
    Tree,
    Variable,
    columns_in,
    replace_leaves,
    with_variables,
)
from evoframe.tables.names import bare_name


def read_guess(
    text: str, names: Sequence[str], primitives: PrimitiveSet, others: Sequence[str] = ()
) -> tuple[Tree, tuple[str, ...]]:
    """Like `parse_with_parameters`, but `speed` also stands for the column `speed [m/s]` or `speed (m/s)`.

    `others` are the table's columns that are no inputs. A parameter of such a name is surely a mistake.
    """
    bare = [bare_name(name) for name in names]
    uses = Counter([*bare, *(name for name in names if name not in bare)])
    aliases = {name: column for column, name in enumerate(bare) if uses[name] == 1 and name not in names}
    tree, parameters = parse_with_parameters(text, [*names, *aliases], primitives)
    if ambiguous := [name for name in parameters if name in bare]:
        raise FormulaError(f"in {text!r}, {ambiguous[0]} could be several columns; write `name [unit]`")
    left_out = {bare_name(name) for name in others}
    if meant := next((name for name in parameters if name in left_out), None):
        raise FormulaError(
            f"in {text!r}, {meant} is a column of the table, but not one of the numeric inputs; "
            "make it one, or give the parameter another name"
        )
    spelt = {name.casefold(): name for name in (*left_out, *bare) if len(name) > 2}  # m and M are two things
    if slip := next((name for name in parameters if name.casefold() in spelt), None):
        raise FormulaError(f"in {text!r}, {slip} is no column; did you mean {spelt[slip.casefold()]!r}?")
    places = [*range(len(names)), *aliases.values(), *range(len(names), len(names) + len(parameters))]
    tree = with_variables(tree, [*map(Variable, places)])
    if parameters and min(columns_in(tree)) >= len(names) and not isinstance(tree, Variable):
        raise FormulaError(f"{text!r} uses no column; the columns are {', '.join(map(quote, names[:20]))}")
    return tree, parameters


def read_hint(text: str, names: Sequence[str], primitives: PrimitiveSet, others: Sequence[str] = ()) -> Tree:
    """Names that are not columns are constants to fit."""
    tree, parameters = read_guess(without_indices(text)[0], names, primitives, others)
    if parameters and isinstance(tree, Variable):
        return parse(text, names, primitives)  # a misspelt column, for which the parser has the message
    return replace_leaves(
        tree, lambda leaf: Constant(1.0) if isinstance(leaf, Variable) and leaf.column >= len(names) else leaf
    )


def read_earlier(text: str, names: Sequence[str], primitives: PrimitiveSet) -> Tree:
    """A formula from an earlier fit. Its numbers are fitted again, except the simple ones."""
    return replace_leaves(
        parse(text, names, primitives),
        lambda leaf: Constant(leaf.value) if isinstance(leaf, Constant) and not exact_form(leaf) else leaf,
    )
