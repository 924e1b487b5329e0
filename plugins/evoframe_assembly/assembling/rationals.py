"""Finds whether the target is exactly a ratio of polynomials, however many terms that takes.

`y = P/Q` is the linear relation `P - y*Q = 0` among monomials and their products with `y`. The same test
serves a function of the target, such as `y^2`, and a function of one input, such as `cos(x)`.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement, product

import numpy as np

from evoframe import Dataset, Floats
from evoframe.formula import Block, Factor, Sum, Term, block, group
from evoframe_assembly import tuning
from evoframe_assembly.assembling.pursuit import linear_relations
from evoframe_assembly.context import Context
from evoframe_assembly.forms import alone, columns_in
from evoframe_assembly.refining.batches import Batch, values_of
from evoframe_assembly.transforms import covering


def as_rational(
    rng: np.random.Generator, host: Sum, pieces: Sequence[Block], view: Dataset, context: Context
) -> Iterator[Sum]:
    """The host tells which columns matter, and which of those are only factors. One piece may join others."""
    outside = _plain_factors(host)
    inputs: list[int | Block] = sorted(columns_in(host) - {factor.base for factor in outside})
    if pieces and rng.random() < tuning.PIECES_CHANCE:
        piece = pieces[int(rng.integers(len(pieces)))]
        inputs = [piece, *(column for column in inputs if column not in columns_in(piece.terms))]
    target = view.target / values_of((Term(factors=outside),), view, context)
    sign = -1.0 if np.median(target) < 0 else 1.0
    transforms = covering(sign * target, context.primitives, tuning.RATIONAL_TRANSFORMS)
    products = _products(len(inputs), min(tuning.MOST_MONOMIALS, tuning.MONOMIALS_A_ROW * view.rows))
    if len(products) < 2 or not transforms:  # no inputs, or more than the rows can bear
        return
    choices = _with_one_bent(inputs, context)
    bases = list(dict.fromkeys(base for choice in choices for base in choice))
    values = dict(zip(bases, Batch.of(map(alone, bases), context).values(view), strict=True))
    rows = math.ceil(len(products) / tuning.MONOMIALS_A_ROW)

    trials, chances = [*product(choices, transforms)], np.outer([*choices.values()], [*transforms.values()])
    affordable = math.ceil(tuning.RATIONAL_WORK / (len(products) + tuning.TRIAL_WORK) ** 2)
    for trial in (rng.exponential(size=len(trials)) / chances.ravel()).argsort()[:affordable].tolist():
        choice, transform = trials[trial]
        terms = _monomials(np.array([values[base][:rows] for base in choice]), products)
        if any(_ratios(transform.apply(sign * target[:rows]), terms, products, choice)):
            for each in transforms:  # if `y^2` is such a ratio, `y` may be a shorter one
                for ratio in _ratios(each.apply(sign * target[:rows]), terms, products, choice):
                    yield (Term(sign, True, (*outside, each.undo(ratio))),)
            return


def _with_one_bent(inputs: list[int | Block], context: Context) -> dict[tuple[int | Block, ...], float]:
    """The inputs as they are, and with each under each function in turn; and the weights of those choices."""
    choices: dict[tuple[int | Block, ...], float] = {tuple(inputs): tuning.UNBENT_WEIGHT}
    for (place, base), (name, weight) in product(enumerate(inputs), tuning.RATIONAL_FUNCTIONS.items()):
        if name in context.primitives:
            choices[*inputs[:place], block(name, alone(base)), *inputs[place + 1 :]] = weight
    return choices


def _plain_factors(form: Sum) -> tuple[Factor, ...]:
    """The columns that appear only as a factor of the whole, at what is nearly a round power."""
    factors = form[0].factors if len(form) == 1 else ()
    inside = columns_in((Term(factors=tuple(f for f in factors if isinstance(f.base, Block))),))
    return tuple(
        Factor(base, round(2 * power) / 2)
        for base, power, _ in factors
        if isinstance(base, int)
        and base not in inside
        and abs(power - round(2 * power) / 2) < tuning.NEARLY_ROUND
    )


def monomials(columns: Floats, most: float) -> tuple[list[tuple[int, ...]], Floats]:
    """Products of the columns, 1 first, up to the highest degree that `most` allows; and their values."""
    products = _products(len(columns), most)
    return products, _monomials(columns, products)


def _products(inputs: int, most: float) -> list[tuple[int, ...]]:
    degrees = [d for d in range(tuning.HIGHEST_DEGREE + 1) if math.comb(inputs + d, d) <= max(1, most)]
    return [each for d in degrees for each in combinations_with_replacement(range(inputs), d)]


def _monomials(columns: Floats, products: list[tuple[int, ...]]) -> Floats:
    values = {products[0]: np.ones(columns.shape[1])}
    for each in products[1:]:
        values[each] = values[each[:-1]] * columns[each[-1]]
    return np.array([*values.values()])


def _ratios(
    target: Floats, monomials: Floats, products: list[tuple[int, ...]], bases: Sequence[int | Block]
) -> Iterator[Sum]:
    """The one of lowest degree, if there is any."""
    columns = np.stack([monomials, -target * monomials], axis=1).reshape(-1, len(target))
    for coefficients in linear_relations(columns / (np.abs(target) + np.median(np.abs(target)))):
        above, below = (
            [
                Term(coefficient, True, tuple(Factor(bases[index]) for index in each))
                for coefficient, each in zip(side.tolist(), products, strict=True)
                if coefficient
            ]
            for side in coefficients.reshape(-1, 2).T
        )
        if above and below:
            yield (Term(1.0, True, (Factor(group(*above)), Factor(group(*below), -1.0))),)
            return
