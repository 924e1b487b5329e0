"""A formula with free parameters, and starting values for them that suit a table whatever its units."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

import numpy as np

from evoframe.arrays import Floats, Indices, Mask
from evoframe.dataset import Dataset
from evoframe.formula.evaluator.fitting import fit_constants
from evoframe.formula.knowledge.spectrum import strongest_frequencies
from evoframe.formula.knowledge.unit_rule import parameter_exponents
from evoframe.formula.loss import Loss
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.programs import CONSTANT, LITERAL, VARIABLE, Programs
from evoframe.formula.tree import Call, Tree, Variable, columns_in, walk

SPREADS = np.array([0.1, 1.0, 2.5])
"""Standard deviations of a start's logarithm: for a place within the data, a like size, and any size."""
NEGATIVE_SHARE, BY_ROW_SHARE, GUIDED_SHARE = 0.2, 0.6, 0.7
"""Of the starts: those below zero, those sized by one row, and those that the data's own features set."""
FREQUENCIES = 4
DRAWS_PER_PARAMETER, FITTED_DRAWS, ITERATIONS, TOLERANCE = 16, 5, 40, 1e-5


class Family:
    """`model` is a tree from `parse_with_parameters`, with `count` parameters after the table's columns."""

    def __init__(self, model: Tree, count: int, data: Dataset, primitives: PrimitiveSet) -> None:
        self.model, self.count, self.data, self.primitives = model, count, data, primitives
        self._program, features = Programs.from_trees([model], primitives), len(data.columns)
        codes, values = self._program.codes[0], self._program.values[0]
        self._slots = ((codes == VARIABLE) & (values >= features)).nonzero()[0]
        self.ties = values[self._slots].astype(np.intp) - features
        """The parameter that each of a program's constants stands for."""
        codes[self._slots] = CONSTANT
        # A rate may be in radians or, as in `2*pi*f*t`, in cycles.
        self._turns = [1, 2 * np.pi] if {3.14, 6.28} & {*values[codes == LITERAL].round(2)} else [1]
        self._exponents, self._places, self._rates, self._phases = _roles(model, count, features, primitives)

    def programs(self, parameters: Floats) -> Programs:
        """The formula with each row of values."""
        programs = self._program[np.zeros(len(parameters), np.intp)]
        programs.values[:, self._slots] = parameters[:, self.ties]
        return programs

    def parameters(self, programs: Programs) -> Floats:
        """The reverse of `programs`, with each phase brought between -pi and pi."""
        parameters = np.empty((len(programs), self.count))
        parameters[:, self.ties] = programs.values[:, self._slots]
        phases = parameters[:, self._phases]
        parameters[:, self._phases] = phases - 2 * np.pi * np.round(phases / (2 * np.pi))
        return parameters

    def starts(self, rng: np.random.Generator, count: int) -> Floats:
        """Each value takes its size from a row or from part of a column's span: `b` in `exp(-b*t)` is `1/t`.

        Most places, as in `x - m`, are rows that stand out, and most frequencies are the periodogram's.
        """
        data, shape, (logs, log_spans) = self.data, (count, self.count), self._logs
        by_row = (self._exponents @ logs)[np.arange(self.count), rng.integers(data.rows, size=shape)]
        narrowing = self._exponents[:, :-1].sum(axis=1) * rng.uniform(0, np.log(data.rows), shape)
        sizes = np.where(rng.random(shape) < BY_ROW_SHARE, by_row, self._exponents @ log_spans - narrowing)
        sizes = np.exp(
            (sizes + rng.normal(size=shape) * SPREADS[rng.integers(3, size=shape)]).clip(-700, 700)
        )
        starts = np.where(rng.random(shape) < NEGATIVE_SHARE, -sizes, sizes)
        guided = starts.copy()
        guided[:, self._phases] = rng.uniform(-np.pi, np.pi, (count, len(self._phases)))
        for parameter, column in self._places:
            ranks = (data.rows * rng.random(count) ** rng.choice([1, 6], count)).astype(np.intp)
            guided[:, parameter] = data.columns[column, self._by_prominence[ranks]]
        for (parameter, _, power), frequencies in zip(self._rates, self._frequencies, strict=True):
            if len(frequencies):
                ranks = (len(frequencies) * rng.random(count) ** 2).astype(np.intp)
                guided[:, parameter] = (frequencies[ranks] / rng.choice(self._turns, count)) ** power
        mixed: Floats = np.where(rng.random(shape) < GUIDED_SHARE, guided, starts)
        return mixed

    @cached_property
    def _logs(self) -> tuple[Floats, Floats]:
        table = np.vstack([self.data.columns, self.data.target])
        spans = np.ptp(table, axis=1, keepdims=True)
        spans[spans == 0] = 1
        return np.log(np.where(table == 0, spans, np.abs(table))), np.log(spans[:, 0])

    @cached_property
    def _by_prominence(self) -> Indices:
        return np.argsort(-np.abs(self.data.target - np.median(self.data.target)))

    @cached_property
    def _frequencies(self) -> list[Floats]:
        columns, target = self.data.columns, self.data.target
        return [strongest_frequencies(columns[column], target, FREQUENCIES) for _, column, _ in self._rates]


