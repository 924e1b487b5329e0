"""What the printer needs to know about a language, and ordinary notation as the default."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from evoframe.formula.text.parsing import quote


class Binding(IntEnum):
    """How tightly a piece of text holds together."""

    CASES = -1
    SUM = 0
    PRODUCT = 1
    POWER = 2
    ATOM = 3


class Written(NamedTuple):
    text: str
    binding: Binding = Binding.ATOM


def shortest_decimal(value: float) -> Written:
    """The shortest text that reads back as `value`: `2`, `0.5`, `3e-7`, `1.5e11`."""
    mantissa, exponent = f"{value:.16e}".split("e")
    plain = re.sub(r"e\+?(-?)0*", r"e\1", repr(value).removesuffix(".0"))
    if plain.isdigit() and plain.endswith("0000") and value >= 1e6:
        return Written(f"{mantissa.rstrip('0').rstrip('.')}e{int(exponent)}")
    return Written(plain)


def floating_point(value: float) -> Written:
    """Never an integer, for languages in which `1/3` is 0 or `10**30` is no float."""
    text = shortest_decimal(value).text
    return Written(f"{text}.0" if text.isdigit() else text)


class CaseForms(NamedTuple):
    """Templates for a formula in pieces."""

    whole: str = "{0}"
    piece: str = "{0} if {1}"
    between: str = "; "
    lowest: str = "{0} <= {1}"
    middle: str = "{0} < {1} <= {2}"
    highest: str = "{0} > {1}"


@dataclass(frozen=True)
class Notation:
    """Templates for `str.format`. The printer brackets an argument only where its slot is not enclosed."""

    language: str = "text"
    """The key of a primitive's own template in `Primitive.forms`."""
    names: Callable[[Sequence[str]], Sequence[str]] = lambda names: [quote(name) for name in names]
    number: Callable[[float], Written] = shortest_decimal
    pi: str = "pi"
    brackets: str = "({0})"
    negative: str = "-{0}"
    plus: str = "{0} + {1}"
    minus: str = "{0} - {1}"
    times: str = "{0}*{1}"
    times_number: str | None = None
    """Replaces `times` before a number, for a language that multiplies by juxtaposition."""
    over: str = "{0}/{1}"
    power: str = "{0}^{1}"
    function: Callable[[str, list[str]], str] | None = lambda name, arguments: (
        f"{name}({', '.join(arguments)})"
    )
    """Writes a primitive that has no template; None where the language could not run the result."""
    cases: CaseForms | None = None
    """Without these, `where` is written like any other primitive."""
    max_length: int = 1_000_000

    def fill(self, template: str, *arguments: tuple[Written, Binding]) -> str:
        """Put arguments in their slots, bracketing each that binds less tightly than it must."""
        exposed = _exposed_slots(template)
        return template.format(
            *(
                self.brackets.format(argument.text)
                if slot in exposed and argument.binding < needed
                else argument.text
                for slot, (argument, needed) in enumerate(arguments)
            )
        )


_ENCLOSED_SLOT = re.compile(r"(?:[(\[{,|]|\w>) ?\{\d+\}(?= ?(?:[)\]},]|\\right|</))")
_TAG_OR_INNERMOST_GROUP = re.compile(r"</?m\w+[^>]*>|\([^()]*\)|\{[^{}]*\}")


@cache
def _exposed_slots(template: str) -> set[int]:
    return {int(slot) for slot in re.findall(r"\{(\d+)\}", _ENCLOSED_SLOT.sub("", template))}


@cache
def binding_of(template: str) -> Binding:
    """A template is an atom if no operator stands outside its brackets."""
    outside, groups = _TAG_OR_INNERMOST_GROUP.subn("", template)
    if groups:
        return binding_of(outside)
    return Binding.SUM if re.search(r"[-+*/^%?<>=&]| (if|and|or) ", template) else Binding.ATOM


TEXT = Notation()
READABLE = Notation(cases=CaseForms())
