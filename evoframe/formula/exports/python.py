"""A formula as a Python module that needs only NumPy."""

import keyword
from collections.abc import Mapping, Sequence

from evoframe.encodings import Encoding, Labels
from evoframe.formula.lookups import Lookup
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.text.notation import Notation, floating_point
from evoframe.formula.text.printing import write
from evoframe.formula.tree import Tree, columns_in

_MODULE = '''\
import numpy as np

COLUMNS = [{columns}]
{lookups}{encoder}

def predict(X):
    """A value for each row of X: an array with COLUMNS in that order, or a data frame."""
    X = np.ma.asarray({frame} if hasattr(X, "columns") else X, dtype=float).filled(np.nan)
    if X.shape[1:] != np.shape(COLUMNS):
        raise ValueError(f"X needs rows of the columns {{COLUMNS}}, and has the shape {{X.shape}}")
{variables}    return {value}
'''
_LOOKUPS = """# For each constant that varies: its value by the group's number, and that for a new group.
_GROUPS = [
{tables}]


def _by_group(codes, values, typical):
    return np.array([values.get(code, typical if code == code else code) for code in codes.tolist()])
"""
_ENCODER = '''

def _numbers(frame):
    """The columns as the formula takes them. An array holds these numbers already."""
    X = [np.asarray(frame[name]) for name in COLUMNS]
    if any(X[i].dtype.kind in "fiu" for i in {encoded}):
        raise ValueError("the frame has numbers in a column that was fitted without them")
{lines}    return np.column_stack(X)
'''


def python_identifiers(names: Sequence[str], sources: Sequence[str], reserved: Sequence[str]) -> list[str]:
    """A column keeps its name if that is safe as a variable; otherwise its source stands in for it."""

    def is_safe(name: str) -> bool:
        is_plain = name.isascii() and name.isidentifier() and not name.startswith("_")
        return is_plain and not keyword.iskeyword(name) and name not in ("np", *reserved)

    return [name if is_safe(name) else source for name, source in zip(names, sources, strict=True)]


_RESERVED = ("X", "float", "hasattr", "COLUMNS", "ValueError")
_PYTHON = Notation("python", list, floating_point, pi="np.pi", power="{0}**{1}", function=None)


def python_expression(tree: Tree, variables: Sequence[str], primitives: PrimitiveSet) -> str:
    """`variables` are Python already, as `python_identifiers` gives them."""
    return write(tree, variables, primitives, _PYTHON)


def _table(lookup: Lookup) -> str:
    values = dict(zip(lookup.codes, lookup.values, strict=True))
    return f"    # {str(lookup.name)!r}\n    ({values}, {lookup.typical!r}),\n"


def export(
    tree: Tree,
    names: Sequence[str],
    primitives: PrimitiveSet,
    encoded: Mapping[int, Encoding],
    lookups: Sequence[Lookup],
) -> str:
    variables = python_identifiers(names, [f"X[:, {column}]" for column in range(len(names))], _RESERVED)
    by_group = [f"_by_group(X[:, {each.column}], *_GROUPS[{place}])" for place, each in enumerate(lookups)]
    value, used = python_expression(tree, [*variables, *by_group], primitives), columns_in(tree)
    dated = [i for i, encoding in encoded.items() if not isinstance(encoding, Labels)]
    lines = [
        f"    # {names[i]!r} is {encoding.meaning}.\n    X[{i}] = {encoding.in_python(f'X[{i}]')}\n"
        for i, encoding in encoded.items()
    ]
    return _MODULE.format(
        encoder=_ENCODER.format(lines="".join(lines), encoded=dated) if lines else "",
        lookups=_LOOKUPS.format(tables="".join(map(_table, lookups))) if lookups else "",
        frame="_numbers(X)" if lines else "X[COLUMNS]",
        columns=", ".join(map(repr, names)),
        variables="".join(
            f"    {names[i]} = X[:, {i}]\n" for i in used if i < len(names) and variables[i] == names[i]
        ),
        value=value if used else f"np.full(len(X), {value})",
    )
