"""A formula as MathML, which browsers typeset with no script or download."""

from collections.abc import Sequence
from html import escape

from evoframe.formula.exports.typesetting import FUNCTION_NAMES, scientific, suited, variables
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.text.notation import CaseForms, Notation
from evoframe.formula.text.printing import write
from evoframe.formula.tree import Tree

_BRACKETS = "<mrow><mo>(</mo><mrow>{0}</mrow><mo>)</mo></mrow>"
_INDEXED = '<mrow>{0}<mo stretchy="false">[</mo>{1}<mo stretchy="false">]</mo></mrow>'


def _words(name: str) -> str:
    return f"<mtext>{escape(name)}</mtext>"


def _symbol(letter: str, subscript: str) -> str:
    return f"<msub><mi>{letter}</mi>{_words(subscript)}</msub>" if subscript else f"<mi>{letter}</mi>"


def _function(name: str, arguments: list[str]) -> str:
    inside = "<mo>,</mo>".join(arguments)
    is_tall = "<mfrac>" in inside or "<mtable>" in inside  # Chromium pads any bracket that may stretch
    brackets = _BRACKETS if is_tall else _BRACKETS.replace("<mo>", '<mo stretchy="false">')
    return f"<mi>{FUNCTION_NAMES.get(name, name)}</mi>{brackets.format(inside)}"


NOTATION = Notation(
    "mathml",
    names=lambda names: variables(names, _symbol, _words, _INDEXED),
    number=scientific("<mn>{0}</mn>", "<mn>{0}</mn><mo>×</mo><msup><mn>10</mn><mn>{1}</mn></msup>", "−"),
    pi="<mi>π</mi>",
    brackets=_BRACKETS,
    negative='<mo form="prefix">−</mo>{0}',
    plus="{0}<mo>+</mo>{1}",
    minus="{0}<mo>−</mo>{1}",
    times='{0}<mspace width="0.2em"/>{1}',
    times_number="{0}<mo>·</mo>{1}",
    over="<mfrac><mrow>{0}</mrow><mrow>{1}</mrow></mfrac>",
    power="<msup><mrow>{0}<mrow/></mrow><mrow>{1}</mrow></msup>",  # the empty row marks the base as exposed
    function=_function,
    cases=CaseForms(
        whole='<mrow><mo>{{</mo><mtable columnalign="left">{0}</mtable></mrow>',
        piece='<mtr><mtd>{0}</mtd><mtd><mtext>if</mtext><mspace width="0.4em"/>{1}</mtd></mtr>',
        between="",
        lowest="{0}<mo>≤</mo>{1}",
        middle="{0}<mo>&lt;</mo>{1}<mo>≤</mo>{2}",
        highest="{0}<mo>&gt;</mo>{1}",
    ),
)


def export(tree: Tree, names: Sequence[str], primitives: PrimitiveSet, target: str | None = None) -> str:
    """A `math` element, as an equation if the target's name is given."""
    left = "" if target is None else NOTATION.names([target, *names])[0] + "<mo>=</mo>"
    right = write(tree, names, primitives, suited(NOTATION, tree, names))
    return f'<math displaystyle="true">{left}{right}</math>'
