"""A formula for LaTeX's mathematics mode, with amsmath."""

from collections.abc import Mapping, Sequence

from evoframe.encodings import Encoding
from evoframe.formula.exports.typesetting import FUNCTION_NAMES, GREEK, scientific, suited, variables
from evoframe.formula.lookups import Lookup
from evoframe.formula.primitives import OPCODES, PrimitiveSet
from evoframe.formula.text.notation import CaseForms, Notation
from evoframe.formula.text.printing import write
from evoframe.formula.tree import Constant, Tree, Variable, columns_in
from evoframe.tables.names import split_header, without_units

_ESCAPES = {special: f"\\{special}" for special in " #$%&_{}"}
_ESCAPES |= {letter: f"\\{name}{{}}" for name, letter in GREEK.items()}
_ESCAPES |= {"\\": r"\backslash{}", "^": r"\hat{\ }", "~": r"{\sim}", "°": r"{}^{\circ}", "π": r"\pi{}"}


def _character(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    if character.isascii() and character.isalnum():
        return character
    return rf"\text{{{character if character.isprintable() else '?'}}}"


def _words(name: str) -> str:
    return rf"\mathrm{{{''.join(map(_character, name))}}}"


def _symbol(letter: str, subscript: str) -> str:
    lowered = _words(subscript) if len(subscript) > 1 and not subscript.isdigit() else subscript
    return _character(letter).removesuffix("{}") + (f"_{{{lowered}}}" if subscript else "")


def _function(name: str, arguments: list[str]) -> str:
    command = (
        f"\\{FUNCTION_NAMES.get(name, name)}" if name in OPCODES else rf"\operatorname{{{_words(name)}}}"
    )
    return rf"{command}\left({', '.join(arguments)}\right)"


_LATEX = Notation(
    "latex",
    names=lambda names: variables(names, _symbol, _words, "{0}[{1}]"),
    number=scientific("{0}", r"{0} \times 10^{{{1}}}"),
    pi=r"\pi",
    brackets=r"\left({0}\right)",
    times=r"{0} \, {1}",
    times_number=r"{0} \cdot {1}",
    over=r"\frac{{{0}}}{{{1}}}",
    power="{0}^{{{1}}}",
    function=_function,
    cases=CaseForms(
        whole=r"\begin{{cases}} {0} \end{{cases}}",
        piece=r"{0} & \text{{if }} {1}",
        between=r" \\ ",
        lowest=r"{0} \le {1}",
        middle=r"{0} < {1} \le {2}",
    ),
)


def export(
    tree: Tree,
    names: Sequence[str],
    primitives: PrimitiveSet,
    encoded: Mapping[int, Encoding],
    lookups: Sequence[Lookup],
) -> str:
    """Columns stand without their units, which follow the formula."""
    symbols = [*without_units(names), *(lookup.name for lookup in lookups)]
    notation = suited(_LATEX, tree, symbols)
    meanings = {
        i: rf"\text{{ in }} {_words(unit)}"
        for i, name in enumerate(names)
        if symbols[i] != name and (unit := split_header(name)[1])
    }
    meanings |= {i: rf"\text{{ {encoding.meaning}}}" for i, encoding in encoded.items()}
    legend = [
        rf"\quad ({write(Variable(i), symbols, primitives, notation)} {meanings[i]})"
        for i in columns_in(tree)
        if i in meanings
    ]
    return " ".join([write(tree, symbols, primitives, notation), *legend, *map(_cases, lookups)])


def _cases(lookup: Lookup) -> str:
    values = (write(Constant(value), (), notation=_LATEX) for value in (*lookup.values, lookup.typical))
    labels = *map(_words, lookup.labels), r"\text{otherwise}"
    rows = r" \\ ".join(f"{value} & {label}" for value, label in zip(values, labels, strict=True))
    return rf"\quad {_LATEX.names([lookup.name])[0]} = \begin{{cases}} {rows} \end{{cases}}"
