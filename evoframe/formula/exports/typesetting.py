"""What LaTeX and MathML share: how mathematics names its variables and functions, and writes numbers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from evoframe.formula.text.notation import Binding, Notation, Written, shortest_decimal
from evoframe.formula.text.parsing import Indexed
from evoframe.formula.tree import Tree, columns_in

FUNCTION_NAMES = {"log": "ln", "asin": "arcsin", "acos": "arccos", "atan": "arctan"}
GREEK = {
    unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA").lower(): letter
    for letter in "αβγδεζηθικλμνξρστυφχψω"  # without pi, which would read as the number
}
GREEK |= {name.title(): letter.upper() for name, letter in GREEK.items() if letter in "γδθλξσφψω"}
_DERIVATIVE = re.compile(r"d(\w|\(.+\))/d(\w|\(.+\))")
_SYMBOL = re.compile(rf"({'|'.join(GREEK)}|[A-Za-z{''.join(GREEK.values())}])(?:_([A-Za-z0-9]+)|([0-9]+))?")


def variables(
    names: Sequence[str], symbol: Callable[[str, str], str], words: Callable[[str], str], indexed: str
) -> list[str]:
    """`theta_0` becomes a letter with a subscript. Any other name, or one that would clash, stays words."""
    bare = [name.constant if isinstance(name, Indexed) else name for name in names]
    matches = [_SYMBOL.fullmatch(name) for name in bare]
    parts = [match and (GREEK.get(match[1], match[1]), match[2] or match[3] or "") for match in matches]
    uses = Counter(parts)
    written = [
        symbol(*part) if part and uses[part] == 1 else words(_unmistakable(name))
        for name, part in zip(bare, parts, strict=True)
    ]
    return [
        indexed.format(text, words(name.column)) if isinstance(name, Indexed) else text
        for name, text in zip(names, written, strict=True)
    ]


def _unmistakable(name: str) -> str:
    """A column called `a-b` must not read as part of the formula. A unit such as `[m/s]` would not."""
    if _DERIVATIVE.fullmatch(name):
        return name
    return f"({name})" if re.search(r"[-+*/^=]", re.sub(r"\[.*?\]|\(.*?\)", "", name)) else name


def suited(notation: Notation, tree: Tree, names: Sequence[str]) -> Notation:
    """Letters side by side are a product, but words need a dot between them."""
    has_words = not all(_SYMBOL.fullmatch(names[column]) for column in columns_in(tree))
    return replace(notation, times=str(notation.times_number)) if has_words else notation


def scientific(plain: str, times_ten_to: str, minus: str = "-") -> Callable[[float], Written]:
    """Numbers from two templates, for `2.5` and for `2.5e-7`."""

    def number(value: float) -> Written:
        mantissa, _, exponent = shortest_decimal(value).text.partition("e")
        if exponent:
            return Written(times_ten_to.format(mantissa, exponent.replace("-", minus)), Binding.PRODUCT)
        return Written(plain.format(mantissa))

    return number
