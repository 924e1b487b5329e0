"""The pieces that fragments are multiplied from: columns, small expressions, and the MHC set."""

import json
import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from evoframe import Array, Floats, Memory
from evoframe.formula import GROUP, Block, Factor, Sum, Term, block, group
from evoframe_assembly import tuning
from evoframe_assembly.context import Context
from evoframe_assembly.forms import ONE, columns_in, scaled, sums_in

_ARITHMETIC = {"add", "sub", "mul", "div", "pow"}


def relevance(context: Context, memory: Memory, focus: Collection[int] = ()) -> Floats:
    """The chance of drawing each column. Those that good formulas use are likelier, and the `focus` most."""
    chances = np.zeros(context.features)
    chances[context.varying] = 1 / max(len(context.varying), 1)
    if "assembly.usage" in memory:
        usage = memory["assembly.usage"]
        chances = (1 - tuning.USAGE_SHARE) * chances + tuning.USAGE_SHARE * usage / max(usage.sum(), 1e-300)
    chances[list(focus)] += tuning.FOCUS / max(len(focus), 1)
    return chances / chances.sum() if chances.any() else np.full(context.features, 1 / context.features)


def small_expressions(rng: np.random.Generator, context: Context, chances: Floats) -> list[Block]:
    """Such as `x - y`, `x - c`, `cos(x)` and `log(x)`."""
    functions = [name for name in tuning.ATOM_FUNCTIONS if name in context.primitives]
    wider = [p for p in context.primitives if p.arity > 1 and p.name not in _ARITHMETIC]
    found = []
    for kind, columns in zip(
        rng.random(tuning.SMALL_EXPRESSIONS),
        rng.choice(len(chances), (tuning.SMALL_EXPRESSIONS, 3), p=chances).tolist(),
        strict=True,
    ):
        x, y, _ = singles = [Term(factors=(Factor(column),)) for column in columns]
        offset = Term(-float(context.data.columns[columns[0], rng.integers(context.data.rows)]), True)
        if kind < tuning.PEAK_SHARE / context.features:
            found.append(_peak(rng, columns[0], context))
        elif kind < tuning.FUNCTIONS_UP_TO and functions:
            function = functions[rng.integers(len(functions))]
            found.append(
                block(function, (x,) if function == "log" else _in_range(rng, function, (x,), context))
            )
        elif kind < tuning.OFFSETS_UP_TO or x == y:
            found.append(group(offset, x))
        elif kind > tuning.PAIRS_UP_TO and wider:
            primitive = wider[rng.integers(len(wider))]
            found.append(block(primitive.name, *[(single,) for single in singles[: primitive.arity]]))
        else:
            ratio = float(np.exp(context.log_scales[columns[0]] - context.log_scales[columns[1]]))
            comparable = (
                1 / tuning.COMPARABLE < ratio < tuning.COMPARABLE and rng.random() < tuning.AS_IT_IS_CHANCE
            )
            weight = (1.0 if comparable else ratio * rng.lognormal(*tuning.PAIR_WEIGHT)) * (
                1 if rng.random() < tuning.PLUS_CHANCE else -1
            )
            pair = x, Term(weight, not comparable, y.factors)
            found.append(
                block("cos", _in_range(rng, "cos", pair, context))
                if kind < tuning.COSINES_UP_TO and "cos" in functions
                else group(*pair)
            )
    return list(dict.fromkeys(found))


def _peak(rng: np.random.Generator, column: int, context: Context) -> Block:
    """`exp(-u)` or `1/(1 + u)` of a squared distance, likeliest from a row where the target stands out."""
    x, y = context.data.columns[column], context.data.target
    centre = x[np.argmax(np.abs(y - np.median(y)) * rng.random(len(y)))]
    width = np.ptp(x) * rng.lognormal(*tuning.PEAK_WIDTH)
    distance = (Factor(group(Term(-float(centre), True), Term(factors=(Factor(column),))), 2.0),)
    if "exp" in context.primitives and rng.random() < tuning.GAUSSIAN_CHANCE:
        return block("exp", (Term(-float(width**-2), True, distance),))
    return group(Term(factors=(Factor(group(ONE, Term(float(width**-2), True, distance)), -1.0),)))


def _in_range(rng: np.random.Generator, function: str, terms: Sum, context: Context) -> Sum:
    """As it is if it may be a plain number or an angle in radians, or else scaled to the size of one."""
    size = context.term_log_scale(terms[0])
    if (
        function != "exp"
        and tuning.PLAIN_LOG_SIZES[0] < size < tuning.PLAIN_LOG_SIZES[1]
        and rng.random() < tuning.AS_IT_IS_CHANCE
    ):
        return terms
    scale = (
        -math.exp(rng.normal(*tuning.EXPONENT_SIZE) - size)
        if function == "exp"
        else math.exp(rng.normal(*tuning.ANGLE_SIZE) - size)
    )
    return tuple(scaled(term, scale) for term in terms)


def remembered(memory: Memory, name: str) -> list[Block]:
    """The MHC set, or the substitutions."""
    return unpacked(memory[f"assembly.{name}"]) if f"assembly.{name}" in memory else []


def recurring(form: Sum, context: Context, memory: Memory) -> list[Block]:
    """The pieces that a law is likely to be a function of: the form's own, substitutions and hints."""
    inside = (terms for path, terms in sums_in(form) if path and not _is_scaled_column(terms))
    found = (
        atom for atom in remembered(memory, "substitutions") if columns_in(atom.terms) & columns_in(form)
    )
    return [*indices_in(form), *(group(*terms) for terms in (*inside, *context.hints)), *found]


def _is_scaled_column(terms: Sum) -> bool:
    match terms:
        case (Term(factors=(Factor(int(), 1, _),) | ()),):
            return True
    return False


def indices_in(terms: Sum) -> list[Block]:
    """For each product of columns inside a block, the one with the nearest simple powers.

    A wrong function is often fitted to the right product.
    """
    inner = (term for path, inside in sums_in(terms) if path for term in inside)
    products = (
        [f for f in term.factors if isinstance(f.base, int) or f.base.function == GROUP] for term in inner
    )
    return list(dict.fromkeys(_simplest(factors) for factors in products if len(factors) > 1))


def _simplest(factors: list[Factor]) -> Block:
    largest = max(abs(factor.power) for factor in factors)
    unit = min(
        abs(factor.power) for factor in factors if abs(factor.power) > tuning.LEAST_INDEX_POWER * largest
    )
    powers = [(base, round(power / unit)) for base, power, _ in factors if round(power / unit)]
    return group(Term(factors=tuple(Factor(base, math.copysign(1, powers[0][1]) * p) for base, p in powers)))


def packed(blocks: Sequence[Block]) -> Array:
    return np.frombuffer(json.dumps(blocks).encode(), np.uint8).copy()


def unpacked(array: Array) -> list[Block]:
    return [_block(saved) for saved in json.loads(array.tobytes())]


def _block(saved: Any) -> Block:
    def factor(base: Any, power: float, free: bool) -> Factor:
        return Factor(base if isinstance(base, int) else _block(base), power, free)

    *_, function, arguments = saved
    sums = [
        tuple(Term(c, free, tuple(factor(*f) for f in fs)) for c, free, fs in terms) for terms in arguments
    ]
    return block(function, *sums)
