"""A formula as text for `sympy.sympify`. Writing it does not load SymPy."""

import re
from collections.abc import Mapping, Sequence

from evoframe.encodings import Encoding
from evoframe.formula.algebra.shielding import shielded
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
    tree: Tree, names: Sequence[str], primitives: PrimitiveSet, encoded: Mapping[int, Encoding]
) -> str:
    legend = "".join(f"  # {names[i]!r} is {encoded[i].meaning}" for i in columns_in(tree) if i in encoded)
    tree, primitives = shielded(tree, primitives)
    return write(tree, names, primitives, _SYMPY) + legend
