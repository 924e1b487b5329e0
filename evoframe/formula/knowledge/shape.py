"""Shape constraints, proved over the box of the inputs' ranges by splitting it until every part passes."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evoframe.arrays import Array, Floats, Indices, Mask
from evoframe.compiling import inner, kernel
from evoframe.dataset import Dataset
from evoframe.errors import RecipeError
from evoframe.formula.knowledge.headers import find_column
from evoframe.formula.knowledge.intervals import enclose
from evoframe.formula.loss import Loss
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.programs import VARIABLE, Programs
from evoframe.formula.tree import Call, Tree, call, chain, columns_in, exactly, fold

type Range = tuple[float | None, float | None]

MOST_BOXES, MOST_SPLITS = 2000, 120
"""For one claim about one formula: the parts to look at, and how deep. Past that it counts as false."""
ROUNDING = 1e-12
"""A move in the wrong direction by this share of the target's range is that of floating point."""
_REFUTED, _UNDECIDED, _PROVED = range(3)
_VALUES = -1


class Claim(NamedTuple):
    """That `sign` times the derivative along a column, or times the values, is at least `least`."""

    column: int
    sign: float
    least: float
    negligible: float = 0.0
    """A part on which the values move by less than this has no derivative to speak of."""


class ShapeConstraints:
    """With no claims it is false, and permits everything."""

    def __init__(
        self,
        data: Dataset,
        primitives: PrimitiveSet,
        loss: Loss,
        increasing: Sequence[str] = (),
        decreasing: Sequence[str] = (),
        value_range: Range | None = None,
    ) -> None:
        self._primitives, self._claims, self._words = primitives, list[Claim](), list[str]()
        self.ends = -math.inf, math.inf
        """Of the formula's own values."""
        columns = data.columns if increasing or decreasing or value_range else data.columns[:, :1]
        self._box = np.column_stack([columns.min(axis=1), columns.max(axis=1)])
        rising = {find_column(name, data.names, "increasing") for name in increasing}
        falling = {find_column(name, data.names, "decreasing") for name in decreasing}
        if both := rising & falling:
            raise RecipeError(f"{data.names[min(both)]!r} cannot be both increasing and decreasing")
        for column in sorted(rising | falling):
            negligible, span = ROUNDING * float(np.ptp(data.target)), float(np.ptp(self._box[column])) or 1.0
            self._claims.append(
                Claim(column, 1.0 if column in rising else -1.0, -negligible / span, negligible)
            )
            self._words.append(f"never {'falls' if column in rising else 'rises'} with {data.names[column]}")
        if value_range:
            self._claim_range(value_range, loss)

    def __bool__(self) -> bool:
        return bool(self._claims)

    def __str__(self) -> str:
        return " and ".join(self._words)

    def permits(self, programs: Programs, further: Floats | None = None) -> Mask:
        """`further` has the least and greatest values of any variables that follow the table's columns."""
        permitted = np.ones(len(programs), np.bool_)
        box = self._box if further is None else np.vstack([self._box, further])
        for claim in self._claims:
            rows = np.flatnonzero(permitted)
            verdicts = self._verdicts(programs[rows], box, claim)
            if len(undecided := np.flatnonzero(verdicts == _UNDECIDED)):
                trees = (fold(programs.tree(row, self._primitives), _saturating) for row in rows[undecided])
                verdicts[undecided] = self._verdicts(Programs.from_trees(trees, self._primitives), box, claim)
            permitted[rows] = verdicts == _PROVED
        return permitted

    def _claim_range(self, value_range: Range, loss: Loss) -> None:
        low, high = (
            end if given is None else given for given, end in zip(value_range, self.ends, strict=True)
        )
        if not low < high:
            raise RecipeError(f"range: the lower end must be below the upper one, not {low:g}:{high:g}")
        possible = loss.response(np.array(self.ends))
        least, most = loss.link(np.clip([low, high], *possible)).tolist()
        self.ends = least, most
        self._claims += [
            Claim(_VALUES, sign, end) for sign, end in ((1.0, least), (-1.0, -most)) if end > -np.inf
        ]
        limits = f"at or above {low:g}" * math.isfinite(low), f"at or below {high:g}" * math.isfinite(high)
        self._words.append(f"stays {' and '.join(filter(None, limits))}")

    def _verdicts(self, programs: Programs, box: Floats, claim: Claim) -> Indices:
        verdicts, arities = np.empty(len(programs), np.intp), self._primitives.arity_by_code
        _judge_each(programs.codes, programs.values, programs.lengths, arities, box, claim, verdicts)
        return verdicts