def best_fits(
    rng: np.random.Generator,
    families: Sequence[Family],
    loss: Loss,
    checks: Sequence[Callable[[Floats], Mask]] = (),
) -> list[tuple[Floats, float]]:
    """The best parameters from many starts, and their loss, for families that use each parameter once.

    They share one table. A loss is infinite where no fit passes the family's check.
    """

    def fitted(starts: list[Floats], iterations: int) -> list[tuple[Floats, Floats]]:
        batch = Programs.concatenate([f.programs(own) for f, own in zip(families, starts, strict=True)])
        batch, losses = fit_constants(
            batch, families[0].data, families[0].primitives, loss, iterations, TOLERANCE
        )
        found, end = [], 0
        for index, family in enumerate(families):
            own = slice(end, end := end + len(starts[index]))
            parameters = family.parameters(batch[own])
            allowed = np.where(checks[index](parameters), losses[own], np.inf) if checks else losses[own]
            order = np.lexsort((losses[own], allowed))
            found.append((parameters[order], allowed[order]))
        return found

    if not families:
        return []
    drawn = fitted([family.starts(rng, 1 + DRAWS_PER_PARAMETER * family.count) for family in families], 0)
    best = fitted([parameters[:FITTED_DRAWS] for parameters, _ in drawn], ITERATIONS)
    return [(parameters[0], float(losses[0])) for parameters, losses in best]


@lru_cache(maxsize=256)
def _roles(
    model: Tree, count: int, features: int, primitives: PrimitiveSet
) -> tuple[Floats, list[tuple[int, int]], list[tuple[int, int, float]], list[int]]:
    """Each parameter's unit in terms of the table's; and which are places, waves' rates, and phases."""
    exponents = parameter_exponents(model, np.ones(count), np.eye(features + 1), primitives)
    places, rates, phases = {}, {}, []
    for node in walk(model):
        match node:
            case Call("sub", (Variable(a), Variable(b))) if min(a, b) < features <= max(a, b):
                places[max(a, b) - features] = min(a, b)
            case Call("min" | "max", (Variable(a), Variable(b))) if min(a, b) < features <= max(a, b):
                places[max(a, b) - features] = min(a, b)
            case Call("sin" | "cos", (angle,)):
                used = np.array(columns_in(angle), np.intp)
                for parameter in (used[used >= features] - features).tolist():
                    for column in used[used < features].tolist():
                        if abs(exponents[parameter, column]) == 1:
                            rates[parameter] = column, -exponents[parameter, column]
                match angle:
                    case Call("add" | "sub", (_, Variable(phase))) if phase >= features:
                        uses = sum(leaf == Variable(phase) for leaf in walk(model))
                        phases += [phase - features] * (uses == 1)
    return exponents, [*places.items()], [(p, *rate) for p, rate in rates.items() if p not in places], phases
