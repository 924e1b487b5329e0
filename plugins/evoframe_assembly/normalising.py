"""The core's normal form, with the further rules that suit a search.

They take bases to be positive: where that is wrong, the result scores badly and is dropped. And they leave no
two fitted numbers that do one job, such as a scale inside a bracket and another outside it.
"""

import math
from collections.abc import Iterable
from contextlib import suppress

from evoframe.formula import GROUP, Algebra, Block, Factor, Sum, Term, block, bracketed, group
from evoframe_assembly import tuning

_WAVES = ("sin", "cos")


class SearchAlgebra(Algebra):
    def normal_term(self, term: Term) -> Term:
        """With one `exp` at most, which holds no constant and no logarithm."""
        term = super().normal_term(term)
        others: list[Factor] = []
        exponent: list[Term] = []
        is_plain = True
        for factor in term.factors:
            base, power, loose = factor
            if not abs(power) <= tuning.HIGHEST_POWER:
                raise ArithmeticError
            if isinstance(base, int) or base.function != "exp":
                others.append(factor)
                continue
            is_plain &= power == 1 and not loose and not exponent and bool(base.terms[0].factors)
            for coefficient, free, factors in base.terms:
                match factors:
                    case (Factor(Block("log", (inside,)), 1, False),):
                        others.append(Factor(group(*inside), coefficient * power, free or loose))
                        is_plain = False
                    case _:
                        exponent.append(Term(coefficient * power, free or loose, factors))
        if is_plain:
            return term
        constants, rest = (
            [t.coefficient for t in exponent if not t.factors],
            [t for t in exponent if t.factors],
        )
        others += [Factor(block("exp", tuple(rest)))] if rest else []
        coefficient = term.coefficient * math.exp(sum(constants))
        return self.normal_term(Term(coefficient, term.free or bool(constants), tuple(others)))

    def normal_block(
        self, base: Block, power: float, loose: bool, scalable: bool
    ) -> tuple[Term, Block | None]:
        outside, inside = super().normal_block(base, power, loose, scalable)
        if inside is None:
            return outside, None
        lead, whole, moved = inside.terms[0], float(power).is_integer(), None
        if inside.function == GROUP and scalable and lead.coefficient:
            moved = _without_scale(inside.terms, lead.coefficient if whole else abs(lead.coefficient))
        elif inside.function in _WAVES and whole and not lead.factors and abs(lead.coefficient) > math.pi / 4:
            sign, wave = _with_least_phase(inside)
            turned, inside = self.normal_block(wave, power, loose, scalable)
            return turned._replace(coefficient=outside.coefficient * sign * turned.coefficient), inside
        elif inside.function == "log" and whole and scalable and len(inside.terms) == 1:
            moved = _without_power(lead)
        return (outside, inside) if moved is None else (Term(outside.coefficient * moved[0]), moved[1])

    def spreads(self, term: Term, power: float, loose: bool) -> bool:
        return float(power).is_integer() or term.coefficient > 0

    def opens(self, term: Term, before: Sum, after: Sum) -> bool:
        """Unless that would turn one fitted number into several."""
        is_sign = not term.free and abs(term.coefficient) == 1
        return is_sign or sum(not inner.free for inner in bracketed(term)) <= 1


normal = SearchAlgebra().normal


def normals(forms: Iterable[Sum]) -> list[Sum]:
    """Each normal form once, without those that vanish or overflow."""
    found = {}
    for form in forms:
        with suppress(ArithmeticError):
            found[normal(form)] = True
    return list(filter(None, found))


def _without_scale(terms: Sum, scale: float) -> tuple[float, Block] | None:
    lead = terms[0]
    if scale == 1 and not lead.free:
        return None
    others = (Term(c / scale, fitted or lead.free, factors) for c, fitted, factors in terms[1:])
    return scale, group(*normal((Term(lead.coefficient / scale, False, lead.factors), *others)))


def _with_least_phase(wave: Block) -> tuple[float, Block]:
    """`sin(x + pi/2)` is `cos(x)`: with the phase near 0, snapping can drop it."""
    quarters, phase = divmod(wave.terms[0].coefficient + math.pi / 4, math.pi / 2)
    half_turns, kind = divmod(int(quarters) + _WAVES.index(wave.function), 2)
    return (-1.0) ** (half_turns % 2), block(
        _WAVES[kind], normal((Term(phase - math.pi / 4, True), *wave.terms[1:]))
    )


def _without_power(term: Term) -> tuple[float, Block] | None:
    """`log(c*x^p*y^q)` is `p*log(d*x*y^r)`."""
    (_, scale, loose), largest = term.factors[0], max(abs(factor.power) for factor in term.factors)
    if term.coefficient < 0 or abs(scale) < tuning.NEGLIGIBLE_POWER * largest or (scale == 1 and not loose):
        return None
    factors = (Factor(b, p / scale, bool(i) and (f or loose)) for i, (b, p, f) in enumerate(term.factors))
    if not (inside := normal((Term(term.coefficient ** (1 / scale), term.free, tuple(factors)),))):
        raise ArithmeticError
    return scale, block("log", inside)
