"""Moves factors into or out of brackets where that shortens a form: `c/sqrt(c^2 - v^2)`, `m*a + m*b`."""

from evoframe.formula import GROUP, Block, Factor, Sum, Term, block, form_size, group
from evoframe_assembly import tuning
from evoframe_assembly.context import Context
from evoframe_assembly.forms import alone

_STRAIGHT_AT_ZERO = {"sin", "tan", "tanh", "asin", "atan"}


def regrouped(terms: Sum, context: Context) -> Sum:
    """An equal form, not yet normalised; `terms` itself if there is nothing to gain."""
    wrapped = Term(factors=(Factor(group(*terms)),)) if len(terms) > 1 else terms[0]
    result = _regrouped_term(wrapped, context)
    return terms if result is wrapped else (result,)


def unbent(terms: Sum, context: Context) -> Sum:
    """Without each function that fitting has flattened, as in `2000*sin(0.0002*x)`; not yet normalised."""

    def straight(factor: Factor) -> Factor:
        base, power, free = factor
        if isinstance(base, int):
            return factor
        is_flat = (
            base.function in _STRAIGHT_AT_ZERO
            and context.log_scale(group(*base.terms)) < tuning.FLAT_LOG_SIZE
        )
        return Factor(
            block(GROUP if is_flat else base.function, *(unbent(a, context) for a in base.arguments)),
            power,
            free,
        )

    return tuple(Term(c, free, tuple(map(straight, factors))) for c, free, factors in terms)


def _regrouped_term(term: Term, context: Context) -> Term:
    outer = {factor.base: factor for factor in term.factors}
    changed = False
    for base, power, free in term.factors:
        if not isinstance(base, Block) or outer.get(base) != (base, power, free):
            continue
        if base.function == GROUP:
            inside = [_regrouped_term(inner, context) for inner in base.terms]
            arguments = [tuple(inside if free else _exchange(outer, inside, power, context))]
        else:
            arguments = [regrouped(argument, context) for argument in base.arguments]
        if tuple(arguments) != base.arguments:
            del outer[base]
            new = block(base.function, *arguments)
            like = outer.get(new, Factor(new, 0.0))
            outer[new], changed = Factor(new, power + like.power, free or like.free), True
    return Term(term.coefficient, term.free, tuple(outer.values())) if changed else term


def _exchange(
    outer: dict[int | Block, Factor], terms: list[Term], power: float, context: Context
) -> list[Term]:
    """Shift each base between a group's terms and the `outer` factors, which are changed in place."""
    inner = [{factor.base: factor for factor in term.factors} for term in terms]
    for base in dict.fromkeys(base for factors in inner for base in factors):
        holders = [factors.get(base, Factor(base, 0.0)) for factors in (outer, *inner)]
        positive = isinstance(base, int) and context.positive[base]
        if any(factor.free for factor in holders) or not (positive or float(power).is_integer()):
            continue
        outside, *inside = (factor.power for factor in holders)
        weight = 1 if isinstance(base, int) else 1 + form_size(alone(base))
        options = [(outside + s * power, [p - s for p in inside]) for s in (0.0, *inside, -outside / power)]
        best = min(
            options,
            key=lambda option: _length(option[0], weight) + sum(_length(p, weight) for p in option[1]),
        )
        if best is not options[0]:
            for factors, new in zip((outer, *inner), (best[0], *best[1]), strict=True):
                factors[base] = Factor(base, new)
    return [
        Term(t.coefficient, t.free, tuple(factors.values())) for t, factors in zip(terms, inner, strict=True)
    ]


def _length(power: float, weight: float) -> float:
    if not power:
        return 0.0
    return (
        weight
        + tuning.DIVISOR_LENGTH * (power < 0)
        + tuning.POWER_LENGTH * (abs(power) != 1)
        + (not float(power).is_integer())
    )
