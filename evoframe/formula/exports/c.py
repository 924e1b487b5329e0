"""A formula as a C function, which also compiles as C++."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import starmap

from evoframe.encodings import Encoding
from evoframe.formula.lookups import Lookup
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.text.notation import Notation, floating_point
from evoframe.formula.text.printing import write
from evoframe.formula.tree import Tree, columns_in

_SOURCE = """\
#include <math.h>

{lookups}{legend}double predict(const double x[])
{{
{unused}    return {value};
}}
"""
_LOOKUP = """\
static double by_group_{place}(double code)
{{
    static const double codes[] = {{{codes}}};
    static const double values[] = {{{values}}};
    for (int i = 0; i < {count}; i++)
        if (codes[i] == code)
            return values[i];
    return isnan(code) ? code : {typical!r};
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
    tree: Tree,
    names: Sequence[str],
    primitives: PrimitiveSet,
    encoded: Mapping[int, Encoding],
    lookups: Sequence[Lookup],
) -> str:
    meanings = {column: f", {encoding.meaning}" for column, encoding in encoded.items()}
    for lookup in lookups:
        listed = ", ".join(
            f"{code:.17g} for {label!r}" for code, label in zip(lookup.codes, lookup.labels, strict=True)
        )
        meanings[lookup.column] = f": {listed}; any other number for a new group"
    values = [f"by_group_{place}(x[{lookup.column}])" for place, lookup in enumerate(lookups)]
    notation = replace(_C, names=lambda _: [*_C.names(names), *values])
    return _SOURCE.format(
        # In quotes and with line breaks escaped, a name cannot leave its comment.
        legend="".join(
            f"// x[{column}] is {name!r}{meanings.get(column, '')}\n" for column, name in enumerate(names)
        ),
        lookups="".join(starmap(_function, enumerate(lookups))),
        unused="" if columns_in(tree) else "    (void)x;\n",
        value=write(tree, names, primitives, notation),
    )


def _function(place: int, lookup: Lookup) -> str:
    codes, values = (", ".join(map(repr, numbers)) for numbers in (lookup.codes, lookup.values))
    return _LOOKUP.format(
        place=place, codes=codes, values=values, count=len(lookup.codes), typical=lookup.typical
    )
