"""A formula as text for `sympy.sympify`. Writing it does not load SymPy."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from evoframe.encodings import Encoding
from evoframe.formula.algebra.shielding import shielded
from evoframe.formula.lookups import Lookup
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.text.notation import Notation
from evoframe.formula.text.printing import write
from evoframe.formula.tree import Tree, columns_in

_SURELY_FREE = re.compile(r"[a-z](_?[0-9]+)?")  # SymPy has its own E, N, gamma, test and hundreds more
_SYMPY = Notation(
    "sympy",
    names=lambda names: [name if _SURELY_FREE.fullmatch(name) else f"Symbol({name!r})" for name in names],
    power="{0}**{1}",
    function=None,
)


def export(
    tree: Tree,
    names: Sequence[str],
    primitives: PrimitiveSet,
    encoded: Mapping[int, Encoding],
    lookups: Sequence[Lookup],
) -> str:
    legend = "".join(f"  # {names[i]!r} is {encoded[i].meaning}" for i in columns_in(tree) if i in encoded)
    symbols = list(_SYMPY.names(names))
    for lookup in lookups:
        subject, pairs = symbols[lookup.column], zip(lookup.values, lookup.codes, strict=True)
        pieces = "".join(f"({value!r}, Eq({subject}, {code:.17g})), " for value, code in pairs)
        symbols.append(f"Piecewise({pieces}({lookup.typical!r}, True))")
    codes = {names[each.column]: dict(zip(each.labels, each.codes, strict=True)) for each in lookups}
    legend += "".join(f"  # {name!r} stands for {own!r}" for name, own in codes.items())
    tree, primitives = shielded(tree, primitives)
    return write(tree, names, primitives, replace(_SYMPY, names=lambda _: symbols)) + legend
