"""The ways in which a fragment bends a power product `u`: `1 + u`, `exp(u)`, `sin(u)` and so on."""

from collections.abc import Callable
from typing import NamedTuple

from evoframe.formula import Factor, PrimitiveSet, Term, block, group
from evoframe_assembly.forms import ONE

_SPELT_AS_POWERS = {"square", "sqrt", "cbrt"}


class Bend(NamedTuple):
    build: Callable[[Term], Factor]
    needs: tuple[str, ...]
    weight: float
    """How often it is drawn."""
    nats: float
    sizes: tuple[float, float]
    """The range of typical sizes of `u` in which the bend shows."""
    negative: float = 0.0
    """The chance of a minus sign."""


def _function(name: str) -> Callable[[Term], Factor]:
    return lambda u: Factor(block(name, (u,)))


def _exp(u: Term) -> Term:
    return Term(factors=(Factor(block("exp", (u,))),))


PLAIN = Bend(lambda u: Factor(group(u)), (), 0.0, 0.0, (1, 1))

_BENDS = (
    Bend(lambda u: Factor(group(ONE, u)), (), 20, 2, (0.05, 5), 0.5),
    Bend(lambda u: Factor(group(ONE, u), -1.0), ("div",), 5, 2.5, (0.05, 5), 0.3),
    Bend(lambda u: Factor(group(ONE, u), 0.5), ("sqrt",), 3, 4, (0.05, 5), 0.3),
    Bend(_function("exp"), ("exp",), 8, 3, (0.1, 10), 0.7),
    Bend(lambda u: Factor(group(Term(-1.0), _exp(u))), ("exp",), 3, 5, (0.1, 5), 0.5),
    Bend(lambda u: Factor(group(ONE, _exp(u)), -1.0), ("exp", "div"), 2, 5, (0.3, 5), 0.5),
    Bend(_function("sin"), ("sin",), 10, 3.5, (0.3, 20)),
    Bend(_function("cos"), ("cos",), 10, 3.5, (0.3, 20)),
    Bend(_function("log"), ("log",), 2, 3, (0.3, 3)),
    Bend(lambda u: Factor(block("log", (ONE, u))), ("log",), 2, 5, (0.3, 10)),
    Bend(_function("tanh"), ("tanh",), 3, 4, (0.3, 3)),
)


def bends_for(primitives: PrimitiveSet) -> list[Bend]:
    """PLAIN first. A function of one argument without a bend of its own is simply applied to `u`."""
    known = {name for bend in _BENDS for name in bend.needs} | _SPELT_AS_POWERS
    others = [p for p in primitives if p.arity == 1 and p.name not in known]
    return [
        PLAIN,
        *(bend for bend in _BENDS if all(name in primitives for name in bend.needs)),
        *(
            Bend(_function(p.name), (), 4 if p in primitives.custom else 1, 1 + p.cost, (0.1, 3))
            for p in others
        ),
    ]
