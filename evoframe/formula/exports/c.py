"""A formula as a C function, which also compiles as C++."""

import math
from collections.abc import Mapping, Sequence

from evoframe.encodings import Encoding
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.text.notation import Notation, floating_point
from evoframe.formula.text.printing import write
from evoframe.formula.tree import Tree, columns_in

_SOURCE = """\
#include <math.h>

{legend}double predict(const double x[])
{{
{unused}    return {value};
}}
"""
_C = Notation(
    "c",
    names=lambda names: [f"x[{column}]" for column in range(len(names))],
    number=floating_point,
    pi=repr(math.pi),  # M_PI is not standard C
    power="pow({0}, {1})",
    function=None,
)


def export(
    tree: Tree, names: Sequence[str], primitives: PrimitiveSet, encoded: Mapping[int, Encoding]
) -> str:
    meanings = {column: f", {encoding.meaning}" for column, encoding in encoded.items()}
    return _SOURCE.format(
        # In quotes and with line breaks escaped, a name cannot leave its comment.
        legend="".join(
            f"// x[{column}] is {name!r}{meanings.get(column, '')}\n" for column, name in enumerate(names)
        ),
        unused="" if columns_in(tree) else "    (void)x;\n",
        value=write(tree, names, primitives, _C),
    )
