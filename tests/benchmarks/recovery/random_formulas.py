"""Random laws of moderate size, in which every part shows in the data and none is near a pole."""

import numpy as np
import sympy as sp
from recovery.expressions import nodes, parse, symbols
from recovery.ranges import draw

COUNT, MAX_COLUMNS, PROBE_ROWS = 60, 5, 2000
SIZES = range(7, 26)
OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}
OPERATOR_SHARES = [0.25, 0.15, 0.35, 0.25]
FUNCTIONS = {
    "({})**2": np.square,
    "({})**3": lambda a: a**3,
    "sqrt({})": np.sqrt,
    "exp({})": np.exp,
    "exp(-({}))": lambda a: np.exp(-a),
    "log({})": np.log,
    "sin({})": np.sin,
    "cos({})": np.cos,
    "tanh({})": np.tanh,
}
FUNCTION_CHANCE, CONSTANT_CHANCE = 0.25, 0.3
VISIBLE = 0.05
"""The least share of a spread that a part must account for."""


class Degenerate(Exception):
    """The formula is ill-conditioned, or a simpler one would pass for it."""


def random_laws(seed):
    """Entries as in a JSON suite, with as many of each number of columns."""
    laws = []
    for number in range(COUNT):
        rng = np.random.default_rng([seed, number])
        laws.append({"name": f"random_{number}", **random_law(rng, 1 + number % MAX_COLUMNS)})
    return laws


def random_law(rng, width):
    names = list(map(str, symbols(width)))
    while True:
        ranges = [random_range(rng) for _ in names]
        columns = list(zip(names, draw(ranges, rng, PROBE_ROWS).T, strict=True))
        repeats = rng.integers(width, size=rng.integers(width == 1, 3))
        leaves = [columns[i] for i in rng.permutation(np.r_[:width, repeats])]
        try:
            with np.errstate(all="ignore"):
                text, _ = random_part(rng, leaves)
        except Degenerate:
            continue
        formula = parse(text, names)
        if nodes(formula) in SIZES and len(formula.free_symbols) == width and not is_linear(formula):
            return {"formula": str(formula), "ranges": dict(zip(names, ranges, strict=True))}


def random_range(rng):
    """A quarter of the columns take either sign."""
    high = round(rng.uniform(2, 8), 1)
    return [-high / 2, high / 2] if rng.random() < 0.25 else [round(high * rng.uniform(0.05, 0.4), 2), high]


def random_part(rng, leaves):
    """A formula that uses each of `leaves` once. Parts and leaves are pairs of text and values."""
    if len(leaves) == 1:
        part = leaves[0]
    else:
        cut = rng.integers(1, len(leaves))
        operator = rng.choice(list(OPERATORS), p=OPERATOR_SHARES)
        part = joined(operator, random_part(rng, leaves[:cut]), random_part(rng, leaves[cut:]))
    part = perhaps_with_constant(rng, part)
    if rng.random() < FUNCTION_CHANCE:
        part = perhaps_with_constant(rng, applied(rng.choice(list(FUNCTIONS)), part))
    return part


def perhaps_with_constant(rng, part):
    if rng.random() > CONSTANT_CHANCE:
        return part
    text, column = part
    constant = float(f"{10 ** rng.uniform(-0.7, 0.7):.3g}")
    operator = rng.choice(["*", "+", "-"], p=[0.6, 0.3, 0.1])
    return f"({constant}){operator}({text})", OPERATORS[operator](constant, column)


def joined(operator, left, right):
    (left_text, a), (right_text, b) = left, right
    function = OPERATORS[operator]
    require(operator != "/" or keeps_clear_of_zero(b))
    result = tame(function(a, b))
    for without_one in (function(a.mean(), b), function(a, b.mean())):
        require(np.std(result - without_one) > VISIBLE * result.std())
    require(is_bent(a, result) or is_bent(b, result))
    return f"({left_text}){operator}({right_text})", result


def applied(form, part):
    text, argument = part
    require(not form.startswith(("sqrt", "log")) or keeps_clear_of_zero(argument))
    require(not form.startswith(("sin", "cos")) or np.ptp(argument) < 6 * np.pi)
    require(not form.startswith(("exp", "tanh")) or np.abs(argument).max() < 6)
    result = tame(FUNCTIONS[form](argument))
    require(is_bent(argument, result))
    return form.format(text), result


def tame(column):
    """The column, if it is finite and varies, and no few rows hold most of its spread."""
    require(np.isfinite(column).all() and column.std() > VISIBLE * np.abs(column).mean())
    require(np.abs(column - column.mean()).max() < 10 * column.std())
    return column


def keeps_clear_of_zero(column):
    return abs(np.sign(column).mean()) == 1 and np.abs(column).min() > 0.02 * np.abs(column).max()


def is_bent(argument, result):
    """Whether a straight line in `argument` visibly misses `result`."""
    return 1 - np.corrcoef(argument, result)[0, 1] ** 2 > VISIBLE**2


def is_linear(formula):
    return all(term.as_coeff_Mul()[1].is_Atom for term in sp.Add.make_args(formula))


def require(condition):
    if not condition:
        raise Degenerate
