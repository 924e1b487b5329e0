"""The pieces that fragments are multiplied from: columns, small expressions, and the MHC set."""

import json
import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from evoframe import Array, Floats, Memory
from evoframe_assembly.forms import Block, Factor, Term, block, group
from evoframe_assembly.workbench import Workbench

DRAWN = 24
"""Small expressions in each draw."""
_ARITHMETIC = {"add", "sub", "mul", "div", "pow"}


def relevance(bench: Workbench, memory: Memory, focus: Collection[int] = ()) -> Floats:
    """The chance of drawing each column. Those that good formulas use are likelier, and the `focus` most."""
    chances = np.zeros(bench.features)
    chances[bench.varying] = 1 / max(len(bench.varying), 1)
    if "assembly.usage" in memory:
        usage = memory["assembly.usage"]
        chances = 0.25 * chances + 0.75 * usage / max(usage.sum(), 1e-300)
    chances[list(focus)] += 10 / max(len(focus), 1)
    return chances / chances.sum() if chances.any() else np.full(bench.features, 1 / bench.features)


def small_expressions(rng: np.random.Generator, bench: Workbench, chances: Floats) -> list[Block]:
    """Such as `x - y`, `x - c`, `cos(x)` and `log(x)`."""
    functions = [name for name in ("sin", "cos", "log") if name in bench.primitives]
    wider = [p for p in bench.primitives if p.arity > 1 and p.name not in _ARITHMETIC]
    found = []
    for kind, columns in zip(
        rng.random(DRAWN), rng.choice(len(chances), (DRAWN, 3), p=chances).tolist(), strict=True
    ):
        x, y, _ = singles = [Term(factors=(Factor(column),)) for column in columns]
        offset = Term(-float(bench.data.columns[columns[0], rng.integers(bench.data.rows)]), True)
        if kind < 0.3 and functions:
            found.append(block(functions[rng.integers(len(functions))], (x,)))
        elif kind < 0.5 or x == y:
            found.append(group(offset, x))
        elif kind > 0.9 and wider:
            primitive = wider[rng.integers(len(wider))]
            found.append(block(primitive.name, *[(single,) for single in singles[: primitive.arity]]))
        else:
            ratio = float(np.exp(bench.log_scales[columns[0]] - bench.log_scales[columns[1]]))
            comparable = 0.1 < ratio < 10 and rng.random() < 0.7
            weight = (1.0 if comparable else ratio * rng.lognormal(0, 0.5)) * (
                1 if rng.random() < 0.25 else -1
            )
            pair = x, Term(weight, not comparable, y.factors)
            found.append(block("cos", pair) if kind < 0.62 and "cos" in functions else group(*pair))
    return list(dict.fromkeys(found))


def index_of(term: Term) -> Block:
    """A term's product with the nearest simple powers: often what a wrong function was fitted to."""
    largest = max(abs(factor.power) for factor in term.factors)
    unit = min(abs(factor.power) for factor in term.factors if abs(factor.power) > 0.2 * largest)
    factors = [Factor(base, float(round(power / unit))) for base, power, _ in term.factors]
    sign = math.copysign(1, next(factor.power for factor in factors if factor.power))
    return group(Term(factors=tuple(Factor(base, sign * power) for base, power, _ in factors if power)))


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
