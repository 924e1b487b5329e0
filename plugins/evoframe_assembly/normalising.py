"""Brings a form to one spelling: no needless brackets, like terms and factors merged, all in order.

The rules take bases to be positive. Where that is wrong, the result scores badly and is dropped.
"""

import math

from evoframe.formula import STANDARD
from evoframe_assembly.forms import GROUP, Block, Factor, Sum, Term, block

_ODD = {"sin", "tan", "tanh", "asin", "atan", "cbrt"}
_WAVES = ("sin", "cos")
_HIGHEST_POWER = 60
_EVEN = {"cos", "abs"}


def normal(terms: Sum) -> Sum:
    """Raises ArithmeticError if a number leaves the range of floats."""
    merged: dict[tuple[Factor, ...], Term] = {}
    for term in terms:
        for part in _spliced(_normal_term(term)):
            if like := merged.get(part.factors):
                part = Term(like.coefficient + part.coefficient, like.free or part.free, part.factors)
            merged[part.factors] = part
    kept = [term for term in merged.values() if term.coefficient]
    return tuple(sorted(kept, key=_term_order) if len(kept) > 1 else kept)


def _normal_term(term: Term) -> Term:
    coefficient, free, factors = term
    powers: dict[int | Block, Factor] = {}
    exponent: list[Term] = []
    pending = list(factors)
    while pending:
        base, power, loose = factor = pending.pop()
        if not power:
            continue
        if not abs(power) <= _HIGHEST_POWER:
            raise ArithmeticError
        if isinstance(base, Block):
            if base.function == "exp":
                for c, fitted, rest in base.terms:
                    match rest:
                        case (Factor(Block(function="log") as logarithm, 1, False),):
                            pending.append(Factor(block(GROUP, logarithm.terms), c * power, fitted or loose))
                        case _:
                            exponent.append(Term(c * power, fitted or loose, rest))
                continue
            outside, inside = _normal_block(base, power, free)
            coefficient *= outside.coefficient**power
            free = free or outside.free or (loose and outside.coefficient != 1)
            pending += [Factor(b, p * power, fitted or loose) for b, p, fitted in outside.factors]
            if inside is None:
                continue
            base = inside
            factor = Factor(base, power, loose)
        if like := powers.pop(base, None):
            factor = Factor(base, like.power + power, like.free or loose)
        if factor.power:
            powers[base] = factor
    if exponent and (inner := normal(tuple(exponent))):
        if not inner[0].factors:
            coefficient, free, inner = coefficient * math.exp(inner[0].coefficient), True, inner[1:]
        if inner:
            merged = block("exp", inner)
            powers[merged] = Factor(merged)
    if not math.isfinite(coefficient):
        raise ArithmeticError
    return Term(coefficient, free, tuple(sorted(powers.values(), key=_factor_order)))


def _normal_block(base: Block, power: float, scalable: bool) -> tuple[Term, Block | None]:
    """The block as a term that can leave its brackets, times the block that stays, if any."""
    function, arguments = base.function, [normal(argument) or (Term(0.0),) for argument in base.arguments]
    terms, whole = arguments[0], float(power).is_integer()
    lead = terms[0]
    if function == GROUP:
        if len(terms) == 1 and (whole or lead.coefficient > 0):
            return lead, None
        if scalable and lead.coefficient:  # the outer coefficient takes the group's scale
            scale = lead.coefficient if whole else abs(lead.coefficient)
            others = (Term(c / scale, fitted or lead.free, factors) for c, fitted, factors in terms[1:])
            return Term(scale), block(GROUP, (Term(lead.coefficient / scale, False, lead.factors), *others))
    elif function in STANDARD and not any(term.factors for terms in arguments for term in terms):
        value = float(STANDARD[function].value(*(terms[0].coefficient for terms in arguments)))
        if not (value > 0 or whole):
            raise ArithmeticError
        return Term(value, True), None
    elif function in _WAVES and not lead.factors and abs(lead.coefficient) > 0.8 and whole:
        return _phase_reduced(function, terms, power, scalable)
    elif terms[-1].coefficient < 0 and (function in _EVEN or (function in _ODD and whole)):
        flipped = tuple(Term(-c, fitted, factors) for c, fitted, factors in terms)
        return Term(-1.0 if function in _ODD else 1.0), block(function, flipped)
    elif (
        function == "log"
        and len(terms) == 1
        and lead.coefficient > 0
        and scalable
        and whole
        and abs(lead.factors[0].power) > 1e-3 * max(abs(f.power) for f in lead.factors)
    ):
        scale, loose = lead.factors[0][1:]
        factors = tuple(
            Factor(b, p / scale, bool(i) and (f or loose)) for i, (b, p, f) in enumerate(lead.factors)
        )
        return Term(scale), block("log", (Term(lead.coefficient ** (1 / scale), lead.free, factors),))
    return Term(), block(function, *arguments)


def _phase_reduced(function: str, terms: Sum, power: float, scalable: bool) -> tuple[Term, Block | None]:
    """`sin(x + pi/2)` is `cos(x)`: with the phase near 0, snapping can drop it."""
    quarters, phase = divmod(terms[0].coefficient + math.pi / 4, math.pi / 2)
    half_turns, wave = divmod(int(quarters) + _WAVES.index(function), 2)
    shifted = block(_WAVES[wave], (Term(phase - math.pi / 4, True), *terms[1:]))
    outside, inside = _normal_block(shifted, power, scalable)
    return Term(-outside.coefficient if half_turns % 2 else outside.coefficient), inside


def _spliced(term: Term) -> Sum:
    """`c*(a + b)` loses its brackets, unless that would turn one fitted number into several."""
    if len(term.factors) == 1:
        base, power, loose = term.factors[0]
        if isinstance(base, Block) and base.function == GROUP and power == 1 and not loose:
            plain = not term.free and abs(term.coefficient) == 1
            if plain or sum(not inner.free for inner in base.terms) <= 1:
                return tuple(Term(c * term.coefficient, f or term.free, rest) for c, f, rest in base.terms)
    return (term,)


def _factor_order(factor: Factor) -> int:
    return factor.base if isinstance(factor.base, int) else factor.base.skeleton


def _term_order(term: Term) -> tuple[int, list[tuple[int, float]]]:
    return len(term.factors), [(_factor_order(factor), factor.power) for factor in term.factors]
