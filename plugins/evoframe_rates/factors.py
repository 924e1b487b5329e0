"""The grammar of terms: a product of a few variables, times at most a nonlinearity or a few waves.

Inner constants start on grids that are scaled to the data, and shooting then fits them.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, combinations_with_replacement, groupby, permutations

import numpy as np

from evoframe import Floats
from evoframe.formula import Constant, Tree, Variable, call, chain, exactly
from evoframe_rates.terms import ONE, power

RATES = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
"""Of an exponential or a wave, over the variable's spread."""
SATURATIONS = (0.03, 0.1, 0.25, 0.5, 1.0, 2.0, 5.0)
"""Where a response is half saturated, as a share of the variable's typical size."""
POWERS = (-1.5, -0.5, 0.3, 0.75, 1.25, 1.6, 2.4)
MIDPOINTS, STEEPNESSES = (0.1, 0.35, 0.65, 0.9), (1.5, 4.0, 10.0)
"""Of a step: quantiles of the variable, and slopes over its spread."""
LOGARITHM_ZEROS = (0.01, 0.1, 0.5, 2.0, 10.0)
HILL_POWER = 3.5
MOST_FREQUENCIES = 120


def monomials(variables: Sequence[Tree], degree: int) -> Iterator[Tree]:
    for picks in combinations_with_replacement(variables, degree):
        powers = [power(variable, len(list(repeats))) for variable, repeats in groupby(picks)]
        yield chain("mul", powers) if powers else ONE


def waves(variables: Sequence[Tree]) -> Iterator[Tree]:
    """For variables that are angles as they stand."""
    for variable in variables:
        yield from (call("sin", variable), call("cos", variable))


def fixed_nonlinearities(variables: Sequence[Tree]) -> Iterator[Tree]:
    for x in variables:
        yield from (_over(x), _over(call("square", x)), _over(call("tan", x)))
        yield from (call(name, x) for name in ("sqrt", "log", "exp", "tan", "tanh", "abs"))
        yield call("exp", call("mul", exactly(-1), x))
        yield from (_over(call("add", ONE, rise)) for rise in (x, call("square", x)))
    for x, y in combinations(variables, 2):
        difference, squares = call("sub", x, y), call("add", call("square", x), call("square", y))
        yield from (*waves([difference]), _over(call("add", x, y)))
        yield from (call("sqrt", squares), _over(squares), _over(call("pow", squares, exactly(1.5))))


def fitted_nonlinearities(variables: Sequence[Tree], columns: Floats) -> Iterator[Tree]:
    for place, (x, values) in enumerate(zip(variables, columns, strict=True)):
        own = 1 + 1e-6 * (place + 1)  # equal constants would be one parameter
        spread, size = _spread(values), float(np.median(np.abs(values)))
        if not (spread and size):
            continue
        for rate in RATES:
            yield from (call("exp", _times(sign * rate / spread, x)) for sign in (-1, 0.5 + 1e-6))
            yield from (call(name, _times(rate * own / spread, x)) for name in ("sin", "cos", "tanh"))
        for half in (share * size * own for share in SATURATIONS):
            yield _over(call("add", Constant(half), x))
            yield _over(call("add", Constant(half**2), call("square", x)))
        yield from (call("pow", x, Constant(exponent * own)) for exponent in POWERS)
        yield from (call("log", _times(own / (share * size), x)) for share in LOGARITHM_ZEROS)
        for middle in np.quantile(values, MIDPOINTS).tolist():
            for steepness in STEEPNESSES:
                step = _times(steepness / spread, call("sub", x, Constant(middle or size)))
                yield _over(call("add", ONE, call("exp", step)))
            if middle > 0:
                ratio = call("pow", call("div", x, Constant(middle * own)), Constant(HILL_POWER * own))
                yield from (_over(call("add", ONE, ratio)), call("div", ratio, call("add", ONE, ratio)))
                yield call("exp", call("div", Constant(-3 * middle), x))
    for (x, first), (y, second) in permutations(zip(variables, np.abs(columns).mean(axis=1), strict=True), 2):
        if first and second:
            yield _over(call("add", x, _times(first / second, y)))


def nonlinearities_of_time(time: Tree, span: float, rows: int) -> Iterator[Tree]:
    yield from (time, call("square", time), _over(time), *waves([time]))
    for rate in RATES:
        yield call("exp", _times(-2 * rate / span, time))
    for quarters in range(2, min(rows, MOST_FREQUENCIES)):  # of a cycle, so no wave falls between two
        angle = _times(quarters * np.pi / (2 * span), time)
        yield from waves([angle])
        yield call("sin", call("add", angle, Constant((-1) ** quarters * np.pi / 4)))


def _spread(values: Floats) -> float:
    low, high = np.quantile(values, (0.1, 0.9))
    return float(high - low) / 2 or float(values.std())


def _over(divisor: Tree) -> Tree:
    return call("div", ONE, divisor)


def _times(constant: float, factor: Tree) -> Tree:
    return call("mul", Constant(float(constant)), factor)


def counted_from(column: int, origin: float) -> Tree:
    return call("sub", Variable(column), exactly(origin)) if origin else Variable(column)