def _saturating(node: Tree, arguments: list[Tree]) -> Tree:
    """`u/(k + u)` as `1 - k/(k + u)`. Intervals cannot tell that two uses of `u` move together."""
    if not isinstance(node, Call):
        return node
    if node.primitive == "div":
        above, terms = [*_operands("mul", arguments[0])], [*_operands("add", arguments[1])]
        for place, term in enumerate(terms if terms[1:] else ()):
            factors = [*_operands("mul", term)]
            for shared in (factor for factor in factors if factor in above and columns_in(factor)):
                above.remove(shared)
                factors.remove(shared)
                rest = call("div", chain("add", terms[:place] + terms[place + 1 :]), arguments[1])
                share = chain("mul", [*above, call("sub", exactly(1), rest)])
                return chain("div", [share, *factors])
    return call(node.primitive, *arguments)


def _operands(primitive: str, tree: Tree) -> Iterator[Tree]:
    if isinstance(tree, Call) and tree.primitive == primitive:
        for argument in tree.arguments:
            yield from _operands(primitive, argument)
    else:
        yield tree


@kernel
def _judge_each(
    codes: Array, values: Floats, lengths: Indices, arities: Indices, box: Floats, claim: Claim, out: Indices
) -> None:
    stack, boxes = np.empty((codes.shape[1], 4)), np.empty((MOST_SPLITS + 2, len(box), 2))
    for row in range(len(codes)):
        out[row] = _judge((codes[row, : lengths[row]], values[row], arities, stack), box, boxes, claim)


type _Program = tuple[Array, Floats, Indices, Floats]
"""Its codes and values, each code's arity, and room for a stack."""


@inner
def _judge(program: _Program, whole: Floats, boxes: Floats, claim: Claim) -> int:
    """Depth first. The last of the boxes is room for trials."""
    top, trial = 0, boxes[-1]
    _copy(whole, boxes[0])
    for _ in range(MOST_BOXES):
        box = boxes[top]
        if _margins(program, box, claim)[0] >= 0:
            top -= 1
            if top < 0:
                return _PROVED
            continue
        for column in range(len(box)):
            trial[column, 0] = trial[column, 1] = _middle(box, column)
        if _margins(program, trial, Claim(claim.column, claim.sign, claim.least, 0.0))[1] < 0:
            return _REFUTED
        if top == MOST_SPLITS:
            break
        column = _column_to_split(program, box, whole, trial, claim)
        _copy(box, boxes[top + 1])
        box[column, 0] = boxes[top + 1, column, 1] = _middle(box, column)
        top += 1
    return _UNDECIDED


@inner
def _margins(program: _Program, box: Floats, claim: Claim) -> tuple[float, float]:
    """By how much the claim holds on the box, at least and at most."""
    codes, values, arities, stack = program
    value, derivative = enclose(codes, values, arities, box, claim.column, stack)
    if value[1] - value[0] < claim.negligible:
        return 0.0, 0.0
    low, high = value if claim.column == _VALUES else derivative
    return (
        (low - claim.least, high - claim.least)
        if claim.sign > 0
        else (-high - claim.least, -low - claim.least)
    )


@inner
def _column_to_split(program: _Program, box: Floats, whole: Floats, trial: Floats, claim: Claim) -> int:
    """The one whose width costs the most margin; of equal ones, the widest."""
    codes, values = program[0], program[1]
    best, most = 0, (-math.inf, -1.0)
    for node in range(len(codes)):
        if codes[node] == VARIABLE and box[int(values[node]), 0] < box[int(values[node]), 1]:
            column = int(values[node])
            _copy(box, trial)
            trial[column, 0] = trial[column, 1] = _middle(box, column)
            width = (box[column, 1] - box[column, 0]) / (whole[column, 1] - whole[column, 0])
            merit = _margins(program, trial, Claim(claim.column, claim.sign, claim.least, 0.0))[0], width
            if merit > most:
                best, most = column, merit
    return best


@inner
def _middle(box: Floats, column: int) -> float:
    """Geometric for a positive range, which may span decades."""
    low, high = box[column, 0], box[column, 1]
    return float(math.sqrt(low) * math.sqrt(high) if 0 < 2 * low < high else low / 2 + high / 2)


@inner
def _copy(box: Floats, other: Floats) -> None:
    for column in range(len(box)):
        other[column, 0], other[column, 1] = box[column, 0], box[column, 1]
