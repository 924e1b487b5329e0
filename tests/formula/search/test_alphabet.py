import pytest

from evoframe import FormulaError
from evoframe.formula import Alphabet, parse
from evoframe.formula.primitives import PrimitiveSet

PRIMITIVES = PrimitiveSet(["add", "sub", "mul", "div", "sqrt", "exp", "sin"])


def test_a_tree_is_spelt_depth_first():
    alphabet = Alphabet(PRIMITIVES, "abcde")
    symbols = alphabet.spell(parse("a*b/c + sqrt(d - e)", "abcde"))
    assert alphabet.write(symbols) == "+ / * a b c Q - d e"
    assert alphabet.read("+/*a b c sqrt-d `e`") == symbols


def test_every_column_name_stays_distinct_from_the_functions():
    alphabet = Alphabet(
        PRIMITIVES, ["E", "Q", "sin", "+", "?", "flow rate", "flow_rate", "2nd", "ΔT (°C)", "a`b"]
    )
    symbols = tuple(range(alphabet.size))
    assert alphabet.read(alphabet.write(symbols)) == symbols


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("* E speed", "E could be a function or a column"),
        ("^ speed ?", r"\^ is not among the allowed primitives"),
        ("* sped ?", "did you mean 'speed'"),
    ],
)
def test_unclear_text_is_refused(text, message):
    with pytest.raises(FormulaError, match=message):
        Alphabet(PRIMITIVES, ["E", "speed"]).read(text)
